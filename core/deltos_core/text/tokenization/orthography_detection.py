"""Cheap tests for the texts that only a lexicon can tokenize: unspaced ones, and old Attic.

They may accept an ordinary text. `deltos_services.orthography` makes the decision. The patterns
are strings, so that a text that needs none of them does not pay for their compilation.
"""

import re

from deltos_core.text import greek

MIN_LONG_RUN_LETTERS = 20
"""The length from which a run of letters may be several words, even among spaced ones."""
MIN_LETTERS_PER_SPACE = 13
MIN_TEXT_LETTERS = 7
LATIN_HETA = (
    rf"[hℎ](?<![A-Za-z].)(?=[\[\]⟨⟩|{greek.UNDERDOT}]{{0,4}}"
    rf"(?:-?\r?\n[\d \t\[]{{0,16}})?[{greek.LETTERS}])"
)
"""An h that stands for the rough breathing of a Greek word."""
_MAX_SHORT_TEXT_RUNS = 12
_DOUBLE_CONSONANT = "[χφΧΦ][σςϲΣϹ]"
_CIRCUMFLEXES = "\u0342\u0302\u0303"
_SHORT_VOWEL = "[εοΕΟἐἑὀὁἘἙὈὉ]"
_CIRCUMFLEX_ON_SHORT_VOWEL = (
    f"[{_CIRCUMFLEXES}](?:(?<={_SHORT_VOWEL}.)|(?<={_SHORT_VOWEL}[\u0313\u0314{greek.UNDERDOT}].))"
)
_LINE_NUMBER_OR_GAP = rf"(?m)^[^\S\n]*+{greek.LINE_NUMBER}[^\S\n]*+|\[[^\[\]]{{1,60}}\]"
_LINE_WITHOUT_SPACES = (
    rf"\n[^\S\n]*+(?:{greek.LINE_NUMBER}[^\S\n]++)?(?:\[[^\[\]\n]{{0,60}}\]|\S)++[^\S\n]*+"
)


def may_need_lexicon(text: str) -> bool:
    return may_be_old_attic(text) or may_be_unspaced(text)


def may_be_unspaced(text: str) -> bool:
    """Return whether Greek `text` has few spaces, a long run of letters, or two unspaced lines."""
    runs = text.split()
    if (
        len(runs) <= _MAX_SHORT_TEXT_RUNS
        and " " not in re.sub(_LINE_NUMBER_OR_GAP, "", text).strip()
    ):
        return _has_greek_letters(text, MIN_TEXT_LETTERS)
    if len(text) >= MIN_LETTERS_PER_SPACE * len(runs):
        return _has_greek_letters(text, MIN_LONG_RUN_LETTERS)
    long_runs = [run for run in runs if len(run) >= MIN_LONG_RUN_LETTERS]
    return any(_has_greek_letters(run, MIN_LONG_RUN_LETTERS) for run in long_runs) or (
        re.search(rf"{_LINE_WITHOUT_SPACES * 2}(?![^\n])", "\n" + text) is not None
        and greek.is_greek(text)
    )


def may_be_old_attic(text: str) -> bool:
    """Return whether `text` has a heta, χσ, φσ, or a circumflex on ε or ο."""
    return bool(
        "ͱ" in text
        or "Ͱ" in text
        or re.search(_DOUBLE_CONSONANT, text)
        or (any(c in text for c in _CIRCUMFLEXES) and re.search(_CIRCUMFLEX_ON_SHORT_VOWEL, text))
        or (("h" in text or "ℎ" in text) and re.search(LATIN_HETA, text))
    )


def _has_greek_letters(text: str, min_count: int) -> bool:
    return greek.is_greek(text) and sum(map(str.isalpha, text)) >= min_count
