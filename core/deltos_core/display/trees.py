"""SVG layout of a sentence's dependency tree."""

import textwrap
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from deltos_core.document import Sentence, Token

LEVEL_HEIGHT, LINE_HEIGHT = 19, 13
# Upper estimates for common fonts, since font metrics are not available.
_FORM_LETTER_WIDTH, _NOTE_LETTER_WIDTH = 10.5, 5.8
_MIN_WORD_WIDTH, _WORD_SPACING = 46, 14


class Word(NamedTuple):
    token: Token
    x: int
    notes: list[str]
    """The lines of the tag's description."""


class Arc(NamedTuple):
    start: int
    end: int
    """The x coordinate of the dependent."""
    y: int
    relation: str
    is_low_confidence: bool


class Tree(NamedTuple):
    words: list[Word]
    arcs: list[Arc]
    width: int
    baseline: int
    """The y coordinate between the arcs and the words."""
    height: int


def compute_layout(sentence: Sentence) -> Tree:
    tokens = sentence.tokens
    notes = [_wrap_description(token.description or "") for token in tokens]
    widths = [_estimate_width(token, lines) for token, lines in zip(tokens, notes, strict=True)]
    xs = [end - width // 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    # Each arc is one level above the highest shorter arc that it overlaps.
    levels, max_levels = {}, [0] * len(tokens)
    spans = {i: sorted((i, token.head - 1)) for i, token in enumerate(tokens) if token.head}
    for index, (left, right) in sorted(spans.items(), key=lambda pair: pair[1][1] - pair[1][0]):
        levels[index] = max(max_levels[left:right], default=0) + 1
        max_levels[left:right] = [levels[index]] * (right - left)
    root_level = max(max_levels, default=0) + 1
    baseline, arcs = root_level * LEVEL_HEIGHT + 16, []
    for index, token in enumerate(tokens):
        if token.head is not None:
            head_x = xs[token.head - 1 if token.head else index]
            start = head_x + (6 if xs[index] > head_x else -6) * bool(token.head)
            confidence = (
                token.confidence.head * token.confidence.relation if token.confidence else 1
            )
            y = baseline - levels.get(index, root_level) * LEVEL_HEIGHT
            arcs.append(Arc(start, xs[index], y, token.relation or "", confidence < 0.5))
    words = list(map(Word, tokens, xs, notes, strict=True))
    return Tree(
        words,
        arcs,
        sum(widths),
        baseline,
        baseline + 42 + LINE_HEIGHT * max(map(len, notes), default=0),
    )


@lru_cache(4096)
def _wrap_description(description: str) -> list[str]:
    parts = description.split(", ") if description != "punctuation" else []
    return [line for part in parts for line in textwrap.wrap(part, 17)]


def _estimate_width(token: Token, notes: list[str]) -> int:
    text_width = max(len(token.form), 0.85 * len(token.lemma or "")) * _FORM_LETTER_WIDTH
    return (
        round(max(text_width, _MIN_WORD_WIDTH, *(len(line) * _NOTE_LETTER_WIDTH for line in notes)))
        + _WORD_SPACING
    )
