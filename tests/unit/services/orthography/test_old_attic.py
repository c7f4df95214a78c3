import unicodedata

import pytest

from deltos_core import tokenizer as rule_tokenizer
from deltos_services.orthography.tokenizer import tokenize
from support.texts import ANABASIS


def join_forms(text):
    tokens = tokenize(text, "leiden").tokens
    assert all(text[token.start : token.end] == token.surface for token in tokens)
    return " ".join(token.form for token in tokens)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("τὸ φσέφισμα ἀναγράφσαι ἐν στέλει", "τὸ ψήφισμα ἀναγράψαι ἐν στήληι"),
        ("hο γραμματεὺς τε͂ς βολε͂ς", "ὁ γραμματεὺς τῆς βουλῆς"),
        ("ἄνευ το͂ δέμο το͂ Ἀθεναίον", "ἄνευ τοῦ δήμου τοῦ Ἀθηναίων"),
        ("hοι δὲ στρατεγοὶ hαιρε͂σθαι", "οἱ δὲ στρατηγοὶ αἱρεῖσθαι"),
        ("ͱόρος το͂ ℎιερο͂", "ὅρος τοῦ ἱεροῦ"),
        ("μεδὲ ἐχσε͂ναι ἐς τὲμ πόλιν", "μη δὲ ἐξεῖναι ἐς τὴν πόλιν"),
        ("ΕΧΣΕΙΝΑΙ ΤΕΙ ΒΟΛΕΙ", "ΕΞΕΙΝΑΙ ΤΗΙ ΒΟΥΛΗΙ"),
        ("ΤΟΦΣΕΦΙΣΜΑΤΕΣΒΟΛΕΣΚΑΙΤΟΔΕΜΟ", "ΤΟ ΨΗΦΙΣΜΑ ΤΗΣ ΒΟΥΛΗΣ ΚΑΙ ΤΟΥ ΔΗΜΟΥ"),
        # The Ionic alphabet, still with ε for ει and ο for ου.
        ("τὸν λόγον το͂ δήμο το͂ Ἀθηναίων ε͂ναι", "τὸν λόγον τοῦ δήμου τοῦ Ἀθηναίων εἶναι"),
    ],
)
@pytest.mark.parametrize("normal_form", ["NFC", "NFD"])
def test_tokenize_respells_old_attic(written, expected, normal_form):
    assert join_forms(unicodedata.normalize(normal_form, written)) == expected


def test_tokenize_maps_editorial_marks_to_respelled_letters():
    tokens = tokenize("[h]ε β[ο]λ̣ὲ τὸ [φσ]έφισμα", "leiden").tokens
    assert [(token.form, token.restored, token.uncertain) for token in tokens] == [
        ("ἡ", (), ()),
        ("βουλὴ", (1, 2), (3,)),
        ("τὸ", (), ()),
        ("ψήφισμα", (0,), ()),
    ]


@pytest.mark.parametrize(
    "text",
    ["οἱ δέμοι καὶ τὸν λόγον", f"{ANABASIS * 4} γράφεται δὲ βολε͂ι καὶ δέμοι.", "the λόγος with"],
)
def test_tokenize_does_not_respell_ordinary_text(text):
    assert tokenize(text) == rule_tokenizer.tokenize(text)


def test_tokenize_respells_only_the_quoted_sentence():
    ordinary = f"{ANABASIS} " * 12
    expected = " ".join(token.form for token in rule_tokenizer.tokenize(ordinary).tokens)
    assert join_forms(f"{ordinary}hε βολὲ το͂ δέμο.") == f"{expected} ἡ βουλὴ τοῦ δήμου ."
