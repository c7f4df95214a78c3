"""Rule-based tags for tokens that need no model. The lemma of such a token is its form."""

import re

from deltos_core.document import Token
from deltos_core.memoization import memoize
from deltos_core.text import greek, signs, tagset
from deltos_core.text.tokenization import numerals

_SPEAKER_LABEL = re.compile("[Α-Ω]{1,4}")
# An abbreviation, or a word with a lost letter.
_INCOMPLETE_WORD = re.compile(r".*\w\.|κ\.?τ\.?[λεἑ]|κ\.?λ\.?π|[πμ]\.[Χχ]")
# A gap such as [---], part of one, or a Beta Code escape that has no character.
_GAP = re.compile(r"\[.+|.+\][⟧〛]?|\.\.|[․•].*[․•]|[#%]\d+", re.DOTALL)
_ONE_WORD_UTTERANCES = {"ΕΥ", "ΕΦΗ", "ΖΗ", "ΜΗ", "ΝΑΙ", "ΟΥ", "ΦΕΥ"}


def get_fixed_tags(tokens: list[Token]) -> list[str | None]:
    """Return each token's rule-based tag, or None where the parser must predict it."""
    tags = [_get_form_tag(token.form) if token.surface else tagset.ELLIPSIS_TAG for token in tokens]
    if len(tokens) == 2 and tokens[1].form in (".", ":") and _is_speaker_label(tokens[0].form):
        is_label = tokens[0].is_speaker_label or len(tokens[0].form) < 4
        tags[0] = tagset.UNKNOWN_TAG if is_label else tags[0]
    return tags


def is_fixed(form: str, tag: str | None) -> bool:
    """Return whether a token has a rule-based tag, without its sentence as context.

    A speaker label is then recognized by `tag`.
    """
    return _get_form_tag(form) is not None or (
        tag == tagset.UNKNOWN_TAG and _is_speaker_label(form)
    )


def _is_speaker_label(form: str) -> bool:
    """Return whether `form` may be a speaker's abbreviated name, such as ΣΩ."""
    return _SPEAKER_LABEL.fullmatch(form) is not None and form not in _ONE_WORD_UTTERANCES


@memoize
def _get_form_tag(form: str) -> str | None:
    if form in signs.SIGN_FORMS:
        return tagset.PUNCTUATION_TAG
    if greek.is_greek(form):
        if _INCOMPLETE_WORD.fullmatch(form):
            return tagset.UNKNOWN_TAG
        return tagset.NUMERAL_TAG if numerals.parse_numeral(form) else None
    if tagset.is_foreign(form) or _GAP.fullmatch(form):
        return tagset.UNKNOWN_TAG
    return tagset.NUMERAL_TAG if any(map(str.isnumeric, form)) else tagset.PUNCTUATION_TAG
