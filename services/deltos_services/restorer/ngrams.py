"""Word n-gram counts, and the next-letter counts that they give in either direction."""

import io
import lzma
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary import alphabet
from deltos_services.inference.lexicon import concatenate_ranges
from deltos_services.restorer import contexts
from deltos_services.restorer.contexts import Contexts

FILES = ("words.txt.xz", "ngrams.npz.xz")
ORDER_COUNT = contexts.HISTORY_LENGTH + 1
SOURCE_COUNT = 3  # Inscriptions, papyri and literature.
CHANNEL_COUNT = ORDER_COUNT * (SOURCE_COUNT + 1)  # Each order's last channel counts distinct words.
MAX_WORD_LENGTH = 24
_WORD_BITS = 22
MAX_WORDS = (1 << _WORD_BITS) - 1
_CONTEXT_MASK = np.uint64((1 << 64) - 1 - MAX_WORDS)


@dataclass
class Ngrams:
    words: list[str]
    """The most frequent spelling of each word, sorted by its letter codes."""
    phrases: list[NDArray[np.int32]]
    """For each order, the word ids of its n-grams, sorted. [phrases, order]"""
    counts: list[NDArray[np.uint16]]
    """For each order, each n-gram's document frequency by source. [phrases, SOURCE_COUNT]"""

    @cached_property
    def letters(self) -> alphabet.Codes:
        """The words' codes, padded with spaces. [words, MAX_WORD_LENGTH + 1]"""
        codes = alphabet.encode(" ".join(self.words) + " ")
        lengths = np.diff(np.flatnonzero(codes == alphabet.SPACE_CODE), prepend=-1)
        letters = np.zeros((len(self.words), MAX_WORD_LENGTH + 1), np.uint8)
        letters[np.arange(MAX_WORD_LENGTH + 1) < lengths[:, None]] = codes
        return letters

    def get_spelling(self, word: str) -> str | None:
        """Return the most frequent spelling of `word`, or None if it is out of vocabulary."""
        vocabulary, key = _view_as_bytes(self.letters), alphabet.encode(word).tobytes()
        index = min(
            int(np.searchsorted(vocabulary, key[: vocabulary.itemsize])), len(vocabulary) - 1
        )
        return self.words[index] if vocabulary[index] == key else None

    @classmethod
    def load(cls, directory: Path) -> Self:
        words, array_bytes = (lzma.decompress((directory / name).read_bytes()) for name in FILES)
        with np.load(io.BytesIO(array_bytes)) as arrays:
            phrases = [_delta_decode(arrays[f"phrases{order}"]) for order in range(ORDER_COUNT)]
            counts = [arrays[f"counts{order}"].T for order in range(ORDER_COUNT)]
        return cls(words.decode("utf-16-le").split("\n"), phrases, counts)

    def save(self, directory: Path) -> None:
        arrays = {f"phrases{order}": _delta_encode(rows) for order, rows in enumerate(self.phrases)}
        counts = {f"counts{order}": rows.T.copy() for order, rows in enumerate(self.counts)}
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays, **counts)
        for name, data in zip(
            FILES, ("\n".join(self.words).encode("utf-16-le"), buffer.getvalue()), strict=True
        ):
            (directory / name).write_bytes(lzma.compress(data))


def _delta_encode(phrases: NDArray[np.int32]) -> NDArray[np.int32]:
    """Delta-encode the first word ids, which increase slowly, for better compression."""
    columns = phrases.T.copy()
    columns[0] = np.diff(columns[0], prepend=0)
    return columns


def _delta_decode(columns: NDArray[np.int32]) -> NDArray[np.int32]:
    columns[0] = np.cumsum(columns[0])
    return columns.T


def _view_as_bytes(letters: alphabet.Codes) -> NDArray[np.bytes_]:
    return letters.view(f"S{letters.shape[1]}")[:, 0]


class Trie:
    """The vocabulary in one direction. Words with a common prefix have a contiguous rank range."""

    def __init__(self, letters: alphabet.Codes, *, backward: bool) -> None:
        lengths = np.count_nonzero(letters, 1).astype(np.int8)
        if backward:
            reversed_positions = lengths[:, None] - np.arange(
                1, letters.shape[1] + 1, dtype=np.int8
            )
            letters = np.take_along_axis(letters, reversed_positions.clip(min=-1), 1)
        order = np.argsort(_view_as_bytes(letters), kind="stable")
        self.backward, self.rank = backward, np.argsort(order).astype(np.uint64)
        letters, lengths = letters[order], lengths[order]
        differs = np.arange(len(letters)) == 0
        hashes = np.zeros(len(letters), np.uint64)
        levels = []
        for position, column in enumerate(letters.T):
            differs[1:] |= column[1:] != column[:-1]
            bounds = np.append(np.flatnonzero(differs), len(letters)).astype(np.uint32)
            is_active = lengths[bounds[:-1]] >= position
            first = bounds[:-1][is_active]
            levels.append((hashes[first], column[first], first, bounds[1:][is_active]))
            hashes += contexts.LETTER_HASHES[position, column] * (lengths >= position)
        self.hashes = hashes[self.rank]
        edges = [np.concatenate(column) for column in zip(*levels, strict=True)]
        order = np.argsort(edges[0])
        # One value for each edge: a prefix, a next symbol, and the rank range of the matching words.
        self.prefix, self.symbol, self.first, self.last = (column[order] for column in edges)


class NgramIndex:
    """The document frequency of each next symbol, given the last one to four words."""

    def __init__(self, ngrams: Ngrams, trie: Trie) -> None:
        self._trie, self._tables = trie, []
        for phrases, counts in zip(ngrams.phrases, ngrams.counts, strict=True):
            last, *before = phrases.T if trie.backward else phrases.T[::-1]
            keys = trie.rank[last]
            if before:
                keys |= (
                    contexts.hash_histories([trie.hashes[words] for words in before])[-1]
                    & _CONTEXT_MASK
                )
            order = np.argsort(keys)
            sums = np.zeros((len(keys) + 1, SOURCE_COUNT + 1), np.int32)
            sums[1:, :SOURCE_COUNT], sums[1:, SOURCE_COUNT] = counts[order], counts[order].any(1)
            self._tables.append((keys[order], np.cumsum(sums, 0, out=sums)))

    def fill_counts(self, context_batch: Contexts, counts: NDArray[np.float32]) -> None:
        """Write next-symbol counts into `counts`. [positions, SYMBOL_ROWS, CHANNEL_COUNT]"""
        trie = self._trie
        starts, ends = (
            np.searchsorted(trie.prefix, context_batch.prefix, side) for side in ("left", "right")
        )
        position, edge = (
            np.repeat(np.arange(len(starts)), ends - starts),
            concatenate_ranges(starts, ends - starts),
        )
        for order, (keys, sums) in enumerate(self._tables):
            bounds = np.stack([trie.first[edge], trie.last[edge]], 1)
            if order:
                history = context_batch.history[position, order - 1, None] & _CONTEXT_MASK
                bounds = np.searchsorted(keys, history | bounds)
            # If an n-gram is absent, so is every higher-order n-gram that ends with it.
            is_present = bounds[:, 1] > bounds[:, 0]
            position, edge, bounds = position[is_present], edge[is_present], bounds[is_present]
            channels = slice(order * (SOURCE_COUNT + 1), (order + 1) * (SOURCE_COUNT + 1))
            counts[position, trie.symbol[edge], channels] = sums[bounds[:, 1]] - sums[bounds[:, 0]]
