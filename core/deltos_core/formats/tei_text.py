"""The traversal of a literary TEI edition that collects its text, citations, numerals and speakers."""

import re
from itertools import islice

from lxml import etree

from deltos_core.editorial_readings import EditorialReading
from deltos_core.formats import tei_choices, tei_markup, tei_speakers
from deltos_core.formats.citations import CitationTracker
from deltos_core.formats.leiden_builder import (
    LINE_BREAK,
    PARAGRAPH_BREAK,
    SPACE,
    LeidenBuilder,
    Span,
)
from deltos_core.formats.word_boundaries import is_word_boundary
from deltos_core.formats.xml_parsing import get_local_name
from deltos_core.text import greek

SKIPPED_DIVISION_TYPES = {"apparatus", "commentary", "translation", "bibliography"}
_SKIPPED_TAGS = {"note", "bibl", "rdg", "listApp", "wit", "witDetail", "fw", "figDesc"}
_DELETED_TAGS = {"del", "surplus"}
_SEPARATORS = {
    **dict.fromkeys(
        ("head", "speaker", "label", "sp", "stage", "trailer", "castItem"), PARAGRAPH_BREAK
    ),
    **dict.fromkeys(("p", "ab", "l", "lg", "item", "row", "cell", "said", "cit"), LINE_BREAK),
    **dict.fromkeys(("div", *(f"div{depth}" for depth in range(8))), LINE_BREAK),
    **dict.fromkeys(("s", "space", "opener", "closer", "salute", "signed", "dateline"), SPACE),
}
# These may hold a part of a word, so their edges never divide one.
_LETTER_TAGS = {"add", "supplied", "unclear", "hi", "seg", "ex", "abbr", "c", "g", "damage", "corr"}
_LETTER_TAGS |= {"reg", "sic", "orig", "lem", "m"}
_EDITED_TAGS = {"abbr": "expan", "sic": "corr", "orig": "reg"}
_WHITE_SPACE = re.compile(r"\s+")
_INDENTATION = re.compile(r"(?<!\s)[^\S\n]*+\n\s*+")
_OPENING_SIGNS = greek.OPENING_BRACKETS + "(“‘«„"
_CONTEXT_CHARACTERS = 60
_CONTEXT_ELEMENTS = 6


class TextExtractor:
    """Collects the text in a depth-first traversal.

    Attributes:
        builder: The text so far.
        citations: Each reference, after the offset at which it begins.
        readings: The values of the numerals.
        speakers: The speaker turns.
    """

    def __init__(self, root: etree._Element) -> None:
        self.builder = LeidenBuilder()
        self.speakers = tei_speakers.SpeakerTracker(root, self.builder)
        self.citations: list[tuple[int, str]] = []
        self.readings: list[EditorialReading] = []
        self._tracker = CitationTracker(root)
        self._last_character = ""
        self._speaker_offset: int | None = None
        """The offset of a speaker's name, which takes the citation of the following line."""
        self._is_joined = False
        """Whether the next text continues the last word, whatever separates them in the XML."""
        self._word_start: int | None = None
        """The offset of the enclosing `w`, if any."""
        self._word_end: int | None = None
        self._is_restored = self._is_unclear = False

    def visit_element(self, element: etree._Element) -> None:
        tag = get_local_name(element)
        if not tag or (tag == "div" and element.get("type") in SKIPPED_DIVISION_TYPES):
            return
        if tag in _SKIPPED_TAGS:
            self._separate_words(_get_following_text(element))
            return
        if tag in _DELETED_TAGS or _is_replaced(element, tag):
            self._tracker.skip_element(element)
            return
        self._tracker.enter_element(element)
        if may_change_speaker := tag in tei_speakers.TAGS:
            self.speakers.enter_element(element, tag)
        if separator := _SEPARATORS.get(tag):
            self._add_separator(separator)
            start = self.builder.length
            self._visit_content(element)
            self._add_separator(separator)
            if tag == "speaker" or (tag == "label" and _has_parent(element, "said", "sp")):
                self._speaker_offset = start
                self.speakers.add_label(start)
        elif tag in tei_markup.BREAK_TAGS:
            self._visit_break(element, tag)
        elif tag == "gap":
            self._visit_gap()
        elif tag in ("choice", "app", "subst"):
            self._visit_choice(element, tag)
        elif tag == "w":
            self._visit_word(element)
        elif tag == "num":
            self._visit_numeral(element)
        elif tag in _EDITED_TAGS and greek.is_greek(edited := element.get(_EDITED_TAGS[tag], "")):
            self._add_text(edited)  # P4 has the editor's reading in an attribute.
        elif tag in _LETTER_TAGS:
            self._visit_letters(element, tag)
        else:
            self._separate_words(element.text or "")
            self._visit_content(element)
            self._separate_words(_get_following_text(element))
        if may_change_speaker:
            self.speakers.exit_element()
        self._tracker.exit_element(element)

    def _visit_content(self, element: etree._Element) -> None:
        self._add_text(element.text)
        for child in element:
            self.visit_element(child)
            self._add_text(child.tail)

    def _visit_letters(self, element: etree._Element, tag: str) -> None:
        outer_state = self._is_restored, self._is_unclear
        has_brackets = tag == "supplied" and not self._is_restored
        span = self.builder.open_span(Span("[", "]") if has_brackets else Span())
        self._is_restored |= has_brackets
        self._is_unclear |= tag == "unclear"
        self._visit_content(element)
        self._is_restored, self._is_unclear = outer_state
        self.builder.close_span(span)

    def _visit_gap(self) -> None:
        self._is_joined = False
        self._add_separator(SPACE)
        self._write_text("---" if self._is_restored else "[---]")
        self._add_separator(SPACE)

    def _visit_break(self, element: etree._Element, tag: str) -> None:
        has_hyphen = self._last_character == "-"
        if tei_markup.is_within_word(element) or self._is_word_open():
            self.builder.separator = LINE_BREAK if has_hyphen else ""
            self._is_joined = True
        elif has_hyphen:  # The tokenizer joins a word across a hyphen and a line break.
            self._add_separator(LINE_BREAK)
        else:
            is_boundary = (
                True if element.get("break") == "yes" else self._test_boundary(element, tag)
            )
            if is_boundary:
                self._add_separator(LINE_BREAK if tag == "lb" else SPACE)
        self._visit_content(element)

    def _test_boundary(self, element: etree._Element, tag: str) -> bool:
        """Return whether a break without a `break` attribute divides words."""
        if self.builder.separator:
            return True
        before, after = self._get_context(), _get_following_text(element)
        if (is_boundary := is_word_boundary(before, after)) is not None:
            return is_boundary
        # A page may end anywhere, and a section does not begin within a word.
        is_between_letters = before[-1:].isalpha() and after[:1].isalpha()
        is_section = tag == "milestone" and "page" not in element.get("unit", "page")
        return tag == "lb" or (is_section and is_between_letters and not _is_unaccented(before))

    def _visit_choice(self, element: etree._Element, tag: str) -> None:
        selection = tei_choices.select_options(element)
        if selection is None:
            self._visit_content(element)
            return
        if tag == "app" and element.get("from"):  # Its lemma is in the running text.
            return
        option = selection.edited
        if not len(option) and not option.text and get_local_name(option) == "rdg":
            option = selection.original  # A corrector's omission is not the editor's.
        self._add_text((element.text or "").strip())
        for child in element:
            if child in (option, option.getparent()):
                is_reading = get_local_name(option) == "rdg"
                (self._visit_content if is_reading else self.visit_element)(option)
            elif tag == "subst" or not tei_choices.is_option(child):
                self.visit_element(child)
            self._add_text((child.tail or "").strip())

    def _visit_word(self, element: etree._Element) -> None:
        if self._word_start is not None:  # A part of a compound.
            self._visit_content(element)
            return
        if element.get("part") in ("M", "F") and self._is_joined:
            self.builder.separator = LINE_BREAK if self._last_character == "-" else ""
        elif self._last_character not in _OPENING_SIGNS:
            self._add_separator(SPACE)
        self._word_start = self.builder.length
        self._visit_content(element)
        self._word_start, self._is_joined = None, element.get("part") in ("I", "M")
        self._word_end = None if self._is_joined else self.builder.length

    def _visit_numeral(self, element: etree._Element) -> None:
        if self._last_character.isalpha() and self._last_character != greek.LOWER_KERAIA:
            self._add_separator(SPACE)
        reading_count, span = len(self.readings), self.builder.open_span(Span())
        self._visit_content(element)
        self.builder.close_span(span)
        if span.start is not None and len(self.readings) == reading_count:
            attribute = element.get("value")
            value = tei_markup.parse_numeral_value(attribute, self.builder.get_text(span.start))
            if value or attribute:  # Euclid's editors tag the points ΑΒ as `num`.
                self.readings.append(EditorialReading(span.start, self.builder.length, value=value))
        self._separate_words(_get_following_text(element))

    def _is_word_open(self) -> bool:
        return self._word_start is not None and self.builder.length > self._word_start

    def _get_context(self) -> str:
        return self.builder.get_text(max(self.builder.length - _CONTEXT_CHARACTERS, 0))

    def _separate_words(self, following_text: str) -> None:
        """Add a space if the markup here is all that stands between two words."""
        if (
            not self.builder.separator
            and self._word_start is None
            and following_text[:1].isalpha()
            and is_word_boundary(self._get_context(), following_text[:_CONTEXT_CHARACTERS])
        ):
            self._add_separator(SPACE)

    def _add_separator(self, separator: str) -> None:
        if not self._is_joined:
            self.builder.add_separator(separator)

    def _add_text(self, text: str | None) -> None:
        """Write a text node with white space collapsed. Only a line break after a hyphen is kept."""
        if not text:
            return
        if self._word_start is not None:
            text = _INDENTATION.sub(_keep_break_after_hyphen, text)
        words = text.strip()
        if text[:1].isspace():
            self._add_space(text[: len(text) - len(text.lstrip())])
        if words:
            if "-" in words:
                words = _WHITE_SPACE.sub(lambda m: _keep_break_after_hyphen(m) or SPACE, words)
            else:
                words = " ".join(words.split())
            self._write_text(tei_markup.add_underdots(words) if self._is_unclear else words)
            if text[-1].isspace():
                self._add_space(text[len(text.rstrip()) :])

    def _add_space(self, space: str) -> None:
        self._add_separator(LINE_BREAK if self._last_character == "-" and "\n" in space else SPACE)

    def _write_text(self, text: str) -> None:
        start, reference = self.builder.length, self._tracker.reference
        if start == self._word_end and text[0].isalpha() and text[0] not in "ʼʹʹ":
            self._add_separator(SPACE)
        if not self.citations or self.citations[-1][1] != reference:
            start = start if self._speaker_offset is None else self._speaker_offset
            while self.citations and self.citations[-1][0] >= start:
                self.citations.pop()
            self.citations.append((start, reference))
        self.builder.write_text(text)
        self._last_character, self._speaker_offset, self._is_joined = text[-1], None, False


def _keep_break_after_hyphen(space: re.Match[str]) -> str:
    is_kept = "\n" in space[0] and space.string[space.start() - 1 : space.start()] == "-"
    return LINE_BREAK * is_kept


def _is_unaccented(text: str) -> bool:
    return greek.strip_marks(text) == text


def _get_following_text(element: etree._Element) -> str:
    """Return the start of the text after `element`, through markup that may be within a word."""
    text = element.tail or ""
    if len(text) < _CONTEXT_CHARACTERS and " " not in text:
        for sibling in islice(element.itersiblings(), _CONTEXT_ELEMENTS):
            tag = get_local_name(sibling)
            if tag not in _LETTER_TAGS and (text or tag not in tei_markup.BREAK_TAGS):
                break
            text += (sibling.text or "") + (sibling.tail or "")
    return text[:_CONTEXT_CHARACTERS]


def _has_parent(element: etree._Element, *tags: str) -> bool:
    parent = element.getparent()
    return parent is not None and get_local_name(parent) in tags


def _is_replaced(element: etree._Element, tag: str) -> bool:
    """Return whether the editor's version of `element` stands beside it, without a `choice`."""
    if tag == "am":
        return next(element.iterancestors("{*}expan"), None) is not None
    if tag not in _EDITED_TAGS or _has_parent(element, "expan", "choice"):
        return False
    following, previous = element.getnext(), element.getprevious()
    return any(
        sibling is not None and get_local_name(sibling) == _EDITED_TAGS[tag] and not gap
        for sibling, gap in (
            (following, element.tail),
            (previous, previous is not None and previous.tail),
        )
    )
