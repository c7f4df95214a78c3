import pytest

from deltos_core.corpus import conventions
from support.treebanks import format_tokens, make_sentence


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param(
            ["[7] 0 PRED_CO", "α 1 SBJ_AP_CO", ", 0 AuxX", "β 0 !!!ExD", ". 0 AuxΚ"],
            ["α 5 SBJ", ", 5 AuxX", "β 5 ExD", ". 5 AuxK", "[0] 0 PRED"],
            id="suffixes, one root, ellipsis last",
        ),
        pytest.param(
            ["α 2 ATR", "β 1 nil", "γ 0 PRED"], ["α None ATR", "β 1 None", "γ 0 PRED"], id="cycle"
        ),
        pytest.param(
            ["α 0 PRED", "β 1 OBJ", ", 0 AuxX", "γ 2 CO"],
            ["α 0 PRED", "β 3 OBJ", ", 1 COORD", "γ 3 OBJ"],
            id="GLAUx's list",
        ),
        pytest.param(
            ["οὐ 3 AuxZ", "δὲ 1 MWE", "α 0 PRED"],
            ["οὐ 3 AuxZ", "δὲ 3 AuxZ", "α 0 PRED"],
            id="GLAUx's MWE",
        ),
    ],
)
def test_standardize_sentence_repairs_tree(rows, expected):
    assert format_tokens(conventions.standardize_sentence(make_sentence(*rows))) == expected


def test_standardize_sentence_normalizes_tags_and_lemmas():
    raw = make_sentence(
        "καὶ 0 COORD b-------- καὶ",
        "ὦ 1 AuxZ e_------- ὦ",
        ", 1 AuxX u-------- comma",
        "συνεῖδε 1 PRED v3 σύν-εἶδον",
    )
    assert [(t.xpos, t.lemma) for t in conventions.standardize_sentence(raw)] == [
        ("c--------", "καί"),
        ("i--------", "ὦ"),
        ("u--------", ","),
        (None, None),
    ]
