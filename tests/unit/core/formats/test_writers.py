import json

import conllu
import pytest
from lxml import etree

from deltos_core.document import Document
from deltos_core.formats import writers
from support.format_samples import AGDT, read_document
from support.texts import MIXED


@pytest.mark.parametrize("format", ["conllu", "agdt"])
def test_writer_output_round_trips(local_client, format):
    document = local_client.annotate(MIXED + ' <b a="1">&amp;')

    if format == "agdt":  # Arethusa has no common gender.
        for token in document.tokens:
            token.xpos = token.xpos[:6] + token.xpos[6].replace("c", "-") + token.xpos[7:]

    def get_analysis(d):
        return [[(t.form, t.lemma, t.xpos, t.head, t.relation) for t in s] for s in d.sentences]

    assert get_analysis(
        read_document("".join(writers.write_documents([document], format)), format)
    ) == get_analysis(document)


def test_conllu_writer_output_parses_with_conllu_library(local_client):
    parsed = conllu.parse(local_client.annotate(MIXED).to_conllu())
    first = parsed[0]
    assert first.metadata == {"sent_id": "1", "text": "κἀγὼ οὐδὲ τὴν βο[υλ]ὴν εἶδον ἔτη ιβʹ."}
    assert [(t["id"], t["form"]) for t in first[:3]] == [
        ((1, "-", 2), "κἀγὼ"),
        (1, "κ"),
        (2, "ἀγὼ"),
    ]
    assert first[7]["misc"] == {"Restored": "2,3", "TokenRange": "14:22"}
    assert all(sentence.to_tree() for sentence in parsed)


def test_agdt_writer_sets_attributes_required_by_arethusa(local_client):
    root = etree.fromstring(local_client.annotate(AGDT, format="agdt").to_agdt().encode())
    assert (root.get("format"), root.get("{http://www.w3.org/XML/1998/namespace}lang")) == (
        "aldt",
        "grc",
    )
    assert dict(root[0].attrib) == {
        "id": "1",
        "document_id": "urn:x",
        "subdoc": "1.2",
        "sent_id": "7",
    }
    assert all(
        {"id", "form", "lemma", "postag", "relation", "head"} <= set(w.attrib) for w in root[0]
    )
    assert (root[0][1].get("artificial"), root[0][1].get("insertion_id")) == ("elliptic", "0001e")


def test_agdt_writer_restricts_tags_to_arethusa_tag_set():
    document = read_document("σὺ γὰρ καλλίων")
    for token, tag in zip(document.tokens, ["p-s---cn-", "g--------", "a-s---mnc"], strict=True):
        token.xpos = tag
    root = etree.fromstring(document.to_agdt().encode())
    assert [word.get("postag") for word in root[0]] == ["p-s----n-", "d--------", "a-s---mnc"]


def test_json_writer_offsets_index_input_text(local_client):
    result = json.loads(local_client.annotate(MIXED, probabilities=True).to_json())
    tokens = [token for sentence in result["sentences"] for token in sentence["tokens"]]
    assert all(MIXED[t["start"] : t["end"]] == t["surface"] for t in tokens)
    assert [t["value"] for t in tokens if "value" in t] == [12]
    assert set(result["models"]) == {"parser", "lemmatizer"}


def test_writer_gives_valid_file_for_empty_document():
    assert Document().to_conllu() == ""
    assert json.loads(Document().to_json())["sentences"] == []
    assert len(etree.fromstring(Document().to_agdt().encode())) == 0
