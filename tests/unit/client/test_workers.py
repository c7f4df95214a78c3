import threading

import pytest

import deltos
from deltos.workers import RequestPool


@pytest.mark.parametrize("request_count", [3, 10])
def test_request_pool_close_ends_stream_with_deltos_error(request_count):
    pool, closed = RequestPool(1), threading.Event()

    def send_request(request, timeout):
        if request == [1]:  # Keeps request 2 queued.
            closed.wait()
        return request

    results = pool.map_requests(send_request, [[index] for index in range(request_count)], None)
    assert next(results) == 0
    pool.close()
    closed.set()
    with pytest.raises(deltos.DeltosError, match="closed"):
        list(results)
