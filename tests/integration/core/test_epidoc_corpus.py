"""The published inscriptions keep their letters, apart from the omissions in docs/inscriptions.md.

Set DELTOS_EPIDOC_STRIDE=1 to check every file.
"""

import os
import unicodedata

from lxml import etree

from deltos_core.errors import InputError
from deltos_core.formats import epidoc
from deltos_core.passage import Passage
from deltos_core.text import greek

NAMESPACES = {"t": "http://www.tei-c.org/ns/1.0"}
COMPLETE_READING = "t:rdg[normalize-space() and not(.//t:gap)]"
# These restate the documented rules in XPath, and share no code with the reader.
OMITTED_ELEMENTS = {
    "notes": "self::t:head or self::t:note or self::t:desc or self::t:figure or self::t:certainty",
    "abbreviation marks": "self::t:am[ancestor::t:expan or parent::t:choice]",
    "overwritten letters": "self::t:del[parent::t:subst/t:add]",
    "editor's spellings": "(self::t:reg or self::t:corr) and parent::t:choice"
    "[(t:sic | t:orig)[.//t:gap or .//text()[normalize-space()][not(ancestor::t:figure)]]]",
    "later options": "parent::t:choice[not(t:sic or t:orig)]"
    " and preceding-sibling::*[not(self::t:am)]"
    " or self::t:orig[parent::t:choice and preceding-sibling::t:orig]",
    "variant readings": f"self::t:rdg and (../t:lem or preceding-sibling::{COMPLETE_READING}"
    f" or (not(self::{COMPLETE_READING}) and (following-sibling::{COMPLETE_READING}"
    " or preceding-sibling::t:rdg[normalize-space()])))",
}
KEPT_TEXT = etree.XPath(
    f".//text()[not(ancestor::*[{' or '.join(f'({test})' for test in OMITTED_ELEMENTS.values())}])]",
    namespaces=NAMESPACES,
)


def extract_letters(text):
    return "".join(c for c in unicodedata.normalize("NFD", text) if c.isalpha())


def select_editions(root):
    editions = root.xpath("//t:div[@type='edition']", namespaces=NAMESPACES)
    for subtype in ("primary", "transcription", None, "diplomatic", editions[0].get("subtype")):
        selected = [edition for edition in editions if edition.get("subtype") == subtype]
        if any("".join(KEPT_TEXT(e)).strip() or e.find(".//{*}gap") is not None for e in selected):
            return selected
    return []


def iter_conversions(data, stride):
    """Yield each readable file's name, selected editions and Leiden text."""
    for path in sorted((data / "inscriptions").glob("*/*.xml"))[::stride]:
        try:
            with path.open("rb") as file:
                root = epidoc.parse_xml(file)
            leiden = epidoc.convert_edition(root)
        except InputError:
            continue
        yield path.name, select_editions(root), leiden


def test_epidoc_reader_keeps_letters_of_published_inscriptions(data):
    letter_count, failures = 0, []
    for name, editions, leiden in iter_conversions(
        data, int(os.environ.get("DELTOS_EPIDOC_STRIDE", "40"))
    ):
        expected = extract_letters("".join(text for e in editions for text in KEPT_TEXT(e)))
        letter_count += len(expected)
        if extract_letters(leiden.text.replace("[ca.", "[")) != expected:
            failures.append((name, "conversion"))
        passage = Passage(leiden.text, "leiden", partial=True, readings=leiden.readings)
        surfaces = {token.start: token.surface for token in passage.to_document().tokens}
        if [c for c in "".join(surfaces.values()) if greek.is_greek(c)] != [
            c for c in leiden.text if greek.is_greek(c)
        ]:
            failures.append((name, "tokenization"))
    assert letter_count > 10_000
    assert failures == []
