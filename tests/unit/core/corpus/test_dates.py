from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.corpus.dates import (
    MAX_YEAR,
    MIN_YEAR,
    parse_date,
    parse_editorial_date,
    parse_year_bounds,
)
from deltos_core.errors import InputError
from deltos_core.senses import centuries


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "4th c. BCE") for text in ("-350", "−400", "301 BC", "c. 350 B.C.E.", "-350.0")),
        *((text, "1st c. CE") for text in ("1", "100", "AD 50", "50 CE", "CE50", "50 A. D.")),
        *(
            (text, "4th c. BCE")
            for text in ("-3.50E+02", "－３５０", "-350,000", "350BC", "c350 BC")
        ),
        ("-1", "1st c. BCE"),
        ("101", "2nd c. CE"),
        ("1150", "12th c. CE"),
    ],
)
def test_parse_date_reads_year(text, expected):
    start, end = parse_date(text)
    assert (start, centuries.format_century(centuries.get_century(start))) == (end, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("400-380 BC", (-400, -380)),
        ("c. 400 – 380 B.C.", (-400, -380)),
        ("-400--380", (-400, -380)),
        ("-100 to 50", (-100, 50)),
        ("30 BC to AD 14", (-30, 14)),
        ("AD 120-130", (120, 130)),
        ("AD 120-30", (120, 130)),
        ("3rd c. BC", (-300, -201)),
        ("2nd century CE", (101, 200)),
        ("5th-4th c. BC", (-500, -301)),
        ("1st c. BC to 1st c. AD", (-100, 100)),
        ("early-mid 2nd c. AD", (101, 165)),
        ("323-31 BC", (-323, -31)),
        ("400-80 BC", (-400, -80)),
        ("430 BC to 20 BC", (-430, -20)),
        ("410/9 BC", (-410, -409)),
        ("100/99 BC", (-100, -99)),
        ("446/5-430/29 BC", (-446, -429)),
        ("c. -350", (-350, -350)),
    ],
)
def test_parse_date_reads_range(text, expected):
    assert parse_date(text) == expected


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("two ways", ["430-20 BC", "425-4 BC", "175-50 BC", "410-9 BC", "BC 400-380"]),
        ("two ways", ["400 BC-380", "30 BC-14", "-400-380", "-400 -380", "5th c. BC-380"]),
        ("two ways", ["1.000", "-1,000", "1,000 BC"]),
        ("ends before", ["400-380", "120-30", "4th-5th c. BC", "1999-01-04", "380-400 BC"]),
        ("not a year", ["", "3rd c.", "-350 CE", "45123", "1/2/2020", "1,200", "1E+99", "446/5"]),
        ("not a year", ["C4 BC", "before 64 AD", "early", "350-", "AD 50 BC", "1" * 5000]),
    ],
)
def test_parse_date_rejects_with_cause(cause, texts):
    for text in texts:
        with pytest.raises(InputError, match=f"the date '{text[:40]}' .*{cause}".replace("+", ".")):
            parse_date(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("early 4th c. BC", (-400, -376)),
        ("ca. 100 a.?", (-110, -90)),
        ("late 7th/6th ac.", (-625, -501)),
        ("bef. 64 ad", (14, 64)),
        ("after 138 AD", (138, 188)),
        ("Fifth-sixth century A.D. (context)", (401, 600)),
        ("446/5 BC", (-446, -445)),
        ("s. II p.", (101, 200)),
        ("1st half 2nd c. AD", (101, 150)),
        ("mid-4th c. BCE", (-365, -336)),
        ("1st c. BC - 1st c. AD", (-100, 100)),
        ("27 BC-AD 14", (-27, 14)),
        ("Hellenistic", None),
        ("2nd c.", None),
        ("350", None),
        ("430-20 BC", None),
        ("Probably not after 400 BC", None),
    ],
)
def test_parse_editorial_date_applies_conventions(text, expected):
    assert parse_editorial_date(text) == expected


YEARS = st.integers(MIN_YEAR, MAX_YEAR).filter(bool)


@given(YEARS, YEARS, st.sampled_from(["-", " – ", " to "]))
def test_parse_date_returns_written_range_or_rejects(first, second, separator):
    """Explicit spellings always parse. Those that omit an era never parse to another range."""
    start, end = expected = tuple(sorted((first, second)))
    explicit = [f"{-year} BC" if year < 0 else f"AD {year}" for year in expected]
    assert parse_date(*explicit) == parse_date(separator.join(explicit)) == expected
    assert parse_editorial_date(separator.join(explicit)) == expected
    assert parse_date(str(start), str(end)) == parse_year_bounds(start, end) == expected
    abbreviated = [(explicit[0], str(abs(end)))] if start < 0 and abs(end) < -start else []
    if start < end < 0:
        abbreviated += [(str(-start), explicit[1]), (str(-start), str(-end))]
    for texts in abbreviated:
        for arguments in (texts, [separator.join(texts)]):
            with suppress(InputError):
                assert parse_date(*arguments) == expected


TOKENS = ["1", "5", "30", "430", "-", "/", " ", ".", "to", "BC", "AD", "c.", "4th", "late", "ii"]


@given(st.lists(st.sampled_from(TOKENS), max_size=8).map("".join) | st.text(max_size=8))
def test_parse_date_returns_ordered_range_or_input_error(text):
    with suppress(InputError):
        start, end = parse_date(text)
        assert MIN_YEAR <= start <= end <= MAX_YEAR


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["430", "380"], "430 BC to 380 BC, or as AD 380 to AD 430"),
        (["210-250 BC"], "250 BC to 210 BC"),
        (["14", "-30"], "30 BC to AD 14"),
        (["AD 250-210"], "AD 210 to AD 250"),
    ],
)
def test_parse_date_order_error_suggests_the_given_years(texts, expected):
    with pytest.raises(InputError, match=f"write it as {expected}$"):
        parse_date(*texts)
    for suggestion in expected.split(", or as "):
        parse_date(suggestion)
