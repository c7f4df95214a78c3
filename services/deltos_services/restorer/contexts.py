"""Hashes of the left context at each text position, which key all of the restorer's tables."""

import hashlib
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from deltos_core.documentary import Kind
from deltos_services.documentary.alphabet import EDGE_CODE, LOST_CODE, SPACE_CODE, Codes

Hashes = NDArray[np.uint64]
SYMBOL_ROWS = 32
HISTORY_LENGTH = 3
"""The number of preceding words in the longest n-gram context."""
KINDS = (*get_args(Kind), "literature", None)
EMBEDDING_ROWS = 12_288
_FIRST_HASHED_ROW = SYMBOL_ROWS + len(KINDS)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HASHED_POSITION_COUNT = 32
# A word's hash is the sum of a fixed random number for each letter and position (Zobrist 1970).
LETTER_HASHES = np.frombuffer(
    hashlib.shake_128(b"deltos").digest(8 * _HASHED_POSITION_COUNT * SYMBOL_ROWS), "<u8"
).reshape(_HASHED_POSITION_COUNT, SYMBOL_ROWS)


class Contexts(NamedTuple):
    """The left context at each of a set of positions."""

    symbol: Codes
    prefix: Hashes
    """The hash of the current word's prefix, or 0 between words."""
    history: Hashes
    """The hashes of the preceding one, two and three words. [..., HISTORY_LENGTH]"""
    recent: Hashes
    """The last four symbols, five bits each, with the latest in the lowest bits."""

    def select_positions(self, index: Any) -> Contexts:
        return Contexts(*(field[index] for field in self))

    def get_embedding_rows(self, kind: int | NDArray[np.integer]) -> NDArray[np.int32]:
        """Return the row indices into the network's embedding table. [..., 5]"""
        keys = np.stack([self.prefix, self.history[..., 0] + 1, self.recent & 0x7FFF], -1)
        rows = np.empty((*self.symbol.shape, 5), np.int32)
        rows[..., 0], rows[..., 1] = self.symbol, SYMBOL_ROWS + kind
        rows[..., 2:] = _FIRST_HASHED_ROW + (mix_hashes(keys) >> 32) % (
            EMBEDDING_ROWS - _FIRST_HASHED_ROW
        )
        return rows


def mix_hashes(hashes: Hashes) -> Hashes:
    return (hashes ^ hashes >> 29) * _HASH_MULTIPLIER


def hash_histories(word_hashes: list[Hashes]) -> list[Hashes]:
    """Return the hash of each prefix of `word_hashes`, which lists the nearest word first."""
    histories = [mix_hashes(word_hashes[0])]
    for word in word_hashes[1:]:
        histories.append(mix_hashes(histories[-1] + word))
    return histories


def compute_contexts(texts: Codes, step_count: int) -> Contexts:
    """Compute the context after each of the last `step_count` symbols of `texts`.

    [texts, length] -> [step_count, texts]
    """
    padded = np.full((len(texts), texts.shape[1] + HISTORY_LENGTH + 1), EDGE_CODE, np.uint8)
    padded[:, HISTORY_LENGTH + 1 :] = texts
    codes = padded.ravel()
    is_end = (codes == SPACE_CODE) | (codes >= LOST_CODE)
    ends, word_counts = np.flatnonzero(is_end), np.cumsum(is_end)
    position_in_word = np.arange(len(codes)) - np.append(0, ends + 1)[word_counts - is_end]
    sums = np.cumsum(LETTER_HASHES[position_in_word % _HASHED_POSITION_COUNT, codes])
    word_hashes = np.diff(sums[ends], prepend=np.uint64(0))
    width = padded.shape[1]
    positions = np.arange(width - step_count, width)[:, None] + np.arange(len(texts)) * width
    previous_word = word_counts[positions] - 1
    recent = sum(
        codes[positions - distance].astype(np.uint64) << 5 * distance for distance in range(4)
    )
    return Contexts(
        codes[positions],
        sums[positions] - sums[ends[previous_word]],
        np.stack(
            hash_histories(
                [word_hashes[previous_word - distance] for distance in range(HISTORY_LENGTH)]
            ),
            -1,
        ),
        np.asarray(recent),
    )
