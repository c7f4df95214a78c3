"""The Bayesian correlated t-test."""

import baycomp
import numpy as np
import pytest

from deltos_training.papers.experiment.posterior import ROPE, Posterior


@pytest.mark.parametrize("seed", range(12))
def test_posterior_matches_baycomp(seed):
    rng, repetition_count = np.random.default_rng(seed), 1 + seed % 3
    first = rng.normal(80, 1, 5 * repetition_count)
    second = first + rng.normal(rng.uniform(-2, 2), rng.uniform(0.1, 2), len(first))
    expected = baycomp.two_on_single(first, second, rope=ROPE, runs=repetition_count)
    actual = Posterior.from_scores(first, second, 5).compute_rope_probabilities()
    assert actual == pytest.approx(expected)


def test_posterior_of_equal_scores_lies_in_rope():
    _, equivalent, _ = Posterior.from_scores([90, 91], [90, 91], 5).compute_rope_probabilities()
    assert equivalent == pytest.approx(1, abs=1e-4)
