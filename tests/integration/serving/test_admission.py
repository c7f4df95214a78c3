"""Health checks, request IDs, queue limits and cancellation on a real gRPC server."""

import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from deltos_core import grpc_codec, model_registry
from deltos_protos.v1 import parser_pb2, parser_pb2_grpc, restorer_pb2, restorer_pb2_grpc
from support.processes import wait_until
from support.texts import ANABASIS, ILIAD
from support.traffic import DECREE


def read_log_lines(server, **fields):
    lines = map(json.loads, (server.home / "calls.log").read_text().split("\n")[:-1])
    return [line for line in lines if fields.items() <= line.items()]


def test_health_check_needs_no_token(channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    for name in (
        "",
        *(grpc_codec.get_service_descriptor(task).full_name for task in model_registry.TASKS),
    ):
        request = health_pb2.HealthCheckRequest(service=name)
        assert wait_until(lambda request=request: check(request).status == 1)


@pytest.mark.parametrize(("client_id", "is_kept"), [("my-own-id", True), ('"} not an id', False)])
def test_request_id_matches_the_log(server, channel, client_id, is_kept):
    _, call = parser_pb2_grpc.ParserServiceStub(channel).Parse.with_call(
        parser_pb2.ParseRequest(passages=[{"text": ILIAD}]),
        metadata=[*server.credentials, (grpc_codec.REQUEST_ID_KEY, client_id)],
    )
    request_id = dict(call.trailing_metadata())[grpc_codec.REQUEST_ID_KEY]
    assert (request_id == client_id) == is_kept
    (line,) = read_log_lines(server, request_id=request_id)
    assert (line["task"], line["method"], line["status"]) == ("parser", "Parse", "OK")


def test_full_queue_rejects_requests_and_cancellation_stops_the_work(server, channel, remote):
    """Each request would take minutes, so the SDK's succeeds only if cancellation stops them."""
    restore = restorer_pb2_grpc.RestorerServiceStub(channel).Restore
    request = restorer_pb2.RestoreRequest(editions=[{"text": DECREE}] * 1000)
    calls = [restore.future(request, metadata=server.credentials) for _ in range(160)]
    wait_until(lambda: sum(call.done() for call in calls) >= 16)
    assert {call.code() for call in calls if call.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert remote.annotate(ILIAD).tokens[0].lemma == "μῆνις"

    # A burst can be rejected before the replica reaches its concurrency, so refill the queue.
    calls += [restore.future(request, metadata=server.credentials) for _ in range(20)]
    wait_until(lambda: sum(call.done() for call in calls) >= 36)
    with ThreadPoolExecutor(1) as pool:
        retrying_call = pool.submit(remote.restore, DECREE)
        rejection = {"task": "restorer", "status": "RESOURCE_EXHAUSTED"}
        wait_until(
            lambda: len(read_log_lines(server, **rejection)) > sum(c.done() for c in calls) + 1
        )
        for call in calls:
            call.cancel()
        assert retrying_call.result().gaps
    wait_until(lambda: is_idle(server, "restorer"), 30)


def test_parse_stream_is_empty_for_an_empty_text(server, channel):
    stream = parser_pb2_grpc.ParserServiceStub(channel).ParseStream
    for _ in range(100):
        assert not list(stream(parser_pb2.ParseStreamRequest(), metadata=server.credentials))


def test_deadline_stops_a_long_parse(server, channel):
    request = parser_pb2.ParseStreamRequest(passage={"text": ANABASIS * 15_000})
    stream = parser_pb2_grpc.ParserServiceStub(channel).ParseStream
    with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
        list(stream(request, timeout=2, metadata=server.credentials))
    assert wait_until(
        lambda: read_log_lines(server, method="ParseStream", status="DEADLINE_EXCEEDED")
    )
    wait_until(lambda: is_idle(server, "parser"), 30)


def is_idle(server, task):
    processes = psutil.Process(server.process.pid).children(recursive=True)
    (replica,) = (p for p in processes if f"ServeReplica:{task}" in " ".join(p.cmdline()))
    return replica.cpu_percent(0.5) < 10
