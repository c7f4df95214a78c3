"""The component in spaCy, which loads it through its entry point."""

import pickle
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import deltos
from deltos_core.ud import conversion
from support.processes import ROOT
from support.texts import ANABASIS, ILIAD, MIXED

IRREGULAR_WHITESPACE_TEXT = f"\ufeff \n{ILIAD}  \n\n\t{ANABASIS} ἀπ’\u00a0ἐμοῦ "


def create_pipeline(**config):
    import spacy  # A module-level import would add seconds to every worker's test collection.

    nlp = spacy.blank("grc")
    nlp.add_pipe("deltos", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return create_pipeline()


def make_doc(nlp, words, **annotation):
    from spacy.tokens import Doc

    return Doc(nlp.vocab, words, **annotation)


def get_doc_rows(doc):
    """Return the annotations in the format of `get_document_rows`."""
    sentences = [[t for t in sentence if t.pos_ != "SPACE"] for sentence in doc.sents]
    return [
        [
            (t.norm_, t.lemma_, t.tag_, t.pos_, t.morph.to_dict(), t.dep_, head)
            for t in words
            for head in [0 if t.head == t else words.index(t.head) + 1]
        ]
        for words in sentences
    ]


def get_document_rows(document):
    return [
        [(t.form, t.lemma, t.xpos, t.upos, t.feats, t.relation, t.head) for t in sentence]
        for sentence in document.sentences
    ]


@pytest.mark.parametrize(
    "text",
    [ILIAD, MIXED, IRREGULAR_WHITESPACE_TEXT, unicodedata.normalize("NFD", MIXED), "χαῖρε", ""],
)
def test_component_matches_annotate(nlp, local_client, text):
    doc = nlp(text)
    assert doc.text == text
    assert get_doc_rows(doc) == get_document_rows(local_client.annotate(text))
    assert all(doc.has_annotation(name, require_complete=True) for name in ("DEP", "LEMMA", "POS"))


def test_component_sets_speakers_and_requested_entities(nlp):
    text = "ΣΩ. ὁ Γάιος Μάριος ἦλθεν εἰς Κόρινθον."
    assert not nlp(text).ents
    doc = create_pipeline(model="fast", entities=True)(text)
    assert [(span.text, span.label_, span.kb_id_) for span in doc.ents] == [
        ("Γάιος Μάριος", "PER", ""),
        ("Κόρινθον", "LOC", "570182"),
    ]
    assert [(t._.is_speaker_label, t._.speaker) for t in doc[1:3]] == [(True, None), (False, "ΣΩ")]


def test_component_sets_ud_trees_on_request(local_client):
    expected = conversion.convert_document(local_client.annotate(MIXED))
    assert get_doc_rows(create_pipeline(scheme="ud")(MIXED)) == get_document_rows(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("κἀγὼ οὐδ’ ἀπ’ ἐμοῦ", ["κ", "ἀγὼ", "οὐ", "δ’", "ἀπ’", "ἐμοῦ"]),
        ("ου\u0313δε\u0300", ["ου\u0313", "δε\u0300"]),
        ("ΟΥ∆Ε τό,τε ἐπ\u0313αὐτόν", ["ΟΥ", "∆Ε", "τό,", "τε", "ἐπ\u0313", "αὐτόν"]),
        ("οὐ[δὲ] [μη]δὲ", ["οὐ", "[δὲ]", "[μη]", "δὲ"]),
        ("οὐ-\nδὲ  Kἀγώ\n", ["οὐ-\n", "δὲ", " ", "K", "ἀγώ", "\n"]),
    ],
)
def test_tokenizer_splits_shared_spans(nlp, text, words):
    assert [token.text for token in nlp.make_doc(text)] == words


TEXT_FRAGMENTS = [
    *"κουδεoK[]{}()|’᾿. \n-\u0313\u0301\u0323\u0345\u1fbe\u200b1",
    "οὐ",
    "δέ",
    "ἀγώ",
    "-\n",
]


@given(st.lists(st.sampled_from(TEXT_FRAGMENTS)).map("".join))
def test_tokenizer_preserves_text(nlp, text):
    assert nlp.make_doc(text).text == text


def test_pipe_keeps_order_and_bounds_read_ahead(nlp):
    texts = [ILIAD, "", " ", "no Greek", IRREGULAR_WHITESPACE_TEXT]
    docs = list(nlp.pipe(zip(texts, range(5), strict=True), as_tuples=True))
    assert [(doc.to_json(), n) for doc, n in docs] == [
        (nlp(text).to_json(), n) for n, text in enumerate(texts)
    ]
    assert [token.pos_ for token in docs[3][0]] == ["X", "X"]
    source = iter(["χαῖρε"] * 100_000)
    assert next(nlp.pipe(source))[0].lemma_ == "χαίρω"
    assert len(list(source)) > 90_000


def test_component_keeps_doc_tokens_and_sentences(nlp, local_client):
    first, second = ["οὐδὲ", "λέγει", "."], ["κἀγὼ", "ἀκούω"]
    words = [*first, "\n", *second]
    doc = make_doc(nlp, words)
    assert nlp(doc) is doc
    assert [token.text for token in doc] == words
    assert get_doc_rows(doc) == get_document_rows(local_client.annotate([first, second]))
    doc = nlp(make_doc(nlp, words, sent_starts=[True, False, False, False, False, True]))
    assert get_doc_rows(doc) == get_document_rows(
        local_client.annotate([[*first, second[0]], second[1:]])
    )


def test_component_tokenize_false_keeps_pipeline_tokenizer():
    assert [t.text for t in create_pipeline(tokenize=False, model="fast")("οὐδὲ λέγει")] == [
        "οὐδὲ",
        "λέγει",
    ]


def test_pipeline_round_trips_through_disk_and_pickle(tmp_path):
    import spacy

    nlp = create_pipeline(model="fast")
    nlp.to_disk(tmp_path / "saved")
    expected = get_document_rows(deltos.local("fast").annotate(MIXED))
    assert get_doc_rows(spacy.load(tmp_path / "saved")(MIXED)) == expected
    assert get_doc_rows(pickle.loads(pickle.dumps(nlp))(MIXED)) == expected
    assert spacy.load(tmp_path / "saved", exclude=["deltos"])("οὐδὲ")[0].text == "οὐ"


def test_component_with_server_matches_local(nlp, server, monkeypatch):
    monkeypatch.setenv("DELTOS_TOKEN", server.token)
    remote = create_pipeline(server=server.address)
    assert (
        remote(IRREGULAR_WHITESPACE_TEXT + MIXED).to_json()
        == nlp(IRREGULAR_WHITESPACE_TEXT + MIXED).to_json()
    )
    assert server.token not in remote.config.to_str()


def test_component_raises_deltos_errors(nlp):
    with pytest.raises(deltos.ModelError, match="no parser 'huge'"):
        create_pipeline(model="huge")
    with pytest.raises(deltos.LimitError, match="2001 tokens"):
        nlp(make_doc(nlp, ["καί"] * 2002, sent_starts=[True, True] + [False] * 2000))


def test_docs_example_runs(tmp_path, monkeypatch):
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/spacy.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(block, names := {})
    assert [token.lemma_ for token in names["doc"]][:2] == ["καί", "ἐγώ"]


@pytest.mark.parametrize("text", ["ΑΛΛΟΥΔΕΙΣΗΛΘΕΜΕΤ\nΑΥΤΟΥΕΙΣΤΗΝΠΟ\nΛΙΝ", "ὀδὲ hο δε͂μος ἐχσε͂λθεν"])
def test_component_reads_unspaced_and_old_attic_text_as_annotate_does(nlp, local_client, text):
    doc = nlp(text)
    assert doc.text == text
    assert get_doc_rows(doc) == get_document_rows(local_client.annotate(text))
