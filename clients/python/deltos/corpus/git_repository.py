"""A bare, shallow and partial clone, whose files are downloaded on request.

Nothing is checked out, so git never writes outside the repository's own directory.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from deltos_core.errors import DeltosError, InputError

_COMMIT_REF = "refs/fetched"
_STALL_TIMEOUT_SECONDS = 60
_CONFIG = (
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.negotiationAlgorithm=noop",  # The remote would omit the blobs of a commit that we have.
    "fetch.unpackLimit=1",  # A pack arrives whole or not at all.
    "http.lowSpeedLimit=1",
    f"http.lowSpeedTime={_STALL_TIMEOUT_SECONDS}",
    f"core.hooksPath={os.devnull}",
)
_DEFAULT_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",  # No transport that runs a command.
}
# In a git hook, these variables name the user's own repository.
_REPOSITORY_VARIABLE = re.compile(
    "GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|.*OBJECT_DIR.*)"
)
_MISSING_COMMIT = re.compile(
    "not our ref|unadvertised object|couldn't find remote ref|no such remote ref"
)
_ERROR_LINE = re.compile(r"^(?:fatal|error|ssh): (.*)", re.MULTILINE)
_RECEIVING_LINE = re.compile(r"Receiving objects:.*, ([\d.]+ \w+) \|")
_URL_CREDENTIALS = re.compile(r"(https?://)[^/\s]*@")


class GitError(DeltosError):
    """A git command failed."""


class MissingCommitError(GitError):
    """The remote is reachable, but does not provide the requested commit."""


class TreeEntry(NamedTuple):
    path: str
    blob_id: str


def check_git_installed() -> None:
    if shutil.which("git") is None:
        raise DeltosError("git is not installed, or is not on PATH: install it from git-scm.com")


def resolve_url(source: str) -> str:
    """Return `source`, made absolute if it is a local path. The result never looks like an option."""
    if os.path.exists(source):
        return os.path.abspath(source)
    if not source or source[0] == "-" or not source.isprintable():
        raise InputError(f"source {source!r} is not a git remote: specify a URL or a path")
    return source


def redact_credentials(text: str) -> str:
    return _URL_CREDENTIALS.sub(r"\1", text)


@dataclass(frozen=True)
class GitRepository:
    directory: Path
    url: str

    def initialize_repository(self) -> None:
        """Create the repository, or remove what a killed git left in it. Hold the lock first."""
        for pattern in ("**/*.lock", "objects/pack/tmp_*"):
            for path in list(self.directory.glob(pattern)):
                path.unlink()
        self._run_git("init", "--quiet", "--bare", "--template=")

    def get_commit(self) -> str:
        """Return the commit that `fetch_commit` last fetched, or "" if there is none."""
        return self._run_git("for-each-ref", "--format=%(objectname)", _COMMIT_REF).decode().strip()

    def fetch_commit(self, revision: str, on_received: Callable[[str], object]) -> None:
        """Fetch a commit and its trees. A remote that cannot filter sends all of its files too."""
        self._fetch_objects(["--depth=1"], [f"+{revision}:{_COMMIT_REF}"], on_received)

    def fetch_blobs(self, blob_ids: Iterable[str], on_received: Callable[[str], object]) -> None:
        self._fetch_objects([], blob_ids, on_received)

    def find_default_branch(self) -> str:
        """Return the remote's HEAD. In a bare mirror, HEAD may name a branch that was never pushed."""
        output = self._run_git("ls-remote", "origin", "HEAD", "refs/heads/*")
        refs = output.decode(errors="replace").split()[1::2]
        for ref in (
            "HEAD",
            "refs/heads/main",
            "refs/heads/master",
            *(refs if len(refs) == 1 else ()),
        ):
            if ref in refs:
                return ref
        raise GitError(
            f"{redact_credentials(self.url)} has neither the pinned commit nor a default branch: "
            "specify another source"
        )

    def list_files(self) -> list[TreeEntry]:
        """List the commit's regular files, without symbolic links and submodules."""
        entries = []
        for line in self._run_git("ls-tree", "-r", "-z", _COMMIT_REF).split(b"\0")[:-1]:
            header, _, path = os.fsdecode(line).partition("\t")
            mode, _, blob_id = header.split()
            if mode.startswith("100"):
                entries.append(TreeEntry(path, blob_id))
        return entries

    def list_missing_blobs(self) -> set[str]:
        output = self._run_git("rev-list", "--objects", "--missing=print", _COMMIT_REF)
        return {line[1:].decode() for line in output.splitlines() if line[:1] == b"?"}

    def read_blob(self, blob_id: str) -> bytes:
        return self._run_git("cat-file", "blob", blob_id)

    def _fetch_objects(
        self, options: list[str], refspecs: Iterable[str], on_received: Callable[[str], object]
    ) -> None:
        """Run `git fetch`, and call `on_received` with the size so far, such as "1.50 MiB"."""
        options = [
            *options,
            "--progress",
            "--no-tags",
            "--filter=blob:none",
            "--recurse-submodules=no",
        ]
        messages = []
        with subprocess.Popen(
            self._build_command("fetch", *options, "origin", *refspecs),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=_build_environment(),
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                assert process.stderr is not None
                for line in process.stderr:
                    if received := _RECEIVING_LINE.match(line):
                        on_received(received[1])
                    else:
                        messages.append(line)
            except BaseException:
                process.terminate()
                raise
        if process.returncode:
            stderr = "".join(messages)
            raise (MissingCommitError if _MISSING_COMMIT.search(stderr) else GitError)(
                f"cannot fetch from {redact_credentials(self.url)} ({_find_cause(stderr)}): "
                "check the network and the source, and run again to resume"
            )

    def _run_git(self, *arguments: str) -> bytes:
        process = subprocess.run(
            self._build_command(*arguments),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=_build_environment(),
        )
        if process.returncode:
            raise GitError(
                f"git {arguments[0]} failed ({_find_cause(process.stderr.decode(errors='replace'))}): "
                f"run again, and if that fails, delete {self.directory} first"
            )
        return process.stdout

    def _build_command(self, *arguments: str) -> list[str]:
        # The URL is a configuration value, so it is neither parsed as an option nor stored.
        settings = (*_CONFIG, f"remote.origin.url={self.url}")
        options = [word for setting in settings for word in ("-c", setting)]
        return ["git", f"--git-dir={self.directory}", *options, *arguments]


def _build_environment() -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not _REPOSITORY_VARIABLE.fullmatch(k)}
    return _DEFAULT_ENVIRONMENT | inherited | {"LC_ALL": "C"}  # Git's messages are parsed.


def _find_cause(stderr: str) -> str:
    match = _ERROR_LINE.search(stderr)
    return redact_credentials(match[1].strip()) if match else "git gave no cause"
