"""Inference for the default model: a multi-start mode search, then HMC from the best modes."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from deltos_core.senses.fit import Progress
from deltos_services.sense_model.chain import (
    Array,
    Draw,
    MarkovChain,
    ParallelMap,
    ProgressGenerator,
)
from deltos_services.sense_model.embedded_density import Parameters, PosteriorDensity, Prior
from deltos_services.sense_model.hamiltonian import HamiltonianSampler
from deltos_services.sense_model.observations import Observations
from deltos_services.sense_model.vectors import LemmaVectors

# The first stage starts from random points, and each later stage from the best mode so far.
_STARTS_PER_STAGE = (16, 8, 8, 8)
_HELD_OUT_STARTS = 3
_MAX_OPTIMIZER_ITERATIONS = 60
_MAX_LOG_DENSITY_GAP = 3  # Chains start from all modes within this gap of the best.


class Mode(NamedTuple):
    log_density: float
    parameters: Parameters


class EmbeddedModel:
    """The `GenerativeModel` of `embedded_density`."""

    default_iterations = 300
    is_linear = True

    def __init__(self, vectors: LemmaVectors, prior: Prior = Prior()) -> None:  # noqa: B008 (Immutable.)
        self._vectors, self._prior = vectors, prior

    def keeps_word(self, word: str, count: int) -> bool:
        return count > 1 or self._vectors.get_row_index(word) is not None

    def check_size(self, data: Observations, sense_count: int) -> None:
        """Do nothing: the limits in `fitting` are sufficient for this model."""

    def start_chains(
        self,
        data: Observations,
        sense_count: int,
        rngs: list[np.random.Generator],
        parallel_map: ParallelMap,
    ) -> ProgressGenerator[list[MarkovChain]]:
        density = PosteriorDensity(data, self._vectors(data.words), self._prior)
        modes: list[Mode] = []
        for start_count in _STARTS_PER_STAGE:
            incumbent = modes[0].parameters if modes else None
            find_mode = partial(_find_mode, density, sense_count, incumbent)
            for mode in parallel_map(find_mode, rngs[0].spawn(start_count)):
                modes.append(mode)
                yield Progress("searching", len(modes), sum(_STARTS_PER_STAGE))
            modes.sort(key=lambda mode: -mode.log_density)
        min_log_density = modes[0].log_density - _MAX_LOG_DENSITY_GAP
        best_modes = [mode for mode in modes if mode.log_density >= min_log_density]
        return [
            _HamiltonianChain(
                density, best_modes[index * len(best_modes) // len(rngs)].parameters, rng
            )
            for index, rng in enumerate(rngs)
        ]

    def score_held_out(
        self, training: Observations, test: Observations, sense_count: int, rng: np.random.Generator
    ) -> float:
        density = PosteriorDensity(training, self._vectors(training.words), self._prior)
        modes = [_find_mode(density, sense_count, None, rng) for _ in range(_HELD_OUT_STARTS)]
        best_mode = max(modes, key=lambda mode: mode.log_density)
        return density.compute_log_likelihood(best_mode.parameters, test)


class _WhitenedDensity:
    """The posterior over one flat position vector, with about unit variance in each direction."""

    def __init__(self, density: PosteriorDensity, prevalence: Array) -> None:
        """Build the preconditioner. `prevalence` [K, G + 1, T] may be a rough estimate."""
        data, self._density = density.data, density
        snippet_counts = prevalence * data.cell_counts
        sense_tokens = snippet_counts.sum((1, 2))[:, None] * data.lengths.mean()
        period_tokens = np.bincount(data.period_ids, data.lengths, data.period_count)[:, None]
        chi_scale = (sense_tokens * density.variances + density.prior.sense_std**-2) ** -0.5
        theta_scale = (
            period_tokens * density.variances + density.theta_precision.diagonal()[:, None]
        ) ** -0.5
        self._chi_scale = chi_scale.astype(np.float32)
        self._theta_scale = theta_scale.astype(np.float32)
        # If each cell's snippets gave a Gaussian likelihood, these factors would whiten φ exactly.
        precision = density.phi_precision
        phi_covariance = np.linalg.inv(
            (snippet_counts * (1 - prevalence) / 2)[..., None] * np.eye(data.period_count)
            + precision
        )
        mean_covariance = np.linalg.inv(
            precision + (precision - precision @ phi_covariance @ precision).sum(1)
        )
        self._mean_factor = np.linalg.cholesky(mean_covariance).astype(np.float32)  # [K, T, T]
        self._phi_factor = np.linalg.cholesky(phi_covariance).astype(np.float32)  # [K, G + 1, T, T]
        # Maps `phi_mean` to the conditional expectation of φ.
        self._coupling = (phi_covariance @ precision).astype(np.float32)
        *self._split_indices, self.dimension = np.cumsum(
            [chi_scale.size, theta_scale.size, prevalence[:, 0].size, prevalence.size]
        )

    def to_parameters(self, position: Array) -> Parameters:
        chi, theta, phi_mean, phi = np.split(position.astype(np.float32), self._split_indices)
        phi_mean = np.matvec(self._mean_factor, phi_mean.reshape(len(self._mean_factor), -1))
        return Parameters(
            chi.reshape(self._chi_scale.shape) * self._chi_scale,
            theta.reshape(self._theta_scale.shape) * self._theta_scale,
            phi_mean,
            np.matvec(self._phi_factor, phi.reshape(self._phi_factor.shape[:3]))
            + np.matvec(self._coupling, phi_mean[:, None]),
        )

    def to_position(self, parameters: Parameters) -> Array:
        chi, theta, phi_mean, phi = parameters
        residual = phi - np.matvec(self._coupling, phi_mean[:, None])
        parts = [
            chi / self._chi_scale,
            theta / self._theta_scale,
            np.linalg.solve(self._mean_factor, phi_mean[..., None]),
            np.linalg.solve(self._phi_factor, residual[..., None]),
        ]
        return np.concatenate(parts, None)

    def __call__(self, position: Array) -> tuple[float, Array]:
        """Return the log density and its gradient with respect to `position`."""
        log_density, gradient = self._density(self.to_parameters(position))
        mean_gradient = gradient.phi_mean + np.vecmat(gradient.phi, self._coupling).sum(1)
        parts = [
            gradient.chi * self._chi_scale,
            gradient.theta * self._theta_scale,
            np.vecmat(mean_gradient, self._mean_factor),
            np.vecmat(gradient.phi, self._phi_factor),
        ]
        return log_density, np.concatenate(parts, None)


def _find_mode(
    density: PosteriorDensity,
    sense_count: int,
    incumbent: Parameters | None,
    rng: np.random.Generator,
) -> Mode:
    """Run L-BFGS from a random point, or from `incumbent` with one sense dropped and one split."""
    uniform = np.full((sense_count, *density.data.cell_counts.shape), 1 / sense_count)
    whitened = _WhitenedDensity(density, uniform)
    noise = whitened.to_parameters(rng.standard_normal(int(whitened.dimension)))
    if incumbent is None or sense_count == 1:
        start = Parameters(noise.chi, *(0 * array for array in noise[1:]))
    else:
        start = Parameters(*(array.copy() for array in incumbent))
        dropped, split = rng.choice(sense_count, 2, replace=False)
        for array in (start.chi, start.phi_mean, start.phi):
            array[dropped] = array[split]
        start.chi[[dropped, split]] += 2 * noise.chi[[dropped, split]]

    def compute_loss(position: Array) -> tuple[float, Array]:
        with np.errstate(all="ignore"):
            log_density, gradient = whitened(position)
        if not np.isfinite(log_density):
            return np.inf, position
        return -log_density, -gradient.astype(np.float64)

    result = minimize(
        compute_loss,
        whitened.to_position(start),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _MAX_OPTIMIZER_ITERATIONS, "maxcor": 5, "gtol": 0.01},
    )
    return Mode(-result.fun, whitened.to_parameters(result.x))


class _HamiltonianChain:
    def __init__(
        self, density: PosteriorDensity, mode: Parameters, rng: np.random.Generator
    ) -> None:
        self._density = density
        self._whitened = _WhitenedDensity(density, density.get_draw(mode).prevalence)
        self._sampler = HamiltonianSampler(self._whitened, self._whitened.to_position(mode), rng)

    def step(self, is_warm_up: bool) -> None:
        self._sampler.step(adapt_step_size=is_warm_up)

    def get_draw(self) -> Draw:
        return self._density.get_draw(self._whitened.to_parameters(self._sampler.position))
