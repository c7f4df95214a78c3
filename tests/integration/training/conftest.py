import json
import shutil
from itertools import islice
from pathlib import Path

import pytest

from deltos.cli.train import app, runs
from deltos_training.data import sources
from deltos_training.data.prepared import prepare_dataset
from support.treebanks import make_clauses, make_document


@pytest.fixture(scope="session")
def data_directory(tmp_path_factory):
    """A data directory with a synthetic treebank, and its prepared data in `prepared/`."""
    directory = tmp_path_factory.mktemp("data")
    for path, text in {
        "treebanks/gorman/all.xml": make_document(make_clauses()).to_agdt(),
        # The lemmatizer's ranker is trained only on forms that are rare enough to be ambiguous.
        "treebanks/gorman/rare.xml": make_document(
            next(make_clauses([f"κ{vowel}{letter}"]))
            for vowel in "άέήίόύώ"
            for letter in "βγδθκλμνπρ"
        ).to_agdt(),
        sources.DEV_PATH: make_document(islice(make_clauses(), 0, None, 11)).to_conllu(),
        sources.TEST_PATH: make_document(islice(make_clauses(), 5, None, 11)).to_conllu(),
        "lexica/lsj9/lsj9_headwords_flat.json": json.dumps(["λόγος", "πόνος"]),
    }.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text)
    prepare_dataset(directory, directory / "prepared")
    return directory


@pytest.fixture(scope="session")
def released_directory(tmp_path_factory):
    """What the release with artifact format 1 wrote for small synthetic data.

    It has `prepared/`, `TASK/model/` for each task, and `lemmatizer/checkpoint.pt`. The networks are
    narrow, and their hashed embedding tables were initialized to zero so that unused rows compress.
    """
    directory = tmp_path_factory.mktemp("released")
    for archive in Path(__file__).parent.glob("*-format-1.tar.xz"):
        shutil.unpack_archive(archive, directory)
    return directory


@pytest.fixture
def train(monkeypatch, caplog):
    """A function that runs `deltos train` in this process, and returns its log."""
    monkeypatch.setattr(runs, "enable_progress_logging", lambda: None)
    caplog.set_level("INFO", "deltos_training")

    def run_command(*arguments):
        caplog.clear()
        app([*map(str, arguments)], standalone_mode=False)
        return caplog.text

    return run_command
