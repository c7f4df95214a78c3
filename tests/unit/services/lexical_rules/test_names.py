from deltos_core.document import Alternative, Token
from deltos_services.lexical_rules import names


def make_tokens(*rows):
    return [
        Token(form, form, lemma=lemma, xpos=tag, alternatives=(Alternative(lemma, 0.9),))
        for form, lemma, tag in map(str.split, rows)
    ]


def locate_capitals(tokens):
    return [(tokens, index) for index, token in enumerate(tokens) if token.form.istitle()]


def test_unify_lemmas_uses_accent_of_other_form():
    tokens = make_tokens("Ζαρβύκῳ Ζάρβυκος n-s---md-", "Ζαρβῦκον Ζαρβῦκος n-s---ma-")
    names.unify_lemmas(locate_capitals(tokens), 3, trusts_predictions=False)
    assert [token.lemma for token in tokens] == ["Ζαρβῦκος"] * 2
    first, second = tokens[0].alternatives
    assert (first.lemma, second.lemma) == ("Ζαρβῦκος", "Ζάρβυκος")
    assert second.probability < first.probability < 1 - second.probability


def test_unify_lemmas_keeps_irregular_lemma_only_of_custom_model():
    for trusts_predictions, expected in ((True, "Κυπίς"), (False, "Ζάρβυκος")):
        tokens = make_tokens("Ζάρβυκος Κυπίς n-s---mn-")
        names.unify_lemmas(locate_capitals(tokens), 0, trusts_predictions=trusts_predictions)
        assert tokens[0].lemma == expected


def test_unify_lemmas_separates_names_by_article():
    tokens = make_tokens(
        *("ὁ ὁ l-s---mn-", "Ζαρβίας Ζαρβίας n-s---mn-", "Ζαρβίου Ζάρβιος n-s---mg-"),
        *("τῆς ὁ l-s---fg-", "Ζαρβίας Ζαρβία n-s---fg-"),
    )
    names.unify_lemmas(locate_capitals(tokens), 0, trusts_predictions=False)
    assert [t.lemma for t in tokens] == ["ὁ", "Ζαρβίας", "Ζαρβίας", "ὁ", "Ζαρβία"]


def test_unify_genders_follows_article():
    tokens = make_tokens(
        "ἡ ὁ l-s---fn-", "Ζάρβυκος _ n-s---fn-", "Ζαρβύκου _ n-s---mg-", "Ζαρβύκῳ _ n-s---nd-"
    )
    names.unify_genders(locate_capitals(tokens))
    assert [token.xpos[6:8] for token in tokens] == ["fn", "fn", "fg", "fd"]
