"""The CoNLL-U files of a corpus directory, their metadata rows, and their citations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from deltos_core.corpus import metadata
from deltos_core.errors import InputError
from deltos_core.formats.table import Table, read_table
from deltos_core.text import greek

# The sentence metadata keys that can serve as a citation, in order of preference.
_CITATION_TEMPLATES = {"subdoc": "{}", "line": "{}", "div": "{}", "sent_id": "sentence {}"}


def find_conllu_files(directory: Path) -> dict[Path, str]:
    """Map each CoNLL-U file that is not hidden to its normalized relative path."""
    if not directory.is_dir():
        raise InputError(
            f"{directory} is not a directory: give a directory with .conllu files and metadata.tsv"
        )
    names = {
        path: greek.to_nfc("/".join(path.parts[len(directory.parts) :]))
        for path in sorted(directory.rglob("*"))
        if path.suffix.lower() == ".conllu"
    }
    if visible := {path: name for path, name in names.items() if "/." not in f"/{name}"}:
        return visible
    raise InputError(f"{directory} has no .conllu files: annotate texts with `deltos batch`")


def read_metadata_table(directory: Path) -> Table:
    file_names = metadata.find_metadata_files(path.name for path in directory.iterdir())
    if len(file_names) != 1:
        raise InputError(
            f"{directory} has {len(file_names)} metadata tables: provide exactly one, "
            f"{' or '.join(metadata.FILE_NAMES)}, with the columns file, date and genre"
        )
    return read_table(directory / file_names[0], keys=metadata.KEY_COLUMNS)


def match_rows(table: Table, paths: Iterable[str]) -> dict[str, int]:
    """Map relative paths to row indices of `table`, by path or else by an unambiguous file name.

    A row that matches a path is never also matched by file name, so that no work counts twice.
    """
    rows_by_name = metadata.index_rows_by_name(table)
    row_indices: dict[str, int] = {}
    name_matches: defaultdict[int, list[str]] = defaultdict(list)
    for path in paths:
        if row_index := metadata.find_row_index(rows_by_name, [path]):
            row_indices[path] = row_index
        elif row_index := metadata.find_row_index(rows_by_name, [path.rpartition("/")[2]]):
            name_matches[row_index].append(path)
    for row_index in sorted(name_matches.keys() - row_indices.values()):
        first_path, *other_paths = name_matches[row_index]
        if other_paths:
            raise table.make_row_error(
                row_index,
                f"it matches both {first_path} and {other_paths[0]}: give each file's path",
            )
        row_indices[first_path] = row_index
    return row_indices


def format_work_title(row: Mapping[str, str], work_name: str) -> str:
    """Return the author and title in a work's metadata `row`, or else `work_name`."""
    return ", ".join(filter(None, map(row.get, ("author", "title")))) or work_name


def format_sentence_reference(comments: Mapping[str, str]) -> str:
    """Return the location in its work that a sentence's `comments` give, or an empty string."""
    for key, template in _CITATION_TEMPLATES.items():
        if value := comments.get(key):
            return template.format(value)
    return ""
