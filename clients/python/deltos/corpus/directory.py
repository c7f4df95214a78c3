"""A corpus directory: its fetch state, and writes that never replace a file."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.errors import InputError
from deltos_core.file_lock import lock_file

_STATE_DIRECTORY = ".deltos-fetch"


class FetchState(NamedTuple):
    """The field names are the keys of state.json."""

    corpus: str
    source: str
    commit: str


class CorpusDirectory:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git_directory = root / _STATE_DIRECTORY / "git"
        self._state_path = root / _STATE_DIRECTORY / "state.json"
        # A cache of the lines "SHA-256 path", which saves generating a file again to compare it.
        self._digests_path = root / _STATE_DIRECTORY / "digests"
        self._digest_lines = set[bytes]()

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        if os.path.lexists(self.root) and not self.root.is_dir():
            raise InputError(f"{self.root} is not a directory: specify another directory")
        self._state_path.parent.mkdir(parents=True, exist_ok=True)
        with lock_file(self._state_path.with_name("lock")):
            self._digests_path.touch()
            self._digest_lines = set(self._digests_path.read_bytes().splitlines())
            yield

    def load_state(self) -> FetchState | None:
        if not self._state_path.exists():
            return None
        try:
            fields = json.loads(self._state_path.read_bytes())
            return FetchState(*(str(fields[name]) for name in FetchState._fields))
        except ValueError, KeyError, TypeError:
            raise InputError(f"{self._state_path} is corrupt: delete it and run again") from None

    def save_state(self, state: FetchState) -> None:
        content = json.dumps({"format_version": 1, **state._asdict()}, indent=1) + "\n"
        write_bytes_atomically(self._state_path, content.encode())

    def is_current(self, path: str) -> bool:
        """Return whether `path` has the content that an earlier run gave it."""
        return (self.root / path).is_file() and (
            _format_digest_line(self._compute_sha256(path), path) in self._digest_lines
        )

    def add_file(self, path: str, content: bytes) -> bool:
        """Write `path` and return True, unless it exists."""
        with self._digests_path.open("ab") as digests:
            digests.write(_format_digest_line(hashlib.sha256(content).hexdigest(), path) + b"\n")
        destination = self.root / path
        if os.path.lexists(destination):
            return False
        destination.parent.mkdir(parents=True, exist_ok=True)
        write_bytes_atomically(destination, content)
        return True

    def has_content(self, path: str, content: bytes) -> bool:
        return (self.root / path).is_file() and (
            self._compute_sha256(path) == hashlib.sha256(content).hexdigest()
        )

    def _compute_sha256(self, path: str) -> str:
        with (self.root / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _format_digest_line(digest: str, path: str) -> bytes:
    return os.fsencode(f"{digest} {path}")
