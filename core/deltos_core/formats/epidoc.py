"""Conversion of EpiDoc XML (https://epidoc.stoa.org/gl/latest/) to Leiden notation."""

import re
from collections import Counter
from operator import itemgetter
from typing import IO, NamedTuple

from lxml import etree

from deltos_core.editorial_readings import MAX_READING_CHARACTERS, EditorialReading
from deltos_core.errors import InputError, LimitError
from deltos_core.formats import tei_choices, tei_markup, xml_parsing
from deltos_core.formats.leiden_builder import LINE_BREAK, SPACE, WORD_BREAK, LeidenBuilder, Span
from deltos_core.formats.xml_parsing import get_local_name, get_normalized_text
from deltos_core.text import greek

_SKIPPED_TAGS = {"head", "note", "desc", "figure", "certainty", "rdg", "wit", "witDetail"}
_SPACED_TAGS = {"ab", "p", "l", "div", "space"}
_WORD_TAGS = {"w", "name", "persName", "placeName"}
_BRACKETS = {"ex": ("(", ")"), "del": ("⟦", "⟧"), "surplus": ("{", "}")}
_PREFERRED_SUBTYPES = ("primary", "transcription", None, "diplomatic")
_MAX_DEPTH = 128  # Each level takes up to four of Python's 1,000 stack frames.
_INDENTATION = re.compile(r"\A[^\S\n]*+\n\s*+|(?<!\s)[^\S\n]*+\n\s*+\Z")
_PUNCTUATION = re.compile(r"[.,;:·\u0387\u037e∶⁝⋮]|\(\?\)")
_INTERPUNCTS = str.maketrans("·\u0387", "∙∙")
_NUMERAL_SUFFIX = re.compile(f"[{greek.NUMBER_SIGNS}{greek.APOSTROPHES}{greek.MARKS},.;·\u0387]")


class LeidenText(NamedTuple):
    text: str
    readings: list[EditorialReading]


def parse_xml(file: IO[bytes]) -> etree._Element:
    """Parse `file` and return its root. No external entity or XInclude is loaded."""
    with xml_parsing.translate_xml_errors():
        return etree.parse(
            file, etree.XMLParser(collect_ids=False, **xml_parsing.SAFE_PARSER_OPTIONS)
        ).getroot()


def is_document(root: etree._Element) -> bool:
    """Return whether a TEI file is the edition of one object, such as a stone or a papyrus."""
    paths = (
        ".//{*}msDesc//{*}origin",
        ".//{*}msDesc//{*}objectDesc",
        ".//{*}div[@type='edition']/{*}ab/{*}lb",
    )
    return root.find(".//{*}cRefPattern") is None and any(
        root.find(path) is not None for path in paths
    )


def convert_to_leiden(root: etree._Element) -> str:
    """Return the original text, with the editor's restorations and expansions, in Leiden."""
    return convert_edition(root).text


def convert_edition(root: etree._Element) -> LeidenText:
    """Convert the preferred edition to Leiden, with the editor's readings of it."""
    editions = [div for div in root.iter("{*}div") if _is_outermost_edition(div)]
    if not editions:
        raise InputError("the XML has no <div type='edition'>: pass EpiDoc, or the text in Leiden")
    for subtype in (*_PREFERRED_SUBTYPES, editions[0].get("subtype")):
        converter = _Converter()
        for edition in editions:
            if edition.get("subtype") == subtype:
                converter.visit_element(edition)
        if text := converter.builder.finish_text():
            return LeidenText(
                text, sorted(converter.readings + converter.values, key=itemgetter(0))
            )
    return LeidenText("", [])


def _is_outermost_edition(div: etree._Element) -> bool:
    return div.get("type") == "edition" and not any(
        ancestor.get("type") == "edition" for ancestor in div.iterancestors("{*}div")
    )


class _Converter:
    """Writes Leiden in a depth-first traversal. With `is_edited`, it writes the editor's options."""

    def __init__(self, word_tag: str = "", depth: int = 0, *, is_edited: bool = False) -> None:
        self.builder = LeidenBuilder()
        self.readings: list[EditorialReading] = []
        self.values: list[EditorialReading] = []
        self._depth, self._is_edited = depth, is_edited
        self._open_tags: Counter[str] = Counter()
        self._restoration: Span | None = None
        self._word_tag = word_tag
        """The tag of the enclosing element that holds exactly one word, if any."""
        self._word_start = 0
        self._word_end: int | None = None
        """The offset at which the last complete word element ended."""
        self._numeral_end: int | None = None

    def visit_element(self, element: etree._Element) -> None:
        tag = get_local_name(element)
        if not tag or tag in _SKIPPED_TAGS or (tag == "am" and self._open_tags["expan"]):
            return
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise LimitError(
                f"the edition's elements are nested more than {_MAX_DEPTH} deep "
                f"at line {element.sourceline}: flatten the markup"
            )
        if tag in tei_markup.BREAK_TAGS:
            self._visit_break(element, tag)
        elif tag == "gap":
            self._visit_gap(element)
        elif tag in tei_choices.CHOICE_TAGS:
            self._visit_choice(element)
        elif tag in _WORD_TAGS:
            self._visit_word(element, tag)
        elif tag == "num":
            self._visit_numeral(element)
        elif tag == "supplied":
            self._visit_supplied(element)
        elif tag in _BRACKETS:
            self._visit_span(element, Span(*_BRACKETS[tag]))
        elif tag == "expan" and _is_misnamed_expansion(element):
            self._visit_span(element, Span(*_BRACKETS["ex"]))
        elif tag in _SPACED_TAGS or (tag == "add" and element.get("rend") == "blank"):
            self.builder.add_separator(SPACE)
            self._visit_content(element)
            self.builder.add_separator(SPACE)
        else:
            self._visit_content(element)
        self._depth -= 1

    def _visit_content(self, element: etree._Element) -> None:
        tag = get_local_name(element)
        self._open_tags[tag] += 1
        self._add_text(element.text)
        for child in element:
            self.visit_element(child)
            self._add_text(child.tail)
        self._open_tags[tag] -= 1

    def _visit_span(self, element: etree._Element, span: Span) -> Span:
        self.builder.open_span(span)
        self._visit_content(element)
        self.builder.close_span(span)
        return span

    def _visit_break(self, element: etree._Element, tag: str) -> None:
        if tei_markup.is_within_word(element):
            self.builder.add_separator(WORD_BREAK)
        elif tag != "milestone" or element.get("break") == "yes":
            self.builder.add_separator(LINE_BREAK)
        self._visit_content(element)

    def _visit_supplied(self, element: etree._Element) -> None:
        if (
            _PUNCTUATION.fullmatch(get_normalized_text(element))
            and element.find(".//{*}gap") is None
        ):
            self._visit_content(element)  # In brackets, a full stop would be a lost letter.
        elif element.get("reason") in ("omitted", "subaudible"):
            self._visit_span(element, Span("⟨", "⟩"))
        elif self._restoration:
            self._visit_content(element)
        else:
            self._restoration = Span("[", "]")
            self._visit_span(element, self._restoration)
            self._restoration = None

    def _visit_gap(self, element: etree._Element) -> None:
        if element.get("reason") in ("omitted", "ellipsis"):
            self.builder.add_separator(SPACE)
            return
        if self._restoration:
            self.builder.close_span(self._restoration)
        if element.get("unit") == "line":  # Lost lines are not restored, so they have no brackets.
            self.builder.add_separator(LINE_BREAK)
            self.builder.write_text("---")
            self.builder.add_separator(LINE_BREAK)
        else:
            self._write_text(f"[{_format_gap_length(element)}]")
        if self._restoration:
            self.builder.open_span(self._restoration)

    def _visit_word(self, element: etree._Element, tag: str) -> None:
        builder, outer_tag = self.builder, self._word_tag
        if self._word_end == builder.length and element.get("join") not in ("left", "both"):
            builder.add_separator(SPACE)
        start = builder.length
        if not outer_tag and _is_single_word(element, tag):
            self._word_tag, self._word_start = tag, start
        self._visit_content(element)
        self._word_tag = outer_tag
        if element.get("part") in ("I", "M") or element.get("join") in ("right", "both"):
            self._word_end = None
        elif builder.length > start:
            self._word_end = builder.length

    def _visit_numeral(self, element: etree._Element) -> None:
        self.builder.add_separator(SPACE)
        value_count = len(self.values)
        start = self._visit_span(element, Span()).start
        self._numeral_end = self.builder.length
        if start is not None and len(self.values) == value_count:  # An inner `num` is more exact.
            value = tei_markup.parse_numeral_value(
                element.get("value"), self.builder.get_text(start)
            )
            self.values.append(EditorialReading(start, self.builder.length, value=value))

    def _visit_choice(self, element: etree._Element) -> None:
        selection = tei_choices.select_options(element)
        if selection is None:
            self._visit_content(element)
            return
        is_substitution = get_local_name(element) == "subst"
        self._add_text((element.text or "").strip())
        for child in element:
            if not tei_choices.is_option(child) or (
                is_substitution and (child is selection.edited or get_local_name(child) != "del")
            ):
                self.visit_element(child)
            elif child in (selection.original, selection.original.getparent()):
                self._visit_selection(*selection)
            self._add_text((child.tail or "").strip())

    def _visit_selection(self, original: etree._Element, edited: etree._Element) -> None:
        if original is edited or self._is_edited:
            self._visit_option(edited)
        elif get_local_name(edited) == "expan":
            if any(get_local_name(child) for child in edited):
                self._visit_option(edited)
            else:
                self._add_text(_mark_expansion(get_normalized_text(original), edited.text or ""))
        else:
            self._visit_regularization(original, edited)

    def _visit_option(self, option: etree._Element) -> None:
        if get_local_name(option) == "rdg":
            self._visit_content(option)
        else:
            self.visit_element(option)

    def _visit_regularization(self, original: etree._Element, edited: etree._Element) -> None:
        """Write `original`, and record `edited` as its reading."""
        builder, reading_count, value_count = self.builder, len(self.readings), len(self.values)
        span = builder.open_span(Span())
        self._visit_option(original)
        builder.close_span(span)
        if span.start is None:  # The editor adds letters that the source omits.
            self._visit_span(edited, Span("⟨", "⟩"))
            return
        converter = _Converter(self._word_tag, self._depth, is_edited=True)
        converter._visit_option(edited)
        text = converter.builder.get_text()
        if len(text) <= MAX_READING_CHARACTERS:
            self.readings[reading_count:] = [EditorialReading(span.start, builder.length, text)]
        if [(start, end) for start, end, *_ in converter.values] == [(0, len(text))]:
            value = converter.values[0].value
            self.values[value_count:] = [EditorialReading(span.start, builder.length, value=value)]

    def _add_text(self, text: str | None) -> None:
        """Write a text node, with its white space collapsed."""
        if not text:
            return
        if self._word_tag == "w":
            text = _INDENTATION.sub("", text)
        if self._open_tags["g"] and not any(map(str.isalnum, text)):
            # A word divider is no punctuation, and a symbol within a word does not divide it.
            text = "" if self._word_tag and self._is_word_open() else text.translate(_INTERPUNCTS)
        if text[:1].isspace():
            self.builder.add_separator(SPACE)
        if words := " ".join(text.split()):
            is_unclear = self._open_tags["unclear"]
            self._write_text(tei_markup.add_underdots(words) if is_unclear else words)
            if text[-1].isspace():
                self.builder.add_separator(SPACE)

    def _write_text(self, text: str) -> None:
        builder = self.builder
        if self._numeral_end == builder.length and not _NUMERAL_SUFFIX.match(text):
            builder.add_separator(SPACE)
        if builder.separator and self._word_tag and self._continues_word(text):
            builder.separator = "" if builder.separator == SPACE else WORD_BREAK
        builder.write_text(text)

    def _is_word_open(self) -> bool:
        return self.builder.length > self._word_start

    def _continues_word(self, text: str) -> bool:
        """Return whether `text` continues the open word. A `name` may hold several, as a `w` may not."""
        return self._is_word_open() and (
            self._word_tag == "w"
            or (text[0].islower() and "ς" not in self.builder.get_text(self.builder.length - 2))
        )


def _is_single_word(element: etree._Element, tag: str) -> bool:
    return (
        tag in ("w", "name")
        and next(element.iterdescendants("{*}w", "{*}name"), None) is None
        and not any(
            len(str(text).split()) > 1
            for text in element.itertext(etree.Element)  # No comments.
        )
    )


def _is_misnamed_expansion(element: etree._Element) -> bool:
    """Return whether an `expan` stands for `ex`, beside an `abbr` in another `expan`."""
    parent = element.getparent()
    return (
        parent is not None and get_local_name(parent) == "expan" and element.find("{*}abbr") is None
    )


def _mark_expansion(abbreviation: str, expansion: str) -> str:
    """Put the letters of `expansion` that `abbreviation` lacks in parentheses: θ(εο)ῦ."""
    letters = list(map(greek.get_bare_form, filter(str.isalpha, reversed(abbreviation))))

    def mark_letter(letter: re.Match[str]) -> str:
        if letters and letters[-1] == greek.get_bare_form(letter[0]):
            letters.pop()
            return letter[0]
        return f"({letter[0]})"

    return tei_markup.LETTER.sub(mark_letter, expansion).replace(")(", "")


def _format_gap_length(element: etree._Element) -> str:
    min_length, max_length = element.get("atLeast", ""), element.get("atMost", "")
    length = (element.get("quantity") or element.get("extent") or "").strip()
    if not element.get("unit", "character").startswith("char"):
        return "---"
    if length.isdecimal():
        return f"ca.{length}" if element.get("precision") == "low" else f".{length}"
    if min_length.isdecimal() and max_length.isdecimal():
        return f"{min_length}-{max_length}"
    return "---"
