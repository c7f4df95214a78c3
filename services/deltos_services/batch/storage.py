"""Staged writes and locking in a directory, which is local or at an fsspec URL."""

import hashlib
import io
import os
import posixpath
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Self, cast

import fsspec
from fsspec.implementations.local import LocalFileSystem

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.errors import DeltosError, InputError
from deltos_core.file_lock import lock_file

STATE_DIRECTORY = ".deltos"
_STAGING_ROOT = f"{STATE_DIRECTORY}/partial"
_LOCK_FILE = f"{STATE_DIRECTORY}/lock"


@dataclass(frozen=True)
class StorageDirectory:
    """A directory on the file system `fs`. Each `name` is a POSIX path relative to `root`."""

    fs: Any
    root: str
    run_id: str = ""
    """Set while a run holds the lock of an output in an object store."""

    @classmethod
    def from_location(cls, location: str | os.PathLike[str]) -> Self:
        url = os.fspath(location)
        if "://" not in url:  # fsspec would parse :: in a plain path as URL chaining.
            return cls(
                LocalFileSystem(), os.path.realpath(os.path.expanduser(url)).replace(os.sep, "/")
            )
        try:
            fs, root = fsspec.url_to_fs(url, skip_instance_cache=True, use_listings_cache=False)
            with suppress(FileNotFoundError):
                fs.info(root)
        except (
            Exception
        ) as error:  # Each backend has specific exception types, e.g. for credentials.
            raise InputError(f"cannot open the {url.partition('://')[0]} URL: {error}") from None
        return cls(fs, root.rstrip("/"))

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    def get_path(self, name: str = "") -> str:
        return posixpath.join(self.root, name) if name else self.root

    def get_url(self, name: str = "") -> str:
        return (
            self.get_path(name)
            if self.is_local
            else str(self.fs.unstrip_protocol(self.get_path(name)))
        )

    def exists(self, name: str) -> bool:
        return bool(self.fs.exists(self.get_path(name)))

    def list_file_sizes(self, name: str = "") -> dict[str, int]:
        """Return the size in bytes of each file under the directory `name`, by relative path."""
        base = self.get_path(name).rstrip("/")
        if self.is_local:
            return dict(_walk_files(base, "", ()))
        listing = self.fs.find(base, detail=True)
        return {
            p[len(base) + 1 :]: info["size"]
            for p, info in listing.items()
            if p.startswith(f"{base}/")
        }

    def open(self, name: str) -> IO[bytes]:
        opener: Callable[[str, str], IO[bytes]] = open if self.is_local else self.fs.open
        return opener(self.get_path(name), "rb")

    def read_bytes(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def compute_sha256(self, name: str) -> str:
        with self.open(name) as file:
            return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()

    @contextmanager
    def open_staging_file(self, name: str) -> Iterator[IO[bytes]]:
        """Open a file that appears at `name` once `commit_staged` is called on it or its directory."""
        path = self.get_path(f"{self._staging_directory}/{name}")
        self._create_parent_directory(path)
        with self.fs.open(path, "wb") as file:
            yield file
            if self.is_local:
                file.flush()
                os.fsync(file.fileno())

    def commit_staged(self, name: str) -> None:
        self.move_path(f"{self._staging_directory}/{name}", name)

    def move_path(self, old_name: str, new_name: str) -> None:
        """Rename a file or directory, deleting nothing else. An object store copies each file."""
        source, target = self.get_path(old_name), self.get_path(new_name)
        self._create_parent_directory(target)
        if self.is_local:
            os.replace(source, target)
            return
        self._check_lock()
        children = self.list_file_sizes(old_name)
        # fsspec's own mv interprets * and [ as glob patterns.
        for name in [f"/{name}" for name in children] or [""]:
            self.fs.cp_file(source + name, target + name)
            self.fs.rm_file(source + name)

    def remove_file(self, name: str) -> None:
        self._check_lock()
        self.fs.rm_file(self.get_path(name))

    def remove_directory(self, name: str) -> None:
        """Remove the directory `name` recursively, if it exists."""
        if self.is_local:
            with suppress(FileNotFoundError):
                self.fs.rm(self.get_path(name), recursive=True)
            return
        for child in self.list_file_sizes(name):
            self.fs.rm_file(self.get_path(f"{name}/{child}"))

    def write_text(self, name: str, parts: Iterable[str]) -> None:
        """Write the concatenated `parts` atomically, as UTF-8."""
        data = "".join(parts).encode(errors="backslashreplace")
        if self.is_local:
            path = Path(self.get_path(name))
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes_atomically(path, data)
            return
        with self.open_staging_file(name) as file:
            file.write(data)
        self.commit_staged(name)

    @contextmanager
    def lock_directory(self) -> Iterator[Self]:
        """Yield the output that one run writes through, and remove its staged files afterwards.

        On a local disk, a second run is rejected. An object store cannot tell a live run from a
        killed one, so there the latest run takes the lock, and an earlier one fails at its next write.
        """
        self._create_parent_directory(self.get_path(_LOCK_FILE))
        with (
            lock_file(self.get_path(_LOCK_FILE)) if self.is_local else self._acquire_remote_lock()
        ) as run_id:
            self.remove_directory(_STAGING_ROOT)
            output = replace(self, run_id=run_id or "")
            try:
                yield output
            except FileNotFoundError:  # A later run removes this one's staged files.
                output._check_lock()
                raise
            finally:
                self.remove_directory(output._staging_directory)

    @property
    def _staging_directory(self) -> str:
        return f"{_STAGING_ROOT}/{self.run_id}" if self.run_id else _STAGING_ROOT

    def _create_parent_directory(self, path: str) -> None:
        # S3 has no directories. s3fs's makedirs calls CreateBucket whenever HeadBucket fails, and
        # credentials that are limited to a prefix are denied both.
        if "s3" not in self.fs.protocol:
            self.fs.makedirs(posixpath.dirname(path), exist_ok=True)

    def _acquire_remote_lock(self) -> nullcontext[str]:
        run_id, path = secrets.token_hex(8), self.get_path(_LOCK_FILE)
        try:
            self.fs.pipe_file(path, run_id.encode())
        except FileNotFoundError:  # The bucket does not exist.
            self.fs.makedirs(posixpath.dirname(path), exist_ok=True)
            self.fs.pipe_file(path, run_id.encode())
        return nullcontext(run_id)

    def _check_lock(self) -> None:
        if self.run_id and self.read_bytes(_LOCK_FILE) != self.run_id.encode():
            raise DeltosError(
                f"a later run is writing to {self.get_url()}, so this run has stopped"
            )


@contextmanager
def translate_storage_errors() -> Iterator[None]:
    """Convert errors of a disk or an object store to a one-line DeltosError."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        # s3fs converts error responses to OSError, but not connection errors.
        elif isinstance(error, OSError) or type(error).__module__ == "botocore.exceptions":
            cause = f"{type(error).__name__}: {error}"
        else:
            raise
        raise DeltosError(f"{cause}: fix the cause, and run again to resume") from None


def _walk_files(
    directory: str, prefix: str, ancestors: tuple[str, ...]
) -> Iterator[tuple[str, int]]:
    """Yield each file's path and size. Follow symlinks, unlike fsspec, and skip hidden directories."""
    resolved_path = os.path.realpath(directory)
    if resolved_path in ancestors or not os.path.isdir(directory):
        return
    for entry in os.scandir(directory):
        if not entry.is_dir():
            yield prefix + entry.name, entry.stat().st_size if entry.is_file() else 0
        elif not entry.name.startswith("."):
            yield from _walk_files(
                entry.path, f"{prefix}{entry.name}/", (*ancestors, resolved_path)
            )
