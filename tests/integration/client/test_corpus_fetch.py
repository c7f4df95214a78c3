"""Fetching from local git repositories."""

import shutil

import pytest

import deltos
from deltos.corpus import git_repository, job
from deltos.corpus.sources import SOURCES
from deltos_core.senses.corpus import Corpus
from support.editions import read_all_files, write_files
from support.git_remotes import GLAUX_HEADER, commit_files, make_glaux_xml, run_git
from support.processes import run_deltos

CRITO = "data/tlg0059/tlg003/tlg0059.tlg003.perseus-grc2.xml"
PHAEDO = "data/tlg0059/tlg004/tlg0059.tlg004.perseus-grc2.xml"
LYSIAS = "data/tlg0540/tlg001/tlg0540.tlg001.perseus-grc2.xml"
PLATO_CTS = "data/tlg0059/__cts__.xml"
FILES = {path: f"<TEI>{path}</TEI>" for path in ("LICENSE.md", PLATO_CTS, CRITO, PHAEDO, LYSIAS)}


def read_corpus_files(directory):
    files = read_all_files(directory).items()
    return {
        path: content.decode() for path, content in files if not path.startswith(".deltos-fetch/")
    }


@pytest.fixture(autouse=True)
def restrict_git_to_local_remotes(monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")


@pytest.fixture
def remote(tmp_path):
    commit_files(
        tmp_path / "remote", FILES | {"drafts/a.xml": "<TEI/>", "data/.hidden/a.xml": "<TEI/>"}
    )
    return tmp_path / "remote"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


def test_fetch_gets_the_pinned_commit(remote, output, monkeypatch):
    commit = run_git(remote, "rev-parse", "HEAD")
    commit_files(remote, {CRITO: "<TEI>revised</TEI>"})
    monkeypatch.setitem(
        SOURCES, "perseus", SOURCES["perseus"]._replace(url=str(remote), commit=commit)
    )
    report = deltos.fetch_corpus("perseus", output)
    assert (report.commit, report.warnings, read_corpus_files(output)) == (commit, [], FILES)


def test_fetch_rejects_a_default_remote_without_the_pinned_commit(remote, output, monkeypatch):
    monkeypatch.setitem(SOURCES, "perseus", SOURCES["perseus"]._replace(url=str(remote)))
    with pytest.raises(deltos.DeltosError, match="no longer has commit"):
        deltos.fetch_corpus("perseus", output)


def test_fetch_command_uses_the_default_branch_of_a_mirror(remote, output):
    status, stdout, stderr = run_deltos(
        "corpus", "fetch", "perseus", output, "--source", remote.as_uri()
    )
    licence, warning, summary = stderr.splitlines()
    assert (status, stdout, read_corpus_files(output)) == (0, "", FILES)
    assert "CC BY-SA 4.0" in licence
    assert "lacks the pinned commit 7d430e7, so its default branch is used" in warning
    assert summary.startswith("5 files written")


def test_fetch_reads_a_bare_mirror_without_head_or_filters(remote, output, tmp_path, monkeypatch):
    run_git(tmp_path, "init", "--bare", "--initial-branch=unborn", "./-mirror.git")
    run_git(remote, "push", tmp_path / "-mirror.git", "trunk")
    monkeypatch.chdir(tmp_path)
    deltos.fetch_corpus("first1k", "out", source="-mirror.git")
    assert read_corpus_files(output) == FILES


def test_fetch_downloads_only_the_selected_works(remote, output):
    deltos.fetch_corpus("perseus", output, source=remote, only="urn:cts:greekLit:tlg0059.tlg003")
    assert read_corpus_files(output).keys() == {"LICENSE.md", PLATO_CTS, CRITO}
    repository = git_repository.GitRepository(output / ".deltos-fetch/git", str(remote))
    assert run_git(remote, "rev-parse", f"HEAD:{PHAEDO}") in repository.list_missing_blobs()
    commit_files(remote, {PHAEDO: "<TEI>revised</TEI>"})
    assert deltos.fetch_corpus("perseus", output, only=["Plato", "tlg0540"]).done == [
        PHAEDO,
        LYSIAS,
    ]
    assert read_corpus_files(output) == FILES


def test_fetch_resumes_after_an_interruption(remote, output, monkeypatch):
    def interrupt_after_two_files(progress):
        if progress.done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(job, "_FILES_PER_DOWNLOAD", 2)
    with pytest.raises(KeyboardInterrupt):
        deltos.fetch_corpus("perseus", output, source=remote, progress=interrupt_after_two_files)
    write_files(output / ".deltos-fetch/git", {"shallow.lock": "", "config.lock": ""})
    report = deltos.fetch_corpus("perseus", output, source=remote)
    assert (len(report.unchanged), len(report.done), read_corpus_files(output)) == (2, 3, FILES)
    shutil.rmtree(remote)
    assert len(deltos.fetch_corpus("perseus", output).unchanged) == len(FILES)


def test_fetch_keeps_the_users_files(remote, output):
    user_files = {"notes.txt": "mine", CRITO: "my edition", ".git/HEAD": "mine"}
    write_files(output, user_files | {PHAEDO: FILES[PHAEDO]})
    report = deltos.fetch_corpus("perseus", output, source=remote)
    assert (report.kept, report.unchanged) == ([CRITO], [PHAEDO])
    write_files(output, {LYSIAS: "corrected"})
    (output / PHAEDO).unlink()
    shutil.rmtree(output / ".deltos-fetch/git")
    report = deltos.fetch_corpus("perseus", output)
    assert (report.kept, report.done) == ([CRITO, LYSIAS], [PHAEDO])
    assert "2 files differ" in report.warnings[-1]
    assert read_corpus_files(output) == FILES | user_files | {LYSIAS: "corrected"}


def test_fetch_writes_through_no_symbolic_link(remote, output, tmp_path):
    (remote / "data/link.xml").symlink_to("../LICENSE.md")
    commit_files(remote, {})
    output.mkdir()
    (output / "LICENSE.md").symlink_to(tmp_path / "absent")
    assert deltos.fetch_corpus("perseus", output, source=remote).kept == ["LICENSE.md"]
    assert not (tmp_path / "absent").exists()
    assert not (output / "data/link.xml").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "--version"}, "is not a git remote"),
        ({"source": "absent"}, "cannot fetch from absent .*does not appear to be a git repository"),
        ({"only": "Platoo"}, "is not an author or title"),
        ({"only": "Homer"}, "perseus has no text of 'Homer'"),
        ({"name": "tlg"}, "unknown corpus"),
        ({"directory": "s3://bucket/texts"}, "is a URL"),
    ],
)
def test_fetch_reports_an_invalid_argument_in_one_line(remote, output, options, message):
    with pytest.raises(deltos.DeltosError, match=message) as error:
        deltos.fetch_corpus(**{"name": "perseus", "directory": output, "source": remote} | options)
    assert "\n" not in str(error.value)
    assert read_corpus_files(output) == {}


def test_fetch_rejects_a_directory_with_another_corpus(remote, output):
    deltos.fetch_corpus("perseus", output, source=remote)
    with pytest.raises(deltos.InputError, match="contains perseus"):
        deltos.fetch_corpus("first1k", output, source=remote)


def test_fetch_reports_a_missing_git(remote, output, monkeypatch):
    monkeypatch.setenv("PATH", str(output))
    with pytest.raises(deltos.DeltosError, match="git is not installed"):
        deltos.fetch_corpus("perseus", output, source=remote)
    assert not output.exists()


def test_redact_credentials_removes_user_and_password():
    text = "unable to access 'https://name:p@ss@example.org/a@b.git/'"
    assert (
        git_repository.redact_credentials(text) == "unable to access 'https://example.org/a@b.git/'"
    )


def test_fetch_converts_glaux_for_a_sense_fit(tmp_path, output):
    text_ids = ["0007-051a", "0007-051b", "0059-003", "0540-001"]
    files = {
        f"xml/{text_id}.xml": make_glaux_xml(["κόσμος 0 ExD", "λόγος 1 ATR"])
        for text_id in text_ids
    }
    files["xml/0540-001.xml"] = "<treebank><sentence>"
    files["metadata.txt"] = GLAUX_HEADER + "".join(
        f"{text_id}\t-400\t-301\tAuctor\tOpus\tOratory\tNA\n" for text_id in text_ids
    )
    commit_files(tmp_path / "remote", files)
    report = deltos.fetch_corpus("glaux", output, source=tmp_path / "remote", workers=2)
    assert "malformed XML" in report.failed.pop("0540-001.conllu")
    assert not report.failed
    assert Corpus(output).count_lemmas() == {"κόσμος": 3, "λόγος": 3}
    report = deltos.fetch_corpus("glaux", output, only="tlg0007.tlg051")
    assert report.unchanged == ["metadata.tsv", "0007-051a.conllu", "0007-051b.conllu"]
