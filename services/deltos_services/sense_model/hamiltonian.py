"""Hamiltonian Monte Carlo (Neal 2011), for a density with about unit variance in each direction."""

import math
from collections.abc import Callable

import numpy as np

from deltos_services.sense_model.chain import Array

_MEAN_TRAJECTORY_LENGTH = 5
_MAX_MEAN_LEAPFROG_STEPS = 48
_TARGET_ACCEPTANCE = 0.75


class HamiltonianSampler:
    def __init__(
        self,
        density: Callable[[Array], tuple[float, Array]],
        start: Array,
        rng: np.random.Generator,
    ) -> None:
        """Start near `start`. `density` returns a position's log density and gradient."""
        self._density, self._rng = density, rng
        # From the mode itself, the first trajectories would all be rejected.
        self.position = start + 0.5 * rng.standard_normal(len(start), np.float32)
        self._log_density, self._gradient = density(self.position)
        self._step_size, self._adaptation_count = len(start) ** -0.25, 0

    def step(self, adapt_step_size: bool) -> None:
        mean_steps = min(_MEAN_TRAJECTORY_LENGTH / self._step_size, _MAX_MEAN_LEAPFROG_STEPS)
        leapfrog_steps = math.ceil(mean_steps * self._rng.uniform(0.5, 1.5))
        momentum = self._rng.standard_normal(len(self.position), np.float32)
        initial_log_joint = self._log_density - _compute_kinetic_energy(momentum)
        position, log_density, gradient = self.position, self._log_density, self._gradient
        with np.errstate(all="ignore"):  # A divergent trajectory is rejected.
            for _ in range(leapfrog_steps):
                momentum += self._step_size / 2 * gradient
                position = position + self._step_size * momentum
                log_density, gradient = self._density(position)
                momentum += self._step_size / 2 * gradient
            log_ratio = log_density - _compute_kinetic_energy(momentum) - initial_log_joint
        acceptance = math.exp(min(log_ratio, 0)) if math.isfinite(log_ratio) else 0
        if self._rng.random() < acceptance:
            self.position, self._log_density, self._gradient = position, log_density, gradient
        if adapt_step_size:
            self._adaptation_count += 1
            self._step_size *= math.exp(
                (acceptance - _TARGET_ACCEPTANCE) / (2 + self._adaptation_count) ** 0.6
            )


def _compute_kinetic_energy(momentum: Array) -> float:
    return float(np.square(momentum).sum(dtype=np.float64)) / 2
