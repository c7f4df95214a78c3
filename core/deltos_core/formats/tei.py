"""Extraction of the text and citations of a literary edition in TEI P4 or P5."""

from typing import NamedTuple

from lxml import etree

from deltos_core.editorial_readings import EditorialReading
from deltos_core.errors import InputError
from deltos_core.formats import xml_parsing
from deltos_core.formats.tei_text import SKIPPED_DIVISION_TYPES, TextExtractor
from deltos_core.formats.xml_parsing import get_local_name
from deltos_core.speakers import SpeakerTurn
from deltos_core.text import greek

_CATALOGUE_ROOTS = ("work", "textgroup", "TextInventory")  # As in __cts__.xml.
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class TeiText(NamedTuple):
    text: str
    citations: list[tuple[int, str]]
    """The offset at which each reference begins."""
    work: dict[str, str]
    readings: list[EditorialReading]
    turns: list[SpeakerTurn] | None


class NoEditionError(InputError):
    """The XML is well-formed, but is not a Greek edition."""


def read_text(root: etree._Element) -> TeiText:
    """Extract the edited text, its citations, its speakers and the work's metadata.

    Raises:
        NoEditionError: The XML is a catalogue, a translation or a commentary, or has no Greek.
        InputError: The XML has Greek, but its root is not TEI.
    """
    if get_local_name(root) not in ("TEI", "TEI.2"):
        is_not_edition = get_local_name(root) in _CATALOGUE_ROOTS or not greek.is_greek(
            xml_parsing.get_normalized_text(root)
        )
        raise (NoEditionError if is_not_edition else InputError)(
            f"the XML's root is <{get_local_name(root)}>: pass a TEI edition or an AGDT <treebank>"
        )
    extractor = TextExtractor(root)
    for text in root.iterchildren("{*}text"):
        extractor.visit_element(text)
    edited_text = extractor.builder.get_text()
    if _is_translation(root, edited_text):
        raise NoEditionError("this is a translation or a commentary: pass the Greek edition")
    labels = (element.get("n", "") for element in root.iter("{*}text", "{*}body", "{*}div"))
    work = {"urn": next((n for n in labels if n.startswith("urn:")), "")}
    for field in ("author", "title"):
        element = root.find(f".//{{*}}titleStmt/{{*}}{field}")
        work[field] = "" if element is None else xml_parsing.get_normalized_text(element)
    work = {field: value for field, value in work.items() if value}
    turns = extractor.speakers.get_turns()
    return TeiText(edited_text, extractor.citations, work, extractor.readings, turns)


def _is_translation(root: etree._Element, edited_text: str) -> bool:
    """Check both markup and text: a translation may quote Greek, and `lang` may be wrong."""
    edition, outermost = root.find(".//{*}div[@type='edition']"), root.find(".//{*}body/{*}div")
    if (
        edition is None
        and outermost is not None
        and outermost.get("type") in SKIPPED_DIVISION_TYPES
    ):
        return True
    candidates = (edition, outermost, root.find(".//{*}body"), root.find("{*}text"), root)
    languages = [e.get(key) for e in candidates if e is not None for key in (_XML_LANG, "lang")]
    languages += [e.get("ident") or e.get("id") for e in root.iterfind(".//{*}langUsage/*")][:1]
    language = next(filter(None, languages), "grc").lower()
    words = edited_text.split()
    is_greek = language.startswith(("gr", "el"))
    return not is_greek and 2 * sum(map(greek.is_greek, words)) < len(words)
