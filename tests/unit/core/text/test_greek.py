import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.text import greek


@pytest.mark.parametrize(
    ("surface", "form"),
    [
        ("λ\u1f79γος", "λόγος"),
        ("α\u0313\u0301ρτος", "ἄρτος"),
        ("α\u0301\u0313ρτος", "ἄρτος"),
        ("τω\u0302ν", "τῶν"),
        ("\u0313Αθῆναι", "Ἀθῆναι"),
        ("\u1ffeΕλλάς", "Ἑλλάς"),
        ("\u1fceΑρης", "Ἄρης"),
        ("\u1fbfΑισχύλος", "Αἰσχύλος"),
        ("\u1ffeΡόδος", "Ῥόδος"),
        ("’στι", "ʼστι"),
        *((f"ὑπ{mark}", "ὑπʼ") for mark in "'’ʼ᾽᾿\u0313"),
        ("πα\u1fe4", "παρʼ"),
        ("δ\u1f30", "διʼ"),
        ("τεύχ\u1f10", "τεύχεʼ"),
        ("μυρί\u0313", "μυρίʼ"),
        ("η\u0301\u0313", "ἤ"),
        ("ο\u1f50", "οὐ"),
        ("κο\u1f50", "κοὐ"),
        ("ϲοφόϲ", "σοφός"),
        ("Ϲόλων", "Σόλων"),
        ("λόγοσ", "λόγος"),
        ("προςφέρω", "προσφέρω"),
        ("ϑεὸς", "θεὸς"),
        ("\u00b5έγας", "μέγας"),
        ("νῑ́κη", "νίκη"),
        ("θάλᾰσσᾰ", "θάλασσα"),
        ("⟨ἄ⟩ρ̣χω[ν]", "ἄρχων"),
        ("πο{πο}λίτης", "πολίτης"),
        ("{καὶ}", "καὶ"),
        ("πολί-\r\n  της", "πολίτης"),
        ("πο\u00adλί\u200bτης", "πολίτης"),
        ("Mέν\u03c9v", "Μένων"),
        ("o\u0314", "ὁ"),
        ("\u0387", "·"),
        ("\u037e", ";"),
    ],
)
def test_normalize_form_gives_canonical_spelling(surface, form):
    assert greek.normalize_form(surface) == form


@pytest.mark.parametrize(
    ("form", "folded", "bare"),
    [
        ("Καλὸς", "καλός", "καλοσ"),
        ("ἄνθρωπός", "ἄνθρωπος", "ανθρωποσ"),
        ("σῶμά", "σῶμα", "σωμα"),
        ("τῆι", "τῇ", "τη"),
        ("ΛΟΓΩΙ", "λογῳ", "λογω"),
        ("Πηληϊάδεω", "πηληϊάδεω", "πηληιαδεω"),
    ],
)
def test_get_spellings_returns_folded_and_bare_form(form, folded, bare):
    assert greek.get_spellings(form) == (folded, bare)


@given(st.text("αἀἄᾳᾷεἑηῆιϊΐοόὸυὐωᾠρῥσςτκπΑἈΣΩ", min_size=1, max_size=9))
def test_normalize_form_is_idempotent_and_ignores_composition(word):
    form = greek.normalize_form(word)
    assert greek.normalize_form(unicodedata.normalize("NFD", word)) == form
    assert greek.normalize_form(form) == form


@given(st.text("αάὰἂἃᾳᾴᾷηὴῆἠἢἦιίὶϊΐῖἲωώὼῶὠὣὧῳῷοὸὃυὺὒεὲἓρῥσςΑἊΣΗΙΩ", max_size=5))
def test_get_spellings_shortcut_equals_general_rule(word):
    assert greek.get_spellings(word) == greek._compute_spellings(word)
