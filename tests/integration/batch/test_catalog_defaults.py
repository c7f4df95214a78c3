"""The bundled catalog is the lowest-priority source of the output's metadata.tsv."""

import pytest

from deltos_core.corpus import catalog, metadata
from support.batch_runs import edit_row, read_rows, run_batch
from support.editions import make_sections, make_tei, write_files
from support.texts import ILIAD

WORK_ID = "tlg0019.tlg001"


def read_cells(output, *columns):
    return [read_rows(output)["a.conllu"][column] for column in columns]


@pytest.fixture
def source(tmp_path):
    return write_files(
        tmp_path / "in", {"a.xml": make_tei(make_sections([ILIAD]), f"{WORK_ID}.x-grc1")}
    )


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


def test_catalog_fills_only_what_the_header_and_table_lack(source, output):
    run_batch(source, output)
    assert read_cells(output, "author", "date", "genre") == ["Anonymous", "425 BCE", "Comedy"]
    run_batch(write_files(source, {"metadata.csv": "file,date\na.xml,-420\n"}), output)
    assert read_cells(output, "date", "genre") == ["-420", "Comedy"]


def test_catalog_yields_to_an_empty_cell_of_the_input_table(source, output):
    run_batch(write_files(source, {"metadata.csv": "file,author,date\na.xml,,\n"}), output)
    (source / "metadata.csv").unlink()
    run_batch(source, output)
    assert read_cells(output, "author", "date", "genre") == ["Anonymous", "", "Comedy"]


def test_catalog_date_yields_to_start_and_end_dates(source, output):
    run_batch(source, output)
    run_batch(
        write_files(source, {"metadata.csv": "file,start_date,end_date\na.xml,-9,-5\n"}), output
    )
    assert metadata.parse_row_years(read_rows(output)["a.conllu"]) == [-9, -5]


def test_catalog_is_looked_up_by_an_edited_urn(tmp_path, output):
    source = write_files(tmp_path / "in", {"a.txt": ILIAD})
    run_batch(source, output)
    edit_row(output, "a.conllu", urn=f"urn:cts:greekLit:{WORK_ID}")
    run_batch(source, output)
    assert read_cells(output, "author", "date") == ["Aristophanes", "425 BCE"]


def test_catalog_does_not_refill_a_cleared_cell(source, output):
    run_batch(source, output)
    edit_row(output, "a.conllu", date="")
    for _ in range(2):
        run_batch(source, output)
        assert read_cells(output, "date") == [""]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"genre": "Drama"}, ([-425], "Drama")),
        ({"date": "-400"}, ([-400], "Comedy")),
        ({"start_date": "-9", "end_date": "-5"}, ([-9, -5], "Comedy")),
    ],
)
def test_catalog_completes_a_release_output_and_keeps_edits(
    source, output, monkeypatch, edits, expected
):
    with monkeypatch.context() as patch:  # Deltos 0.1.0 had neither a catalog nor cell provenance.
        patch.setattr(catalog, "load_catalog", dict)
        run_batch(source, output)
    (output / ".deltos/table.json").unlink()
    edit_row(output, "a.conllu", **edits)
    for _ in range(2):
        report = run_batch(source, output)
        row = read_rows(output)["a.conllu"]
        assert (report.done, report.warnings) == ([], [])
        assert (metadata.parse_row_years(row), row["genre"]) == expected
