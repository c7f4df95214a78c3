import pytest

from deltos_training.data import lexicon, sources
from deltos_training.data.corpus import Corpus
from support.treebanks import make_sentence


def test_unify_lemmas_corrects_misspellings_and_round_trips(tmp_path):
    rows = ["Ζεὺς 0 SBJ n-s---mn- Ζεύς"] * 9 + [
        "Ζεὺς 0 SBJ n-s---mn- ζεύς",
        "νομός 0 SBJ",
        *["νόμος 0 SBJ"] * 9,
    ]
    corpus = Corpus.from_sentences((sources.Source.TREEBANK, make_sentence(row)) for row in rows)
    lexicon.unify_lemmas(corpus, {"νομός", "νόμος"}).save(tmp_path / "corpus.npz")
    loaded = Corpus.load(tmp_path / "corpus.npz")
    assert [loaded.get_tokens(i)[0].lemma for i in (9, 10, 11)] == ["Ζεύς", "νομός", "νόμος"]
    assert loaded.get_tokens(0) == corpus.get_tokens(0)


@pytest.mark.parametrize(
    ("form", "gold_lemma", "silver_lemma", "expected"),
    [
        ("κατέλιπε", "καταλιμπάνω", "καταλείπω", "καταλείπω"),
        ("προσέειπε", "προσεῖπον", "προσλέγω", "προσεῖπον"),
        ("κατεῖδε", "κατεῖδον", "κατοράω", "κατεῖδον"),
    ],
)
def test_unify_lemmas_replaces_rare_doublet_unless_suppletive(
    form, gold_lemma, silver_lemma, expected
):
    gold, silver = (
        make_sentence(f"{form} 0 PRED v3saia--- {lemma}") for lemma in (gold_lemma, silver_lemma)
    )
    corpus = Corpus.from_sentences(
        [(sources.Source.TREEBANK, gold), *[(sources.Source.CORPUS, silver)] * 9]
    )
    assert (
        lexicon.unify_lemmas(corpus, {gold_lemma, silver_lemma}).get_tokens(0)[0].lemma == expected
    )
