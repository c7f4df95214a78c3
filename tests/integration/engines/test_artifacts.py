import json
import shutil

import onnxruntime
import pytest

import deltos
from deltos_core import artifact, model_registry
from deltos_services.inference import onnx_session
from support.texts import ANABASIS


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(model_registry.resolve_model_path("parser", "fast"), tmp_path / "model")


def edit_manifest(model_directory, **changes):
    path = model_directory / artifact.MANIFEST_FILE
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("corrupt_artifact", "message"),
    [
        (
            lambda path: (path / "encoder.weights").write_bytes(b"0"),
            "encoder.weights is missing or corrupt",
        ),
        (lambda path: (path / "lexicon.npz").unlink(), "lexicon.npz is missing or corrupt"),
        (lambda path: (path / "manifest.json").write_text("{"), "manifest.json is corrupt"),
        (lambda path: (path / "manifest.json").unlink(), "cannot read"),
        (lambda path: edit_manifest(path, files={}), "missing or corrupt"),
        (lambda path: edit_manifest(path, files={"../x": "0"}), "manifest.json is corrupt"),
        (lambda path: edit_manifest(path, format_version=99), "upgrade Deltos"),
        (lambda path: edit_manifest(path, task="lemmatizer"), "holds a lemmatizer"),
    ],
)
def test_local_reports_corrupt_artifact(model_directory, corrupt_artifact, message):
    corrupt_artifact(model_directory)
    with pytest.raises(deltos.ModelError, match=message):
        deltos.local(model_directory)


def test_bundled_models_fit_size_budget_and_record_provenance():
    directories = [
        directory
        for task in model_registry.TASKS
        for directory in model_registry.list_bundled_models(task).values()
    ]
    sizes = [path.stat().st_size for directory in directories for path in directory.iterdir()]
    assert max(sizes) < 25e6
    assert sum(sizes) < 75e6
    for directory in directories:
        manifest = artifact.read_manifest(directory)
        assert directory.name == f"{manifest.task}-{manifest.name}"
        assert manifest.training_data
        assert manifest.training_command.startswith("deltos train")
        assert manifest.scores


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="has CUDA"
)
def test_local_rejects_unavailable_cuda():
    with pytest.raises(deltos.ModelError, match="CUDA"):
        deltos.local(device="cuda")


def test_float_graphs_agree_with_int8_graphs(local_client, monkeypatch):
    def load_float_graph_on_cpu(model_directory, name, device):
        return onnx_session.OnnxSession(model_directory / onnx_session.get_graph_files(name)[1])

    monkeypatch.setattr(onnx_session.OnnxSession, "load", load_float_graph_on_cpu)
    pairs = list(
        zip(
            deltos.local().annotate(ANABASIS).tokens,
            local_client.annotate(ANABASIS).tokens,
            strict=True,
        )
    )
    assert sum(a == b for a, b in pairs) >= 0.9 * len(pairs)
