"""Collection of lemma queries from sentences, and assignment of the results to tokens."""

from collections.abc import Mapping, Sequence

from deltos_core.document import Alternative, Sentence
from deltos_services.lemmatizer import enclitics, pronouns

LemmaQuery = tuple[str, str | None]
"""A form, and its tag if that is known."""
Ranking = tuple[Alternative, ...]
# The lemmas that a form and its tag do not settle, and the rule that reads their context.
_CONTEXT_RULES = {
    lemma: module.choose_lemma for module in (enclitics, pronouns) for lemma in module.LEMMAS
}


def collect_queries(sentences: Sequence[Sentence]) -> list[LemmaQuery]:
    """Return the distinct pairs of form and tag, in order of first occurrence."""
    return list({(token.form, token.xpos): None for s in sentences for token in s.tokens})


def assign_lemmas(
    sentences: Sequence[Sentence], rankings: Mapping[LemmaQuery, Ranking], alternatives: int
) -> None:
    """Set each token's lemma, and at most `alternatives` ranked lemmas, from `rankings`."""
    for sentence in sentences:
        for index, token in enumerate(sentence.tokens):
            ranking = rankings[token.form, token.xpos]
            if choose_lemma := _CONTEXT_RULES.get(lemma := ranking[0].lemma):
                ranking = choose_lemma(sentence.tokens, index, lemma) or ranking
            token.lemma, token.homograph = ranking[0].lemma, None
            token.alternatives = ranking[:alternatives]
