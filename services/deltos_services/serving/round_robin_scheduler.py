"""Round-robin scheduling of requests on one thread, one step at a time."""

import asyncio
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor

type Steps[T] = Generator[None, None, T]
"""A generator that yields wherever it may be preempted, and returns its result."""


class RoundRobinScheduler:
    """Each step submits its successor, which is cheaper than waking the event loop for it."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1)

    async def run_steps[T](self, steps: Steps[T]) -> T:
        """Run `steps` and return its result. After cancellation, no further step runs."""
        future: Future[T] = Future()
        self._executor.submit(self._run_step, steps, future)
        return await asyncio.wrap_future(future)

    def _run_step[T](self, steps: Steps[T], future: Future[T]) -> None:
        if future.cancelled():
            return
        try:
            next(steps)
            self._executor.submit(self._run_step, steps, future)
        except StopIteration as stop:
            if future.set_running_or_notify_cancel():
                future.set_result(stop.value)
        except Exception as error:
            if future.set_running_or_notify_cancel():
                future.set_exception(error)
