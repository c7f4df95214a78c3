import io

import pytest

import deltos
from deltos_core.corpus import metadata
from deltos_core.formats import table


def test_parse_row_year_returns_middle_of_range():
    rows = table.read_table(
        io.BytesIO(b"start_date,end_date\n-500,-301\n101,300\n-450,\n,\n-500,-401"), "t"
    )
    assert [metadata.parse_row_year(rows, row_index) for row_index in rows.rows] == [
        -400,
        201,
        -450,
        -450,
    ]


def test_parse_row_year_applies_era_of_end_date_to_start_date():
    rows = table.read_table(io.BytesIO(b"start_date,end_date\n430,380 BC"), "t")
    assert metadata.parse_row_year(rows, 2) == -405


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (",430,380", "'430' to '380' ends before it begins"),
        (",-380,-430", "ends before it begins"),
        (",430 BC,380", "'430 BC' to '380' can be read in two ways"),
        ("-400-380,,", "'-400-380' can be read in two ways"),
    ],
)
def test_parse_row_year_rejects_ambiguous_and_reversed_dates(cells, cause):
    rows = table.read_table(io.BytesIO(f"date,start_date,end_date\n{cells}".encode()), "t")
    with pytest.raises(deltos.InputError, match=f"t, row 2: .*{cause}"):
        metadata.parse_row_year(rows, 2)


@pytest.mark.parametrize("cell", ["", "NA", "NaN", "n/a", "#N/A"])
def test_parse_row_years_ignores_missing_values(cell):
    assert metadata.parse_row_years({"date": cell}) == []
    assert metadata.parse_row_years({"date": cell, "start_date": "-350", "end_date": cell}) == [
        -350
    ]
