"""Parsing Leiden notation, Ithaca notation and EpiDoc into model text."""

import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.documentary import Edition
from deltos_core.errors import InputError
from deltos_core.formats import readers
from deltos_services.documentary import alphabet, notation, transcript


def parse_symbols(text, *arguments):
    return transcript.drop_mute_iotas(notation.parse_notation(text, *arguments).symbols)


@pytest.mark.parametrize(
    ("gap", "length", "tolerance"),
    [
        *((gap, 5, 0) for gap in ("[.....]", "[. . . . .]", "[․․․․․]", "[.5]", "[..5..]", "[…..]")),
        *(
            (gap, 5, 2)
            for gap in ("[ca.5]", "[c. 5]", "[ -ca.5- ]", "[±5]", "[...c.5...]", "[3-7]")
        ),
        *(
            (gap, None, 0)
            for gap in ("[---]", "[- - -]", "[— —]", "[–]", "[ ]", "[.?]", "[ -ca.?- ]")
        ),
        *((gap, 3, 0) for gap in ("[ ̣ ̣ ̣]", "[···]", "[___]")),
        *((gap, 3, 1) for gap in ("[3 or 4]", "[3/4]")),
        *((gap, None, 0) for gap in ("[– ⏑ ⏑ – ×]", "[⏑⏑]", "[?]")),
        ("[.]", 1, 0),
        ("[ca.30]", 30, 6),
    ],
)
def test_parse_notation_reads_gap_lengths(gap, length, tolerance):
    text = notation.parse_notation(f"τῇ βο{gap}ῃ καὶ")
    assert text.lacunae == [transcript.Lacuna(5, 5 + len(gap), length, tolerance)]
    assert transcript.drop_mute_iotas(text.symbols) == "τη βο?η και"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("τῶι δ[ήμωι. ἐπειδὴ]", "τω δημω επειδη"),
        ("[τῶι δήμωι.] ἐπειδὴ", "τω δημω επειδη"),
        ("ἔ[δ.ξ]εν [τῇ ..... καὶ] τῷ", "εδ?ξεν τη ? και τω"),
        ("[ἐπάρχου] [·] [ἐνέτυχε]", "επαρχου ενετυχε"),
        ("βο[υ.]ῇ", "βου?η"),
        ("[νο(μισματ…)] β (δραχμὰς?) ιβʹ", "νομισματ β δραχμασ ιβ"),
        ("στρατη{τη}γὸς ⟨τοῦ⟩ ⟦Γέτα⟧ \\καὶ/", "στρατηγοσ του γετα και"),
        ("[δήμωι· vac. 3 Κλέων] [e.g. εἶπεν vacat 0.05]", "δημω κλεων ειπεν"),
        ("τῷ [2 lines missing] καὶ [c. 3 lines] ὁ [nomen] τοῦ", "τω - και - ο - του"),
        ("[(δραχμὰς) ρ 1/2] καὶ", "δραχμασ ρ και"),
        ("τῶι [δήμωι. ...] καὶ [δήμ. . .]", "τω δημω ? και δημ?"),
        ("τῆι [..5..\n..7..] δήμωι", "τη ?? δημω"),
        ("κα[ ̣ ̣]ι ̣ ̣ ̣ος δ#⁷ος", "κα?ι---οσ δ-οσ"),
        ("α․․․c.7․․․β -ca.?- γ", "α---------β ------ γ"),
        ("δήvvvμωι vΚλέων δ‹ή›|5 μωι δή-\nII.5 μωι", "δημω κλεων δημω δημω"),
        ("ἐμὶ (l. ἐμοὶ) {τη-\nς} καὶ κ.τ.λ.", "εμι και"),
        ("α..β --- γ", "α--β --- γ"),
        ("τῇ βο[...]\n5 καὶ", "τη βο?και"),
        ("τῇ [..]-\n[..]ῃ", "τη ??η"),
        ("βο[υ-]\n[λ]ῇ", "βουλη"),
        ("παρ’ἡμῶν vac. Imperator καὶ", "παρ ημων και"),
        ("πρωΐ Ἡρώι[δ]ης ἁμᾶι καὶ", "πρωι ηρωδησ αμα και"),
    ],
)
def test_parse_notation_handles_leiden_markup(text, expected):
    assert parse_symbols(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "ἔδοξεν τῆι βουλῆι κ[..] τῶι δήμωι στεφανῶσαι",
        "ἔδοξεν τῇ βουλῇ κ[..] τῷ δήμῳ ϲτεφανῶϲαι",
        "ἔ̣δ̣οξεν τῆ̣ι̣ βουλῇ̣ κ̣[..] τῷ δήμῳ στεφανῶσαι.",
        *(f"ἔδοξεν{end}τῇ βου-{end}5 λῇ κ[..] τῷ δήμῳ στεφανῶσαι" for end in "\r\v\u2028"),
        "ΕΔΟΞΕΝ ΤΗΙ ΒΟΥΛΗΙ Κ[..] ΤΩΙ ΔΗΜΩΙ ΣΤΕΦΑΝΩΣΑΙ",
        "\ufeff1 ἔδοξεν τῇ βου-\r\n2\tλῇ κ[..] τῷ\r\n3. δήμω-\r\n(4) ι στεφανῶσαι\r\n",
        "ἔδοξεν τῇ βου|λῇ κ[..] | τῷ δή‖⁵μῳ στεφα- 5\nνῶσαι",
        "ἔδoξεν\u00a0τῇ  βουλῇ κ[..] τῷ δήμῳ στε\u00adφανῶσαι",
        unicodedata.normalize("NFD", "ἔδοξεν τῇ βουλῆι κ[..] τῷ δήμῳ στεφανῶσαι"),
    ],
)
def test_parse_notation_normalizes_orthography(text):
    symbols = notation.parse_notation(text).symbols
    assert transcript.drop_mute_iotas(symbols) == "εδοξεν τη βουλη κ? τω δημω στεφανωσαι"
    assert transcript.expand_mute_iotas(symbols) == "εδοξεν τηι βουληι κ? τωι δημωι στεφανωσαι"


def test_parse_notation_reads_ithaca_literally():
    text = notation.parse_notation("τωι δ???ι--και # ῳ", "ithaca")
    assert text.symbols == "τωι δ?ι--και ? ω"
    assert [(gap.start, gap.length, gap.counts_spaces) for gap in text.lacunae] == [
        (5, 3, True),
        (15, None, True),
    ]


def test_to_model_text_marks_each_lost_letter():
    text = notation.parse_notation("Ἀγαθῆι [..] τύχῃ. ἐπὶ [---] Φ")
    assert text.to_model_text() == "αγαθηι--τυχη επι----------φ"
    assert text.to_model_text(accented=True) == "Ἀγαθῆι--τύχῃ.ἐπὶ----------Φ"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("τῇ βο[... καὶ [τῷ]", r"\[ at line 1, column 6 \(offset 5\) has no closing bracket"),
        ("τῇ\nβο...] καὶ", r"\] at line 2, column 6 .* has no opening bracket"),
        ("⟦τῇ βο[...]", "⟦ at line 1, column 1"),
        ("δρ(αχμὰς [..]", r"\( at line 1, column 3"),
        ("arma [...]", "no Greek"),
        ("{τῇ} [...]", "no Greek"),
        ("α" * 1_000_001, "limit is 1000000"),
    ],
    ids=range(7),
)
def test_transcribe_edition_rejects_invalid_text(text, message):
    with pytest.raises(InputError, match=message):
        notation.transcribe_edition(Edition(text))


@given(
    st.lists(
        st.sampled_from([*"αΩῷϲιἦ \n\r[]{}().-…5c?#|'K\u0323\u0345\u0301😀", "[...]", "ca."]),
        max_size=30,
    ).map("".join),
    st.sampled_from(["leiden", "ithaca"]),
)
def test_transcript_maps_symbols_to_source_offsets(source, notation_name):
    text = notation.parse_notation(source, notation_name)
    assert len(text.mask) == len(source)
    pairs = list(zip(transcript.keep_written_iotas(text.symbols), text.offsets, strict=True))
    assert [offset for symbol, offset in pairs if symbol == "?"] == [
        gap.start for gap in text.lacunae
    ]
    assert all(
        alphabet.normalize_letter(source[offset]) == s
        for s, offset in pairs
        if s in alphabet.LETTERS and not source[offset].isascii()
    )
    assert "  " not in text.symbols
    if "{" not in source:
        assert sum(s in alphabet.LETTERS for s, _ in pairs) >= sum(
            bool(alphabet.normalize_letter(c)) for c in source
        )


EPIDOC = """<?xml version="1.0"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>
<div type="edition" subtype="primary"><head>Κείμενον</head><ab>
  <lb n="1"/><expan><abbr>Αὐρ</abbr><ex>ήλιος</ex></expan> <unclear>Ζ</unclear>ώσι
  <lb n="2" break="no"/>μος <choice> <sic>τῖ</sic> <corr>τῇ</corr> </choice><!-- σχόλιον -->
  <supplied reason="lost">γυ<gap reason="lost" quantity="2" unit="character"/></supplied>ικὶ<note>ὅρα</note>
  <lb n="3"/><gap reason="lost" extent="unknown" unit="character"/> <app><lem>ἔτη</lem><rdg>ἔτι</rdg></app>
  <gap reason="illegible" quantity="4" unit="character" precision="low"/><surplus>ν</surplus>
</ab></div>
<div type="edition" subtype="transliteration"><ab>ἄλλο</ab></div>
</body></text></TEI>"""


def test_read_edition_converts_epidoc_to_leiden():
    leiden = readers.read_edition(io.BytesIO(EPIDOC.encode()))
    assert leiden == "Αὐρ(ήλιος) Ζ̣ώσι-\nμος τῖ [γυ][.2]ικὶ\n[---] ἔτη [ca.4]{ν}"
    assert parse_symbols(leiden) == "αυρηλιοσ ζωσιμοσ τι γυ?ικι? ετη ?"


def test_read_edition_rejects_external_entities(tmp_path):
    (tmp_path / "secret").write_text("μυστικόν")
    doctype = f'<!DOCTYPE TEI [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>\n<TEI '
    with pytest.raises(InputError, match="malformed"):
        readers.read_edition(EPIDOC.replace("<TEI ", doctype).replace("ικὶ", "&x;"))
