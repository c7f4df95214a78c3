"""Vectorized hashes of word prefixes and suffixes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_MULTIPLIER = np.uint32(0x9E3779B1)


def hash_prefixes(words: Sequence[str], width: int, seed: int) -> NDArray[np.uint32]:
    """Hash the first n + 1 characters of each word into column n. [words, width]"""
    code_points = np.array(words, f"U{width}").view(np.uint32).reshape(len(words), width)
    hashes = np.empty_like(code_points)
    state = np.full(len(words), seed, np.uint32)
    for column in range(width):
        state = (state ^ code_points[:, column]) * _MULTIPLIER
        state ^= state >> 15
        hashes[:, column] = state
    return hashes


def hash_suffixes(words: Sequence[str], width: int, seed: int) -> NDArray[np.uint32]:
    """Hash the last n + 1 characters of each word into column n. [words, width]"""
    return hash_prefixes([word[::-1] for word in words], width, seed)
