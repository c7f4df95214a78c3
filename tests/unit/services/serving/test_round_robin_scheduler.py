"""Round-robin scheduling of the restorer's and the attributor's requests."""

import asyncio
import threading

import pytest

from deltos_services.serving.round_robin_scheduler import RoundRobinScheduler


def generate_steps(name, count, executed, start_event):
    start_event.wait()
    for index in range(count):
        if index:
            yield
        executed.append(name)
    return name


def test_scheduler_alternates_requests_and_isolates_an_exception():
    async def run_three_requests():
        scheduler, executed, start_event = RoundRobinScheduler(), [], threading.Event()
        calls = asyncio.gather(
            scheduler.run_steps(generate_steps("a", 3, executed, start_event)),
            scheduler.run_steps(1 / 0 for _ in "x"),
            scheduler.run_steps(generate_steps("b", 2, executed, start_event)),
            return_exceptions=True,
        )
        await asyncio.sleep(0)
        start_event.set()
        return await calls, "".join(executed)

    (first, error, last), order = asyncio.run(run_three_requests())
    assert (first, type(error), last, order) == ("a", ZeroDivisionError, "b", "ababa")


def test_scheduler_runs_no_step_after_cancellation():
    async def cancel_request():
        scheduler, executed, start_event = RoundRobinScheduler(), [], threading.Event()
        endless = asyncio.create_task(
            scheduler.run_steps(generate_steps("a", 10**9, executed, start_event))
        )
        await asyncio.sleep(0)
        endless.cancel()
        with pytest.raises(asyncio.CancelledError):
            await endless
        start_event.set()
        await scheduler.run_steps(generate_steps("b", 5, executed, start_event))
        return "".join(executed)

    assert asyncio.run(cancel_request()) in ("bbbbb", "abbbbb")
