"""The SDK's entry point for downloading a corpus."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from deltos import progress_bars
from deltos.corpus.report import FetchReport
from deltos.corpus.sources import SOURCES, CorpusName
from deltos_core.errors import InputError, check_choice
from deltos_core.senses.fit import Progress


def fetch_corpus(
    name: CorpusName,
    directory: str | os.PathLike[str],
    *,
    source: str | os.PathLike[str] | None = None,
    only: str | Iterable[str] = (),
    workers: int | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> FetchReport:
    """Download a corpus with git, at a pinned commit. No existing file is replaced or deleted.

    Args:
        name: "perseus" or "first1k" for TEI editions, or "glaux" for annotated CoNLL-U.
        directory: The local directory to fill. A second call resumes, or adds works.
        source: The URL or path of another git remote. If it lacks the pinned commit, its default
            branch is fetched, with a warning.
        only: Authors, titles or URNs, such as "Plato" or "tlg0059.tlg003". By default, all works.
        workers: The number of processes that convert GLAUx. By default, one for each CPU, up to 8.
        progress: Called after each update. Replaces a notebook's progress bar.

    Returns:
        The report. A file that cannot be converted is listed in its `failed`, and raises nothing.

    Raises:
        InputError: An argument is invalid, `only` matches no text, or `directory` has another corpus.
        DeltosError: Git is missing, or the download failed. A second call resumes.
    """
    from deltos.corpus import job  # The XML reader and subprocess are slow to import.

    check_choice("corpus", name, SOURCES)
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}: it must be at least 1")
    if "://" in os.fspath(directory):
        raise InputError(f"directory {directory} is a URL: specify a local directory")
    with progress_bars.show_progress(Progress("connecting", 0, 0), not progress) as update_progress:
        return job.run_fetch(
            name,
            Path(directory),
            None if source is None else os.fspath(source),
            [only] if isinstance(only, str) else list(only),
            workers,
            progress or update_progress,
        )
