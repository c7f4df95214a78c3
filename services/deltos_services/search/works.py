"""The works of a corpus: their files, their metadata, and the tests of a pattern's `global` item."""

import operator
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from deltos_core.corpus import conllu_files, dates, metadata
from deltos_core.errors import InputError
from deltos_core.formats import oga
from deltos_core.formats.table import Table, parse_integer
from deltos_core.senses import centuries
from deltos_core.senses.paths import check_local_path
from deltos_core.senses.snippet_source import unify_spellings
from deltos_services.search.database import Database
from deltos_services.search.pattern import FeatureTest
from deltos_services.search.suggestions import format_suggestions

_RUN_RECORD_FILE = "deltos-run.json"
_DATE_COLUMNS = ("date", "century")
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Works:
    """The CoNLL-U files of a directory, each joined with its metadata row if it has one."""

    def __init__(self, directory: Path) -> None:
        check_local_path(directory)
        directory = directory.resolve() if directory.is_dir() else directory
        files = conllu_files.find_conllu_files(directory)
        self._table, row_indices = Table("the corpus", [], {}), {}
        if metadata.find_metadata_files(path.name for path in directory.iterdir()):
            self._table = conllu_files.read_metadata_table(directory)
            row_indices = conllu_files.match_rows(self._table, files.values())
        files = _exclude_copies(directory, files, row_indices)
        self.paths = list(files)
        self.names = [name.replace(oga.SUFFIX, ".").rpartition(".")[0] for name in files.values()]
        self._row_indices = [row_indices.get(name) for name in files.values()]
        self._rows = [self._table.rows[index] if index else {} for index in self._row_indices]
        self.warnings = []
        unmatched = [name for name in files.values() if name not in row_indices]
        if unmatched and self._table.columns:
            self.warnings.append(
                f"{len(unmatched):,} of {len(files):,} works, such as {unmatched[0]}, have no row "
                f"in {Path(self._table.name).name}, and so no metadata"
            )

    @cached_property
    def columns(self) -> list[str]:
        has_dates = not {"date", "start_date"}.isdisjoint(self._table.columns)
        return list(dict.fromkeys(["work", *self._table.columns, *_DATE_COLUMNS * has_dates]))

    def get_title(self, work_index: int) -> str:
        return conllu_files.format_work_title(self._rows[work_index], self.names[work_index])

    def describe_missing_column(self, column: str) -> str:
        remedy = (
            f"use {', '.join(self.columns)[:300]}"
            if self._table.columns
            else f"use work, or add a {metadata.FILE_NAMES[0]} with the columns file and {column}"
        )
        return f"the corpus has no metadata column {column!r}: {remedy}"

    def get_values(self, column: str) -> list[str]:
        """Return each work's value in `column`, with "" for a missing one."""
        if numbers := self.get_numbers(column):
            format_number = centuries.format_century if column == "century" else str
            return ["" if number is None else format_number(number) for number in numbers]
        if column == "work" and column not in self._table.columns:
            return self.names
        return unify_spellings([row.get(column, "") for row in self._rows])

    def get_numbers(self, column: str) -> list[int | None] | None:
        """Return each work's middle year or century index, or None if `column` is not a date."""
        if column not in _DATE_COLUMNS or (column == "century" and column in self._table.columns):
            return None
        if column == "date":
            return self._years
        return [None if year is None else centuries.get_century(year) for year in self._years]

    @cached_property
    def _years(self) -> list[int | None]:
        years = metadata.parse_row_dates(self._table, filter(None, self._row_indices))
        return [years[index] if index else None for index in self._row_indices]

    def evaluate_test(self, test: FeatureTest, database: Database) -> list[bool]:
        """Return whether each work passes `test`. A missing value passes only `!column`."""
        column = test.name.lower()
        if column not in self.columns:
            raise test.position.make_error(self.describe_missing_column(test.name))
        values, numbers = self.get_values(column), self.get_numbers(column)
        if test.operator in ("defined", "undefined"):
            return [bool(value) == (test.operator == "defined") for value in values]
        if test.regex is not None:
            sql = "FROM unnest($values) AS t(value) WHERE regexp_full_match(value, $regex)"
            rows = database.run_query(sql, {"values": list(set(values)), "regex": test.regex})
            matched_values = {value for (value,) in rows}
            is_equal = [value in matched_values for value in values]
        elif numbers is not None:
            ranges = [_parse_range(column, value, test) for value in test.values]
            if compare := _OPERATORS.get(test.operator):
                bound = ranges[0][test.operator in ("<=", ">")]
                return [number is not None and compare(number, bound) for number in numbers]
            is_equal = [n is not None and any(a <= n <= b for a, b in ranges) for n in numbers]
        elif test.operator in _OPERATORS:
            raise test.position.make_error(
                f"{column} cannot be compared with {test.operator}: use = or <>"
            )
        else:
            keys = [value.casefold() for value in values]
            expected = {value.casefold(): value for value in test.values}
            is_equal = [key in expected for key in keys]
            self.warnings += (
                f"no work has the {column} {value!r}{format_suggestions(value, filter(None, values))}"
                for key, value in expected.items()
                if key not in keys
            )
        return [
            bool(value) and is_value_equal == (test.operator == "=")
            for value, is_value_equal in zip(values, is_equal, strict=True)
        ]


def _parse_range(column: str, value: str, test: FeatureTest) -> tuple[int, int]:
    """Return the first and last year or century index of `value`. Century -4 is the 4th BCE."""
    if column == "century" and (ordinal := parse_integer(value)):
        if abs(ordinal) > dates.MAX_YEAR // 100:
            raise test.position.make_error(f"{value} is not a century: use date for a year")
        return (ordinal - (ordinal > 0),) * 2
    try:
        start, end = dates.parse_date(value)
    except InputError as error:
        raise test.position.make_error(str(error)) from None
    if column == "century":
        return centuries.get_century(start), centuries.get_century(end)
    return start, end


def _exclude_copies(
    directory: Path, files: dict[Path, str], row_indices: Mapping[str, int]
) -> dict[Path, str]:
    """Exclude the other formats and the backups of works, which `deltos batch` puts in subdirectories.

    Outputs may be below `directory`, which then has no row for their works.
    """
    parents = {name.rpartition("/")[0] for name in files.values()}
    outputs = tuple(
        f"{parent}/".lstrip("/")
        for parent in parents | ({""} if row_indices else set())
        if (directory / parent / _RUN_RECORD_FILE).exists()
    )

    def is_copy(name: str) -> bool:
        prefix = max(filter(name.startswith, outputs), key=len, default=None)
        return prefix is not None and "/" in name.removeprefix(prefix)

    return {path: name for path, name in files.items() if name in row_indices or not is_copy(name)}
