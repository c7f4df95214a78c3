"""The JSON request log, and error sanitizing. No log line contains a client's text."""

import json
import os
import sys
import traceback
import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import TextIO

from deltos_core.errors import DeltosError, ServerError

LOG_ENV_VAR = "DELTOS_LOG"
"""The log file's path. If it is unset, only internal errors are logged, to standard error."""
# Percent-encoding makes Greek six times longer in a gRPC trailer, and clients reject one over 8 KB.
MAX_MESSAGE_CHARACTERS = 600


def generate_request_id() -> str:
    return uuid.uuid4().hex


def log_request(**fields: object) -> None:
    if os.environ.get(LOG_ENV_VAR):
        _write_event("call", fields)


def sanitize_error(error: Exception, request_id: str) -> DeltosError:
    """Return a DeltosError unchanged. Log any other exception, and return a generic ServerError."""
    if isinstance(error, DeltosError):
        return error
    # An exception's message may quote its input, so only its type and stack frames are logged.
    frames = [
        f"{frame.filename}:{frame.lineno} {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    ]
    fields = {"request_id": request_id, "error": type(error).__name__, "frames": frames}
    _write_event("fault", fields)
    return ServerError(f"internal server error: see request ID {request_id} in the server's log")


def truncate_message(message: str) -> str:
    """Limit an error response's message to MAX_MESSAGE_CHARACTERS, and replace lone surrogates."""
    return message[:MAX_MESSAGE_CHARACTERS].encode(errors="replace").decode()


def _write_event(event: str, fields: Mapping[str, object]) -> None:
    timestamp = datetime.now(UTC).isoformat(timespec="milliseconds")
    stream = _open_log_file(os.environ.get(LOG_ENV_VAR, "")) or sys.stderr
    with suppress(OSError):  # A full disk must not fail the request.
        stream.write(json.dumps({"time": timestamp, "event": event, **fields}) + "\n")
        stream.flush()


@cache
def _open_log_file(path: str) -> TextIO | None:
    """Return None if `path` is empty or cannot be opened. The file stays open until exit."""
    try:
        return open(path, "a")
    except OSError:
        return None
