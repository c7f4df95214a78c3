import pytest

from deltos_training.data.corpus import Corpus
from deltos_training.data.sources import Source
from deltos_training.tasks.lemmatizer.lemma_cleaning import clean_lemmas
from support.treebanks import make_sentence


def clean_first_token(text):
    """Return the cleaned lemma of a treebank's first token, and the variants.

    `text` has a form, a lemma and a count for each analysis. All but the first are automatic.
    """
    rows = [row.split() for row in text.split(",")]
    corpus = Corpus.from_sentences(
        (Source.CORPUS if index else Source.TREEBANK, make_sentence(f"{f} 0 SBJ n-s---mn- {lemma}"))
        for index, (f, lemma, count) in enumerate(rows)
        for _ in range(int(count))
    )
    cleaned, variants = clean_lemmas(corpus, {w for _, w, _ in rows if w != "Λόγος"}, set())
    return cleaned.get_tokens(0)[0].lemma, variants


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("νομὸν νόμος 9, νομός νομός 1", "νομός"),
        ("ὅρον ὄρος 9, ὅρος ὅρος 1", "ὅρος"),
        ("νομον νόμος 9, νομός νομός 1", "νόμος"),
        ("πατρός πατήρ 9", "πατήρ"),
        ("Θηβαίοις Θήβαιος 9, Θηβαῖοι Θηβαῖος 9, Θηβαῖον Θηβαῖος 9", "Θηβαῖος"),
        ("ἓν ἐν 1, ἐν ἐν 200, ἓν εἷς 99", "εἷς"),
        ("Λόγου Λόγος 1, λόγος λόγος 99", "λόγος"),
        ("ὅλην ὅλοξ 1, ὅλην ὅλος 50", "ὅλος"),
    ],
)
def test_clean_lemmas_corrects_annotation_errors(text, expected):
    assert clean_first_token(text) == (expected, {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ἔσωσε σώζω 1, σῴζει σῴζω 9", "σῴζω"),
        ("ἔπραξε πράττω 1, πράσσει πράσσω 9", "πράσσω"),
        ("ἱστορίης ἱστορίη 9, ἱστορία ἱστορία 9", "ἱστορία"),
        ("Λοκροί Λοκροί 1, Λοκροί Λοκρός 9", "Λοκρός"),
        ("σαφῶς σαφῶς 1, σαφῶς σαφής 3, σαφές σαφής 9", "σαφής"),
    ],
)
def test_clean_lemmas_merges_variants(text, expected):
    assert clean_first_token(text) == (expected, {text.split()[1]: expected})


@pytest.mark.parametrize(
    "text",
    [
        "θέας θέα 1, θεᾶς θεά 99",
        "δαΐδα δαΐς 1, δαῖτα δαίς 99",
        "ἀνᾴσσει ἀνᾴσσω 1, ἀνάσσει ἀνάσσω 99",
        "κατάπλεον κατάπλεος 1, κατάπλουν κατάπλοος 99",
        "Φιλίππων Φίλιπποι 1, Φίλιππος Φίλιππος 99",
    ],
)
def test_clean_lemmas_keeps_different_words_apart(text):
    assert clean_first_token(text) == (text.split()[1], {})
