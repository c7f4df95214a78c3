"""Bearer token authentication: storing, formatting and verifying a server's token."""

import hmac
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.config_directory import get_config_directory
from deltos_core.errors import AuthenticationError

TOKEN_ENV_VAR = "DELTOS_TOKEN"


def get_token_path() -> Path:
    return get_config_directory() / "token"


def describe_token_location() -> str:
    """Return the variable or the file that holds the server's token, for a message."""
    return f"${TOKEN_ENV_VAR}" if get_environment_token() else str(get_token_path())


def get_environment_token() -> str:
    """Return $DELTOS_TOKEN without surrounding whitespace, or an empty string."""
    return os.environ.get(TOKEN_ENV_VAR, "").strip()


def ensure_token() -> str:
    """Return the server's token: $DELTOS_TOKEN, or else the owner-only file's, created if missing."""
    if token := get_environment_token():
        return token
    path = get_token_path()
    if path.is_file() and (token := path.read_text().strip()):
        return token
    token = secrets.token_urlsafe(32)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.unlink(missing_ok=True)  # An existing empty file would pass on its permissions.
        write_bytes_atomically(path, token.encode(), permissions=0o600)
    except OSError as error:
        raise AuthenticationError(
            f"cannot write {path} ({error.strerror}): set {TOKEN_ENV_VAR}"
        ) from None
    return token


def format_authorization(token: str) -> str:
    """Return the value of a request's `authorization` header."""
    if not (token.isascii() and token.isprintable()):
        raise AuthenticationError(
            "the token has a line break or a non-ASCII character: copy it again"
        )
    return f"Bearer {token}"


class Authenticator:
    """Accepts any of `tokens`, comparing in constant time."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self._valid_headers = [format_authorization(token.strip()).encode() for token in tokens]

    def is_authorized(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        # RFC 9110, 11.1 and 11.4: a scheme is case-insensitive, and one or more spaces follow it.
        header = f"{scheme.capitalize()} {token.lstrip(' ')}".encode(errors="replace")
        return any(hmac.compare_digest(header, valid) for valid in self._valid_headers)
