"""The batch job: plan which works to annotate, then write their output crash-safely."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import count, groupby
from typing import NamedTuple

from deltos_core.corpus import metadata
from deltos_core.errors import ModelError
from deltos_core.formats import dropped_fields
from deltos_core.formats.tei import NoEditionError
from deltos_core.rendered_chunks import ChunkError, RenderedChunk
from deltos_services.batch import fingerprints, identity, job_state, nesting, outputs
from deltos_services.batch.input_discovery import Work
from deltos_services.batch.job_state import CacheKey, WorkState
from deltos_services.batch.metadata_table import MetadataTable
from deltos_services.batch.storage import StorageDirectory
from deltos_services.batch.text_comparison import Relation

_RUN_RECORD_FILE = "deltos-run.json"
WorkExecutor = Callable[[Sequence[Work]], Iterator[RenderedChunk | ChunkError]]
"""Annotates works, and yields their chunks in order."""


@dataclass
class BatchReport:
    """The progress or result of a run. Files are named by their paths relative to the input.

    Attributes:
        done: The files that this run annotated.
        unchanged: The files whose output was up to date.
        skipped: The files that are not Greek texts, each with the reason.
        failed: The files that could not be annotated, each with the error message.
        warnings: Warnings about texts, the metadata table and files moved to a backup.
        tokens: The number of tokens annotated.
        bytes_done: The number of input bytes processed, out of `bytes_due`.
        bytes_due: The total size of the files that need annotation.
    """

    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    tokens: int = 0
    bytes_done: int = 0
    bytes_due: int = 0


class _PendingWork(NamedTuple):
    work: Work
    state: WorkState
    cache_key: CacheKey
    relation: Relation


@dataclass
class BatchJob:
    output: StorageDirectory
    formats: Sequence[str]
    model_labels: dict[str, str]
    probabilities: bool
    report: BatchReport
    on_progress: Callable[[BatchReport], object]
    entities: bool = False

    def run(
        self, works: Sequence[Work], input_table: StorageDirectory | None, executor: WorkExecutor
    ) -> None:
        """Annotate the `works` whose output is missing or outdated, and update `report`."""
        with self.output.lock_directory() as self.output:
            self._store = job_state.JobStateStore(self.output)
            pending = self._plan_works(self._exclude_generated_files(works), input_table)
            pending_works = [item.work for item in pending]
            self.report.bytes_due = sum(work.size_bytes for work in pending_works)
            self.on_progress(self.report)
            chunks = executor(pending_works) if pending else iter(())
            for index, work_chunks in groupby(chunks, lambda chunk: chunk.text_index):
                self._process_chunks(pending[index], work_chunks)
                self.on_progress(self.report)
            self._save_table_and_run_record()

    def _exclude_generated_files(self, works: Sequence[Work]) -> list[Work]:
        generated = nesting.find_generated_files(works, self._store, self.output)
        self.report.skipped |= dict.fromkeys(sorted(generated), "it is the output of a batch")
        if len(generated) == len(works):
            self.report.warnings.append(
                f"the input contains only files generated in {self.output.get_url()}: "
                "to annotate them, name another output directory"
            )
        return [work for work in works if work.name not in generated]

    def _plan_works(
        self, works: Sequence[Work], input_table: StorageDirectory | None
    ) -> list[_PendingWork]:
        """Return the works that need annotation, and report the others as unchanged."""
        with ThreadPoolExecutor(job_state.IO_THREAD_COUNT) as pool:
            digests = pool.map(_compute_source_sha256, works)
            files = list(map(identity.InputFile, works, digests, strict=True))
            matches = identity.match_work_states(files, self._store)
            states = self._store.assign_states(works, [match.state for match in matches])
            list(pool.map(_update_fingerprint, states, files))
        self._table = MetadataTable(self.output, input_table, self._store.states.values(), states)
        self._warn_of_retained_works(states, files)
        pending: list[_PendingWork] = []
        for file, state, (stored, relation) in zip(files, states, matches, strict=True):
            # The formats of earlier runs are regenerated too, so that none becomes stale.
            state.formats = [
                f for f in outputs.PATH_TEMPLATES if f in self.formats or f in state.formats
            ]
            cache_key = CacheKey(
                sha256=file.sha256,
                models=self.model_labels,
                format=file.work.input_format,
                probabilities=self.probabilities,
                entities=self.entities,
                years=self._get_paula_years(state),
            )
            if stored and self._is_up_to_date(stored, state, cache_key):
                self.report.unchanged.append(file.work.name)
                if state != stored:
                    self._store.save(state)
            else:
                work = replace(file.work, index=len(pending), output_formats=tuple(state.formats))
                pending.append(_PendingWork(work, state, cache_key, relation))
        self._warn_of_identical_inputs(files, {item.work.name for item in pending})
        return pending

    def _is_up_to_date(self, stored: WorkState, state: WorkState, cache_key: CacheKey) -> bool:
        return (
            stored.cache_key == cache_key
            and stored.formats == state.formats
            # The suffix selects the reader.
            and posixpath.splitext(stored.source)[1] == posixpath.splitext(state.source)[1]
            and self._store.existing_files >= stored.file_digests.keys()
            and (
                "paula" not in state.formats
                or outputs.has_current_paula_metadata(
                    state.name, stored.file_digests, self._table.get_row(state), cache_key.years
                )
            )
        )

    def _warn_of_retained_works(
        self, states: Sequence[WorkState], files: Sequence[identity.InputFile]
    ) -> None:
        """Report output without an input file that shares a path or its content with one."""
        names = {state.name for state in states}
        new_urls = {state.source_url for state in states if state.name not in self._store.states}
        sources = {(file.work.directory.get_url(), file.sha256): file.work.name for file in files}
        for name, stored in self._store.states.items():
            if name in names or self._store.existing_files.isdisjoint(stored.file_digests):
                continue
            if stored.source_url in new_urls:
                self.report.warnings.append(
                    f"{stored.source} now contains an unrelated text, which is treated as a new "
                    f"work: the output named {name} is kept, so delete it if it is obsolete"
                )
            elif duplicate := sources.get((stored.source_directory, stored.source_sha256 or "-")):
                self.report.warnings.append(
                    f"the output named {name} duplicates that of {duplicate}: "
                    "delete its files to count the work once"
                )

    def _warn_of_identical_inputs(
        self, files: Sequence[identity.InputFile], pending_names: set[str]
    ) -> None:
        """Report identical files when one is annotated. Short texts can be equal by coincidence."""
        files_by_sha256 = defaultdict[str, list[identity.InputFile]](list)
        for file in files:
            files_by_sha256[file.sha256].append(file)
        for first, *copies in files_by_sha256.values():
            names = [file.work.name for file in (first, *copies)]
            if (
                copies
                and not pending_names.isdisjoint(names)
                and fingerprints.is_distinctive(first.parsed_fingerprint)
            ):
                suffix = f" ({len(copies) - 1} more copies)" if len(copies) > 1 else ""
                self.report.warnings.append(
                    f"{names[0]} and {names[1]} are identical{suffix}: each has its own output, "
                    "and a sense fit counts the text once"
                )

    def _get_paula_years(self, state: WorkState) -> list[int]:
        if "paula" not in state.formats:
            return []
        return metadata.parse_row_years(self._table.get_row(state))

    def _process_chunks(
        self, pending: _PendingWork, chunks: Iterable[RenderedChunk | ChunkError]
    ) -> None:
        """Spool one work's `chunks`, and write its files unless a chunk is an error."""
        work, state, cache_key, relation = pending
        dropped_field_names = set[str]()
        report = self.report
        final_bytes_done = report.bytes_done + work.size_bytes
        state.token_count, state.warnings, state.source_metadata = 0, [], work.metadata
        with outputs.Spool() as spool:
            for chunk in chunks:
                if isinstance(chunk, ChunkError):
                    is_skipped = isinstance(chunk.error, NoEditionError)
                    (report.skipped if is_skipped else report.failed)[work.name] = str(chunk.error)
                    break
                if chunk.models != self.model_labels:
                    raise ModelError(
                        f"a worker has the models {chunk.models}, expected {self.model_labels}: "
                        "install the same models on every node"
                    )
                spool.add_chunk(chunk)
                state.token_count += chunk.token_count
                state.source_metadata |= chunk.work_metadata
                state.warnings += chunk.warnings
                dropped_field_names |= chunk.dropped_field_names
                report.tokens += chunk.token_count
                report.bytes_done = min(report.bytes_done + chunk.byte_count, final_bytes_done)
                self.on_progress(report)
            else:
                # The URN is known only now, and the input table may use it as the row's key.
                cache_key.years = self._get_paula_years(state)
                if dropped_field_names:
                    warning = dropped_fields.format_warning(dropped_field_names, state.formats)
                    state.warnings.insert(0, warning)
                self._write_outputs(state, cache_key, spool, relation)
                report.done.append(work.name)
                if state.warnings:
                    first, *others = state.warnings
                    suffix = f" ({len(others)} more in {_RUN_RECORD_FILE})" if others else ""
                    report.warnings.append(f"{work.name}: {first}{suffix}")
        report.bytes_done = final_bytes_done

    def _write_outputs(
        self, state: WorkState, cache_key: CacheKey, spool: outputs.Spool, relation: Relation
    ) -> None:
        """Stage and commit one work's files.

        After a crash at any point, the stored state has the digest of every generated file that
        exists, and the new cache key only if all of the files were committed.
        """
        row, digests = self._table.get_row(state), dict[str, str]()
        for format in state.formats:
            digests |= outputs.stage_output(
                self.output, state.name, format, spool, row, cache_key.years
            )
        # A file whose generated content is unchanged stays as it is, with any edits.
        outdated = [
            file
            for file in sorted(state.file_digests.keys() | digests.keys())
            if state.file_digests.get(file) != [digests.get(file)] or not self.output.exists(file)
        ]
        needs_backup = relation in (Relation.TYPO, Relation.UNCERTAIN)
        if needs_backup and (previous_row := self._table.format_current_row(state)):
            backup = self._find_backup_name(f"{state.name}.tsv", "replaced")
            self.output.write_text(backup, [previous_row])
        if relation is Relation.UNCERTAIN:
            self.report.warnings.append(
                f"{state.source} is treated as a revision of "
                f"{self._store.states[state.name].source_url}, whose output and row are now in "
                "replaced/: if it is another text, correct its row in metadata.tsv"
            )
        for file in filter(self.output.exists, outdated):
            generated_digests = (*state.file_digests.get(file, ()), digests.get(file))
            if self.output.compute_sha256(file) not in generated_digests:
                backup = self._move_to_backup(file, "edited")
                self.report.warnings.append(f"{file} had been edited, and is now at {backup}")
            elif needs_backup:
                self._move_to_backup(file, "replaced")
            elif file.startswith(f"{outputs.get_output_path(state.name, 'paula')}/"):
                self.output.remove_file(file)  # Layers of two versions must never be mixed.
        old_and_new = {
            file: list(dict.fromkeys([*state.file_digests.get(file, ()), digest]))
            for file, digest in digests.items()
        }
        self._store.save(state.model_copy(update={"cache_key": None, "file_digests": old_and_new}))
        self._commit_files(state, [file for file in outdated if file in digests])
        final = {file: [digest] for file, digest in digests.items()}
        self._store.save(state.model_copy(update={"cache_key": cache_key, "file_digests": final}))

    def _commit_files(self, state: WorkState, files: Sequence[str]) -> None:
        """Commit staged `files`. An existing PAULA directory may contain the user's files too."""
        directory = outputs.get_output_path(state.name, "paula")
        if "paula" in state.formats and not self.output.exists(directory):
            files = [*(file for file in files if not file.startswith(f"{directory}/")), directory]
        for file in files:
            self.output.commit_staged(file)

    def _move_to_backup(self, file: str, directory: str) -> str:
        """Move `file` to an unused name under `directory`, and return that name."""
        backup = self._find_backup_name(file, directory)
        self.output.move_path(file, backup)
        return backup

    def _find_backup_name(self, file: str, directory: str) -> str:
        names = (f"{directory}/{file}.{suffix}" for suffix in count(1))
        return next(name for name in names if not self.output.exists(name))

    def _save_table_and_run_record(self) -> None:
        completed = {
            name: state for name, state in sorted(self._store.states.items()) if state.cache_key
        }
        self.report.warnings += self._table.save(completed.values())
        record = {
            "format_version": job_state.FORMAT_VERSION,
            "deltos": version("deltos"),
            "models": self.model_labels,
            "works": {
                name: state.model_dump(
                    include={"source", "cache_key", "formats", "token_count", "warnings"}
                )
                for name, state in completed.items()
            },
            "skipped": dict(sorted(self.report.skipped.items())),
            "failed": self.report.failed,
        }
        path = _RUN_RECORD_FILE
        if self.output.exists(path) and not _is_run_record(self.output.read_bytes(path)):
            backup = self._move_to_backup(path, "edited")
            self.report.warnings.append(f"{path} was not a run record, and is now at {backup}")
        self.output.write_text(path, [json.dumps(record, ensure_ascii=False, indent=1), "\n"])


def _is_run_record(data: bytes) -> bool:
    try:
        return {"format_version", "deltos", "works"} <= set(json.loads(data))
    except ValueError, TypeError:
        return False


def _update_fingerprint(state: WorkState, file: identity.InputFile) -> None:
    if state.fingerprint is None or state.source_sha256 != file.sha256:
        state.fingerprint = file.fingerprint


def _compute_source_sha256(work: Work) -> str:
    try:
        return work.directory.compute_sha256(work.relative_path)
    except OSError:  # The reader reports the error.
        return ""
