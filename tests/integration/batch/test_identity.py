"""Which input files are the same work as one that the output already contains."""

import shutil
import unicodedata

import pytest

from support.batch_runs import edit_row, generate_text, list_works, read_rows, run_batch
from support.editions import read_all_files, write_files
from support.texts import ANABASIS, ILIAD

LETTER = "Ἡραῒς Θεωνᾶτι τῷ ἀδελφῷ καὶ δεσπότῃ πολλὰ χαίρειν."


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "in", {"a.txt": generate_text(1), "b.txt": generate_text(2)})


@pytest.fixture
def output(source, tmp_path):
    run_batch(source, tmp_path / "out")
    edit_row(tmp_path / "out", "a.conllu", date="-750")
    return tmp_path / "out"


@pytest.mark.parametrize("first_input", ["renamed", "deleted", "kept"])
def test_identity_separates_corpora_with_equal_file_names(tmp_path, first_input):
    header, output = "file,author,date,genre\n", tmp_path / "out"
    homer = {"book1.txt": ILIAD, "metadata.csv": header + "book1.txt,Homer,-750,Epic"}
    other = {"book1.txt": ANABASIS, "metadata.csv": header + "book1.txt,Xenophon,,"}
    run_batch(write_files(tmp_path / "homer", homer), output)
    expected = (output / "book1.conllu").read_bytes()
    if first_input == "renamed":
        (tmp_path / "homer").rename(tmp_path / "epic")
    elif first_input == "deleted":
        shutil.rmtree(tmp_path / "homer")
    run_batch(write_files(tmp_path / "xenophon", other), output)
    assert (output / "book1.conllu").read_bytes() == expected
    assert [(r["author"], r["date"], r["genre"]) for r in read_rows(output).values()] == [
        ("Homer", "-750", "Epic"),
        ("Xenophon", "", ""),
    ]


def test_identity_separates_unrelated_texts_at_one_path(source, output):
    expected = (output / "a.conllu").read_bytes()
    for seed in range(3, 7):
        report = run_batch(write_files(source, {"a.txt": generate_text(seed)}), output)
        assert "unrelated text" in report.warnings[0]
    assert (output / "a.conllu").read_bytes() == expected
    assert [row["date"] for row in read_rows(output).values()] == ["-750", *[""] * 5]
    assert run_batch(write_files(source, {"a.txt": generate_text(1)}), output).done == []


def replace_letter(tmp_path, replacement, previous=LETTER, to="conllu"):
    """Annotate a dated text, then `replacement` at its path. Return the files and the warnings."""
    source, output = tmp_path / "in", tmp_path / "out"
    table = "file,author,date\n1.txt,Herais,150\n"
    run_batch(write_files(source, {"1.txt": previous, "metadata.csv": table}), output, to=[to])
    (file,) = read_rows(output)
    previous_output = (output / file).read_bytes()
    shutil.rmtree(source)
    report = run_batch(write_files(source, {"1.txt": replacement}), output, to=[to])
    files = {name for name, data in read_all_files(output).items() if data == previous_output}
    return files, report.warnings


@pytest.mark.parametrize(
    ("previous", "replacement", "to"),
    [
        (LETTER, generate_text(1, 500), "conllu"),
        (LETTER, generate_text(1, 500), "json"),
        (LETTER, "Πτολεμαῖος Ζήνωνι τῷ ἀδελφῷ πολλὰ χαίρειν.", "conllu"),
        (LETTER, "χαῖρε", "agdt"),
        ("χαῖρε", LETTER, "conllu"),
        (generate_text(1, 500), LETTER, "conllu"),
    ],
    ids=["long", "json", "same formula", "one word", "after one word", "after long"],
)
def test_identity_separates_a_short_text_from_an_unrelated_one(tmp_path, previous, replacement, to):
    files, (warning,) = replace_letter(tmp_path, replacement, previous, to)
    assert "unrelated text" in warning
    rows = read_rows(tmp_path / "out")
    assert [(row["author"], row["date"]) for row in rows.values()] == [("Herais", "150"), ("", "")]
    assert files == {next(iter(rows))}


@pytest.mark.parametrize(
    ("old", "new", "backups"),
    [
        ("ἀδελφῷ", "ἀδελφῶι", {"replaced/1.conllu.1"}),
        ("Ἡραῒς", "Ἠραεὶς", {"replaced/1.conllu.1"}),
        ("πολλὰ χ", "πολ[λὰ]χ", set()),
    ],
)
def test_identity_keeps_a_short_text_with_a_corrected_typo(tmp_path, old, new, backups):
    assert replace_letter(tmp_path, LETTER.replace(old, new)) == (backups, [])
    assert [row["author"] for row in read_rows(tmp_path / "out").values()] == ["Herais"]


@pytest.mark.parametrize(
    "replacement", [LETTER.replace("Ἡραῒς", "Διδύμη"), f"{LETTER} {ILIAD}"], ids=["name", "longer"]
)
def test_identity_backs_up_the_output_and_row_of_an_uncertain_match(tmp_path, replacement):
    files, (warning,) = replace_letter(tmp_path, replacement)
    assert "replaced/" in warning
    assert files == {"replaced/1.conllu.1"}
    assert "\tHerais\t" in (tmp_path / "out/replaced/1.tsv.1").read_text()


def test_identity_follows_renumbered_formulaic_texts(tmp_path):
    source, output, other = tmp_path / "in", tmp_path / "out", LETTER.replace("Ἡραῒς", "Διδύμη")
    run_batch(write_files(source, {"1.txt": LETTER, "2.txt": other}), output)
    report = run_batch(write_files(source, {"1.txt": other, "2.txt": LETTER}), output)
    assert (report.done, report.warnings) == ([], [])


def test_identity_reports_only_long_identical_inputs(source, output):
    copies = {"copy.txt": generate_text(1), "1.txt": LETTER, "2.txt": LETTER}
    (warning,) = run_batch(write_files(source, copies), output).warnings
    assert warning.startswith("a.txt and copy.txt are identical")
    assert list_works(output) == ["1", "2", "a", "b", "copy"]


@pytest.mark.parametrize("name", ["renamed.txt", "epic/a.txt"])
def test_identity_follows_a_renamed_input(source, output, name):
    (source / "epic").mkdir()
    (source / "a.txt").rename(source / name)
    report = run_batch(source, output)
    assert (report.done, report.warnings, list_works(output)) == ([], [], ["a", "b"])
    row = read_rows(output)["a.conllu"]
    assert (row["source"], row["date"]) == (name, "-750")


def test_identity_follows_renumbered_inputs(source, output):
    (source / "b.txt").rename(source / "c.txt")
    (source / "a.txt").rename(source / "b.txt")
    assert run_batch(write_files(source, {"a.txt": generate_text(3)}), output).done == ["a.txt"]
    dates = {row["source"]: row["date"] for row in read_rows(output).values()}
    assert dates == {"a.txt": "", "b.txt": "-750", "c.txt": ""}


@pytest.mark.parametrize("name", ["a.txt", "renamed.txt"])
def test_identity_follows_a_moved_and_edited_input(source, output, tmp_path, name):
    previous = (output / "a.conllu").read_bytes()
    moved = source.rename(tmp_path / "moved")
    (moved / "a.txt").unlink()
    report = run_batch(write_files(moved, {name: f"{generate_text(1)} χαῖρε."}), output)
    assert (report.done, list_works(output)) == ([name], ["a", "b"])
    assert read_rows(output)["a.conllu"]["date"] == "-750"
    assert (output / "replaced/a.conllu.1").read_bytes() == previous


@pytest.mark.parametrize(
    "revision", [unicodedata.normalize("NFD", ANABASIS), ANABASIS + generate_text(3, 300)]
)
def test_identity_keeps_a_work_that_is_edited_in_place(tmp_path, revision):
    for text in (ANABASIS, revision):
        assert (
            run_batch(write_files(tmp_path / "in", {"a.txt": text}), tmp_path / "out").warnings
            == []
        )
    assert list(read_all_files(tmp_path / "out/.deltos/works")) == ["a.json"]


def test_identity_keeps_an_edited_copy_separate_from_its_original(source, output):
    report = run_batch(write_files(source, {"copy.txt": f"{generate_text(1)} χαῖρε."}), output)
    assert (report.done, list_works(output)) == (["copy.txt"], ["a", "b", "copy"])


def test_identity_rereads_an_input_whose_suffix_changed(source, output):
    (source / "a.txt").rename(source / "a.leiden")
    assert (run_batch(source, output).done, list_works(output)) == (["a.leiden"], ["a", "b"])
