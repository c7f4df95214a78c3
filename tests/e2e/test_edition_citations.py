"""The citations of the sample editions, against a separate walk of their XML."""

import re
from bisect import bisect_right
from itertools import islice

from lxml import etree

from deltos_core.formats import epidoc, tei
from deltos_core.text import greek

GREEK_LETTER = re.compile(f"[{greek.LETTERS}]")
SPEAKER = "speaker"
# The numbered divisions of the other editions are all cited, and their lines are not.
VERSE_WORKS = (
    "tlg0005",
    "tlg0011",
    "tlg0012",
    "tlg0019",
    "tlg0020",
    "tlg0033",
    "tlg0199",
    "tlg1220",
)
PLAYS = ("tlg0011", "tlg0019")


def iter_expected_citations(element, author, divisions, state):
    """Yield each text with a pattern for its citation. An unnumbered line matches any number."""
    tag, label = etree.QName(element).localname, element.get("n", "")
    if tag in ("note", "bibl", "del") or (
        tag in ("abbr", "sic") and etree.QName(element.getparent()).localname == "choice"
    ):
        return
    if tag.startswith("div") and label and not label.startswith("urn:") and author not in PLAYS:
        divisions = [*divisions, label]
        state["line"] = None
    if tag == "milestone" and element.get("unit") in ("section", "Fragment", "Sententia"):
        state["milestone"] = label
    is_in_heading = next(element.iterancestors("{*}head"), None) is not None
    if (
        author in VERSE_WORKS
        and not is_in_heading
        and tag == ("lb" if author == "tlg0005" else "l")
    ):
        state["line"] = label or r"\d+"

    def make_pattern():
        if tag == "speaker" or (tag == "label" and author == "tlg0059"):
            return SPEAKER
        outer = [] if author == "tlg0059" else divisions
        return r"\.".join(filter(None, [*outer, state.get("milestone"), state.get("line")]))

    yield element.text, make_pattern()
    for child in element:
        if isinstance(child.tag, str):
            yield from iter_expected_citations(child, author, divisions, state)
        yield child.tail, make_pattern()


def test_tei_reader_cites_every_letter_of_sample_editions(data):
    paths = sorted(data.glob("texts/*/data/*/*/tlg*.xml"))
    assert len(paths) == 25
    for path in paths:
        with path.open("rb") as file:
            root = epidoc.parse_xml(file)
        text, citations, *_ = tei.read_text(root)
        starts, letters = [start for start, _ in citations], GREEK_LETTER.finditer(text)
        for source, pattern in iter_expected_citations(root.find("{*}text"), path.name[:7], [], {}):
            expected_letters = GREEK_LETTER.findall(source or "")
            matches = list(islice(letters, len(expected_letters)))
            assert [match[0] for match in matches] == expected_letters, path.name
            for match in matches[:1] + matches[-1:] if pattern != SPEAKER else ():
                citation = citations[bisect_right(starts, match.start()) - 1][1]
                is_equal = citation == pattern.replace("\\.", ".")
                assert is_equal or re.fullmatch(pattern, citation), (path.name, source)
        assert next(letters, None) is None


def test_tokenize_gives_crito_all_stephanus_sections(data, local_client):
    document = local_client.tokenize(next(data.glob("texts/**/tlg0059.tlg003.perseus-grc2.xml")))
    title, *tokens = document.tokens
    assert title.citation is None
    assert all(re.fullmatch(r"\d\d[a-e]", token.citation) for token in tokens)
    assert len({token.citation for token in tokens}) == 59
    assert [token.citation for token in tokens if token.form == "προτιθέντων"] == ["52a"]
