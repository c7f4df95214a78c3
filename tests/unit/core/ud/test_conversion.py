"""The conversion rules on invented sentences, and its invariants on random trees."""

import copy
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from udtools.validator import Validator

from deltos_core.document import Confidence, Sentence, Token
from deltos_core.text import tagset
from deltos_core.ud import conversion
from support.treebanks import make_document, make_sentence

ANALYSES = {
    **{"ὁ": "l-s---mn- ὁ", "οἱ": "l-p---mn- ὁ", "τῷ": "l-s---md- ὁ"},
    **dict.fromkeys(("ναύτης", "δοῦλος", "Δίων"), "n-s---mn-"),
    **dict.fromkeys(("οἶνον", "σῖτον", "παῖδα"), "n-s---ma-"),
    **{"ἀγρῷ": "n-s---md-", "οἴκῳ": "n-s---md-", "ξένε": "n-s---mv-"},
    **dict.fromkeys(("σοφός", "καλός"), "a-s---mn-"),
    **dict.fromkeys(("φέρει", "μένει", "λέγει", "διδάσκει"), "v3spia---"),
    **{"μένειν": "v--pna---", "φέρων": "v-sppamn-", "ἐστί": "v3spia--- εἰμί"},
    **dict.fromkeys(("καί", "ὅτι", "εἰ"), "c--------"),
    **dict.fromkeys(("δέ", "οὐ", "λίαν"), "d--------"),
    **dict.fromkeys(("«", "»"), "u--------"),
    **{"ἐν": "r--------", "ὦ": "i--------", "[0]": tagset.ELLIPSIS_TAG},
}
# Each word is "form AGDT-head AGDT-relation UD-head UD-relation".
CASES = {
    "preposition": "μένει 0 PRED 0 root|ἐν 1 AuxP 4 case|τῷ 4 ATR 4 det|ἀγρῷ 2 OBJ 1 obl",
    "subordinator": "λέγει 0 PRED 0 root|ὅτι 1 AuxC 4 mark|οὐ 4 AuxZ 4 advmod|μένει 2 OBJ 1 ccomp",
    "adverbial clause": "εἰ 4 AuxC 2 mark|μένει 1 ADV 4 advcl|, 1 AuxX 2 punct|λέγει 0 PRED 0 root",
    "shared subject": "Δίων 3 SBJ 2 nsubj|μένει 3 PRED 0 root|καί 0 COORD 2 cc"
    "|λέγει 3 PRED 2 conj|. 3 AuxK 2 punct",
    "shared attribute": "καλός 3 ATR 2 nmod|ναύτης 3 SBJ 5 nsubj|καί 5 COORD 2 cc"
    "|δοῦλος 3 SBJ 2 conj|μένει 0 PRED 0 root",
    "coordinated prepositions": "μένει 0 PRED 0 root|ἐν 4 AuxP 3 case|ἀγρῷ 2 ADV 1 obl"
    "|καί 1 COORD 3 cc|ἐν 4 AuxP 6 case|οἴκῳ 5 ADV 3 conj",
    "members of different functions": "μένει 0 PRED 0 root|ἀγρῷ 3 ADV 1 obl|καί 1 COORD 2 cc"
    "|οἴκῳ 3 OBJ 2 conj",
    "comma as coordinator": "φέρει 0 PRED 0 root|οἶνον 3 OBJ_CO 1 obj|, 1 COORD 4 punct"
    "|σῖτον 3 OBJ_CO 2 conj",
    "apposition": "Δίων 2 SBJ 5 nsubj|, 5 APOS 4 punct|ὁ 4 ATR 4 det|ναύτης 2 SBJ 1 appos"
    "|μένει 0 PRED 0 root",
    "copula": "Δίων 3 SBJ 2 nsubj|σοφός 3 PNOM 0 root|ἐστί 0 PRED 2 cop|. 3 AuxK 2 punct",
    "existential": "ἐστί 0 PRED 0 root|ναύτης 1 SBJ 1 nsubj",
    "other linking verb": "σοφός 2 PNOM 2 xcomp|μένει 0 PRED 0 root",
    "elided copula": "Δίων 3 SBJ 2 nsubj|σοφός 3 PNOM 0 root|[0] 0 PRED 2 dep",
    "gapping": "Δίων 2 SBJ 2 nsubj|φέρει 5 PRED 0 root|οἶνον 2 OBJ 2 obj|δοῦλος 7 SBJ 2 conj"
    "|δέ 0 COORD 2 cc|σῖτον 7 OBJ 4 orphan|[0] 5 PRED 2 dep",
    "indirect object": "φέρει 0 PRED 0 root|οἶνον 1 OBJ 1 obj|οἴκῳ 1 OBJ 1 iobj",
    "two accusatives": "διδάσκει 0 PRED 0 root|παῖδα 1 OBJ 1 iobj|οἶνον 1 OBJ 1 obj",
    "open complement": "λέγει 0 PRED 0 root|μένειν 1 OBJ 1 xcomp",
    "infinitive with subject": "λέγει 0 PRED 0 root|παῖδα 3 SBJ 3 nsubj|μένειν 1 OBJ 1 ccomp",
    "participle": "φέρων 2 ADV 2 advcl|μένει 0 PRED 0 root",
    "modified adjective": "λίαν 2 ADV 2 advmod|σοφός 3 ATR 3 amod|ναύτης 0 ExD 0 root",
    "article as pronoun": "ὁ 3 SBJ 3 nsubj|δέ 3 AuxY 3 advmod|λέγει 0 PRED 0 root",
    "quoted vocative": "λέγει 0 PRED 0 root|, 1 AuxX 5 punct|« 1 AuxG 5 punct|ὦ 5 AuxZ 5 discourse"
    "|ξένε 1 ExD 1 vocative|» 1 AuxG 5 punct|Δίων 1 SBJ 1 nsubj",
}


def parse_case(case):
    rows = [word.split() for word in case.split("|")]
    sentence = make_sentence(*(" ".join([*r[:3], ANALYSES.get(r[0], "")]) for r in rows))
    return sentence, [(int(head), relation) for *_, head, relation in rows]


def get_arcs(sentence):
    return [(token.head, token.relation) for token in sentence]


def assert_single_root_tree(sentence):
    assert [t.relation for t in sentence if t.head == 0 or t.relation == "root"] == ["root"]
    children = [[] for _ in range(len(sentence) + 1)]
    for position, token in enumerate(sentence, 1):
        children[token.head].append(position)
    reached = [0]
    for position in reached:
        reached.extend(children[position])
    assert len(reached) == len(children)


@pytest.mark.parametrize("name", CASES)
def test_convert_sentence_applies_rule(name):
    sentence, expected = parse_case(CASES[name])
    assert get_arcs(conversion.convert_sentence(sentence)) == expected


def test_convert_sentence_derives_upos_from_ud_relation():
    sentence, _ = parse_case(CASES["copula"])
    assert (sentence[2].upos, conversion.convert_sentence(sentence)[2].upos) == ("VERB", "AUX")


def test_convert_sentence_removes_agdt_confidence():
    sentence, _ = parse_case(CASES["existential"])
    sentence[0].confidence = Confidence(0.9, 0.8, 0.7)
    assert conversion.convert_sentence(sentence)[0].confidence is None


def test_convert_sentence_keeps_ud_tree_and_unparsed_sentence():
    converted = conversion.convert_sentence(parse_case(CASES["copula"])[0])
    unparsed = Sentence([Token("ναύτης", "ναύτης")])
    assert conversion.convert_sentence(converted) is converted
    assert conversion.convert_sentence(unparsed) is unparsed


@st.composite
def generate_sentences(draw, missing_fields=()):
    """Generate any heads: with cycles, several roots or none, and missing or invalid values."""
    token_count = draw(st.integers(1, 9))
    rows = st.tuples(
        st.sampled_from([*ANALYSES, ",", "."]),
        st.integers(0, token_count + 1),
        st.sampled_from([*tagset.RELATIONS, "COORD", "PNOM", "XSEG"]),
    )
    sentence = make_sentence(
        *(
            f"{form} {head} {relation} {ANALYSES.get(form, '')}"
            for form, head, relation in draw(
                st.lists(rows, min_size=token_count, max_size=token_count)
            )
        )
    )
    if token_count > 1 and (field := draw(st.sampled_from([None, *missing_fields]))):
        setattr(draw(st.sampled_from(sentence.tokens)), field, None)
    return sentence


@given(generate_sentences(["head", "relation", "xpos"]))
def test_convert_sentence_returns_tree_for_any_heads(sentence):
    original = copy.deepcopy(sentence)
    converted = conversion.convert_sentence(sentence)
    assert sentence == original
    assert_single_root_tree(converted)
    words = conversion.remove_ellipsis_nodes(converted)
    assert [token.form for token in words] == [token.form for token in sentence if token.surface]
    if words:
        assert_single_root_tree(words)


@pytest.fixture(scope="module")
def validator():
    return Validator(lang="grc", level=3, output=None)


@given(generate_sentences())
def test_convert_sentence_passes_validator_level_3_for_any_heads(validator, sentence):
    output = make_document([sentence]).to_ud()
    assert validator.validate_file_handle(io.StringIO(output)).passed(), output


@pytest.mark.parametrize("relation", ["ATR", "AuxP", "COORD"])
@pytest.mark.parametrize("is_chain", [True, False])
def test_convert_sentence_handles_deep_and_wide_trees(relation, is_chain):
    rows = (
        (f"ναύτης {index if is_chain else min(index, 1)} {relation}", f", {index + 1} AuxX")
        for index in range(0, 5000, 2)
    )
    sentence = make_sentence(*(row for pair in rows for row in pair))
    assert_single_root_tree(conversion.convert_sentence(sentence))
