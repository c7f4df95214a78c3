"""Speaker labels and turns, in plain text and in TEI."""

import unicodedata
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.document import Document
from deltos_core.errors import InputError
from deltos_core.formats import conllu, readers
from deltos_core.grpc_codec import documents as codec
from deltos_core.passage import Passage
from deltos_core.rendered_chunks import PendingChunk, RenderedChunk
from deltos_core.senses.lemma_index import LemmaIndex
from deltos_core.senses.occurrences import find_occurrences
from deltos_core.speakers import SpeakerTurn, normalize_name

DIALOGUE = "ΣΩ. τί λέγεις;\nΚΡ. οὐδὲν λέγω."


def read_document(text, format=None):
    return Document.concatenate(p.to_document() for p in readers.read_passages(text, format))


def get_turns(document):
    """Return each run of tokens as its speaker, or "label", and its forms."""
    groups = groupby(document.tokens, lambda t: "label" if t.is_speaker_label else t.speaker)
    return [(key, " ".join(token.form for token in tokens)) for key, tokens in groups]


def get_speakers(text):
    return [key for key, _ in get_turns(read_document(text)) if key != "label"]


def make_tei(body, header=""):
    return f"<TEI><teiHeader>{header}</teiHeader><text><body>{body}</body></text></TEI>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ΣΩ. τί λέγεις;", ["ΣΩ"]),
        ("ΣΩ. τί λέγεις; ΚΡ. ΝΑΙ. ΣΩ. καλῶς.", ["ΣΩ", "ΚΡ", "ΣΩ"]),
        ("περὶ ψυχῆς\n\nΦΑΙΔ. τί λέγεις;\r\nΕΧ. οὐδέν.", [None, "ΦΑΙΔ", "ΕΧ"]),
        ("{ΧΟ.} τί λέγεις;\n{ΑΓΓΕΛΟΣ Β.} οὐδέν.", ["ΧΟ", "ΑΓΓΕΛΟΣ Β"]),
        ("Χο. τί λέγεις;\nΚρ. οὐδέν.", ["Χο", "Κρ"]),
        ("ΞΕ. τί λέγεις;\nΝΕ. ΣΩ. οὐδέν.", ["ΞΕ", "ΝΕ. ΣΩ"]),
        (unicodedata.normalize("NFD", "Ἴων: τί λέγεις;\nΧορός: οὐδέν."), ["Ἴων", "Χορός"]),
        ("ΙΩΝ\nτί λέγεις;\nΧΟΡΟΣ\nοὐδὲν λέγω.\n" * 2, ["ΙΩΝ", "ΧΟΡΟΣ"] * 2),
        ("Α. τί λέγεις;\nΒ. οὐδέν.\n" * 2, ["Α", "Β"] * 2),
    ],
)
def test_reader_detects_plain_text_labels(text, expected):
    assert get_speakers(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Α. περὶ ψυχῆς.\nΒ. περὶ νοῦ.\nΓ. περὶ ὕπνου.\n" * 2,
        "ΙΒ. ὁ δὲ βασιλεὺς ἀπῆλθεν.",
        "ΜΑΡΤΥΡΕΣ. ἀκούετε τούτων.\nΝΟΜΟΣ. ἐάν τις κλέψῃ.\n" * 2,
        "ἔστω εὐθεῖα ἡ\nΔΓ. καὶ ἤχθω ἡ\nΒΑ. λέγω ὅτι ἴση ἐστίν.",
        "Η ΒΟΥΛΗ ΕΤΙΜΗΣΕΝ.\nΖΗ. ΧΑΙΡΕ.",
        "τίς ἦλθεν; Σωκράτης. τίς ἀπῆλθεν; Κρίτων. καλῶς.",
        "Αὐρ. Δίων ἔγραψα.\nΦλ. Ἰωάννης μαρτυρῶ.",
    ],
)
def test_reader_ignores_headings_numbers_and_points(text):
    assert get_speakers(text) == [None]


def test_label_is_separate_sentence_after_interrupted_speech():
    document = read_document("ΣΩ. ἐγὼ μὲν οὖν—\nΚΡ. σίγα.")
    assert [len(sentence) for sentence in document.sentences] == [2, 4, 2, 2]


def test_speech_continues_across_chunks_on_client_and_server():
    text = DIALOGUE + " ὁ δὲ ἀνὴρ ἦλθεν." * 4500 + "\nΣΩ. καλῶς."
    messages = [codec.encode_passage(passage) for passage in readers.read_passages(text)]
    chunked = Document.concatenate(codec.decode_passage(m).to_document() for m in messages)
    assert len(messages) == 3
    assert [key for key, _ in get_turns(chunked)][1::2] == ["ΣΩ", "ΚΡ", "ΣΩ"]
    assert chunked == Passage(text).to_document()


def test_tei_reader_takes_speaker_from_who_or_label():
    header = '<person xml:id="ion"><persName>Ἴων</persName></person>'
    body = """<head>δρᾶμα</head><sp who="#ion"><speaker>ΙΩ.</speaker><l>τί λέγεις;</l>
    <stage>ἐξέρχεται</stage><l>λέγε.</l></sp><sp who="#c1"><speaker>Ἄγγελος Β</speaker><l>οὐδέν.</l></sp>
    <p><said who="#Κρίτων"><label>ΚΡ.</label> ναί.</said></p><p><said rend="merge">καλῶς.</said></p>
    <p><label>Νόμος</label> ἔφη <q who="#Σόλων">μηδὲν ἄγαν</q> ποτέ.</p>"""
    assert get_turns(read_document(make_tei(body, header), "tei")) == [
        (None, "δρᾶμα"),
        ("label", "ΙΩ ."),
        ("Ἴων", "τί λέγεις ;"),
        (None, "ἐξέρχεται"),
        ("Ἴων", "λέγε ."),
        ("label", "Ἄγγελος Β"),
        ("Ἄγγελος Β", "οὐδέν ."),
        ("label", "ΚΡ ."),
        ("Κρίτων", "ναί . καλῶς ."),
        (None, "Νόμος ἔφη"),
        ("Σόλων", "μηδὲν ἄγαν"),
        (None, "ποτέ ."),
    ]


def test_conllu_round_trips_speakers():
    output = read_document(DIALOGUE).to_conllu()
    assert "\tSpaceAfter=No|SpeakerLabel=Yes|TokenRange=0:2\n" in output
    assert "\tSpaceAfter=No|Speaker=ΣΩ|TokenRange=7:13\n" in output
    document = read_document(output, "conllu")
    assert get_turns(document) == get_turns(read_document(DIALOGUE))
    assert document.to_conllu() == output


def test_labels_are_not_counted_as_words(tmp_path):
    document = read_document(DIALOGUE)
    for token in document.tokens:
        token.lemma = token.form
    (tmp_path / "a.conllu").write_text(document.to_conllu())
    index = LemmaIndex.from_files([tmp_path / "a.conllu"])
    assert [index.spellings[i] for i in index.lemmas if i] == ["τί", "λέγεις", "οὐδὲν", "λέγω"]
    assert len(find_occurrences(document, "λέγω", 5)[0].words) == 1 + 3
    assert RenderedChunk.from_document(PendingChunk(0, Passage(), ()), document).token_count == 6


@pytest.mark.parametrize("turns", [[(3, 2, "")], [(0, 4, ""), (2, 2, "")], [(0, 99, "")]])
def test_passage_rejects_invalid_turns(turns):
    with pytest.raises(InputError, match="speaker turns"):
        Passage("τί λέγεις;", turns=list(map(SpeakerTurn._make, turns))).to_document()


@given(st.text("Σω |\t\n=.\u0338\u0301\x00[]", max_size=12))
def test_speaker_name_round_trips_through_conllu(name):
    document = Passage("λέγε", turns=[SpeakerTurn(0, 0, normalize_name(name))]).to_document()
    (sentence,) = conllu.read_sentences(document.to_conllu().splitlines())
    assert sentence[0].speaker == document.tokens[0].speaker


@given(st.lists(st.sampled_from(["ΣΩ.", "ΚΡ:", "ΝΕ.", "Ἴων", "λέγε", ";", " ", "\n", "{", "}"])))
def test_label_detection_keeps_every_token(fragments):
    text = "".join(fragments)
    detected, unlabelled = (Passage(text, partial=True, turns=t).to_document() for t in (None, ()))
    assert [(t.start, t.form) for t in detected.tokens] == [
        (t.start, t.form) for t in unlabelled.tokens
    ]
    assert all(len({t.is_speaker_label for t in s}) == 1 for s in detected.sentences)
