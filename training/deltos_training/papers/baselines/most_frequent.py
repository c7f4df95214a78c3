"""The baseline for parsers and lemmatizers: each form's most frequent annotation."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from deltos_core.document import Sentence, Token
from deltos_training.data.prepared import PreparedDataset
from deltos_training.evaluation import conll_metrics

logger = logging.getLogger(__name__)
_ANY_FORM = ""


def score_most_frequent(data: PreparedDataset) -> dict[str, float]:
    """Score the baseline on the dev set.

    An unseen form gets the most frequent tag and arc of all forms, and itself as its lemma.
    """
    counts: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
    for sentence_index in range(len(data.corpus.length)):
        for position, token in enumerate(data.corpus.get_tokens(sentence_index), 1):
            for layer, value in _iter_annotations(token, position):
                counts[token.form, layer][value] += 1
                counts[_ANY_FORM, layer][value] += 1
    modes = {key: counter.most_common(1)[0][0] for key, counter in counts.items()}

    def predict_token(form: str, position: int, sentence_length: int) -> Token:
        tag, (head_offset, relation) = (
            modes.get((form, layer), modes[_ANY_FORM, layer]) for layer in ("tag", "arc")
        )
        head = min(max(position + head_offset, 1), sentence_length) if head_offset else 0
        lemma = modes.get((form, "lemma"), form)
        return Token(form, lemma=lemma, xpos=tag, head=head, relation=relation)

    predicted = [
        Sentence(
            [
                predict_token(token.form, position, len(sentence))
                for position, token in enumerate(sentence, 1)
            ]
        )
        for sentence in data.dev
    ]
    all_scores = conll_metrics.score_sentences(data.dev, predicted)
    scores = {metric: all_scores[metric] for metric in ("XPOS", "UAS", "LAS", "Lemmas")}
    logger.info("Most-frequent-annotation baseline on the dev set: %s", scores)
    return scores


def _iter_annotations(token: Token, position: int) -> Iterator[tuple[str, Any]]:
    """Yield each annotated layer and its value. An arc is a head offset, 0 for the root, and a label."""
    if token.xpos:
        yield "tag", token.xpos
    if token.lemma:
        yield "lemma", token.lemma
    if token.head is not None:
        yield "arc", (token.head and token.head - position, token.relation)
