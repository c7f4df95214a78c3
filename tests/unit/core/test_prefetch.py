import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from deltos_core.prefetch import map_with_prefetch


@pytest.fixture
def executor():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def test_map_with_prefetch_keeps_order_and_bounds_read_ahead(executor):
    items = count()
    results = map_with_prefetch(executor, str, items, 3)
    assert [next(results), next(results)] == ["0", "1"]
    assert next(items) == 2 + 3


@pytest.mark.parametrize("item_count", [0, 2, 10])
def test_map_with_prefetch_yields_results_before_input_error(executor, item_count):
    def iter_items():
        yield from range(item_count)
        raise OSError("unreadable")

    results = map_with_prefetch(executor, abs, iter_items(), 3)
    assert [next(results) for _ in range(item_count)] == list(range(item_count))
    with pytest.raises(OSError, match="unreadable"):
        next(results)


def test_map_with_prefetch_close_cancels_queued_calls(executor):
    release, started = threading.Event(), []

    def record_call(item):
        started.append(item)
        if item:
            release.wait()

    results = map_with_prefetch(executor, record_call, count(), 3)
    next(results)
    results.close()
    release.set()
    executor.shutdown()
    assert started in ([0], [0, 1])
