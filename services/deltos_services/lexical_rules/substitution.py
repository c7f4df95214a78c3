"""Temporary replacement of forms by the words that the models should read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from deltos_core.document import Alternative, Document, Token
from deltos_core.memoization import memoize
from deltos_core.text import greek
from deltos_core.text.tokenization import compounds
from deltos_services.lexical_rules import capitals, crasis, declension, vocabulary
from deltos_services.lexical_rules.alternatives import merge_alternatives

_CRASIS_HEAD, _WHOLE_CRASIS, _CAPITAL = 1, 2, 4
# The start of a crasis with the article or ὦ, or a consonant before a breathing.
_CRASIS_ONSET = re.compile(
    "[ἁἅἇἡἥὡὥὧὠὤὦ]|[αοω][ὑὕὗ]|[κχτθΚΧΤΘ][αεοηω]?[\u1f00-\u1f67\u1f80-\u1fa7]"
)
_GENITIVE_SHARE_OF_EPI = 0.25


class Substitution(NamedTuple):
    token: Token
    form: str
    """The form to restore."""
    tag_probability: float = 1.0
    """The probability that the substituted word can have the right tag."""
    lemma_probability: float = 1.0
    """The probability that the substituted word can have the right lemma."""
    other_lemmas: Sequence[Alternative] = ()
    """The lemmas of the readings that the models do not see."""


def substitute_forms(document: Document) -> tuple[list[Substitution], list[capitals.Position]]:
    """Replace crases by their words, and positional capitals by lower case, in place.

    Returns:
        The replacements, for `restore_forms`, and the positions of the capitals that remain.
    """
    substitutions: list[Substitution] = []
    positions: list[capitals.Position] = []
    for sentence in document.sentences:
        tokens = sentence.tokens
        for index, token in enumerate(tokens):
            if not (kind := _classify_form(token.form)):
                continue
            if kind & _CRASIS_HEAD and (replaced := _substitute_split_crasis(tokens, index)):
                substitutions += replaced
            elif kind & _WHOLE_CRASIS and (readings := crasis.resolve_whole_crasis(token.form)):
                substitutions.append(_substitute_second_word(token, readings))
            elif kind & _CAPITAL:
                positions.append((tokens, index))
    for token in capitals.CapitalDetector(document).find_positional_capitals(positions):
        substitutions.append(Substitution(token, token.form))
        token.form = greek.to_nfc(token.form.lower())
    return substitutions, [(t, i) for t, i in positions if t[i].form[0].isupper()]


def discount_tags(substitutions: Sequence[Substitution]) -> None:
    """Multiply the parser's tag probabilities by those of the readings that it saw."""
    for token, _, probability, _, _ in substitutions:
        if token.confidence:
            tag_probability = round(token.confidence.tag * probability, 4)
            token.confidence = token.confidence._replace(tag=tag_probability)


def discount_lemmas(substitutions: Sequence[Substitution], max_count: int) -> None:
    """Mix the lemmas of the other readings into each token's `max_count` ranked lemmas."""
    for token, _, _, probability, other_lemmas in substitutions:
        if probability < 1:
            own_lemmas = [Alternative(lemma, p * probability) for lemma, p in token.alternatives]
            token.alternatives = merge_alternatives(own_lemmas, other_lemmas, max_count)


def restore_forms(substitutions: Sequence[Substitution]) -> None:
    """Undo `substitute_forms`. In reverse order, since a token may be replaced twice."""
    for substitution in reversed(substitutions):
        substitution.token.form = substitution.form


@memoize
def _classify_form(form: str) -> int:
    """Return a bit for each substitution that may apply to `form`."""
    return (
        _CRASIS_HEAD * (len(form) < 5 and greek.get_bare_form(form) in crasis.HEADS)
        | _WHOLE_CRASIS * (_CRASIS_ONSET.match(form) is not None)
        | _CAPITAL * (not form.islower() and capitals.is_capitalized(form))
    )


def _substitute_split_crasis(tokens: list[Token], index: int) -> list[Substitution]:
    if index + 1 == len(tokens):
        return []
    head, tail = tokens[index : index + 2]
    if compounds.split_compound(head.form + tail.form) != (head.form, tail.form):
        return []
    if not (readings := crasis.resolve_split_crasis(head.form, tail.form)):
        return []
    # In a span of its own, a letter may be a numeral or a label, unless only part of a word follows.
    if (head.start, head.surface) != (tail.start, tail.surface) and (
        not head.form.islower() or readings[0].second == tail.form.lower()
    ):
        return []
    if index + 2 < len(tokens):
        readings = _weight_by_object(readings, tokens[index + 2].form)
    first = readings[0].first
    probability = sum(reading.probability for reading in readings if reading.first == first)
    substitution = Substitution(head, head.form, probability)
    head.form = first
    return [substitution, _substitute_second_word(tail, readings)]


def _weight_by_object(
    readings: tuple[crasis.Reading, ...], form: str
) -> tuple[crasis.Reading, ...]:
    """Tell ἐπʼ from ἀπʼ, as in κἀπʼ, by the case of the next `form`: ἀπό takes only the genitive."""
    if not {"ἐπί", "ἀπό"} <= {reading.lemma for reading in readings[:4]}:
        return readings
    analyses = vocabulary.get_analyses(form)
    genitive_weight = 1 + sum(a.weight for a in analyses if a.tag[7:8] == "g")
    other_weight = 1 + sum(a.weight for a in analyses if a.tag[7:8] in ("d", "a"))
    share = genitive_weight / (genitive_weight + other_weight)
    likelihoods = {
        "ἀπό": share,
        "ἐπί": share * _GENITIVE_SHARE_OF_EPI + (1 - share) * (1 - _GENITIVE_SHARE_OF_EPI),
    }
    return crasis.normalize_readings(
        r._replace(probability=r.probability * likelihoods.get(r.lemma or "", 0.5))
        for r in readings
    )


def _substitute_second_word(token: Token, readings: Sequence[crasis.Reading]) -> Substitution:
    best = readings[0]
    same_word = [
        r for r in readings if r.second == best.second or r.lemma == best.lemma is not None
    ]
    others = [reading for reading in readings if reading not in same_word]
    lemma_probability = sum(reading.probability for reading in same_word)
    substitution = Substitution(
        token,
        token.form,
        lemma_probability + sum(r.probability for r in others if r.tag == best.tag is not None),
        lemma_probability,
        [Alternative(r.lemma, r.probability) for r in others if r.lemma],
    )
    is_name = best.lemma[0].isupper() if best.lemma else not token.form.islower()
    token.form = declension.capitalize_word(best.second) if is_name else best.second
    return substitution
