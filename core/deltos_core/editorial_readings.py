"""An editor's regularizations, corrections and numeral values, and their application to tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from deltos_core.document import Document, Token
from deltos_core.errors import InputError, LimitError
from deltos_core.text import greek
from deltos_core.text.tokenization import numerals

MAX_READING_CHARACTERS = 2000
MAX_VALUE = 999_999_999
_MAX_ALIGNED_LETTERS = 200  # SequenceMatcher takes quadratic time.
_get_start, _get_end = attrgetter("start"), attrgetter("end")


class EditorialReading(NamedTuple):
    """How an editor reads `passage.text[start:end]`. Offsets exclude `passage.offset`.

    Attributes:
        start: The start offset, in code points.
        end: The exclusive end offset.
        text: The regularized or corrected spelling, in the passage's notation, or None.
        value: The value of a numeral, 0 if that is unknown or a fraction, or None.
    """

    start: int
    end: int
    text: str | None = None
    value: int | None = None


def validate_readings(readings: Sequence[EditorialReading], text_length: int) -> None:
    """Raise InputError unless `readings` are sorted, within the text, and disjoint.

    A reading with only a `text` may overlap one with only a `value`.
    """
    previous_start = text_end = value_end = 0
    for index, (start, end, text, value) in enumerate(readings):
        if not 0 <= start < end <= text_length:
            raise InputError(
                f"readings[{index}] spans {start} to {end}: "
                f"use a non-empty range within the text's {text_length} characters"
            )
        if text is None and value is None:
            raise InputError(f"readings[{index}] has neither a text nor a value: set one")
        if start < max(
            previous_start, text_end * (text is not None), value_end * (value is not None)
        ):
            raise InputError(
                f"readings[{index}] precedes or overlaps an earlier reading: "
                "sort them by start, with at most one text and one value for each character"
            )
        if len(text or "") > MAX_READING_CHARACTERS:
            raise LimitError(
                f"readings[{index}].text exceeds the limit of {MAX_READING_CHARACTERS} characters: "
                "split the reading"
            )
        if value is not None and not 0 <= value <= MAX_VALUE:
            raise LimitError(f"readings[{index}].value is {value}: use 0 to {MAX_VALUE}")
        previous_start = start
        text_end = text_end if text is None else end
        value_end = value_end if value is None else end


def slice_readings(
    readings: Sequence[EditorialReading], start: int, end: int
) -> list[EditorialReading]:
    """Return the readings that lie within `text[start:end]`, with offsets into that slice."""
    first, last = (bisect_left(readings, offset, key=_get_start) for offset in (start, end))
    return [
        reading._replace(start=reading.start - start, end=reading.end - start)
        for reading in readings[first:last]
        if reading.end <= end
    ]


def mask_spaces(text: str, readings: Sequence[EditorialReading]) -> str:
    """Replace white space within `readings`, so that no chunk boundary falls inside one."""
    parts: list[str] = []
    offset = 0
    for reading in readings:
        if (start := max(reading.start, offset)) < reading.end:
            parts += text[offset:start], re.sub(r"\s", "_", text[start : reading.end])
            offset = reading.end
    return "".join(parts) + text[offset:]


def apply_readings(
    document: Document, readings: Sequence[EditorialReading], tokenize: Callable[[str], Document]
) -> None:
    """Set the `form` and `value` of the tokens of `document` from valid `readings`.

    `tokenize` splits the editor's text. Its words take the spans of the written words. Where their
    numbers differ, they share one span, as the words of a crasis do.
    """
    offset = document.offset
    readings = [r._replace(start=r.start + offset, end=r.end + offset) for r in readings]
    tokens = document.tokens
    replacements: dict[int, list[Token]] = {}
    for first, last, group in _group_by_tokens(tokens, [r for r in readings if r.text is not None]):
        written = tokens[first:last]
        if edited := tokenize(_edit_text(document, written, group)).tokens:
            replacements |= {index: [] for index in range(first, last)}
            replacements[first] = _align_tokens(document, written, edited)
    if replacements:
        indexed_tokens = enumerate(tokens)
        for sentence in document.sentences:
            sentence.tokens = [
                replacement
                for _, (index, token) in zip(sentence.tokens, indexed_tokens, strict=False)
                for replacement in replacements.get(index, [token])
            ]
        document.sentences = [sentence for sentence in document.sentences if sentence.tokens]
        tokens = document.tokens
    for reading in readings:
        if reading.value is not None:
            _set_value(tokens[slice(*_find_token_range(tokens, reading))], reading.value)


def _find_token_range(tokens: list[Token], reading: EditorialReading) -> tuple[int, int]:
    """Return the index range of the tokens that overlap `reading`."""
    return (
        bisect_right(tokens, reading.start, key=_get_end),
        bisect_left(tokens, reading.end, key=_get_start),
    )


def _group_by_tokens(
    tokens: list[Token], readings: list[EditorialReading]
) -> Iterator[tuple[int, int, list[EditorialReading]]]:
    """Yield each run of readings that share a token, after the index range of its tokens."""
    group: list[EditorialReading] = []
    group_first = group_last = 0
    for reading in readings:
        first, last = _find_token_range(tokens, reading)
        if first >= last:
            continue
        if group and first >= group_last:
            yield group_first, group_last, group
            group = []
        group_first, group_last = group_first if group else first, last
        group.append(reading)
    if group:
        yield group_first, group_last, group


def _edit_text(document: Document, written: list[Token], readings: list[EditorialReading]) -> str:
    """Return the text that `written` spans, with `readings` substituted."""
    parts: list[str] = []
    start = written[0].start
    for reading in readings:
        parts += _get_text(document, start, reading.start), reading.text or ""
        start = reading.end
    return "".join(parts) + _get_text(document, start, written[-1].end)


def _get_text(document: Document, start: int, end: int) -> str:
    return document.text[start - document.offset : end - document.offset]


def _align_tokens(document: Document, written: list[Token], edited: list[Token]) -> list[Token]:
    """Give the tokens of `edited` the spans, surfaces and letter flags of `written`."""
    for written_word, edited_word in _pair_words(_group_by_span(written), _group_by_span(edited)):
        start, end = written_word[0].start, written_word[-1].end
        surface = _get_text(document, start, end)
        for token in edited_word:
            token.surface, token.start, token.end = surface, start, end
        _copy_letter_flags(written_word, edited_word)
    return edited


def _group_by_span(tokens: list[Token]) -> list[list[Token]]:
    return [list(group) for _, group in groupby(tokens, _get_start)]


def _pair_words(
    written: list[list[Token]], edited: list[list[Token]]
) -> list[tuple[list[Token], list[Token]]]:
    """Pair the words in order. If the counts differ, those between equal ends form one pair."""
    if len(written) == len(edited):
        return list(zip(written, edited, strict=True))
    max_count, prefix_count, suffix_count = min(len(written), len(edited)) - 1, 0, 0
    while prefix_count < max_count and _is_same_word(written[prefix_count], edited[prefix_count]):
        prefix_count += 1
    while prefix_count + suffix_count < max_count and _is_same_word(
        written[~suffix_count], edited[~suffix_count]
    ):
        suffix_count += 1

    def merge_middle(words: list[list[Token]]) -> list[list[Token]]:
        end = len(words) - suffix_count
        middle = [token for word in words[prefix_count:end] for token in word]
        return [*words[:prefix_count], middle, *words[end:]]

    return list(zip(merge_middle(written), merge_middle(edited), strict=True))


def _is_same_word(first: list[Token], second: list[Token]) -> bool:
    return [greek.get_bare_form(token.form) for token in first] == [
        greek.get_bare_form(token.form) for token in second
    ]


def _copy_letter_flags(written: list[Token], edited: list[Token]) -> None:
    """Mark each edited letter as restored or uncertain if all the letters that it replaces are."""
    if not any(token.restored or token.uncertain for token in written):
        return
    sources, targets = (
        [(t, i) for t in tokens for i, letter in enumerate(t.form) if greek.is_greek(letter)]
        for tokens in (written, edited)
    )
    if not sources or max(len(sources), len(targets)) > _MAX_ALIGNED_LETTERS:
        return
    source_letters, target_letters = (
        [greek.get_bare_form(token.form[index]) for token, index in letters]
        for letters in (sources, targets)
    )
    for token in edited:
        token.restored = token.uncertain = ()
    matcher = SequenceMatcher(None, source_letters, target_letters, autojunk=False)
    for _, source_start, source_end, target_start, target_end in matcher.get_opcodes():
        replaced = sources[source_start:source_end]
        is_one_to_one = len(replaced) == target_end - target_start
        # An inserted letter takes the flags that both of its neighbours have.
        replaced = replaced or sources[max(source_start - 1, 0) : source_start + 1]
        for position, (token, index) in enumerate(targets[target_start:target_end]):
            letters = replaced[position : position + 1] if is_one_to_one else replaced
            if all(i in source.restored for source, i in letters):
                token.restored += (index,)
            if all(i in source.uncertain for source, i in letters):
                token.uncertain += (index,)


def _set_value(tokens: list[Token], value: int) -> None:
    """Give `value` to the first word of a numeral, and a numeral sign to alphabetic digits."""
    words = [token for token in tokens if any(map(str.isalpha, token.form))] or tokens
    for token in words:
        token.value = None
        form = token.form.rstrip(greek.APOSTROPHE + greek.KERAIA) + greek.KERAIA
        letter_values = [numerals.parse_numeral(letter + greek.KERAIA) for letter in form[:-1]]
        # Some calendars write the digits in ascending order, and thousands may have no sign.
        if greek.is_greek(form) and (
            numerals.parse_numeral(form)
            or (all(letter_values) and sum(filter(None, letter_values)) == value)
        ):
            token.form = form
    if words:
        words[0].value = value or None
