"""The tokenizer reads the variants of print, PDF and OCR, and leaves similar clean text alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltos_core.formats import readers, writers
from deltos_core.passage import Passage
from deltos_core.text import greek, signs
from deltos_core.text.tokenization import cleanup
from deltos_core.tokenizer import tokenize
from support.texts import ANABASIS, format_tokenized


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("τοὺς στρατη- γοὺς ἔπεμ- ψαν", "τοὺς στρατηγοὺς ἔπεμψαν"),
        ("ἡ πό\u2010 λις κα- τέ- λυσε", "ἡ πόλις κατέλυσε"),
        ("ὁ πο\u00ad λίτης καὶ ὁ ξέ¬\nνος", "ὁ πολίτης καὶ ὁ ξένος"),
        ("ΤΟΝ ΣΤΡΑ- ΤΗΓΟΝ", "ΤΟΝ ΣΤΡΑΤΗΓΟΝ"),
        ("αἱ δί- και", "αἱ δίκαι"),
        ("ἄγγε- λός τις", "ἄγγελός τις"),
        ("τοῖς ναύ–\nταις", "τοῖς ναύταις"),
        ("τοῦ δή-\n10. μου", "τοῦ δήμου"),
        ("ἔλεγε- πάντες ἤκουον", "ἔλεγε - πάντες ἤκουον"),
        ("ἔλεγε - ναί", "ἔλεγε - ναί"),
        ("εἶπέ μοι- τοῦτο", "εἶπέ μοι - τοῦτο"),
        ("ἐγώ γε–\nτοῦτο", "ἐγώ γε – τοῦτο"),
        ("λόγος- τε", "λόγος - τε"),
        ("προ- καὶ μετα- ἢ συν-", "προ - καὶ μετα - ἢ συν -"),
        ("τὸ ἀ- στερητικόν", "τὸ ἀ - στερητικόν"),
        ("τὸ συν- σημαίνει ὁμοῦ", "τὸ συν - σημαίνει ὁμοῦ"),
    ],
)
def test_tokenize_joins_only_divided_words(text, expected):
    assert format_tokenized(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("∆ηµήτριος ∑ωκράτει ∏λάτωνα", "Δημήτριος Σωκράτει Πλάτωνα"),
        ("ΟΥ∆Ε Τ\u2126Ν ΑΝ∆Ρ\u2126Ν", "ΟΥ ΔΕ ΤΩΝ ΑΝΔΡΩΝ"),
        ("λ\u043eγ\u043eς 𝜆ό𝛾𝜊ς", "λογος λόγος"),
        ("οὐκ ἔχω ὅ,τι εἴπω", "οὐκ ἔχω ὅττι εἴπω"),
        ("τό,τε ὕδωρ ὅ,τιπερ", "τό τε ὕδωρ ὅτιπερ"),
        ("τοῦτο,τι ὅ, τι", "τοῦτο , τι ὅ , τι"),
        ("τοῦ κ̅υ̅ ι̅η̅υ̅ Χ̅Ρ̅Υ̅", "τοῦ κυρίου Ἰησοῦ Χριστοῦ"),
        (
            "ὁ θ\u0304ϲ\u0304 τῷ π\u035eνι τοῦ π\ufe24ρ\ufe26ς\ufe25",
            "ὁ θεός τῷ πνεύματι τοῦ πατρός",
        ),
        ("θ¯ς¯ χ‾ς‾ ῑῡ τι¯μή", "θεός Χριστός Ἰησοῦ τιμή"),
        ("κ̅ε̅ βοήθει", "κύριε βοήθει"),
        ("ἐτῶν κ̅ε̅", "ἐτῶν κ̅ε̅"),
        ("τὸν ὗν ῡ̔́ν πρός", "τὸν ὗν ὕν πρός"),
    ],
)
def test_tokenize_normalizes_symbols_and_contractions(text, expected):
    assert format_tokenized(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("μετ \u0313 ἐμοῦ δ \u0313 ἦν", "μετʼ ἐμοῦ δʼ ἦν"),
        ("παρ ᾽ ἡμῖν οὐδ ’ ἐγώ κατ ' ὀλίγον", "παρʼ ἡμῖν οὐ δʼ ἐγώ κατʼ ὀλίγον"),
        ("ὑφ \u0313ἡμῶν τεύχε \u0313 ἔχων", "ὑφʼ ἡμῶν τεύχεʼ ἔχων"),
        ("τὸν \u0313 Ιωάννην", "τὸν Ἰωάννην"),
        ("ἐκ \u0313Αθηνῶν ἢ ’γώ", "ἐκ Ἀθηνῶν ἢ ʼγώ"),
        ("μετ\u0313ἐμοῦ παῤἡμῖν δἰαὐτοῦ οὐδ\u0313ἐγώ", "μετʼ ἐμοῦ παρʼ ἡμῖν διʼ αὐτοῦ οὐ δʼ ἐγώ"),
        ("Πύῤῥος ταὐτά προὔργου", "Πύῤῥος τ αὐτά προὔργου"),
        *((f"ὑπ{mark} ἐμοῦ", "ὑπʼ ἐμοῦ") for mark in "‘`´\u1ffd′\u02bd\u02be\uff07\u0315\u0301"),
        ("ἔφη ʽλέγε πάνταʼ καὶ ἐσίγα", "ἔφη ‘ λέγε πάντα ’ καὶ ἐσίγα"),
        ("ʻἴθι παρʼ ἐμέ.ʼ ἀπῄει.", "‘ ἴθι παρʼ ἐμέ . ’ | ἀπῄει ."),
        ("῾τίς εἶ;᾿ ἔφη", "‘ τίς εἶ ; ’ | ἔφη"),
        ("ʽΕλλὰς ἐπʼ οἴκου", "Ἑλλὰς ἐπʼ οἴκου"),
    ],
)
def test_tokenize_distinguishes_apostrophes_breathings_and_quotes(text, expected):
    assert format_tokenized(text) == expected


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *((f"ἐβίω ἔτη οβ{tick} καὶ μῆνας δ{tick}.", [72, 4]) for tick in "'’‘`ʼ᾽΄´\u1ffd′\u0374"),
        ("ἔτη μ' ἡμέρας ις'", [40, 16]),
        ("στάδια ,βφʹ καὶ ιβ\u0301", [2500, 12]),
        ("ἐν τῷ δ΄ ἔτει", [4]),
        ("διὰ τὸ γ΄ ἴσαι εἰσίν", [3]),
        ("τὰ β΄ καὶ δ΄ ἐστὶν ἄρτια", [2, 4]),
        ("κεφάλαιον μ΄ ἀρχή", [40]),
        ("ναῦς κ' πέμπει", [20]),
        ("οἱ δ΄ ἔφυγον", []),
        ("τί μ΄ ἐρωτᾷς;", []),
        ("δι΄ ἐμοῦ γ΄ ἔσται", []),
        ("σὺ δʹ εἶπας ἀλλʹ οὔ μʹ ἔπεισας", []),
        ("ὅ γ’ ἥρως μ’ εἶδε, σ’ ἐγώ", []),
        ("απ' αυτου τοδ' εστι", []),
        ("ἔφη ‘λέγε με’ καὶ τὸ ‘α’ γράφε", []),
    ],
)
def test_tokenize_distinguishes_numerals_from_elided_words(text, values):
    assert [token.value for token in tokenize(text).tokens if token.value] == values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Τ. Φλ. Ζήνων ἀνέθηκεν.", "Τ. Φλ. Ζήνων ἀνέθηκεν ."),
        ("τὸν Γ. Ἰούλιον καὶ Τιβ. Κλ. Νέρωνα", "τὸν Γ. Ἰούλιον καὶ Τιβ. Κλ. Νέρωνα"),
        ("ἐστεφάνωσε Λ. Μούμμιον", "ἐστεφάνωσε Λ. Μούμμιον"),
        ("τὸν Μ. Κάτωνα καὶ τὸν ἅγ. Παῦλον", "τὸν Μ. Κάτωνα καὶ τὸν ἅγ. Παῦλον"),
        ("ΕΤΙΜΗΣΕΝ Μ. ΑΥΡ. ΖΗΝΩΝΑ", "ΕΤΙΜΗΣΕΝ Μ. ΑΥΡ. ΖΗΝΩΝΑ"),
        ("τὸ ἐν ἀρχῇ κτλ. δηλοῖ τοῦτο.", "τὸ ἐν ἀρχῇ κτλ. δηλοῖ τοῦτο ."),
        ("ἵπποι κ.τ.λ., καὶ βόες κ.τ.λ. Ἦλθον.", "ἵπποι κ.τ.λ. , καὶ βόες κ.τ.λ . | Ἦλθον ."),
        ("ἵπποι κτλ. οἱ δὲ ἦλθον.", "ἵπποι κτλ . | οἱ δὲ ἦλθον ."),
        ("ὡς ἐν Ματθ. 5 καὶ κεφ. βʹ λέγει", "ὡς ἐν Ματθ. 5 καὶ κεφ. βʹ λέγει"),
        ("ΣΩ. Τί φῄς; Κλ. Οὐδέν.\nΑ. Ζεῦ.", "ΣΩ . | Τί φῄς ; | Κλ . | Οὐδέν . | Α . | Ζεῦ ."),
        ("πρὸς τὸ Γ. Κείσθω πάλιν.", "πρὸς τὸ Γ . | Κείσθω πάλιν ."),
        ("ἐγέννησε τὸν Σημ. καὶ ἀπέθανεν.", "ἐγέννησε τὸν Σημ . | καὶ ἀπέθανεν ."),
        ("υἱὸς Δαυίδ. Ἀβραὰμ ἦλθεν.", "υἱὸς Δαυίδ . | Ἀβραὰμ ἦλθεν ."),
        ("λέγε τι. Κρίτων ἥκει.", "λέγε τι . | Κρίτων ἥκει ."),
    ],
)
def test_tokenize_ends_no_sentence_at_abbreviation(text, expected):
    assert format_tokenized(text) == expected


@pytest.mark.parametrize(
    ("text", "notation", "sentence_count"),
    [
        ("Ζήνων ∙ τῇ μητρὶ ἀνέθηκεν", "leiden", 1),
        ("θεοῖς · Ζήνων · τῇ μητρί", "leiden", 1),
        ("ΘΕΟΙΣ·ΖΗΝΩΝ·ΜΗΤΡΙ·ΕΠΟΙΗΣΕΝ", "text", 1),
        ("Ζήνων • τῇ μητρὶ • ἀνέθηκεν", "text", 1),
        ("Ζήνων ⁝ τῇ μητρὶ ∶ ἀνέθηκεν", "text", 1),
        ("Ζήνων∙ τῇ∙ μητρὶ∙ ἀνέθηκεν", "leiden", 1),
        ("Ζήνων εἶπεν∙ ἐπαινέσαι αὐτόν", "leiden", 2),
        ("εἶπεν · ἐλθέ · καὶ ἦλθεν", "text", 3),
    ],
)
def test_tokenize_ends_no_sentence_at_interpunct(text, notation, sentence_count):
    assert len(tokenize(text, notation).sentences) == sentence_count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[τῆς(?)] [βουλῆς (?)] [καὶ?] (ἔτους?) τοῦ(sic) δήμου", "τῆς βουλῆς καὶ ἔτους τοῦ δήμου"),
        ("τῆς [???] καὶ [•••] τοῦ [···]", "τῆς [???] καὶ [•••] τοῦ [···]"),
        ("τῆς [βουλ.] καὶ [.ήμου] τοῦ [Ἀθ..]", "τῆς βουλ. καὶ [. ήμου τοῦ Ἀθ ..]"),
        ("τῇ μη[τρ -ca.?- ] καὶ [τῷ -ca.12-] υἱῷ", "τῇ μητρ -ca.?- ] καὶ τῷ -ca.12-] υἱῷ"),
        ("τοῦ ⟦[---]⟧ καὶ στρα[..]-\n[..]οῦ", "τοῦ ⟦[---]⟧ καὶ στρα [..] [..] οῦ"),
        ("[ἔδοξε τῇ βουλῇ.] Νικίας", "ἔδοξε τῇ βουλῇ . ] | Νικίας"),
        ("1) τῆς βου-\n2) λῆς\n3a. καὶ τοῦ δή–\n(4) μου\n5)εἶπε", "τῆς βουλῆς καὶ τοῦ δήμου εἶπε"),
    ],
)
def test_tokenize_reads_leiden_queries_gaps_and_line_labels(text, expected):
    assert format_tokenized(text, "leiden") == expected


def test_tokenize_aligns_restored_letters_with_expansion():
    (token,) = tokenize("θ̅[υ̅]").tokens
    assert (token.form, token.restored) == ("θεοῦ", (3,))


@pytest.mark.parametrize(
    "surface", ["πο- λίτης", "πο–\n λίτης", "πο-\n2) λίτης", "πο-\n<a. 2> λίτης"]
)
def test_join_lines_removes_word_division(surface):
    assert greek.join_lines(surface) == "πολίτης"


def test_conllu_keeps_contextual_forms():
    document = tokenize("ʽλέγεʼ, ὁ δ΄ ἔφη ∙ ἔτη κβ' ∙ θ̅ς̅ ∙ Μ. Αὐρ. Ζήνων", "leiden")
    conllu = "".join(writers.write_documents([document], "conllu"))
    (passage,) = readers.read_passages(conllu, "conllu")
    assert [t.form for t in passage.to_document().tokens] == [t.form for t in document.tokens]


def test_tokenize_assigns_signs_to_their_sentences():
    assert format_tokenized("⸂ἦλθε ταχύ.⸃ ⸀1εἶπε ⸆ τάδε. ⸉ἴθι νῦν⸊") == (
        "⸂ ἦλθε ταχύ . ⸃ | ⸀1 εἶπε ⸆ τάδε . | ⸉ ἴθι νῦν ⸊"
    )


@given(
    st.lists(st.tuples(st.integers(0, 119), st.sampled_from(signs.CRITICAL_SIGNS))), st.booleans()
)
@settings(max_examples=30, derandomize=True)
def test_tokenize_boundaries_ignore_signs(insertions, is_punctuated):
    words = [word if is_punctuated else word.strip(",.·") for word in ANABASIS.split() * 20][:120]
    expected = format_tokenized(" ".join(words))
    for index, sign in dict(insertions).items():
        words[index] = sign + words[index] if index % 2 else words[index] + sign
    forms = format_tokenized(" ".join(words)).split()
    assert " ".join(form for form in forms if form not in signs.CRITICAL_SIGNS) == expected


FRAGMENTS = [
    *" \n.,·∙;'’ʼʽ῾΄-–[]()?⸀⸃∆\u0313\u0305\u0301\u2060",
    *("δ", "μ", "κε", "ἀλλ", "ὅ", "τι", "τε", "Μ", "Αὐρ", "κ.τ.λ.", "ἐγώ", "βου", "λῆι", "θ̅ς̅"),
    *("ἔτη", "παῤ", "κἀγώ", "(?)", "2)", "<a. 1>", "\n\n", "- ", ". "),
]


@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join),
    st.sampled_from(["text", "leiden"]),
)
@settings(max_examples=400, derandomize=True)
def test_tokenize_keeps_offsets_and_greek_letters(text, notation):
    assert len(cleanup.clean_text(text, notation)) == len(text)
    document = tokenize(text, notation, 7)
    covered = set()
    for token in document.tokens:
        assert token.form
        assert text[token.start - 7 : token.end - 7] == token.surface != ""
        covered.update(range(token.start - 7, token.end - 7))
    assert all(index in covered for index, c in enumerate(text) if greek.is_greek(c))
    assert [t.start for t in document.tokens] == sorted(t.start for t in document.tokens)


@pytest.mark.parametrize(
    "unit",
    [
        "ἦλθε Μ. Αὐρ. Ζήνων κτλ. πρὸς τὸν βασι- λέα· ὁ δ΄ ἀνὴρ Τ. Φλ. Νέων ",
        "<hom. il. 1.1>\tμετ \u0313 ἐμοῦ ἦν.\n",
        "ʽλέγε. τί φῄς;ʼ ἔφη. ",
        "⸂ἦλθε ταχύ.⸃ ⸀εἶπε τάδε. ",
        "θεοῖς · Ζήνων · μητρί · ἐποίησε. ",
    ],
    ids=["abbreviations", "line tags", "quotes", "signs", "interpuncts"],
)
@pytest.mark.parametrize("shift", [0, 23])
def test_chunking_changes_no_variant(unit, shift):
    text = " " * shift + unit * (34_000 // len(unit))
    assert Passage(text).to_document().sentences == tokenize(text).sentences
