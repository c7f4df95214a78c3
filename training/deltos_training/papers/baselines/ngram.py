"""An unpruned character 12-gram model with interpolated Kneser-Ney smoothing."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary import alphabet
from deltos_services.inference.lexicon import concatenate_ranges

_ORDER = 12
_SYMBOL_BITS = 5
_SYMBOL_RANGE = 1 << _SYMBOL_BITS
_POSITION_WEIGHTS = 1 << _SYMBOL_BITS * np.arange(_ORDER)
_DISCOUNT = 0.85
_BEAM_WIDTH = 200
_OUTPUT_SYMBOL_COUNT = alphabet.LOST_CODE


class CharacterNgrams:
    """Each n-gram is packed into one integer, with its last symbol in the lowest bits."""

    def __init__(self, texts: Iterable[str]) -> None:
        codes = alphabet.encode(
            "".join(alphabet.EDGE * _ORDER + alphabet.collapse_losses(text) for text in texts)
            + alphabet.EDGE
        )
        ngrams = np.convolve(codes.astype(np.int64), _POSITION_WEIGHTS, "valid")
        self._tables = []
        # Lower orders hold continuation counts: the number of distinct preceding symbols.
        for order in range(_ORDER, 0, -1):
            ngrams, counts = np.unique(ngrams & _SYMBOL_RANGE**order - 1, return_counts=True)
            self._tables.append((order, ngrams, counts.astype(np.int32)))

    def restore(self, text: str) -> list[str]:
        """Fill the gap of "?" by beam search, and rank the fills with the right context."""
        start, length = text.index("?"), text.count("?")
        left_context, right_context = (
            alphabet.encode(alphabet.collapse_losses(context))
            for context in (
                alphabet.EDGE * _ORDER + text[:start],
                text[start + length :] + alphabet.EDGE,
            )
        )
        histories = np.array(
            [int(left_context[-_ORDER:][::-1].astype(np.int64) @ _POSITION_WEIGHTS)]
        )
        scores, fills = np.zeros(1), [""]
        for _ in range(length):
            log_probabilities = self._predict_next_symbol(histories)[:, :_OUTPUT_SYMBOL_COUNT]
            extension_scores = scores[:, None] + log_probabilities
            top_indices = np.argsort(-extension_scores, axis=None)[:_BEAM_WIDTH]
            rows, codes = np.divmod(top_indices, _OUTPUT_SYMBOL_COUNT)
            histories = histories[rows] << _SYMBOL_BITS | codes
            scores = extension_scores[rows, codes]
            fills = [
                fills[row] + symbol
                for row, symbol in zip(rows, alphabet.decode(codes), strict=True)
            ]
        for code in right_context[: _ORDER - 1].tolist():
            scores = scores + self._predict_next_symbol(histories)[:, code]
            histories = histories << _SYMBOL_BITS | code
        return [fills[row] for row in np.argsort(-scores)]

    def _predict_next_symbol(self, histories: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return log probabilities. [histories] -> [histories, symbols]"""
        probabilities = np.full((len(histories), _SYMBOL_RANGE), 1 / len(alphabet.SYMBOLS))
        for order, ngrams, counts in reversed(self._tables):
            contexts = histories << _SYMBOL_BITS & _SYMBOL_RANGE**order - 1
            starts, ends = np.searchsorted(ngrams, [contexts, contexts + _SYMBOL_RANGE])
            type_counts = ends - starts
            entries = concatenate_ranges(starts, type_counts)
            rows = np.repeat(np.arange(len(starts)), type_counts)
            symbol_counts = np.zeros_like(probabilities)
            symbol_counts[rows, ngrams[entries] % _SYMBOL_RANGE] = counts[entries]
            totals = symbol_counts.sum(1, keepdims=True)
            backoff = _DISCOUNT * type_counts[:, None] * probabilities
            smoothed = (symbol_counts - _DISCOUNT).clip(min=0) + backoff
            probabilities = np.divide(smoothed, totals, out=probabilities, where=totals > 0)
        log_probabilities: NDArray[np.float64] = np.log(probabilities)
        return log_probabilities
