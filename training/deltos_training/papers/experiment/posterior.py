"""The Bayesian correlated t-test (Benavoli et al. 2017), as in Celano (2024, section 4.1)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

ROPE = 1.0
"""The radius of the region of practical equivalence, in percentage points."""
_MIN_SCALE = 1e-6  # Identical differences would give a degenerate distribution.


class Posterior(NamedTuple):
    """Student's t distribution of the second model's mean score minus the first's."""

    mean: float
    scale: float
    degrees_of_freedom: int

    @classmethod
    def from_scores(cls, first: Sequence[float], second: Sequence[float], fold_count: int) -> Self:
        """Fit paired scores. The variance is corrected for the overlap of the folds' training sets."""
        differences = np.subtract(second, first)
        variance = differences.var(ddof=1) * (1 / len(differences) + 1 / (fold_count - 1))
        scale = max(float(variance) ** 0.5, _MIN_SCALE)
        return cls(float(differences.mean()), scale, len(first) - 1)

    def compute_rope_probabilities(self) -> tuple[float, float, float]:
        """Return P(the first is better), P(practically equivalent) and P(the second is better)."""
        distribution = stats.t(self.degrees_of_freedom, self.mean, self.scale)
        lower_cdf, upper_cdf = float(distribution.cdf(-ROPE)), float(distribution.cdf(ROPE))
        return lower_cdf, upper_cdf - lower_cdf, 1 - upper_cdf

    def compute_density(self, differences: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(stats.t.pdf(differences, self.degrees_of_freedom, self.mean, self.scale))
