"""Keepalive, reconnection and size errors, against gRPC servers on loopback."""

import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import pytest

import deltos
from deltos.transports import connection
from deltos_core import grpc_codec
from deltos_core.transport import keepalive
from deltos_protos.v1 import parser_pb2, parser_pb2_grpc
from support.texts import ILIAD

RESPONSE = parser_pb2.TokenizeResponse(results=[{"document": {"warnings": ["responded"]}}])


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


def start_server(cleanup, handle_request, options=()):
    """Serve `handle_request(context)` as Tokenize, and return the port."""

    class Servicer(parser_pb2_grpc.ParserServiceServicer):
        def Tokenize(self, request, context):
            handle_request(context)
            return RESPONSE

    grpc_server = grpc.server(ThreadPoolExecutor(2), options=options)
    parser_pb2_grpc.add_ParserServiceServicer_to_server(Servicer(), grpc_server)
    port = grpc_server.add_insecure_port("127.0.0.1:0")
    grpc_server.start()
    cleanup.callback(grpc_server.stop, 0)
    return port


def connect_to_port(cleanup, port):
    return cleanup.enter_context(deltos.connect(f"127.0.0.1:{port}", token="any"))


def start_relay(cleanup, port, drop_event):
    """Relay two connections to `port`. The first goes silent, but stays open, at `drop_event`."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))

    def relay_connections():
        with suppress(OSError, ValueError):
            for stop_event in (drop_event, threading.Event()):
                client_socket = cleanup.enter_context(listener.accept()[0])
                server_socket = cleanup.enter_context(socket.create_connection(("127.0.0.1", port)))
                peers = {client_socket: server_socket, server_socket: client_socket}
                while not stop_event.is_set():
                    for source in select.select(list(peers), [], [], 0.05)[0]:
                        if not (data := source.recv(1 << 16)):
                            return
                        if not stop_event.is_set():
                            peers[source].sendall(data)

    threading.Thread(target=relay_connections, daemon=True).start()
    return listener.getsockname()[1]


def test_connection_retries_a_call_whose_server_vanished(cleanup, monkeypatch):
    monkeypatch.setattr(keepalive, "PING_INTERVAL_MS", 200)
    monkeypatch.setattr(keepalive, "PING_TIMEOUT_MS", 1000)
    drop_event = threading.Event()
    port = start_server(cleanup, lambda _: drop_event.set(), keepalive.get_server_options())
    client = connect_to_port(cleanup, start_relay(cleanup, port, drop_event))
    assert client.tokenize(ILIAD, timeout=30).warnings == ["responded"]


def test_server_options_keep_a_long_call_and_then_replace_its_connection(cleanup, monkeypatch):
    monkeypatch.setattr(keepalive, "PING_INTERVAL_MS", 150)
    monkeypatch.setattr(keepalive, "MAX_CONNECTION_AGE_MS", 1200)
    peers = []

    def handle_request(context):
        peers.append(context.peer())
        time.sleep(2 if len(peers) == 1 else 0)

    port = start_server(cleanup, handle_request, keepalive.get_server_options())
    client = connect_to_port(cleanup, port)
    client.tokenize(ILIAD)
    client.tokenize(ILIAD)
    assert len(peers) == len(set(peers)) == 2


def test_connection_retries_a_long_call_after_an_earlier_outage(cleanup, monkeypatch):
    monkeypatch.setattr(connection, "_RECONNECT_TIMEOUT_SECONDS", 0.5)
    failure_delays = [0, 0.6]

    def handle_request(context):
        if failure_delays:
            time.sleep(failure_delays.pop(0))
            context.abort(grpc.StatusCode.UNAVAILABLE, "failed")

    client = connect_to_port(cleanup, start_server(cleanup, handle_request))
    assert client.tokenize(ILIAD).warnings == ["responded"]


def test_connection_does_not_retry_above_the_limit_of_grpc(cleanup):
    port = start_server(cleanup, lambda _: None, [("grpc.max_receive_message_length", 8)])
    with pytest.raises(deltos.LimitError, match="too large"):
        connect_to_port(cleanup, port).tokenize(ILIAD, timeout=30)


def test_connection_does_not_retry_above_the_limit_of_the_server(server, monkeypatch):
    oversized_name = "a" * (grpc_codec.MAX_REQUEST_BYTES + 1)
    monkeypatch.setattr(grpc_codec, "MAX_REQUEST_BYTES", 2 * grpc_codec.MAX_REQUEST_BYTES)
    client = deltos.connect(server.address, oversized_name, token=server.token)
    with client, pytest.raises(deltos.LimitError, match=r"too large.*exceeds the limit"):
        client.annotate(ILIAD, timeout=30)


def test_server_accepts_a_lower_case_scheme(server, channel):
    response = parser_pb2_grpc.ParserServiceStub(channel).ListParsers(
        parser_pb2.ListParsersRequest(), metadata=[("authorization", f"bearer {server.token}")]
    )
    assert response.models
