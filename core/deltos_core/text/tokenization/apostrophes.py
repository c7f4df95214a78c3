"""Apostrophes that are detached from their word, typed as another character, or followed by no space."""

import re
from collections.abc import Iterator

from deltos_core.text import greek
from deltos_core.text.tokenization import edits, numerals
from deltos_core.text.tokenization.edits import FILLER, WORD_CHARACTERS, Edit

ELIDED_WORDS = frozenset(("δι", "παρ", "αν", "ιν", "τιν", "αρ", "ρ"))
"""The bare forms of elided words whose last letter could also end a complete word."""
_COMBINING_COMMAS = "\u0313\u0343\u0315"
_SMOOTH_BREATHINGS = _COMBINING_COMMAS + "\u1fbd\u1fbf"
DETACHED_MARKS = _SMOOTH_BREATHINGS + greek.APOSTROPHES + "\u0384\u0314\u1ffe"
SUBSTITUTE_MARKS = "‘‛`\u1fef\u1ffe\u02bb\u02bd"

_DETACHED_MARK = f"[{DETACHED_MARKS}](?<=[ \u00a0].)[{greek.MARKS}]?+( ?)"
_SUBSTITUTE_MARK = f"[{SUBSTITUTE_MARKS}](?<=[{WORD_CHARACTERS}].)(?!`)"
_VOWEL_WITH_BREATHING = (
    "(?:[αεηοωΑΕΗΟΩ]?[\u1f00-\u1f6f\u1f80-\u1faf]|[αεηιουωΑΕΗΙΟΥΩ]{1,2}[\u0313\u0314])"
)
_INTERNAL_APOSTROPHE = re.compile(
    f"(?:[βγδζθκλμνξπστφχψ][{_COMBINING_COMMAS}](?=[{greek.LETTERS}])"
    f"|(?:ῤ|(?<=.)[ἀἐἰὀὐ]|(?:ρ|(?<=.)[αειουάέίόύ]\u0301?)[{_COMBINING_COMMAS}])"
    f"(?={_VOWEL_WITH_BREATHING}))",
    re.IGNORECASE,
)


def attach_detached_marks(text: str) -> Iterator[Edit]:
    """Join an apostrophe to the word before it, or a breathing to the capital after it."""
    for match in re.finditer(_DETACHED_MARK, text):
        start, mark, is_spaced = match.start(), match[0][0], bool(match[1])
        previous, following = (
            edits.get_word_before(text, start - 1),
            edits.get_word_after(text, match.end()),
        )
        has_breathing = edits.has_initial_breathing(following)
        if following[:1].isupper() and not has_breathing:
            if is_spaced and following[0] in "ΑΕΗΙΟΥΩΡ" and mark not in "'’":
                yield match.start(1), FILLER
                continue
            if not is_spaced:
                continue
        if not previous or previous[-1] == "ς" or mark in "\u0314\u1ffe":
            continue
        if _is_elided(previous):
            is_apostrophe = is_spaced or has_breathing or not following
        else:
            is_apostrophe = mark in _SMOOTH_BREATHINGS and is_spaced and has_breathing
        if is_apostrophe:
            yield start - 1, FILLER + "\u1fbd"


def replace_substitute_marks(text: str) -> Iterator[Edit]:
    """Read an opening quote, a grave or a rough breathing after an elision or a numeral as a tick."""
    for match in re.finditer(_SUBSTITUTE_MARK, text):
        word = edits.get_word_before(text, match.start())
        is_final = not edits.get_word_after(text, match.end())
        if _is_elided(word) or (is_final and numerals.parse_numeral(word + greek.KERAIA)):
            yield match.start(), "\u1fbd"


def _is_elided(word: str) -> bool:
    return edits.is_truncated(word) or word[-1:] == "σ" or greek.get_bare_form(word) in ELIDED_WORDS


def find_internal_apostrophes(word: str, offset: int) -> list[int]:
    """Return the offset after each combining apostrophe that no space follows, as in ἐπ̓αὐτόν."""
    return [offset + match.end() for match in _INTERNAL_APOSTROPHE.finditer(word)]
