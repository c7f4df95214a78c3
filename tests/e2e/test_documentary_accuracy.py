"""Accuracy thresholds for the bundled restorer and attributor, on the published test sets.

Each threshold is within a point, or a year, of its figure in docs/restorer-and-attributor.md.
"""

import pytest

from deltos_training.evaluation import documentary

# Gap lengths cycle from 1 to 10 down a test set, so the stride must be coprime with 10.
RESTORATION_STRIDE = 9


@pytest.mark.parametrize(
    ("corpus", "kind", "max_cer", "min_top_1", "min_top_20"),
    [("papyri", "papyrus", 18.7, 69.0, 83.0), ("inscriptions", "inscription", 32.6, 49.8, 69.6)],
)
def test_restorer_meets_accuracy_thresholds(
    data, local_client, corpus, kind, max_cer, min_top_1, min_top_20
):
    items = documentary.read_items(data / f"eval/restore-{corpus}-test.jsonl")[::RESTORATION_STRIDE]
    assert len(items) == 223
    texts = [item["text"] for item in items]
    restorations = list(local_client.restore_many(texts, kind=kind, notation="ithaca"))
    scores = documentary.score_restorations(items, restorations)
    assert scores["CER"] <= max_cer
    assert scores["top-1"] >= min_top_1
    assert scores["top-20"] >= min_top_20


@pytest.mark.parametrize(
    ("corpus", "kind", "text_count", "max_mean_error_years", "min_scores"),
    [
        (
            "papyri",
            "papyrus",
            2000,
            14.1,
            {"place top-1": 67.2, "place top-3": 83.4, "overlap": 84.5, "on exact dates": 81.5},
        ),
        ("inscriptions", "inscription", 422, 33.7, {"overlap": 85.0, "on exact dates": 78.5}),
    ],
)
def test_attributor_meets_accuracy_thresholds(
    data, local_client, corpus, kind, text_count, max_mean_error_years, min_scores
):
    items = documentary.read_items(data / f"eval/attribute-{corpus}-test.jsonl")
    assert len(items) == text_count
    texts = [item["text"] for item in items]
    attributions = list(local_client.attribute_many(texts, kind=kind, notation="ithaca"))
    scores = documentary.score_attributions(items, attributions)
    assert scores["years"] <= max_mean_error_years
    assert scores["median"] <= 2
    for metric, min_score in min_scores.items():
        assert scores[metric] >= min_score, metric
