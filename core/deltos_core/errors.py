"""The exception hierarchy. Each message is one line with the cause and the remedy."""

from collections.abc import Collection


class DeltosError(Exception):
    """The base class of all Deltos errors."""


class InputError(DeltosError):
    """A text, file or option is invalid."""


class LimitError(InputError):
    """The input exceeds a documented limit."""


class ModelError(DeltosError):
    """A model is missing or corrupt, or cannot run on the requested device."""


class ServerError(DeltosError):
    """A server failed to start, or failed while handling a request."""


class UnavailableError(ServerError):
    """The server is unreachable or overloaded."""


class BusyError(UnavailableError):
    """The service's request queue is full."""


class NotServedError(UnavailableError):
    """The server does not run the service, so a retry cannot succeed."""


class AuthenticationError(ServerError):
    """The server rejected the access token."""


class DeadlineError(ServerError):
    """The request's deadline passed before the response arrived."""


def check_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    """Raise InputError, naming `parameter`, unless `value` is one of `choices`."""
    if value not in choices:
        raise InputError(f"unknown {parameter} {value!r}: use {', '.join(choices)}")
