"""Ithaca's metrics for restoration and attribution, and calibration metrics."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from deltos_training.data.documentary.record import Item
from deltos_training.evaluation.conll_metrics import compute_calibration_error

TOP_K = 20


def compute_restoration_metrics(results: Iterable[tuple[str, Sequence[str]]]) -> dict[str, float]:
    """Score (answer, ranked candidates) pairs, macro-averaged over gap lengths."""
    scores_by_length = defaultdict(list)
    for answer, ranked in results:
        error_rate = Levenshtein.distance(ranked[0] if ranked else "", answer) / len(answer)
        scores_by_length[len(answer)].append(
            (error_rate, answer in ranked[:1], answer in ranked[:TOP_K])
        )
    means = np.mean([np.mean(rows, 0) for rows in scores_by_length.values()], 0)
    return dict(zip(("CER", "top-1", "top-20"), (100 * means).round(2).tolist(), strict=True))


def compute_reliability(results: Iterable[tuple[float, bool]]) -> dict[str, float]:
    """Score calibration from the (probability, is_correct) pair of each top candidate."""
    probability, is_correct = np.array(list(results), float).T
    scores = {"ECE": compute_calibration_error(probability, is_correct, 10)}
    if (is_confident := np.abs(probability - 0.9) <= 0.05).any():
        scores["right at 0.9"] = 100 * is_correct[is_confident].mean()
    return {name: round(float(value), 2) for name, value in scores.items()}


def compute_date_errors(items: Sequence[Item], estimates: Sequence[float]) -> dict[str, float]:
    """Return the mean and median distance in years from an estimate to the editor's interval."""
    distances = [
        max(item["not_before"] - year, year - item["not_after"], 0)
        for item, year in zip(items, estimates, strict=True)
    ]
    return {
        "years": round(float(np.mean(distances)), 2),
        "median": round(float(np.median(distances)), 2),
    }


def compute_interval_overlap(
    items: Sequence[Item], intervals: Sequence[tuple[int, int]]
) -> dict[str, float]:
    overlaps = [
        first <= item["not_after"] and item["not_before"] <= last
        for item, (first, last) in zip(items, intervals, strict=True)
    ]
    exact_date_overlaps = [
        overlap
        for overlap, item in zip(overlaps, items, strict=True)
        if item["not_after"] - item["not_before"] < 2
    ]
    values_by_metric = {"overlap": overlaps, "on exact dates": exact_date_overlaps}
    return {
        name: round(100 * float(np.mean(values)), 2)
        for name, values in values_by_metric.items()
        if values
    }


def compute_place_accuracy(
    items: Sequence[Item], rankings: Sequence[Sequence[str]]
) -> dict[str, float]:
    """Return top-1 and top-3 findspot accuracy, or an empty dict if no item has a place."""
    rows = [
        (item["place"] in ranked[:1], item["place"] in ranked[:3])
        for item, ranked in zip(items, rankings, strict=True)
        if item.get("place")
    ]
    means = (100 * np.mean(rows, 0)).round(2).tolist() if rows else []
    return dict(zip(("place top-1", "place top-3"), means, strict=False))
