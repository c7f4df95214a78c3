"""The fetch job: get the commit, then download, convert and write the selected files in batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import batched
from pathlib import Path

from deltos.corpus import git_repository, selection
from deltos.corpus.directory import CorpusDirectory, FetchState
from deltos.corpus.git_repository import GitRepository, MissingCommitError, redact_credentials
from deltos.corpus.report import FetchReport
from deltos.corpus.selection import CorpusFile
from deltos.corpus.sources import SOURCES, CorpusName
from deltos.parallel_annotation import get_cpu_count
from deltos_core.errors import InputError
from deltos_core.prefetch import map_with_prefetch
from deltos_core.process_pool import create_process_pool, manage_executor
from deltos_core.senses.fit import Progress

# Git cannot resume one download, so an interruption loses at most this many files.
_FILES_PER_DOWNLOAD = 100
_MAX_DEFAULT_WORKERS = 8
_MIN_PARALLEL_FILES = 4


def run_fetch(
    name: CorpusName,
    root: Path,
    source: str | None,
    selectors: Sequence[str],
    workers: int | None,
    on_progress: Callable[[Progress], object],
) -> FetchReport:
    """Implement `fetch_corpus`. Without `source`, a directory keeps the one that it was begun with."""
    git_repository.check_git_installed()
    url = None if source is None else git_repository.resolve_url(source)
    ids_by_selector = selection.resolve_selectors(selectors)
    directory, corpus = CorpusDirectory(root), SOURCES[name]
    with directory.acquire_lock():
        state = directory.load_state()
        if state and state.corpus != name:
            raise InputError(
                f"{root} contains {state.corpus}: specify another directory for {name}"
            )
        url = url or (state.source if state else corpus.url)
        repository = GitRepository(directory.git_directory, url)
        repository.initialize_repository()
        commit = _fetch_commit(repository, name, state, on_progress)
        files = selection.select_files(name, repository.list_files(), ids_by_selector)
        report = FetchReport(
            state.source if state else redact_credentials(url), commit, corpus.licence
        )
        directory.save_state(FetchState(name, report.source, commit))
        if commit != corpus.commit:
            report.warnings.append(
                f"{report.source} lacks the pinned commit {corpus.commit[:7]}, "
                f"so its default branch is used, at commit {commit[:7]}"
            )
        if report.source != redact_credentials(url):
            report.warnings.append(
                f"{root} stays at commit {commit[:7]} of {report.source}: "
                "for another version, specify a new directory"
            )
        worker_count = workers or min(get_cpu_count(), _MAX_DEFAULT_WORKERS)
        _write_files(repository, directory, files, worker_count, report, on_progress)
    if report.kept:
        suffix = f" ({len(report.kept)} files differ)" if len(report.kept) > 1 else ""
        report.warnings.append(
            f"{report.kept[0]} differs from the corpus' file and was kept{suffix}: "
            "to get the original, move yours and run again"
        )
    return report


def _fetch_commit(
    repository: GitRepository,
    name: CorpusName,
    state: FetchState | None,
    on_progress: Callable[[Progress], object],
) -> str:
    """Fetch the directory's commit, or else the pinned one, or else a mirror's default branch."""

    def report_size(size: str) -> None:
        on_progress(Progress(f"downloading, {size}", 0, 0))

    expected_commit = state.commit if state else SOURCES[name].commit
    if repository.get_commit() != expected_commit:
        on_progress(Progress("connecting", 0, 0))
        try:
            repository.fetch_commit(expected_commit, report_size)
        except MissingCommitError:
            if state or repository.url == SOURCES[name].url:
                raise MissingCommitError(
                    f"{redact_credentials(repository.url)} no longer has commit {expected_commit}: "
                    f"specify another source{', or a new directory' if state else ''}"
                ) from None
            repository.fetch_commit(repository.find_default_branch(), report_size)
    return repository.get_commit()


def _write_files(
    repository: GitRepository,
    directory: CorpusDirectory,
    files: Sequence[CorpusFile],
    worker_count: int,
    report: FetchReport,
    on_progress: Callable[[Progress], object],
) -> None:
    def report_progress(size: str = "") -> None:
        done = sum(map(len, (report.done, report.unchanged, report.kept, report.failed)))
        stage = f"{done:,} of {len(files):,} files" + (size and f", downloading, {size}")
        on_progress(Progress(stage, done, len(files)))

    pending = list[CorpusFile]()
    for file in files:
        if directory.is_current(file.path):
            report.unchanged.append(file.path)
        else:
            pending.append(file)
        report_progress()
    if sum(file.convert is not None for file in pending) < _MIN_PARALLEL_FILES:
        worker_count = 1
    downloaded = _download_files(repository, pending, report_progress)
    with closing(_generate_contents(repository, downloaded, worker_count)) as contents:
        for file, content in zip(pending, contents, strict=True):
            if isinstance(content, InputError):
                report.failed[file.path] = str(content)
            elif directory.add_file(file.path, content):
                report.done.append(file.path)
            elif directory.has_content(file.path, content):
                report.unchanged.append(file.path)
            else:
                report.kept.append(file.path)
            report_progress()


def _download_files(
    repository: GitRepository, files: Sequence[CorpusFile], on_received: Callable[[str], object]
) -> Iterator[CorpusFile]:
    """Yield each of `files` once its blob is in `repository`."""
    missing_blobs = repository.list_missing_blobs()
    for batch in batched(files, _FILES_PER_DOWNLOAD, strict=False):
        if blob_ids := missing_blobs.intersection(file.blob_id for file in batch):
            repository.fetch_blobs(sorted(blob_ids), on_received)
            missing_blobs -= blob_ids
        yield from batch


def _generate_contents(
    repository: GitRepository, files: Iterable[CorpusFile], worker_count: int
) -> Generator[bytes | InputError]:
    generate_content = partial(_generate_content, repository)
    if worker_count == 1:
        yield from map(generate_content, files)
        return
    with manage_executor(create_process_pool(worker_count)) as executor:
        yield from map_with_prefetch(executor, generate_content, files, 4 * worker_count)


def _generate_content(repository: GitRepository, file: CorpusFile) -> bytes | InputError:
    content = repository.read_blob(file.blob_id)
    try:
        return file.convert(content) if file.convert else content
    except InputError as error:
        return error
