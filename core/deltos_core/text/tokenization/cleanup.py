"""Rewriting of the variants of print, PDF and OCR to what the scanner reads.

Every step preserves the text's length, so an offset in the result is an offset in the input.
The steps keep their patterns as strings, which `re` compiles only when a text needs them.
"""

import re
from collections.abc import Iterator
from functools import partial

from deltos_core.text import greek
from deltos_core.text.tokenization import apostrophes, edits, hyphens, quotations
from deltos_core.text.tokenization.edits import FILLER, WORD_CHARACTERS, Edit
from deltos_core.text.tokenization.scanner import Notation

# One pass finds the characters that select the steps. These, and a plain elision, select none.
_TRIGGER = re.compile(f"[^{greek.LETTERS} \n,.;·\u0387](?<![α-ρσ-ω]['’\u02bc])")
_TRIGGER_PAIRS = (" ,", ",τ", ",Τ")
_CLOSING = re.escape(greek.CLOSING_BRACKETS) + ")"
_NOTE = r"\((?:\?|!|sic)\)"
_ATTACHED_NOTE = (
    f"(?<=[{WORD_CHARACTERS}{_CLOSING}{greek.APOSTROPHES}{greek.NUMBER_SIGNS}])"
    f"(?:(?: ?{_NOTE}|\\?)(?=[{_CLOSING}])|{_NOTE}(?![{greek.LETTERS}]))"
)
_COMBINING_KERAIA = f"\u0301(?<=[βγδζθκλμνξπρστφχψϛϟϡ].)(?![{WORD_CHARACTERS}])"
# No word is elided after ς, which also stands for the numeral ϛ.
_STIGMA_KERAIA = r"['’\u02bc](?:(?<=\bς.)|(?<=\b[ικλμνξπ]ς.))"
_COMMA_KERAIA = f",(?<=\\s,)(?!(?:[γδθ]|δι)\\W)(?=[α-θϛ][α-ωϛϟϙϡ]{{0,3}}[{greek.NUMBER_SIGNS}'’])"
_HYPODIASTOLE = "[,\u2e12](?=τ[ιε]|Τ[ΙΕ])"
_HYPODIASTOLE_WORDS = "ο,τι(?:περ|ουν|ποτε|δηποτε)?|τ?ο,τε"


def clean_text(text: str, notation: Notation) -> str:
    """Return `text` as the scanner must read it. Most texts are returned unchanged."""
    characters = set(_TRIGGER.findall(text))
    characters.update(pair for pair in _TRIGGER_PAIRS if pair in text)
    for triggers, find_edits in _STEPS[notation]:
        if not characters.isdisjoint(triggers):
            text = edits.apply_edits(text, find_edits(text))
    return text


def _replace_matches(pattern: str, character: str, text: str) -> Iterator[Edit]:
    return ((match.start(), character * len(match[0])) for match in re.finditer(pattern, text))


def _attach_overlines(text: str) -> Iterator[Edit]:
    """Replace a spacing macron or overline, or a Cyrillic titlo, with the combining mark."""
    for match in re.finditer(f"[¯‾\u0483](?<=[{WORD_CHARACTERS}].)", text):
        yield match.start(), "\u0304" if match[0] == "¯" else greek.OVERLINE


def _mark_hypodiastoles(text: str) -> Iterator[Edit]:
    """Keep the comma of ὅ,τι and τό,τε within its word."""
    for match in re.finditer(_HYPODIASTOLE, text):
        first, second = (
            edits.get_word_before(text, match.start()),
            edits.get_word_after(text, match.end()),
        )
        if re.fullmatch(_HYPODIASTOLE_WORDS, greek.get_bare_form(f"{first},{second}")):
            yield match.start(), "\u2e12"


_STEPS = {
    notation: (
        ("<", partial(_replace_matches, greek.LINE_TAG, " ")),
        ("?(" * (notation == "leiden"), partial(_replace_matches, _ATTACHED_NOTE, FILLER)),
        ((",τ", ",Τ"), _mark_hypodiastoles),
        ((" ,",), partial(_replace_matches, _COMMA_KERAIA, greek.LOWER_KERAIA)),
        ("\u0301", partial(_replace_matches, _COMBINING_KERAIA, "\u0384")),
        ("¯‾\u0483", _attach_overlines),
        (hyphens.CHARACTERS, partial(hyphens.join_divided_words, is_leiden=notation == "leiden")),
        (apostrophes.DETACHED_MARKS, apostrophes.attach_detached_marks),
        (apostrophes.SUBSTITUTE_MARKS, apostrophes.replace_substitute_marks),
        (quotations.OPENING_QUOTES, quotations.mask_quotations),
        ("'’\u02bc", partial(_replace_matches, _STIGMA_KERAIA, "\u0384")),
        (quotations.MODIFIER_QUOTES, quotations.mask_modifier_quotes),
    )
    for notation in ("text", "leiden")
}
