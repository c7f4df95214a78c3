"""Words that a hyphen or an en dash divides, at a line's end or where a line break became a space."""

import re
from collections.abc import Iterator

from deltos_core.text import greek
from deltos_core.text.tokenization import edits
from deltos_core.text.tokenization.edits import BRACKETS, FILLER, WORD_CHARACTERS, Edit

CHARACTERS = "-\u2010\u2011\u00ad" + greek.HYPHEN_SUBSTITUTES

_SPACE = r"[^\S\r\n]"
_BREAK = (
    f"[{CHARACTERS}](?<=[{WORD_CHARACTERS}{BRACKETS})].)[{BRACKETS}]{{0,4}}+"
    f"(?:{_SPACE}*+[\r\n]\\s*+(?P<label>(?:{greek.LINE_NUMBER})?){_SPACE}*+"
    f"|(?P<spaces>{_SPACE}{{1,3}}+))(?=[{BRACKETS}(]{{0,4}}+[{greek.LETTERS}])"
)
_ENCLITIC = "[μσ](?:ε|οι|ου)|τ[ει]|γε|τοι|περ|ποτε|που|πω|νυν?|κεν?|εστιν?|φησιν?"
_FINAL_ACUTE = "\u0301[^αεηιουω]*$"
# A prefix under discussion follows one of these nouns, or an article and precedes such a word.
_PREFIX_NOUNS = "προθεσ(?:ισ|εωσ|ει|ιν)|προθε?η?μα|μοριο[νυ]|συλλαβη[σν]?"
_AFTER_PREFIX = "μεν|δε|σημαιν.*|δηλοι|μοριον|προθεσισ|λεγεται|πλεοναζει"
_NEVER_WORD_ENDS = "και|γαρ|στερητικ.*"


def join_divided_words(text: str, is_leiden: bool) -> Iterator[Edit]:
    """Rewrite each division of a word as the scanner reads it: a hyphen and a bare line break."""
    for match in re.finditer(_BREAK, text):
        start, spaces = match.start(), match["spaces"]
        is_certain = not spaces and text[start] not in greek.HYPHEN_SUBSTITUTES
        if not is_certain and not _is_one_word(text, start, match.end(), is_leiden):
            continue
        if spaces:
            yield from ((start, FILLER), (match.start("spaces"), FILLER * len(spaces)))
        elif match["label"] or not is_certain:
            yield from ((start, "-"), (match.start("label"), " " * len(match["label"])))


def _is_one_word(text: str, first_end: int, second_start: int, is_leiden: bool) -> bool:
    """Return whether two parts have the spelling of one word: one breathing, and one accent."""
    first, second = edits.get_word_before(text, first_end), edits.get_word_after(text, second_start)
    if (
        not (first and second)
        or first[-1] == "ς"
        or "\u0300" in first
        or edits.has_initial_breathing(second)
        or (second[0].isupper() and not (first + second).isupper())
    ):
        return False
    if edits.has_accent(first) and edits.has_accent(second):
        following = _get_adjacent_words(text, second_start, second_start + 80)[1:2]
        return bool(following) and _is_enclitic_host(second, following[0])
    if text[first_end] == "\u00ad" or edits.has_accent(first):
        return True
    first_letters, second_letters = greek.get_bare_form(first), greek.get_bare_form(second)
    if re.fullmatch(_NEVER_WORD_ENDS, second_letters):
        return False
    previous = "".join(_get_adjacent_words(text, max(first_end - 80, 0), first_end)[-2:-1])
    previous_letters = greek.get_bare_form(previous)
    if len(first_letters) <= 4 and (
        re.fullmatch(_PREFIX_NOUNS, previous_letters)
        or (previous_letters in ("το", "του", "τω") and re.fullmatch(_AFTER_PREFIX, second_letters))
    ):
        return False
    if re.fullmatch(_ENCLITIC, first_letters):
        return not re.search(_FINAL_ACUTE, previous) and (
            is_leiden or text[first_end] not in greek.DASHES
        )
    return True


def _is_enclitic_host(last_syllables: str, following: str) -> bool:
    """Return whether the accent of `last_syllables` is the second one that an enclitic adds."""
    return bool(re.search(_FINAL_ACUTE, last_syllables)) and (
        following[:1].isalpha() and not edits.has_accent(following)
    )


def _get_adjacent_words(text: str, start: int, end: int) -> list[str]:
    return greek.to_nfd(text[start:end]).split()
