"""Row-by-row parsing of a table, with all invalid rows reported in one error."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from deltos_core.errors import InputError
from deltos_core.formats.table import Table

_MAX_LISTED_CAUSES = 10
_MAX_LISTED_ROWS = 5


def parse_rows[T](
    table: Table, parse_row: Callable[[int], T], row_indices: Iterable[int]
) -> dict[int, T]:
    """Map each row index to `parse_row(row_index)`.

    Raises:
        InputError: `parse_row` raised it for some rows. Its messages must have the form
            "cause: remedy", so that rows can be grouped by cause.
    """
    values = {}
    rows_by_cause = defaultdict[str, list[int]](list)
    remedies: dict[str, None] = {}
    for row_index in sorted(set(row_indices)):
        try:
            values[row_index] = parse_row(row_index)
        except InputError as error:
            cause, _, remedy = str(error).rpartition(": ")
            rows_by_cause[cause].append(row_index)
            if len(rows_by_cause) <= _MAX_LISTED_CAUSES:
                remedies[remedy] = None
    if rows_by_cause:
        raise InputError(f"{table.name}, {_format_causes(rows_by_cause)}: {'; '.join(remedies)}")
    return values


def _format_causes(rows_by_cause: dict[str, list[int]]) -> str:
    groups = list(rows_by_cause.items())
    parts = [f"{_format_rows(rows)}: {cause}" for cause, rows in groups[:_MAX_LISTED_CAUSES]]
    if omitted_count := sum(len(rows) for _, rows in groups[_MAX_LISTED_CAUSES:]):
        parts.append(f"and {omitted_count} more")
    return "; ".join(parts)


def _format_rows(row_indices: list[int]) -> str:
    noun = "rows" if len(row_indices) > 1 else "row"
    text = f"{noun} {', '.join(map(str, row_indices[:_MAX_LISTED_ROWS]))}"
    omitted_count = len(row_indices) - _MAX_LISTED_ROWS
    return f"{text} and {omitted_count} more" if omitted_count > 0 else text
