"""The samplers, against exact distributions and simulated data."""

import numpy as np
import pytest
from scipy import stats

from deltos_core import model_registry
from deltos_core.senses.snippets import FitConfig
from deltos_services.sense_model import gasc_kernels
from deltos_services.sense_model.engine import SenseModelEngine
from deltos_training.tasks.sense_model import simulation


@pytest.fixture(scope="module")
def engine():
    return SenseModelEngine(model_registry.resolve_model_path("sense-model", None))


@pytest.mark.parametrize(
    "bounds", [(-0.2, 0.3), (-np.inf, 1), (-3, 2), (4, np.inf), (-9, -8.99), (0.1, 3)]
)
def test_sample_truncated_normal_matches_distribution(bounds):
    rng = np.random.default_rng(0)
    draws = [gasc_kernels.sample_truncated_normal(*map(float, bounds), rng) for _ in range(4000)]
    assert stats.kstest(draws, stats.truncnorm(*bounds).cdf).pvalue > 0.001


@pytest.mark.parametrize("counts", [(7, 2), (5, 0)])
def test_resample_logits_matches_exact_posterior(counts):
    rng, logits, draws = np.random.default_rng(0), np.zeros((1, 1, 2)), []
    for _ in range(60_000):
        gasc_kernels.resample_logits(logits, np.array([[counts]]), 1.0, rng)
        draws.append(logits[0, 0, 0] - logits[0, 0, 1])
    grid = np.linspace(-25, 25, 5001)
    density = stats.norm.pdf(grid, 0, (2 / gasc_kernels.LEVEL_PRECISION) ** 0.5)
    density *= stats.binom.pmf(counts[0], sum(counts), 1 / (1 + np.exp(-grid)))
    mean = np.average(grid, weights=density)
    assert np.mean(draws) == pytest.approx(mean, rel=0.04)
    assert np.var(draws) == pytest.approx(np.average((grid - mean) ** 2, weights=density), rel=0.08)


@pytest.mark.parametrize("model", ["default", "gasc"])
def test_fit_recovers_simulated_prevalence(engine, model):
    scores = []
    for seed in range(5):
        dataset = simulation.simulate_snippets(
            model, engine.vectors, 600, seed, missing_genre_fraction=0.1
        )
        iterations = 100 if model == "default" else 500
        config = FitConfig(
            model, simulation.SENSE_COUNT, None, simulation.GASC_SETTING, 2, iterations
        )
        *_, fit = engine.fit(dataset.snippets, config)
        scores.append(dataset.score_fit(fit))
    error, coverage = np.mean(scores, 0)
    assert error < 0.06
    assert 0.8 < coverage < 0.98
