"""A run directory resumes only the run that it belongs to."""

import shutil
from itertools import islice

import pytest

import deltos
from deltos_core import artifact
from deltos_training.data.prepared import PreparedDataset
from deltos_training.trainer import loop
from support import sense_corpora
from support.processes import run_deltos
from support.treebanks import NOUNS, make_clauses, make_document


class InterruptError(Exception):
    pass


@pytest.fixture
def train_to_checkpoint(train, monkeypatch):
    """Like `train`, but a command is interrupted between its last checkpoint and its export."""
    train_network = loop.train

    def train_and_interrupt(*arguments):
        train_network(*arguments)
        raise InterruptError

    def run_command(*arguments):
        with pytest.raises(InterruptError):
            train(*arguments)

    monkeypatch.setattr(loop, "train", train_and_interrupt)
    return run_command


@pytest.fixture
def prepared(released_directory):
    return released_directory / "prepared"


@pytest.fixture
def other_prepared(prepared, tmp_path):
    """The same vocabularies and sizes as `prepared`, with one token changed."""
    directory = shutil.copytree(prepared, tmp_path / "other")
    data = PreparedDataset.load(directory)
    data.corpus.form[1] = data.corpus.form[4]
    data.save(directory)
    return directory


@pytest.mark.parametrize(
    "command", ["parser", "lemmatizer", "dithrax", "restorer", "attributor", "ithaca", "pythia"]
)
def test_checkpoint_resumes_only_matching_run(
    command, train_to_checkpoint, prepared, other_prepared, tmp_path, caplog
):
    options = ["--run", tmp_path / "run", "--tokens", 50]
    train_to_checkpoint(command, prepared, *options)
    checkpoint = (tmp_path / "run/checkpoint.pt").read_bytes()
    changes = {
        "seed was 0, is now 1": [prepared, *options, "--seed", 1],
        "tokens was 50, is now 60": [prepared, *options, "--tokens", 60],
    }
    if command not in ("ithaca", "pythia"):  # These two do not read the corpus.
        changes["the data differs"] = [other_prepared, *options]
    for message, arguments in changes.items():
        with pytest.raises(deltos.InputError, match=message):
            train_to_checkpoint(command, *arguments)
    assert (tmp_path / "run/checkpoint.pt").read_bytes() == checkpoint
    moved = shutil.copytree(prepared, tmp_path / "moved")
    train_to_checkpoint(command, moved, *options, "--minutes", 5, "--threads", 1)
    assert "Resuming from" in caplog.text


@pytest.mark.parametrize(
    ("command", "change", "message"),
    [
        ("parser", ["--start", "fast"], "start model was None, is now fast"),
        ("parser", ["--teacher", "fast"], "teacher was None, is now fast"),
        ("parser", ["--size", "default"], "size was fast, is now default"),
        ("lemmatizer", [], r"\(command was parser, is now lemmatizer\)"),
    ],
)
def test_parser_checkpoint_rejects_other_models(
    command, change, message, train_to_checkpoint, prepared, tmp_path
):
    options = [prepared, "--run", tmp_path, "--tokens", 50]
    train_to_checkpoint("parser", *options, "--size", "fast")
    size = ["--size", "fast"] if command == "parser" else []
    with pytest.raises(deltos.InputError, match=message):
        train_to_checkpoint(command, *options, *size, *change)


def test_fine_tune_rejects_other_treebank(train_to_checkpoint, released_directory, tmp_path):
    for name, nouns in (("first", NOUNS[:4]), ("other", NOUNS[4:])):
        (tmp_path / f"{name}.conllu").write_text(
            make_document(islice(make_clauses(nouns), 30)).to_conllu()
        )
    options = ["--run", tmp_path / "run", "--model", released_directory / "parser/model"]
    train_to_checkpoint("fine-tune", tmp_path / "first.conllu", *options)
    status, _, errors = run_deltos("train", "fine-tune", tmp_path / "other.conllu", *options)
    assert status == 1
    (message,) = errors.splitlines()
    assert "the data differs" in message
    assert "use another directory" in message


def test_fine_tune_counts_unused_sentences(
    train_to_checkpoint, released_directory, tmp_path, caplog
):
    sentences = list(islice(make_clauses(), 30))
    for token in sentences[3]:
        token.relation = None
    (tmp_path / "treebank.conllu").write_text(make_document(sentences).to_conllu())
    model = released_directory / "parser/model"
    train_to_checkpoint(
        "fine-tune", tmp_path / "treebank.conllu", "--run", tmp_path, "--model", model
    )
    assert "1 of 30 sentences are not used" in caplog.text


def test_finished_run_reports_finished_and_repairs_incomplete_artifact(train, prepared, tmp_path):
    command = ["lemmatizer", prepared, "--run", tmp_path, "--tokens", 500]
    train(*command)
    (tmp_path / "model/notes.txt").write_text("notes")
    assert "already finished" in train(*command, "--minutes", 60)
    (tmp_path / "model/notes.txt").unlink()
    (tmp_path / "model/ranker.weights").unlink()
    assert "nothing is trained" in train(*command)
    artifact.verify_artifact(tmp_path / "model", "lemmatizer")


def test_run_without_checkpoint_accepts_other_options(train_to_checkpoint, prepared, tmp_path):
    train_to_checkpoint("lemmatizer", prepared, "--run", tmp_path, "--tokens", 50)
    (tmp_path / "checkpoint.pt").rename(tmp_path / "first.pt")
    train_to_checkpoint("lemmatizer", prepared, "--run", tmp_path, "--tokens", 60)
    (tmp_path / "first.pt").replace(tmp_path / "checkpoint.pt")
    with pytest.raises(deltos.InputError, match=r"belongs to another run \(tokens was 50"):
        train_to_checkpoint("lemmatizer", prepared, "--run", tmp_path, "--tokens", 60)


def test_checkpoint_without_record_needs_adoption(
    train_to_checkpoint, released_directory, prepared, tmp_path, caplog
):
    shutil.copy(released_directory / "lemmatizer/checkpoint.pt", tmp_path)
    command = ["lemmatizer", prepared, "--run", tmp_path, "--tokens", 3000]
    with pytest.raises(deltos.InputError, match="create the empty file"):
        train_to_checkpoint(*command)
    (tmp_path / "deltos-run.json").touch()
    train_to_checkpoint(*command)
    assert "Resuming from" in caplog.text
    with pytest.raises(deltos.InputError, match="seed was 0"):
        train_to_checkpoint(*command, "--seed", 1)


def test_relabel_resumes_only_matching_run(
    train, released_directory, prepared, other_prepared, tmp_path
):
    options = [tmp_path / "relabelled", "--model", released_directory / "parser/model"]
    train("relabel", prepared, *options)
    with pytest.raises(deltos.InputError, match="the data differs"):
        train("relabel", other_prepared, *options)
    assert "already finished" in train("relabel", prepared, *options, "--minutes", 1)


def test_senses_resumes_only_matching_run(train, tmp_path):
    corpus = sense_corpora.write_corpus(tmp_path / "corpus")
    command = ["senses", tmp_path, "--run", tmp_path / "run", "--lemma", "κόρη"]
    train(*command)
    with pytest.raises(deltos.InputError, match="seed was 0, is now 1"):
        train(*command, "--seed", 1)
    assert "already finished" in train(*command, "--threads", 1)

    (notes := tmp_path / "run/model/notes.txt").write_text("notes")
    with pytest.raises(deltos.InputError, match="would be lost"):
        train(*command, "--lemma", "θυγάτηρ")
    notes.rename(tmp_path / "run/parts/notes.txt")
    train(*command, "--lemma", "θυγάτηρ")
    files = artifact.verify_artifact(tmp_path / "run/model", "sense-model").files
    assert {"fit-01.json.xz", "fit-02.json.xz"} <= files.keys()
    assert "notes.txt" not in files

    metadata = corpus / "metadata.tsv"
    metadata.write_text(metadata.read_text().replace(" BC", " AD"))
    with pytest.raises(deltos.InputError, match="the data differs"):
        train(*command)
