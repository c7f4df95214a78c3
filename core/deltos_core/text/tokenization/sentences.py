"""Sentence segmentation."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import batched, compress, count
from operator import attrgetter
from typing import TYPE_CHECKING

from deltos_core.text import greek, signs
from deltos_core.text.tokenization.neighbors import POSTPOSITIVES, TERMINATORS

if TYPE_CHECKING:
    from deltos_core.document import Token

MAX_TOKENS = 200
MAX_UNPUNCTUATED_TOKENS = 50
_MAX_TOKENS_WITH_SIGNS = 1000
_CLOSING_MARKS = {*")]}>⟩〉»›”’†"}
_AMBIGUOUS_QUOTES = {*"\"'«“", "''"}
_MARKS = TERMINATORS | _CLOSING_MARKS | _AMBIGUOUS_QUOTES | {"("}
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|\u2029")
# A clause tends to have one of these as its first word, or a postpositive as its second.
_FIRST_WORDS = {"και", "αλλα", "αλλʼ", "επει", "επειδη", "αυταρ", "ωστε", "εδοξεν", "εδοξε"}


def split_sentences(tokens: list[Token], text: str, offset: int) -> Iterator[list[Token]]:
    """Split `tokens` at blank lines, and after terminal punctuation and its closing marks.

    `text` is the tokenized chunk, and `offset` its start in the whole text. Signs affect no boundary.
    """
    forms = [token.form for token in tokens]
    if signs.SIGN_FORMS.isdisjoint(forms):
        yield from _split_words(tokens, forms, text, offset)
        return
    word_indices = [index for index, form in enumerate(forms) if form not in signs.SIGN_FORMS]
    words = [tokens[index] for index in word_indices]
    start = word_count = 0
    for sentence in _split_words(words, [word.form for word in words], text, offset):
        word_count += len(sentence)
        if word_count < len(words):
            previous_index, next_index = word_indices[word_count - 1 : word_count + 1]
            end = _find_sign_boundary(tokens, previous_index + 1, next_index, text, offset)
            yield from _limit_length(tokens[start:end])
            start = end
    yield from _limit_length(tokens[start:])


def _split_words(
    tokens: list[Token], forms: list[str], text: str, offset: int
) -> Iterator[list[Token]]:
    paragraph_starts = _find_paragraph_starts(tokens, text, offset)
    start, has_ended, in_parenthesis = 0, False, False
    mark_indices = list(compress(count(), map(_MARKS.__contains__, forms)))
    # Only a mark, the token after it and the start of a paragraph can change the state.
    indices = {*mark_indices, *[index + 1 for index in mark_indices], *paragraph_starts}
    for index in sorted(indices - {len(tokens)}):
        if has_ended or index in paragraph_starts:
            has_ended = _is_closing_mark(tokens[index], tokens[index - 1], text, offset)
            if not has_ended:
                if index - start <= MAX_UNPUNCTUATED_TOKENS:
                    yield tokens[start:index]
                else:
                    yield from _split_long_sentence(tokens[start:index])
                start, in_parenthesis = index, False
        form = forms[index]
        if form in TERMINATORS:
            has_ended = True
        elif form == "(":
            in_parenthesis = index > start
        elif form == ")" and in_parenthesis:
            has_ended = in_parenthesis = False
    if tokens:
        yield from _split_long_sentence(tokens[start:])


def _find_paragraph_starts(tokens: list[Token], text: str, offset: int) -> set[int]:
    """Return the index of each token that follows a blank line, unless a comma precedes that."""
    starts = set()
    for match in _BLANK_LINE.finditer(text):
        index = bisect_right(tokens, match.start() + offset, key=attrgetter("start"))
        if 0 < index < len(tokens):
            previous = tokens[index - 1]
            if previous.end <= match.start() + offset and previous.form != ",":
                starts.add(index)
    return starts


def _is_closing_mark(token: Token, previous: Token, text: str, offset: int) -> bool:
    """Return whether `token` belongs to the sentence that `previous` ended."""
    if token.form in _AMBIGUOUS_QUOTES:
        return not any(map(str.isspace, text[previous.end - offset : token.start - offset]))
    return token.form in TERMINATORS or token.form in _CLOSING_MARKS


def _find_sign_boundary(tokens: list[Token], start: int, end: int, text: str, offset: int) -> int:
    """Return the index at which the signs `tokens[start:end]` divide between two sentences."""
    for index in range(end, start - 1, -1):
        if _BLANK_LINE.search(text, tokens[index - 1].end - offset, tokens[index].start - offset):
            return index
    while start < end and (
        tokens[start].start == tokens[start - 1].end or tokens[start].form in signs.CLOSING_SIGNS
    ):
        start += 1
    return start


def _limit_length(tokens: list[Token]) -> Iterator[list[Token]]:
    """Yield `tokens` whole, unless a run of signs makes them longer than any sentence."""
    return (list(segment) for segment in batched(tokens, _MAX_TOKENS_WITH_SIGNS, strict=False))


def _split_long_sentence(tokens: list[Token]) -> Iterator[list[Token]]:
    """Yield the sentence whole, or in segments if it is too long to parse accurately."""
    is_punctuated = len(tokens) <= MAX_UNPUNCTUATED_TOKENS or "," in map(attrgetter("form"), tokens)
    max_tokens = (
        MAX_TOKENS
        if is_punctuated or (tokens[-1].form in TERMINATORS and len(tokens) < 100)
        else MAX_UNPUNCTUATED_TOKENS
    )
    start = 0
    while len(tokens) - start > max_tokens:
        candidates = range(start + max_tokens // 4, start + max_tokens)
        boundary = max(candidates, key=lambda index: (_score_boundary(tokens, index), index))
        yield tokens[start:boundary]
        start = boundary
    yield tokens[start:]


def _score_boundary(tokens: list[Token], index: int) -> int:
    """Score `index` as the start of a segment. Higher is better."""
    before, token, after = tokens[index - 1 : index + 2]
    if before.start == token.start:
        return -1
    precedes_particle = (
        after.start != token.start and greek.get_bare_form(after.form) in POSTPOSITIVES
    )
    return (
        3 * (before.form == ",")
        + 2 * precedes_particle
        + (greek.get_bare_form(token.form) in _FIRST_WORDS)
    )
