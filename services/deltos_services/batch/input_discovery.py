"""Discovery and reading of the works in an input directory."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from deltos_core import rendered_chunks
from deltos_core.errors import InputError
from deltos_core.formats import readers
from deltos_core.passage import Passage
from deltos_services.batch.storage import StorageDirectory

_SURROGATE_ESCAPE = re.compile("[\udc80-\udcff]")
_CTS_FILE_STEM = re.compile(r"[a-z]+\d+\w*\.[a-z]+\d+\w*\.[\w-]+", re.ASCII)
_HIDDEN_PATH = re.compile(r"(?:^|/)(?:\.|__MACOSX/)")
_NON_TEXT_FILE_NAME = re.compile(
    r"(?:__cts__\.xml|(?:readme|licen[cs]e|copying|requirements)\.txt)", re.IGNORECASE
)


@dataclass(frozen=True)
class Work:
    """One input file."""

    directory: StorageDirectory
    relative_path: str
    size_bytes: int
    input_format: readers.InputFormat | None
    index: int = 0
    """The `text_index` of its chunks."""
    output_formats: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """`relative_path`, with any bytes that are not UTF-8 percent-encoded."""
        return _SURROGATE_ESCAPE.sub(
            lambda match: f"%{ord(match[0]) & 0xFF:02X}", self.relative_path
        )

    @property
    def metadata(self) -> dict[str, str]:
        """The URN in the file name, if any. Older editions have it nowhere else."""
        stem = PurePosixPath(self.name).stem
        return {"urn": f"urn:cts:greekLit:{stem}"} if _CTS_FILE_STEM.fullmatch(stem) else {}

    def iter_chunks(self) -> Iterator[rendered_chunks.Chunk]:
        return rendered_chunks.make_chunks(self.index, self._read_passages(), self.output_formats)

    def _read_passages(self) -> Iterator[Passage]:
        try:
            file = self.directory.open(self.relative_path)
        except OSError as error:
            raise InputError(
                f"cannot be read ({error.strerror or error}): check its path and permissions"
            ) from None
        with file:
            suffix = PurePosixPath(self.relative_path).suffix
            yield from readers.read_passages(file, self.input_format, suffix)


def find_works(
    source: StorageDirectory, output: StorageDirectory, input_format: readers.InputFormat | None
) -> tuple[list[Work], dict[str, str]]:
    """Return the works in `source`, a directory or one file, and each skipped file's reason."""
    source_url, output_url = source.get_url(), output.get_url()
    if source_url == output_url:
        raise InputError(
            "the input and the output are the same directory: specify another output directory"
        )
    if source.fs.isfile(source.root):
        parent, name = posixpath.split(source.root)
        size_bytes = source.fs.size(source.root)
        return [Work(replace(source, root=parent), name, size_bytes, input_format)], {}
    if not source.exists(""):
        raise InputError(f"{source_url} does not exist: specify a directory of texts")
    is_output_nested = output_url.startswith(f"{source_url}/")
    works, skipped = [], {}
    for name, size_bytes in sorted(source.list_file_sizes().items()):
        path = PurePosixPath(name)
        if _HIDDEN_PATH.search(name) or (
            is_output_nested and source.get_url(name).startswith(f"{output_url}/")
        ):
            continue
        if path.suffix.lower() in readers.SUFFIXES and not _NON_TEXT_FILE_NAME.fullmatch(path.name):
            works.append(Work(source, name, size_bytes, input_format))
        else:
            skipped[name] = "the file name does not indicate a text"
    if not works:
        raise InputError(
            f"{source_url} contains no texts: expected files that end in {', '.join(readers.SUFFIXES)}"
        )
    return works, skipped
