"""Conversion of EpiDoc to Leiden, and the tokens that result."""

import pytest
from lxml import etree

from deltos_core.errors import LimitError
from deltos_core.formats import epidoc, readers


def wrap_edition(content):
    return f'<div xmlns="http://www.tei-c.org/ns/1.0" type="edition"><ab>{content}</ab></div>'


def tokenize_edition(content):
    passages = readers.read_passages(wrap_edition(content), "epidoc")
    return [token for passage in passages for token in passage.to_document().tokens]


GAP = '<gap reason="lost" quantity="2" unit="character"/>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<unclear>θε</unclear>οῖς", "θ̣ε̣οῖς"),
        ("<unclear>δʼ ε̣</unclear>", "δ̣ʼ ε̣"),
        ("<choice><unclear>δ</unclear><unclear>λ</unclear></choice>ῶρον", "δ̣ῶρον"),
        ("<choice><abbr>θῦ</abbr><expan>θεοῦ</expan></choice>", "θ(εο)ῦ"),
        ("<choice><abbr>κ</abbr><expan>κ<ex>αί</ex></expan></choice>", "κ(αί)"),
        ("<expan><abbr>μη</abbr><expan>νός</expan></expan>", "μη(νός)"),
        ("<expan><abbr>Σεβ<am>β</am></abbr><ex>αστῶν</ex></expan>", "Σεβ(αστῶν)"),
        ("<abbr>Σεβ<am>β</am></abbr>", "Σεββ"),
        ('ἱε<milestone unit="block"/>ρεύς', "ἱερεύς"),
        ('ὁ <milestone unit="block"/>ἱερεύς', "ὁ ἱερεύς"),
        ("<app><rdg>υἱός</rdg><rdg>ὑός</rdg></app>", "υἱός"),
        (f"<app><rdg>υ{GAP}ς</rdg> <rdg>υἱός</rdg></app>", "υἱός"),
        ("<app><rdgGrp><rdg>ὑός</rdg><lem>υἱός</lem></rdgGrp></app>", "υἱός"),
        ("<choice><unclear>α</unclear><expan>κ<ex>αί</ex></expan></choice>", "α̣"),
        ("πόλις <supplied> <pc>:</pc> </supplied> ὁ", "πόλις : ὁ"),
        ("πόλις<supplied>.</supplied> ὁ", "πόλις. ὁ"),
        ("<subst><add>ἔ</add><del>ἄ</del><add>τ</add></subst>ους", "ἔτους"),
        ("<choice><corr>ἡ</corr></choice> πόλις", "ἡ πόλις"),
        ("πό<choice><sic/><corr>λ</corr></choice>ις", "πό⟨λ⟩ις"),
        ("<w>ἡ</w><w>πόλις</w><name>Δίωνα</name>,", "ἡ πόλις Δίωνα,"),
        ('<w part="I">πό</w><w part="F">λις</w>', "πόλις"),
        ("<w>τὴν πόλιν</w>", "τὴν πόλιν"),
        ("<w>\n <unclear>π</unclear>\n <hi>ό</hi> <space/>λις\n</w>.", "π̣όλις."),
        ("<w>πό <lb/>λις</w> <lb/><w>καί</w>", "πό-\nλις\nκαί"),
        ("<name>Δί <space/>ων</name>", "Δίων"),
        ("<name>Γάιος <hi>Ἰούλιος</hi></name>", "Γάιος Ἰούλιος"),
        ("<w>πό<g>·</g>λις</w> <g>·</g> καί", "πόλις ∙ καί"),
        ('πό-<lb break="no"/>λις', "πό-\nλις"),
        ('<supplied> πό </supplied> <lb break="no"/>λις', "[πό]-\nλις"),
        (f"<supplied>τῇ {GAP} πόλει</supplied>", "[τῇ] [.2] [πόλει]"),
        ('<supplied>τῇ<gap unit="line"/>πόλει</supplied>', "[τῇ]\n---\n[πόλει]"),
        ('ἔτη<num value="3">γ</num>ʹ, μῆνας <num>δ</num>καί', "ἔτη γʹ, μῆνας δ καί"),
        ('</ab><div type="edition"><ab>πόλις</ab></div><ab>', "πόλις"),
    ],
)
def test_convert_to_leiden_writes_element(content, expected):
    assert epidoc.convert_to_leiden(etree.fromstring(wrap_edition(content))) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<choice><reg>χαίρειν</reg><orig>χέριν</orig></choice>", [("χέριν", "χαίρειν", None)]),
        ("μν<choice><sic>π</sic><corr>ή</corr></choice>μης", [("μνπμης", "μνήμης", None)]),
        (
            '<app><rdg type="reg">υἱός</rdg><rdg type="orig">ὑός</rdg></app>',
            [("ὑός", "υἱός", None)],
        ),
        (
            "<choice><reg>ἐκ <choice><corr>τῆς</corr><sic>τς</sic></choice></reg>"
            "<orig>ἐ<choice><corr>τ</corr><sic>γ</sic></choice>ς</orig></choice>",
            [("ἐγς", "ἐκ", None), ("ἐγς", "τῆς", None)],
        ),
        ('<num value="45">μ<supplied>ε</supplied></num>', [("μ[ε]", "μεʹ", 45)]),
        ("<num>ιη</num>", [("ιη", "ιηʹ", 18)]),
        ("<num>Π</num>", [("Π", "Πʹ", None)]),
        ('<num value="1/8">η</num>', [("η", "ηʹ", None)]),
        (
            '<num value="3"><choice><reg>τρεῖς</reg><orig>τρῖς</orig></choice></num>',
            [("τρῖς", "τρεῖς", 3)],
        ),
        ('<choice><corr><num value="9">θ</num></corr><sic>ο</sic></choice>', [("ο", "θʹ", 9)]),
    ],
)
def test_epidoc_reader_applies_editor_readings(content, expected):
    assert [(t.surface, t.form, t.value) for t in tokenize_edition(content)] == expected


@pytest.mark.parametrize("tag", ["num", "ex", "choice"])
def test_epidoc_reader_limits_depth(tag):
    assert tokenize_edition(f"<{tag}>" * 120 + "α" + f"</{tag}>" * 120)
    with pytest.raises(LimitError, match="more than 128 deep"):
        tokenize_edition(f"<{tag}>" * 250 + "α" + f"</{tag}>" * 250)


def test_epidoc_reader_marks_restored_and_uncertain_letters():
    tokens = tokenize_edition(
        '<supplied>τῇ πό</supplied><lb break="no"/><unclear>λ</unclear>ει <w>ἡ</w><w>βουλή</w>'
    )
    assert [(t.form, t.restored, t.uncertain) for t in tokens] == [
        ("τῇ", (0, 1), ()),
        ("πόλει", (0, 1), (2,)),
        ("ἡ", (), ()),
        ("βουλή", (), ()),
    ]
