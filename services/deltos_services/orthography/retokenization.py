"""Tokenization of unspaced text: the rule-based tokenizer reads a copy with word breaks inserted."""

import re
from bisect import bisect_left
from itertools import compress, count

from deltos_core.document import Document, Token
from deltos_core.memoization import memoize
from deltos_core.text import greek
from deltos_core.text.tokenization import edits
from deltos_core.text.tokenization import orthography_detection as detection
from deltos_core.text.tokenization.scanner import Notation
from deltos_core.tokenizer import tokenize
from deltos_services.documentary import alphabet
from deltos_services.orthography import segmentation

_GAP_START = re.compile(r"[\[\-\u2010-\u2015…\u2024]|\.\.|\. \.")
_LEADING_SIGNS = f"{greek.OPENING_BRACKETS}(\\{greek.LOWER_KERAIA}Ͱͱ\u02bd\u1ffe῍῎῏῝῞῟"
_OFFSET_IN_WARNING = re.compile(r"(?:(?<= at )|(?<= before ))\d+")


def tokenize_with_word_breaks(text: str, notation: Notation, offset: int) -> Document:
    """Tokenize `text`, with its unspaced regions divided and each h kept in its Greek word."""
    edited = re.sub(detection.LATIN_HETA, "ͱ", text)
    document = tokenize(edited, notation, offset)
    insertion_indices: list[int] = []
    if detection.may_be_unspaced(text):
        outline, offsets = _make_outline(document)
        words = segmentation.segment_outline(outline, edited, offsets)
        if words.regions:
            edited, insertion_indices = _apply_segmentation(edited, offsets, words)
            document = tokenize(edited, notation, offset)
    if edited == text:
        return document

    def map_offset(edited_offset: int) -> int:
        return edited_offset - bisect_left(insertion_indices, edited_offset - offset)

    document.text = text
    for token in document.tokens:
        token.start, token.end = map_offset(token.start), map_offset(token.end)
        token.surface = text[token.start - offset : token.end - offset]
    for sentence in document.sentences:  # An inserted apostrophe that joined no word has no span.
        sentence.tokens = [token for token in sentence.tokens if token.surface]
    document.warnings = [
        _OFFSET_IN_WARNING.sub(lambda number: str(map_offset(int(number[0]))), warning)
        for warning in document.warnings
    ]
    return document


def _make_outline(document: Document) -> tuple[str, list[int]]:
    """Return the outline of `document`, and the index in its text of each symbol."""
    symbols: list[str] = []
    offsets: list[int] = []
    previous_end = 0
    for token in {token.start: token for token in document.tokens}.values():
        token_symbols, token_offsets = _get_symbols(token, token.start - document.offset)
        if not token_symbols:
            continue
        if symbols:
            between = document.text[previous_end : token_offsets[0]]
            separator = segmentation.classify_separator(between)
            is_beside_gap = alphabet.LOST in (symbols[-1], token_symbols[0])
            if separator != segmentation.APOSTROPHE or not is_beside_gap:
                symbols.append(separator)
                offsets.append(previous_end)
        symbols += token_symbols
        offsets += token_offsets
        is_gap = symbols[-1] == alphabet.LOST
        previous_end = token.end - document.offset if is_gap else offsets[-1] + 1
    return "".join(symbols), offsets


def _get_symbols(token: Token, start: int) -> tuple[list[str], list[int]]:
    """Return the symbols of a word's letters, or the one symbol of a gap, and their indices."""
    if greek.is_greek(token.form):
        letters = list(map(_normalize_letter, greek.drop_deleted(token.surface)))
        return list(filter(None, letters)), list(compress(count(start), letters))
    if token.surface != "[" and _GAP_START.match(token.surface):
        return [alphabet.LOST], [start]
    return [], []


@memoize
def _normalize_letter(character: str) -> str | None:
    """Return the model's letter for `character` of a Greek word, which may be a look-alike."""
    if not greek.is_cased_letter(character):
        return None
    return alphabet.normalize_letter(greek.normalize_form(f"α{character}α")[1])


def _apply_segmentation(
    text: str, offsets: list[int], words: segmentation.Segmentation
) -> tuple[str, list[int]]:
    """Return `text` with word breaks and apostrophes, and the indices there of those insertions."""
    text = edits.apply_edits(
        text,
        (
            (match.start(), edits.FILLER * len(match[0]))
            for index in words.joined_line_breaks
            for match in segmentation.LINE_BREAK_PATTERN.finditer(
                text, offsets[index], offsets[index + 1]
            )
        ),
    )
    insertions = [
        (segmentation.find_letter_end(text, offsets[index]), greek.APOSTROPHE)
        for index in words.elisions
    ]
    for index in words.word_starts:
        start, end = offsets[index - 1 : index + 1]
        insertions.append((start + len(text[start:end].rstrip(_LEADING_SIGNS)), " "))
    insertions.sort(key=lambda insertion: insertion[0])
    parts, start = list[str](), 0
    for end, character in insertions:
        parts += text[start:end], character
        start = end
    indices = [offset + index for index, (offset, _) in enumerate(insertions)]
    return "".join(parts) + text[start:], indices
