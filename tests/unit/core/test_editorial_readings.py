"""Applying an editor's readings to the tokens of a passage."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.editorial_readings import EditorialReading
from deltos_core.errors import InputError
from deltos_core.grpc_codec import documents
from deltos_core.passage import Passage


def make_passage(text, written, edited=None, value=None, offset=0):
    start = text.index(written)
    reading = EditorialReading(start, start + len(written), edited, value)
    return Passage(text, "leiden", offset=offset, readings=[reading])


@pytest.mark.parametrize(
    ("text", "written", "edited", "expected"),
    [
        ("γράψον εμυ", "εμυ", "ἐμοί", [("γράψον", "γράψον"), ("εμυ", "ἐμοί")]),
        ("τῆς πόλι-\nος", "ι-\nο", "εω", [("τῆς", "τῆς"), ("πόλι-\nος", "πόλεως")]),
        ("ἔδωκκεν", "κκ", "κ", [("ἔδωκκεν", "ἔδωκεν")]),
        ("λόγοςς", "ς", "", [("λόγοςς", "λόγος")]),
        ("τὸ τὸ", "τὸ", "", [("τὸ", "τὸ"), ("τὸ", "τὸ")]),
        ("τὸμ βομόν", "τὸμ βομόν", "τὸν βωμόν", [("τὸμ", "τὸν"), ("βομόν", "βωμόν")]),
        ("ἐστήλην", "ἐστήλην", "εἰς στήλην", [("ἐστήλην", "εἰς"), ("ἐστήλην", "στήλην")]),
        ("τὸν ἀδ ελφόν", "τὸν ἀδ ελφόν", "τὸν ἀδελφόν", [("τὸν", "τὸν"), ("ἀδ ελφόν", "ἀδελφόν")]),
        ("ἀδ. ελφόν", "ἀδ. ελφόν", "ἀδελφόν", [("ἀδ. ελφόν", "ἀδελφόν")]),
        ("ωδε", "ωδε", "οὐδὲ", [("ωδε", "οὐ"), ("ωδε", "δὲ")]),
        ("οὐδὲ", "οὐδὲ", "ὧδε", [("οὐδὲ", "ὧδε")]),
    ],
)
def test_reading_sets_form_and_keeps_surface(text, written, edited, expected):
    document = make_passage(text, written, edited, offset=7).to_document()
    assert [(token.surface, token.form) for token in document.tokens] == expected
    assert all(text[t.start - 7 : t.end - 7] == t.surface for t in document.tokens)


@pytest.mark.parametrize(
    ("written", "value", "expected"),
    [
        ("λε", 35, [("λεʹ", 35)]),
        ("ελρ", 135, [("ελρʹ", 135)]),
        ("εʹ", 5000, [("εʹ", 5000)]),
        ("δʹ", 0, [("δʹ", None)]),
        ("ἑπτά", 7, [("ἑπτά", 7)]),
        ("εἴκοσι πέντε", 25, [("εἴκοσι", 25), ("πέντε", None)]),
    ],
)
def test_reading_sets_numeral_value(written, value, expected):
    tokens = make_passage(f"μῆνας {written}", written, value=value).to_document().tokens
    assert [(token.form, token.value) for token in tokens[1:]] == expected


def test_reading_moves_letter_flags_to_edited_form():
    (token,) = make_passage("χ̣έρι[ν]", "χ̣έρι[ν]", "χαίρειν").to_document().tokens
    assert (token.form, token.uncertain, token.restored) == ("χαίρειν", (0,), (6,))


def test_split_into_chunks_keeps_each_reading_whole():
    text = "τὸμ. βομόν " * 7000
    readings = [EditorialReading(i, i + 10, "τὸν βωμόν") for i in range(0, len(text), 11)]
    chunks = Passage(text, "leiden", offset=5, readings=readings).split_into_chunks()
    assert len(chunks) == 3
    assert "".join(chunk.text for chunk in chunks) == text
    covered = [chunk.text[r.start : r.end] for chunk in chunks for r in chunk.readings]
    assert covered == ["τὸμ. βομόν"] * 7000


def test_codec_round_trips_readings():
    readings = [EditorialReading(0, 1, ""), EditorialReading(0, 2, value=0)]
    passage = Passage("κκ λ", "leiden", readings=[*readings, EditorialReading(3, 4, "μ", 40)])
    assert documents.decode_passage(documents.encode_passage(passage)) == passage


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ([(0, 9, "α")], "within the text"),
        ([(1, 1, "α")], "non-empty range"),
        ([(0, 1)], "neither a text nor a value"),
        ([(2, 3, "α"), (0, 1, None, 1)], "sort them"),
        ([(0, 2, "α"), (1, 3, "β")], "overlaps"),
        ([(0, 2, None, 1), (1, 3, None, 0)], "overlaps"),
        ([(0, 1, "α" * 2001)], "2000 characters"),
        ([(0, 1, None, 10**9)], "value is 1000000000"),
        ([(i, i + 1, "α " * 999) for i in range(3)], "shorten its readings"),
    ],
)
def test_passage_rejects_invalid_readings(readings, message):
    with pytest.raises(InputError, match=message):
        Passage("λόγος", readings=[EditorialReading(*r) for r in readings]).to_document()


def test_passage_rejects_readings_with_sentences():
    passage = make_passage("λόγος", "λ", "ν")
    passage.sentences = passage.to_document().sentences
    with pytest.raises(InputError, match="only to raw text"):
        passage.validate()


FRAGMENTS = st.lists(st.sampled_from(["κἀγώ", "λ", "ο̣", " ", ".", "[", "]", "-\n", "[.2]"]))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(FRAGMENTS.map("".join), st.data())
def test_readings_keep_spans_ordered_and_cover_written_tokens(text, data):
    offsets = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    readings = [
        EditorialReading(start, end, "".join(data.draw(FRAGMENTS)))
        for start, end in zip(offsets[::2], offsets[1::2], strict=False)
    ]
    tokens = Passage(text, "leiden", partial=True, readings=readings).to_document().tokens
    assert all(t.form and t.surface and text[t.start : t.end] == t.surface for t in tokens)
    assert all(index < len(t.form) for t in tokens for index in t.restored + t.uncertain)
    spans = list(dict.fromkeys((token.start, token.end) for token in tokens))
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    for written in Passage(text, "leiden", partial=True).to_document().tokens:
        assert any(start <= written.start and written.end <= end for start, end in spans)
