"""Treebank input keeps every field that no model predicts."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.errors import InputError
from support.format_samples import CORRECTED_CONLLU, read_document

EMPTY_COLUMNS = "\t_" * 7


def test_json_includes_unpredicted_fields():
    (sentence,) = json.loads(read_document(CORRECTED_CONLLU, "conllu").to_json())["sentences"]
    assert sentence["comments"] == CORRECTED_CONLLU.splitlines()[:6]
    source = sentence["tokens"][2]["source"]
    assert (source["deps"], source["misc"][0]) == ("3.1:obj", "Gloss=wrath")
    assert [row[:3] for row in source["empty_nodes_after"]] == ["3.1", "3.2"]


def test_conllu_writer_applies_edited_metadata():
    document = read_document(CORRECTED_CONLLU, "conllu")
    document.sentences[0].metadata["sent_id"] = "b2"
    del document.sentences[0].metadata["note"]
    assert document.to_conllu().splitlines()[:3] == [
        "# sent_id = b2",
        "# newdoc id = poem",
        "# a remark",
    ]


def test_conllu_reader_keeps_trailing_comment_and_rejects_truncated_sentence():
    assert "# checked\n" in read_document(CORRECTED_CONLLU + "# checked\n", "conllu").to_conllu()
    with pytest.raises(InputError, match=r"line 18 .* no sentence"):
        read_document(CORRECTED_CONLLU + "# sent_id = a2\n", "conllu")


KEYS = st.sampled_from(["Ref", "Restored", "Value", "Gloss", "SpaceAfter", "TokenRange", "z"])
ENTRIES = st.builds("{}={}".format, KEYS, st.sampled_from(["No", "1", "0,1", ""]))


@given(st.lists(st.lists(ENTRIES, max_size=4), min_size=1, max_size=3))
def test_conllu_misc_round_trip_keeps_every_entry(entries_by_word):
    rows = (
        f"{i}\tκαί{EMPTY_COLUMNS}\t{'|'.join(e) or '_'}\n" for i, e in enumerate(entries_by_word, 1)
    )
    output = read_document("".join(rows), "conllu").to_conllu()
    for entries, row in zip(entries_by_word, output.splitlines()[2:-1], strict=True):
        assert set(entries) <= set(row.split("\t")[9].split("|"))
