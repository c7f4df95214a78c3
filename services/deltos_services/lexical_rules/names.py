"""One lemma and one gender for the forms of a name that the lexicon does not know.

Each form proposes the nominatives that its ending and accent allow. The nominative with the highest
score over a document's forms takes all of them, then the next one, and so on.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from deltos_core.document import Alternative, Token
from deltos_core.text import greek
from deltos_services.lexical_rules import declension, vocabulary
from deltos_services.lexical_rules.alternatives import merge_alternatives
from deltos_services.lexical_rules.capitals import Position

_MIN_KNOWN_WEIGHT = 6
_MAX_NAME_LENGTH = 40
# No Greek noun ends so, which marks a foreign name that is not declined.
_FOREIGN_ENDING = re.compile("[βγδζθκλμπτφχ]$|εί$")
_OXYTONE_VOWEL = ("ά", "έ", "ή", "ί", "ό", "ύ", "ώ")  # No genitive or dative ends so.
_INNER_ADSCRIPT = re.compile(
    f"[ηω][{greek.MARKS}]*ι[^{greek.MARKS}]", re.IGNORECASE
)  # It may be a syllable, as in Ἠιόνη.
_DIALECT_LETTERS = str.maketrans("ητ", "ασ")
_MIN_VARIANT_SIMILARITY = 0.75
# The terms of a nominative's score for one form, on the scale of log odds.
_FORM_SCORE = 4.0
_CASE_SCORE = 2.5
_GENDER_SCORE = 1.0
_NOMINATIVE_SCORE = 1.5  # For a nominative that is its own lemma.
_PREDICTED_SCORE = 1.0
_ATTESTED_SCORE = 1.0
_ESTABLISHED_SCORE = 3.0
_IRREGULAR_SCORE = 5.4  # The whole score of a predicted lemma that no paradigm supports.
_MAX_PROBABILITY = 0.8  # No rule covers every name.


class _Mention(NamedTuple):
    """The evidence of one token, which equal tokens share."""

    form: str
    gender: str
    case: str
    has_article: bool
    predicted_lemma: str | None


class _Name(NamedTuple):
    lemma: str
    genders: str
    """The genders that its declension allows, or "" for any."""
    mentions: list[_Mention]
    probability: float


def unify_genders(capitals: list[Position]) -> None:
    """Give the tagged forms of each unknown name among `capitals` their majority gender, in place."""
    tokens_by_mention = _collect_mentions(capitals, with_lemmas=False)
    for name in _group_mentions(list(tokens_by_mention), trusts_predictions=False):
        votes: Counter[str] = Counter()
        for mention in name.mentions:
            if mention.gender != "-" and mention.gender in (name.genders or mention.gender):
                votes[mention.gender] += len(tokens_by_mention[mention]) * (
                    1 + 4 * mention.has_article
                )
        # If no form has a possible gender, the declension decides.
        for gender, vote_count in (votes or Counter(name.genders[:1])).most_common(1):
            for mention in name.mentions:
                if mention.gender not in (gender, "-"):
                    for token in tokens_by_mention[mention]:
                        _set_gender(token, gender, vote_count / (votes.total() + 1))


def unify_lemmas(capitals: list[Position], alternatives: int, *, trusts_predictions: bool) -> None:
    """Give the lemmatized forms of each unknown name among `capitals` one lemma, in place.

    Args:
        capitals: The capitalized words of one text, or of one chunk of it.
        alternatives: The maximum number of ranked lemmas in `Token.alternatives`.
        trusts_predictions: Whether the lemmatizer may know names that the bundled tables lack. Its
            lemma then changes only to agree with other forms.
    """
    tokens_by_mention = _collect_mentions(capitals, with_lemmas=True)
    for name in _group_mentions(list(tokens_by_mention), trusts_predictions):
        for mention in name.mentions:
            if mention.predicted_lemma == name.lemma:
                continue
            for token in tokens_by_mention[mention]:
                token.lemma = name.lemma
                if alternatives:
                    remainder = 1 - name.probability
                    token.alternatives = merge_alternatives(
                        [Alternative(name.lemma, name.probability)],
                        (
                            Alternative(lemma, probability * remainder)
                            for lemma, probability in token.alternatives
                            if lemma != name.lemma
                        ),
                        alternatives,
                    )


def _set_gender(token: Token, gender: str, probability: float) -> None:
    assert token.xpos
    token.xpos = token.xpos[:6] + gender + token.xpos[7:]
    if token.confidence:
        token.confidence = token.confidence._replace(tag=round(probability * _MAX_PROBABILITY, 4))


def _collect_mentions(
    capitals: list[Position], *, with_lemmas: bool
) -> dict[_Mention, list[Token]]:
    """Return the singular nouns among `capitals` that may be unknown names, by their evidence."""
    tokens_by_mention = defaultdict(list)
    for tokens, index in capitals:
        token = tokens[index]
        tag = token.xpos or "n--------"
        if len(tag) != 9 or tag[0] != "n" or tag[2] not in "s-" or not _is_unknown_name(token.form):
            continue
        previous_tag = (tokens[index - 1].xpos if index else None) or ""
        has_article = previous_tag[:3] == "l-s" and previous_tag[7:8] == tag[7]
        gender = previous_tag[6] if has_article and tag[6] != "-" else tag[6]
        lemma = token.lemma if with_lemmas else None
        case = tag[7] if token.xpos else ""
        tokens_by_mention[_Mention(token.form, gender, case, has_article, lemma)].append(token)
    return tokens_by_mention


@lru_cache(1 << 14)
def _is_unknown_name(form: str) -> bool:
    return (
        len(form) <= _MAX_NAME_LENGTH
        and form[-1] != greek.APOSTROPHE
        and not vocabulary.is_unmarked(form)
        and not _INNER_ADSCRIPT.search(greek.to_nfd(form))
        and sum(
            a.weight for a in vocabulary.get_analyses(form) if vocabulary.is_established(a.lemma)
        )
        < _MIN_KNOWN_WEIGHT
    )


def _group_mentions(mentions: list[_Mention], trusts_predictions: bool) -> Iterator[_Name]:
    """Assign each mention to one lemma, from the lemma with the highest total score down."""
    candidates = {mention: _score_lemmas(mention, trusts_predictions) for mention in mentions}
    mentions_by_lemma, mentions_by_form = defaultdict(list), defaultdict(list)
    scores_by_form: dict[str, dict[str, float]] = defaultdict(dict)
    for mention, scored_lemmas in candidates.items():
        folded = greek.fold_form(mention.form)
        mentions_by_form[folded].append(mention)
        for lemma, (score, _) in scored_lemmas.items():
            mentions_by_lemma[lemma].append(mention)
            form_scores = scores_by_form[lemma]
            form_scores[folded] = max(score, form_scores.get(folded, score))
    totals = {lemma: sum(scores.values()) for lemma, scores in scores_by_form.items()}
    for lemma in sorted(totals, key=lambda lemma: (-round(totals[lemma], 6), lemma)):
        if group := [mention for mention in mentions_by_lemma[lemma] if mention in candidates]:
            rivals = {rival for mention in group for rival in candidates[mention]}
            odds = sum(math.exp(totals[rival] - totals[lemma]) for rival in sorted(rivals))
            genders = max((candidates.pop(mention)[lemma][1] for mention in group), key=len)
            # Another occurrence of a form joins it, unless an article shows another gender.
            group_genders = {mention.gender for mention in group}
            for folded in scores_by_form[lemma]:
                for mention in mentions_by_form[folded]:
                    is_compatible = not mention.has_article or mention.gender in group_genders
                    if is_compatible and candidates.pop(mention, {}):
                        group.append(mention)
            yield _Name(lemma, genders, group, round(_MAX_PROBABILITY / odds, 4))


@lru_cache(1 << 13)
def _score_lemmas(mention: _Mention, trusts_predictions: bool) -> dict[str, tuple[float, str]]:
    """Return the score and the genders of each lemma that `mention` can have."""
    form, gender, case, has_article, predicted = mention
    folded = greek.fold_form(form)
    own_lemma = declension.capitalize_word(folded)
    nominatives = declension.list_nominatives(form)
    scored: dict[str, tuple[float, str]] = {}

    def add_lemma(lemma: str, score: float, genders: str = "") -> None:
        score += _FORM_SCORE + _PREDICTED_SCORE * (lemma == predicted)
        if vocabulary.get_lemma_weight(lemma):
            score += _ESTABLISHED_SCORE if vocabulary.is_established(lemma) else _ATTESTED_SCORE
        scored[lemma] = max((score, genders), scored.get(lemma, (score, genders)))

    for lemma, genders, cases, log_prior in nominatives:
        if (
            has_article
            and gender != "-"
            and ("f" not in genders if gender == "f" else genders == "f")
        ):
            continue
        score = _CASE_SCORE * (case in cases) + _GENDER_SCORE * (gender in genders)
        score += _NOMINATIVE_SCORE * (case == "n" and lemma == own_lemma)
        add_lemma(lemma, score + log_prior, genders)
    is_undeclined = (
        case in ("-", "n")
        or _FOREIGN_ENDING.search(folded)
        or (case in ("g", "d") and folded.endswith(_OXYTONE_VOWEL))
    )
    if is_undeclined or not nominatives:
        add_lemma(own_lemma, _CASE_SCORE if is_undeclined else -_CASE_SCORE)
    if predicted and trusts_predictions:
        add_lemma(predicted, _CASE_SCORE + _GENDER_SCORE + _ESTABLISHED_SCORE)
    elif predicted and predicted not in scored:
        if _is_variant(predicted, form, scored):
            add_lemma(predicted, _CASE_SCORE + _GENDER_SCORE)
        else:
            scored[predicted] = (_IRREGULAR_SCORE, "")
    return scored


def _is_variant(lemma: str, form: str, nominatives: dict[str, tuple[float, str]]) -> bool:
    """Return whether the known `lemma` is a dialectal or orthographic variant of the name `form`."""
    if any(analysis.lemma == lemma for analysis in vocabulary.get_analyses(form)):
        return True
    letters, *spellings = (
        greek.get_bare_form(word).translate(_DIALECT_LETTERS)
        for word in (lemma, form, *nominatives)
    )
    return vocabulary.get_lemma_weight(lemma) > 0 and any(
        SequenceMatcher(None, letters, spelling).ratio() >= _MIN_VARIANT_SIMILARITY
        for spelling in spellings
    )
