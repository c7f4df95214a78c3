import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.text import greek
from deltos_services.lemmatizer.accent_conflicts import has_conflict, select_by_accent


@pytest.mark.parametrize(
    ("form", "lemmas", "expected"),
    [
        ("βασιλείαν", "βασίλεια βασιλεία", "βασιλεία"),
        ("βασίλειάν", "βασίλεια βασιλεία", "βασίλεια"),
        ("βασιλεῖαι", "βασίλεια βασιλεία", "βασιλεία"),
        ("βασιλείας", "βασίλεια βασιλεία", "βασίλεια βασιλεία"),
        ("βασιλείᾳ", "βασίλεια βασιλεία", "βασίλεια βασιλεία"),
        ("Ἀθηναῖοι", "Ἀθήναιος Ἀθηναῖος", "Ἀθηναῖος"),
        ("Ἀθήναιον", "Ἀθήναιος Ἀθηναῖος", "Ἀθήναιος"),
        ("νομοῖς", "νόμος νομός", "νομός"),
        ("νομὸν", "νόμος νομός", "νομός"),
        ("νόμῳ", "νόμος νομός", "νόμος"),
        ("ὅροι", "ὄρος ὅρος", "ὅρος"),
        ("ὀρῶν", "ὄρος ὅρος", "ὄρος"),
        ("Πάλλαντος", "Παλλάς Πάλλας", "Πάλλας"),
        ("Πυθῶνι", "Πύθων Πυθών", "Πυθών"),
        ("Χῖοι", "Χίος Χῖος", "Χῖος"),
        ("εἶμι", "εἰμί εἶμι", "εἶμι"),
        ("κάλλιστον", "καλός κάλος", "καλός κάλος"),
        ("φωτός", "φώς φῶς", "φώς φῶς"),
        ("νομος", "νόμος νομός", "νόμος νομός"),
        ("ΟΡΟΣ", "ὄρος ὅρος", "ὄρος ὅρος"),
        ("ἄργος", "ἀργός Ἄργος", "ἀργός Ἄργος"),
        ("Ἄργος", "ἀργός Ἄργος", "Ἄργος"),
    ],
)
def test_select_by_accent_keeps_lemmas_that_fit(form, lemmas, expected):
    assert select_by_accent(form, lemmas.split()) == expected.split()


@given(
    st.text("αεηιουωάέῆῖἀἁᾳϊβνρςΑʼ", min_size=1, max_size=8), st.sampled_from(["ὁ", "θεά", "ὄρος"])
)
@settings(max_examples=100, derandomize=True, deadline=None)
def test_has_conflict_accepts_own_and_unaccented_spelling(word, lemma):
    assert not has_conflict(word, word)
    assert not has_conflict(greek.strip_marks(word), lemma)
    assert select_by_accent(word, [lemma]) == [lemma]
