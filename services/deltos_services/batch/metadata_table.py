"""The output's metadata.tsv: a row for each work, joined with the user's table."""

import io
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence

from deltos_core.corpus import catalog, metadata
from deltos_core.errors import InputError
from deltos_core.formats import table
from deltos_core.text import greek
from deltos_services.batch import outputs
from deltos_services.batch.job_state import WorkState
from deltos_services.batch.provenance import (
    Cells,
    InputCell,
    RowProvenance,
    load_provenance,
    merge_cells,
    save_provenance,
)
from deltos_services.batch.storage import StorageDirectory

_TABLE_FILE = metadata.FILE_NAMES[0]
_COLUMNS = ("file", "source", "urn", "author", "title", "date", "genre", "tokens")
_DATE_COLUMNS = ("date", "start_date", "end_date")


class MetadataTable:
    """A cell follows the input table, the TEI header or else the catalog, until the user edits it."""

    def __init__(
        self,
        output: StorageDirectory,
        input_table: StorageDirectory | None,
        stored_states: Iterable[WorkState],
        input_states: Sequence[WorkState],
    ) -> None:
        """Read both tables, so that an error is raised before any work is annotated.

        Args:
            output: The output directory.
            input_table: The input table, if there is one.
            stored_states: The work states before this run.
            input_states: The states of this run's input files.
        """
        if input_table and not input_table.exists(""):
            raise InputError(
                f"{input_table.get_url()} does not exist: specify an existing metadata table"
            )
        if input_table and input_table.get_url() == output.get_url(_TABLE_FILE):
            input_table = None
        self._output = output
        self._input_table = (
            _read_table(input_table, "", metadata.KEY_COLUMNS) if input_table else None
        )
        self._key_column = (
            self._input_table.require_column(*metadata.KEY_COLUMNS) if self._input_table else ""
        )
        self._row_indices = (
            metadata.index_rows_by_name(self._input_table) if self._input_table else {}
        )
        self._used_rows: set[int] = set()
        self._current_rows = self._read_output_rows()
        self._input_names = {state.name for state in input_states}
        self._input_directories = {state.source_directory for state in input_states}
        self._claimed_rows = {
            metadata.find_row_index(self._row_indices, _list_paths(s)) for s in input_states
        }
        provenance = load_provenance(output)
        if provenance is None:
            # Deltos 0.1.0 recorded only the header fields, which this run may replace.
            provenance = {s.name: RowProvenance(bases=[s.source_metadata]) for s in stored_states}
            save_provenance(output, provenance)
        self._provenance = provenance

    def get_row(self, state: WorkState) -> dict[str, str]:
        return self._merge_row(state)[0]

    def format_current_row(self, state: WorkState) -> str:
        """Return the work's row before this run as a table, or "" if it has no row."""
        row = self._current_rows.get(state.name)
        return table.format_table(list(row), [row]) if row else ""

    def save(self, states: Iterable[WorkState]) -> list[str]:
        """Merge the rows of `states` into the table, write it, and return warnings."""
        self._current_rows = (
            self._read_output_rows()
        )  # The user may have added dates during the run.
        rows, warnings = dict(self._current_rows), list[str]()
        pending, final = dict(self._provenance), dict(self._provenance)
        cleared_cells: dict[str, Cells] = {}
        for state in states:
            rows[state.name], updated, conflicts = self._merge_row(state)
            if cells := self._find_cleared_cells(state, rows[state.name]):
                cleared_cells[state.source] = cells
            bases = self._provenance.get(state.name, RowProvenance()).bases
            pending[state.name] = updated.model_copy(update={"bases": bases + updated.bases})
            final[state.name] = updated
            warnings += (
                f"{_TABLE_FILE}: kept the edited {column} {rows[state.name][column]!r} "
                f"of {_get_primary_file(state)}, "
                f"although its source now has {updated.bases[0].get(column, '')!r}"
                for column in conflicts
            )
        sorted_rows = [rows[name] for name in sorted(rows)]
        columns = [*_COLUMNS, *(column for row in sorted_rows for column in row)]
        # After a crash between these writes, neither an old nor a new value counts as an edit.
        save_provenance(self._output, pending)
        self._output.write_text(
            _TABLE_FILE, [table.format_table(list(dict.fromkeys(columns)), sorted_rows)]
        )
        save_provenance(self._output, final)
        return [*warnings, *self._iter_unmatched_warnings(cleared_cells)]

    def _find_cleared_cells(self, state: WorkState, merged_row: Cells) -> Cells:
        """Return the cells that a work loses because the input table no longer has its row."""
        previous = self._provenance.get(state.name, RowProvenance())
        if self._input_table is None or self._find_input_row(state, previous.input_key):
            return {}
        current_row = self._current_rows.get(state.name, {})
        return {
            column: current_row[column]
            for column in previous.input_cells
            if current_row.get(column) and current_row[column] != merged_row.get(column)
        }

    def _iter_unmatched_warnings(self, cleared_cells: dict[str, Cells]) -> Iterator[str]:
        """Report the input rows without a work, and `cleared_cells`, which is keyed by source."""
        if (input_table := self._input_table) is None:
            return
        if unused_rows := sorted(input_table.rows.keys() - self._used_rows):
            key = input_table.rows[unused_rows[0]][self._key_column]
            suffix = f" ({len(unused_rows)} rows match none)" if len(unused_rows) > 1 else ""
            yield f"{input_table.name}, row {unused_rows[0]}: {key[:200]!r} matches no work{suffix}"
        if cleared_cells:
            source, cells = next(iter(cleared_cells.items()))
            values = ", ".join(f"{column} {value!r}" for column, value in cells.items())
            suffix = f" ({len(cleared_cells)} works lose cells)" if len(cleared_cells) > 1 else ""
            yield (
                f"{input_table.name} no longer has a row for {source}, which loses its {values}"
                f"{suffix}: restore the row to keep its cells"
            )

    def _merge_row(self, state: WorkState) -> tuple[Cells, RowProvenance, list[str]]:
        """Return the work's row, its new provenance, and the columns with a merge conflict."""
        previous = self._provenance.get(state.name, RowProvenance())
        updated = self._apply_input_table(state, previous)
        incoming = state.source_metadata | {
            column: c.value for column, c in updated.input_cells.items() if c.value
        }
        current = self._current_rows.get(state.name, {})
        row, _ = merge_cells(previous.bases, current, incoming)
        defaults = _get_catalog_cells(row, {*updated.input_cells, *filter(incoming.get, incoming)})
        incoming |= defaults
        row, conflicts = merge_cells(previous.bases, current, incoming)
        generated = {
            "file": _get_primary_file(state),
            "source": state.source,
            "tokens": str(state.token_count),
        }
        return (
            row | generated,
            updated.model_copy(update={"bases": [incoming]}),
            [column for column in conflicts if column not in generated | defaults],
        )

    def _apply_input_table(self, state: WorkState, previous: RowProvenance) -> RowProvenance:
        if self._input_table is None:
            return previous
        url, row_index = self._input_table.name, self._find_input_row(state, previous.input_key)
        if row_index is None and state.name not in self._input_names:
            return previous
        row = {}
        if row_index is not None:
            self._used_rows.add(row_index)
            row = dict(self._input_table.rows[row_index])
        key = row.pop(self._key_column, previous.input_key)
        has_date = any(row.get(column) for column in _DATE_COLUMNS)
        replaced_columns = {*row, *(_DATE_COLUMNS if has_date else ())}
        cells = {
            column: cell
            for column, cell in previous.input_cells.items()
            if cell.table_url != url and column not in replaced_columns
        }
        cells |= {c: InputCell(value=value, table_url=url) for c, value in row.items()}
        return RowProvenance(input_cells=cells, input_key=key)

    def _find_input_row(self, state: WorkState, previous_key: str) -> int | None:
        """Find a work's row by its path, its name or its URN, with or without the edition.

        A file name means nothing outside its input, so another corpus' work is matched by URN only.
        """
        is_input = state.name in self._input_names
        if is_input and (
            row_index := metadata.find_row_index(self._row_indices, _list_paths(state)[:1])
        ):
            return row_index
        urn = state.source_metadata.get("urn", "")
        work_id = ".".join(_list_paths(state)[1].split(".")[:2])
        keys = [urn, urn.rpartition(":")[2], urn.rpartition(".")[0]]
        if is_input or state.source_directory in self._input_directories:
            # After a rename, the previous names may belong to another input file.
            names = [state.name, *_list_paths(state)]
            keys = [*filter(self._is_unclaimed, names), *(names[1:] if is_input else ()), *keys]
            keys += filter(self._is_unclaimed, [work_id, previous_key])
        return metadata.find_row_index(self._row_indices, [*keys, f"urn:cts:greekLit:{work_id}"])

    def _is_unclaimed(self, key: str) -> bool:
        return metadata.find_row_index(self._row_indices, [key]) not in self._claimed_rows

    def _read_output_rows(self) -> dict[str, Cells]:
        """Return the current rows by work name. Any other row gets a key that starts with `~`."""
        if not self._output.exists(_TABLE_FILE):
            return {}
        # Rows above this header are rejected, since rewriting the table would lose them.
        output_table = _read_table(self._output, _TABLE_FILE)
        output_table.require_column("file")
        metadata.index_rows_by_name(output_table)
        rows: dict[str, Cells] = {}
        for row_index, row in output_table.rows.items():
            name = outputs.get_work_name(row["file"]) or outputs.get_work_name(f"{row['file']}/")
            rows[name if name and name not in rows else f"~{row_index:09}"] = row
        return rows


def _get_catalog_cells(row: Cells, excluded_columns: set[str]) -> Cells:
    """Return the catalog's cells for the URN in `row`, without `excluded_columns`."""
    cells = catalog.get_work_metadata(row.get("urn") or row.get("cts_urn", ""))
    # A `date` would take precedence over the user's `start_date` and `end_date`.
    if any(row.get(column) or column in excluded_columns for column in _DATE_COLUMNS[1:]):
        cells.pop("date", None)
    return {column: cell for column, cell in cells.items() if column not in excluded_columns}


def _list_paths(state: WorkState) -> list[str]:
    """Return the source's relative path and its file name."""
    source = greek.to_nfc(state.source)
    return [source, posixpath.basename(source)]


def _get_primary_file(state: WorkState) -> str:
    """Return the output file that represents the work in the column `file`."""
    return outputs.get_output_path(
        state.name, next((f for f in outputs.PATH_TEMPLATES if f in state.formats), "conllu")
    )


def _read_table(directory: StorageDirectory, name: str, keys: Collection[str] = ()) -> table.Table:
    """Read a table, and validate the date of each row."""
    parsed_table = table.read_table(
        io.BytesIO(directory.read_bytes(name)), directory.get_url(name), keys
    )
    for row_index in parsed_table.rows:
        metadata.parse_row_year(parsed_table, row_index)
    return parsed_table
