"""Unaccented and upper-case spellings, for augmentation and evaluation."""

from collections.abc import Iterable

from deltos_core.text import greek


def strip_accents(form: str) -> str:
    return greek.strip_marks(form) or form


def to_capitals(form: str) -> str:
    return strip_accents(form).upper()


def respell_form(form: str, sample: float, probabilities: tuple[float, float]) -> str:
    """Return `form` unaccented, in capitals or unchanged.

    Args:
        form: The word form.
        sample: A uniform random value between 0 and 1.
        probabilities: The probabilities of the unaccented and the upper-case spelling.
    """
    if sample >= sum(probabilities):
        return form
    return strip_accents(form) if sample < probabilities[0] else to_capitals(form)


def collect_characters(words: Iterable[str]) -> str:
    """Return the sorted characters of `words` and of their unaccented and upper-case spellings."""
    characters = set("".join(words))
    return "".join(
        sorted(characters.union(*map(strip_accents, characters), *map(to_capitals, characters)))
    )
