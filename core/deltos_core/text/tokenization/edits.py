"""Length-preserving edits of a text, and the word tests that the rules which make them share."""

import re
from collections.abc import Iterable

from deltos_core.text import greek

Edit = tuple[int, str]
"""An offset, and the characters that replace as many characters from there."""
FILLER = "\u2060"
"""Replaces a character that is within a word's span and not in its form."""
WORD_CHARACTERS = f"{greek.LETTERS}{greek.MARKS}"
BRACKETS = re.escape(greek.OPENING_BRACKETS + greek.CLOSING_BRACKETS)

_MAX_WORD_CHARACTERS = 60
_WORD = re.compile(f"[{WORD_CHARACTERS}{BRACKETS}]{{0,{_MAX_WORD_CHARACTERS}}}")
_BRACKET = re.compile(f"[{BRACKETS}]")
_ACCENT = re.compile("[\u0300\u0301\u0342]")
_INITIAL_BREATHING = re.compile(f".(?:[ιυΙΥ])?[{greek.MARKS}]*[\u0313\u0314]")
_NON_FINAL_CONSONANTS = frozenset("βγδζθκλμπτφχ")
_PROCLITICS = frozenset(("εκ", "ουκ", "ουχ", "κουκ", "κουχ", "κακ", "εγ", "εμ", "εχ", "παρεκ"))


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return `text` with `edits`, which must be sorted. One that overlaps another is skipped."""
    parts: list[str] = []
    end = 0
    for start, replacement in edits:
        if start >= end:
            parts += text[end:start], replacement
            end = start + len(replacement)
    return "".join(parts) + text[end:] if parts else text


def get_word_before(text: str, end: int) -> str:
    """Return the letters that end at `end`, in NFD and without brackets."""
    return get_word_after(text[max(end - _MAX_WORD_CHARACTERS, 0) : end][::-1], 0, step=-1)


def get_word_after(text: str, start: int, step: int = 1) -> str:
    """Return the letters from `start`, in NFD and without brackets. A `step` of -1 reverses them."""
    match = _WORD.match(text, start)
    return greek.to_nfd(_BRACKET.sub("", match[0])[::step]) if match else ""


def has_accent(word: str) -> bool:
    return _ACCENT.search(greek.to_nfd(word)) is not None


def has_initial_breathing(word: str) -> bool:
    return _INITIAL_BREATHING.match(greek.to_nfd(word)) is not None


def is_truncated(word: str) -> bool:
    """Return whether `word` ends in a consonant that ends no complete Greek word."""
    letters = greek.get_bare_form(word)
    return letters[-1:] in _NON_FINAL_CONSONANTS and letters not in _PROCLITICS
