"""The stored keys of calibration.json."""

import json

import pytest

from deltos_core import model_registry
from deltos_services.attributor import ensemble
from deltos_services.restorer import ranking


@pytest.mark.parametrize(("task", "module"), [("restorer", ranking), ("attributor", ensemble)])
def test_calibration_round_trips_stored_keys(task, module):
    content = (model_registry.resolve_model_path(task, None) / module.CALIBRATION_FILE).read_bytes()
    calibration = module.Calibration.model_validate_json(content)
    assert json.loads(calibration.model_dump_json()) == json.loads(content)
