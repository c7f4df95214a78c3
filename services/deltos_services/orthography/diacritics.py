"""The pattern of a word's diacritics, as the bit flags that the word model stores."""

import re

from deltos_core.text import greek

ACUTE, GRAVE, CIRCUMFLEX = "\u0301", "\u0300", "\u0342"
SMOOTH, ROUGH, DIAERESIS, SUBSCRIPT = "\u0313", "\u0314", "\u0308", "\u0345"
DIPHTHONGS = ("αι", "ει", "οι", "υι", "αυ", "ευ", "ου", "ηυ", "ωυ")
ACCENT = re.compile(f"[{ACUTE}{GRAVE}{CIRCUMFLEX}]")
# Six bits for the accent without a rough breathing: none, an acute on one of the last three
# syllables, or a circumflex on one of the last two. Six more for the same with a rough breathing.
ROUGH_FLAGS = 0b111111 << 6
ELIDED_FLAG = 1 << 12
_SYLLABLE = re.compile(f"(?:{'|'.join(DIPHTHONGS)}|[ηω]ι)(?!{DIAERESIS})|[{greek.VOWELS}]")


def compute_flags(form: str) -> int:
    """Return the flag of the accent and breathing of `form`, with ELIDED_FLAG if it is elided."""
    word = greek.to_nfd(greek.fold_form(form))
    bit = 6 * (ROUGH in word)
    if accent := ACCENT.search(word):
        syllable_count = len(_SYLLABLE.findall(word, accent.end()))
        bit += 4 + min(syllable_count, 1) if accent[0] == CIRCUMFLEX else 1 + min(syllable_count, 2)
    return 1 << bit | ELIDED_FLAG * word.endswith(greek.APOSTROPHE)
