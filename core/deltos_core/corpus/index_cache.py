"""The location and the fingerprint of a corpus' cached index."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from deltos_core.config_directory import get_config_directory


def get_cache_path(directory: Path, suffix: str) -> Path:
    """Return the path of the index of the corpus in `directory`. `suffix` names the index type."""
    return get_config_directory() / "indexes" / f"{_compute_digest(directory.resolve())}{suffix}"


def create_cache_directory() -> None:
    """Create the parent directory of all cache paths, or raise OSError."""
    get_config_directory().mkdir(mode=0o700, exist_ok=True)
    (get_config_directory() / "indexes").mkdir(exist_ok=True)


def compute_fingerprint(version: int, paths: Iterable[Path]) -> str:
    """Return a digest that changes with `version`, and whenever one of `paths` is modified."""
    stats = ((path, path.stat()) for path in paths)
    file_stats = [(str(path), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats]
    return _compute_digest((version, file_stats))


def _compute_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
