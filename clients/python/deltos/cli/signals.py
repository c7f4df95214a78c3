"""Graceful shutdown of a server command on SIGINT, SIGTERM or SIGHUP."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_POLL_INTERVAL_SECONDS = 0.2


@contextmanager
def suppress_interrupt() -> Iterator[None]:
    install_stop_handlers()
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)


def install_stop_handlers() -> None:
    _set_stop_handler(_raise_interrupt)


def wait_for_stop() -> None:
    # The kernel may deliver a signal to any thread, which would not wake `signal.pause` here.
    while True:
        time.sleep(_POLL_INTERVAL_SECONDS)


def _set_stop_handler(handler: signal._HANDLER) -> None:
    for name in _STOP_SIGNALS:
        signal.signal(getattr(signal, name), handler)


def _raise_interrupt(*_: object) -> None:
    _set_stop_handler(signal.SIG_IGN)  # A second Ctrl-C must not interrupt the cleanup.
    raise KeyboardInterrupt
