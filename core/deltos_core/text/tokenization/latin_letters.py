"""Latin letters in and beside Greek words."""

import re
from typing import TYPE_CHECKING

from deltos_core.text import greek

if TYPE_CHECKING:
    from deltos_core.document import Token

LATIN = re.compile("[A-Za-zÀ-ÖØ-öø-ž]")
_SCRIPT_RUN = re.compile(
    f"[^{greek.LETTERS}]*{LATIN.pattern}[{greek.MARKS}]*|(?:(?!{LATIN.pattern}).)+", re.DOTALL
)


def separate_scripts(spelling: str) -> list[tuple[int, int]]:
    """Split `spelling` between Greek and Latin letters, unless all Latin ones are look-alikes."""
    letters = LATIN.findall(spelling)
    if (
        not letters
        or not greek.is_greek(spelling)
        or all(greek.to_nfd(letter)[0] in greek.LOOKALIKES for letter in letters)
    ):
        return [(0, len(spelling))]
    return [match.span() for match in _SCRIPT_RUN.finditer(spelling)]


def replace_lookalikes(tokens: list[Token], indices: list[int]) -> list[str]:
    """Convert words such as O and KAI among Greek capitals, and return the look-alike warnings.

    `indices` are those of the tokens that have Latin letters.
    """
    warnings = []
    for index in indices:
        token = tokens[index]
        if token.form.isupper() and set(token.form) <= greek.LOOKALIKES.keys():
            words = [
                t.form
                for t in tokens[max(index - 1, 0) : index + 2]
                if t is not token and t.form.isalpha()
            ]
            if all(word.isupper() for word in words) and any(map(greek.is_greek, words)):
                token.form = "".join(greek.LOOKALIKES[letter] for letter in token.form)
        if greek.is_greek(token.form):
            letters = ", ".join(dict.fromkeys(LATIN.findall(token.surface)))
            warnings.append(f"read the Latin {letters} as Greek in {token.form}, at {token.start}")
    return warnings
