"""The bundled catalog of works: each one's author, title, dates and genre, by its CTS identifier.

A work identifier is the text group and the work of a CTS URN, such as tlg0059.tlg003.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import deltos_models
from deltos_core.formats.table import read_table

CATALOG_PATH = Path(deltos_models.__file__).with_name("works.tsv")
COLUMNS = ("urn", "author", "title", "start_date", "end_date", "genre")
_CTS_ID = re.compile(
    r"(?:urn:cts:\w+:)?([a-z]+\d+\w*(?:\.\w+)?)(?:[.:].*)?", re.ASCII | re.IGNORECASE
)


def parse_cts_id(urn: str) -> str:
    """Return the work identifier in `urn`, the text group if it names no work, or else ""."""
    return match[1].lower() if (match := _CTS_ID.fullmatch(urn)) else ""


@cache
def load_catalog() -> Mapping[str, Mapping[str, str]]:
    """Return the catalog's rows by work identifier."""
    return {parse_cts_id(row["urn"]): row for row in read_table(CATALOG_PATH).rows.values()}


def get_work_metadata(urn: str) -> dict[str, str]:
    """Return the known ones of `author`, `title`, `date` and `genre` for a work or its edition."""
    work_id = parse_cts_id(urn)
    if not work_id or not (row := load_catalog().get(work_id)):
        return {}
    date = format_year_range(int(row["start_date"]), int(row["end_date"]))
    cells = {"author": row["author"], "title": row["title"], "date": date, "genre": row["genre"]}
    return {column: cell for column, cell in cells.items() if cell}


def format_year_range(start: int, end: int) -> str:
    """Format years as `dates.parse_date` reads them, and so that a spreadsheet keeps them as text."""
    if start < 0 < end:
        return f"{-start} BCE-{end} CE"
    years = f"{abs(start)}" if start == end else f"{abs(start)}-{abs(end)}"
    return f"{years} {'BCE' if end < 0 else 'CE'}"


def find_cts_ids(name: str) -> set[str]:
    """Return the identifiers that `name` denotes: an author, a title, or a word of an author's name."""
    rows, key = load_catalog().items(), name.casefold()
    authors = {(work_id.partition(".")[0], row["author"].casefold()) for work_id, row in rows}
    return (
        {group for group, author in authors if author == key}
        or {work_id for work_id, row in rows if row["title"].casefold() == key}
        or {group for group, author in authors if key in re.findall(r"[\w-]+", author)}
    )
