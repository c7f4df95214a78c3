"""Accuracy thresholds for word segmentation, on samples of the published test sets.

The samples are small, so the thresholds are below the figures in docs/text.md.
"""

import json

import pytest

from support.processes import run_deltos


@pytest.mark.parametrize(
    ("name", "separator", "stride", "min_f1"),
    [("treebank-test.conllu", "\n\n", 60, 95.5), ("attribute-papyri-test.jsonl", "\n", 50, 93.0)],
)
def test_evaluate_unspaced_meets_threshold(data, tmp_path, name, separator, stride, min_f1):
    texts = (data / "eval" / name).read_text().strip().split(separator)
    (tmp_path / name).write_text(separator.join([*texts[::stride], ""]))
    status, output, log = run_deltos("evaluate", tmp_path / name, "--unspaced", "--to", "json")
    assert status == 0, log
    scores = json.loads(output)["all"]
    assert scores["Words"] > 2500
    assert scores["F1"] >= min_f1
