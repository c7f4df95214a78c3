"""Excluding batch output from the input, when one directory contains the other."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

from deltos_services.batch.input_discovery import Work
from deltos_services.batch.job_state import IO_THREAD_COUNT, JobStateStore
from deltos_services.batch.storage import STATE_DIRECTORY, StorageDirectory


def find_generated_files(
    works: Sequence[Work], store: JobStateStore, output: StorageDirectory
) -> set[str]:
    """Return the names of the `works` that are batch output.

    These are the files that `store` records in `output`, by any path, and the files that another
    output directory inside the input has generated from this same input.
    """
    generated_urls = {
        _resolve_url(output, file) for state in store.states.values() for file in state.file_digests
    }
    names = {work.name for work in works}
    urls = {work.directory.get_url(work.name) for work in works}
    for directory in _find_nested_outputs(works):
        for state in JobStateStore(directory).states.values():
            if state.source in names or state.source_url in urls:
                generated_urls.update(_resolve_url(directory, file) for file in state.file_digests)
    return {
        work.name
        for work in works
        if _resolve_url(work.directory, work.relative_path) in generated_urls
    }


def _find_nested_outputs(works: Sequence[Work]) -> list[StorageDirectory]:
    subdirectories = {
        parent: StorageDirectory(work.directory.fs, work.directory.get_path(str(parent)))
        for work in works
        for parent in PurePosixPath(work.relative_path).parents[:-1]
    }.values()
    with ThreadPoolExecutor(IO_THREAD_COUNT) as pool:
        has_state = pool.map(lambda directory: directory.exists(STATE_DIRECTORY), subdirectories)
    return [
        directory
        for directory, is_output in zip(subdirectories, has_state, strict=True)
        if is_output
    ]


def _resolve_url(directory: StorageDirectory, name: str) -> str:
    return (
        os.path.realpath(directory.get_path(name))
        if directory.is_local
        else directory.get_url(name)
    )
