"""The thread pool that keeps a bounded number of a client's requests in flight."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from contextvars import Context, copy_context

from deltos_core.errors import DeadlineError, DeltosError, InputError
from deltos_core.prefetch import map_with_prefetch

_MAX_ITEMS_PER_REQUEST = 512


class RequestPool:
    def __init__(self, threads: int) -> None:
        if threads < 1:
            raise InputError(f"threads is {threads}: specify 1 or more")
        self._buffer_size = threads + 1
        self._executor = ThreadPoolExecutor(threads, "deltos")
        self._is_closed = False

    def map_requests[Item, Result](
        self,
        send_request: Callable[[list[Item], float | None], list[Result]],
        requests: Iterable[list[Item]],
        timeout: float | None,
    ) -> Iterator[Result]:
        """Yield each item's result in order, with bounded read-ahead.

        `send_request` receives one request, and the seconds that remain of `timeout`.
        """
        deadline = None if timeout is None else time.monotonic() + timeout

        def send_in_context(call: tuple[Context, list[Item]]) -> list[Result]:
            context, request = call
            remaining = None if deadline is None else max(deadline - time.monotonic(), 0)
            return context.run(send_request, request, remaining)

        # The context carries the cancel scope to the worker thread.
        calls = ((copy_context(), request) for request in requests)
        responses = map_with_prefetch(
            self._executor, send_in_context, calls, self._buffer_size, timeout
        )
        try:
            with closing(responses):
                for results in responses:
                    yield from results
        except TimeoutError, CancelledError:  # Closing the client raises either.
            self.check_open()
            raise DeadlineError(
                f"the call took more than {timeout} s: allow a longer timeout"
            ) from None
        except RuntimeError:  # The executor rejects submissions after `close`.
            self.check_open()
            raise

    def check_open(self) -> None:
        if self._is_closed:
            raise DeltosError("this client is closed: create a new one")

    def close(self) -> None:
        self._is_closed = True
        self._executor.shutdown(wait=False, cancel_futures=True)


def batch_by_size[Item](
    items: Iterable[Item], get_size: Callable[[Item], int], target_size: int
) -> Iterator[list[Item]]:
    """Group consecutive items, ending each batch once its total size reaches `target_size`."""
    batch, batch_size = [], 0
    for item in items:
        batch.append(item)
        batch_size += get_size(item)
        if batch_size >= target_size or len(batch) == _MAX_ITEMS_PER_REQUEST:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch
