import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.text import greek
from deltos_core.text.tokenization.compounds import split_compound
from deltos_services.lexical_rules import crasis


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("κἀμέ", "καὶ ἐμέ"),
        ("κἀγαθός", "καὶ ἀγαθός"),
        ("κᾆτα", "καὶ εἶτα"),
        ("κᾀπὶ", "καὶ ἐπὶ"),
        ("κᾦνον", "καὶ οἶνον"),
        ("χὠ", "καὶ ὁ"),
        ("χἠμῖν", "καὶ ἡμῖν"),
        ("χὠνήρ", "καὶ ἀνήρ"),
        ("τοὖργον", "τὸ ἔργον"),
        ("τἀνδρί", "τῷ ἀνδρί"),
        ("τοὐρανοῦ", "τοῦ οὐρανοῦ"),
        ("τἄμʼ", "τὰ ἐμά"),
        ("τὠυτό", "τὸ αὐτό"),
        ("θἠμέρᾳ", "τῇ ἡμέρᾳ"),
        ("θοἰμάτιον", "τὸ ἱμάτιον"),
        ("τἄρα", "τοι ἄρα"),
        ("οὔτἂν", "οὔτοι ἂν"),
        ("ἐγᾦδʼ", "ἐγὼ οἶδʼ"),
        ("σοὐστί", "σοι ἐστί"),
        ("ὦνδρες", "ὦ ἄνδρες"),
        ("οὑμός", "ὁ ἐμός"),
        ("καγω", "καὶ εγω"),
        ("καν", "καὶ αν"),
    ],
)
def test_resolve_split_crasis_restores_both_words(form, expected):
    best = crasis.resolve_split_crasis(*split_compound(form))[0]
    assert f"{best.first} {best.second}" == expected


@pytest.mark.parametrize("form", ["οὔτʼ", "οὐδέ", "οὔθʼ", "μήτε"])
def test_resolve_split_crasis_ignores_conjunctions(form):
    assert crasis.resolve_split_crasis(*split_compound(form)) == ()


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("οὑπιχώριος", "ἐπιχώριος"),
        ("ὡδελφός", "ἀδελφός"),
        ("κἀξερημῶσαι", "ἐξερημῶσαι"),
        ("ὡς", None),
        ("ἡμέρα", None),
        ("ἁλεεῖς", None),
    ],
)
def test_resolve_whole_crasis_finds_second_word(form, expected):
    assert next((r.second for r in crasis.resolve_whole_crasis(form)), None) == expected


@pytest.mark.parametrize("form", ["τοὔνεκα", "ταὐτότης", "ταὧς", "προὔργου", "ἁνήρ", "θάτερον"])
def test_split_compound_keeps_single_word(form):
    assert split_compound(form) == (form,)


@settings(max_examples=200, derandomize=True)
@given(st.sampled_from(sorted(crasis.HEADS)), st.text("ἀἄἆᾆὠὦἠὐἰαουιπνςʼ", min_size=1, max_size=6))
def test_resolve_split_crasis_returns_sorted_distribution(head, tail):
    readings = crasis.resolve_split_crasis(head, greek.normalize_form(tail))
    probabilities = [reading.probability for reading in readings]
    assert probabilities == sorted(probabilities, reverse=True)
    assert not readings or sum(probabilities) == pytest.approx(1)
