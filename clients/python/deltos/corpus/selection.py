"""The choice of a repository's files to fetch, and of their names in the corpus directory."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from deltos.corpus.git_repository import TreeEntry
from deltos.corpus.sources import SOURCES, CorpusName
from deltos_core.corpus import catalog, glaux, metadata
from deltos_core.errors import InputError
from deltos_core.text import greek

_NOTICE_FILE_NAME = re.compile(r"(?:readme|licen[cs]e|copying|citation)(?:\.\w+)?", re.IGNORECASE)
# A hidden or parent directory, or a separator or drive on Windows.
_EXCLUDED_PATH = re.compile(r"(?:^|/)[./]|[\\:\x00-\x1f]")


class CorpusFile(NamedTuple):
    path: str
    """The destination, relative to the corpus directory."""
    blob_id: str
    cts_id: str | None
    """The work or text group that the file belongs to. None if it belongs to the whole corpus."""
    convert: Callable[[bytes], bytes] | None = None


def resolve_selectors(selectors: Iterable[str]) -> dict[str, set[str]]:
    """Map each author, title or URN in `selectors` to its text group or work identifiers."""
    ids_by_selector = {}
    for selector in selectors:
        name = greek.to_nfc(" ".join(selector.split()))
        cts_id = catalog.parse_cts_id(name) or glaux.get_work_id(name)
        ids_by_selector[selector] = {cts_id} if cts_id else catalog.find_cts_ids(name)
        if not ids_by_selector[selector]:
            raise InputError(
                f"{selector!r} is not an author or title in {catalog.CATALOG_PATH}: "
                "use a name from that table, or an identifier such as tlg0059 or tlg0059.tlg003"
            )
    return ids_by_selector


def select_files(
    name: CorpusName, entries: Sequence[TreeEntry], ids_by_selector: Mapping[str, set[str]]
) -> list[CorpusFile]:
    """Return the corpus' own files, and then those of the selected works, or of all if none is."""
    files = list(_iter_corpus_files(name, entries))
    work_files = [file for file in files if file.cts_id is not None]
    if not any(file.path.lower().endswith((".xml", ".conllu")) for file in work_files):
        raise InputError(f"the source has no XML files of {name}: specify a copy of that corpus")
    if ids_by_selector:
        selected = set[CorpusFile]()
        for selector, cts_ids in ids_by_selector.items():
            # A letter marks a part of a work, as in tlg0007.tlg051a.
            pattern = re.compile(
                rf"(?:{'|'.join(map(re.escape, cts_ids))})(?:\.\w+|(?<=\.tlg\d{{3}})[a-z])?"
            )
            matches = {file for file in work_files if pattern.fullmatch(file.cts_id or "")}
            if not matches:
                raise InputError(f"{name} has no text of {selector!r}: try another corpus")
            selected |= matches
        groups = {(file.cts_id or "").partition(".")[0] for file in selected}
        work_files = [file for file in work_files if file in selected or file.cts_id in groups]
    return [file for file in files if file.cts_id is None] + work_files


def _iter_corpus_files(name: CorpusName, entries: Sequence[TreeEntry]) -> Iterator[CorpusFile]:
    """Skip upstream's other directories, which hold drafts and second copies of the texts."""
    prefix = f"{SOURCES[name].text_directory}/"
    if not any(entry.path.startswith(prefix) for entry in entries):
        prefix = ""  # A mirror of the text directory alone.
    for path, blob_id in entries:
        if _EXCLUDED_PATH.search(path):
            continue
        if _NOTICE_FILE_NAME.fullmatch(path) or (name != "glaux" and path in metadata.FILE_NAMES):
            yield CorpusFile(path, blob_id, None)
        elif name == "glaux" and path == glaux.METADATA_FILE:
            yield CorpusFile(metadata.FILE_NAMES[0], blob_id, None, glaux.convert_metadata)
        elif path.startswith(prefix):
            relative_path = PurePosixPath(path.removeprefix(prefix))
            if name != "glaux":
                directory_id = catalog.parse_cts_id(".".join(relative_path.parts[:-1]))
                yield CorpusFile(
                    path, blob_id, directory_id or catalog.parse_cts_id(relative_path.stem)
                )
            elif relative_path.suffix == ".xml":
                work_id = glaux.get_work_id(relative_path.stem)
                destination = str(relative_path.with_suffix(".conllu"))
                yield CorpusFile(destination, blob_id, work_id, glaux.convert_work)
