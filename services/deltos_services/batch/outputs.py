"""The paths of a work's output files, and their assembly from rendered chunks."""

import hashlib
import io
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import IO, Any, cast

from deltos_core.formats import oga, writers
from deltos_core.rendered_chunks import RenderedChunk
from deltos_services.batch.storage import StorageDirectory

PATH_TEMPLATES = {
    "conllu": ("", ".conllu"),
    "ud": ("ud/", ".conllu"),
    "oga": ("oga/", oga.SUFFIX),
    "paula": ("paula/", ""),
    "agdt": ("agdt/", ".xml"),
    "parquet": ("parquet/", ".parquet"),
    "json": ("json/", ".json"),
}
"""The prefix and suffix of a work's name in each format. A PAULA path is a directory."""
_PATH_PATTERNS = [
    re.compile(f"{prefix}([^/]+){re.escape(suffix) or '/.*'}")
    for prefix, suffix in PATH_TEMPLATES.values()
]


def get_output_path(name: str, format: str) -> str:
    return name.join(PATH_TEMPLATES[format])


def get_work_name(file: str) -> str | None:
    """Return the work name in `file` if its path matches an output template, or else None."""
    return next(
        (match[1] for pattern in _PATH_PATTERNS if (match := pattern.fullmatch(file))), None
    )


def has_current_paula_metadata(
    name: str, digests: Mapping[str, Sequence[str]], row: Mapping[str, str], years: Sequence[int]
) -> bool:
    """Whether the PAULA metadata layers among a work's file `digests` match its table `row`."""
    from deltos_core.formats import paula

    directory = get_output_path(name, "paula")
    fields = paula.build_work_metadata(row, years)
    expected = {
        f"{directory}/{layer}": [
            hashlib.sha256("".join(parts).encode(errors="replace")).hexdigest()
        ]
        for layer, parts in paula.generate_metadata_layers(fields)
    }
    other_layers = {f"{directory}/{layer}" for layer, _ in paula.generate_files(name, tuple, {})}
    return expected == {
        file: values
        for file, values in digests.items()
        if file.startswith(f"{directory}/") and file not in other_layers
    }


class Spool(AbstractContextManager["Spool"]):
    """Buffers a work's renderings in a temporary file, so that any length takes constant memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (Closed in __exit__.)
        self._offsets: dict[str, list[int]] = {}

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add_chunk(self, chunk: RenderedChunk) -> None:
        for format, rendering in chunk.renderings.items():
            self._offsets.setdefault(format, []).append(self._file.tell())
            self._file.write(rendering)

    def iter_renderings(self, format: str) -> Iterator[Any]:
        for offset in self._offsets[format]:
            self._file.seek(offset)
            yield pickle.load(self._file)


def stage_output(
    output: StorageDirectory,
    name: str,
    format: str,
    spool: Spool,
    row: Mapping[str, str],
    years: Sequence[int],
) -> dict[str, str]:
    """Write the work `name` in `format` to the staging directory, and return each file's SHA-256."""
    output_path = get_output_path(name, format)
    files: Iterable[tuple[str, Iterable[str]]]
    if format == "parquet":
        from deltos_core.formats import parquet

        with output.open_staging_file(output_path) as file:
            hashing_writer = _HashingWriter(file)
            parquet.write(cast(IO[bytes], hashing_writer), name, spool.iter_renderings(format))
        return {output_path: hashing_writer.sha256.hexdigest()}
    if format == "paula":
        from deltos_core.formats import paula

        layers = paula.generate_files(
            name, partial(spool.iter_renderings, format), paula.build_work_metadata(row, years)
        )
        files = ((f"{output_path}/{layer}", parts) for layer, parts in layers)
    else:
        renderings = spool.iter_renderings(format)
        files = [
            (output_path, writers.join_renderings(renderings, cast(writers.OutputFormat, format)))
        ]
    digests = {}
    for path, parts in files:
        with output.open_staging_file(path) as file:
            hashing_writer = _HashingWriter(file)
            with io.TextIOWrapper(
                io.BufferedWriter(hashing_writer), "utf-8", "replace", newline=""
            ) as text:
                text.writelines(parts)
        digests[path] = hashing_writer.sha256.hexdigest()
    return digests


class _HashingWriter(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.sha256 = file, hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.sha256.update(data)
        return self._file.write(data)
