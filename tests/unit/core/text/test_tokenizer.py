from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_core.passage import Passage
from deltos_core.text.tokenization import sentences
from deltos_core.text.tokenization.chunking import MAX_CHUNK_CHARACTERS, split_into_chunks
from deltos_core.tokenizer import tokenize
from support.texts import ANABASIS, LONG, format_tokenized


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ἔφαγον, ἔπιον.", "ἔφαγον , ἔπιον ."),
        ("ἴθι: τρέχε\u0387 μένε\u00b7 λέγε.", "ἴθι : | τρέχε · | μένε · | λέγε ."),
        ("ποῦ; πότε\u037e πῶς? νῦν.", "ποῦ ; | πότε ; | πῶς ? | νῦν ."),
        ("ἀλλά… οὔ... ναί.", "ἀλλά … οὔ ... ναί ."),
        ("εἶπε «χαῖρε.» ἀπῄει.", "εἶπε « χαῖρε . » | ἀπῄει ."),
        ('ἔφη· "ἴθι." ἀπῄει.', 'ἔφη · | " ἴθι . " | ἀπῄει .'),
        ("ἦλθε (τί γάρ;) ταχέως.", "ἦλθε ( τί γάρ ; ) ταχέως ."),
        ("Κρίτων\n\nτί λέγεις;", "Κρίτων | τί λέγεις ;"),
        ("Κρίτων\r\n\r\nτί\r\nλέγεις;", "Κρίτων | τί λέγεις ;"),
        ("‘ἴθι’ ἔφη—καὶ ἔδραμεν", "‘ ἴθι ’ ἔφη — καὶ ἔδραμεν"),
        ("'λέγε' εἶπεν", "' λέγε ' εἶπεν"),
        ("‘ἄλγε’ ἔθηκε’ ἔφη παρ’ ἡμῖν", "‘ ἄλγεʼ ἔθηκε ’ ἔφη παρʼ ἡμῖν"),
        ("‘ἐπ’ οἴκου’, ἔφη", "‘ ἐπʼ οἴκου ’ , ἔφη"),
        ("ἐπ’οἴκου ἢ 'γώ", "ἐπʼ οἴκου ἢ ʼγώ"),
        ("ἀλλ΄ ἐγώ", "ἀλλʼ ἐγώ"),
        ("μήτε μήτ’ οὐδὲ ΟΥΔΕ εἴτε", "μή τε μή τʼ οὐ δὲ ΟΥ ΔΕ εἴ τε"),
        ("ὥστε οὐδείς εἶτ’ εἴθ’ ὤφελε", "ὥστε οὐδείς εἶτʼ εἴθʼ ὤφελε"),
        ("κἀμοὶ τἀγαθά χὠ θοἰμάτιον καγω", "κ ἀμοὶ τ ἀγαθά χ ὠ θ οἰμάτιον κ αγω"),
        ("προὔργου καλοκἀγαθία ταῦτα τοὔνεκα", "προὔργου καλοκἀγαθία ταῦτα τοὔνεκα"),
        ("τοὺς πολί-\nτας καὶ ξέ- \r\n νους", "τοὺς πολίτας καὶ ξένους"),
        ("ἐπὶ ἄρχ(οντος) (ἴσως)", "ἐπὶ ἄρχοντος ( ἴσως )"),
        ("[τὸν δῆ]μον †κακῶς† <δὲ>", "τὸν δῆμον κακῶς δὲ"),
        ("τὸν [ . . . ] ἄνδρα [---].", "τὸν [ . . . ] ἄνδρα [---] ."),
        ("λόγος1 ἐν 3.14 καὶ 43a", "λόγος 1 ἐν 3.14 καὶ 43a"),
        ("λόγοςword", "λόγος word"),
        ("O ΛOΓOΣ KAI ΤΟ ΕΡΓΟΝ", "Ο ΛΟΓΟΣ ΚΑΙ ΤΟ ΕΡΓΟΝ"),
        ("codex A ἔχει", "codex A ἔχει"),
        ("\ufeffὁ\u00a0λόγος\u200b\tἦν", "ὁ λόγος ἦν"),
    ],
)
def test_tokenize_splits_plain_text(text, expected):
    assert format_tokenized(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 ἐπὶ ἄρ-\n  χοντος\n3 Νικίου", "ἐπὶ ἄρχοντος Νικίου"),
        ("τοῦ δή-\n10 μου", "τοῦ δήμου"),
        ("(ἔτους) δʹ Καίσ(αρος) vac. χαῖρε (?)", "ἔτους δʹ Καίσαρος χαῖρε"),
        ("ἀνέ|θηκεν | τῷ θεῷ", "ἀνέθηκεν τῷ θεῷ"),
        ("⟦Νέρωνος⟧ \\καὶ/ [ca. 7] τοῦ [.3]", "Νέρωνος καὶ [ca. 7] τοῦ [.3]"),
        ("στε[φα]-\n[νῶ]σαι", "στεφανῶσαι"),
        ("5 ἐπὶ ἄρχοντος\r\n6 Νικίου\r\n", "ἐπὶ ἄρχοντος Νικίου"),
    ],
)
def test_tokenize_splits_leiden_text(text, expected):
    assert format_tokenized(text, "leiden") == expected


def test_tokenize_marks_restored_and_uncertain_letters_across_words():
    tokens = tokenize("τῷ δή[μῳ κἀ]γὼ ⟨δὲ⟩ λ̣έγω̣").tokens
    assert [(t.form, t.restored, t.uncertain) for t in tokens] == [
        ("τῷ", (), ()),
        ("δήμῳ", (2, 3), ()),
        ("κ", (0,), ()),
        ("ἀγὼ", (0,), ()),
        ("δὲ", (0, 1), ()),
        ("λέγω", (), (0, 3)),
    ]


@pytest.mark.parametrize(
    ("numeral", "value"),
    [
        ("κε\u0374", 25),
        ("ρκ\u0384", 120),
        ("͵βφʹ", 2500),
        ("ϛʹ", 6),
        ("ιςʹ", 16),
        ("στʹ", 6),
        ("ΛΒʹ", 32),
        ("βιʹ", 12),
        ("ϡϟθʹ", 999),
        ("͵ε", 5000),
        ("ι̅β̅", 12),
        ("μ\u00b4", 40),
    ],
)
def test_tokenize_parses_numeral_value(numeral, value):
    (token,) = tokenize(numeral).tokens
    assert token.value == value


def test_tokenize_gives_crasis_words_same_span():
    tokens = tokenize("εἶπε κἀκεῖνος").tokens
    assert [(t.start, t.end, t.surface) for t in tokens[1:]] == [(5, 13, "κἀκεῖνος")] * 2


def test_tokenize_warns_of_latin_letters_and_missing_spaces():
    latin, unspaced = sorted(tokenize("Nικίας " + "αβγ" * 30).warnings)
    assert latin == "read the Latin N as Greek in Νικίας, at 0"
    assert "90 letters" in unspaced


@pytest.mark.parametrize("separator", [" ", ", "])
def test_tokenize_splits_long_sentence_without_losing_tokens(separator):
    words = [word.strip(",·.") for word in ANABASIS.split()] * 40
    document = tokenize(separator.join(words))
    limit = sentences.MAX_UNPUNCTUATED_TOKENS if separator == " " else sentences.MAX_TOKENS
    assert max(map(len, document.sentences)) <= limit
    assert [t.surface for t in document.tokens if t.surface != ","] == words


FRAGMENTS = [
    *"αεωσςκτἀὐῷΑΣϲoKz5 \n\r\t.,;·:'’‘ʼ᾽\"«()[]⟨⟩{}<>†|-—…ʹ͵?😀\u0301\u0313\u0323\u0345\u00ad\u200b\u1ffe",
    *("οὐδὲ", "κἀγώ", "λόγος", "-\n", "[...]", "\n\n", "ιβʹ"),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join) | st.text(max_size=30)


@given(TEXTS, st.sampled_from(["text", "leiden"]))
def test_tokenize_offsets_are_exact_and_cover_every_letter(text, notation):
    document = tokenize(text, notation)
    assert all(document.sentences)
    for token in document.tokens:
        assert token.form
        assert text[token.start : token.end] == token.surface != ""
    spans = list(dict.fromkeys((t.start, t.end) for t in document.tokens))
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    covered = {index for span in spans for index in range(*span)}
    skipped = {c for index, c in enumerate(text) if index not in covered and c.isalpha()}
    assert skipped <= (set("vacatsic") if notation == "leiden" else set())


@pytest.mark.parametrize("fragment_size", [1000, MAX_CHUNK_CHARACTERS + 1, len(LONG)])
def test_split_into_chunks_ignores_fragment_size(fragment_size):
    chunks = list(
        split_into_chunks(LONG[i : i + fragment_size] for i in range(0, len(LONG), fragment_size))
    )
    assert chunks == list(split_into_chunks([LONG]))
    assert "".join(chunks) == LONG
    assert len(chunks) > 2


@pytest.mark.parametrize(
    "text", [LONG, "τὸν [δῆμον. καὶ τὴν] βου-\nλήν· " * 3000], ids=["prose", "brackets"]
)
def test_chunking_changes_no_token(text):
    assert Passage(text).to_document().sentences == tokenize(text).sentences


@pytest.mark.parametrize("notation", ["text", "leiden"])
@pytest.mark.parametrize(
    "gap", ["[ca.5]", "[ca. 5]", "[c.5]", "[ca5]", "[circa 5]", "[3 or 4]", "[+/-5]"]
)
def test_tokenize_keeps_gap_as_one_token_next_to_letters(gap, notation):
    (sentence,) = tokenize(f"δεδ{gap} τοῖς {gap}ται", notation).sentences
    assert [token.surface for token in sentence] == ["δεδ", gap, "τοῖς", gap, "ται"]
