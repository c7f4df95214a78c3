"""The request log and error sanitizing."""

import json

import pytest

from deltos_core.errors import InputError, ServerError
from deltos_core.transport import logs


@pytest.fixture(autouse=True)
def unset_log_path(monkeypatch):
    monkeypatch.delenv(logs.LOG_ENV_VAR, raising=False)


def test_sanitize_error_hides_the_message_from_log_and_client(capsys):
    with pytest.raises(KeyError) as exception_info:
        {}["secret"]
    error = logs.sanitize_error(exception_info.value, "an-id")
    log = capsys.readouterr().err
    event = json.loads(log)
    assert isinstance(error, ServerError)
    assert "an-id" in str(error)
    assert list(event) == ["time", "event", "request_id", "error", "frames"]
    assert (event["event"], event["request_id"], event["error"]) == ("fault", "an-id", "KeyError")
    assert "secret" not in log + str(error)


def test_sanitize_error_returns_a_deltos_error_unlogged(capsys):
    error = InputError("no Greek")
    assert logs.sanitize_error(error, "an-id") is error
    assert capsys.readouterr().err == ""


def test_log_request_writes_only_if_a_path_is_set(tmp_path, monkeypatch, capsys):
    logs.log_request(status="CANCELLED")
    monkeypatch.setenv(logs.LOG_ENV_VAR, str(tmp_path / "log"))
    logs.log_request(status="OK")
    event = json.loads((tmp_path / "log").read_text())
    assert (event["event"], event["status"], capsys.readouterr().err) == ("call", "OK", "")


def test_log_request_falls_back_to_stderr(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(logs.LOG_ENV_VAR, str(tmp_path / "missing/log"))
    logs.log_request(status="OK")
    assert json.loads(capsys.readouterr().err)["status"] == "OK"


def test_truncate_message_limits_length_and_replaces_surrogates():
    assert logs.truncate_message("\ud800" + "α" * 1000) == "?" + "α" * 599
