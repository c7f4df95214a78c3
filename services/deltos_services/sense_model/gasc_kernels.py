"""The inner loops of GASC's Gibbs sampler, compiled with numba."""

import math

import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]
# The paper's random walks have no prior on their level, so the logit of a word that a sense lacks
# would diverge to -inf. The first period's logits get a zero-mean prior with this weak precision.
LEVEL_PRECISION = 0.1
PSEUDOCOUNT = 0.3
_jit = njit(cache=True, nogil=True, fastmath={"arcp", "contract", "afn"}, error_model="numpy")


@_jit
def resample_logits(
    logits: FloatArray, counts: IndexArray, precision: float, rng: Generator
) -> None:
    """Run one Gibbs sweep over `logits` [T, rows, columns] in place, given multinomial `counts`.

    Each count of a column bounds its logit from below through a uniform auxiliary variable, and each
    other count from above (Mimno, Wallach and McCallum 2008). Only the extreme variables are sampled.
    """
    period_count, row_count, column_count = logits.shape
    # The other columns' sum is a prefix sum plus a suffix sum: subtraction would lose small terms.
    odds, suffix_sums = np.empty(column_count), np.zeros(column_count + 1)
    for period in range(period_count):
        previous_precision = precision * (period > 0)
        next_precision = precision * (period < period_count - 1)
        variance = 1 / (previous_precision + next_precision + LEVEL_PRECISION * (period == 0))
        std = math.sqrt(variance)
        for row in range(row_count):
            row_logits, row_counts = logits[period, row], counts[period, row]
            previous_logits = logits[max(period - 1, 0), row]
            next_logits = logits[min(period + 1, period_count - 1), row]
            total, prefix_sum = row_counts.sum(), 0.0
            for column in range(column_count - 1 if total else -1, -1, -1):
                odds[column] = math.exp(row_logits[column])
                suffix_sums[column] = suffix_sums[column + 1] + odds[column]
            for column in range(column_count):
                mean = (
                    previous_precision * previous_logits[column]
                    + next_precision * next_logits[column]
                ) * variance
                logit = mean + std * rng.standard_normal()
                if total == 0 or column_count == 1:
                    row_logits[column] = logit
                    continue
                count = row_counts[column]
                other_odds = prefix_sum + suffix_sums[column + 1]
                total_odds = prefix_sum + suffix_sums[column]
                slack = rng.standard_exponential() / (total - count) if count < total else 500.0
                new_odds = math.exp(logit)
                # Fast path: most words have count 0, and a proposal well below the upper bound.
                if count or new_odds - odds[column] > slack * total_odds:
                    low, high = -np.inf, math.log(odds[column] + total_odds * math.expm1(slack))
                    if count:
                        min_odds = odds[column] * math.exp(-rng.standard_exponential() / count)
                        low = math.log(
                            other_odds * min_odds / (other_odds + (odds[column] - min_odds))
                        )
                    if not low <= logit <= high:
                        bounds = (low - mean) / std, (high - mean) / std
                        logit = mean + std * sample_truncated_normal(bounds[0], bounds[1], rng)
                        new_odds = math.exp(logit)
                row_logits[column], prefix_sum = logit, prefix_sum + new_odds


@_jit
def sample_truncated_normal(low: float, high: float, rng: Generator) -> float:
    """Sample N(0, 1) on [`low`, `high`] by rejection, with a proposal to suit it (Robert 1995)."""
    sign = 1.0
    if high < 0:
        sign, low, high = -1.0, -high, -low
    mode = max(low, 0.0)
    while True:
        if high - low < 2 / (1 + mode):
            proposal = low + (high - low) * rng.random()
            threshold = (proposal * proposal - mode * mode) / 2
        elif low > 0:
            rate = (low + math.sqrt(low * low + 4)) / 2
            proposal = low + rng.standard_exponential() / rate
            threshold = (proposal - rate) ** 2 / 2
        else:
            proposal, threshold = rng.standard_normal(), 0.0
        if not high > low:  # Rounding has made the interval empty.
            return sign * low
        if low <= proposal <= high and rng.standard_exponential() >= threshold:
            return sign * proposal


@_jit
def sum_word_scores(
    psi: FloatArray, period_ids: IndexArray, starts: IndexArray, word_ids: IndexArray
) -> FloatArray:
    """Sum `psi` [T, K, V] over each snippet's words, giving [N, K]."""
    scores = np.zeros((len(period_ids), psi.shape[1]))
    for snippet in range(len(period_ids)):
        for sense in range(psi.shape[1]):
            for word_id in word_ids[starts[snippet] : starts[snippet + 1]]:
                scores[snippet, sense] += psi[period_ids[snippet], sense, word_id]
    return scores


@_jit
def cluster_snippets(
    cell_ids: IndexArray,
    starts: IndexArray,
    word_ids: IndexArray,
    vocabulary_size: int,
    sense_count: int,
    sweep_count: int,
    rng: Generator,
) -> IndexArray:
    """Return each snippet's initial sense, by collapsed Gibbs sampling of a time-invariant mixture.

    Each cell, a (genre, period) pair, has separate mixture weights.
    """
    sense_ids = np.full(len(starts) - 1, -1)
    word_counts = np.full((sense_count, vocabulary_size), PSEUDOCOUNT)
    totals = np.full(sense_count, PSEUDOCOUNT * vocabulary_size)
    cell_sense_counts, scores = np.ones((cell_ids.max() + 1, sense_count)), np.empty(sense_count)
    for _ in range(sweep_count):
        for snippet in range(len(sense_ids)):
            tokens = word_ids[starts[snippet] : starts[snippet + 1]]
            sense_counts = cell_sense_counts[cell_ids[snippet]]
            if sense_ids[snippet] >= 0:
                _update_counts(sense_ids[snippet], tokens, -1, sense_counts, totals, word_counts)
            for sense in range(sense_count):
                scores[sense] = math.log(sense_counts[sense] / rng.standard_exponential())
                for index in range(len(tokens)):
                    scores[sense] += math.log(
                        word_counts[sense, tokens[index]] / (totals[sense] + index)
                    )
            sense_ids[snippet] = scores.argmax()
            _update_counts(sense_ids[snippet], tokens, 1, sense_counts, totals, word_counts)
    return sense_ids


@_jit
def _update_counts(
    sense: int,
    tokens: IndexArray,
    delta: int,
    sense_counts: FloatArray,
    totals: FloatArray,
    word_counts: FloatArray,
) -> None:
    sense_counts[sense] += delta
    totals[sense] += delta * len(tokens)
    for word_id in tokens:
        word_counts[sense, word_id] += delta
