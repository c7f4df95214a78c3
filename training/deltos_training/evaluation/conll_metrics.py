"""The F1 scores of the CoNLL 2018 shared task, named for the AGDT as in Celano (2024)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deltos_core.document import Sentence, Token
from deltos_core.errors import InputError

METRICS = ("POS", "XPOS", "Feats", "AllTags", "UAS", "LAS", "Lemmas")
Span = tuple[int, int]
_ROOT = (-1, -1)


class Match(NamedTuple):
    gold: Token
    system: Token | None
    correct: tuple[str, ...]
    """The metrics on which `gold` and `system` agree."""


class _Word(NamedTuple):
    token: Token
    head: Span | None


class Alignment:
    """An alignment of words by character span, which allows different tokenizations."""

    def __init__(self, gold: Sequence[Sentence], system: Sequence[Sentence]) -> None:
        (gold_words, self._gold_sentences), (system_words, self._system_sentences) = (
            _index_by_span(gold),
            _index_by_span(system),
        )
        if _concatenate_forms(gold) != _concatenate_forms(system):
            raise InputError(
                "the two annotations are not of the same text: provide a prediction for the gold file's text"
            )
        self._system_word_count = len(system_words)
        self.matches = [
            Match(
                word.token, system_words[span].token, _get_correct_metrics(word, system_words[span])
            )
            if span in system_words
            else Match(word.token, None, ())
            for span, word in gold_words.items()
        ]
        """One for each gold word."""

    def compute_scores(self) -> dict[str, float]:
        """Return the F1 of each metric, and of word and sentence segmentation, in percent."""
        matched_count = len(self._gold_sentences & self._system_sentences)
        sentence_f1 = (
            200 * matched_count / (len(self._gold_sentences) + len(self._system_sentences))
        )
        total = (len(self.matches) + self._system_word_count) / 2
        return {**compute_percentages(self.matches, total), "Sentences": round(sentence_f1, 2)}


def score_sentences(gold: Sequence[Sentence], system: Sequence[Sentence]) -> dict[str, float]:
    return Alignment(gold, system).compute_scores()


def compute_percentages(matches: Sequence[Match], total: float) -> dict[str, float]:
    correct_counts = Counter(name for match in matches for name in match.correct)
    return {name: round(100 * correct_counts[name] / total, 2) for name in (*METRICS, "Words")}


def compute_calibration_error(
    probability: ArrayLike, is_correct: ArrayLike, bin_count: int
) -> float:
    """Return the expected calibration error in percentage points, over bins of equal width."""
    bin_indices = np.multiply(probability, bin_count).astype(int).clip(max=bin_count - 1)
    excess = np.bincount(bin_indices, np.subtract(probability, is_correct))
    return round(100 * float(np.abs(excess).sum()) / len(bin_indices), 2)


def _get_correct_metrics(gold: _Word, system: _Word) -> tuple[str, ...]:
    gold_token, system_token = gold.token, system.token
    gold_tag, system_tag = gold_token.xpos or "_", system_token.xpos or "_"
    checks = {
        "Words": True,
        "POS": gold_tag[0] == system_tag[0],
        "XPOS": gold_tag == system_tag,
        "Feats": gold_tag[1:] == system_tag[1:],
        "AllTags": gold_tag == system_tag,  # The part of speech and the features are one tag here.
        "UAS": gold.head == system.head,
        "LAS": gold.head == system.head
        and _get_base_relation(gold_token) == _get_base_relation(system_token),
        "Lemmas": gold_token.lemma is None or gold_token.lemma == system_token.lemma,
    }
    return tuple(name for name, agrees in checks.items() if agrees)


def _get_base_relation(token: Token) -> str:
    """Return the relation without a UD subtype, which the shared task ignores."""
    return (token.relation or "").partition(":")[0]


def _concatenate_forms(sentences: Sequence[Sentence]) -> str:
    """Return the text without whitespace. Final sigma is folded, as it depends on tokenization."""
    return "".join("".join(t.form for s in sentences for t in s).split()).replace("ς", "σ")


def _index_by_span(sentences: Sequence[Sentence]) -> tuple[dict[Span, _Word], set[Span]]:
    """Return the words by character span, and the spans of the sentences."""
    words, boundaries, end = {}, set(), 0
    for sentence in sentences:
        spans = []
        for token in sentence:
            start, end = end, end + len("".join(token.form.split()))
            spans.append((start, end))
        for token, span in zip(sentence, spans, strict=True):
            head = None if token.head is None else spans[token.head - 1] if token.head else _ROOT
            words[span] = _Word(token, head)
        boundaries.add((spans[0][0], end))
    return words, boundaries
