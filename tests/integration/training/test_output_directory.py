"""Training replaces only its own unmodified files, and never leaves a partial replacement."""

import json
import shutil
from pathlib import Path

import pytest

import deltos
from deltos_core import artifact
from deltos_services.inference.lexicon import Lexicon
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import artifact_builder


def write_notes(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("notes")
    return path


def test_staging_keeps_foreign_model_directory(tmp_path):
    run = artifact_builder.TrainingRun.create(tmp_path, "deltos train")
    notes = [write_notes(tmp_path / name / "notes.txt") for name in ("model", "model.partial")]
    with pytest.raises(deltos.InputError, match="would be lost"), run.stage_artifact() as directory:
        run.write_manifest(directory, "parser", "test", {}, [])
    assert [path.read_text() for path in notes] == ["notes"] * 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.partial"]


@pytest.mark.parametrize("name", ["model", "model/notes.txt", "checkpoint.pt", "deltos-run.json"])
def test_run_rejects_foreign_file_before_training(name, train, data_directory, tmp_path):
    notes = write_notes(tmp_path / name)
    with pytest.raises(deltos.InputError, match="another directory"):
        train("lemmatizer", data_directory / "prepared", "--run", tmp_path, "--tokens", 50)
    assert notes.read_text() == "notes"


@pytest.mark.parametrize("name", ["corpus.npz", "lexicon.npz", "dev.conllu.xz"])
def test_prepare_keeps_foreign_file(name, train, data_directory, tmp_path):
    notes = write_notes(tmp_path / name)
    with pytest.raises(deltos.InputError, match="would be lost"):
        train("prepare", data_directory, tmp_path)
    assert list(tmp_path.iterdir()) == [notes]
    assert notes.read_text() == "notes"


def test_prepare_replaces_only_output_of_same_source(train, data_directory, tmp_path):
    notes = write_notes(tmp_path / "prepared/corpus.partial")
    for _ in range(2):
        train("prepare", data_directory, notes.parent)
    assert notes.read_text() == "notes"
    with pytest.raises(deltos.InputError, match="data directory differs"):
        train("prepare", shutil.copytree(data_directory, tmp_path / "other"), notes.parent)


def test_prepare_documents_keeps_foreign_file(train, tmp_path):
    (tmp_path / "papyri").mkdir()
    row = {
        "id": 1,
        "text": "ἔτους δευτέρου Νέρωνος",
        "not_before": 55,
        "not_after": 56,
        "place": None,
    }
    (tmp_path / "papyri/papyri.jsonl").write_text(json.dumps(row))
    notes = write_notes(tmp_path / "prepared/documents.json.xz")
    with pytest.raises(deltos.InputError, match="would be lost"):
        train("prepare-documents", tmp_path, notes.parent)
    assert notes.read_text() == "notes"


def test_prepare_failed_write_keeps_previous_data(train, data_directory, tmp_path, monkeypatch):
    def write_partially(lexicon, directory):
        (directory / "lexicon.npz").write_bytes(b"PK")
        raise OSError("disk full")

    train("prepare", data_directory, tmp_path)
    expected = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(Lexicon, "save", write_partially)
    with pytest.raises(OSError, match="disk full"):
        train("prepare", data_directory, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == expected


def test_prepare_interrupted_replacement_is_unreadable_until_rerun(
    train, data_directory, tmp_path, monkeypatch
):
    train("prepare", data_directory, tmp_path)
    replace = Path.replace

    def fail_on_lexicon(source, target):
        if target.name == "lexicon.npz":
            raise OSError("interrupted")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail_on_lexicon)
        with pytest.raises(OSError, match="interrupted"):
            train("prepare", data_directory, tmp_path)
    with pytest.raises(deltos.InputError, match="no prepared data"):
        PreparedDataset.load(tmp_path)
    train("prepare", data_directory, tmp_path)
    assert PreparedDataset.load(tmp_path).dev


def test_manifest_save_replaces_file_by_rename(released_directory, tmp_path):
    manifest = artifact.read_manifest(released_directory / "parser/model")
    manifest.save(tmp_path)
    expected = (tmp_path / artifact.MANIFEST_FILE).read_bytes()
    with (tmp_path / artifact.MANIFEST_FILE).open("rb") as reader:
        manifest.model_copy(update={"name": "other"}).save(tmp_path)
        assert reader.read() == expected
    assert artifact.read_manifest(tmp_path).name == "other"
