import pytest

from deltos_core.document import Token
from deltos_services.lemmatizer import pronouns


@pytest.mark.parametrize(
    ("text", "index", "tag", "is_demonstrative"),
    [
        ("ὃ δʼ ἔφυγε", 0, "p-s---mn-", True),
        ("αἳ μὲν ἔμειναν", 0, "p-p---fn-", True),
        ("αὐτὰρ ἣ ἦλθε", 1, "p-s---fn-", True),
        ("ὃ δὲ λέγω", 0, "p-s---na-", False),
        ("γυνὴ ἣ ἦλθε", 1, "p-s---fn-", False),
        ("ὃς δὲ λέγει", 0, "p-s---mn-", False),
        ("ὃ δὲ", 0, None, False),
    ],
)
def test_choose_lemma_detects_new_subject(text, index, tag, is_demonstrative):
    ranking = pronouns.choose_lemma([Token(w, xpos=tag) for w in text.split()], index, "ὅς")
    assert [a.lemma for a in ranking] == (["ὁ", "ὅς"] if is_demonstrative else [])


@pytest.mark.parametrize(
    ("previous", "form", "expected"),
    [
        (Token("ἐν", xpos="r--------"), "ᾗ", ["ὅς", "ἑός"]),
        (Token("ἐν", xpos="r--------"), "ἑῇ", []),
        (Token("παιδί", xpos="n-s---fd-"), "ᾗ", []),
    ],
)
def test_choose_lemma_prefers_relative_after_preposition(previous, form, expected):
    assert [a.lemma for a in pronouns.choose_lemma([previous, Token(form)], 1, "ἑός")] == expected
