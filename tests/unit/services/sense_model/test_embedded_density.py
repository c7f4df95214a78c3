import numpy as np
import pytest

from deltos_core import model_registry
from deltos_services.sense_model.embedded_density import Parameters, PosteriorDensity, Prior
from deltos_services.sense_model.observations import Observations
from deltos_services.sense_model.vectors import LemmaVectors
from deltos_training.tasks.sense_model import simulation


def test_posterior_density_gradient_matches_finite_differences():
    vectors = LemmaVectors.load(model_registry.resolve_model_path("sense-model", None))
    rng = np.random.default_rng(0)
    snippets = simulation.simulate_snippets(
        "default", vectors, 60, 0, missing_genre_fraction=0.2
    ).snippets
    data = Observations.from_snippets(snippets, None, lambda *_: True)
    density = PosteriorDensity(data, vectors(data.words), Prior())
    parameters = Parameters(
        *(rng.normal(0, 0.5, shape) for shape in [(3, 100), (5, 100), (3, 5), (3, 3, 5)])
    )
    for name, gradient in density(parameters)[1]._asdict().items():
        step = 1e-4 * rng.standard_normal(gradient.shape)
        forward, backward = (
            density(parameters._replace(**{name: getattr(parameters, name) + sign * step}))[0]
            for sign in (1, -1)
        )
        assert (forward - backward) / 2 == pytest.approx((gradient * step).sum(), rel=1e-3)
