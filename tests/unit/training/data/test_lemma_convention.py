import pytest

from deltos_training.data.lemma_convention import VARIANTS, LemmaConvention
from deltos_training.evaluation import treebank
from support.treebanks import make_sentence

CONVENTION = LemmaConvention({"θνήσκω": "θνῄσκω"}, ["θνήσκω", "θνῄσκω", "πατήρ", "νόμος", "νομός"])


@pytest.mark.parametrize(
    ("form", "lemma", "expected"),
    [
        ("εἶπε", "εἶπον", "λέγω"),
        ("ἔδει", "δεῖ", "δέω"),
        ("ἔθανε", "θνήσκω", "θνῄσκω"),
        ("κατεῖδε", "κατεῖδον", "καθοράω"),
        ("συνιδών", "σύν-εἶδον", "συνοράω"),
        ("πάτερ", "πάτηρ", "πατήρ"),
        ("ἰέναι", "ἔρχομαι", "εἶμι"),
        ("ἐλθεῖν", "ἔρχομαι", "ἔρχομαι"),
        ("ἐπανιέναι", "ἐπανέρχομαι", "ἐπάνειμι"),
        ("προσεῖπε", "προσλέγω", "προσεῖπον"),
        ("συνειλεγμένοι", "συλλέγω", "συλλέγω"),
        ("ἄριστοι", "ἀγαθός", "ἄριστος"),
        ("ἀγαθοί", "ἀγαθός", "ἀγαθός"),
        ("τάχιστα", "τάχιστος", "ταχύς"),
        # A different word is an error of the treebank, which the convention does not repair.
        ("νόμον", "νομός", "νομός"),
        ("νόμον", "νομος", "νομος"),
        ("ἐν", "εἰς", "εἰς"),
        ("ποτέ", "πότε", "πότε"),
    ],
)
def test_map_lemma_changes_only_headword_of_same_word(form, lemma, expected):
    assert CONVENTION.map_lemma(lemma, form) == expected
    assert CONVENTION.map_lemma(expected, form) == expected


def test_variants_map_to_final_lemmas():
    assert not VARIANTS.keys() & set(VARIANTS.values())


def test_map_sentence_copies_tokens_and_keeps_accented_indefinite():
    sentence = make_sentence(
        "τί 0 PRED p-s---na- τις", "εἴ 1 AuxC", "τίς 1 SBJ p-s---mn- τις", "με 1 OBJ p-s---ma- ἐγώ"
    )
    assert [t.lemma for t in CONVENTION.map_sentence(sentence)][::2] == ["τίς", "τις"]
    assert sentence[0].lemma == "τις"


def test_score_annotation_applies_convention_to_gold_only():
    aorist, present = ([make_sentence(f"εἶπε 0 PRED v3saia--- {w}")] for w in ("εἶπον", "λέγω"))
    scores, reversed_scores = (
        treebank.score_annotation(*pair) for pair in ((aorist, present), (present, aorist))
    )
    assert (scores["Lemmas"], scores["LemmasConv"]) == (0, 100)
    assert (reversed_scores["Lemmas"], reversed_scores["LemmasConv"]) == (0, 0)
