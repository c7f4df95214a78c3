import httpx
import pytest


@pytest.fixture(scope="session")
def api(server):
    """An authenticated HTTP client for the shared server."""
    with httpx.Client(
        base_url=server.site, headers=server.credentials, timeout=120, trust_env=False
    ) as client:
        yield client
