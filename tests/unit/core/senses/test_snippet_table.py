import io

import pytest

import deltos
from deltos_core.corpus import metadata
from deltos_core.formats import table
from deltos_core.senses import snippet_table


def make_dated_table(cells):
    rows = (f"s{index}\t{cell}\tEpic\tὄψις\n" for index, cell in enumerate(cells))
    return table.read_table(
        io.BytesIO(f"snippet_id\tdate\tgenre\tcontext_lemmas\n{''.join(rows)}".encode()), "t"
    )


@pytest.mark.parametrize(
    "parse_dates",
    [
        lambda rows: snippet_table.extract_snippets(rows, "κόρη"),
        lambda rows: metadata.parse_row_dates(rows, rows.rows),
        lambda rows: metadata.parse_row_year(rows, 2),
    ],
)
def test_date_error_lists_all_invalid_rows(parse_dates):
    with pytest.raises(deltos.InputError) as caught:
        parse_dates(make_dated_table(["early", "-350", "400-380", "early"]))
    assert str(caught.value) == (
        "t, rows 2, 5: the date 'early' is not a year, a range or a century; "
        "row 4: the date '400-380' ends before it begins: "
        "write it as -350, 350 BCE, 120, 400-380 BC or 3rd c. BC; "
        "write it as 400 BC to 380 BC, or as AD 380 to AD 400"
    )
    with pytest.raises(
        deltos.InputError, match=r"5, 6 and 3 more: .*'x8'[^;]*; and 91 more: write"
    ):
        parse_dates(make_dated_table(["early"] * 8 + [f"x{index}" for index in range(100)]))


def test_extract_snippets_converts_dates_to_centuries():
    snippets = snippet_table.extract_snippets(
        make_dated_table(["400-380 BC", "3rd c. BC", "100"]), "κόρη"
    ).snippets
    assert (snippets.times, snippets.epoch) == ([-4, -3, 0], 0)
    with pytest.raises(deltos.InputError, match="rows 2, 4: it has no date"):
        snippet_table.extract_snippets(make_dated_table(["NA", "-350", ""]), "κόρη")


def test_extract_snippets_infers_epoch_with_one_missing_date():
    rows = make_dated_table(["NA", *["100"] * 5, *["2nd c. AD"] * 5])
    for row_index, row in rows.rows.items():
        row["time"] = "1" if row_index <= 7 else "2"
    rows.columns.append("time")
    assert snippet_table.extract_snippets(rows, "κόρη").snippets.epoch == -1


def test_read_snippet_table_normalizes_cells_and_rejects_totals(tmp_path):
    path = tmp_path / "t.csv"
    text = """Uses of κόρη
snippet_id,time,genre,context_lemmas,sense,scored
a,4E+00,EPIC,ὄψις,Eye.,0.0
b,4.0,Epic,ὄψις,eye,1
c,−1,Ｅｐｉｃ.,ὄψις,eye,FALSE
d,1,Epic,,NA,No
e,1,NaN,ὄψις,girl,1
"""
    path.write_text(text)
    parsed = snippet_table.read_snippet_table(path)
    snippets = snippet_table.extract_snippets(parsed, "κόρη").snippets
    assert (snippets.times, snippets.genres) == ([4, 4, -1, 1, 1], ["Epic"] * 4 + [""])
    assert [row["sense"] for row in parsed.rows.values()] == ["eye", "eye", "eye", "", "girl"]
    assert [row["scored"] for row in parsed.rows.values()] == list("01001")
    path.write_text(text + "Total,9,,,,3")
    with pytest.raises(deltos.InputError, match="row 8: it has no context_lemmas"):
        snippet_table.extract_snippets(snippet_table.read_snippet_table(path), "κόρη")
    path.write_text(text + "Total,9,7,,,3")
    with pytest.raises(deltos.InputError, match="row 8: it is a row of totals"):
        snippet_table.extract_snippets(snippet_table.read_snippet_table(path), "κόρη")
