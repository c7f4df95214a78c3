"""Snippets as a bag-of-words matrix. Shapes: N snippets, V words, T periods, G genres."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from deltos_core.senses.snippets import Snippets, get_lemma_key
from deltos_services.sense_model.stop_words import is_content_word

WordFilter = Callable[[str, int], bool]
"""Receives a content word's lemma key and total count, and returns whether to keep it."""


@dataclass(frozen=True)
class Observations:
    counts: sparse.csr_array
    """[N, V]"""
    period_ids: NDArray[np.intp]
    """[N], from 0."""
    genre_ids: NDArray[np.intp]
    """[N], with G for an unknown genre."""
    words: list[str]
    period_count: int
    genres: list[str]

    @classmethod
    def from_snippets(cls, snippets: Snippets, window: int | None, word_filter: WordFilter) -> Self:
        counts, words = count_words(snippets, window, word_filter)
        times = np.array(snippets.times)
        genres = sorted(set(snippets.genres) - {""})
        ids_by_genre = {name: genre_id for genre_id, name in enumerate([*genres, ""])}
        genre_ids = np.array([ids_by_genre[name] for name in snippets.genres])
        return cls(counts, times - times.min(), genre_ids, words, int(np.ptp(times)) + 1, genres)

    def __len__(self) -> int:
        return len(self.period_ids)

    def select_snippets(self, mask: NDArray[np.bool_]) -> Self:
        rows = np.flatnonzero(mask)
        return replace(
            self,
            counts=self.counts[rows],
            period_ids=self.period_ids[rows],
            genre_ids=self.genre_ids[rows],
        )

    @cached_property
    def lengths(self) -> NDArray[np.float32]:
        """[N]: each snippet's token count."""
        return np.asarray(self.counts.sum(1), np.float32)

    @cached_property
    def cell_counts(self) -> NDArray[np.intp]:
        """[G + 1, T]: the snippet count of each cell, a (genre, period) pair."""
        cell_ids = self.genre_ids * self.period_count + self.period_ids
        size = (len(self.genres) + 1) * self.period_count
        return np.bincount(cell_ids, minlength=size).reshape(-1, self.period_count)


def count_words(
    snippets: Snippets, window: int | None, word_filter: WordFilter
) -> tuple[sparse.csr_array, list[str]]:
    """Return the counts [N, V] of content words within `window`, and their V lemma keys.

    The target lemma is excluded, because it is no evidence for its sense.
    """
    slots: NDArray[np.integer] = np.array(snippets.contexts, np.int32).reshape(
        len(snippets), 2 * snippets.window
    )
    if window and window < snippets.window:
        slots = slots[:, snippets.window - window : snippets.window + window]
    keys, key_ids = np.unique(
        np.array(list(map(get_lemma_key, snippets.words)), object), return_inverse=True
    )
    slots = key_ids[slots]
    target_key = get_lemma_key(snippets.lemma)
    totals = np.bincount(slots.ravel(), minlength=len(keys))
    mask = np.array(
        [
            total > 0 and key != target_key and is_content_word(key) and word_filter(key, total)
            for key, total in zip(keys.tolist(), totals.tolist(), strict=True)
        ]
    )
    rows, columns = np.nonzero(mask[slots])
    word_ids = (mask.cumsum() - 1)[slots[rows, columns]]
    ones = np.ones(len(rows), np.float32)
    counts = sparse.csr_array((ones, (rows, word_ids)), (len(snippets), mask.sum()))
    return counts, keys[mask].tolist()
