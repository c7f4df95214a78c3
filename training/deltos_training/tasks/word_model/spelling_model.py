"""Estimation of the character model of out-of-vocabulary words, with entropy pruning."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deltos_services.documentary import alphabet
from deltos_services.orthography import character_model
from deltos_services.orthography.character_model import ORDER, SYMBOL_BITS, CharacterModel
from deltos_services.orthography.word_model import COSTS_PER_NAT

_DISCOUNT = 1.0
_SMOOTHING = 8.0
_MIN_GAIN = 4.0
"""The log likelihood, in nats, that an n-gram must add to be stored."""


def quantize_costs[T: np.integer](probabilities: ArrayLike, dtype: type[T]) -> NDArray[T]:
    limits = np.iinfo(dtype)
    costs: NDArray[np.float64] = np.rint(-COSTS_PER_NAT * np.log(probabilities))
    return costs.clip(limits.min, limits.max).astype(dtype)


def estimate_characters(words: Iterable[str]) -> CharacterModel:
    """Estimate the model from distinct `words`, one order at a time."""
    codes = alphabet.encode("".join(f"{alphabet.EDGE}{word}{alphabet.LOST}" for word in words))
    is_start = codes == character_model.START_CODE
    distances = (np.arange(len(codes)) - np.flatnonzero(is_start)[is_start.cumsum() - 1])[~is_start]
    ngrams = (character_model.compute_contexts(codes)[:-1] << SYMBOL_BITS | codes)[~is_start]
    counts = np.bincount(codes[~is_start], minlength=len(alphabet.SYMBOLS)) + 1
    probabilities = (counts / counts.sum())[codes[~is_start]]
    stored = dict(enumerate((counts / counts.sum()).tolist()))
    previous_order, backoffs = dict(stored), dict[int, float]()
    for order in range(2, ORDER + 1):
        has_context = distances >= order - 1
        ngrams, distances, probabilities = (
            a[has_context] for a in (ngrams, distances, probabilities)
        )
        keys, first_indices, inverse, counts = np.unique(
            ngrams & (1 << SYMBOL_BITS * order) - 1, True, True, True
        )
        contexts, context_indices = np.unique(keys >> SYMBOL_BITS, return_inverse=True)
        lower_order = probabilities[first_indices]
        totals = np.bincount(context_indices, counts) + _SMOOTHING
        discounted = (counts - _DISCOUNT) / totals[context_indices]
        interpolated = (
            discounted
            + (1 - np.bincount(context_indices, discounted))[context_indices] * lower_order
        )
        is_stored = (counts - _DISCOUNT) * np.log(interpolated / lower_order) > _MIN_GAIN
        # Renormalize the lower order over the symbols that are not stored.
        weights = (1 - np.bincount(context_indices, interpolated * is_stored)) / (
            1 - np.bincount(context_indices, lower_order * is_stored)
        )
        probabilities = np.where(is_stored, interpolated, weights[context_indices] * lower_order)
        stored |= zip(keys[is_stored].tolist(), interpolated[is_stored].tolist(), strict=True)
        backoffs |= zip(contexts[weights < 1].tolist(), weights[weights < 1].tolist(), strict=True)
        # A context must be stored to hold its back-off weight.
        stored |= {key: previous_order[key] for key in contexts[weights < 1].tolist()}
        previous_order = dict(zip(keys.tolist(), probabilities.tolist(), strict=True))
        probabilities = probabilities[inverse]
    sorted_keys = sorted(stored)
    return CharacterModel(
        np.array(sorted_keys, np.int64),
        quantize_costs([stored[key] for key in sorted_keys], np.uint8),
        quantize_costs([backoffs.get(key, 1) for key in sorted_keys], np.uint8),
    )
