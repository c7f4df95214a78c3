import json

import numpy as np

import deltos
from support.processes import run_deltos
from support.sense_corpora import (
    EYE_SENTENCE,
    find_eye_sense,
)


def test_fit_command_checks_save_path_before_sampling(corpus, fit, tmp_path):
    (path := tmp_path / "notes.json").write_text("{}")
    arguments = ["--corpus", corpus, "--senses", "2", "--iterations", "40", "--save", path]
    status, output, errors = run_deltos("senses", "fit", "κόρης", *arguments)
    assert (status, output, errors.count("\n"), path.read_text()) == (1, "", 1, "{}")
    path.write_text(fit.to_json())
    assert run_deltos("senses", "fit", "κόρης", *arguments)[0] == 0
    assert deltos.SenseFit.load(path).settings.iterations == 40


def test_senses_commands_fit_show_disambiguate_and_evaluate(table_path, tmp_path, fit):
    fit_path = tmp_path / "kore.json"
    options = ["--senses", "2", "--iterations", "60", "--chains", "2"]
    status, output, _ = run_deltos(
        "senses", "fit", "κόρη", "--snippets", table_path, *options, "--save", fit_path
    )
    assert (status, output) == (0, fit_path.read_text())
    assert np.allclose(
        [snippet["probabilities"] for snippet in json.loads(output)["snippets"]],
        [snippet.probabilities for snippet in fit.snippets],
    )
    assert "likeliest in medicine" in run_deltos("senses", "show", fit_path, "--to", "table")[1]
    (usage,) = json.loads(run_deltos("senses", "disambiguate", fit_path, EYE_SENTENCE)[1])["usages"]
    assert usage["sense"] == find_eye_sense(fit)
    scores = dict(
        line.rsplit(None, 1)
        for line in run_deltos("senses", "evaluate", fit_path, table_path)[1]
        .split("\n\n")[0]
        .splitlines()
    )
    assert float(scores["Brier"]) < 0.01
    assert float(scores["F1"]) == 1
    fit_path.write_text(output[:-99])
    status, _, errors = run_deltos("senses", "show", fit_path)
    assert (status, errors.count("\n")) == (1, 1)
    assert "invalid saved fit" in errors


def test_disambiguate_command_warns_of_resolved_lemma():
    status, _, errors = run_deltos(
        "senses", "disambiguate", "κοσμος", "ὁ κόσμος", "--lemmatized", "--date", "4th c. BC"
    )
    assert (status, errors.splitlines()[0]) == (0, "warning: κοσμος is taken as the lemma κόσμος")
