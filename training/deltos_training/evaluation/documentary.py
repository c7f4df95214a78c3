"""Scoring restorations and attributions against a gold JSON Lines file."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from deltos_core.corpus.dates import parse_year_bounds
from deltos_core.documentary import Attribution, Restoration
from deltos_core.errors import InputError
from deltos_core.formats import jsonl
from deltos_training.data.documentary.record import Item
from deltos_training.evaluation import documentary_metrics


def read_items(path: Path) -> list[Item]:
    """Read texts in Ithaca notation: all with one gap and its `answer`, or all with dates."""
    items: list[Item] = []
    for text_number, (item, text, read_error) in enumerate(jsonl.read_records(path), 1):
        if "answer" in (items[0] if items else item):
            is_valid = isinstance(item.get("answer"), str) and re.findall(r"\?+|#", text) == [
                "?" * len(item["answer"])
            ]
            expected = 'one gap of ?, and an "answer" of its length'
        else:
            is_valid = all(isinstance(item.get(end), int) for end in ("not_before", "not_after"))
            expected = 'the years "not_before" and "not_after" as integers, or an "answer"'
        if read_error or not is_valid:
            raise InputError(f"{path}: {read_error or f'text {text_number} needs {expected}'}")
        items.append(item)
        if "answer" not in items[0]:
            try:
                parse_year_bounds(item["not_before"], item["not_after"])
            except InputError as error:
                raise InputError(f"{path}: text {text_number}: {error}") from None
    if not items:
        raise InputError(f"{path} has no texts: write one JSON object on each line")
    return items


def score_restorations(
    items: Sequence[Item], predictions: Sequence[Restoration]
) -> dict[str, float]:
    pairs = [
        (item["answer"], prediction.gaps[0].candidates)
        for item, prediction in zip(items, predictions, strict=True)
    ]
    scores = documentary_metrics.compute_restoration_metrics(
        (answer, [c.text for c in candidates]) for answer, candidates in pairs
    )
    return scores | documentary_metrics.compute_reliability(
        (best.probability, best.text == answer) for answer, (best, *_) in pairs
    )


def score_attributions(
    items: Sequence[Item], predictions: Sequence[Attribution]
) -> dict[str, float]:
    top_probabilities = [
        prediction.places[0].probability if prediction.places else 0 for prediction in predictions
    ]
    return {
        **documentary_metrics.compute_date_errors(
            items, [prediction.date.estimate for prediction in predictions]
        ),
        **documentary_metrics.compute_interval_overlap(
            items, [prediction.date.interval for prediction in predictions]
        ),
        **documentary_metrics.compute_place_accuracy(
            items, [[place.name for place in prediction.places] for prediction in predictions]
        ),
        "first place's probability": round(100 * float(np.mean(top_probabilities)), 2),
    }
