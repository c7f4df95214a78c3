"""Reading the accent and breathing of a word, and adding them to a generated lemma."""

import re
from functools import lru_cache
from typing import NamedTuple

from deltos_core.text import greek

_ACCENTS = "\u0301\u0342"
_SUBSCRIPT_LETTERS = {c for c in map(chr, range(0x1F80, 0x2000)) if "\u0345" in greek.to_nfd(c)}
_LETTER = re.compile(f".[{greek.MARKS}]*")
_SYLLABLE = re.compile(f"(?:[αεο][ιυ](?!\u0308)|ηυ|υι(?!\u0308)|[αεηιουω])[{greek.MARKS}]*")
_DELETE_ACCENTS = str.maketrans("", "", _ACCENTS)
_DELETE_BREATHINGS = str.maketrans("", "", "\u0313\u0314")


class Spelling(NamedTuple):
    letters: str
    """The bare form."""
    breathing: str
    """The combining breathing of the first letter or diphthong, or an empty string."""
    accent_index: int
    """The accented syllable, 0-based from the start, or -1."""
    accent_depth: int
    """The accented syllable, 1-based from the end, or 0."""
    mark: str
    has_subscript: bool
    """Whether the last letter has an iota subscript."""


@lru_cache(1 << 15)
def parse_spelling(word: str) -> Spelling:
    folded, letters = greek.get_spellings(word)
    onset = greek.to_nfd(folded[:2])
    return Spelling(
        letters,
        "\u0314" if "\u0314" in onset else "\u0313" if "\u0313" in onset else "",
        *find_accent(folded),
        folded[-1:] in _SUBSCRIPT_LETTERS,
    )


def find_accent(folded: str) -> tuple[int, int, str]:
    """Return the accented syllable (0-based from the start, 1-based from the end) and its mark."""
    syllables = _SYLLABLE.findall(greek.to_nfd(folded))
    for index, syllable in enumerate(syllables):
        for mark in _ACCENTS:
            if mark in syllable:
                return index, len(syllables) - index, mark
    return -1, 0, ""


def is_rough(word: str) -> bool:
    return "\u0314" in greek.to_nfd(word[:2])


def get_stem(folded: str, length: int) -> str:
    """Return the first `length` letters in NFD, with all diacritics except the accent."""
    return "".join(_LETTER.findall(greek.to_nfd(folded))[:length]).translate(_DELETE_ACCENTS)


def strip_breathing(word: str) -> str:
    return greek.to_nfc(greek.to_nfd(word).translate(_DELETE_BREATHINGS))


def add_diacritics(word: str, syllable: int | None, mark: str, *, rough: bool) -> str:
    """Add a breathing, a final sigma and an accent to an NFD word.

    Args:
        word: The word in NFD.
        syllable: The index of the syllable to accent, clamped to the last three. None adds no
            accent.
        mark: The combining accent. It becomes an acute where a circumflex is impossible.
        rough: Whether an initial vowel gets a rough breathing.

    Returns:
        The normalized word.
    """
    word = word.replace("ς", "σ")
    syllables = list(_SYLLABLE.finditer(word))
    if syllables and syllable is not None:
        index = min(max(syllable, len(syllables) - 3, 0), len(syllables) - 1)
        if index == len(syllables) - 3 or syllables[index][0] in ("ε", "ο"):
            mark = mark and "\u0301"
        end = syllables[index].end()
        word = word[:end] + mark + word[end:]
    onset = _SYLLABLE.match(word) or re.match("ρ", word)
    if onset and onset[0].translate(_DELETE_BREATHINGS) == onset[0] and word[1:2] != "\u0314":
        letter_count = len(greek.strip_marks(onset[0]))
        breathing = "\u0314" if rough or word[0] in "ρυ" else "\u0313"
        word = word[:letter_count] + breathing + word[letter_count:]
    return greek.normalize_form(word)


def count_syllables(word: str) -> int:
    return len(_SYLLABLE.findall(word))
