"""Ownership of a training command's output directory.

A record in the directory holds the identity of the run and the hash of each file that it published.
A command continues only its own run, and replaces only files that still have a recorded hash.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from deltos_core import artifact
from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.errors import InputError
from deltos_training.run_identity import Identity, compute_digest, describe_differences

RUN_RECORD = "deltos-run.json"


class _RunRecord(BaseModel):
    identity: Identity
    files: dict[str, list[str]] = {}
    """The SHA-256 of each published file. It has two while a replacement is in progress."""


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield an empty temporary directory whose entries can be renamed into `parent`."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".deltos-", dir=parent) as name:
        yield Path(name)


@dataclass(frozen=True)
class OutputDirectory:
    path: Path
    record_name: str = RUN_RECORD

    def claim_ownership(
        self, identity: Identity, *, state: Iterable[str] = (), outputs: Iterable[str] = ()
    ) -> None:
        """Record `identity` as the directory's owner, or check that it already is.

        An empty record file adopts the state of a run that has no record.

        Args:
            identity: The requested run.
            state: Names of the entries from which the run resumes.
            outputs: Names of the entries that the run will write through `publish`.

        Raises:
            InputError: The directory holds another run, or a file that would be overwritten.
        """
        existing_state, existing_outputs = (
            [name for name in names if (self.path / name).exists(follow_symlinks=False)]
            for names in (state, outputs)
        )
        record = self._read_record()
        if record is None:
            if existing_state:
                raise InputError(
                    f"{self.path / existing_state[0]} has no record of its data and options: use "
                    "another directory or, if this same command wrote it, create the empty file "
                    f"{self.path / self.record_name} to resume"
                )
            record = _RunRecord(identity=identity)
        elif not record.identity:
            adopted = [name for name in existing_outputs if (self.path / name).is_file()]
            hashes = {name: [artifact.compute_sha256(self.path / name)] for name in adopted}
            record = _RunRecord(identity=identity, files=hashes)
        elif differences := describe_differences(record.identity, identity):
            # A run that stopped before it saved anything does not block a corrected command.
            is_other_command = record.identity.get("command") != identity.get("command")
            has_entries = any(path.name != self.record_name for path in self.path.iterdir())
            if existing_state or existing_outputs or (is_other_command and has_entries):
                raise InputError(
                    f"{self.path} holds another run ({differences}): repeat its data and options, "
                    "or use another directory"
                )
            record = _RunRecord(identity=identity)
        self._check_replaceable(record, existing_outputs)
        self._write_record(record)

    def read_identity(self) -> Identity:
        """Return the owner's identity, which is empty if the directory is unclaimed."""
        return dict(record.identity) if (record := self._read_record()) else {}

    def has_published(self, name: str) -> bool:
        """Return whether every file that this run published in the directory `name` is intact."""
        if (record := self._read_record()) is None:
            return False
        paths = [self.path / file for file in record.files if file.startswith(f"{name}/")]
        return bool(paths) and all(self._is_recorded(record, path) for path in paths)

    def check_replaceable(self, *names: str) -> None:
        """Raise InputError if replacing the entries `names` would lose a file."""
        self._check_replaceable(self._read_record() or _RunRecord(identity={}), names)

    @contextmanager
    def publish_files(self, commit_name: str | None = None) -> Iterator[Path]:
        """Yield a staging directory, whose entries are renamed into `path` on success.

        Args:
            commit_name: A file that readers require. It is absent while the other entries are
                replaced, so that an interruption cannot leave a readable mix of old and new files.
        """
        with create_staging_directory(self.path) as staging_directory:
            yield staging_directory
            names = sorted(path.name for path in staging_directory.iterdir())
            record = self._read_record() or _RunRecord(identity={})
            self._check_replaceable(record, names)
            hashes = {
                path.relative_to(staging_directory).as_posix(): artifact.compute_sha256(path)
                for path in staging_directory.rglob("*")
                if path.is_file()
            }
            for name, sha256 in hashes.items():
                record.files.setdefault(name, []).append(sha256)
            self._write_record(record)
            if commit_name in names:
                (self.path / commit_name).unlink(missing_ok=True)
            for name in sorted(names, key=lambda name: name == commit_name):
                if (self.path / name).is_dir():
                    (self.path / name).rename(staging_directory / f".replaced-{name}")
                (staging_directory / name).replace(self.path / name)
            record.files = {
                name: recorded
                for name, recorded in record.files.items()
                if name.partition("/")[0] not in names
            } | {name: [sha256] for name, sha256 in hashes.items()}
            self._write_record(record)

    def _check_replaceable(self, record: _RunRecord, names: Iterable[str]) -> None:
        for name in names:
            for path in ((self.path / name), *sorted((self.path / name).rglob("*"))):
                if path.is_symlink() or (path.is_file() and not self._is_recorded(record, path)):
                    raise InputError(
                        f"{path} would be lost, and is not an unmodified output of this command: "
                        "move it, or use another directory"
                    )

    def _is_recorded(self, record: _RunRecord, path: Path) -> bool:
        hashes = record.files.get(path.relative_to(self.path).as_posix())
        return hashes is not None and path.is_file() and artifact.compute_sha256(path) in hashes

    def _read_record(self) -> _RunRecord | None:
        path = self.path / self.record_name
        if not path.exists():
            return None
        if not (content := path.read_bytes().strip()):
            return _RunRecord(identity={})
        try:
            return _RunRecord.model_validate_json(content)
        except ValidationError:
            raise InputError(f"{path} is not a valid run record: use another directory") from None

    def _write_record(self, record: _RunRecord) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        content = record.model_dump_json(indent=2) + "\n"
        write_bytes_atomically(self.path / self.record_name, content.encode())


def claim_prepared_directory(
    path: Path, command: str, data_directory: Path, outputs: Iterable[str]
) -> OutputDirectory:
    """Claim the files `outputs` in `path` for the data that `command` reads from `data_directory`.

    Each command has its own record, because `prepare` and `prepare-documents` share a directory.
    """
    directory = OutputDirectory(path, f"deltos-{command}.json")
    source = compute_digest(str(data_directory.resolve()))
    directory.claim_ownership(
        {"command": command, "path of the data directory": source}, outputs=outputs
    )
    return directory
