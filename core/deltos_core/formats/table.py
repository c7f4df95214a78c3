"""TSV and CSV tables with a header row, as editors and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from deltos_core.errors import InputError
from deltos_core.formats.file_input import check_plain_text, open_source
from deltos_core.text import greek

MISSING_VALUES = ("", "_", "NA", "N/A", "n/a", "#N/A", "NaN", "nan")
"""The spellings of a missing value used by people, spreadsheets, R and pandas."""
_NUMBER = re.compile(r"[-+]?\d{1,9}(?:[.,]\d{1,20})?(?:[eE][-+]?\d{1,2})?")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_FORMULA = re.compile(r"'*(?!-\d+$)[=+@-]")


class Table(NamedTuple):
    name: str
    columns: list[str]
    """The column names, in lower case and with _ for a space."""
    rows: dict[int, dict[str, str]]
    """The rows by their 1-based row number, as a spreadsheet shows it."""

    def require_column(self, *names: str) -> str:
        """Return the first of `names` that is a column, or raise InputError."""
        for name in map(_normalize_column_name, names):
            if name in self.columns:
                return name
        raise InputError(
            f"{self.name} has no column {' or '.join(map(repr, names))}: add it. "
            f"Its columns are {', '.join(self.columns)[:300]}"
        )

    def make_row_error(self, row_number: int, message: object) -> InputError:
        return InputError(f"{self.name}, row {row_number}: {message}")


def read_table(source: Path | IO[bytes], name: str = "", keys: Collection[str] = ()) -> Table:
    """Read a table, with whichever of tab, comma and semicolon is most frequent in its header.

    Args:
        source: The path, or a binary file.
        name: The table's name in error messages. Defaults to the path.
        keys: The header is the first row with one of these columns, or else the first row.

    Raises:
        InputError: The table is unreadable, empty or malformed.
    """
    with open_source(source, name) as file:
        text = check_plain_text(io.TextIOWrapper(io.BytesIO(file.read()), "utf-8-sig").read())
        numbered_records = enumerate(_split_records(_blank_preamble(greek.to_nfc(text), keys)), 1)
        records = [
            (n, list(map(_normalize_cell, cells)))
            for n, cells in numbered_records
            if "".join(cells).strip()
        ]
        if not records:
            raise InputError("the table is empty: add a header row and data rows")
    table = Table(name or str(source), list(map(_normalize_column_name, records[0][1])), {})
    for column, count in Counter(filter(None, table.columns)).items():
        if count > 1:
            raise table.make_row_error(
                records[0][0], f"the column {column!r} appears twice: rename one"
            )
    column_count = len(table.columns)
    for row_number, cells in records[1:]:
        if any(cells[column_count:]):
            raise table.make_row_error(
                row_number,
                f"it has more cells than the header's {column_count}: "
                "put the header first, and name each column",
            )
        if cells != records[0][1]:  # Concatenated tables repeat their header.
            named_cells = zip(table.columns, cells + [""] * column_count, strict=False)
            table.rows[row_number] = {column: cell for column, cell in named_cells if column}
    return table._replace(columns=list(filter(None, table.columns)))


def parse_integer(cell: str) -> int | None:
    """Parse 4, 4.0, 4,00 or 4E+00, with any minus sign. Return None for a non-integer."""
    text = re.sub("^[−–]", "-", unicodedata.normalize("NFKC", cell))
    if not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() and abs(value) < 1e9 else None


def _blank_preamble(text: str, keys: Collection[str]) -> str:
    """Blank the lines above the header, which preserves the row numbers."""
    lines = text.split("\n")
    for line_index, line in enumerate(lines if keys else ()):
        if any(
            _normalize_column_name(cell.replace('"', "")) in keys
            for cell in re.split("[\t,;]", line)
        ):
            return "\n" * line_index + "\n".join(lines[line_index:])
    return text


def _split_records(text: str) -> list[list[str]]:
    header = text.lstrip("\n ").partition("\n")[0]
    delimiter = max("\t,;", key=header.count)
    split_lines = [line.split(delimiter) for line in text.split("\n")]
    # A file that a program wrote without quoting may have a lone quotation mark in a cell.
    if delimiter == "\t" and len({len(cells) for cells in split_lines if cells != [""]}) == 1:
        return [[_unquote_cell(cell) for cell in cells] for cells in split_lines]
    # The csv module's limit on a cell is process-wide, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    records: list[list[str]] = []
    try:
        records.extend(reader)
    except csv.Error:
        raise InputError(
            f"a quotation mark in row {len(records) + 1} is unclosed or misplaced: close it, and "
            "double any that is part of a cell"
        ) from None
    return records


def _unquote_cell(cell: str) -> str:
    match = _QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def _normalize_column_name(name: str) -> str:
    return "_".join(name.lower().split())


def _normalize_cell(text: str) -> str:
    text = " ".join(text.replace("\ufeff", "").split())
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def format_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Format `rows` as TSV. A cell that looks like a formula is escaped with an apostrophe."""
    output = io.StringIO()
    writer = csv.writer(output, delimiter="\t", lineterminator="\n")
    for cells in (columns, *([row.get(column, "") for column in columns] for row in rows)):
        texts = (" ".join(str(cell).split()) for cell in cells)
        writer.writerow(f"'{text}" if _FORMULA.match(text) else text for text in texts)
    return output.getvalue()
