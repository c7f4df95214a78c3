"""A client that disconnects or cancels its task stops the work, in process and over gRPC."""

import asyncio
import http.client
import json
import time

import psutil
import pytest

import deltos
from deltos.cancellation import CallCancelledError, CancelScope, current_scope
from deltos.transports.local import LocalTransport
from deltos.web.server import run_server
from deltos_core.transport import ports
from deltos_services.attributor.engine import AttributorEngine
from deltos_services.restorer.engine import RestorerEngine
from deltos_services.sense_model.engine import SenseModelEngine
from support.processes import wait_until
from support.traffic import DECREE

STEP_COUNT = 500


class SlowEngine:
    """Replaces an engine's work with STEP_COUNT short steps, and counts those that run."""

    def __init__(self):
        self.step_count = 0

    def run_step(self, *_):
        self.step_count += 1
        time.sleep(0.02)

    def run_steps(self, *_):
        for _ in range(STEP_COUNT):
            yield self.run_step()

    def wait_until_idle(self):
        previous_count = None
        while previous_count != self.step_count:
            previous_count = self.step_count
            time.sleep(0.5)


@pytest.fixture
def engine(monkeypatch):
    slow_engine = SlowEngine()
    monkeypatch.setattr(RestorerEngine, "iter_restored_gaps", slow_engine.run_steps)
    monkeypatch.setattr(AttributorEngine, "attribute", slow_engine.run_step)
    return slow_engine


def send_request(address, token, path, body):
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection.request("POST", path, json.dumps(body), headers)
    return connection


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/restore", {"text": DECREE}),
        ("/v1/restore-many", {"texts": [DECREE] * 3}),
        ("/v1/attribute-many", {"texts": ["δήμῳ"] * STEP_COUNT}),
    ],
)
def test_http_disconnect_stops_an_in_process_engine(engine, capfd, path, body):
    with run_server(
        ports.open_listener("127.0.0.1", 0), "token", lambda _: deltos.local(threads=1)
    ) as site:
        connection = send_request(site.address, "token", path, body)
        wait_until(lambda: engine.step_count)
        connection.close()
        engine.wait_until_idle()
    assert engine.step_count < STEP_COUNT
    assert capfd.readouterr().err == ""


def test_http_disconnect_cancels_the_grpc_call(server):
    def read_restore_statuses():
        lines = map(json.loads, (server.home / "calls.log").read_text().split("\n")[:-1])
        return [line["status"] for line in lines if line.get("method") == "Restore"]

    processes = psutil.Process(server.process.pid).children(recursive=True)
    (replica,) = (p for p in processes if "ServeReplica:restorer" in " ".join(p.cmdline()))
    wait_until(lambda: replica.cpu_percent(0.5) < 10)
    previous_count = len(read_restore_statuses())
    connection = send_request(server.site, server.token, "/v1/restore", {"text": f"{DECREE} " * 90})
    wait_until(lambda: replica.cpu_percent(0.5) > 10)
    connection.close()
    assert wait_until(lambda: read_restore_statuses()[previous_count:]) == ["CANCELLED"]
    wait_until(lambda: replica.cpu_percent(0.5) < 10)


@pytest.mark.parametrize("is_iterator", [False, True])
def test_async_client_task_cancellation_stops_the_engine(engine, is_iterator):
    async def cancel_restore():
        async with deltos.AsyncClient(deltos.local()) as client:
            call = anext(client.restore_many([DECREE])) if is_iterator else client.restore(DECREE)
            task = asyncio.ensure_future(call)
            await asyncio.to_thread(wait_until, lambda: engine.step_count)
            task.cancel()
            await asyncio.to_thread(engine.wait_until_idle)

    asyncio.run(cancel_restore())
    assert engine.step_count < STEP_COUNT


def test_cancel_scope_stops_an_in_process_fit(engine, monkeypatch):
    monkeypatch.setattr(SenseModelEngine, "fit", engine.run_steps)
    steps = LocalTransport({"sense-model": None}, "cpu", 1).fit_senses(None, None, None)
    scope = CancelScope()
    with current_scope.set(scope):
        next(steps)
        scope.cancel()
        with pytest.raises(CallCancelledError):
            next(steps)
