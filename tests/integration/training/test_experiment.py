"""The cross-validation experiment of Celano (2024), its report and its baselines."""

import json

import pytest

import deltos
from deltos_core import artifact
from deltos_training.data import holdout
from deltos_training.data.credits import TREEBANKS
from deltos_training.data.prepared import PreparedDataset
from deltos_training.evaluation.conll_metrics import METRICS
from deltos_training.export import artifact_builder
from deltos_training.papers.baselines import most_frequent
from deltos_training.papers.experiment import folds, model_configs, report
from support.processes import run_deltos


def test_fold_training_data_excludes_dev_and_test_sentences(data_directory):
    data = PreparedDataset.load(data_directory / "prepared")
    sentences, test_keys = data.sample_treebank(), []
    for fold in range(folds.FOLD_COUNT):
        training, dev, test = folds.split_fold(sentences, fold)
        assert [round(5 * len(part) / len(sentences)) for part in (training, dev, test)] == [
            3,
            1,
            1,
        ]
        fold_data = data.restrict_to(training, dev)
        assert set(map(holdout.get_sentence_key, fold_data.sample_treebank())).isdisjoint(
            map(holdout.get_sentence_key, dev + test)
        )
        unseen_forms = {t.form for s in test for t in s} - {t.form for s in training for t in s}
        assert unseen_forms.isdisjoint(fold_data.corpus.forms)
        assert fold_data.lexicon.gold.sum() <= sum(map(len, training))
        test_keys += map(holdout.get_sentence_key, test)
    assert sorted(test_keys) == sorted(map(holdout.get_sentence_key, sentences))


def test_most_frequent_baseline_predicts_modal_annotation(data_directory):
    data = PreparedDataset.load(data_directory / "prepared")
    data.dev[0][1].form, data.dev[0][2].relation = "ἄλλος", "OBJ"
    token_percentage = 100 / sum(map(len, data.dev))
    scores = most_frequent.score_most_frequent(data)
    assert scores["Lemmas"] == pytest.approx(100 - token_percentage, abs=0.01)
    assert scores["LAS"] == pytest.approx(100 - 2 * token_percentage, abs=0.01)


def test_report_compares_only_models_with_each_metric(tmp_path):
    def make_runs(metrics, *scores):
        return {
            f"fold-{index}": dict.fromkeys(metrics, score) for index, score in enumerate(scores)
        }

    results = {
        "dithrax": make_runs(METRICS, 70, 71, 72),
        "trankit": make_runs(METRICS[:-1], 77, 78.1, 78.9),
        "greta": make_runs(["Lemmas"], 70.1, 71, 71.9),
    }
    tables = report.write_report(results, 5, tmp_path)
    assert "| greta |  |  |  |  |  |  | 71.00 (0.90) |" in tables
    assert "| LAS | dithrax | trankit | 0.00 | 0.00 | 1.00 |" in tables
    assert "| Lemmas | dithrax | greta | 0.00 | 0.99 | 0.00 |" in tables
    assert "Lemmas | dithrax | trankit" not in tables
    for metric in METRICS:
        assert f"({metric}.png)" in (tmp_path / "report.md").read_text()
        assert (tmp_path / f"{metric}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("specs", "message"),
    [(["greta", "greta=other"], "greta is listed twice"), (["dithrax=x"], "takes no checkpoint")],
)
def test_parse_model_checkpoints_rejects_invalid_specs(specs, message):
    with pytest.raises(deltos.InputError, match=message):
        model_configs.parse_model_checkpoints(specs)


def test_report_states_differing_time_limits(tmp_path):
    runs = {"fold-1": {"LAS": 70, "minutes": 1.5}, "fold-2": {"LAS": 80}}
    assert "different values of --minutes: 1.5, none" in report.write_report(
        {"deltos": runs}, 5, tmp_path
    )


def test_report_keeps_edited_report(tmp_path):
    results = {"deltos": {"fold-1": {"LAS": 70}, "fold-2": {"LAS": 80}}}
    for _ in range(2):
        report.write_report(results, 5, tmp_path)
    (tmp_path / "report.md").write_text("notes")
    with pytest.raises(deltos.InputError, match="would be lost"):
        report.write_report(results, 5, tmp_path)
    assert (tmp_path / "report.md").read_text() == "notes"


def test_experiment_trains_only_missing_runs(data_directory, tmp_path, caplog):
    finished_scores_path = tmp_path / "dithrax/fold-1-seed-0/scores.json"
    finished_scores_path.parent.mkdir(parents=True)
    (tmp_path / "dithrax/deltos-run.json").touch()
    finished_scores_path.write_text(json.dumps(dict.fromkeys(METRICS, 50)))
    options = ["--size", "small", "--folds", 2, "--seeds", 1, "--tokens", 45_000, "--threads", 1]
    status, tables, log = run_deltos(
        "train", "experiment", data_directory / "prepared", "dithrax", "--run", tmp_path, *options
    )
    assert status == 0, log
    run_directory = tmp_path / "dithrax/fold-2-seed-0"
    scores = json.loads((run_directory / "scores.json").read_text())
    assert min(scores.values()) > 85, scores
    assert f"| dithrax | {(50 + scores['POS']) / 2:.2f} (" in tables
    assert list(finished_scores_path.parent.iterdir()) == [finished_scores_path]

    assert artifact.verify_artifact(run_directory / "model", "parser").training_data == TREEBANKS
    client = deltos.local(run_directory / "model", lemmatizer=run_directory / "lemmatizer/model")
    unbatched = client.annotate("ὁ ἵππος ἔχει τὸν δοῦλον.", probabilities=True).tokens
    batched = client.annotate(
        f"ὁ ἵππος ἔχει τὸν δοῦλον. ὁ {'λο' * 50} ἔχει τὸν ϙᾆ.", probabilities=True
    )
    assert (unbatched[4].lemma, unbatched[4].relation) == ("δοῦλος", "OBJ")
    assert batched.sentences[0].tokens == unbatched

    data = PreparedDataset.load(data_directory / "prepared")
    run = artifact_builder.TrainingRun.create(tmp_path, "")
    with pytest.raises(deltos.InputError, match="tokens was 45000, is now None"):
        folds.run_experiment(data, run, ["dithrax"], folds.ExperimentConfig(size="small"), 2, 1)
    config = folds.ExperimentConfig(size="small", examples=45_000, minutes=60)
    with caplog.at_level("INFO"):
        assert folds.run_experiment(data, run, ["dithrax"], config, 2, 1) == tables.strip()
    assert "already finished" in caplog.text
    data.corpus.relation[0] += 1
    with pytest.raises(deltos.InputError, match="the data differs"):
        folds.run_experiment(data, run, ["dithrax"], config, 2, 1)
    with pytest.raises(deltos.InputError, match="unknown model 'bert'"):
        folds.run_experiment(data, run, ["bert"], folds.ExperimentConfig(), 2, 1)
