"""The default sense model's Brier scores on the labelled snippets, as in docs/sense-model.md."""

import pytest

from deltos_core.senses.snippet_table import read_snippet_table
from deltos_training.evaluation.senses import score_fit


# Each threshold is 0.01 above the best documented seed.
@pytest.mark.parametrize(
    ("lemma", "table_name", "max_brier"),
    [("κόσμος", "kosmos", 0.305), ("μῦς", "mus", 0.055), ("ἁρμονία", "harmonia", 0.638)],
)
def test_fit_senses_meets_documented_brier_score(local_client, data, lemma, table_name, max_brier):
    table_path = data / f"senses/edisc/{table_name}.tsv"
    fit = local_client.fit_senses(lemma, snippets=table_path, senses=4, seed=0)
    assert score_fit(fit, read_snippet_table(table_path))["Brier"] <= max_brier
