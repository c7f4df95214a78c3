"""A batch deletes or replaces only the files that it wrote, and never reads them as input."""

import fsspec
import pytest

import deltos
from support.batch_runs import list_works, run_batch
from support.editions import read_all_files, write_files
from support.texts import ANABASIS, ILIAD


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "in", {"a.txt": ILIAD})


@pytest.fixture(params=["file", "memory"])
def output_url(request, tmp_path):
    return f"{request.param}://{tmp_path}/out"


def test_batch_keeps_a_users_files_in_a_paula_directory(source, output_url):
    run_batch(source, output_url, to="paula")
    files = fsspec.get_mapper(output_url, create=True)
    names = ["paula/a/my_layer.xml", "paula/a/anno_mine.xml", "paula/a/.git/HEAD"]
    for name in names:
        files[name] = b"mine"
    revision = ILIAD.replace("θεὰ", "Θεά,")
    report = run_batch(write_files(source, {"a.txt": revision}), output_url, to="paula")
    assert (report.done, report.warnings) == (["a.txt"], [])
    assert [files.get(name) for name in names] == [b"mine"] * 3
    assert "Θεά" in files["paula/a/a.xml"].decode()
    assert run_batch(source, output_url, to="paula").done == []


def test_batch_keeps_a_file_created_during_the_run(source, tmp_path):
    def create_file(report):
        if not report.tokens:
            write_files(tmp_path / "out", {"a.conllu": "mine"})

    run_batch(source, tmp_path / "out", progress=create_file)
    assert (tmp_path / "out/edited/a.conllu.1").read_text() == "mine"


def test_batch_keeps_an_unrelated_file_with_the_records_name(source, tmp_path):
    run_batch(source, write_files(tmp_path / "out", {"deltos-run.json": '{"mine": 1}'}))
    assert (tmp_path / "out/edited/deltos-run.json.1").read_text() == '{"mine": 1}'


def test_batch_stops_when_a_later_run_takes_an_object_store(source, tmp_path):
    url = f"memory://{tmp_path}/out"
    other = write_files(tmp_path / "other", {"a.txt": ANABASIS})

    def start_later_run(report):
        if not report.tokens:
            run_batch(other, url)

    with pytest.raises(deltos.DeltosError, match="a later run"):
        run_batch(source, url, progress=start_later_run)
    assert "Κῦρος" in fsspec.get_mapper(url)["a.conllu"].decode()


def test_batch_skips_its_output_when_the_input_is_inside_it(tmp_path):
    source = write_files(tmp_path / "agdt", {"a.txt": ILIAD})
    for expected in (["a.txt"], [], []):
        assert run_batch(source, tmp_path, to=["conllu", "agdt"]).done == expected
    assert list_works(tmp_path) == ["a"]


def test_batch_skips_its_output_behind_a_link(source, tmp_path):
    run_batch(source, tmp_path / "out")
    (source / "results").symlink_to(tmp_path / "out")
    assert run_batch(source, tmp_path / "out").done == []


def test_batch_skips_every_output_inside_the_input(source):
    for name in ("first", "second", "first"):
        run_batch(source, source / name, to=["conllu", "agdt"])
        assert list_works(source / name) == ["a"]


def test_batch_annotates_an_output_only_into_another_directory(source, tmp_path):
    output = tmp_path / "out"
    run_batch(source, output, to=["conllu", "agdt"])
    expected = read_all_files(output / "agdt")
    assert "only files generated" in run_batch(output / "agdt", output, to="agdt").warnings[0]
    assert read_all_files(output / "agdt") == expected
    assert run_batch(output / "agdt", tmp_path / "again").done == ["a.xml"]
