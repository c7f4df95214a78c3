"""The output's metadata.tsv follows its sources, and keeps the user's edits."""

import pytest

from support.batch_runs import edit_row, read_rows, run_batch
from support.editions import make_sections, make_tei, write_files
from support.texts import ANABASIS, ILIAD


def write_table(source, cells, header="file,date,genre"):
    return write_files(source, {"metadata.csv": f"{header}\na.xml,{cells}\n"})


def write_edition(source, title):
    return write_files(source, {"a.xml": make_tei(make_sections([ILIAD]), title=title)})


def read_cells(output, *columns):
    return [read_rows(output)["a.conllu"].get(column, "") for column in columns]


@pytest.fixture
def source(tmp_path):
    return write_table(write_edition(tmp_path / "in", "Ἰλι\u1f71ς"), "-750,Epic")


@pytest.fixture
def output(source, tmp_path):
    run_batch(source, tmp_path / "out", to=["conllu", "paula"])
    return tmp_path / "out"


@pytest.mark.parametrize("date", ["-700", ""])
def test_merge_keeps_an_edited_cell(source, output, date):
    edit_row(output, "a.conllu", date=date)
    for _ in range(2):
        assert run_batch(source, output).warnings == []
        assert read_cells(output, "date", "genre") == [date, "Epic"]


def test_merge_reports_a_conflict_once_and_keeps_the_edit(source, output):
    edit_row(output, "a.conllu", date="-700")
    (warning,) = run_batch(write_table(source, "-650,Hymn"), output).warnings
    assert "'-700'" in warning
    assert "'-650'" in warning
    assert read_cells(output, "date", "genre") == ["-700", "Hymn"]
    assert run_batch(source, output).warnings == []


@pytest.mark.parametrize(
    "text", ["file,date,genre\na.xml,,Epic", "file,genre\na.xml,Epic", "file,date,genre"]
)
def test_merge_clears_a_date_removed_from_the_input(source, output, text):
    run_batch(write_files(source, {"metadata.csv": text}), output)
    assert read_cells(output, "date") == [""]
    assert not (output / "paula/a/anno_work_date.xml").exists()


def test_merge_follows_a_corrected_tei_title(source, output):
    run_batch(write_edition(source, "Iliad"), output)
    assert read_cells(output, "title") == ["Iliad"]
    assert "Iliad" in (output / "paula/a/anno_title.xml").read_text()


def test_merge_updates_paula_without_displacing_a_corrected_file(source, output):
    (output / "a.conllu").write_text("corrected")
    edit_row(output, "a.conllu", author="Homer")
    assert run_batch(source, output).warnings == []
    assert "Homer" in (output / "paula/a/anno_author.xml").read_text()
    assert (output / "a.conllu").read_text() == "corrected"
    assert run_batch(source, output).done == []


def test_merge_keeps_cells_of_an_omitted_table(source, output, tmp_path):
    (source / "metadata.csv").unlink()
    run_batch(source, output)
    write_table(tmp_path, "Ionic", "file,dialect")
    run_batch(source, output, metadata=tmp_path / "metadata.csv")
    assert read_cells(output, "date", "genre", "dialect") == ["-750", "Epic", "Ionic"]


def test_merge_replaces_a_date_with_a_range(source, output):
    run_batch(write_table(source, "-760,-710", "file,start_date,end_date"), output)
    assert read_cells(output, "date", "start_date", "end_date") == ["", "-760", "-710"]


def test_merge_gives_a_reused_file_name_to_the_new_work(source, output):
    (source / "a.xml").rename(source / "iliad.xml")
    run_batch(source, output)
    assert read_cells(output, "source", "date") == ["iliad.xml", "-750"]
    write_files(source, {"a.xml": make_tei(make_sections([ANABASIS]), "tlg0032.tlg006.test-grc1")})
    run_batch(write_table(source, "-370,History"), output)
    dates = {row["source"]: row["date"] for row in read_rows(output).values()}
    assert dates == {"iliad.xml": "", "a.xml": "-370"}


def test_merge_keeps_a_users_row_for_another_file_of_a_work(source, output):
    with (output / "metadata.tsv").open("a") as file:
        file.write("paula/a/my_layer.xml\tby hand\n")
    run_batch(source, output)
    assert read_rows(output)["paula/a/my_layer.xml"]["source"] == "by hand"


def test_merge_reports_a_misspelled_key_and_the_cells_that_it_clears(source, output):
    write_files(source, {"metadata.csv": "file,date,genre\naa.xml,-750,Epic\n"})
    unmatched, cleared = run_batch(source, output).warnings
    assert unmatched.endswith("row 2: 'aa.xml' matches no work")
    assert "no longer has a row for a.xml, which loses its date '-750', genre 'Epic'" in cleared
