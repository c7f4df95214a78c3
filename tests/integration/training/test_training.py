"""Parser and lemmatizer training runs on a synthetic treebank."""

import json
from types import SimpleNamespace

import pytest
import torch

import deltos
from deltos_core import artifact, model_registry
from deltos_services.parser import features
from deltos_training.data import sources
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import onnx_export
from deltos_training.tasks.parser import packaging
from deltos_training.tasks.parser.batches import LexicalCollator
from deltos_training.tasks.parser.network import ParserConfig, ParserNetwork
from deltos_training.tasks.parser.task import ParserTask
from deltos_training.trainer import loop
from support.processes import run_deltos
from support.treebanks import make_clauses, make_document

TINY_CONFIG = ParserConfig(
    embedding=8, width=72, hidden=24, layers=1, second_layers=1, arc=16, label=16, dropout=0.1
)


def test_train_produces_accurate_parser_and_lemmatizer_artifacts(data_directory, tmp_path):
    base_arguments = [data_directory / "prepared", "--threads", 1, "--run"]
    for command in (
        ["parser", *base_arguments, tmp_path / "parser", "--size", "fast", "--tokens", 70_000],
        ["lemmatizer", *base_arguments, tmp_path / "lemmatizer", "--tokens", 3000],
    ):
        status, _, log = run_deltos("train", *command)
        assert status == 0, log
    models = ["--model", tmp_path / "parser/model", "--lemmatizer", tmp_path / "lemmatizer/model"]
    scores = json.loads(
        run_deltos(
            "evaluate", data_directory / sources.TEST_PATH, *models, "--breakdown", "--to", "json"
        )[1]
    )
    assert min(scores["all"][metric] for metric in ("XPOS", "LAS", "Lemmas")) > 95, scores["all"]
    assert scores["relation SBJ"]["Tokens"] == 23
    manifest = artifact.verify_artifact(tmp_path / "parser/model", "parser")
    assert str(tmp_path) not in manifest.training_command
    assert manifest.training["export_errors"]["encoder"].keys() == {"float", "int8"}


def test_fine_tune_adapts_bundled_parser_to_new_convention(tmp_path):
    treebank = make_document(make_clauses())
    for token in treebank.tokens:
        token.relation = token.relation.replace("OBJ", "ADV")
    (tmp_path / "treebank.xml").write_text(treebank.to_agdt())
    status, _, log = run_deltos(
        "train",
        "fine-tune",
        tmp_path / "treebank.xml",
        "--model",
        "fast",
        "--run",
        tmp_path / "run",
        "--threads",
        1,
    )
    assert status == 0, log
    text = "ὁ ἄνθρωπος φέρει τὸν λίθον."
    assert deltos.local("fast").annotate(text).tokens[4].relation == "OBJ"
    assert deltos.local(tmp_path / "run/model").annotate(text).tokens[4].relation == "ADV"


def test_train_resumed_run_matches_uninterrupted_run(data_directory, tmp_path):
    data = PreparedDataset.load(data_directory / "prepared")

    class InterruptedTask(ParserTask):
        def iter_losses(self, rng, progress, device):
            if progress > 0.4:
                raise KeyboardInterrupt
            return super().iter_losses(rng, progress, device)

    def train_network(task_class, run_name):
        torch.manual_seed(0)
        task = task_class(
            ParserNetwork(TINY_CONFIG, data.corpus.tags),
            data.corpus,
            LexicalCollator(data.corpus, data.lexicon),
            data.dev,
            step_tokens=600,
        )
        loop.train(
            task, loop.TrainingConfig(examples=5000), tmp_path / run_name, torch.device("cpu")
        )
        return task.network.state_dict()

    with pytest.raises(KeyboardInterrupt):
        train_network(InterruptedTask, "resumed")
    assert (tmp_path / "resumed" / loop.CHECKPOINT_FILE).exists()
    torch.testing.assert_close(
        train_network(ParserTask, "resumed"),
        train_network(ParserTask, "uninterrupted"),
        rtol=0,
        atol=0,
    )


def test_train_rejects_task_without_examples(tmp_path):
    task = SimpleNamespace(network=torch.nn.Linear(2, 2), iter_losses=lambda *_: iter(()))
    with pytest.raises(deltos.InputError, match="no examples"):
        loop.train(task, loop.TrainingConfig(examples=1), tmp_path, torch.device("cpu"))


def test_export_module_rejects_mismatch_with_torch(tmp_path, monkeypatch):
    module = torch.nn.Sequential(torch.nn.Linear(8, 8))
    monkeypatch.setattr(
        onnx_export, "_calibrate_input_limits", lambda module, examples: {module[0]: 0.01}
    )
    signature = onnx_export.GraphSignature("net", {"input": ("rows",)}, ("output",))
    with pytest.raises(deltos.ModelError, match="int8 export"):
        onnx_export.export_module(module, signature, [(torch.randn(50, 8),)], tmp_path)


def test_remap_to_lexicon_preserves_lemma_and_tag_weights(data_directory):
    data = PreparedDataset.load(data_directory / "prepared")
    original, _ = packaging.load_parser(model_registry.resolve_model_path("parser", "fast"))
    remapped = packaging.remap_to_lexicon(original, data.lexicon, data.corpus.lemmas)

    def get_weights(parser):
        encoder = parser.network.encoder
        rows = [parser.lemmas.index("ἵππος") + 1, features.LEMMA_ROW_COUNT + 7]
        return encoder.table.weight[rows], encoder.tags.weight[
            parser.lexicon.tags.tolist().index("v3spia---")
        ]

    torch.testing.assert_close(get_weights(remapped), get_weights(original))
