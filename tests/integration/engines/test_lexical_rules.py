"""Crasis, capitals and unknown names, with the bundled models."""

import pytest

from deltos_core.annotation_options import AnnotationOptions
from deltos_core.passage import Passage
from deltos_services import pipeline

TEXT = "χὠ Ζαρβῦκος λέγει τῷ παιδὶ Ἀνακλίθητι. κἀπὶ τοὔργον ἦλθον σὺν Ζαρβύκῳ."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("χὠ δοῦλος χἠ μήτηρ ἔφυγον", "καί ὁ δοῦλος καί ὁ μήτηρ φεύγω"),
        ("χὤπως μὴ τοὔνειδος λέξεις", "καί ὅπως μή ὁ ὄνειδος λέγω"),
        ("ἔλαβε θοἰμάτιον κἀξεδίωξεν", "λαμβάνω ὁ ἱμάτιον καί ἐκδιώκω"),
        ("ἦλθε κἀπʼ ἀγροῦ κἀπʼ οἶκον", "ἔρχομαι καί ἀπό ἀγρός καί ἐπί οἶκος"),
        ("ὦνδρες, οὔτʼ οἶδα οὔθʼ ὁρῶ", "ὦ ἀνήρ , οὐ τε οἶδα οὐ τε ὁράω"),
        ("εἶπε τῷ λίθῳ Κυλίσθητι", "λέγω|εἶπον ὁ λίθος κυλίνδω|κυλίω"),
        ("καὶ λέγει τῷ ξένῳ Κατακρήμνισον αὐτόν", "καί λέγω ὁ ξένος κατακρημνίζω αὐτός"),
        ("λέγει αὐτῷ Στέφανος Σιώπα", "λέγω αὐτός Στέφανος σιωπάω"),
        ("Ζαρβῖνος ἦλθε σὺν Ζαρβίνου παιδί", "Ζαρβῖνος ἔρχομαι σύν Ζαρβῖνος παῖς"),
    ],
)
def test_annotate_lemmatizes_crasis_capitals_and_names(local_client, text, expected):
    for token, lemmas in zip(local_client.annotate(text).tokens, expected.split(), strict=True):
        assert token.lemma in lemmas.split("|")


def test_annotate_tags_crasis_as_its_words_and_keeps_forms(local_client):
    tokens = local_client.annotate("ἔδωκε τἀνδρὶ τοὔλαιον").tokens
    assert [token.form for token in tokens] == ["ἔδωκε", "τ", "ἀνδρὶ", "τ", "οὔλαιον"]
    expected = local_client.annotate("ἔδωκε τῷ ἀνδρὶ τὸ ἔλαιον").tokens
    assert [(t.xpos, t.head) for t in tokens] == [(t.xpos, t.head) for t in expected]


def test_annotate_ranks_both_readings_of_ambiguous_crasis(local_client):
    token = local_client.annotate("ἦλθε κἀπῆλθε κἀπάγει", probabilities=True).tokens[-1]
    probabilities = dict(token.alternatives)
    assert 0.05 < probabilities["ἀπάγω"] < 0.95
    assert 0.05 < probabilities["ἐπάγω"] < 0.95
    assert sum(probabilities.values()) <= 1.001


def test_annotate_ignores_capital_of_verse(local_client):
    lines = ["τὸν δὲ γέροντα", "περίλυπον εἶδεν ἡ", "ἔρημος πόλις καὶ", "πόσοι ἦλθον"]
    verse, prose = (
        [(t.lemma, t.xpos) for t in local_client.annotate("\n".join(map(respell, lines))).tokens]
        for respell in (str.capitalize, str)
    )
    assert verse == prose


def test_annotate_passages_unifies_names_within_each_text_only(local_client):
    get_engine, options = local_client._transport.get_engine, AnnotationOptions("annotate")
    texts = ["ἔγραψε τῷ Ζαρβύκῳ.", "ὁ Ζαρβῦκος εἶδε τὸν Ζαρβῦκον."]
    alone, batched, joined = (
        pipeline.annotate_passages(get_engine, options, [*map(Passage, batch)])[0].tokens[2].lemma
        for batch in (texts[:1], texts, [" ".join(texts)])
    )
    assert alone == batched != joined == "Ζαρβῦκος"


def test_lexical_rules_agree_across_transports_and_operations(client, local_client):
    expected = local_client.annotate(TEXT, probabilities=True)
    assert client.annotate(TEXT, probabilities=True).sentences == expected.sentences
    relemmatized = client.lemmatize(expected)
    assert [(t.form, t.lemma, t.xpos) for t in relemmatized.tokens] == [
        (t.form, t.lemma, t.xpos) for t in expected.tokens
    ]
