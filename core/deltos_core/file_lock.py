"""An exclusive lock on a local output directory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deltos_core.errors import DeltosError


@contextmanager
def lock_file(path: str | Path) -> Iterator[None]:
    """Hold a lock on `path`, or raise DeltosError if another process has it."""
    with open(path, "w") as file:
        try:  # A POSIX lock is released when its process exits, and forked workers do not inherit it.
            os.lockf(file.fileno(), os.F_TLOCK, 0)
        except BlockingIOError, PermissionError:
            raise DeltosError(
                "another run is writing to this output: wait for it to finish"
            ) from None
        yield
