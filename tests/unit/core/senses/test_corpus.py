import shutil

import pytest

import deltos
from deltos_core.senses.corpus import Corpus, _extract_excerpt
from deltos_core.senses.lemma_index import LemmaIndex
from support.sense_corpora import write_corpus


@pytest.fixture(autouse=True)
def isolated_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus")


def test_corpus_row_dates_only_one_of_two_files_with_same_name(corpus):
    expected = Corpus(corpus).count_lemmas()
    for directory in ("homer", "plato"):
        (corpus / directory).mkdir()
        shutil.copy(corpus / "poetry1.conllu", corpus / directory)
    assert Corpus(corpus).count_lemmas() == expected
    (corpus / "poetry1.conllu").unlink()
    with pytest.raises(deltos.InputError, match=r"both homer/poetry1\.conllu and plato/"):
        Corpus(corpus)
    shutil.rmtree(corpus / "plato")
    assert Corpus(corpus).count_lemmas() == expected


def test_lemma_index_detects_lemma_only_files(tmp_path):
    """The search for forms covers a prefix of the file, which may end anywhere in a row."""
    row = "1\t_\tκόρη" + "\t_" * 7 + "\n\n"
    paths = [tmp_path / f"{index}.conllu" for index in range(len(row))]
    for shift, path in enumerate(paths):
        path.write_text(f"#{' ' * shift}\n{row * 300}")
    assert not LemmaIndex.from_files(paths).has_forms.any()


def test_extract_excerpt_joins_split_words_and_labels_sentence_id():
    forms = ["οὔ", "-τε", "κόσμος", ",", "κα-", "κἀκεῖ"]
    rows = [f"{token_id}\t{form}" + "\t_" * 8 for token_id, form in enumerate(forms, 1)]
    assert _extract_excerpt("\n".join(["# sent_id = 305", *rows]), 2) == (
        "οὔτε κόσμος, κἀκεῖ",
        "sentence 305",
    )


@pytest.mark.parametrize(("word_count", "expected_count"), [(31, 62), (32, 32)])
def test_corpus_counts_a_long_duplicate_once(tmp_path, word_count, expected_count):
    text = ("1\tκόρη\tκόρη" + "\t_" * 7 + "\n\n") * word_count
    (tmp_path / "copy.conllu").write_text(f"# title = another header\n{text}")
    (tmp_path / "work.conllu").write_text(text)
    (tmp_path / "metadata.csv").write_text("file,date,genre\ncopy,100,\nwork,100,letter\n")
    for _ in range(2):  # The second corpus loads the cached index.
        corpus = Corpus(tmp_path)
        snippets = corpus.extract_snippets("κόρη", 2).snippets
        assert corpus.count_lemmas()["κόρη"] == len(snippets) == expected_count
        assert "letter" in snippets.genres
        expected_warnings = ["copy is left out, since it has the text of work"]
        assert snippets.warnings == (expected_warnings if word_count == 32 else [])
