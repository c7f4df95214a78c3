"""Written output is the same through every transport, worker processes and streaming."""

import pytest
from lxml import etree

from deltos_core.document import Document
from deltos_core.formats import writers
from support.format_samples import CORRECTED_CONLLU, TEI_P5
from support.processes import run_deltos
from support.texts import LONG, MIXED


def clear_predictions(text):
    rows = [line.split("\t") for line in text.split("\n")]
    return "\n".join("\t".join([*r[:2], *"______", *r[8:]] if r[0].isdigit() else r) for r in rows)


def test_annotate_keeps_all_unpredicted_conllu_fields(client):
    document = client.annotate(CORRECTED_CONLLU, format="conllu")
    assert clear_predictions(document.to_conllu()) == CORRECTED_CONLLU
    assert client.annotate(document).to_conllu() == document.to_conllu()
    token = document.tokens[2]
    assert (token.lemma, token.citation, token.restored) == ("μῆνις", "1.1", (0, 1))
    assert document.text == "δ’ἐγὼ μῆνιν, ἄειδε.\n"


@pytest.mark.parametrize("probabilities", [False, True])
def test_annotate_own_conllu_is_fixed_point(client, probabilities):
    text = f"{MIXED}\n\nΚΑΙ O ΔΗΜΟΣ.ἀλλ΄ οὐδ’  ἐγὼ [...] εἶδον."
    first = client.annotate(text, probabilities=probabilities).to_conllu()
    assert client.annotate(first, format="conllu", probabilities=probabilities).to_conllu() == first


def test_annotate_command_workers_keep_unpredicted_fields(tmp_path):
    (path := tmp_path / "long.conllu").write_text(CORRECTED_CONLLU * 1100)
    status, output, _ = run_deltos("annotate", path, "--threads", 2, "--model", "fast")
    assert status == 0
    assert clear_predictions(output).split("\n\n") == (CORRECTED_CONLLU * 1100).split("\n\n")


def test_annotate_keeps_unpredicted_agdt_attributes(client):
    treebank = (
        '<treebank><sentence id="27" span="a:b">'
        '<word id="1" form="λόγος" cite="urn:x:1" gloss="word|tale"/></sentence></treebank>'
    )
    document = client.annotate(treebank, format="agdt")
    (sentence,) = etree.fromstring(document.to_agdt().encode())
    assert (sentence.get("id"), sentence.get("sent_id"), sentence.get("span")) == ("1", "27", "a:b")
    assert (sentence[0].get("cite"), sentence[0].get("gloss")) == ("urn:x:1", "word|tale")
    assert "cite=urn:x:1|gloss=word\\ptale\n" in document.to_conllu()
    assert client.annotate(document.to_agdt(), format="agdt").to_agdt() == document.to_agdt()


def format_citations(document):
    return [
        " ".join(f"{t.form}@{t.citation}" for t in s if t.form.isalpha())
        for s in document.sentences
    ]


def test_annotate_reads_tei_text_with_citations(client):
    document = client.annotate(TEI_P5, format="tei")
    assert format_citations(document) == [
        "Κρίτων@None",
        "ΣΩ@43a",
        "τί@43a τηνικάδε@43a ἀφῖξαι@43a ὦ@43a Κρίτων@43a",
        "πάνυ@43a μὲν@43b οὖν@44",
    ]
    assert all(document.text[t.start : t.end] == t.surface for t in document.tokens)
    assert document.sentences[-1].metadata == {
        "document_id": "urn:cts:greekLit:x.y.z",
        "subdoc": "43a-44",
    }
    assert "\tRef=43b|TokenRange=" in document.to_conllu()
    assert client.annotate(document).sentences == document.sentences


@pytest.mark.parametrize("format", ["conllu", "agdt", "json"])
def test_writer_gives_same_output_for_chunks_and_whole_document(local_client, format):
    chunks = list(local_client.stream(LONG))
    assert "".join(writers.write_documents(chunks, format)) == "".join(
        writers.write_documents([Document.concatenate(chunks)], format)
    )
