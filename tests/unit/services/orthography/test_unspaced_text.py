import random
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core import tokenizer as rule_tokenizer
from deltos_core.passage import Passage
from deltos_core.text import greek
from deltos_core.text.tokenization import chunking
from deltos_services.documentary import notation
from deltos_services.orthography import word_model
from deltos_services.orthography.tokenizer import tokenize
from deltos_services.orthography.transcripts import segment_transcript
from support.texts import ANABASIS, ILIAD

HONORS = "ἐπαινέσαι τὸν στρατηγὸν καὶ στεφανῶσαι χρυσῷ στεφάνῳ"
CAPITALS = "ΕΠΑΙΝΕΣΑΙ ΤΟΝ ΣΤΡΑΤΗΓΟΝ ΚΑΙ ΣΤΕΦΑΝΩΣΑΙ ΧΡΥΣΩΙ ΣΤΕΦΑΝΩΙ"


def list_surfaces(text, notation="text"):
    return [token.surface for token in tokenize(text, notation).tokens]


def join_forms(text, notation="text"):
    return " ".join(token.form for token in tokenize(text, notation).tokens)


@pytest.mark.parametrize(
    "spaced",
    [
        CAPITALS,
        CAPITALS.replace("Σ", "Ϲ"),
        CAPITALS.lower(),
        greek.strip_marks(HONORS).upper(),
        HONORS,
        unicodedata.normalize("NFD", HONORS),
        "ΓΝΩΘΙ ΣΑΥΤΟΝ",
        "ΕΠΑΙΝΕΣ[ΑΙ ΤΟΝ] ΣΤΡΑΤΗ̣Γ̣ΟΝ [ΚΑΙ] ΣΤΕΦ{Φ}ΑΝΩΣΑΙ ⟨Χ⟩ΡΥΣΩΙ ΣΤΕΦΑΝΩΙ",
    ],
)
def test_tokenize_recovers_removed_spaces(spaced):
    assert list_surfaces(spaced.replace(" ", "")) == spaced.split()


@pytest.mark.parametrize(
    ("unspaced", "expected"),
    [
        ("ἔστιδὲταῦτα", "ἔστι δὲ ταῦτα"),
        ("εἶπεντάδεπρὸςαὐτόν", "εἶπεν τάδε πρὸς αὐτόν"),
        ("εἶπεντὰδὲπρὸςαὐτόν", "εἶπεν τὰ δὲ πρὸς αὐτόν"),
    ],
)
def test_tokenize_follows_accents(unspaced, expected):
    assert join_forms(unspaced) == expected


@pytest.mark.parametrize("line_length", [7, 11, 26])
@pytest.mark.parametrize("line_format", ["{1}\n", "{0} {1}\r\n", "{0}. {1}\n"])
def test_tokenize_joins_words_across_stoichedon_lines(line_length, line_format):
    letters = CAPITALS.replace(" ", "")
    text = "".join(
        line_format.format(number, letters[start : start + line_length])
        for number, start in enumerate(range(0, len(letters), line_length), 1)
    )
    document = tokenize(text, "leiden")
    assert [token.form for token in document.tokens] == CAPITALS.split()
    rows = [line.split("\t") for line in document.to_conllu().splitlines() if "\t" in line]
    assert [row[1] for row in rows] == CAPITALS.split()


def test_tokenize_keeps_gaps_and_marks_restored_letters():
    tokens = tokenize("ΕΠΑΙΝΕΣΑΙΤΟΝΣΤΡΑΤ[ΗΓΟΝΚ]ΑΙΣΤΕΦ[- - -]ΣΩΙΣΤΕΦΑΝΩΙ", "leiden").tokens
    assert [(token.form, token.restored) for token in tokens[2:]] == [
        ("ΣΤΡΑΤΗΓΟΝ", (5, 6, 7, 8)),
        ("ΚΑΙ", (0,)),
        ("ΣΤΕΦ", ()),
        ("[- - -]", ()),
        ("ΣΩΙ", ()),
        ("ΣΤΕΦΑΝΩΙ", ()),
    ]


def test_tokenize_supplies_apostrophe_of_elided_word():
    text = "ΑΛΛΕΚΕΙΝΟΣΗΛΘΕΜΕΤΑΥΤΟΥ"
    assert join_forms(text) == "ΑΛΛʼ ΕΚΕΙΝΟΣ ΗΛΘΕ ΜΕΤʼ ΑΥΤΟΥ"
    assert list_surfaces(text) == ["ΑΛΛ", "ΕΚΕΙΝΟΣ", "ΗΛΘΕ", "ΜΕΤ", "ΑΥΤΟΥ"]


def test_tokenize_segments_only_long_run_of_spaced_text():
    text = "ἐπὶ τοῦ λίθου γέγραπται ΕΠΑΙΝΕΣΑΙΤΟΝΣΤΡΑΤΗΓΟΝ καὶτὰ λοιπά"
    assert list_surfaces(text)[4:] == ["ΕΠΑΙΝΕΣΑΙ", "ΤΟΝ", "ΣΤΡΑΤΗΓΟΝ", "καὶτὰ", "λοιπά"]


def test_tokenize_segments_short_line_with_label_in_unspaced_text():
    text = f"ΣΩ. {CAPITALS.replace(' ', '')};\nΚΡ. ΠΑΝΥΜΕΝΟΥΝ."
    assert list_surfaces(text)[-4:] == ["ΠΑΝΥ", "ΜΕΝ", "ΟΥΝ", "."]


def test_tokenize_segments_capitals_after_accented_words():
    assert join_forms("καὶ εἶπεν.\nΕΠΑΙΝΕΣΑΙΤΟΝΣΤΡΑΤΗΓΟΝ") == "καὶ εἶπεν . ΕΠΑΙΝΕΣΑΙ ΤΟΝ ΣΤΡΑΤΗΓΟΝ"


def test_tokenize_reports_source_offset_in_warning():
    (warning,) = tokenize("ΕΠΑΙΝΕΣΑΙΤΟΝΣΤΡΑΤΗΓΟΝKΑΙΣΤΕΦΑΝΩΣΑΙ", offset=100).warnings
    assert warning.endswith("ΚΑΙ, at 121")


@pytest.mark.parametrize(
    "text",
    [
        "ΠΡΟΛΕΓΟΜΕΝΑ",
        "ΑΡΙΣΤΟΚΡΙΤΙΔΗΣ",
        "ΣΥΜΠΑΡΑΛΑΜΒΑΝΟΜΕΝΟΥΣ ΔΕ ΠΑΝΤΑΣ",
        "ὦ σπερμαγοραιολεκιθολαχανοπώλιδες",
        "ΣΩΚΡΑΤΗΣ\nΚΡΙΤΩΝ\nΕΥΘΥΔΗΜΟΣ\nΔΙΟΝΥΣΟΔΩΡΟΣ\nΚΛΕΙΝΙΑΣ\nΚΤΗΣΙΠΠΟΣ",
        f"ΠΕΡΙΤΟΥΤΩΝ\n\n{ANABASIS}",
        CAPITALS,
    ],
)
def test_tokenize_does_not_change_spaced_text(text):
    assert tokenize(text) == rule_tokenizer.tokenize(text)


def test_tokenize_loads_no_model_for_ordinary_text(monkeypatch):
    monkeypatch.delattr(word_model, "load_bundled_model")
    text = f"ΚΕΦΑΛΑΙΟΝ\n{ILIAD}\n{ANABASIS}"
    assert tokenize(text) == rule_tokenizer.tokenize(text)


@pytest.mark.parametrize("line_length", [28, 100_000])
def test_split_into_chunks_cuts_unspaced_text_between_words(line_length):
    words = random.Random(0).choices(CAPITALS.split(), k=12_000)
    letters = "".join(words)
    text = "\n".join(letters[i : i + line_length] for i in range(0, len(letters), line_length))
    *chunks, _ = chunking.split_into_chunks([text])
    assert len(chunks) >= 2
    assert all(chunk.replace("\n", "").endswith(tuple(CAPITALS.split())) for chunk in chunks)


_PARTS = [*CAPITALS.split(), *HONORS.split(), "δ", "hο", "το͂", "χσ", "Ϲ", "K", "ʹ", "\u0323"]
_SIGNS = ["[", "]", "[...]", "{", "}", "(", ")", "\n", "\n5 ", "-\n", "|", "’", ".", " ", "---"]


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(_PARTS * 2 + _SIGNS), max_size=20).map("".join),
    st.sampled_from(["text", "leiden"]),
)
def test_tokenize_covers_the_letters_with_exact_offsets(text, notation):
    def list_letter_offsets(tokens):
        offsets = {offset for token in tokens for offset in range(token.start, token.end)}
        return sorted(offset for offset in offsets if greek.is_greek(text[offset - 7]))

    passage = Passage(text, notation, offset=7, partial=True)
    tokens = passage.to_document(tokenize).tokens
    assert all(t.form and text[t.start - 7 : t.end - 7] == t.surface != "" for t in tokens)
    assert all(a.end <= b.start or a.start == b.start for a, b in pairwise(tokens))
    assert list_letter_offsets(tokens) == list_letter_offsets(passage.to_document().tokens)


def test_segment_transcript_adds_word_breaks_with_source_offsets():
    source = "ΕΠΑΙΝΕΣΑΙΤΟΝΣΤΡ\nΑΤΗΓΟΝΚΑΙΣΤΕΦ[.....]ΙΤΩΙΔΙΩΙΣΤΕΦΑΝΩΙ"
    text = segment_transcript(notation.parse_notation(source))
    assert text.symbols == "επαινεσαι τον στρατηγον και στεφ?ι τω ιδιωj στεφανωj"
    assert source[slice(*text.get_source_span(*text.words[2]))] == "ΣΤΡ\nΑΤΗΓΟΝ"
