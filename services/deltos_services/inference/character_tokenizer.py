"""The character-level tokenizer of the Dithrax models."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deltos_services.inference import padding

BLANK, UNKNOWN = 0, 1
MAX_WORD_LENGTH = 40
"""A longer word is truncated in the middle."""
EXTRA_POSITIONS = 6
"""The maximum number of characters by which a lemma may be longer than its form."""


class CharacterTokenizer:
    """Maps characters to ids. The ids BLANK and UNKNOWN are reserved."""

    FILES = ("characters.json",)

    def __init__(self, characters: str) -> None:
        self.characters = ["", "", *characters]
        self._ids = {c: index for index, c in enumerate(self.characters)}

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(json.loads((directory / cls.FILES[0]).read_bytes()))

    def save(self, directory: Path) -> None:
        (directory / self.FILES[0]).write_text(json.dumps("".join(self.characters)))

    def encode_words(
        self, words: Sequence[str], extra_positions: int = 0
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Encode words as padded character ids.

        Args:
            words: The words to encode.
            extra_positions: The number of BLANK ids to append to each word.

        Returns:
            The ids [characters, words], and each word's length including `extra_positions`.
        """
        half = MAX_WORD_LENGTH // 2
        truncated = (word[:half] + word[half:][-half:] for word in words)
        rows = [
            [self._ids.get(c, UNKNOWN) for c in word] + [BLANK] * extra_positions
            for word in truncated
        ]
        ids, sizes = padding.pad_batch(rows)
        return ids.astype(np.int32), sizes

    def iter_inputs(
        self, forms: Sequence[str], batches: Sequence[padding.PaddedBatch]
    ) -> Iterator[dict[str, NDArray[Any]]]:
        """Yield the parser's ONNX inputs for each batch of indices into `forms`."""
        for indices, lengths in batches:
            form_indices, batch_indices = np.unique(indices, return_inverse=True)
            ids, sizes = self.encode_words([forms[index] for index in form_indices.tolist()])
            # The keys are ONNX input names stored in the artifact.
            yield {"letters": ids, "sizes": sizes, "places": batch_indices, "lengths": lengths}
