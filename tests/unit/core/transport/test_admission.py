"""The limits on requests and bytes in flight."""

import pytest

from deltos_core import grpc_codec
from deltos_core.errors import BusyError
from deltos_core.transport import admission


@pytest.fixture
def controller():
    return admission.AdmissionController("busy")


def test_admission_limits_requests_per_key(controller):
    with controller.admit_request("a", 2), controller.admit_request("a", 2):
        with pytest.raises(BusyError, match="busy"), controller.admit_request("a", 2):
            pass
        with controller.admit_request("b", 2):
            assert controller.request_counts == {"a": 2, "b": 1}
    assert list(controller.request_counts) == []


def test_admission_limits_bytes_across_keys(controller, monkeypatch):
    monkeypatch.setattr(admission, "MAX_BYTES_IN_FLIGHT", 100)
    with controller.admit_request("a", 1) as reserve_first:
        reserve_first(60)
        with controller.admit_request("b", 1) as reserve_second:
            reserve_second(40)
            with pytest.raises(BusyError, match="busy"):
                reserve_second(1)
        assert controller.bytes_in_flight == 60
    assert controller.bytes_in_flight == 0


def test_admission_limits_the_total_of_one_requests_chunks(controller):
    with controller.admit_request("a", 1) as reserve_bytes:
        reserve_bytes(grpc_codec.MAX_REQUEST_BYTES)
        with pytest.raises(admission.RequestTooLargeError) as exception_info:
            reserve_bytes(1)
    assert grpc_codec.get_status_code(exception_info.value).name == "RESOURCE_EXHAUSTED"


def test_admission_releases_a_failed_request(controller):
    def fail_request():
        with controller.admit_request("a", 1) as reserve_bytes:
            reserve_bytes(10)
            raise KeyError

    with pytest.raises(KeyError):
        fail_request()
    assert (list(controller.request_counts), controller.bytes_in_flight) == ([], 0)
