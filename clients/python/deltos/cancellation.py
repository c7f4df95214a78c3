"""Cooperative cancellation of client calls, propagated in a context variable.

The HTTP server and `AsyncClient` open a scope for each call. The in-process transport checks it
between units of work, and the gRPC transport cancels its RPCs.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from deltos_core.errors import DeltosError


class CallCancelledError(DeltosError):
    """The caller disconnected or cancelled its task."""


class CancelScope:
    """The cancellation state of one call, shared by all threads that work on it."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self._lock = threading.Lock()
        self._callbacks: list[Callable[[], object]] = []

    def cancel(self) -> None:
        with self._lock:
            self.is_cancelled = True
            for callback in self._callbacks:
                callback()

    @contextmanager
    def call_on_cancel(self, callback: Callable[[], object]) -> Iterator[None]:
        """Run `callback` if the scope is cancelled before or during the block."""
        with self._lock:
            if self.is_cancelled:
                callback()
            self._callbacks.append(callback)
        try:
            yield
        finally:
            with self._lock:
                self._callbacks.remove(callback)


current_scope: ContextVar[CancelScope | None] = ContextVar("cancel_scope", default=None)


def is_cancelled() -> bool:
    scope = current_scope.get()
    return scope is not None and scope.is_cancelled


def raise_if_cancelled() -> None:
    if is_cancelled():
        raise CallCancelledError("the call was cancelled")
