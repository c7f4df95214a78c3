"""The classical spellings that letters of the old Attic alphabet may stand for.

Before 403 BCE, Athens wrote ε for η and ει, ο for ω and ου, χσ for ξ, φσ for ψ, and Η for h.
"""

from collections.abc import Iterator
from typing import NamedTuple

from deltos_core.text import greek
from deltos_services.orthography.viterbi import Edge
from deltos_services.orthography.word_model import WordModel


class Substitution(NamedTuple):
    written: str
    classical: str
    cost: int


_SUBSTITUTIONS = {
    "ε": [Substitution("ε", "η", 3), Substitution("ε", "ει", 15)],
    "ο": [Substitution("ο", "ω", 3), Substitution("ο", "ου", 3)],
    "χ": [Substitution("χσ", "ξ", 0)],
    "φ": [Substitution("φσ", "ψ", 0)],
}
HETA = Substitution("η", "", 10)
# A final consonant is assimilated to the next word: τὲμ πόλιν, τὸγ κέρυκα, ἐχ Χαλκίδος.
_FINAL_SUBSTITUTIONS = {
    "μ": [Substitution("μ", "ν", 10)],
    "χ": [Substitution("χ", "κ", 10)],
    "γ": [Substitution("γ", "ν", 10), Substitution("γ", "κ", 10)],
}


def list_substitutions(letters: str, index: int, is_whole_word: bool) -> list[Substitution]:
    """Return the readings of the text at `letters[index]`. The first is the letter as written."""
    letter = letters[index]
    options = [s for s in _SUBSTITUTIONS.get(letter, ()) if letters.startswith(s.written, index)]
    if not index and letter == "η" and letters[1:2] and letters[1] in greek.VOWELS:
        options.append(HETA)
    if is_whole_word and 0 < index == len(letters) - 1:
        options += _FINAL_SUBSTITUTIONS.get(letter, ())
    return [Substitution(letter, letter, 0), *options]


def iter_readings(
    model: WordModel, letters: str, is_whole_word: bool
) -> Iterator[tuple[int, str, tuple[Substitution, ...]]]:
    """Yield the length, spelling and substitutions of each known word that may begin `letters`."""
    stack: list[tuple[int, str, tuple[Substitution, ...]]] = [(0, "", ())]
    while stack:
        length, spelling, substitutions = reading = stack.pop()
        if spelling and spelling in model.spellings:
            yield reading
        if length < len(letters) and (not spelling or any(model.spellings.iterkeys(spelling))):
            stack += (
                (
                    length + len(option.written),
                    spelling + option.classical,
                    (*substitutions, option),
                )
                for option in list_substitutions(letters, length, is_whole_word)
            )


def find_words(model: WordModel, letters: str) -> Iterator[Edge]:
    """The WordFinder of old Attic spelling."""
    for length, spelling, substitutions in iter_readings(model, letters, is_whole_word=False):
        yield length, model.get_word(spelling), sum(option.cost for option in substitutions)
