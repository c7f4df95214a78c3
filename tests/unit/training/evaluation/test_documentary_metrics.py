"""Reading gold files, and the restoration and attribution metrics."""

import json

import pytest

import deltos
from deltos_training.evaluation import documentary, documentary_metrics


def test_read_items_rejects_reversed_bounds(tmp_path):
    items = [{"text": "χαῖρε", "not_before": start, "not_after": 380} for start in (-430, 430)]
    (tmp_path / "dates.jsonl").write_text("\n".join(map(json.dumps, items)))
    with pytest.raises(deltos.InputError, match=r"text 2: not_before \(430\) is above not_after"):
        documentary.read_items(tmp_path / "dates.jsonl")


def test_metrics_macro_average_gap_lengths_and_measure_date_distance():
    results = [("α", ["α"])] * 9 + [("α", ["β"]), ("αβγδ", ["αβγε", "αβγδ"])]
    assert documentary_metrics.compute_restoration_metrics(results) == {
        "CER": 17.5,
        "top-1": 45,
        "top-20": 95,
    }
    items = [{"not_before": -10, "not_after": 10}] * 3
    assert documentary_metrics.compute_date_errors(items, [-40, 0, 13]) == {
        "years": 11,
        "median": 3,
    }
