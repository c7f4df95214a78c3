"""The regular-expression scanner that finds the spans of words, numbers and punctuation."""

import re
from functools import cache
from itertools import accumulate
from typing import Literal, NamedTuple

from deltos_core.text import greek, signs
from deltos_core.text.tokenization.edits import FILLER

Notation = Literal["text", "leiden"]
RESTORATION = re.compile(
    r"\[[^\[\]]{1,2000}\]|[⟨〈\u2329<][^⟨〈\u2329<⟩〉\u232a>]{1,2000}[⟩〉\u232a>]"
)
"""Text that an editor supplied, in square or angle brackets."""
HYPODIASTOLE = "\u2e12"

_LETTER = f"(?:[^\\W\\d_{greek.APOSTROPHES}{greek.NUMBER_SIGNS}\u02bb\u02bd²³¹⁰-⁹]|[∆∏∑])"
_LETTER_RUN = f"{_LETTER}(?:{_LETTER}|[{greek.MARKS}\u037a])*+"
_APOSTROPHE = f"[{greek.APOSTROPHES}]"
_NUMBER_SIGN = f"[{greek.NUMBER_SIGNS}]"
_OPENING = re.escape(greek.OPENING_BRACKETS) + "†"
_CLOSING = re.escape(greek.CLOSING_BRACKETS) + "†"
_SIGNS = f"[{_OPENING}{_CLOSING}]*+"
_HYPHEN = f"[{greek.HYPHENS}]"
_LINE_END = r"[^\S\r\n]*+(?:\r\n?|\n)\s*+"
_GAP = (
    r"\[(?!(?:\d+|[·\u0387∙⋅!])\])"
    r"(?:[-\u2010-\u2015.…․?!±+/~\d\s\u0323•·\u0387∙⋅_×˘¯\u23d1-\u23d6]"
    r"|(?:circa|ca?|or)(?![a-z])|\(\?\)){1,200}+\]"
)
# Lost letters that share their brackets with restored ones, as in [δήμ..] and [--- τοῦ].
_PARTIAL_GAP = (
    r"\[?(?:(?:- ?){0,40}+ca?\. ?(?:\?|\d{1,3}(?:-\d{1,3})?)(?: ?-){0,40}+"
    r"|[.․•](?: ?[.․•])++|-(?: ?-)++)(?: ?\])?|\[[.․•](?=\w)"
)
_PUNCTUATION = (
    r"\d++(?:[.,:]\d++)*+[a-e]?(?!\w)|[#%]?\d++|\.(?: ?\.){2,}+|-{2,}+|``|''"
    f"|[{signs.CRITICAL_SIGNS}°][{signs.VARIANT_NUMBERS}](?!\\d)"
)
# A fast path: most words are only Greek letters and an apostrophe, before a space or punctuation.
_SIMPLE_WORD = f"[{greek.LETTERS}]++(?:[\u02bc’](?<!ς.))?+(?=[ ,.;·\u0387\n\r])"


class Spans(NamedTuple):
    """The tokens of a text, as parallel lists."""

    texts: list[str]
    starts: list[int]
    ends: list[int]


def scan_tokens(text: str, notation: Notation, offset: int = 0) -> Spans:
    """Split the result of `clean_text`, skipping white space and Leiden line numbers and notes."""
    # Each match gives three parts: an empty string, the skipped text and the token.
    parts = _compile_token_pattern(notation).split(text)
    offsets = list(accumulate(map(len, parts), initial=offset))
    end = len(parts) - 1
    while end and not parts[end - 1]:  # The matches at the end of the text have no token.
        end -= 3
    return Spans(parts[2:end:3], offsets[2:end:3], offsets[3 : end + 1 : 3])


@cache
def _compile_token_pattern(notation: Notation) -> re.Pattern[str]:
    opening, closing = _OPENING, _CLOSING
    inner = f"|{greek.INVISIBLE}{signs.WORD_INTERNAL_SIGNS}{HYPODIASTOLE}"
    ignored, gap = f"[\\s{greek.INVISIBLE}\\x00-\\x1f\\x7f]*+", _GAP
    if notation == "leiden":
        opening, closing = opening + r"(\\", closing + ")/"
        gap = f"[⟦〚]?(?:{_GAP}|{_PARTIAL_GAP})[⟧〛]?"
        line_number = rf"(?<![^\r\n])[^\S\r\n]*+{greek.LINE_NUMBER}(?:(?=\s)|(?<=\d\)))"
        note = r"\(\?\)|\(!\)|\(sic\)|\(?\b(?:vacat|vac|v{1,4})\b\.?\)?|\|++(?:\s*\d++)?"
        # A hyphen that joins no letters, because a gap ends its line or starts the next one.
        hyphen = rf"(?<=\S){_HYPHEN}(?={_LINE_END})"
        ignored = f"(?:{line_number}|{note}|{hyphen}|[\\s{greek.INVISIBLE}\\x00-\\x1f\\x7f])*+"
    connector = (
        f"{_SIGNS}{_HYPHEN}{_SIGNS}{_LINE_END}{_SIGNS}"
        f"|(?:(?!{_GAP})[{opening}{closing}{inner}])++|\\)"
    )
    # An abbreviation's parentheses belong to its word even in plain text: ἄρχ(οντος).
    expansion = f"\\({_LETTER_RUN}\\)(?:{_LETTER_RUN})?+"
    trailing_sign = f"(?<!ς){_APOSTROPHE}|{_NUMBER_SIGN}"
    # Bounded, because a run with no letter after it is scanned again from each of its characters.
    leading_signs = (
        f"[{greek.APOSTROPHES}{greek.SPACING_MARKS}{greek.MARKS}{greek.LOWER_KERAIA}{FILLER}]"
        "{0,16}+"
    )
    word = (
        f"(?:[{opening}]{{1,4}})?{leading_signs}{_LETTER_RUN}"
        f"(?:(?:{connector})[{greek.MARKS}]*+{_LETTER_RUN}|{expansion})*+"
        f"(?:[{closing}{FILLER}]*+(?:{trailing_sign}))?[{closing}{FILLER}]*+"
    )
    return re.compile(
        f"({ignored})({_SIMPLE_WORD}|[,;·]|{gap}|{word}|{_PUNCTUATION}|.|\\Z)", re.DOTALL
    )
