"""Leiden signs whose meaning depends on their context."""

import pytest

from deltos_core.documentary import Edition
from deltos_core.errors import InputError
from deltos_services.documentary import notation, transcript


def transcribe_text(text):
    result = notation.transcribe_edition(Edition(text))
    return transcript.drop_mute_iotas(result.symbols), [gap.length for gap in result.lacunae]


@pytest.mark.parametrize(
    ("text", "symbols", "lengths"),
    [
        ("ἐπὶ [τῆς(?)] πό[λ (?)]εως(sic)", "επι τησ πολεωσ", []),
        ("ἐπὶ [..(?)] [ca.4 (?)] [---??]", "επι ? ? ?", [2, 4, None]),
        ("ἐπὶ [????] πό[λ??]ς", "επι ? πολ?σ", [4, 2]),
        ("ἐπὶ [••] [• • • •] π[•]λεως", "επι ? ? π?λεωσ", [2, 4, 1]),
        ("[ἐπὶ • τῆς •• πόλεως] π••ις", "επι τησ ? πολεωσ π--ισ", [2]),
        ("τῇ [βουλ.] καὶ τ[ῇ φυλ.] [Ἀπολλ. ὁ]", "τη βουλ? και τη φυλ? απολλ? ο", [1, 1, 1]),
        ("[τῇ βουλῇ.] [ἔτους κγ.] Φαμε[νώθ.] ὁ", "τη βουλη ετουσ κγ φαμενωθ ο", []),
        (
            "1) ἐπὶ τῆς πό-\n2) λεως 3) καὶ\nb) τῆς φυ-\nA.5) λῆς",
            "επι τησ πολεωσ και τησ φυλησ",
            [],
        ),
        ("1.- ἐπὶ τῆς πό-\n2.- λεως", "επι τησ πολεωσ", []),
        ("τῇ θυ[γα -ca.?- ] καὶ [ -ca.4- τρ]ί", "τη θυγα? και ?τρι", [None, 4]),
        (
            "τῇ θυ[γατ - - -] ὁ [Ἀπολλωνι ...] [--- ηνός]",
            "τη θυγατ? ο απολλωνι? ?ηνοσ",
            [None, 3, None],
        ),
        ("[ὁ ... ἐκ ... τῆς ... ὁδοῦ]", "ο ? εκ ? τησ ? οδου", [3, 3, 3]),
        ("Caes\u0323ar X\u0323 Καῖσαρ", "καισαρ", []),
    ],
)
def test_transcribe_edition_resolves_sign(text, symbols, lengths):
    assert transcribe_text(text) == (symbols, lengths)


def test_transcribe_edition_rejects_unopened_parenthesis_after_word():
    with pytest.raises(InputError, match=r"line 2, column 7 .* no opening bracket"):
        transcribe_text("1) ἐπὶ\n2) τῆς) πόλεως")


def test_transcribe_edition_rejects_unconverted_leiden_plus():
    with pytest.raises(InputError, match=r"'\|reg\|' at offset 7 is papyri.info's Leiden\+"):
        transcribe_text("<:ὑμῖν |reg|υμειν:> [...]")
