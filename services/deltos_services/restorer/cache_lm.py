"""A cache language model: n-gram counts from the input text, whose names and spellings recur."""

import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary.alphabet import Codes
from deltos_services.inference.lexicon import concatenate_ranges
from deltos_services.restorer.contexts import (
    SYMBOL_ROWS,
    Contexts,
    Hashes,
    compute_contexts,
    mix_hashes,
)

CHANNEL_COUNT = 4
_SYMBOL_MASK = np.uint64(SYMBOL_ROWS - 1)


class CacheLanguageModel:
    def __init__(self, codes: Codes, text_ids: Hashes | int = 0) -> None:
        """If `codes` concatenates texts, `text_ids` has the text of each symbol but the last."""
        contexts = compute_contexts(codes[None, :-1], len(codes) - 1).select_positions(
            (slice(None), 0)
        )
        keys = _compute_keys(contexts, text_ids) | codes[1:, None]
        self._keys, self._counts = np.unique(keys, return_counts=True)

    def fill_counts(
        self, contexts: Contexts, counts: NDArray[np.float32], text_ids: Hashes | int = 0
    ) -> None:
        """Write next-symbol counts into `counts`. [positions, SYMBOL_ROWS, CHANNEL_COUNT]"""
        keys = _compute_keys(contexts, text_ids).ravel()
        starts = np.searchsorted(self._keys, keys)
        sizes = np.searchsorted(self._keys, keys | _SYMBOL_MASK, "right") - starts
        position, channel = np.divmod(np.repeat(np.arange(len(keys)), sizes), CHANNEL_COUNT)
        entries = concatenate_ranges(starts, sizes)
        counts[position, self._keys[entries] & _SYMBOL_MASK, channel] = self._counts[entries]


def _compute_keys(contexts: Contexts, text_ids: Hashes | int) -> Hashes:
    """Hash the word prefix, alone and after one and two words, and the last four symbols."""
    keys = np.stack([contexts.prefix] * 3 + [mix_hashes(contexts.recent + 1)], 1)
    keys[:, 1:3] += contexts.history[:, :2]
    return mix_hashes(keys + np.asarray(text_ids, np.uint64)[..., None]) & ~_SYMBOL_MASK
