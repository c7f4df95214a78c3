from dataclasses import replace

import pytest

import deltos
from deltos_core import model_registry
from deltos_training.data import relabelling
from deltos_training.data.corpus import Corpus
from deltos_training.data.prepared import PreparedDataset
from deltos_training.data.sources import Source
from support.treebanks import make_clauses, make_sentence


def test_relabel_corpus_resumes_and_keeps_gold_annotation(data_directory, tmp_path, monkeypatch):
    misannotated = make_sentence(
        "ὁ 0 PRED", "ἄνθρωπος 1 ExD", "φέρει 1 ExD", "τὸν 1 ExD", "λίθον 1 ExD", ". 1 ExD"
    )
    gold = [(Source.TREEBANK, s) for s in (misannotated, *make_clauses())]
    corpus = Corpus.from_sentences([*gold, *[(Source.CORPUS, misannotated)] * 3])
    replace(PreparedDataset.load(data_directory / "prepared"), corpus=corpus).save(
        tmp_path / "before"
    )
    teachers = (
        model_registry.resolve_model_path("parser", "fast"),
        model_registry.resolve_model_path("lemmatizer", None),
    )
    monkeypatch.setattr(relabelling, "_BATCH_SENTENCE_COUNT", 2)

    def relabel_and_get_analyses(max_minutes):
        relabelling.relabel_corpus(
            tmp_path / "before", tmp_path / "after", *teachers, "cpu", max_minutes
        )
        saved_corpus = PreparedDataset.load(tmp_path / "after").corpus
        assert saved_corpus.get_tokens(0) == corpus.get_tokens(0)
        return [
            (t.lemma, t.xpos, t.head, t.relation)
            for t in (saved_corpus.get_tokens(n)[4] for n in (-3, -2, -1))
        ]

    relabelled, original = ("λίθος", "n-s---ma-", 3, "OBJ"), ("λίθον", "n-s---mn-", 1, "ExD")
    assert relabel_and_get_analyses(max_minutes=0) == [relabelled, relabelled, original]
    assert relabel_and_get_analyses(max_minutes=0) == [relabelled] * 3
    with pytest.raises(deltos.InputError, match=r"lemmatizer was default .*, is now None"):
        relabelling.relabel_corpus(
            tmp_path / "before", tmp_path / "after", teachers[0], None, "cpu", None
        )
    with pytest.raises(deltos.InputError, match="would be lost"):
        relabelling.relabel_corpus(tmp_path / "before", tmp_path / "before", *teachers, "cpu", None)
