"""Tests of whether a form's accent and breathing allow a lemma (Smyth 163 to 170, and 205)."""

import re
from collections.abc import Sequence

from deltos_core.text import greek
from deltos_services.lemmatizer import accents

_CIRCUMFLEX = "\u0342"
_SHORT_ULTIMA = re.compile(f"(?:(?<!ο)ε|ο)[^{greek.VOWELS}ξψ]*$|[αο]ι$")
_LAST_SYLLABLE = re.compile(f"(?:[αεο]?[ιυ]|[{greek.VOWELS}])[^{greek.VOWELS}]*$")
_DIAERESIS = re.compile("[ϊϋΐΰῒῢῗῧ]")
_COMPARISON = re.compile("λ?ι(?:στ|ον|ω|ουσ)")
_VERB = re.compile("(?:ω|μι|μαι)$")


def has_conflict(form: str, lemma: str) -> bool:
    """Return whether regular inflection of `lemma` would give `form` another accent or breathing.

    An irregular form such as πατρός also has a conflict, so use this to compare lemmas.
    """
    word, headword = accents.parse_spelling(form), accents.parse_spelling(lemma)
    stem = _LAST_SYLLABLE.sub("", headword.letters)
    has_stem = word.letters[:-1].startswith(stem) if stem else word.letters == headword.letters
    if (
        has_stem
        and word.letters[:1] in greek.VOWELS
        and word.breathing not in ("", headword.breathing)
    ):
        return True
    # Editions differ in the diaeresis, which changes the number of syllables.
    if min(word.accent_index, headword.accent_index) < 0 or _has_diaeresis(form) != _has_diaeresis(
        lemma
    ):
        return False
    if word.letters == headword.letters and word.has_subscript == headword.has_subscript:
        return (word.accent_index, word.mark) != (headword.accent_index, headword.mark)
    if (
        _VERB.search(headword.letters)  # A verb's accent is recessive, not persistent.
        or headword.accent_index + headword.accent_depth == 1
        or not has_stem
        or _COMPARISON.match(word.letters, len(stem))  # So is that of κάλλιον and ἥδιστος.
        or word.letters.endswith(greek.APOSTROPHE)
    ):
        return False
    if word.accent_index == headword.accent_index:
        return (
            word.accent_depth == headword.accent_depth == 2
            and word.mark != headword.mark
            and all(_SHORT_ULTIMA.search(w.letters) for w in (word, headword))
        )
    return word.accent_index < headword.accent_index or not _allows_shift(word, headword)


def _has_diaeresis(word: str) -> bool:
    return _DIAERESIS.search(word) is not None


def _allows_shift(word: accents.Spelling, headword: accents.Spelling) -> bool:
    """Return whether the ending of `word` may have moved the accent of `headword` to the right."""
    if word.accent_depth == 1:
        # The genitive plurals θαλασσῶν, ὀρῶν and Doric Μοισᾶν.
        return word.mark == _CIRCUMFLEX and word.letters.endswith(("ων", "αν"))
    if word.accent_depth == 3 or word.has_subscript:
        return True
    if word.mark == _CIRCUMFLEX:  # Only before a short ultima, which moves no accent.
        return False
    has_short_alpha = headword.letters.endswith(("α", "ον")) and word.letters.endswith(("α", "αν"))
    return not has_short_alpha and not _SHORT_ULTIMA.search(word.letters)


def select_by_accent(form: str, lemmas: Sequence[str]) -> list[str]:
    """Return the `lemmas` that `form` does not exclude. All of `lemmas` have one bare form.

    A lemma is excluded if it has a conflict and another has none. That other lemma must have an
    accent, or be spelled as `form`, and it must not be a name if `form` is in lower case.
    """
    allowed = [lemma for lemma in lemmas if not has_conflict(form, lemma)]
    is_decided = any(
        (form[0].isupper() or lemma[0].islower())
        and (accents.parse_spelling(lemma).mark or lemma == greek.fold_form(form))
        for lemma in allowed
    )
    return allowed if is_decided else list(lemmas)
