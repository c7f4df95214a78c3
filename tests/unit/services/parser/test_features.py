import numpy as np
import pytest

from deltos_core import model_registry
from deltos_services.inference import padding
from deltos_services.parser import features


@pytest.mark.parametrize("max_cached_forms", [1, 100])
def test_iter_inputs_equals_uncached_features(monkeypatch, max_cached_forms):
    monkeypatch.setattr(features, "_MAX_CACHED_FORMS", max_cached_forms)
    featurizer = features.Featurizer.load(model_registry.resolve_model_path("parser", "fast"))
    for forms in (["ὁ", "λόγος", "ζζζ"], ["Λόγος", "ζζζ", ".", "ὁ"], ["ὁ", "."]):
        (inputs,) = featurizer.iter_inputs(forms, [padding.pad_batch([range(len(forms))])])
        expected = featurizer(forms)
        np.testing.assert_array_equal(inputs["rows"][:, 0], expected.rows, strict=True)
        np.testing.assert_array_equal(inputs["priors"][:, 0], expected.priors, strict=True)
