"""Snippets sampled from a model's prior, to test that its sampler recovers the true parameters."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from deltos_core.senses.fit import SenseFit
from deltos_core.senses.snippets import Snippets
from deltos_services.sense_model import gasc, gasc_kernels
from deltos_services.sense_model.chain import Array
from deltos_services.sense_model.embedded_density import Prior
from deltos_services.sense_model.vectors import LemmaVectors

SENSE_COUNT, PERIOD_COUNT, GENRE_COUNT = 3, 5, 2
GASC_SETTING = 2
_VOCABULARY_SIZE = 200
_WINDOW = 5


class SimulatedData(NamedTuple):
    snippets: Snippets
    prevalence: Array
    """[senses, genres, periods]"""
    sense_ids: np.ndarray

    def score_fit(self, fit: SenseFit) -> tuple[float, float]:
        """Return the mean absolute error of the prevalence, and its credible intervals' coverage."""
        probabilities = np.array([snippet.probabilities for snippet in fit.snippets])
        overlap = np.eye(SENSE_COUNT)[self.sense_ids].T @ probabilities
        order = linear_sum_assignment(overlap, maximize=True)[1]
        curves = [
            [(curve.mean, curve.low, curve.high) for curve in fit.senses[sense].by_genre]
            for sense in order
        ]
        mean, low, high = np.array(curves).transpose(2, 0, 1, 3)
        expected = self.prevalence.round(4)
        is_covered = (low <= expected) & (expected <= high)
        return float(np.abs(mean - expected).mean()), float(is_covered.mean())


def simulate_snippets(
    model: str,
    vectors: LemmaVectors,
    snippet_count: int,
    seed: int,
    missing_genre_fraction: float = 0,
) -> SimulatedData:
    """Sample snippets from the default model if `model` is "default", and otherwise from GASC."""
    rng, words = np.random.default_rng(seed), vectors.keys[100 : 100 + _VOCABULARY_SIZE]
    if model == "default":
        phi, psi = _sample_embedded_prior(vectors(words), rng)
    else:
        phi, psi = _sample_gasc_prior(rng)
    prevalence, word_probabilities = softmax(phi, 0), softmax(psi, 2)
    times = np.arange(snippet_count) % PERIOD_COUNT
    genre_ids = rng.integers(GENRE_COUNT, size=snippet_count)
    sense_ids = np.array(
        [
            rng.choice(SENSE_COUNT, p=prevalence[:, genre_id, time])
            for genre_id, time in zip(genre_ids, times, strict=True)
        ]
    )
    contexts = [
        rng.choice(_VOCABULARY_SIZE, 2 * _WINDOW, p=word_probabilities[sense_id, time])
        for sense_id, time in zip(sense_ids, times, strict=True)
    ]
    genres = [
        "" if rng.random() < missing_genre_fraction else f"genre {genre_id}"
        for genre_id in genre_ids
    ]
    slots = (np.concatenate(contexts) + 1).tolist()
    snippets = Snippets("βλίτυρι", ["", *words], _WINDOW, slots, times.tolist(), genres)
    return SimulatedData(snippets, prevalence, sense_ids)


def _sample_embedded_prior(vectors: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the logits φ [senses, genres, periods] and ψ [senses, periods, words]."""
    prior, zeros = Prior(), np.zeros(PERIOD_COUNT)
    theta_covariance, phi_covariance = prior.compute_covariances(PERIOD_COUNT)
    phi_mean = rng.multivariate_normal(zeros, phi_covariance, (SENSE_COUNT, 1))
    phi = phi_mean + rng.multivariate_normal(zeros, phi_covariance, (SENSE_COUNT, GENRE_COUNT))
    chi = rng.normal(0, prior.sense_std, (SENSE_COUNT, 1, vectors.shape[1]))
    theta = rng.multivariate_normal(zeros, theta_covariance, vectors.shape[1]).T
    return phi, (chi + theta) @ vectors.T


def _sample_gasc_prior(rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the logits φ [senses, genres, periods] and ψ [senses, periods, words]."""

    def sample_random_walks(column_count: int, precision: float) -> Array:
        precisions = np.r_[gasc_kernels.LEVEL_PRECISION, [precision] * (PERIOD_COUNT - 1)]
        return rng.normal(0, precisions**-0.5, (SENSE_COUNT, column_count, PERIOD_COUNT)).cumsum(2)

    prior = gasc.HYPERPARAMETER_SETTINGS[GASC_SETTING]
    phi = sample_random_walks(GENRE_COUNT, rng.gamma(prior.shape) / prior.rate)
    return phi, sample_random_walks(_VOCABULARY_SIZE, prior.psi_precision).transpose(0, 2, 1)
