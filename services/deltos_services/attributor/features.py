"""Hashed bag-of-features extraction: words, word bigrams, stems and character 4-grams."""

import re
import zlib
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deltos_services.documentary import alphabet
from deltos_services.inference.lexicon import Indices

WORD, STEM, BIGRAM, CHAR_NGRAM = range(4)
TYPE_MASK = 3
"""The bits of a key that hold its feature type."""
_STEM_LENGTH = 5
_NGRAM_LENGTH = 4
_WORD_PATTERN = re.compile(f"[{alphabet.LETTERS}]+")
_IOTA, _LONG_VOWELS = alphabet.encode("ι"), alphabet.encode("ηω")


class Features(NamedTuple):
    """The hash key and character span of each feature occurrence."""

    key: NDArray[np.uint32]
    start: Indices
    end: Indices


def extract_features(text: str) -> Features:
    """Extract features from model text, skipping other characters and the iota of ηι and ωι."""
    codes = alphabet.encode(text)
    is_retained = (codes != alphabet.SPACE_CODE) | np.isin(np.array(list(text), "U1"), (" ", "."))
    positions = np.flatnonzero(is_retained)
    codes = codes[positions]
    is_mute = (codes == _IOTA) & np.isin(np.roll(codes, 1), _LONG_VOWELS)
    is_mute[:1] = False
    positions, codes = positions[~is_mute], codes[~is_mute]
    key, start, end = np.concatenate(
        [_extract_word_features(alphabet.decode(codes)), _extract_char_ngrams(codes)]
    ).T
    return Features(
        key.astype(np.uint32),
        positions[start.clip(min=0)],
        positions[end.clip(max=len(positions)) - 1] + 1,
    )


def _extract_word_features(letters: str) -> NDArray[np.int64]:
    """Return the key, start and end of each word, stem and bigram. [occurrences, 3]"""
    occurrences, previous_span = [], (-2, -2)
    for word in _WORD_PATTERN.finditer(letters):
        start, end = word.span()
        occurrences.append((word[0], WORD, start, end))
        if end - start > _STEM_LENGTH:
            occurrences.append((word[0][:_STEM_LENGTH], STEM, start, start + _STEM_LENGTH))
        if previous_span[1] == start - 1 and letters[start - 1] == " ":
            occurrences.append((letters[previous_span[0] : end], BIGRAM, previous_span[0], end))
        previous_span = start, end
    return np.array(
        [
            (zlib.crc32(feature.encode()) & ~TYPE_MASK | feature_type, *span)
            for feature, feature_type, *span in occurrences
        ],
        np.int64,
    ).reshape(-1, 3)


def _extract_char_ngrams(codes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the key, start and end of each character n-gram without a lost letter.

    The text is padded with spaces, so a span may extend past either end. [occurrences, 3]
    """
    padded = np.pad(codes.astype(np.int64), (1, _NGRAM_LENGTH))
    windows = sliding_window_view(padded, _NGRAM_LENGTH)[: max(len(codes) - 1, 0)]
    window_indices = np.flatnonzero((windows != alphabet.LOST_CODE).all(1))
    keys = windows[window_indices] @ (32 ** np.arange(_NGRAM_LENGTH)) << 2 | CHAR_NGRAM
    return np.stack([keys, window_indices - 1, window_indices - 1 + _NGRAM_LENGTH], 1)
