"""The persistent state of a batch output: one JSON file per work, under `.deltos/works`."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, count
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from deltos_core.errors import InputError
from deltos_core.formats import readers
from deltos_core.text import greek
from deltos_services.batch import fingerprints, outputs
from deltos_services.batch.input_discovery import Work
from deltos_services.batch.storage import STATE_DIRECTORY, StorageDirectory

FORMAT_VERSION = 1
IO_THREAD_COUNT = 16  # Hides the request latency of an object store.
_WORKS_DIRECTORY = f"{STATE_DIRECTORY}/works"
_MAX_NAME_BYTES = 190  # Output formats add up to 60 bytes, and file systems allow 255.
_STORED_KEYS = {
    "source_directory": "folder",
    "cache_key": "recipe",
    "file_digests": "files",
    "token_count": "tokens",
    "source_metadata": "about",
}


class CacheKey(BaseModel):
    """A work is annotated again when any field changes. The field names are stored keys."""

    sha256: str
    models: dict[str, str]
    format: str | None
    probabilities: bool
    entities: bool = Field(False, exclude_if=lambda is_set: not is_set)
    years: list[int]
    """The date range of the work. Empty unless it has PAULA output, which includes the date."""


class WorkState(BaseModel):
    """The stored state of one work. Its JSON keys are the field names, except for `_STORED_KEYS`."""

    model_config = ConfigDict(
        alias_generator=lambda name: _STORED_KEYS.get(name, name),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    format_version: int = FORMAT_VERSION
    name: str
    """The stem of the work's output files."""
    source_directory: str
    source: str
    """The input file's path relative to `source_directory`."""
    cache_key: CacheKey | None = None
    """None while the output files are being committed."""
    formats: list[str] = []
    file_digests: dict[str, list[str]] = {}
    """Each output file's SHA-256. During a commit, both the old and the new one."""
    token_count: int = 0
    source_metadata: dict[str, str] = {}
    """The urn, author and title from the input's TEI header or file name."""
    warnings: list[str] = []
    fingerprint: list[int] | None = None
    """The fingerprint of the input file. Deltos 0.1.0 stored none."""

    @property
    def source_url(self) -> str:
        return f"{self.source_directory}/{self.source}"

    @property
    def source_sha256(self) -> str | None:
        return self.cache_key.sha256 if self.cache_key else None


class JobStateStore:
    def __init__(self, output: StorageDirectory) -> None:
        self._output = output
        with ThreadPoolExecutor(IO_THREAD_COUNT) as pool:
            # A killed run can leave a temporary file here.
            names = sorted(
                name for name in output.list_file_sizes(_WORKS_DIRECTORY) if name.endswith(".json")
            )
            states = pool.map(self._load_state, names)
            self.states = {state.name: state for state in states}
        self.existing_files = set(output.list_file_sizes())

    def save(self, state: WorkState) -> None:
        self._output.write_text(
            f"{_WORKS_DIRECTORY}/{state.name}.json", [state.model_dump_json(), "\n"]
        )
        self.states[state.name] = state

    def load_fingerprint(self, state: WorkState) -> list[int]:
        """Return the stored fingerprint, or else compute it from an output that is readable."""
        if state.fingerprint is not None:
            return state.fingerprint
        return fingerprints.compute_fingerprint(map(str.encode, self.load_passage_texts(state)))

    def load_passage_texts(self, state: WorkState) -> list[str]:
        """Read a work's text from its output. The result is empty if no output is readable."""
        for format in ("conllu", "ud", "agdt", "oga"):
            if (path := outputs.get_output_path(state.name, format)) in self.existing_files:
                with suppress(InputError), self._output.open(path) as file:
                    passages = readers.read_passages(file, None, PurePosixPath(path).suffix)
                    return [passage.text for passage in passages]
        return []

    def assign_states(
        self, works: Sequence[Work], matches: Sequence[WorkState | None]
    ) -> list[WorkState]:
        """Return a copy of each work's state in `matches`, or a new state with an unused name."""
        existing_names = filter(None, map(outputs.get_work_name, self.existing_files))
        used_names = {name.casefold() for name in (*self.states, *existing_names)}
        candidate_counts = Counter(
            name.casefold() for work in works for name in set(_list_candidate_names(work))
        )
        states = []
        for work, state in zip(works, matches, strict=True):
            if state is None:
                *names, hashed_name = _list_candidate_names(work)
                suffixed_names = (f"{hashed_name}-{suffix}" for suffix in count(2))
                name = next(
                    n
                    for n in chain(names, [hashed_name], suffixed_names)
                    if n.casefold() not in used_names and candidate_counts[n.casefold()] <= 1
                )
                used_names.add(name.casefold())
                state = WorkState(name=name, source_directory="", source=work.name)
            location = {"source_directory": work.directory.get_url(), "source": work.name}
            states.append(state.model_copy(update=location))
        return states

    def _load_state(self, name: str) -> WorkState:
        path = f"{_WORKS_DIRECTORY}/{name}"
        try:
            state = WorkState.model_validate_json(self._output.read_bytes(path))
        except ValidationError:
            raise InputError(
                f"{self._output.get_url(path)} is corrupt: delete it and its work's output files"
            ) from None
        if state.format_version > FORMAT_VERSION:
            raise InputError(
                f"{self._output.get_url()} has format version {state.format_version}, and this release "
                f"supports up to {FORMAT_VERSION}: upgrade Deltos"
            )
        return state


def _list_candidate_names(work: Work) -> list[str]:
    """Return the possible output names of `work`, in order of preference."""
    path = PurePosixPath(greek.to_nfc(work.name))
    url = work.directory.get_url(work.name)
    url_hash = hashlib.sha256(url.encode(errors="replace")).hexdigest()[:8]
    names = (
        path.stem,
        "_".join(path.with_suffix("").parts),
        "_".join(path.parts),
        f"{path.stem[:40]}-{url_hash}",
    )
    return [
        name
        for name in (" ".join(n.split()) for n in names)
        if len(name.encode()) <= _MAX_NAME_BYTES
    ]
