import pytest

from deltos_core.document import Alternative, Sentence, Token
from deltos_services.lemmatizer import rankings


def assign_lemma(text, ranked_lemma):
    """Return the token marked * in `text`, given that its form and tag suggest `ranked_lemma`.

    A word may be followed by /TAG.
    """
    words = [word.partition("/") for word in text.split()]
    tokens = [Token(form.strip("*"), xpos=tag or None) for form, _, tag in words]
    sentences = [Sentence(tokens)]
    ranking = (Alternative(ranked_lemma, 0.6),)
    rankings.assign_lemmas(
        sentences, dict.fromkeys(rankings.collect_queries(sentences), ranking), 2
    )
    return next(t for t, (form, _, _) in zip(tokens, words, strict=True) if "*" in form)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ἐάν *τίς με ἐρωτᾷ", "τις"),
        ("ἄνθρωπός *τίς ἐστιν ἔξω", "τις"),
        ("οὔ *τί μοι μέλει", "τις"),
        ("ἦλθε *τὶς", "τις"),
        ("λέγει *τι", "τις"),
        ("φίλου *τινός", "τις"),
        ("τέχνη/n-s---fn- *τίς/p-s---fn- ἐστιν", "τις"),
        ("*τίς σε ἔπεμψεν ;", "τίς"),
        ("διὰ *τί με καλεῖς ;", "τίς"),
        ("διά *τί λέγεις ;", "τίς"),
        ("εἰπέ , *τί μοι φέρεις", "τίς"),
        ("εἰπέ *τίνος ἐστίν", "τίς"),
        ("οἶδα/v1sria--- *τίς/p-s---mn- ἐστιν", "τίς"),
        ("*ΤΙ ΛΕΓΕΙΣ", "τίς"),
    ],
)
@pytest.mark.parametrize("ranked_lemma", ["τις", "τίς"])
def test_assign_lemmas_separates_indefinite_from_interrogative(text, expected, ranked_lemma):
    assert assign_lemma(text, ranked_lemma).lemma == expected


@pytest.mark.parametrize(
    ("text", "ranked_lemma", "expected"),
    [
        ("*πότε ἥξει ;", "ποτέ", "πότε"),
        ("ἦν *ποτὲ χρόνος", "πότε", "ποτέ"),
        ("*πότʼ ἦλθες ;", "ποτέ", "πότε"),
        ("εἴ *πώς σε πείσαιμι", "πῶς", "πως"),
        ("οἶδα *ποῦ ἐστιν", "που", "ποῦ"),
        ("λεγει *τι", "τις", "τις"),
        ("λεγει *τι", "τίς", "τίς"),
        ("ἔχει *ἄττα", "τις", "τις"),
    ],
)
def test_assign_lemmas_follows_accent_of_other_pairs(text, ranked_lemma, expected):
    assert assign_lemma(text, ranked_lemma).lemma == expected


def test_assign_lemmas_reports_unproven_choice_as_uncertain():
    proven, unproven = (assign_lemma(text, "τίς") for text in ("εἴ *τίς με", "οἶδα *τίς ἐστιν"))
    assert proven.alternatives == (Alternative("τις", 1.0),)
    assert [alternative.lemma for alternative in unproven.alternatives] == ["τίς", "τις"]
    assert unproven.alternatives[0].probability < 0.9
