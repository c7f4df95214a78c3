import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.tokenizer import tokenize
from deltos_services.lexical_rules.substitution import restore_forms, substitute_forms

FRAGMENTS = [*"κχτὦΚὮὠ.\n    ", "οὑ", "ἀγώ", "ναξ", "μός", "Λέγε", "ἀπʼ"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Φαίδιμος ἦλθεν", "φαίδιμος ἦλθεν"),
        ("Φαίδιμος εἶδε τὸν Φαίδιμον", "Φαίδιμος εἶδε τὸν Φαίδιμον"),
        ("Σωκράτης ἦλθεν", "Σωκράτης ἦλθεν"),
        ("εἶπε τῷ παιδὶ Τέκνον", "εἶπε τῷ παιδὶ τέκνον"),
        ("ἡ πόλις λέγεται Τέκνον", "ἡ πόλις λέγεται Τέκνον"),
        ("ὥς φησιν Ἄριστος", "ὥς φησιν Ἄριστος"),
        ("ΛΕΓΕΙ ΑΥΤΩ", "ΛΕΓΕΙ ΑΥΤΩ"),
        ("τὸ Κ ἄρα καὶ κ ἔτη", "τὸ Κ ἄρα καὶ κ ἔτη"),
        ("Κἀγὼ κἈθηναίους", "καὶ ἐγὼ καὶ Ἀθηναίους"),
    ],
)
def test_substitute_forms_replaces_only_crases_and_positional_capitals(text, expected):
    document = tokenize(text)
    substitute_forms(document)
    assert " ".join(token.form for token in document.tokens) == expected


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS)))
def test_restore_forms_undoes_substitution(parts):
    text = "".join(parts)
    document = tokenize(text)
    restore_forms(substitute_forms(document)[0])
    assert document == tokenize(text)
