"""Citations of TEI editions. Each λ in a sample is a word, whose citation is compared."""

import io
import re

import pytest

from deltos_core.formats import epidoc, tei

BODY_PATH = "/tei:TEI/tei:text/tei:body"


def get_citations(declaration, body):
    """Expand {unit label} to a milestone and [unit label: ...] to a division, and read the result."""
    body = re.sub(r"\{(.+?) (\S+)\}", r'<milestone unit="\1" n="\2"/>', body)
    body = re.sub(r"\[(\w+) (\w+):", r'<div type="\1" n="\2">', body).replace("]", "</div>")
    xml = f"<TEI><teiHeader>{declaration}</teiHeader><text><body>{body}</body></text></TEI>"
    text, starts, *_ = tei.read_text(epidoc.parse_xml(io.BytesIO(xml.encode())))
    return " ".join(
        next(label for start, label in reversed(starts) if start <= word.start()) or "-"
        for word in re.finditer("λ", text)
    )


def declare_pattern(path):
    return f'<refsDecl><cRefPattern replacementPattern="#xpath({BODY_PATH}{path})"/></refsDecl>'


def declare_units(*units):
    return "<refsDecl>" + "".join(f'<state unit="{unit}"/>' for unit in units) + "</refsDecl>"


def declare_structure(*levels):
    opening = "".join(f'<citeStructure match="{match}" use="{use}">' for match, use in levels)
    return f"<refsDecl>{opening}{'</citeStructure>' * len(levels)}</refsDecl>"


ONE_LEVEL = declare_pattern("/tei:div[@n='$1']")
TWO_LEVELS = declare_pattern("/tei:div[@n='$1']/tei:div[@n='$2']")


@pytest.mark.parametrize("declaration", [ONE_LEVEL, ""])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("[s 7: {section 7e} λ {page 8}{section 8a} λ] [s 8: λ {section 8b} λ]", "7e 8a 8a 8b"),
        ("[s 7: {section 7e} λ] [s 8: λ {section 8a}{page 8} λ]", "7e 7e 8a"),
        ("[s 7: λ {section 7a} λ] [s 8: λ]", "7a 7a 8"),
        ("[s 7: {page 7}{section a} λ {section b} λ {page 8} λ {section a} λ]", "7a 7b 8a 8a"),
        ("[s 7: {section 7a} λ <del>ω {section 7b}</del> λ]", "7a 7b"),
        ("[s 7: {section 7a} λ <said><label>λ</label>{section 7b} λ</said>]", "7a 7b 7b"),
        ("[s 980a: {page 980a} λ] [s 980b: λ {page 980b}{line 5} λ]", "980a 980a 980b"),
    ],
)
def test_citations_follow_page_milestones_across_divisions(declaration, body, expected):
    assert get_citations(declaration, body) == expected


@pytest.mark.parametrize(
    ("declaration", "body", "expected"),
    [
        (
            TWO_LEVELS,
            "[book 1: [s 7: {section 7c} λ]] [book 2: λ [s 9: λ {section 9a} λ]]",
            "1.7c 2 2.9a 2.9a",
        ),
        (ONE_LEVEL, "[s 1: {page 1a} λ] [s 2: {page 1b} λ] [s 3: {page 1c} λ]", "1 2 3"),
        (TWO_LEVELS, "[book 1: [chapter 2: {page 1094a} λ] λ] λ", "1.2 1 -"),
        (ONE_LEVEL, "[chapter 3: {verse 1} λ {verse 3:2} λ] [chapter 4: λ]", "3.1 3:2 4"),
        (
            declare_pattern("/tei:div[@n='$1']//tei:milestone[@unit='v' and @n='$2']"),
            "[c 1: {v 4} λ {page 9} λ]",
            "1.4 1.4",
        ),
        (
            declare_pattern("//tei:l[@n='$1']"),
            '<l n="8">λ</l><l>λ <quote><l>λ</l></quote></l><l n="10">λ</l>',
            "8 9 9 10",
        ),
        (declare_pattern("/tei:div/tei:p[@n='$1']"), "[chapter 3: λ]", "3"),
    ],
)
def test_citations_follow_cts_pattern(declaration, body, expected):
    assert get_citations(declaration, body) == expected


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([("//body/div", "@n"), ("div[@type='c']", "@n"), ("p", "@n")], "1.2.3 1.4.1 1"),
        ([("/TEI/text/body", "@xml:base"), ("div", "@n"), (".//p", "position()")], "1.1 1.1 1.1"),
        ([("//body/div", "@n"), ("div/p | p", "@n")], "1.3 1.1 1.7"),
        ([("//body/div", "concat(@n, 'x')")], "1.2 1.4 1.5"),
    ],
)
def test_citations_follow_nested_cite_structure(levels, expected):
    body = '[b 1: [c 2: <p n="3">λ</p>] [c 4: <p n="1">λ</p>] [x 5: <p n="7">λ</p>]]'
    assert get_citations(declare_structure(*levels), body) == expected


def test_citations_prefer_lines_to_declared_cards():
    declaration = """<refsDecl><citeStructure match="//body/div" use="@n">
    <citeStructure unit="card" match="milestone[@unit='card']" use="@n"/></citeStructure></refsDecl>"""
    assert get_citations(declaration, "[book 2: {card 40} <l>λ</l><l>λ</l>]") == "2.40 2.41"


@pytest.mark.parametrize(
    ("units", "body", "expected"),
    [
        ((), "[book 1: {chapter 5}{section 1} λ {section 2} λ {chapter 6} λ]", "1.5.1 1.5.2 1.6"),
        (("part", "chapter"), "{part 2} [chapter 1: λ] [chapter 2: λ] {part 3} λ", "2.1 2.2 3"),
        ((), "[chapter 1: λ {chapter 2} λ]", "1 2"),
        ((), "{section 3} λ {section 3a} λ {section 4} λ {section 5} λ", "3 3a 4 5"),
        (("page", "section"), "{page 7}{section 7a} λ {page 8}{section 8a} λ", "7a 8a"),
        (
            ("book", "bekker page", "bekker line"),
            "[book 1: {bekker page 99a}{bekker line 5} λ] [book 2: λ {bekker page 99b} λ]",
            "1.99a.5 2.99a 2.99b",
        ),
        (("card",), "{card 1} λ {card 33} λ", "1 33"),
        ((), "{section 2} λ <q><l>λ</l></q> λ ω ω ω", "2 2 2"),
        ((), '<l>λ</l><l n="105">λ</l><del><l>ω</l></del><l>λ</l>', "104 105 107"),
        ((), '<l n="6a">λ</l><l>λ</l><note><l>ω</l></note><l>λ</l>', "6a 7 8"),
        (("poem", "line"), "[poem 1: <lb/>λ <lb/>λ] [poem 2: <lb/>λ]", "1.1 1.2 2.1"),
        ((), "{book 1} <l>λ</l><l>λ</l> {book 2} <l>λ</l>", "1.1 1.2 2.1"),
    ],
)
def test_citations_without_paths_follow_divisions_and_milestones(units, body, expected):
    assert get_citations(declare_units(*units), body) == expected
