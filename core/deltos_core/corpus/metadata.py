"""A corpus' metadata table, which has one row per work."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from deltos_core.corpus import row_parsing
from deltos_core.corpus.dates import compute_middle_year, parse_date
from deltos_core.errors import InputError
from deltos_core.formats.table import MISSING_VALUES, Table

FILE_NAMES = ("metadata.tsv", "metadata.csv")
KEY_COLUMNS = ("file", "id", "urn", "cts_urn")
_TEXT_SUFFIXES = (".conllu", ".conll", ".xml", ".tei", ".txt")


def find_metadata_files(file_names: Iterable[str]) -> list[str]:
    """Return the `file_names` that match `FILE_NAMES` case-insensitively, in that order."""
    matches = [name for name in sorted(file_names, reverse=True) if name.lower() in FILE_NAMES]
    return sorted(matches, key=lambda name: FILE_NAMES.index(name.lower()))


def parse_row_dates(table: Table, row_indices: Iterable[int]) -> dict[int, int | None]:
    """Map each row index to the middle year of its `date`, or of `start_date` and `end_date`."""
    return row_parsing.parse_rows(
        table, lambda row_index: _parse_middle_year(table.rows[row_index]), row_indices
    )


def parse_row_year(table: Table, row_index: int) -> int | None:
    """Return one row's middle year. If its date is invalid, the error lists all invalid dates."""
    try:
        return _parse_middle_year(table.rows[row_index])
    except InputError:
        return parse_row_dates(table, table.rows)[row_index]


def _parse_middle_year(row: Mapping[str, str]) -> int | None:
    return compute_middle_year(years) if (years := parse_row_years(row)) else None


def parse_row_years(row: Mapping[str, str]) -> list[int]:
    """Return the distinct bounds of a row's date in ascending order: none, one or two years."""
    columns = ("start_date", "end_date") if row.get("date", "") in MISSING_VALUES else ("date",)
    cells = [row[column] for column in columns if row.get(column, "") not in MISSING_VALUES]
    return sorted(set(parse_date(*cells))) if cells else []


def index_rows_by_name(table: Table) -> dict[str, int]:
    """Map the normalized work name in each row's key column to its row index."""
    key_column = table.require_column(*KEY_COLUMNS)
    row_indices: dict[str, int] = {}

    def add_row(row_index: int) -> None:
        row = table.rows[row_index]
        if not row[key_column]:
            return
        first_index = row_indices.setdefault(_normalize_name(row[key_column]), row_index)
        if table.rows[first_index] != row:
            raise InputError(f"row {first_index} has the same {key_column}: keep one of them")

    row_parsing.parse_rows(table, add_row, table.rows)
    return row_indices


def find_row_index(row_indices: Mapping[str, int], names: Iterable[str]) -> int | None:
    """Look up the first of a work's `names` that has a row. Pass the most specific name first."""
    keys = map(_normalize_name, names)
    return next((row_indices[key] for key in keys if key in row_indices), None)


def _normalize_name(name: str) -> str:
    if not name:
        return ""
    path = PurePosixPath(name.replace("\\", "/"))
    return str(path.with_suffix("") if path.suffix.lower() in _TEXT_SUFFIXES else path)
