"""The choice among the relative ὅς, the demonstrative ὁ and the possessive ἑός, which share forms."""

from collections.abc import Sequence

from deltos_core.document import Alternative, Token
from deltos_core.text import greek

LEMMAS = frozenset({"ὅς", "ἑός"})
_NOMINATIVES = {"ὅ", "ἥ", "οἵ", "αἵ"}
_ATTRIBUTIVE_FORMS = {"ου", "ησ", "ω", "η", "ον", "ην", "ων", "οισ", "αισ", "ουσ", "ασ", "α"}
_FOLLOWING_PARTICLES = {"δέ", "δʼ", "μέν", "γε", "γʼ"}
_PRECEDING_CONJUNCTIONS = {"αὐτάρ", "ἀτάρ"}
_DEMONSTRATIVE = (Alternative("ὁ", 0.85), Alternative("ὅς", 0.15))
_RELATIVE = (Alternative("ὅς", 0.85), Alternative("ἑός", 0.15))


def choose_lemma(tokens: Sequence[Token], index: int, lemma: str) -> tuple[Alternative, ...]:
    """Rank the lemmas of `tokens[index]` if its context speaks against `lemma`, or return ()."""
    if lemma == "ἑός":
        return _RELATIVE if _is_attributive_relative(tokens, index) else ()
    return _DEMONSTRATIVE if _is_demonstrative(tokens, index) else ()


def _is_attributive_relative(tokens: Sequence[Token], index: int) -> bool:
    """Return whether a monosyllable follows a preposition, as in καθʼ ὃν καιρόν."""
    return (
        index > 0
        and (tokens[index - 1].xpos or "").startswith("r")
        and greek.get_bare_form(tokens[index].form) in _ATTRIBUTIVE_FORMS
    )


def _is_demonstrative(tokens: Sequence[Token], index: int) -> bool:
    """Return whether the pronoun introduces a new subject, as in ὃ δέ (Smyth 1100)."""
    token = tokens[index]
    # The neuter demonstrative is τό, so a neuter ὅ is the relative.
    if greek.fold_form(token.form) not in _NOMINATIVES or (token.xpos or "n" * 9)[6] == "n":
        return False
    return any(
        greek.fold_form(t.form) in _FOLLOWING_PARTICLES for t in tokens[index + 1 : index + 2]
    ) or (index > 0 and greek.fold_form(tokens[index - 1].form) in _PRECEDING_CONJUNCTIONS)
