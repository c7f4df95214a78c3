"""The provenance of each row of metadata.tsv, which is the base of its three-way merge."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, TypeAdapter, ValidationError

from deltos_core.errors import InputError
from deltos_core.text import greek
from deltos_services.batch.storage import STATE_DIRECTORY, StorageDirectory

_PROVENANCE_FILE = f"{STATE_DIRECTORY}/table.json"
Cells = dict[str, str]


class InputCell(BaseModel, frozen=True):
    value: str
    table_url: str


class RowProvenance(BaseModel, frozen=True):
    bases: list[Cells] = [{}]
    """The sources' cells at the last write. While the table is being replaced, the new ones too."""
    input_cells: dict[str, InputCell] = {}
    """By column. They stay in effect in a run without their table. An empty one hides the catalog's."""
    input_key: str = ""
    """The name by which an input table last referred to the work."""


_ADAPTER = TypeAdapter(dict[str, RowProvenance])


def load_provenance(output: StorageDirectory) -> dict[str, RowProvenance] | None:
    """Return the provenance by work name, or None if `output` has none recorded."""
    if not output.exists(_PROVENANCE_FILE):
        return None
    try:
        return _ADAPTER.validate_json(output.read_bytes(_PROVENANCE_FILE))
    except ValidationError:
        raise InputError(
            f"{output.get_url(_PROVENANCE_FILE)} is corrupt: delete it and run again"
        ) from None


def save_provenance(output: StorageDirectory, provenance: Mapping[str, RowProvenance]) -> None:
    output.write_text(
        _PROVENANCE_FILE, [_ADAPTER.dump_json(dict(sorted(provenance.items()))).decode(), "\n"]
    )


def merge_cells(bases: Sequence[Cells], current: Cells, incoming: Cells) -> tuple[Cells, list[str]]:
    """Merge the sources' `incoming` cells into the table's `current` row.

    A current cell that differs from every base is a user's edit, and is kept even if it is empty.

    Returns:
        The merged row, and the columns in which both the user and a source changed the value.
    """
    merged, conflicts = dict.fromkeys(current, "") | incoming, []
    for column, cell in current.items():
        base_values = {_normalize_cell(base.get(column, "")) for base in bases}
        if _normalize_cell(cell) not in base_values:
            merged[column] = cell
            if _normalize_cell(incoming.get(column, "")) not in {*base_values, cell}:
                conflicts.append(column)
    return merged, conflicts


def _normalize_cell(cell: str) -> str:
    """Apply the normalization of a write and read of the table."""
    return " ".join(greek.to_nfc(cell).replace("\ufeff", "").split())
