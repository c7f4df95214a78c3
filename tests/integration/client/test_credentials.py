"""Which token the SDK sends to which address."""

import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import psutil
import pytest

import deltos
from deltos.transports.endpoint import Endpoint
from deltos_core.transport import auth
from deltos_protos.v1 import lemmatizer_pb2, lemmatizer_pb2_grpc
from support.processes import Server, find_free_port, wait_until

TEXT = "λόγος"


class RecordingServicer(lemmatizer_pb2_grpc.LemmatizerServiceServicer):
    def __init__(self):
        self.authorizations = []

    def Lemmatize(self, request, context):
        self.authorizations.append(dict(context.invocation_metadata()).get("authorization"))
        return lemmatizer_pb2.LemmatizeResponse(results=[{"document": {}}])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.delenv(auth.TOKEN_ENV_VAR, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def start_listener():
    """Start a gRPC server that is not Deltos, and return its list of received authorizations."""
    with ExitStack() as cleanup:

        def start_server(address):
            listener, servicer = grpc.server(ThreadPoolExecutor(1)), RecordingServicer()
            lemmatizer_pb2_grpc.add_LemmatizerServiceServicer_to_server(servicer, listener)
            listener.add_insecure_port(address)
            listener.start()
            cleanup.callback(listener.stop, 0)
            return servicer.authorizations

        yield start_server


@pytest.fixture
def ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")


def get_lemmas(address, **options):
    with deltos.connect(address, **options) as client:
        return [token.lemma for token in client.lemmatize(TEXT).tokens]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "http://LOCALHOST", "0.0.0.0"])
def test_file_token_is_found_for_a_running_server(server, monkeypatch, host):
    monkeypatch.setenv("HOME", str(server.home))
    assert get_lemmas(server.address.replace("127.0.0.1", host)) == [TEXT]


def test_explicit_token_overrides_the_file_token(server, monkeypatch):
    monkeypatch.setenv("HOME", str(server.home))
    with pytest.raises(deltos.AuthenticationError, match="missing or wrong"):
        get_lemmas(server.address, token="wrong")


def test_missing_token_error_names_the_variable(server):
    with pytest.raises(deltos.AuthenticationError, match="set DELTOS_TOKEN"):
        get_lemmas(server.address)


def test_file_token_is_not_sent_to_another_program(start_listener):
    auth.ensure_token()
    authorizations = start_listener(address := f"127.0.0.1:{find_free_port()}")
    get_lemmas(address)
    assert authorizations == [None]


def test_file_token_is_not_sent_to_the_same_port_on_ipv6(server, ipv6, start_listener, monkeypatch):
    monkeypatch.setenv("HOME", str(server.home))
    port = server.address.rpartition(":")[2]
    authorizations = start_listener(f"[::1]:{port}")
    get_lemmas(f"[::1]:{port}")
    assert get_lemmas(f"localhost:{port}") == [TEXT]
    assert authorizations == [None]


def test_file_token_is_not_sent_on_reconnect_after_sigkill(home, start_listener):
    with (
        Server(home, "--only", "lemmatizer", "--no-web") as private_server,
        deltos.connect(private_server.address) as client,
    ):
        assert client.lemmatize(TEXT).tokens
        (record,) = (home / ".deltos/servers").iterdir()
        assert record.stat().st_mode & 0o077 == 0
        children = psutil.Process(private_server.process.pid).children(recursive=True)
        ray_directory = children[0].environ()["HOME"]
        private_server.process.kill()
        private_server.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        wait_until(lambda: is_port_free(private_server.address))
        shutil.rmtree(ray_directory, ignore_errors=True)
        authorizations = start_listener(private_server.address)
        client.lemmatize(TEXT)
        get_lemmas(private_server.address)
    assert record.exists()
    assert authorizations == [None, None]


def is_port_free(address):
    with suppress(OSError), socket.create_server(("127.0.0.1", int(address.rpartition(":")[2]))):
        return True
    return False


def test_environment_token_reaches_only_its_server_and_no_file(home, ipv6, start_listener):
    environment = {auth.TOKEN_ENV_VAR: "environment-secret"}
    with Server(
        home, "--only", "lemmatizer", "--no-web", environment=environment
    ) as private_server:
        port = private_server.address.rpartition(":")[2]
        authorizations = start_listener(f"[::1]:{port}")
        assert get_lemmas(f"localhost:{port}", token=private_server.token) == [TEXT]
        assert [path.read_text() for path in (home / ".deltos/servers").iterdir()] == [""]
    assert authorizations == []
    assert list((home / ".deltos/servers").iterdir()) == []


@pytest.mark.parametrize(
    "address", ["deltos.invalid", "192.0.2.1:9000", "[2001:db8::1]:9000", "127.0.0.1.invalid"]
)
def test_connect_rejects_an_implicit_plaintext_token(address, monkeypatch):
    with pytest.raises(deltos.InputError, match=r"unencrypted .* https://.* http://"):
        deltos.connect(address, token="secret")
    monkeypatch.setenv(auth.TOKEN_ENV_VAR, "secret")
    with pytest.raises(deltos.InputError, match="unencrypted"):
        deltos.connect(address)


def test_connect_rejects_a_misspelled_scheme():
    with pytest.raises(deltos.InputError, match="https://HOST:PORT"):
        deltos.connect("htps://deltos.invalid", token="secret")


@pytest.mark.parametrize(
    ("address", "target", "uses_tls", "allows_proxy"),
    [
        ("https://deltos.invalid", "deltos.invalid:443", True, True),
        ("http://deltos.invalid", "deltos.invalid:9000", False, False),
        ("https://localhost:8443", "localhost:8443", True, False),
        ("[::1]:9001", "[::1]:9001", False, False),
    ],
)
def test_endpoint_sends_an_explicit_token(address, target, uses_tls, allows_proxy):
    endpoint = Endpoint(address, "secret")
    assert endpoint.resolve_target() == (target, (("authorization", "Bearer secret"),))
    assert (endpoint.uses_tls, endpoint.allows_proxy) == (uses_tls, allows_proxy)


@pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 is not configured")
def test_loopback_connection_ignores_proxy_variables(start_listener, monkeypatch):
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    # Nothing listens on the proxy's port, so a proxied request fails.
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{find_free_port()}")
    authorizations = start_listener(address := f"127.0.0.2:{find_free_port()}")
    get_lemmas(address, token="secret")
    assert authorizations == ["Bearer secret"]
