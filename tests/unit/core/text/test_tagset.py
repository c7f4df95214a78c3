import pytest

from deltos_core.text import tag_names, tagset


@pytest.mark.parametrize("tag", ["g--------", "d--------", "c--------"])
@pytest.mark.parametrize(("lemma", "upos"), [("δέ", "PART"), ("γάρ", "PART"), ("τε", "CCONJ")])
def test_get_upos_of_particle_ignores_tag(tag, lemma, upos):
    assert {tagset.get_upos(tag, lemma, relation) for relation in ("AuxY", "COORD")} == {upos}


def test_format_features_sorts_ud_values():
    expected = "Case=Gen|Gender=Fem|Number=Plur|Tense=Past|VerbForm=Part|Voice=Pass"
    assert tagset.format_features("v-pappfg-") == expected


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("v-sapamn-", "aorist active participle, masculine nominative singular"),
        ("v3ppie---", "present mediopassive indicative, 3rd person plural"),
        ("a-d---fgc", "comparative adjective, feminine genitive dual"),
        ("r--------", "preposition"),
        ("---------", ""),
        ("NOUN", ""),
    ],
)
def test_describe_tag_spells_out_tag(tag, expected):
    assert tag_names.describe_tag(tag) == expected
