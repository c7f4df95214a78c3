"""Length bucketing and padding of batches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_LENGTH_SMOOTHING_TOKENS = 12  # Allows relatively more padding for short sentences.


class PaddedBatch(NamedTuple):
    indices: NDArray[np.intp]
    """The form index at each position, and 0 in the padding. [words, sentences]"""
    lengths: NDArray[np.int32]


def index_forms(sentences: Iterable[Sequence[str]]) -> tuple[list[str], list[list[int]]]:
    """Return the distinct forms, and each sentence as a list of indices into them."""
    form_indices: dict[str, int] = defaultdict(count().__next__)
    indices = [[form_indices[form] for form in sentence] for sentence in sentences]
    return list(form_indices), indices


def pad_batch(sentences: Sequence[Sequence[int]]) -> PaddedBatch:
    lengths = np.array(list(map(len, sentences)), np.int32)
    indices = np.fromiter(chain.from_iterable(sentences), np.intp)
    return PaddedBatch(scatter_padded(indices, make_padding_mask(lengths)).T, lengths)


def make_padding_mask(lengths: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Return a mask that is True for words and False for padding. [sentences, words]"""
    return np.arange(lengths.max()) < lengths[:, None]


def bucket_by_length(
    lengths: Sequence[int], max_tokens: int, max_padding_fraction: float = 0.25
) -> list[list[int]]:
    """Group sequences of similar length.

    Args:
        lengths: The length of each sequence.
        max_tokens: The maximum padded size of a bucket that has more than one sequence.
        max_padding_fraction: The approximate limit on a bucket's fraction of padding.

    Returns:
        For each bucket, its indices into `lengths`.
    """
    buckets: list[list[int]] = []
    min_length = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index]
        if (
            not buckets
            or (len(buckets[-1]) + 1) * length > max_tokens
            or length > min_length + max_padding_fraction * (min_length + _LENGTH_SMOOTHING_TOKENS)
        ):
            buckets.append([])
            min_length = length
        buckets[-1].append(index)
    return buckets


def scatter_padded(
    values: NDArray[Any], mask: NDArray[np.bool_], fill_value: int = 0
) -> NDArray[Any]:
    """Scatter one row of `values` to each True position of `mask`. [sentences, words, ...]"""
    padded = np.full(mask.shape + values.shape[1:], fill_value, values.dtype)
    padded[mask] = values
    return padded
