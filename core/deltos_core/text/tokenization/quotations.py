"""Disambiguation of single quotation marks from identical apostrophes and breathings."""

import re
from collections.abc import Iterator
from itertools import pairwise

from deltos_core.text import greek
from deltos_core.text.tokenization import apostrophes, edits
from deltos_core.text.tokenization.edits import Edit

BREATHING_QUOTES = "\u02bb\u02bd\u1ffe"
"""Rough breathings and modifier letters, which some editions print as opening quotes."""
OPENING_QUOTES = "‘'" + BREATHING_QUOTES
MODIFIER_QUOTES = "\u02bc\u02ba\u02ee"
MASK = '"'
FORMS = {
    **dict.fromkeys(BREATHING_QUOTES, "‘"),
    **dict.fromkeys("\u02bc\u1fbd\u1fbf", "’"),
    **dict.fromkeys("\u02ba\u02ee", '"'),
}
"""The form of each quotation mark that is not punctuation in Unicode."""

_LETTER = f"[{edits.WORD_CHARACTERS}]"
_OPENING_QUOTE = (
    f"[{OPENING_QUOTES}](?:(?<=‘)|(?<![\\w{greek.MARKS}\\],.;:·\u0387\u037e?!].)(?=\\w)"
    f"|(?<=[{BREATHING_QUOTES}])(?<!{_LETTER}.))"
)
_CLOSING_QUOTE, _CLOSING_BREATHING = (
    f"[{marks}](?!{_LETTER})(?=\\s*+({_LETTER}?))" for marks in ("'’", "’\u02bc\u1fbd\u1fbf")
)
_MODIFIER_QUOTE = f"[{MODIFIER_QUOTES}](?:(?<!\u02bc)|(?<=[ς,.;:·\u0387\u037e?!].)(?!{_LETTER}))"
# Words that lose their first vowel after a long one, as in ἢ 'γώ.
_PRODELISION = "(γω|γωγε|στι|στιν|στʼ|στ|σθ|κειν.*|μοι|με|μου|ν|πι|πο|ξ|κ|σ|νθαδε)"
_ELIDED_WORDS = apostrophes.ELIDED_WORDS | {"εν", "ουδεν", "μηδεν", "οι", "εξ"}
_MAX_QUOTATION_CHARACTERS = 5000


def mask_quotations(text: str) -> Iterator[Edit]:
    """Replace each single quotation mark with `MASK`, which the scanner joins to no word."""
    opening_offsets = [
        match.start()
        for match in re.finditer(_OPENING_QUOTE, text)
        if _is_opening_quote(text, match.start())
    ]
    for start, next_start in pairwise([*opening_offsets, len(text)]):
        is_breathing = text[start] in BREATHING_QUOTES
        end = _find_closing_quote(
            _CLOSING_BREATHING if is_breathing else _CLOSING_QUOTE,
            text,
            start + 1,
            min(next_start, start + _MAX_QUOTATION_CHARACTERS),
        )
        if end is not None:
            yield from ((start, MASK), (end, MASK))
        elif is_breathing and edits.get_word_after(text, start + 1):
            yield start, MASK


def mask_modifier_quotes(text: str) -> Iterator[Edit]:
    """Mask the modifier letters that cannot be apostrophes, even without an opening quote."""
    return ((match.start(), MASK) for match in re.finditer(_MODIFIER_QUOTE, text))


def _is_opening_quote(text: str, offset: int) -> bool:
    """Return whether the mark at `offset` is a quote, rather than prodelision or a breathing."""
    if text[offset] == "‘":
        return True
    word = edits.get_word_after(text, offset + 1)
    letters = greek.get_bare_form(word)
    if text[offset] == "'":
        return not re.fullmatch(_PRODELISION, letters)
    return bool(letters) and (
        letters[0] not in greek.VOWELS + "ρ" or edits.has_initial_breathing(word)
    )


def _find_closing_quote(pattern: str, text: str, start: int, end: int) -> int | None:
    """Return the offset of the first mark that cannot be an elision, else of the last ambiguous one."""
    ambiguous_offset = None
    for match in re.compile(pattern).finditer(text, start, end):
        word = edits.get_word_before(text, match.start())
        letters, next_letter = greek.get_bare_form(word), greek.get_bare_form(match[1])
        if not letters or word[-1] == "ς":
            if text[match.start() - 1] != edits.FILLER:
                return match.start()
        elif letters[-1] in greek.VOWELS + "νρξψ" and letters not in _ELIDED_WORDS:
            if not next_letter or next_letter not in greek.VOWELS:
                return match.start()
            ambiguous_offset = match.start()
    return ambiguous_offset
