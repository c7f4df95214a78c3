"""The bundled lemmatizer's choice between lemmas that look alike, and its one lemma for each word."""

import json

import pytest

from deltos_core import model_registry
from deltos_services.lemmatizer.engine import LemmatizerEngine

TAGS = [None, "n-s---fn-", "n-p---mg-", "a-s---mn-", "v3spia---", "d--------"]


@pytest.fixture(scope="module")
def get_lemmas():
    """A function that returns the lemmas that a form gets with any of TAGS."""
    engine = LemmatizerEngine(model_registry.resolve_model_path("lemmatizer", None))
    return lambda form: {r[0].lemma for r in engine.rank_lemmas([(form, t) for t in TAGS]).values()}


@pytest.mark.parametrize(
    ("form", "excluded"),
    [
        ("βασιλείαν", "βασίλεια"),
        ("βασιλείας", "βασίλεια"),
        ("βασίλειαν", "βασιλεία"),
        ("Ἀθηναίων", "Ἀθήναιος"),
        ("πότε", "ποτέ"),
        ("ποτέ", "πότε"),
        ("εἶμι", "εἰμί"),
        ("εἰμί", "εἶμι"),
        ("ὅρον", "ὄρος"),
        ("ὄρους", "ὅρος"),
        ("νομοῖς", "νόμος"),
        ("νόμοις", "νομός"),
        ("θύμον", "θυμός"),
        ("δημοῖο", "δῆμος"),
    ],
)
def test_rank_lemmas_follows_accent_with_any_tag(get_lemmas, form, excluded):
    assert excluded not in get_lemmas(form)


@pytest.mark.parametrize(
    ("forms", "expected"),
    [
        ("δεῖ δεῖν", "δέω"),
        ("εἶπεν εἰπεῖν εἴρηται ἔλεγε", "λέγω"),
        ("εἶδεν ἰδεῖν ἑώρακε", "ὁράω"),
        ("ἡμεῖς ἡμῖν μοι", "ἐγώ"),
        ("γίνεται γίγνεται ἐγένετο", "γίγνομαι"),
        ("θνήσκει θνῄσκει τέθνηκε", "θνῄσκω"),
        ("πράττει πράσσει", "πράσσω"),
        ("ταχέως θᾶττον τάχιστα", "ταχύς"),
        ("πλείονες πλείονα", "πλείων"),
        ("πνεύματος Πνεύματος", "πνεῦμα"),
    ],
)
def test_rank_lemmas_gives_one_lemma_with_any_tag(get_lemmas, forms, expected):
    assert set().union(*map(get_lemmas, forms.split())) == {expected}


def test_rank_lemmas_keeps_headwords_of_fitted_senses(get_lemmas):
    directory = model_registry.resolve_model_path("sense-model", None)
    fitted_lemmas = json.loads((directory / "fits.json").read_bytes())
    assert len(fitted_lemmas) == 50
    assert [lemma for lemma in fitted_lemmas if lemma not in get_lemmas(lemma)] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ἐάν τίς με ζητῇ, κάλει.", "ἐάν τις ἐγώ ζητέω , καλέω ."),
        ("τίς με ζητεῖ;", "τίς ἐγώ ζητέω ;"),
        ("παρέλαβε τὴν βασιλείαν παρὰ τῶν Ἀθηναίων", "παραλαμβάνω ὁ βασιλεία παρά ὁ Ἀθηναῖος"),
        ("τις ει συ;", "τίς εἰμί σύ ;"),
    ],
)
def test_annotate_chooses_lemma_by_accent_and_context(local_client, text, expected):
    assert [token.lemma for token in local_client.annotate(text).tokens] == expected.split()
