"""Errors for features that need an optional dependency."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from deltos_core.errors import DeltosError


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Translate a failed import in the block to an error that names `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f"reinstall Deltos with the extras [{extra}]"
        if "cpu" in extra and sys.version_info >= (3, 15):
            remedy += ", under Python 3.14"
        raise DeltosError(f"this needs {error.name}, which is not installed: {remedy}") from None
