"""Authentication and admission of an in-process web server with stub SDK clients."""

import http.client
import json
import socket
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest

from deltos.web import middleware
from deltos.web.server import run_server
from deltos_core import errors, grpc_codec
from deltos_core.document import Document
from deltos_core.transport import admission, ports
from support.processes import wait_until

TOKEN = "a/secret+token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def backend():
    return SimpleNamespace(close=lambda: None, fitted_lemmas=list, models=list)


@pytest.fixture(scope="module")
def site(backend):
    with run_server(ports.open_listener("127.0.0.1", 0), TOKEN, lambda _: backend) as running_site:
        yield running_site


@pytest.fixture(scope="module")
def http_client(site):
    with httpx.Client(base_url=site.address, timeout=60, trust_env=False) as client:
        yield client


def open_connection(site):
    return http.client.HTTPConnection(site.address.removeprefix("http://"), timeout=60)


@pytest.mark.parametrize("authorization", [None, "Bearer guess", "Bearer ", "Bearer ἄ", TOKEN])
def test_every_operation_requires_the_token(http_client, authorization):
    headers = {"Authorization": authorization.strip().encode()} if authorization else {}
    paths = http_client.get("/openapi.json").json()["paths"]
    assert len(paths) == 12
    for path, operations in paths.items():
        for method, operation in operations.items():
            assert operation["security"]
            response = http_client.request(method, path, headers=headers)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


def test_path_token_authorizes_only_udpipe_routes(http_client):
    def get_status(path):
        return http_client.get(f"/udpipe/{path}?tokenizer&data=").status_code

    assert get_status(f"{TOKEN}/process") == get_status(f"{quote(TOKEN, safe='')}/process") == 200
    assert (
        get_status("guess/process")
        == get_status(f"{TOKEN}/v1/senses")
        == get_status("/process")
        == 401
    )


def test_link_key_authorizes_and_differs_from_the_token(site, http_client):
    key = site.link.removeprefix(f"{site.address}/#key=")
    assert http_client.get("/v1/senses", headers={"Authorization": f"Bearer {key}"}).is_success
    assert TOKEN not in site.link


def test_cross_origin_request_is_rejected_despite_the_token(http_client):
    origin = {"Origin": "https://other.test"}
    for fetch_site in ("cross-site", "same-site"):
        response = http_client.get(
            "/v1/senses", headers=BEARER | origin | {"Sec-Fetch-Site": fetch_site}
        )
        assert response.status_code == 403
    preflight = http_client.options(
        "/v1/senses", headers=origin | {"Access-Control-Request-Method": "GET"}
    )
    assert not preflight.is_success
    assert not [name for name in preflight.headers if name.startswith("access-control")]


@pytest.mark.parametrize("path", ["/", "/page.js", "/v1/senses", "/docs"])
def test_every_response_has_the_security_headers(http_client, path):
    for response in (http_client.get(path), http_client.get(path, headers=BEARER)):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["referrer-policy"] == "no-referrer"
        assert "https://" not in response.text


@pytest.mark.parametrize(("headers", "status"), [(BEARER, 413), ({}, 401)])
def test_rejection_precedes_reading_the_body(site, headers, status):
    connection = open_connection(site)
    connection.request("POST", "/v1/annotate", headers=headers | {"Content-Length": str(1 << 40)})
    response = connection.getresponse()
    assert (response.status, list(json.load(response))) == (status, ["error"])
    connection.close()


@pytest.mark.parametrize("is_chunked", [False, True])
def test_oversized_body_gets_413_instead_of_a_broken_pipe(site, is_chunked):
    body = b" " * (2 * grpc_codec.MAX_REQUEST_BYTES)
    data = iter([body]) if is_chunked else body
    with pytest.raises(urllib.error.HTTPError) as exception_info:
        urllib.request.urlopen(urllib.request.Request(f"{site.address}/v1/annotate", data, BEARER))
    assert exception_info.value.status == 413
    assert f"limit of {grpc_codec.MAX_REQUEST_BYTES}" in json.load(exception_info.value)["error"]


@contextmanager
def hold_requests(http_client, backend, count, body=b""):
    """Keep `count` requests in flight, then check that all of them succeed."""
    release, waiting = threading.Event(), []

    def block_request():
        waiting.append(1)
        release.wait(60)
        return []

    backend.fitted_lemmas = block_request
    send_request = partial(http_client.request, "GET", "/v1/senses", content=body, headers=BEARER)
    with ThreadPoolExecutor(count) as pool:
        calls = [pool.submit(send_request) for _ in range(count)]
        try:
            wait_until(lambda: len(waiting) == count, 30)
            yield send_request
        finally:
            release.set()
    assert all(call.result().is_success for call in calls)
    assert send_request().is_success


def test_full_route_returns_503_while_other_routes_respond(http_client, backend):
    with hold_requests(http_client, backend, middleware.MAX_CONCURRENT_REQUESTS) as send_request:
        response = send_request()
        assert (response.status_code, response.headers["retry-after"]) == (503, "5")
        assert http_client.get("/v1/models", headers=BEARER).is_success


def test_bytes_in_flight_are_limited_across_requests(http_client, backend, monkeypatch):
    monkeypatch.setattr(admission, "MAX_BYTES_IN_FLIGHT", 1000)
    with hold_requests(http_client, backend, 1, b" " * 600) as send_request:
        assert send_request().status_code == 503


def test_client_disconnect_stops_the_stream(site, backend):
    started, stopped = threading.Event(), threading.Event()

    def stream_forever(*_, **__):
        try:
            while True:
                started.set()
                time.sleep(0.01)
                yield Document()
        finally:
            stopped.set()

    backend.stream = stream_forever
    connection, headers = open_connection(site), BEARER | {"Content-Type": "application/json"}
    connection.request("POST", "/v1/annotate", '{"text": "", "to": "conllu"}', headers)
    assert started.wait(30)
    connection.sock.shutdown(socket.SHUT_RDWR)
    connection.close()
    assert stopped.wait(30)


def test_request_interrupted_by_shutdown_gets_503():
    started, closed = threading.Event(), threading.Event()

    def block_request():
        started.set()
        closed.wait(60)
        raise ValueError("the channel is closed")

    backend = SimpleNamespace(close=closed.set, fitted_lemmas=block_request)
    with ThreadPoolExecutor(1) as pool:
        with run_server(
            ports.open_listener("127.0.0.1", 0), TOKEN, lambda _: backend
        ) as private_site:
            call = pool.submit(
                httpx.get, f"{private_site.address}/v1/senses", headers=BEARER, timeout=60
            )
            assert started.wait(30)
        assert call.result().status_code == 503


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (errors.UnavailableError, 503),
        (errors.BusyError, 503),
        (errors.DeadlineError, 504),
        (errors.AuthenticationError, 502),
        (errors.ServerError, 500),
        (KeyError, 500),
    ],
)
def test_backend_errors_map_to_http_statuses(
    http_client, backend, monkeypatch, capfd, error, status
):
    def raise_error():
        raise error("original message")

    monkeypatch.setattr(backend, "fitted_lemmas", raise_error)
    response, log = http_client.get("/v1/senses", headers=BEARER), capfd.readouterr().err
    assert response.status_code == status
    # An internal error's message may quote the text, so neither the client nor the log gets it.
    is_internal = error is KeyError
    assert ("original message" in response.text, "KeyError" in log) == (
        not is_internal,
        is_internal,
    )
    assert "original message" not in log
