"""Matching input files to the works that an output already contains."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from deltos_core.errors import InputError
from deltos_core.rendered_chunks import PendingChunk
from deltos_services.batch import fingerprints
from deltos_services.batch.input_discovery import Work
from deltos_services.batch.job_state import JobStateStore, WorkState
from deltos_services.batch.storage import StorageDirectory
from deltos_services.batch.text_comparison import Relation, compare_fingerprints, compare_texts

_MIN_LONG_TEXT_TOKENS = 128
_MIN_RENAMED_SIMILARITY = 0.8
_MAX_WORKS_PER_HASH = 32  # A more frequent bigram is a formula, and identifies no work.


@dataclass
class InputFile:
    work: Work
    sha256: str
    """Empty if the file is unreadable."""

    @cached_property
    def url(self) -> str:
        return self.work.directory.get_url(self.work.name)

    @cached_property
    def fingerprint(self) -> list[int]:
        try:
            with self.work.directory.open(self.work.relative_path) as file:
                return fingerprints.compute_fingerprint(fingerprints.read_chunks(file))
        except OSError:  # The reader reports the error.
            return []

    @cached_property
    def parsed_fingerprint(self) -> list[int]:
        """The fingerprint of the parsed text, comparable with one computed from an output file."""
        return fingerprints.compute_fingerprint(map(str.encode, self.iter_passage_texts()))

    def iter_passage_texts(self) -> Iterator[str]:
        """Yield the parsed text, up to the first error."""
        return (c.passage.text for c in self.work.iter_chunks() if isinstance(c, PendingChunk))


class WorkMatch(NamedTuple):
    state: WorkState | None
    """None for a new work."""
    relation: Relation
    """The relation of the file's text to the one whose output it replaces."""


def match_work_states(files: Sequence[InputFile], store: JobStateStore) -> list[WorkMatch]:
    """Return each file's match in `store`. No state is returned twice."""
    return _WorkMatcher(files, store).match_all()


class _WorkMatcher:
    def __init__(self, files: Sequence[InputFile], store: JobStateStore) -> None:
        self._files, self._store = files, store
        self._relations: dict[tuple[str, str], Relation] = {}
        self._input_urls = {file.url for file in files}
        self._unmatched = dict(store.states)
        self._matches: list[WorkState | None] = [None] * len(files)
        self._open_directory = cache(_open_directory)
        self._get_fingerprint = cache(lambda name: store.load_fingerprint(store.states[name]))

    def match_all(self) -> list[WorkMatch]:
        """Apply the rules to all files in order, from the strongest evidence to the weakest."""
        self._match_by_key(
            lambda state: (state.source_url, state.source_sha256), lambda f: (f.url, f.sha256)
        )
        self._match_by_key(lambda state: state.source_url, lambda f: f.url, self._is_revision)
        self._match_by_key(
            lambda state: (state.source, state.source_sha256), lambda f: (f.work.name, f.sha256)
        )
        self._match_by_key(lambda state: state.source_sha256, lambda f: f.sha256, self._is_renamed)
        self._match_by_similarity()
        self._match_by_key(lambda state: state.source_url, lambda f: f.url, self._may_be_revision)
        return [
            WorkMatch(state, self._classify_match(file, state) if state else Relation.UNRELATED)
            for file, state in zip(self._files, self._matches, strict=True)
        ]

    def _match_by_key(
        self,
        get_state_key: Callable[[WorkState], object],
        get_file_key: Callable[[InputFile], object],
        is_match: Callable[[InputFile, WorkState], bool] = lambda _file, _state: True,
    ) -> None:
        states_by_key = defaultdict[object, list[WorkState]](list)
        for state in self._unmatched.values():
            states_by_key[get_state_key(state)].append(state)
        for index, file in self._iter_unmatched_files():
            states = states_by_key[get_file_key(file)]
            if match := next((state for state in states if is_match(file, state)), None):
                states.remove(match)
                self._matches[index] = self._unmatched.pop(match.name)

    def _match_by_similarity(self) -> None:
        """Match files that were both moved and edited, the most similar pair first."""
        if not (files := list(self._iter_unmatched_files())):
            return
        names_by_key = defaultdict[object, list[str]](list)
        for name, state in self._unmatched.items():
            if self._is_source_missing(state):
                names_by_key[state.source].append(name)
                for value in self._get_fingerprint(name):
                    names_by_key[value].append(name)
        pairs = sorted(
            (-similarity, index, name)
            for index, file in (files if names_by_key else ())
            for similarity, name in self._find_similar_works(
                file, (names_by_key.get(key, []) for key in (file.work.name, *file.fingerprint))
            )
        )
        for _, index, name in pairs:
            if self._matches[index] is None and name in self._unmatched:
                self._matches[index] = self._unmatched.pop(name)

    def _find_similar_works(
        self, file: InputFile, name_lists: Iterable[list[str]]
    ) -> Iterator[tuple[float, str]]:
        for name in {n for names in name_lists if len(names) <= _MAX_WORKS_PER_HASH for n in names}:
            state = self._unmatched[name]
            if posixpath.basename(state.source) == posixpath.basename(file.work.name):
                threshold = fingerprints.MIN_REVISION_SIMILARITY
            elif fingerprints.is_distinctive(file.fingerprint):
                threshold = _MIN_RENAMED_SIMILARITY
            else:
                continue
            similarity = fingerprints.estimate_similarity(*self._get_fingerprints(file, state))
            if similarity >= threshold and self._may_be_revision(file, state):
                yield similarity, name

    def _iter_unmatched_files(self) -> Iterator[tuple[int, InputFile]]:
        return ((i, file) for i, file in enumerate(self._files) if self._matches[i] is None)

    def _get_fingerprints(self, file: InputFile, state: WorkState) -> tuple[list[int], list[int]]:
        file_fingerprint = (
            file.parsed_fingerprint if state.fingerprint is None else file.fingerprint
        )
        return file_fingerprint, self._get_fingerprint(state.name)

    def _get_relation(self, file: InputFile, state: WorkState) -> Relation:
        if (key := (file.url, state.name)) not in self._relations:
            self._relations[key] = self._compute_relation(file, state)
        return self._relations[key]

    def _compute_relation(self, file: InputFile, state: WorkState) -> Relation:
        """Compare fingerprints, and also the texts unless both are long and clearly similar."""
        current, previous = self._get_fingerprints(file, state)
        relation = compare_fingerprints(previous, current)
        # The markup of a short edition can fill its fingerprint.
        are_long = state.token_count >= _MIN_LONG_TEXT_TOKENS and fingerprints.is_full(current)
        if are_long and relation is Relation.REVISION:
            return relation
        if not (previous_text := "".join(self._store.load_passage_texts(state))):
            return relation
        text_relation = compare_texts(previous_text, "".join(file.iter_passage_texts()))
        return relation if are_long and text_relation is Relation.UNRELATED else text_relation

    def _is_revision(self, file: InputFile, state: WorkState) -> bool:
        return self._get_relation(file, state) is Relation.REVISION

    def _may_be_revision(self, file: InputFile, state: WorkState) -> bool:
        return self._get_relation(file, state) is not Relation.UNRELATED

    def _classify_match(self, file: InputFile, state: WorkState) -> Relation:
        if state.source_sha256 == file.sha256:
            return Relation.REVISION
        if state.source_url != file.url:
            return Relation.UNCERTAIN
        return self._get_relation(file, state)

    def _is_renamed(self, file: InputFile, state: WorkState) -> bool:
        return fingerprints.is_distinctive(file.fingerprint) or self._is_source_missing(state)

    def _is_source_missing(self, state: WorkState) -> bool:
        """Whether an unmatched state's source was removed, or its path now has another text."""
        if state.source_url in self._input_urls:
            return True
        directory = self._open_directory(state.source_directory)
        try:
            return directory is not None and not directory.exists(state.source)
        except OSError:
            return False


def _open_directory(url: str) -> StorageDirectory | None:
    try:
        return StorageDirectory.from_location(url)
    except InputError:  # For example, this run has no credentials for it.
        return None
