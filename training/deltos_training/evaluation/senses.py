"""Evaluation of a fit against gold senses: Brier score, and Perrone et al. 2019, sections 4.3 to 5."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from deltos_core.errors import InputError
from deltos_core.formats.table import Table
from deltos_core.senses import snippet_table
from deltos_core.senses.fit import SenseFit
from deltos_core.senses.snippet_source import SnippetSource
from deltos_core.senses.snippets import PAPER_WINDOW
from deltos_services.sense_model.chain import Array
from deltos_services.sense_model.observations import count_words

_TOP_WORD_COUNT = 10
_SIGNIFICANCE_LEVEL = 0.05
_MIN_PERIODS = 3
_CORPUS_SNIPPET_ID = re.compile(r".+:\d+")


class Correlation(NamedTuple):
    sense: str
    genre: str
    rho: float
    p_value: float


def score_fit(fit: SenseFit, table: Table) -> dict[str, float]:
    """Score `fit` against the column `sense` of the snippet table that it was fitted to."""
    source = snippet_table.extract_snippets(table, fit.lemma)
    probabilities_by_id = {snippet.id: snippet.probabilities for snippet in fit.snippets}
    _check_fitted_table(fit, table, source)
    probabilities = np.array([probabilities_by_id[snippet_id] for snippet_id in source.ids])
    labels = _get_gold_labels(table)
    gold = np.array(labels)[:, None] == np.array(sorted(set(labels) - {""}))  # One-hot.
    is_scored = gold.any(1)
    counts = count_words(source.snippets, PAPER_WINDOW, lambda *_: True)[0]
    return {
        "Brier": _compute_brier_score(probabilities[is_scored], gold[is_scored]),
        "Brier of the frequencies": float(1 - (gold[is_scored].mean(0) ** 2).sum()),
        **_compute_word_metrics(probabilities.T @ counts, gold.T.astype(float) @ counts > 0),
    }


def _check_fitted_table(fit: SenseFit, table: Table, source: SnippetSource) -> None:
    """Raise `InputError` unless each row of `table` is the snippet that `fit` has for its id."""
    digests = {snippet.id: snippet.context_digest for snippet in fit.snippets}
    # Without digests, the quoted passages are the only record of the fitted table's content.
    passages = {
        passage.id: passage.text
        for sense in fit.senses
        for passage in sense.passages
        if not digests.get(passage.id) and not _CORPUS_SNIPPET_ID.fullmatch(passage.id)
    }
    remedy = "give the table that was fitted"
    for index, (row, snippet_id) in enumerate(zip(table.rows, source.ids, strict=True)):
        if snippet_id not in digests:
            raise table.make_row_error(row, f"the fit has no snippet {snippet_id!r}: {remedy}")
        if digests[snippet_id] not in ("", source.context_digests[index]) or (
            snippet_id in passages and passages[snippet_id] != source.quote_snippets([index])[0][0]
        ):
            raise table.make_row_error(
                row, f"snippet {snippet_id!r} has another text in the fit of {fit.lemma}: {remedy}"
            )


def _compute_brier_score(probabilities: Array, gold: NDArray[np.bool_]) -> float:
    """Map each predicted sense to the majority gold sense of its snippets, and then score."""
    merged = probabilities @ np.eye(gold.shape[1])[(probabilities.T @ gold).argmax(1)]
    return float(((merged - gold) ** 2).sum(1).mean())


def _compute_word_metrics(counts: Array, gold_mask: NDArray[np.bool_]) -> dict[str, float]:
    """Compute the paper's precision, recall and F1 over context words.

    Senses are matched as in the paper. It does not define which words a model assigns to a sense,
    so each word is assigned to the sense in which its count is highest.

    Args:
        counts: [predicted senses, V] expected word counts.
        gold_mask: [gold senses, V], True where the word occurs with the gold sense.
    """
    gold_weights = gold_mask / gold_mask.sum(0).clip(1)  # The paper's m(w, s).
    top_counts = counts * ((-counts).argsort(1, kind="stable").argsort(1) < _TOP_WORD_COUNT)
    confidences = top_counts @ gold_weights.T / top_counts.sum(1, keepdims=True).clip(1e-9)
    assigned_counts = counts * (counts.argmax(0) == np.arange(len(counts))[:, None])
    matches = []
    for word_counts, confidence in zip(assigned_counts, confidences, strict=True):
        best, *others = np.argsort(-confidence, kind="stable")
        if confidence[best] > max(1 / len(gold_mask), confidence[others[:2]].sum()):
            precision = word_counts[gold_mask[best]].sum() / max(word_counts.sum(), 1e-9)
            recall = gold_weights[best, word_counts > 0].sum() / gold_weights[best].sum()
            matches.append((precision, recall))
    precision, recall = np.mean(matches, 0).tolist() if matches else (0, 0)
    f1 = 2 * precision * recall / max(precision + recall, 1e-9)
    return {"matched senses": len(matches), "precision": precision, "recall": recall, "F1": f1}


def compute_genre_correlations(table: Table) -> list[Correlation]:
    """Correlate each sense's count per period in each genre with its total (the paper's Table 2).

    Returns:
        The significant Spearman correlations, by sense and then in descending order.
    """
    genre_column, labels = table.require_column("genre", "genre_group"), _get_gold_labels(table)
    times = snippet_table.extract_snippets(table, "").snippets.times
    periods = range(min(times), max(times) + 1)
    genres = [row[genre_column] for row in table.rows.values()]
    counts = Counter(zip(labels, genres, times, strict=True))
    totals = Counter(zip(labels, times, strict=True))
    correlations = []
    for sense, genre in sorted({key[:2] for key in counts if key[0]}):
        series = (
            [totals[sense, period] for period in periods],
            [counts[sense, genre, period] for period in periods],
        )
        if len(periods) >= _MIN_PERIODS and all(len(set(values)) > 1 for values in series):
            rho, p_value = spearmanr(*series)
            if p_value < _SIGNIFICANCE_LEVEL:
                correlations.append(Correlation(sense, genre, float(rho), float(p_value)))
    return sorted(correlations, key=lambda correlation: (correlation.sense, -correlation.rho))


def _get_gold_labels(table: Table) -> list[str]:
    """Return each row's `sense`, or "" if its `scored` is 0."""
    table.require_column("sense")
    labels = [row["sense"] if row.get("scored") != "0" else "" for row in table.rows.values()]
    if not any(labels):
        raise InputError(f"no scored row of {table.name} has a sense: fill in the column 'sense'")
    return labels
