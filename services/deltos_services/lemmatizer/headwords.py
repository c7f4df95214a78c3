"""The lemma vocabulary: the dictionaries' headwords and the lemmas of the training data."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import marisa_trie
import numpy as np
from numpy.typing import NDArray

FILES = ("headwords.marisa", "headwords.npz")


@dataclass
class Headwords:
    """Lemmas by id. The lexicon's lemmas keep their ids, and the others follow.

    The names of the array fields are stored keys of `headwords.npz`.
    """

    letters: marisa_trie.Trie
    """The lemmas' bare forms."""
    text: NDArray[np.uint16]
    """The concatenated code points of the lemmas."""
    # One value for each lemma:
    length: NDArray[np.uint8]
    key: NDArray[np.uint32]
    """The id of its bare form in `letters`."""
    in_lsj: NDArray[np.bool_]
    # Older artifacts lack these:
    in_morpheus: NDArray[np.bool_] | None = None
    preferred_offset: NDArray[np.int32] | None = None
    """For a variant such as εἶπον, the id of its word's lemma minus its own id. Otherwise 0."""

    def __post_init__(self) -> None:
        self._text = str(self.text.astype("<u2", copy=False).data, "utf-16-le")
        self._ends = np.cumsum(self.length, dtype=np.int32).data
        # Sorting (key, id) pairs is several times faster than a stable argsort.
        pairs = np.sort(self.key.astype(np.int64) << 32 | np.arange(len(self.key)))
        self._ids_by_key = (pairs & 0xFFFFFFFF).data
        self._key_offsets = np.cumsum(np.bincount(self.key.astype(np.intp) + 1)).data

    def __len__(self) -> int:
        return len(self.key)

    def __getitem__(self, lemma_id: int) -> str:
        return self._text[self._ends[lemma_id - 1] if lemma_id else 0 : self._ends[lemma_id]]

    def get_preferred_ids(self) -> NDArray[np.intp]:
        """Return each lemma's own id or, for a variant, the id of the lemma that replaces it."""
        ids = np.arange(len(self))
        return ids if self.preferred_offset is None else ids + self.preferred_offset

    def find_by_letters(self, letters: str) -> list[int]:
        """Return the ids of the lemmas whose bare form is `letters`."""
        key = self.letters.get(letters)
        return (
            []
            if key is None
            else self._ids_by_key[self._key_offsets[key] : self._key_offsets[key + 1]].tolist()
        )

    @classmethod
    def load(cls, directory: Path) -> Self:
        with np.load(directory / FILES[1]) as arrays:
            return cls(marisa_trie.Trie().load(directory / FILES[0]), **arrays)

    def save(self, directory: Path) -> None:
        (directory / FILES[0]).write_bytes(self.letters.tobytes())
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        np.savez_compressed(
            directory / FILES[1], **{name: a for name, a in arrays.items() if a is not None}
        )
