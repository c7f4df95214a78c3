"""Annotation of real-world Greek input with the bundled models."""

import unicodedata
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deltos
from deltos_core.text import signs
from support.texts import ANABASIS, ILIAD, MIXED


@pytest.fixture(scope="module", params=["default", "fast"])
def model_client(request):
    """An in-process client for each bundled parser."""
    return deltos.local(request.param)


def get_analyses(document):
    return [(t.form, t.lemma, t.xpos, t.head, t.relation) for t in document.tokens]


def is_tree(sentence):
    heads = [token.head for token in sentence]
    ancestors = heads
    for _ in heads:
        ancestors = [head and heads[head - 1] for head in ancestors]
    return heads.count(0) == 1 and not any(ancestors)


@pytest.mark.parametrize(
    ("text", "expected_lemmas"),
    [
        pytest.param("τοῦ ἀν\u1f73μου", "ὁ ἄνεμος", id="oxia"),
        pytest.param(
            "οἱ ναῦται ἦλθον εἰς τὴν π\u1f79λιν",
            "ὁ ναύτης ἔρχομαι εἰς ὁ πόλις",
            id="oxia in a sentence",
        ),
        pytest.param(unicodedata.normalize("NFD", "ἵππον μοι ἔδωκε"), "ἵππος ἐγώ δίδωμι", id="NFD"),
        pytest.param("τὸν \u0313Αχιλλέα", "ὁ Ἀχιλλεύς", id="breathing before the capital"),
        pytest.param("ἀγαθὸς στρατηγὸς ἦν", "ἀγαθός στρατηγός εἰμί", id="grave"),
        pytest.param("ἄνθρωπός τις ἔφυγεν", "ἄνθρωπος τις φεύγω", id="enclitic"),
        pytest.param("ὑπ’ ἀνάγκης οὐδ’ ἔφυγε", "ὑπό ἀνάγκη οὐ δέ φεύγω", id="elision"),
        pytest.param("μεθ’ ἡμῶν ἀφ’ ἵππων", "μετά ἐγώ ἀπό ἵππος", id="aspirated elision"),
        pytest.param("κατ\u0313 αὐτόν", "κατά αὐτός", id="combining apostrophe"),
        pytest.param("τοὔργον κἀγὼ οἶδα", "ὁ ἔργον καί ἐγώ οἶδα", id="crasis"),
        pytest.param("μήτε λέγε μήτε γράφε", "μή τε λέγω μή τε γράφω", id="compound conjunctions"),
        pytest.param(
            "ἔδοξεν τῷ δ[ήμ]ῳ καὶ ⟨τῇ⟩ †πόλει†", "δοκέω ὁ δῆμος καί ὁ πόλις", id="editorial signs"
        ),
        pytest.param("γ̣ρ̣άφειν", "γράφω", id="underdots"),
        pytest.param("τῆϲ γλώϲϲηϲ", "ὁ γλῶσσα", id="lunate sigma"),
        pytest.param("εδοξεν τηι βουληι", "δοκέω ὁ βουλή", id="unaccented, with adscript"),
        pytest.param("Η ΠΟΛΙΣ ΕΤΙΜΗΣΕΝ", "ὁ πόλις τιμάω", id="capitals"),
        pytest.param("τοὺς λακεδαιμονίους", "ὁ Λακεδαιμόνιος", id="name in lower case"),
        pytest.param("τοὺς στρατιώ-\nτας ἔπεμψεν", "ὁ στρατιώτης πέμπω", id="hyphenation"),
        pytest.param("Nικίας τὸν νoμον", "Νικίας ὁ νόμος", id="Latin look-alikes"),
        pytest.param("τὴν ἡμέρᾱν ἀπέλῐπον", "ὁ ἡμέρα ἀπολείπω", id="length marks"),
        pytest.param("τοὺς πολί- τας ἔπεμψεν", "ὁ πολίτης πέμπω", id="hyphen and space"),
        pytest.param("τοῦ κ̅υ̅ ι̅υ̅ χ̅υ̅", "ὁ κύριος Ἰησοῦς Χριστός", id="nomina sacra"),
        pytest.param("λέγε ὅ,τι βούλει", "λέγω ὅστις βούλομαι", id="hypodiastole"),
        pytest.param("ΣΩ. τί φῄς; ΚΡ. ΝΑΙ.", "ΣΩ . τίς φημί ; ΚΡ . ναί .", id="speakers"),
        pytest.param("τίνα ζητεῖς; ἄνδρα τινά", "τίς ζητέω ; ἀνήρ τις", id="interrogative"),
        pytest.param("Ὀδυσῆα προσέειπεν", "Ὀδυσσεύς προσεῖπον", id="aorist headword"),
        pytest.param("ἔδησε τὸν βοῦν", "δέω ὁ βοῦς", id="no homograph digit"),
    ],
)
def test_annotate_lemmatizes_spelling_variants(model_client, text, expected_lemmas):
    assert " ".join(token.lemma for token in model_client.annotate(text).tokens) == expected_lemmas


def test_annotate_gives_same_tree_with_critical_signs(model_client):
    def get_word_analyses(document):
        rows = []
        for sentence in document.sentences:
            heads = [sentence[t.head - 1].form if t.head else None for t in sentence]
            rows += [
                (t.form, t.lemma, t.xpos, head, t.relation)
                for t, head in zip(sentence, heads, strict=True)
                if t.form not in signs.CRITICAL_SIGNS
            ]
        return rows

    words = ANABASIS.split()
    templates = cycle(("⸀{}", "{}", "⸂{}", "{}⸃", "⸆ {}", "{}", "⸉{}⸊"))
    marked = " ".join(next(templates).format(word) for word in words)
    assert get_word_analyses(model_client.annotate(marked)) == get_word_analyses(
        model_client.annotate(ANABASIS)
    )


def test_lemmatize_keeps_form_of_x_tagged_capitals_only_for_speaker_label(local_client):
    rows = (f"1\t{form}\t_\t_\tx--------\t_\t_\t_\t_\t_\n\n" for form in ("ΣΩ", "ΣΩΚΡΑΤΗΣ"))
    tokens = local_client.lemmatize("".join(rows), format="conllu").tokens
    assert [token.lemma for token in tokens] == ["ΣΩ", "Σωκράτης"]


@pytest.mark.parametrize(
    ("form", "tag", "lemma"),
    [
        ("συγκατεπολέμησαν", "v3paia---", "συγκαταπολεμέω"),
        ("ἀντεπέπεμψαν", "v3paia---", "ἀντεπιπέμπω"),
        ("σκορδαλίζουσι", "v3ppia---", "σκορδαλίζω"),
        ("Ζαβδοκράτους", "n-s---mg-", "Ζαβδοκράτης"),
        ("σκινδαψικοῖς", "a-p---md-", "σκινδαψικός"),
    ],
)
def test_lemmatize_generates_lemma_for_oov_form(local_client, form, tag, lemma):
    document = deltos.Document(form, [deltos.Sentence([deltos.Token(form, form, xpos=tag)])])
    assert local_client.lemmatize(document).tokens[0].lemma == lemma


def test_lemmatize_disambiguates_by_input_tag(local_client):
    tokens = [deltos.Token("ἄρχων", "ἄρχων", xpos=tag) for tag in ("n-s---mn-", "v-sppamn-")]
    lemmatized = local_client.lemmatize(
        deltos.Document("", [deltos.Sentence(tokens)]), alternatives=3
    ).tokens
    assert [token.lemma for token in lemmatized] == ["ἄρχων", "ἄρχω"]
    for token in lemmatized:
        probabilities = [alternative.probability for alternative in token.alternatives]
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0.5 < sum(probabilities) <= 1.001
    assert tokens[0].lemma is None


def test_annotate_parses_simple_sentence(model_client):
    tokens = model_client.annotate("ὁ στρατηγὸς πέμπει τὸν ἄγγελον εἰς τὴν πόλιν.").tokens
    assert [t.head for t in tokens] == [2, 3, 0, 5, 3, 3, 8, 6, 3]
    assert [t.relation for t in tokens[:6]] == ["ATR", "SBJ", "PRED", "ATR", "OBJ", "AuxP"]
    assert [t.xpos for t in tokens[1:3]] == ["n-s---mn-", "v3spia---"]


def test_annotate_analyses_elided_word_with_retracted_accent(model_client):
    token = model_client.annotate("κάκ’ ἔργα πράττεις").tokens[0]
    assert (token.lemma, token.xpos) == ("κακός", "a-p---na-")


def test_annotate_tags_punctuation_numerals_and_foreign_words(model_client):
    document = model_client.annotate("ἔτη κε\u0374, ὥς φησι Cicero 12. Arma virumque cano.")
    assert [t.upos for t in document.tokens if t.form in ("κεʹ", ",", "Cicero", "12")] == [
        "NUM",
        "PUNCT",
        "X",
        "NUM",
    ]
    assert [t.feats for t in document.sentences[1].tokens[:3]] == [{"Foreign": "Yes"}] * 3


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.translate(
            str.maketrans("άέήίόύώ·", "\u1f71\u1f73\u1f75\u1f77\u1f79\u1f7b\u1f7d\u0387")
        ),
        lambda text: text.replace("σ", "ϲ").replace("ς", "ϲ"),
        lambda text: text.replace("ι", "ῐ").replace("α", "ᾱ"),
        *(lambda text, mark=mark: text.replace("’", mark) for mark in "'ʼ᾽᾿\u0313"),
    ],
)
def test_annotate_is_invariant_to_equivalent_spellings(local_client, respell):
    text = f"{ILIAD} μετ’ ἐμοῦ δι’ ἡμέρας. {ANABASIS}"
    document = local_client.annotate(respell(text))
    assert get_analyses(document) == get_analyses(local_client.annotate(text))
    assert all(respell(text)[t.start : t.end] == t.surface for t in document.tokens)


def test_annotate_parses_ellipsis_node_inside_sentence(local_client):
    words = ["ὁ", "βίος", "[0]", "βραχύς", "."]
    assert [(t.head, t.relation) for t in local_client.annotate([words]).tokens[1:4]] == [
        (3, "SBJ"),
        (0, "PRED"),
        (3, "PNOM"),
    ]


def test_annotate_result_is_independent_of_batch(model_client):
    text = f"{ANABASIS} {MIXED} {ILIAD} " * 20
    batched = model_client.annotate(text, probabilities=True).sentences
    for sentence in batched[:9]:
        unbatched = model_client.annotate(deltos.Document("", [sentence]), probabilities=True)
        assert unbatched.sentences == [sentence]


@settings(max_examples=100)
@given(
    st.lists(
        st.sampled_from([*ANABASIS.split(), *MIXED.split(), *"[]…'ʼ\u0301ϝᾳ͵", "[0]", "[--]"])
        | st.text("αβγἀῥΣςʼ-", min_size=1),
        max_size=25,
    )
)
def test_annotate_returns_valid_trees_for_any_input(local_client, words):
    for text in (" ".join([*words, "καί"]), [[*words, "καί"]]):
        document = local_client.annotate(text)
        assert all(map(is_tree, document.sentences))
        assert all(t.lemma and len(t.xpos) == 9 and t.relation for t in document.tokens)
