import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import deltos
from deltos_core.corpus import metadata
from deltos_core.formats import table

RECORDS = [["id", "date", "title"], ["a", "-350", 'Περὶ "κόσμου", βʹ'], ["b", "120", ""]]


def format_csv(**dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(RECORDS)
    return output.getvalue()


def read_rows(text, encoding="utf-8"):
    return list(
        table.read_table(io.BytesIO(text.encode(encoding)), "t", metadata.KEY_COLUMNS).rows.values()
    )


@pytest.mark.parametrize(
    "text",
    [
        format_csv(),
        format_csv(delimiter=";"),
        format_csv(delimiter="\t"),
        format_csv(delimiter="\t", quoting=csv.QUOTE_ALL),
        format_csv(lineterminator="\r"),
        "\ufeff" + format_csv(),
        format_csv().replace("\r\n", ",,\n") + ",,,,\n\n",
        unicodedata.normalize("NFD", format_csv()),
        "My works, by date\n\n" + format_csv(delimiter="\t"),
        '# exported: 5" disk\n' + format_csv(quoting=csv.QUOTE_ALL),
        "sep=;\n" + format_csv(delimiter=";"),
        "Details,,Names\n" + format_csv(),
        format_csv().replace("id,date", " ID , Date"),
        "\n".join("\t".join(row).rstrip() for row in RECORDS),
    ],
)
def test_read_table_accepts_spreadsheet_exports(text):
    assert read_rows(text) == read_rows("\n".join(map("\t".join, RECORDS)))
    assert [row["date"] for row in read_rows(text)] == ["-350", "120"]


def test_read_table_normalizes_column_names():
    assert read_rows("Start Date\n5") == [{"start_date": "5"}]


@pytest.mark.parametrize("template", ["id,title\na,{}", 'id,title\na,"{}"', "id\ttitle\na\t{}"])
def test_read_table_accepts_long_cell(template):
    cell = "α" * 140_000
    assert read_rows(template.format(cell)) == [{"id": "a", "title": cell}]


def test_read_table_keeps_rows_after_unmatched_quote():
    assert [row["b"] for row in read_rows('a\tb\n1\t"x\n2\ty\n3\tz"\n')] == ['"x', "y", 'z"']


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("", "utf-8", "empty"),
        ("a,b\n1,2", "utf-16", "UTF-8"),
        ("a,b\n1,2", "utf-16-le", "UTF-16"),
        ("a,A\n1,2", "utf-8", "twice"),
        ("a,b\n1,2,3", "utf-8", "row 2: it has more cells"),
        ("A title\n\nid,b\n1,2,3", "utf-8", "row 4: it has more cells"),
        ('a,b\n"1,2\n3,4', "utf-8", "quotation mark in row 2"),
    ],
)
def test_read_table_rejects_invalid_table_with_cause(text, encoding, cause):
    with pytest.raises(deltos.InputError, match=cause):
        read_rows(text, encoding)


@given(st.lists(st.text("=+-@'\",;1α \t\n", max_size=6), min_size=1, max_size=4))
def test_format_table_escapes_formulas_and_round_trips(cells):
    text = table.format_table(
        ["n", "cell"], [{"n": index, "cell": cell} for index, cell in enumerate(cells)]
    )
    assert [row["cell"] for row in read_rows(text)] == [" ".join(cell.split()) for cell in cells]
    for _, cell in csv.reader(io.StringIO(text), delimiter="\t"):
        assert not cell.startswith(tuple("=+@-")) or cell[1:].isdigit()
