"""Continuing an output of Deltos 0.1.0.

The archive has `in/` and the `out/` that the release wrote from it, with `--model fast` and all six
formats. Before the release's last run, `old.txt` was renamed to `new.txt`, so it is there twice.
Afterwards a user edited the date of `prose` and the author of `verse`, added the column `dialect`
and a row, corrected `prose.conllu`, and added `paula/verse/my_layer.xml`.
"""

import json
import shutil
from pathlib import Path

import pytest

from deltos import batch
from support.batch_runs import generate_text, list_works, read_rows, run_batch
from support.editions import read_all_files, write_files

WORKS = ["beta", "new", "old", "prose", "verse"]


@pytest.fixture
def directories(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("output-format-1.tar.xz"), tmp_path)
    # Point the stored source directory at the unpacked input.
    for path in (tmp_path / "out/.deltos/works").iterdir():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"folder": str(tmp_path / "in")}))
    return tmp_path / "in", tmp_path / "out"


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_format_1_is_continued_without_loss(directories):
    source, output = directories
    rows, files = read_rows(output), read_all_files(output)
    assert (rows["prose.conllu"]["date"], rows["verse.conllu"]["author"]) == ("-365", "Homer")
    report = run_batch(source, output)
    assert not report.failed
    assert any("old duplicates that of new.txt" in warning for warning in report.warnings)
    assert (read_rows(output), list_works(output)) == (rows, WORKS)
    assert files.keys() - read_all_files(output).keys() <= {"prose.conllu"}
    assert files["prose.conllu"] in read_all_files(output).values()
    assert (output / "paula/verse/my_layer.xml").read_bytes() == files["paula/verse/my_layer.xml"]
    assert run_batch(source, output).done == []
    assert read_rows(output) == rows


def test_format_1_is_not_annotated_again_with_equal_models(directories, monkeypatch):
    source, output = directories
    models = json.loads((output / "deltos-run.json").read_text())["models"]
    monkeypatch.setattr(batch, "_read_model_labels", lambda annotator: models)
    expected = (output / "new.conllu").read_bytes()
    assert run_batch(source / "new.txt", output).unchanged == ["new.txt"]
    assert (output / "new.conllu").read_bytes() == expected


@pytest.mark.parametrize("is_moved", [False, True])
def test_format_1_follows_edited_sources(directories, tmp_path, is_moved):
    source, output = directories
    if is_moved:
        source = source.rename(tmp_path / "moved")
    replace_text(source / "verse.xml", "Ilias", "Iliad")
    replace_text(source / "beta.beta", "*ku=ros", "*ku=ros kai/")
    run_batch(source, output)
    row = read_rows(output)["verse.conllu"]
    assert (row["title"], row["author"], list_works(output)) == ("Iliad", "Homer", WORKS)
    replace_text(source / "metadata.csv", "-750", "")
    run_batch(source, output)
    assert read_rows(output)["verse.conllu"]["date"] == ""


def test_format_1_is_not_replaced_by_another_corpus(directories, tmp_path):
    source, output = directories
    shutil.rmtree(source)
    rows, expected = read_rows(output), (output / "new.conllu").read_bytes()
    run_batch(write_files(tmp_path / "other", {"new.txt": generate_text(9)}), output)
    assert (output / "new.conllu").read_bytes() == expected
    assert read_rows(output).items() > rows.items()


def test_format_1_state_keys_are_written_unchanged(directories):
    source, output = directories

    def read_keys():
        state = json.loads((output / ".deltos/works/verse.json").read_text())
        record = json.loads((output / "deltos-run.json").read_text())
        return state.keys() - {"fingerprint"}, list(state["recipe"]), list(record["works"]["verse"])

    expected = read_keys()
    replace_text(source / "verse.xml", "Ilias", "Iliad")
    assert run_batch(source / "verse.xml", output).done == ["verse.xml"]
    assert read_keys() == expected
