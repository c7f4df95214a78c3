"""Artifacts of format 1, as released, are served and can be trained further."""

import json

import pytest
import torch

import deltos
from deltos_core import artifact, model_registry
from deltos_training.data.prepared import PreparedDataset
from deltos_training.tasks.parser import packaging
from deltos_training.tasks.parser.batches import LexicalCollator
from deltos_training.tasks.parser.task import ParserTask
from support.treebanks import make_clauses, make_document


@pytest.mark.parametrize("task", model_registry.TASKS)
def test_released_manifest_loads_every_field(released_directory, task):
    directory = released_directory / task / "model"
    stored = json.loads((directory / artifact.MANIFEST_FILE).read_bytes())
    assert stored["format_version"] == 1
    assert artifact.verify_artifact(directory, task).model_dump(exclude_unset=True) == stored


def test_released_artifacts_are_served(released_directory):
    models = {
        task.replace("-", "_"): released_directory / task / "model" for task in model_registry.TASKS
    }
    client = deltos.local(models.pop("parser"), **models)
    actual, expected = (
        [(t.lemma, t.xpos, t.head, t.relation) for t in tokens]
        for tokens in (
            client.annotate("ὁ λόγος λύει τὸν λόγον.").tokens,
            next(make_clauses()).tokens,
        )
    )
    assert actual == expected
    assert client.restore("ὑπὲρ κώμης Τεβ[.6] Κακα").gaps[0].candidates[0].words == "Τεβ[τύνεως]"
    receipt = "ἔτους Νέρωνος διέγραψεν Κακα ὑπὲρ κώμης Τεβτύνεως Λαλα δραχμὰς εἴκοσι"
    assert client.attribute(receipt, kind="papyrus").places[0].name == "Tebtynis"
    assert len(client.senses("κόρη").senses) >= 2


def test_released_parser_weights_load_into_torch(released_directory):
    parser, manifest = packaging.load_parser(released_directory / "parser/model")
    data = PreparedDataset.load(released_directory / "prepared")
    batcher = LexicalCollator(data.corpus, parser.lexicon)
    task = ParserTask(parser.network.eval(), data.corpus, batcher, data.dev)
    with torch.no_grad():
        assert task.validate(torch.device("cpu")) == pytest.approx(manifest.scores["dev"])


@pytest.mark.parametrize("command", ["parser", "fine-tune", "restorer"])
def test_training_starts_from_released_artifact(command, train, released_directory, tmp_path):
    task = "parser" if command == "fine-tune" else command
    start = released_directory / task / "model"
    inputs = [released_directory / "prepared", "--start", start]
    if command == "fine-tune":
        (tmp_path / "own.xml").write_text(make_document(make_clauses()).to_agdt())
        inputs = [tmp_path / "own.xml", "--model", start]
    train(command, *inputs, "--run", tmp_path, "--tokens", 100)
    released, trained = (
        artifact.verify_artifact(path, task) for path in (start, tmp_path / "model")
    )
    assert trained.version != released.version
    assert trained.training["started_from"]
    # So short a run reaches these scores only from the released weights.
    name, metric = ("dev", "LAS") if task == "parser" else ("papyrus dev", "top-1")
    assert trained.scores[name][metric] >= released.scores[name][metric] - 10 > 20
