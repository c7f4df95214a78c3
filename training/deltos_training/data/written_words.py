"""The words of a treebank as a text writes them."""

from collections.abc import Iterable
from functools import cache

from deltos_core.text import greek
from deltos_core.text.tokenization import compounds
from deltos_services.documentary import alphabet

SENTENCE_BOUNDARY = alphabet.EDGE
_CRASIS_INITIALS = ("κ", "χ", "τ", "θ")
_MAX_COMPOUND_PREFIX_LENGTH = 4


@cache
def get_letters(form: str) -> str:
    """Return the model's spelling of `form`: its letters, without diacritics or a mute iota."""
    if form == SENTENCE_BOUNDARY:
        return form
    return "".join(filter(None, map(alphabet.normalize_letter, greek.get_bare_form(form))))


def join_compounds(forms: Iterable[str]) -> list[str]:
    """Return the Greek words among a treebank's `forms` as written: οὐ δέ is οὐδέ."""
    words: list[str] = []
    previous_form = ""
    for form in forms:
        if get_letters(form):
            if len(previous_form) <= _MAX_COMPOUND_PREFIX_LENGTH and (
                compound := _join_pair(previous_form, form)
            ):
                words[-1], form = compound, ""
            else:
                words.append(form)
        previous_form = form
    return words


@cache
def _join_pair(first: str, second: str) -> str | None:
    if first.lower() in _CRASIS_INITIALS and get_letters(second)[0] == first.lower():
        return second  # GLAUx repeats the whole crasis as its second word.
    return first + second if compounds.split_compound(first + second) == (first, second) else None
