"""Snippet extraction from a table with one row per snippet."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from deltos_core.corpus import row_parsing
from deltos_core.corpus.dates import compute_middle_year, parse_date
from deltos_core.errors import InputError
from deltos_core.formats.table import MISSING_VALUES, Table, parse_integer, read_table
from deltos_core.senses import centuries
from deltos_core.senses.paths import check_local_path
from deltos_core.senses.snippet_source import SnippetSource, unify_spellings
from deltos_core.senses.snippets import Snippets

_CONTEXT_WORD = re.compile(r"[^\s,;]+")
_TOTALS_LABEL = re.compile(r"(?:grand |sub)?(?:totals?|sum)\b", re.IGNORECASE)
_CATEGORICAL_COLUMNS = ("genre_group", "genre", "sense")
_MIN_EPOCH_AGREEMENT = 0.9
_FALSE_VALUES = ("false", "f", "no", "n")


def read_snippet_table(path: Path) -> Table:
    """Read a table, unifying the spellings of genres and senses, and a false `scored` to "0"."""
    check_local_path(path)
    table = read_table(path, keys=["snippet_id"])
    for column in set(_CATEGORICAL_COLUMNS).intersection(table.columns):
        values = unify_spellings([row[column] for row in table.rows.values()])
        for row, value in zip(table.rows.values(), values, strict=True):
            row[column] = value
    for row in table.rows.values():
        if parse_integer(scored := row.get("scored", "")) == 0 or scored.lower() in _FALSE_VALUES:
            row["scored"] = "0"
    return table


def extract_snippets(table: Table, lemma: str, genre_column: str | None = None) -> SnippetSource:
    """Convert each row to a snippet. `genre_column` defaults to "genre_group", or else "genre"."""
    table.require_column("snippet_id")
    table.require_column("context_lemmas")
    genre_columns = [genre_column] if genre_column else ["genre_group", "genre"]
    genre_column = table.require_column(*genre_columns)
    _validate_rows(table, genre_column)
    rows = list(table.rows.values())
    times, epoch = _parse_periods(table)
    contexts = (_CONTEXT_WORD.findall(row["context_lemmas"]) for row in rows)
    snippets = Snippets.from_contexts(
        lemma,
        ((words[: len(words) // 2], words[len(words) // 2 :]) for words in contexts),
        times,
        unify_spellings([row[genre_column] for row in rows]),
    )
    snippets.epoch = epoch
    return SnippetSource(
        snippets,
        [row["snippet_id"] for row in rows],
        [row.get("author", "") for row in rows],
        lambda indices: [_quote_row(rows[index]) for index in indices],
        [_compute_context_digest(row["context_lemmas"]) for row in rows],
    )


def _compute_context_digest(context_lemmas: str) -> str:
    return f"{zlib.crc32(' '.join(_CONTEXT_WORD.findall(context_lemmas)).encode()):08x}"


def _validate_rows(table: Table, genre_column: str) -> None:
    seen_ids = {""}

    def validate_row(row_index: int) -> None:
        row = table.rows[row_index]
        if (snippet_id := row["snippet_id"]) in seen_ids:
            raise InputError("its snippet_id is empty or a duplicate: give it a unique id")
        seen_ids.add(snippet_id)
        if not (row["context_lemmas"] or row[genre_column]):
            raise InputError(f"it has no context_lemmas and no {genre_column}: delete it")
        if not row["context_lemmas"] and _TOTALS_LABEL.match(snippet_id):
            raise InputError("it is a row of totals: delete it")

    row_parsing.parse_rows(table, validate_row, table.rows)


def _quote_row(row: Mapping[str, str]) -> tuple[str, str]:
    lemmas = " ".join(word for word in row["context_lemmas"].split() if word != "_")
    citation = ", ".join(filter(None, map(row.get, ("author", "work", "location"))))
    return row.get("sentence") or lemmas, citation


def _parse_periods(table: Table) -> tuple[list[int], int | None]:
    """Return each row's period, and the century index of period 0 if the periods are centuries."""
    has_time_column = table.require_column("time", "date") == "time"

    def parse_time_and_year(row_index: int) -> tuple[int, int | None]:
        row = table.rows[row_index]
        date = row.get("date", "")
        year = None if date in MISSING_VALUES else compute_middle_year(parse_date(date))
        if has_time_column:
            return _parse_time(row["time"]), year
        if year is None:
            raise InputError("it has no date: add a date, or delete the row")
        return centuries.get_century(year), year

    pairs = row_parsing.parse_rows(table, parse_time_and_year, table.rows).values()
    times = [time for time, _ in pairs]
    if not has_time_column:
        return times, 0
    dated_pairs = [(time, year) for time, year in pairs if year is not None]
    # A table's centuries may start at the year 100 or at the year 101.
    for to_century in (lambda year: year // 100, centuries.get_century):
        epoch_counts = Counter(to_century(year) - time for time, year in dated_pairs)
        for epoch, count in epoch_counts.most_common(1):
            if count >= _MIN_EPOCH_AGREEMENT * len(times):
                return times, epoch
    return times, None


def _parse_time(text: str) -> int:
    if (time := parse_integer(text)) is not None:
        return time
    raise InputError(f"the time {text[:40]!r} is not an integer: number the periods 1, 2, 3")
