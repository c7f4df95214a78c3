"""The cache of indexes, with one current index for each corpus directory."""

import json
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from deltos_core.corpus import index_cache
from deltos_core.senses.fit import Progress
from deltos_services.search.manifest import Manifest

_INDEX_VERSION = 2
_MANIFEST_FILE, _SIZES_FILE = "manifest.json", "sizes.json"
_BUILD_PREFIX = "building-"
_ABANDONED_BUILD_SECONDS = 3600
_build_lock = threading.Lock()


class Index(NamedTuple):
    directory: Path
    manifest: Manifest

    def get_path(self, file_name: str) -> str:
        return str(self.directory / file_name)


@contextmanager
def open_index(
    corpus_directory: Path, paths: Sequence[Path], progress: Callable[[Progress], object]
) -> Iterator[Index]:
    """Yield the index of the files `paths`, after building it if it is missing or outdated."""
    cache_directory = index_cache.get_cache_path(corpus_directory, ".search")
    directory = cache_directory / index_cache.compute_fingerprint(_INDEX_VERSION, paths)
    if index := _load_index(directory):
        yield index
        return
    try:
        index_cache.create_cache_directory()
        cache_directory.mkdir(mode=0o700, exist_ok=True)
        build_directory = tempfile.TemporaryDirectory(prefix=_BUILD_PREFIX, dir=cache_directory)
    except OSError:  # Without a writable home directory, each call builds a temporary index.
        with tempfile.TemporaryDirectory() as temporary_directory:
            yield _write_index(paths, Path(temporary_directory), progress)
        return
    with build_directory, _build_lock:
        if not (index := _load_index(directory)):
            manifest = _write_index(paths, Path(build_directory.name), progress).manifest
            _publish_index(Path(build_directory.name), directory)
            index = Index(directory, manifest)
    yield index


def _load_index(directory: Path) -> Index | None:
    """Return the index in `directory`, or None if one of its files is missing or truncated."""
    with suppress(OSError, ValueError, TypeError):
        if json.loads((directory / _SIZES_FILE).read_text()) == _get_file_sizes(directory):
            return Index(directory, Manifest.from_json((directory / _MANIFEST_FILE).read_text()))
    return None


def _write_index(
    paths: Sequence[Path], directory: Path, progress: Callable[[Progress], object]
) -> Index:
    from deltos_services.search.index_builder import build_index  # A query needs no numpy.

    manifest = build_index(paths, directory, progress)
    (directory / _MANIFEST_FILE).write_text(manifest.to_json())
    (directory / _SIZES_FILE).write_text(json.dumps(_get_file_sizes(directory)))
    return Index(directory, manifest)


def _get_file_sizes(directory: Path) -> dict[str, int]:
    return {p.name: p.stat().st_size for p in directory.iterdir() if p.name != _SIZES_FILE}


def _publish_index(build_directory: Path, directory: Path) -> None:
    """Rename `build_directory` to `directory`, and delete the corpus' outdated indexes."""
    for path in directory.parent.iterdir():
        with suppress(OSError):
            if path.name.startswith(_BUILD_PREFIX):
                is_outdated = time.time() - path.stat().st_mtime > _ABANDONED_BUILD_SECONDS
            else:
                is_outdated = path != directory or not _load_index(path)
            if is_outdated and path != build_directory:
                shutil.rmtree(path)
    try:
        build_directory.rename(directory)
    except OSError:
        if not _load_index(directory):  # Otherwise, another process has published the same index.
            raise
