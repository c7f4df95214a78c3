"""Atomic replacement of a local file: a reader sees the old content or the complete new content."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: Path, *, permissions: int = 0o666) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block exits without an exception.

    Args:
        path: The destination. A symbolic link is followed, and an existing file keeps its mode.
        permissions: The mode of a new file, before the umask.

    Raises:
        OSError: The file cannot be written. The error names `path`, which is unchanged.
    """
    # A pipe or device, such as /dev/stdout, cannot be replaced by a rename.
    if path.exists() and not path.is_file():
        with _name_destination_in_errors(path, path), path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    temporary_path = target.with_name(f".deltos-{secrets.token_hex(8)}.tmp")
    with _name_destination_in_errors(path, temporary_path):
        temporary_path.touch(permissions, exist_ok=False)
        try:
            with temporary_path.open("wb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)


@contextmanager
def _name_destination_in_errors(destination: Path, written_path: Path) -> Iterator[None]:
    """Set `destination` as the file name of an OSError that names no file, or `written_path`."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and str(error.filename) != str(written_path):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(destination)) from None


def write_bytes_atomically(path: Path, data: bytes, *, permissions: int = 0o666) -> None:
    """Replace the content of `path` with `data`, as `atomic_write` does."""
    with atomic_write(path, permissions=permissions) as file:
        file.write(data)
