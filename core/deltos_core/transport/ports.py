"""Listening sockets and their addresses."""

import os
import socket

from deltos_core.errors import ServerError


def open_listener(host: str, port: int, flags: str = "--port or --host") -> socket.socket:
    """Listen on `host` and `port`, where 0 selects a free port. An error message names `flags`."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ServerError(
            f"cannot listen on {host}:{port} ({cause}): choose another {flags}"
        ) from None


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
