"""Detection and conversion of Leiden+."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.errors import InputError
from deltos_core.formats import epidoc, leiden_plus, readers
from deltos_core.passage import Passage

LETTER = """<S=.grc<D=.r<=
1. Ἡραῒς <:τῇ|reg|τι:> θυγα

2.- τρὶ .3 <#ιβ=12#> (δραχ(μὰς))
3. lost.2lin
=>=D>"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LETTER, "Ἡραῒς τι θυγα-\nτρὶ [.3] ιβ δραχ(μὰς)\n---"),
        ("θυγα\r\n7.- τρί", "θυγα-\nτρί"),
        (
            "θυ.2τρὶ [.?] ca.4 .2-3 [τῇ .5] [- - -] [...]",
            "θυ[.2]τρὶ [---] [ca.4] [2-3] [τῇ] [.5] [- - -] [...]",
        ),
        ("<:<:ἔχω|corr|εγω:>|alt|ἔχει:> <:τὸ|subst|τα:> <:ὧν=BL 1.2|ed|ὃν:>", "εγω τὸ ὧν"),
        ("<:ὑμῖν|ἡμῖν(?)||reg||ειμιν:> $m2 ((ἔτους)) (|κολ|) vac.3 *stauros*", "ειμιν (ἔτους) κολ"),
        ("$m1 υ ἱ(¨)ὸς \\καὶ/ 〚ὁ〛 {ὁ} <ὁ> |_τ[ὸ]_| /*ὅρα*/", "υἱὸς καὶ ⟦ὁ⟧ {ὁ} ⟨ὁ⟩ [τὸ]"),
    ],
)
def test_read_edition_converts_leiden_plus(text, expected):
    assert readers.read_edition(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1. τῇ [.3] θυγα-\n2. τρί ..5.. . . .5 . . . [τῇ .2 δὲ]",
        "1.- τῇ\n2.- θυγατρί",
        "ἔγραψεν.5 τῇ <δὲ> vac. 0.05 (δραχμὰς) -ca.?-",
    ],
)
def test_read_edition_keeps_printed_leiden(text):
    assert readers.read_edition(text) == text


def test_leiden_reader_applies_leiden_plus_readings():
    (passage,) = readers.read_passages(LETTER, "leiden")
    assert [(t.surface, t.form, t.value) for t in passage.to_document().tokens[1:5]] == [
        ("τι", "τῇ", None),
        ("θυγα-\nτρὶ", "θυγατρὶ", None),
        ("[.3]", "[.3]", None),
        ("ιβ", "ιβʹ", 12),
    ]


def test_unconverted_leiden_plus_is_rejected():
    with pytest.raises(InputError, match=r"Leiden\+: specify the format leiden"):
        list(readers.read_passages(LETTER))
    with pytest.raises(InputError, match=r"offset 0 is papyri.info's Leiden\+"):
        Passage(LETTER, "leiden").validate()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ὁ\n2.- <:τῇ|reg|τι", "'<:' at line 2, column 5 is not closed: add :>"),
        ("<:[τῇ|reg|τι:>", r"'\|reg\|' at line 1, column 6 is not valid there"),
        ("$m1 <:τῇ|orth|τι:>", r"needs \|reg\|"),
        ("<:α|reg|β|corr|γ:>", "second separator"),
        ("$m1 τῇ]", "no opening bracket"),
        ("$m1 " + "(" * 31, "more than 30 deep"),
    ],
)
def test_read_edition_rejects_malformed_leiden_plus(text, message):
    with pytest.raises(InputError, match=message):
        readers.read_edition(text)


SIGNS = [
    "<:",
    "|reg|",
    "|alt|",
    "|",
    ":>",
    "<#",
    "=7#>",
    *"[]()<>α \n\x01",
    ".2",
    "3.- ",
    "<:α|reg|β:>",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SIGNS), max_size=8).map("".join))
def test_parse_edition_gives_valid_readings_or_input_error(text):
    root = None
    with contextlib.suppress(InputError):
        root = leiden_plus.parse_edition(text)
    if root is not None:
        leiden = epidoc.convert_edition(root)
        Passage(leiden.text, "leiden", partial=True, readings=leiden.readings).validate()
