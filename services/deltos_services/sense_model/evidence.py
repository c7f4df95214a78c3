"""The classifier weights that a fit stores, and disambiguation of new snippets with them.

The default model's weights are linear in the lemma vectors. A fit stores them for a few hundred
words, and a regression extrapolates to all others. A saved fit therefore works with retrained vectors.
"""

import numpy as np
from scipy.special import softmax

from deltos_core.errors import InputError
from deltos_core.senses.fit import Evidence, SenseFit
from deltos_core.senses.snippets import Snippets
from deltos_services.sense_model.chain import Array, Draw, round_probabilities
from deltos_services.sense_model.observations import Observations, count_words
from deltos_services.sense_model.vectors import LemmaVectors

_FIXED_POINT_SCALE = 1000
_STORED_WORD_COUNT = 500


def build_evidence(data: Observations, mean: Draw, vectors: LemmaVectors | None) -> Evidence:
    """Quantize the posterior mean's weights. Pass `vectors` if the weights are linear in them."""
    words = data.words
    weights: Array = mean.weights - mean.weights.mean(0)
    if vectors:
        word_ids = np.argsort(-np.asarray(data.counts.sum(0)), kind="stable")[:_STORED_WORD_COUNT]
        frequent_words = [data.words[word_id] for word_id in word_ids]
        words = list(dict.fromkeys(frequent_words + vectors.keys[:_STORED_WORD_COUNT]))
        words = words[:_STORED_WORD_COUNT]
        weights = _extrapolate_weights(data.words, weights[:, 0], words, vectors)[:, None]
    return Evidence(
        words,
        _to_fixed_point(weights.transpose(1, 0, 2)),
        _to_fixed_point(mean.offsets.T),
        bool(vectors),
    )


def disambiguate(fit: SenseFit, snippets: Snippets, vectors: LemmaVectors) -> list[list[float]]:
    """Return sense probabilities [N, K].

    A missing period or genre is averaged out, weighted by the fit's snippet counts.
    """
    evidence, period_count, sense_count = fit.evidence, len(fit.periods), len(fit.senses)
    columns = {word: column for column, word in enumerate(evidence.words)}
    counts, words = count_words(
        snippets,
        fit.settings.window,
        lambda word, _: (
            word in columns or (evidence.linear and vectors.get_row_index(word) is not None)
        ),
    )
    weights = np.reshape(evidence.weights, (-1, sense_count, len(evidence.words)))
    weights = weights / _FIXED_POINT_SCALE
    if evidence.linear:
        weights = _extrapolate_weights(evidence.words, weights[0], words, vectors)[None]
    else:
        weights = weights[:, :, [columns[word] for word in words]]
    offsets = np.reshape(evidence.offsets, (period_count, -1)) / _FIXED_POINT_SCALE
    ids_by_genre = {
        name: fit.get_genre_index(name) if name else -1 for name in dict.fromkeys(snippets.genres)
    }
    genre_ids = np.array([ids_by_genre[name] for name in snippets.genres], np.intp)
    means = [[curve.mean for curve in (*sense.by_genre, sense.overall)] for sense in fit.senses]
    prevalence = np.array(means).T  # [T, G + 1, K]
    if snippets.times:
        period_weights = np.eye(period_count)[_get_period_ids(fit, snippets)]  # [N, T]
    else:
        cell_counts = [genre.snippets for genre in fit.genres]
        cell_counts.append([period.snippets for period in fit.periods])
        period_weights = (np.array(cell_counts) + 1e-9)[genre_ids]
    lengths = np.asarray(counts.sum(1))[:, None]
    prior, log_likelihood = np.zeros((2, len(snippets), sense_count))
    for period, weight in enumerate((period_weights / period_weights.sum(1, keepdims=True)).T):
        scores = counts @ weights[period % len(weights)].T + lengths * offsets[period]
        log_likelihood += weight[:, None] * scores
        prior += weight[:, None] * prevalence[period, genre_ids]
    # A prior of exactly 0 occurs only in GASC-independent, for another genre's sense.
    log_prior = np.where(prior > 0, np.log(prior.clip(1e-9)), -1e3)
    return round_probabilities(softmax(log_likelihood + log_prior, 1))


def _get_period_ids(fit: SenseFit, snippets: Snippets) -> np.ndarray:
    """Map `snippets.times` to indices of `fit.periods`, clipped to the fitted range."""
    shift = 0
    if snippets.epoch is not None:
        if fit.epoch is None:
            raise InputError(
                "the fit's periods are not centuries: omit the date, or refit with a column 'date'"
            )
        shift = snippets.epoch - fit.epoch
    period_ids: np.ndarray = np.array(snippets.times) + shift - fit.periods[0].time
    return period_ids.clip(0, len(fit.periods) - 1)


def _extrapolate_weights(
    source_words: list[str], weights: Array, target_words: list[str], vectors: LemmaVectors
) -> Array:
    """Regress the `weights` [K, V] of `source_words` on their vectors, and predict `target_words`."""
    features = vectors(source_words).astype(np.float64)
    center, intercept = features.mean(0), weights.mean(1, keepdims=True)
    slopes = np.linalg.lstsq(features - center, (weights - intercept).T, rcond=1e-4)[0]
    predicted: Array = ((vectors(target_words) - center) @ slopes).T + intercept
    return predicted


def _to_fixed_point(values: Array) -> list[int]:
    integers: list[int] = (values * _FIXED_POINT_SCALE).round().astype(int).ravel().tolist()
    return integers
