"""Tests of whether the letters beside a sign are a whole word, from Greek's spelling rules."""

import re
from functools import cached_property

from deltos_core.text import greek
from deltos_core.text.tokenization import numerals

_MAX_WORD_CHARACTERS = 60
_BRACKETS = re.compile(rf"[\[\]()⟨⟩⟦⟧{greek.UNDERDOT}]|-\n")
_WORD = re.compile(f"[{greek.LETTERS}{greek.MARKS}]*")
_ACCENT = re.compile("[\u0300\u0301\u0342]")
_BREATHING = re.compile("[\u0313\u0314]")
_NON_FINAL_CONSONANTS = "βγδζθκλμπτφχ"
_MAX_CLITIC_LETTERS = 4


class WordEdges:
    """Answers for offsets into one `text`. An absent mark counts only if `text` has such marks."""

    def __init__(self, text: str) -> None:
        self._text = text

    def cannot_end_word(self, offset: int) -> bool:
        """Return whether the letters before `offset` end as no word does, such as δήμ.

        A numeral, or a foreign name such as Ἰωσήφ, may end in any consonant.
        """
        word = self._get_word_before(offset)
        letters = greek.strip_marks(word).lower()
        if not letters or letters in ("εκ", "ουκ", "ουχ"):
            return False
        if not _ACCENT.search(word) and numerals.parse_numeral(letters + greek.KERAIA):
            return False
        if word.endswith("σ"):
            return self._has_final_sigma
        is_name = word[0].isupper() and not word.isupper()
        return letters[-1] in _NON_FINAL_CONSONANTS and not (
            is_name and letters[-2:-1] in greek.VOWELS
        )

    def lacks_word_end(self, offset: int) -> bool:
        """Return whether the letters before `offset` cannot end a word, or lack its accent."""
        word = self._get_word_before(offset)
        return self.cannot_end_word(offset) or (
            len(greek.strip_marks(word)) > _MAX_CLITIC_LETTERS
            and not word.endswith("ς")
            and not _ACCENT.search(word)
            and self._is_polytonic
        )

    def lacks_word_start(self, offset: int) -> bool:
        """Return whether the letters from `offset` begin with a vowel that lacks its breathing."""
        word = _match_word(_strip_brackets(self._text[offset : offset + _MAX_WORD_CHARACTERS]))
        return (
            word.startswith(tuple(greek.VOWELS))
            and not _BREATHING.search(word)
            and not numerals.parse_numeral(word + greek.KERAIA)
            and self._is_polytonic
        )

    def _get_word_before(self, offset: int) -> str:
        window = _strip_brackets(self._text[max(offset - _MAX_WORD_CHARACTERS, 0) : offset])
        return _match_word(window[::-1])[::-1]

    @cached_property
    def _has_final_sigma(self) -> bool:
        return "ς" in self._text

    @cached_property
    def _is_polytonic(self) -> bool:
        return _BREATHING.search(greek.to_nfd(" ".join(set(self._text)))) is not None


def _strip_brackets(text: str) -> str:
    """Return `text` in NFD, without the signs that may stand within a word."""
    return _BRACKETS.sub("", greek.to_nfd(text))


def _match_word(text: str) -> str:
    match = _WORD.match(text)
    return match[0] if match else ""
