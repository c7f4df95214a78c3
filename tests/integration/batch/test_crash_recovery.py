"""Reruns of a batch: incremental work, invalid input, and recovery from crashes."""

import errno
import os
import shutil
import subprocess
import time
import urllib.request
from itertools import count
from unittest import mock

import psutil
import pytest

import deltos
from deltos_core.formats import table
from deltos_services.serving.server import resolve_free_address
from support.batch_runs import run_batch
from support.editions import read_all_files, write_files
from support.processes import DELTOS, get_messages, run_deltos
from support.texts import ANABASIS, ILIAD, LONG

REVISED_ILIAD = ILIAD.replace("θεὰ", "θεά,")


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "in", {"a.txt": ILIAD, "b.txt": ANABASIS})


def test_rerun_annotates_only_missing_or_changed_works(source, tmp_path):
    output = tmp_path / "out"
    assert run_batch(source, output).done == ["a.txt", "b.txt"]
    first = read_all_files(output)
    os.utime(source / "a.txt")
    assert run_batch(source, output).done == []
    (output / "b.conllu").unlink()
    assert run_batch(source, output).done == ["b.txt"]
    assert read_all_files(output) == first
    (source / "a.txt").write_text(REVISED_ILIAD)
    assert run_batch(source, output).done == ["a.txt"]
    assert run_batch(source, output, to="agdt").done == ["a.txt", "b.txt"]
    assert run_batch(source, output, model="default").done == ["a.txt", "b.txt"]
    assert run_batch(source.rename(tmp_path / "moved"), output, model="default").done == []
    assert sorted(path.name for path in output.glob("[!.]*/*")) == ["a.xml", "b.xml"]


def test_batch_resolves_name_collisions_without_overwriting(tmp_path):
    words = {
        "x/a.txt": "λόγος",
        "y/A.txt": "ἔργον",
        "b.txt": "θεός",
        "b.leiden": "δῆμος",
        "c.txt": "πόλις",
    }
    source = write_files(tmp_path / "in", words)
    output = write_files(source / "out", {"c.conllu": "the user's own"})
    assert len(run_batch(source, output).done) == 5
    assert len(run_batch(write_files(tmp_path / "more", {"c.txt": "ναῦς"}), output).done) == 1
    assert run_batch(write_files(source, {"z/a.txt": "ἵππος"}), output).done == ["z/a.txt"]
    rows = table.read_table(output / "metadata.tsv").rows.values()
    first_forms = [(output / row["file"]).read_text().split("\t")[1] for row in rows]
    assert sorted(first_forms) == sorted([*words.values(), "ναῦς", "ἵππος"])
    assert (output / "c.conllu").read_text() == "the user's own"
    with pytest.raises(deltos.InputError, match="the same directory"):
        run_batch(source, source / ".")
    before = (output / "x_a.conllu").read_bytes()
    run_batch(output / "x_a.conllu", output, model="default")
    assert (output / "x_a.conllu").read_bytes() == before


def test_rerun_keeps_edited_files_and_table_rows(source, tmp_path):
    output = tmp_path / "out"
    run_batch(source, output)
    (output / "a.conllu").write_text("corrected")
    (output / "metadata.tsv").write_text(
        "file\tdate\tdialect\na.conllu\t-750\tepic\nmine.conllu\t5\t\n"
    )
    assert run_batch(source, output).done == []
    report = run_batch(write_files(source, {"a.txt": REVISED_ILIAD}), output)
    assert report.warnings == ["a.conllu had been edited, and is now at edited/a.conllu.1"]
    assert (output / "edited/a.conllu.1").read_text() == "corrected"
    rows = table.read_table(output / "metadata.tsv").rows.values()
    assert [(row["file"], row["date"], row["dialect"]) for row in rows] == [
        ("a.conllu", "-750", "epic"),
        ("b.conllu", "", ""),
        ("mine.conllu", "5", ""),
    ]


def test_batch_reports_invalid_files_and_annotates_the_rest(source, tmp_path):
    write_files(
        source, {"broken.xml": "<TEI><text>λόγος", "latin.txt": "arma virumque", "empty.txt": ""}
    )
    (source / "late.txt").write_bytes(LONG.encode() + b"\xff")
    (source / "link.txt").symlink_to("nowhere")
    (source / os.fsdecode(b"\xe1[1].txt")).write_text(ILIAD)
    status, _, errors = run_deltos("batch", source, tmp_path / "out", "--model", "fast")
    *error_lines, summary = get_messages(errors)
    assert status == 1
    assert [line.split(": ")[1] for line in error_lines] == [
        "broken.xml",
        "late.txt",
        "latin.txt",
        "link.txt",
    ]
    assert "not UTF-8" in error_lines[1]
    assert summary.startswith("4 annotated")
    assert sorted(p.stem for p in (tmp_path / "out").glob("*.conllu")) == [
        "%E1[1]",
        "a",
        "b",
        "empty",
    ]


def test_batch_rejects_invalid_table_before_annotating(source, tmp_path):
    write_files(source, {"metadata.csv": "file,date\na.txt,long ago\n"})
    with pytest.raises(deltos.InputError, match="row 2: the date"):
        run_batch(source, tmp_path / "out")
    assert not list((tmp_path / "out").glob("*.conllu"))


def test_rerun_recovers_from_a_failure_at_any_rename(source, tmp_path, monkeypatch):
    write_files(source, {"metadata.csv": "file,genre\na.txt,Epic\n"})
    (source / "b.txt").unlink()
    run_batch(source, tmp_path / "old", to=["conllu", "paula"])
    write_files(source, {"a.txt": REVISED_ILIAD, "metadata.csv": "file,genre\na.txt,Letter\n"})
    shutil.copytree(tmp_path / "old", tmp_path / "expected")
    with mock.patch("os.replace", wraps=os.replace) as rename:
        run_batch(source, tmp_path / "expected")
    assert rename.call_count > 5
    old, expected = read_all_files(tmp_path / "old"), read_all_files(tmp_path / "expected")
    original_replace = os.replace
    for failure_index in range(rename.call_count):
        output, call_counter = (
            shutil.copytree(tmp_path / "old", tmp_path / str(failure_index)),
            count(),
        )

        def replace_or_fail(*arguments, failure_index=failure_index, call_counter=call_counter):
            if next(call_counter) == failure_index:
                raise OSError(errno.ENOSPC, "No space left on device")
            original_replace(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace_or_fail)
            with pytest.raises(deltos.DeltosError, match="No space"):
                run_batch(source, output)
        assert read_all_files(output)["a.conllu"] in (old["a.conllu"], expected["a.conllu"])
        run_batch(source, output)
        assert read_all_files(output) == expected


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    """An input directory, and the files of an uninterrupted run with one worker."""
    source = write_files(
        tmp_path_factory.mktemp("long"), {f"{n}.txt": f"{n} {LONG}" for n in range(5)}
    )
    output = tmp_path_factory.mktemp("expected")
    run_batch(source, output)
    return source, read_all_files(output)


@pytest.mark.parametrize("killed_role", ["driver", "worker"])
def test_rerun_completes_job_after_sigkill(long_job, tmp_path, killed_role):
    source, expected = long_job
    port = resolve_free_address("127.0.0.1", 0)[1]
    arguments = ["batch", source, tmp_path, "--model", "fast", "--threads", "2"]
    with psutil.Popen(
        [*DELTOS, *arguments, f"--metrics-port={port}"], stderr=subprocess.PIPE
    ) as driver:
        while not (tmp_path / "0.conllu").exists():
            assert driver.poll() is None
            time.sleep(0.01)
        workers = driver.children()
        for worker in workers:
            worker.suspend()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{port}"
        ) as response:
            assert "deltos_batch_tokens_total 0.0" not in (metrics := response.read().decode())
        assert "deltos_batch_remaining_bytes" in metrics
        with pytest.raises(deltos.DeltosError, match="another run"):
            run_batch(source, tmp_path)
        (driver if killed_role == "driver" else workers[0]).kill()
        for worker in workers[killed_role == "worker" :]:
            worker.resume()
        errors = driver.stderr.read().decode()  # EOF comes when every process has exited.
    assert (
        errors == "" if killed_role == "driver" else errors.startswith("error: a worker was killed")
    )
    assert all(expected[path.name] == path.read_bytes() for path in tmp_path.glob("*.conllu"))
    assert not (tmp_path / "4.conllu").exists()
    assert run_deltos(*arguments)[0] == 0
    assert read_all_files(tmp_path) == expected


def test_rerun_completes_job_after_disk_full(long_job, tmp_path):
    source, expected = long_job
    command = f"{' '.join(DELTOS)} batch {source} {tmp_path}/disk --model fast"
    size = 3 * len(expected["0.conllu"]) // 2
    script = f"""mkdir disk && mount -t tmpfs -o size={size} none disk || exit 77
        {command}; echo $? disk/*; mount -o remount,size=500m disk && {command} && cp -a disk copy"""
    if not shutil.which("unshare"):
        pytest.skip("unshare is not installed")
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    if not result.stdout:
        pytest.skip("mounting a tmpfs is not permitted")
    assert result.stdout == "1 disk/0.conllu\n"
    assert "No space left on device" in result.stderr.splitlines()[0]
    assert read_all_files(tmp_path / "copy") == expected
