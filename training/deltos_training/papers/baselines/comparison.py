"""Scoring of the baselines and of Ithaca on a restoration or attribution test set."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from deltos_core import artifact
from deltos_core.documentary import Candidate, Kind
from deltos_training.data.documentary.prepared import PreparedDocuments
from deltos_training.data.documentary.record import Item
from deltos_training.evaluation import documentary_metrics
from deltos_training.papers.baselines import pythia
from deltos_training.papers.baselines.attribution_baselines import (
    ConstantBaseline,
    OnomasticBaseline,
)
from deltos_training.papers.baselines.ngram import CharacterNgrams
from deltos_training.papers.ithaca import recipe as ithaca_recipe

SystemScores = Iterator[tuple[str, dict[str, float]]]
"""Each system's name and metrics."""
_ITHACA_RERANKING_WEIGHTS = (0.1, 0.3)


def score_count_baselines(
    items: Sequence[Item], prepared_directory: Path, kind: Kind | None
) -> SystemScores:
    """Fit the count-based baselines to the prepared texts of `kind`, and score them on `items`."""
    all_records = PreparedDocuments.load(prepared_directory, literature=False).records
    records = [record for record in all_records if kind in (None, record.kind)] or all_records
    if "answer" in items[0]:
        yield "constant", _score_restorer(items, ConstantBaseline(records).restore)
        ngrams = CharacterNgrams(record.text for record in records)
        yield "12-grams", _score_restorer(items, ngrams.restore)
    else:
        yield "constant", _score_attributor(items, ConstantBaseline(records).attribute)
        yield "names", _score_attributor(items, OnomasticBaseline(records).attribute)


def score_neural_baseline(
    items: Sequence[Item], model_directory: Path, restorer_candidates: Sequence[Sequence[Candidate]]
) -> SystemScores:
    """Score a trained Pythia or Ithaca. Ithaca is also scored as a reranker of `restorer_candidates`."""
    if artifact.read_manifest(model_directory).task == "pythia":
        if "answer" in items[0]:
            yield "Pythia", _score_restorer(items, pythia.load(model_directory).restore)
        return
    model = ithaca_recipe.load(model_directory)
    if "answer" not in items[0]:
        yield "Ithaca", _score_attributor(items, model.attribute)
        return
    for name, sequential in (("Ithaca", False), ("Ithaca, left to right", True)):
        restore = partial(
            model.restore, beam_width=documentary_metrics.TOP_K, sequential=sequential
        )
        yield name, _score_restorer(items, restore)
    ithaca_scores = [
        np.array(model.score_fills(item["text"], [candidate.text for candidate in candidates]))
        for item, candidates in zip(items, restorer_candidates, strict=True)
    ]
    for weight in _ITHACA_RERANKING_WEIGHTS:
        results = (
            (item["answer"], _rerank_candidates(candidates, weight * scores))
            for item, candidates, scores in zip(
                items, restorer_candidates, ithaca_scores, strict=True
            )
        )
        yield f"Deltos + {weight} Ithaca", documentary_metrics.compute_restoration_metrics(results)


def _rerank_candidates(candidates: Sequence[Candidate], added_scores: np.ndarray) -> list[str]:
    """Return the candidates' texts by descending log probability plus `added_scores`."""
    log_probabilities = np.log([candidate.probability + 1e-7 for candidate in candidates])
    return [candidates[index].text for index in np.argsort(-log_probabilities - added_scores)]


def _score_restorer(items: Sequence[Item], restore: Callable[[str], list[str]]) -> dict[str, float]:
    return documentary_metrics.compute_restoration_metrics(
        (item["answer"], restore(item["text"])) for item in items
    )


def _score_attributor(
    items: Sequence[Item], attribute: Callable[[str], tuple[int, list[str]]]
) -> dict[str, float]:
    years, places = zip(*(attribute(item["text"]) for item in items), strict=True)
    date_metrics = documentary_metrics.compute_date_errors(items, years)
    return date_metrics | documentary_metrics.compute_place_accuracy(items, places)
