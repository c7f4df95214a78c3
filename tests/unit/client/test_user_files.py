"""Files as users save them either parse like clean ones, or raise an error that names the cause."""

import io
import json
import lzma
import zipfile
from pathlib import PurePath

import pytest

import deltos
from deltos_core.formats import jsonl, table
from deltos_core.senses.corpus import Corpus
from support import sense_corpora
from support.processes import ROOT

FORMAT_1_FIT_PATH = ROOT / "tests/integration/client/kore-format-1.json.xz"
EMPTY_COLUMNS = "\t_" * 8 + "\n"


def test_corpus_reads_metadata_table_with_title_row_and_uppercase_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    directory = sense_corpora.write_corpus(tmp_path / "corpus")
    expected = Corpus(directory).extract_snippets("κόρη", 5).snippets
    metadata_path = (directory / "metadata.tsv").rename(directory / "Metadata.TSV")
    metadata_path.write_text(
        "Works, by date\n" + metadata_path.read_text().replace("\tpoetry\t", "\tpoetry.\t", 1)
    )
    assert Corpus(directory).extract_snippets("κόρη", 5).snippets == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"lemma"', "'lemma'", "at line 1, column 23"),
        ('"format_version"', '"version"', "it has no 'format_version'"),
        ('"model": "default"', '"model": "Default"', "settings.model: Input should be 'default'"),
        ('"share": 0.', '"share": NaN, "was": 0.', "parts do not match"),
    ],
)
def test_sense_fit_load_names_error_in_edited_file(tmp_path, old, new, cause):
    text = lzma.decompress(FORMAT_1_FIT_PATH.read_bytes()).decode()
    (tmp_path / "fit.json").write_text(text.replace(old, new, 1))
    with pytest.raises(deltos.InputError, match=cause):
        deltos.SenseFit.load(tmp_path / "fit.json")


def test_jsonl_reads_integral_float_as_int():
    (record,) = jsonl.read_records(io.BytesIO(b'{"text": "", "not_before": -350.0, "share": 0.5}'))
    assert json.dumps(record.fields) == '{"text": "", "not_before": -350, "share": 0.5}'


def test_client_rejects_nul_character(local_client):
    with pytest.raises(deltos.InputError, match="NUL"):
        local_client.restore("τῇ βο[..]ῇ\0")
    with pytest.raises(deltos.InputError, match="NUL"):
        local_client.tokenize(f"# note = \0\n1\tκαί{EMPTY_COLUMNS}", format="conllu")


def make_docx():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("word/document.xml"), "<w:t>τῇ βουλῇ</w:t>")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("matches.txt", "τῇ \x1b[01;31m\x1b[Kβου\x1b[m\x1b[Kλῇ".encode(), "colour codes"),
        ("matches.conllu", f"1\t\x1b[32mκαί\x1b[0m{EMPTY_COLUMNS}".encode(), "colour codes"),
        ("essay.txt", rb"{\rtf1\ansi \u964?\u8135?}", "this is RTF"),
        ("essay.DOCX", make_docx(), "a .docx file is not plain text"),
    ],
    ids=["grep's colours", "colours in CoNLL-U", "RTF", "Word"],
)
def test_readers_reject_file_that_is_not_plain_text(local_client, tmp_path, name, data, cause):
    (path := tmp_path / name).write_bytes(data)
    for read_file in (
        local_client.tokenize,
        local_client.restore,
        table.read_table,
        lambda path: list(jsonl.read_records(path)),
    ):
        with pytest.raises(deltos.InputError, match=f"{name}: .*{cause}"):
            read_file(path)


def test_attribute_accepts_any_path_like(local_client, tmp_path):
    (tmp_path / "a.txt").write_text("ἔδοξεν τῇ βουλῇ")
    assert local_client.attribute(PurePath(tmp_path, "a.txt")).text == "ἔδοξεν τῇ βουλῇ"


def test_conllu_comment_normalizes_no_break_space(local_client):
    (sentence,) = local_client.tokenize(
        f"# subdoc = 1\u00a0a\n1\tκαί{EMPTY_COLUMNS}", format="conllu"
    ).sentences
    assert sentence.metadata == {"subdoc": "1 a"}


def test_restoration_omits_space_before_punctuation_or_newline():
    def get_restored_text(suffix):
        gap = deltos.Gap(2, 6, [deltos.Candidate("ιρε ", 1, "ῖρε ", "χα[ῖρε]")])
        return deltos.Restoration(f"χα[.3]{suffix}", [gap]).restored

    assert [get_restored_text(suffix) for suffix in (".", "\nὦ", "ὦ")] == [
        "χα[ῖρε].",
        "χα[ῖρε]\nὦ",
        "χα[ῖρε ]ὦ",
    ]
