"""The back-off character n-gram model that scores the spelling of an out-of-vocabulary word.

An n-gram's key has five bits for each symbol, with the last symbol in the lowest bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary import alphabet

ORDER = 7
SYMBOL_BITS = 5
START_CODE, END_CODE = alphabet.EDGE_CODE, alphabet.LOST_CODE
Indices = NDArray[np.intp]
Costs = NDArray[np.int64]


class CharacterModel(NamedTuple):
    keys: NDArray[np.int64]
    """The stored n-grams, in ascending order. They include every symbol."""
    costs: NDArray[np.uint8]
    """The cost of each n-gram's last symbol, after its other symbols."""
    backoff_costs: NDArray[np.uint8]
    """The cost of backing off from each n-gram, as a context."""

    def extend_context(self, contexts: Costs, symbols: Costs, lower_order_costs: Costs) -> Costs:
        """Return the cost of `symbols` after `contexts`, given that after one symbol less."""
        keys = contexts << SYMBOL_BITS | symbols
        indices, context_indices = (
            self.keys.searchsorted(array).clip(max=len(self.keys) - 1) for array in (keys, contexts)
        )
        backoff_costs = self.backoff_costs[context_indices] * (
            self.keys[context_indices] == contexts
        )
        costs: Costs = np.where(
            self.keys[indices] == keys, self.costs[indices], backoff_costs + lower_order_costs
        )
        return costs


def compute_contexts(codes: NDArray[np.integer]) -> Costs:
    """Return the key of the ORDER - 1 symbols before each of the `len(codes) + 1` positions."""
    padded = np.pad(codes.astype(np.int64), (ORDER - 1, 0))
    contexts: Costs = np.convolve(padded, 1 << SYMBOL_BITS * np.arange(ORDER - 1), "valid")
    return contexts


class SpanScorer:
    """Scores any span of `letters`, which are model text, as one word in constant time."""

    def __init__(self, model: CharacterModel, letters: str) -> None:
        codes = alphabet.encode(letters)
        contexts = compute_contexts(codes)
        # At each position, both the next letter and the end of a word are scored.
        symbols = np.stack([np.append(codes, END_CODE), np.full(len(contexts), END_CODE)])
        costs = np.zeros(symbols.shape, np.int64)
        costs_by_distance = []  # From the start of the word.
        for distance in range(ORDER):
            truncated = contexts & (1 << SYMBOL_BITS * distance) - 1
            costs = model.extend_context(truncated, symbols, costs)
            anchored = START_CODE << SYMBOL_BITS * distance | truncated
            is_full = distance == ORDER - 1
            costs_by_distance.append(
                (costs if is_full else model.extend_context(anchored, symbols, costs)).astype(
                    np.int16
                )
            )
        letter_costs, self._end_costs = np.stack(costs_by_distance, 1)
        self._prefix_sums = np.cumulative_sum(costs[0], include_initial=True)
        # The cost of the first 0 to ORDER - 1 letters of a word, by its start.
        self._head_costs = np.zeros(letter_costs.shape, np.int16)
        for distance in range(1, min(ORDER, len(contexts))):
            self._head_costs[distance, : 1 - distance or None] = letter_costs[
                distance - 1, distance - 1 :
            ]
        self._head_costs.cumsum(0, out=self._head_costs)

    def score_spans(self, starts: Indices, ends: Indices) -> Costs:
        """Return the cost of each `letters[start:end]`, including the end of the word."""
        head_lengths = np.minimum(ends - starts, ORDER - 1)
        costs: Costs = self._prefix_sums[ends] - self._prefix_sums[starts + head_lengths]
        costs += self._head_costs[head_lengths, starts] + self._end_costs[head_lengths, ends]
        return costs
