"""The posterior density of the default model, which follows EDiSC (Zafar and Nicholls 2024).

    p(word | sense, period)  ∝  frequency(word) · exp(vector(word) · (χ[sense] + θ[period]))
    p(sense | genre, period) ∝  exp(φ[sense, genre, period])

The vectors pool evidence across rare words, and θ absorbs what all snippets of a period have in
common. The snippets' senses are marginalized out. M is the vector dimension.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from deltos_services.sense_model.chain import Array, Draw
from deltos_services.sense_model.observations import Observations


class Prior(NamedTuple):
    """Standard deviations, and correlations between adjacent periods."""

    sense_std: float = 0.7
    period_std: float = 0.7
    period_correlation: float = 0.5
    # φ is a mean over genres plus a genre's deviation. Each is a constant level plus an AR(1) path.
    level_std: float = 1
    path_std: float = 1.15
    path_correlation: float = 0.9

    def compute_covariances(self, period_count: int) -> tuple[Array, Array]:
        """Return the [T, T] covariances of θ and of each of the two components of φ."""
        lag = np.abs(np.arange(period_count)[:, None] - np.arange(period_count))
        return (
            self.period_std**2 * self.period_correlation**lag,
            self.level_std**2 + self.path_std**2 * self.path_correlation**lag,
        )


class Parameters(NamedTuple):
    chi: Array  # [K, M]
    theta: Array  # [T, M]
    phi_mean: Array  # [K, T]
    phi: Array  # [K, G + 1, T]


class PosteriorDensity:
    """The unnormalized posterior. The unknown genre is modelled as one more genre."""

    def __init__(self, data: Observations, vectors: Array, prior: Prior) -> None:
        self.data, self.prior = data, prior
        smoothed_counts = np.asarray(data.counts.sum(0), np.float64) + 0.5
        self._frequencies = (smoothed_counts / smoothed_counts.sum()).astype(np.float32)
        centered = vectors - self._frequencies @ vectors
        # On the vectors' principal axes, the components of χ are nearly independent.
        variances, axes = np.linalg.eigh((centered.T * self._frequencies) @ centered)
        self.variances = variances.clip(0)
        self._vectors = centered @ axes  # [V, M]
        self._snippet_sums = data.counts @ self._vectors  # [N, M]
        self._period_indicator = _make_indicator_matrix(data.period_ids, data.period_count)
        self._cell_ids = data.genre_ids * data.period_count + data.period_ids
        self._cell_indicator = _make_indicator_matrix(self._cell_ids, data.cell_counts.size)
        self._period_sums = self._period_indicator @ self._snippet_sums  # [T, M]
        theta_covariance, phi_covariance = prior.compute_covariances(data.period_count)
        self.theta_precision = np.linalg.inv(theta_covariance).astype(np.float32)
        self.phi_precision = np.linalg.inv(phi_covariance).astype(np.float32)

    def __call__(self, parameters: Parameters) -> tuple[float, Parameters]:
        """Return the log density, up to a constant, and its gradient."""
        chi, theta, phi_mean, phi = parameters
        sense_factors, period_factors, normalizers = self._compute_word_factors(parameters)
        prevalence = _compute_softmax(phi)[0]
        log_joint = self._compute_log_joint(chi, normalizers, prevalence)
        responsibilities, log_marginals = _compute_softmax(log_joint)  # [K, N], [N]
        phi_penalty = (phi - phi_mean[:, None]) @ self.phi_precision
        # The gradient of the negative log prior, which is a quadratic form.
        penalty = Parameters(
            chi / self.prior.sense_std**2,
            self.theta_precision @ theta,
            phi_mean @ self.phi_precision - phi_penalty.sum(1),
            phi_penalty,
        )
        log_density = log_marginals.sum(dtype=np.float64)
        log_density += (self._period_sums * theta).sum(dtype=np.float64)
        quadratic_terms = (
            (value * gradient).sum(dtype=np.float64)
            for value, gradient in zip(parameters, penalty, strict=True)
        )
        log_density -= sum(quadratic_terms) / 2

        token_counts = (self._period_indicator @ (responsibilities * self.data.lengths).T).T
        scales = token_counts / normalizers  # [K, T]
        expected_counts = np.vstack(
            [sense_factors * (scales @ period_factors), period_factors * (scales.T @ sense_factors)]
        )
        expected_sums = expected_counts @ self._vectors  # [K + T, M]
        sense_counts = (self._cell_indicator @ responsibilities.T).T.reshape(phi.shape)
        return float(log_density), Parameters(
            responsibilities @ self._snippet_sums - expected_sums[: len(chi)] - penalty.chi,
            self._period_sums - expected_sums[len(chi) :] - penalty.theta,
            -penalty.phi_mean,
            sense_counts - sense_counts.sum(0) * prevalence - penalty.phi,
        )

    def get_draw(self, parameters: Parameters) -> Draw:
        normalizers = self._compute_word_factors(parameters)[2]
        prevalence = _compute_softmax(parameters.phi)[0]
        log_joint = self._compute_log_joint(parameters.chi, normalizers, prevalence)
        weights = (parameters.chi @ self._vectors.T)[:, None]
        return Draw(prevalence, _compute_softmax(log_joint)[0], weights, -np.log(normalizers))

    def compute_log_likelihood(self, parameters: Parameters, test: Observations) -> float:
        """Return the log-likelihood of `test`, which must have the same vocabulary."""
        snippet_sums = test.counts @ self._vectors
        log_normalizers = np.log(self._compute_word_factors(parameters)[2])[:, test.period_ids]
        log_joint = parameters.chi @ snippet_sums.T - test.lengths * log_normalizers
        log_joint += np.log(_compute_softmax(parameters.phi)[0])[:, test.genre_ids, test.period_ids]
        period_term = (snippet_sums * parameters.theta[test.period_ids]).sum()
        frequency_term = (test.counts @ np.log(self._frequencies)).sum()
        return float(np.sum(logsumexp(log_joint, 0)) + (period_term + frequency_term))

    def _compute_word_factors(self, parameters: Parameters) -> tuple[Array, Array, Array]:
        """Return the factors [K, V] and [T, V] of p(word), and its normalizers [K, T]."""
        sense_count = len(parameters.chi)
        factors = np.exp(np.vstack([parameters.chi, parameters.theta]) @ self._vectors.T)
        sense_factors = factors[:sense_count] * self._frequencies
        period_factors = factors[sense_count:]
        return sense_factors, period_factors, sense_factors @ period_factors.T

    def _compute_log_joint(self, chi: Array, normalizers: Array, prevalence: Array) -> Array:
        """Return log p(sense, words) [K, N], without the terms that all senses have in common."""
        log_joint: Array = np.log(prevalence).reshape(len(prevalence), -1).take(self._cell_ids, 1)
        log_joint -= self.data.lengths * np.log(normalizers).take(self.data.period_ids, 1)
        log_joint += (self._snippet_sums @ chi.T).T
        return log_joint


def _compute_softmax(logits: Array) -> tuple[Array, Array]:
    """Return the softmax and the log-sum-exp over the first axis."""
    maximum = logits.max(0)
    odds = np.exp(logits - maximum)
    total = odds.sum(0)
    return odds / total, maximum + np.log(total)


def _make_indicator_matrix(group_ids: np.ndarray, group_count: int) -> sparse.csr_array:
    """Return the [groups, N] matrix that sums rows by group."""
    size = len(group_ids)
    ones = np.ones(size, np.float32)
    return sparse.csr_array((ones, (group_ids, np.arange(size))), (group_count, size))
