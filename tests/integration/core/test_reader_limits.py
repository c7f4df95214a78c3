"""Readers do linear work, and name the limit that an input exceeds."""

import pytest
from lxml import etree

from deltos_core.errors import LimitError
from deltos_core.formats import epidoc, readers
from deltos_core.formats.citations import CitationTracker
from deltos_core.text.tokenization import scanner
from deltos_services.documentary import notation


def parse_with_class(xml, element_class):
    parser = etree.XMLParser()
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=element_class))
    return etree.fromstring(xml, parser)


def test_epidoc_counts_siblings_in_linear_operations():
    child_counts = []

    class CountingElement(etree.ElementBase):
        def __len__(self):
            child_counts.append(super().__len__())  # lxml walks all children to count them.
            return child_counts[-1]

    lines = "<lb/>τῆι <reg>βουλῆι</reg> <choice><reg>καὶ</reg><orig>κὲ</orig></choice>" * 300
    root = parse_with_class(f'<div type="edition"><ab>{lines}</ab></div>', CountingElement)
    assert epidoc.convert_to_leiden(root).splitlines() == ["τῆι βουλῆι κὲ"] * 300
    assert sum(child_counts) <= 3000


def test_citation_tracker_follows_descendant_step_without_xpath():
    class ElementWithoutXPath(etree.ElementBase):
        xpath = None  # libxml2 merges the node sets of // in quadratic time.

    root = parse_with_class(
        """<TEI><cRefPattern replacementPattern="#xpath(/tei:TEI/tei:div[@n='$1']//tei:l[@n='$2'])"/>
        <div n="3"><sp><l n="7"/></sp></div></TEI>""",
        ElementWithoutXPath,
    )
    tracker = CitationTracker(root)
    for element in root.iter():
        tracker.enter_element(element)
    assert tracker.reference == "3.7"


@pytest.mark.parametrize("sign", ["\u0301", "᾽"])
def test_scanner_looks_ahead_at_most_16_leading_signs(sign):
    assert scanner.scan_tokens(sign * 18 + "α", "text").ends == [1, 2, 19]


@pytest.mark.parametrize("run", ["1", "|"])
def test_leiden_reads_long_run_without_backtracking(run):
    """With a quadratic pattern this takes hours."""
    assert notation.parse_notation(f"καὶ{run * 900_000}, τῷ [..]").to_model_text() == "και τω--"


def test_leiden_finds_many_gaps_within_one_bracket():
    lacunae = notation.parse_notation(f"[{'καὶ .. ' * 2000}τῷ] [ ...? ]").lacunae
    assert [(gap.start, gap.end) for gap in lacunae[-2:]] == [(13_998, 14_000), (14_005, 14_013)]


def declare_entities(depth, repeat_count):
    chain = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * repeat_count}">' for i in range(depth))
    return f'<!DOCTYPE TEI [<!ENTITY e0 "λόγος">{chain}]><TEI>&e{depth};</TEI>'


@pytest.mark.parametrize("format", ["tei", "agdt", "epidoc"])
@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("<a>" * 300 + "</a>" * 300, "nested more than 256"),
        (f"<!DOCTYPE a [<!ELEMENT a {'(' * 300}b{')' * 300}>]><a/>", "content model"),
        (declare_entities(7, 10), "entities expand"),
        (declare_entities(50, 1), "entity references are nested"),
        (f"<{'a' * 50_001}/>", "50,000 bytes"),
        ("<a>LONG</a>", "10,000,000 bytes"),
        ('<a b="LONG"/>', "10,000,000 bytes"),
        ("<a><!--LONG--></a>", "10,000,000 bytes"),
        ("<a><![CDATA[LONG]]></a>", "10,000,000 bytes"),
        ("<a><?p LONG?></a>", "10,000,000 bytes"),
        ('<!DOCTYPE a [<!ENTITY e "LONG">]><a/>', "10,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_xml_reader_names_exceeded_limit(template, cause, format):
    with pytest.raises(LimitError, match=f"parser limit at line 1: .*{cause}"):
        list(readers.read_passages(template.replace("LONG", "a" * 10_000_100), format))


def test_tei_reader_rejects_citation_of_many_long_levels():
    divisions = "".join(f'<div type="textpart" subtype="u{n}" n="{"a" * 200}">' for n in range(6))
    xml = f"<TEI><text><body>{divisions}<p>καί</p>{'</div>' * 6}</body></text></TEI>"
    with pytest.raises(LimitError, match="a citation has over 1000 characters"):
        list(readers.read_passages(xml, "tei"))
