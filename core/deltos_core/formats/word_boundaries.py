"""Whether markup between two letters divides words, judged by accents and breathings.

Editions write both ἀπο<pb/>δείξεως and καὶ<milestone/>τῶν, with no white space or `break`.
"""

import re

from deltos_core.text import greek

_LETTERS = re.compile(f"[{greek.LETTERS}{greek.MARKS}]*")
_ACCENT = re.compile("[\u0300\u0301\u0342]")
_BREATHING = re.compile("[\u0313\u0314]")
_SYLLABLE = re.compile("[αεου]ι|[αεηο]υ|[αεηιουω]")
_FINAL_ACUTE = re.compile("[^\u0300\u0301\u0342]*\u0301\u0345?[^αεηιουω]*")
_PROCLITICS = {"ο", "η", "οι", "αι", "εν", "εισ", "εσ", "εκ", "εξ", "ει", "ωσ", "ου", "ουκ", "ουχ"}
_ENCLITICS = {
    *("γε", "τε", "τοι", "περ", "που", "πω", "πωσ", "ποτε", "ποθεν", "κε", "κεν", "νυν", "ρα"),
    *("μου", "μοι", "με", "σου", "σοι", "σε", "μιν", "νιν", "σφι", "σφιν", "φησι", "φησιν"),
    *("τισ", "τι", "τινοσ", "τινι", "τινα", "τινεσ", "τινων", "τισι", "τισιν", "τινασ", "φασι"),
}


def is_word_boundary(before: str, after: str) -> bool | None:
    """Return whether the letters that end `before` and those that begin `after` are two words.

    The result is None if both readings are possible, or if either side has no letter there.
    """
    left = greek.to_nfd(_get_leading_letters(before[::-1])[::-1])
    right = greek.to_nfd(_get_leading_letters(after))
    if not left or not right:
        return None
    if (
        "\u0300" in left
        or _BREATHING.search(right[:4])
        or (right[0].isupper() and left[-1].islower())
    ):
        return True
    left_accent, right_accent = _ACCENT.search(left), _ACCENT.search(right)
    if not (left_accent or right_accent):
        return True if left[-1] == "ς" else None
    bare_left, bare_right = greek.get_bare_form(left), greek.get_bare_form(right)
    if bare_right[:1] in greek.VOWELS:  # An initial vowel would have a breathing.
        return False
    if left[-1] == "ς":
        return True
    if left_accent and right_accent:
        # An enclitic adds an acute to the last of three syllables: ἄνθρωπός τις.
        syllables = _SYLLABLE.findall(greek.strip_marks(f"{left[left_accent.end() :]} {right}"))
        has_enclitic_accent = len(syllables) == 2 and _FINAL_ACUTE.fullmatch(right)
        return None if has_enclitic_accent else True
    is_clitic = (
        bare_right in _ENCLITICS
        if left_accent
        else bare_left in _ENCLITICS or (bare_left in _PROCLITICS and _BREATHING.search(left))
    )
    return None if is_clitic else False


def _get_leading_letters(text: str) -> str:
    match = _LETTERS.match(text)
    return match[0] if match else ""
