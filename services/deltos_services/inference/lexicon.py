"""The analyses that each form had in the training data, with their counts."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from deltos_core.text import greek

Indices = NDArray[np.intp]
FILES = ("lexicon-forms.marisa", "lexicon.npz")
MAX_COUNT = 65_535
_DIACRITIC = re.compile(f"[{greek.MARKS}\u0386-\u0390\u03aa-\u03b0\u03ca-\u03ce\u1f00-\u1fff]")


class Matches(NamedTuple):
    """The lexicon entries that match a list of forms, in the order of the forms."""

    form_index: Indices
    """The index of the form that each entry matches."""
    entry_index: Indices
    is_exact: NDArray[np.bool_]
    """For each entry, whether its diacritics also match."""
    is_unmarked: NDArray[np.bool_]
    """For each form, whether it has no diacritics."""


def hash_diacritics(folded: str) -> int:
    """Return a 16-bit hash that distinguishes spellings with the same bare form."""
    return zlib.crc32(folded.encode()) & 0xFFFF


@lru_cache(1 << 16)
def get_lookup_key(form: str) -> tuple[str, int, bool]:
    """Return the bare spelling of `form`, the hash of its diacritics, and whether it has none."""
    folded, letters = greek.get_spellings(form)
    return letters, hash_diacritics(folded), not _DIACRITIC.search(form)


def concatenate_ranges(starts: Indices, sizes: Indices) -> Indices:
    """Concatenate `range(start, start + size)` for each pair of `starts` and `sizes`."""
    offsets: Indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.arange(len(offsets)) + offsets


@dataclass
class Lexicon:
    """Entries grouped by bare form. Lemma ids are in descending order of frequency.

    The names of the array fields are stored keys of `lexicon.npz`.
    """

    forms: marisa_trie.Trie
    sizes: NDArray[np.uint16]
    """The number of entries of each bare form."""
    tags: NDArray[np.str_]
    # One value for each entry:
    marks: NDArray[np.uint16]
    """The result of `hash_diacritics`."""
    lemma: NDArray[np.uint32]
    tag: NDArray[np.uint16]
    gold: NDArray[np.uint16]
    """Occurrences in the treebanks."""
    silver: NDArray[np.uint16]
    """Occurrences in the automatically annotated corpus."""

    def __post_init__(self) -> None:
        self._starts = np.cumsum(self.sizes, dtype=np.intp) - self.sizes

    @classmethod
    def load(cls, directory: Path) -> Self:
        forms = marisa_trie.Trie().load(directory / FILES[0])
        with np.load(directory / FILES[1]) as arrays:
            return cls(forms, **arrays)

    def save(self, directory: Path) -> None:
        (directory / FILES[0]).write_bytes(self.forms.tobytes())
        columns = ("sizes", "tags", "marks", "lemma", "tag", "gold", "silver")
        np.savez_compressed(directory / FILES[1], **{c: getattr(self, c) for c in columns})

    @cached_property
    def lemma_counts(self) -> NDArray[np.float64]:
        """Each lemma id's occurrences in the treebanks and in the corpus. [2, lemmas]"""
        lemma_ids = self.lemma.astype(np.intp)
        return np.array([np.bincount(lemma_ids, n) for n in (self.gold, self.silver)], np.float64)

    def match_forms(self, forms: Sequence[str]) -> Matches:
        """Return the entries whose bare form equals that of each of `forms`."""
        keys = list(map(get_lookup_key, forms))
        get_key_id = self.forms.get
        key_ids = np.array([get_key_id(key[0], -1) for key in keys], np.intp)
        sizes = np.where(key_ids >= 0, self.sizes[key_ids], 0).astype(np.intp)
        form_index, entry_index = (
            np.repeat(np.arange(len(key_ids)), sizes),
            concatenate_ranges(self._starts[key_ids], sizes),
        )
        marks = np.array([key[1] for key in keys], np.uint16)
        is_unmarked = np.array([key[2] for key in keys])
        return Matches(
            form_index, entry_index, self.marks[entry_index] == marks[form_index], is_unmarked
        )

    def get_entry_indices(self, bare_form: str) -> range:
        """Return the indices of the entries of `bare_form`."""
        if (key_id := self.forms.get(bare_form)) is None:
            return range(0)
        start = self._starts.item(key_id)
        return range(start, start + self.sizes.item(key_id))

    def get_analyses(self, bare_form: str) -> list[tuple[int, int, int]]:
        """Return the lemma id, tag id and count of each entry of `bare_form`."""
        return [
            (self.lemma.item(i), self.tag.item(i), self.gold.item(i) + self.silver.item(i))
            for i in self.get_entry_indices(bare_form)
        ]
