import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.corpus import glaux, metadata
from deltos_core.formats import conllu, table
from deltos_core.text import tagset
from support.git_remotes import GLAUX_HEADER, make_glaux_xml
from support.treebanks import format_tokens


def convert_rows(rows, **options):
    xml = unicodedata.normalize("NFD", make_glaux_xml(rows, **options))
    text = glaux.convert_work(xml.encode()).decode()
    assert unicodedata.is_normalized("NFC", text)
    (sentence,) = conllu.read_sentences(text.splitlines())
    return sentence


def test_convert_work_joins_split_words():
    sentence = convert_rows(
        [
            "κα- 5 AuxY b-------- καί",
            "κἀκεῖνος 5 SBJ p-s---mn- ἐκεῖνος",
            "οὐ 5 AuxZ d--------",
            "-δὲ 3 MWE b-------- δέ",
            "E 0 PRED z--------",
            "σοφός 5 PNOM a-s---mn-",
            ". 0 AuxK",
        ]
    )
    assert sentence.metadata["text"] == "κἀκεῖνος οὐδὲ σοφός."
    assert format_tokens(sentence) == [
        *(
            "κ 7 AuxY",
            "ἀκεῖνος 7 SBJ",
            "οὐ 7 AuxZ",
            "δὲ 7 AuxZ",
            "σοφός 7 PNOM",
            ". 7 AuxK",
            "[0] 0 PRED",
        )
    ]
    assert (sentence[0].lemma, sentence[0].xpos) == ("καί", "c--------")


def test_convert_work_joins_an_aspirated_crasis():
    sentence = convert_rows(["το- 2 ATR l-s---na- ὁ", "θοἰμάτιον 0 ExD n-s---na- ἱμάτιον"])
    assert sentence.metadata["text"] == "θοἰμάτιον"
    assert [token.form for token in sentence] == ["θ", "οἰμάτιον"]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('div_book="2" div_chapter="2.4" div_section="2.4.1" animacy="human"', "2.4.1"),
        ('div_section="2.4" div_book="2"', "2.4"),
        ('line="3.15" div_book="3" div_strophe="3.ant.1"', "3.15"),
        ('div_stephanus_section="44a" div_stephanus_page="44"', "44a"),
        ('div_chapter="7" div_jebb_page="1.120"', "7"),
        ('div_page="12|13"', "12/13"),
        ('sense="man.n.01" line=""', None),
    ],
)
def test_convert_work_cites_the_finest_division(attributes, expected):
    sentence = convert_rows(["λόγος 0 ExD"], attributes=attributes)
    assert (sentence[0].citation, sentence.metadata.get("subdoc")) == (expected, expected)


def test_convert_work_keeps_the_speaker():
    xml = make_glaux_xml(["λόγος 0 ExD"], attributes='speaker="Κρέων"')
    assert "Speaker=Κρέων" in glaux.convert_work(xml.encode()).decode()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param(
            ["α 0 PRED", "β 1 SBJ", ", 0 AuxX", "γ 5 ATR", "δ 2 APOS"],
            ["α 0 PRED", "β 3 SBJ", ", 1 APOS", "γ 5 ATR", "δ 3 SBJ"],
            id="comma",
        ),
        pytest.param(
            ["α 0 PRED", "β 1 OBJ", "γ 2 APOS", "δ 3 APOS"],
            ["α 0 PRED", "β 5 OBJ", "γ 5 OBJ", "δ 5 OBJ", "[0] 1 APOS"],
            id="chain without a comma",
        ),
        pytest.param(
            ["α 0 PRED", "β 1 OBJ", ", 5 AuxX", "γ 5 APOS_CO", "καί 2 COORD", "δ 5 APOS_CO"],
            ["α 0 PRED", "β 3 OBJ", ", 1 APOS", "γ 5 OBJ", "καί 3 COORD", "δ 5 OBJ"],
            id="coordinated appositives",
        ),
        pytest.param(
            ["α 0 PRED", "β 3 SBJ_CO", "καί 1 COORD", "γ 3 SBJ_CO", "δ 3 APOS"],
            ["α 0 PRED", "β 3 SBJ", "καί 6 COORD", "γ 3 SBJ", "δ 6 SBJ", "[0] 1 APOS"],
            id="apposition to a coordination",
        ),
        pytest.param(
            ["α 0 PRED", "β 1 OBJ", "ὅτι 2 AuxC", "γ 3 APOS"],
            ["α 0 PRED", "β 5 OBJ", "ὅτι 5 AuxC", "γ 3 OBJ", "[0] 1 APOS"],
            id="clause",
        ),
        pytest.param(
            ["α 0 PRED", "β 3 SBJ_AP", "ἤ 1 APOS", "γ 3 SBJ_AP"],
            ["α 0 PRED", "β 3 SBJ", "ἤ 1 APOS", "γ 3 SBJ"],
            id="already the AGDT's",
        ),
    ],
)
def test_convert_work_rewrites_appositions(rows, expected):
    assert format_tokens(convert_rows(rows)) == expected


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["λόγος", ",", "E", "κα-", "κἀγώ", "-τε", "-"]),
            st.integers(0, 8),
            st.sampled_from(
                ["APOS", "APOS_CO", "AuxP", "AuxX", "CO", "COORD", "MWE", "SBJ", "GAP"]
            ),
        ),
        min_size=1,
        max_size=8,
    )
)
def test_convert_work_keeps_every_word_in_an_acyclic_tree(words):
    tokens = convert_rows([" ".join(map(str, word)) for word in words]).tokens
    assert sum(not t.is_ellipsis for t in tokens) == sum(form != "E" for form, *_ in words)
    assert sum(token.head == 0 for token in tokens) <= 1
    for token in tokens:
        assert token.relation in (None, *tagset.RELATIONS)
        ancestors = []
        while token.head:
            assert token.head not in ancestors
            ancestors.append(token.head)
            token = tokens[token.head - 1]


def test_convert_metadata_writes_a_corpus_table():
    content = f"{GLAUX_HEADER}0007-051a\t-100\t100\t=Auctor\tOpus\tBiography\tNA\n".encode()
    (row,) = table.read_table(io.BytesIO(glaux.convert_metadata(content))).rows.values()
    assert (row["file"], row["urn"]) == ("0007-051a.conllu", "urn:cts:greekLit:tlg0007.tlg051a")
    assert (row["author"], row["genre"], row["licence"]) == ("=Auctor", "Biography", "")
    assert metadata.parse_row_years(row) == [-100, 100]
