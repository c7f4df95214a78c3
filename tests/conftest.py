import os
from pathlib import Path

import grpc
import pytest
from hypothesis import settings

import deltos
from support.processes import Server

settings.register_profile("quick", max_examples=200, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Assign each file to one xdist worker, and all files that use the shared server to the same."""
    server_test_paths = {
        item.path for item in items if {"server", "client"} & set(item.fixturenames)
    }
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("server" if item.path in server_test_paths else item.path.stem)
        )


@pytest.fixture(scope="session")
def local_client():
    with deltos.local() as client:
        yield client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real `deltos serve` for all the tests."""
    home = tmp_path_factory.mktemp("home")
    with Server(home, "--log", home / "calls.log") as running_server:
        yield running_server


@pytest.fixture(scope="session")
def channel(server):
    with grpc.insecure_channel(server.address) as grpc_channel:
        yield grpc_channel


@pytest.fixture(scope="session")
def remote(server):
    with deltos.connect(server.address, token=server.token) as client:
        yield client


@pytest.fixture(scope="session", params=["local_client", "remote"])
def client(request):
    """An SDK client, once for each transport."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def data():
    """The published data, laid out as docs/training.md says."""
    if not os.environ.get("DELTOS_DATA"):
        pytest.skip("DELTOS_DATA does not name the training data")
    return Path(os.environ["DELTOS_DATA"])
