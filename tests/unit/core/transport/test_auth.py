"""Bearer token verification."""

import pytest

from deltos_core.errors import AuthenticationError
from deltos_core.transport.auth import Authenticator


@pytest.mark.parametrize("header", ["Bearer token", "Bearer key", "bearer key", "BEARER  key"])
def test_authenticator_accepts_each_token(header):
    assert Authenticator(["token\n", "key"]).is_authorized(header)


@pytest.mark.parametrize(
    "header",
    [
        "",
        "token",
        "bearer TOKEN",
        "Basic token",
        "Bearertoken",
        "Bearer ",
        "Bearer toke",
        "Bearer tokens",
        "Bearer ἄ",
        "Bearer \ud800",
    ],
)
def test_authenticator_rejects_any_other_header(header):
    assert not Authenticator(["token"]).is_authorized(header)


@pytest.mark.parametrize("token", ["ἄ", "a\nb"])
def test_authenticator_rejects_a_token_that_no_header_can_hold(token):
    with pytest.raises(AuthenticationError, match="line break or a non-ASCII"):
        Authenticator([token])
