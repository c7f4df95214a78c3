"""The bundled restorer."""

import math
import random
import unicodedata

import pytest

import deltos
from deltos_services.restorer import ranking
from deltos_services.restorer.beam_search import FillScore
from support.texts import DECREE, LETTER, RECEIPT

FORMULA = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"


def get_top_fills(restoration):
    return [gap.candidates[0].text for gap in restoration.gaps]


def test_restore_fills_formula_in_source_text(local_client):
    result = local_client.restore(FORMULA)
    (gap,) = result.gaps
    first = gap.candidates[0]
    assert FORMULA[gap.start : gap.end] == "[...]"
    assert (first.text, first.accented, first.words) == ("υλη", "υλῇ", "βο[υλῇ]")
    assert result.restored == "ἔδοξεν τῇ βο[υλῇ] καὶ τῷ δήμῳ"
    probabilities = [candidate.probability for candidate in gap.candidates]
    assert len({candidate.text for candidate in gap.candidates}) == 20
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0.9 < probabilities[0] <= sum(probabilities) <= 1


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("ἔδοξεν τῆι βο[....] καὶ τῶι δή[...]", ["υληι", "μωι"]),
        ("Αὐτοκράτ[.8]αρος Τραιανοῦ", ["οροσ καισ"]),
        ("Αὐτοκράτορος [ca.7] Τραιανοῦ Ἁδριανοῦ", ["καισαροσ"]),
        ("Αὐτοκράτορος Καί[---]ιανοῦ Ἁδριανοῦ", ["σαροσ τρα"]),
        ("καλῶς π[..]ή[.]ε[..] γράψας μοι", ["οι", "σ", "ισ"]),
        ("ἀργυρίου δρα[...]\nς εἴκοσι καὶ ὀβολ[...]\nδύο", ["χμα", "ουσ "]),
    ],
)
def test_restore_fills_each_gap_notation(local_client, text, answers):
    assert get_top_fills(local_client.restore(text)) == answers


def test_restore_keeps_accent_and_line_break_across_gaps(local_client):
    assert (
        local_client.restore("ἔδοξεν τῆι βο[..-\n5 ..] καὶ").restored
        == "ἔδοξεν τῆι βο[υλ-\n5 ῆι] καὶ"
    )
    assert (
        local_client.restore("τηι βο[????] και", notation="ithaca").restored == "τηι βο[υλῆι] και"
    )


@pytest.mark.parametrize(
    ("text", "reading", "words"),
    [
        ("παρὰ Ζαβδοκράτ[...] γεωργοῦ", "ους", "Ζαβδοκράτ[ους]"),
        ("τῷ Δή[..] τῶν Ἀθηναίων", "μω", "Δή[μῳ]"),
        ("ΤΗΙ ΒΟ[....] ΚΑΙ", "υληι", "ΒΟ[υλῆι]"),
        ("ἐπὶ τῆς Ἀθή[..]---", "να", "Ἀθή[να]-"),
        ("---ρχοντ[..] καὶ", "ος", "-ρχοντ[ος]"),
        ("ὁ ϲτ̣ρ̣α-\n5 τηγ[.]ϲ ἦν", "ο", "ϲτ̣ρ̣ατηγ[ὸ]ϲ"),
        (unicodedata.normalize("NFD", "τῷ Ψενζαβδού[..] καὶ"), "θη", "Ψενζαβδού[θη]"),
        ("τοῦ Αὐρήλ[...] καὶ", "ιου", "Αὐρήλ[ιου]"),  # And not a second accent, from Αὐρηλίου.
        ("[..]θρωπός τις ἦν", "αν", "[ἄν]θρωπός"),
        ("τω δη[..] και", "μω", "δή[μῳ]"),
    ],
)
def test_restore_preserves_typed_letters(local_client, text, reading, words):
    assert local_client.restore(text, readings=[reading]).gaps[0].readings[0].words == words


def mock_search(monkeypatch, fill_probabilities):
    """Mock the search to return those `fill_probabilities` whose lengths match its gaps."""

    def propose_hypotheses(search, *_):
        lengths = [lacuna.length for lacuna in search.gap_group.lacunae]
        scores = {
            fills: FillScore(math.log(probability), -1)
            for fills, probability in fill_probabilities.items()
        }
        return [
            ranking.Hypothesis(fills, score, score, 0)
            for fills, score in scores.items()
            if list(map(len, fills)) == lengths
        ]

    monkeypatch.setattr(ranking.BidirectionalSearch, "propose_hypotheses", propose_hypotheses)


def test_restore_ranks_adjacent_gaps_jointly(local_client, monkeypatch):
    mock_search(monkeypatch, {("ου", "ου"): 0.35, ("ου", "ων"): 0.25, ("ον", "ον"): 0.4})
    result = local_client.restore("τ[..] θε[..] καὶ")
    assert result.restored == "τ[οῦ] θε[οῦ] καὶ"
    first, second, _ = result.gaps[1].candidates
    assert (first.text, second.text) == ("ου", "ον")
    assert first.probability < second.probability
    assert get_top_fills(local_client.restore("τ[..] θε[..] καὶ", top=1)) == ["ου", "ου"]


def test_restore_keeps_provisional_fill_from_previous_group(local_client, monkeypatch):
    mock_search(monkeypatch, {("αυτοκρατορο", "ου"): 1, ("ων",): 1})
    result = local_client.restore("[.11]ς θε[..] καὶ")
    assert [candidate.text for candidate in result.gaps[1].candidates] == ["ου", "ων"]


def test_restore_adds_no_space_at_text_edges(local_client):
    first, last = local_client.restore("[..]δρα ἀγαθὸν ἐτίμησεν ἡ βου[..]", top=100).gaps
    assert not any(candidate.text.startswith(" ") for candidate in first.candidates)
    assert not any(candidate.text.endswith(" ") for candidate in last.candidates)


def test_restore_counts_spaces_only_in_ithaca_notation(local_client):
    for text, notation, length in (
        ("καλῶς [.6]ας μοι", "leiden", lambda fill: len(fill.replace(" ", ""))),
        ("καλωσ ??????ασ μοι", "ithaca", len),
    ):
        candidates = local_client.restore(text, notation=notation, top=60).gaps[0].candidates
        assert {length(candidate.text) for candidate in candidates} == {6}
        assert any(" " in candidate.text for candidate in candidates)


def test_restore_copies_distant_name_through_cache(local_client):
    text = (
        f"{LETTER} {RECEIPT} " * 30
        + f"παρὰ Ζαβδοκράτους {RECEIPT} {LETTER} διὰ Ζαβ[.5]τους {RECEIPT}"
    )
    (gap,) = local_client.restore(text, saliency=True).gaps
    assert gap.candidates[0].text == "δοκρα"
    assert any(
        text[word.start : word.end] == "Ζαβδοκράτους" and word.weight > 1
        for word in gap.saliency.words
    )


def test_restore_scores_readings_without_changing_candidates(local_client):
    without_readings = local_client.restore(FORMULA).gaps[0]
    gap = local_client.restore(FORMULA, readings=["υλῇ", "ΡΕΑ", "ξψζ"]).gaps[0]
    assert gap.candidates == without_readings.candidates
    assert gap.readings[0] == gap.candidates[0]
    assert [reading.text for reading in gap.readings] == ["υλη", "ρεα", "ξψζ"]
    assert gap.readings[2].probability < 1e-4


@pytest.mark.parametrize(
    ("text", "reading"),
    [("ἔδοξεν τῇ βο[...]\nκαὶ τῷ δήμῳ", "υλῇ"), ("ἔδοξεν τῇ βουλῇ[...]τῷ δήμῳ", "καὶ")],
)
def test_restore_adds_word_breaks_to_readings(local_client, text, reading):
    (gap,) = local_client.restore(text, readings=[reading]).gaps
    assert gap.readings == gap.candidates[:1]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: (
            text.replace("ῆι", "ῇ")
            .replace("ῶι", "ῷ")
            .replace("ηι", "ῃ")
            .replace("ωι", "ῳ")
            .replace("ἧι", "ᾗ")
        ),
        lambda text: text.replace("σ", "ϲ").replace("ς", "ϲ").replace("ο", "ο\u0323"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "".join(
            c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)
        ).upper(),
        lambda text: text.replace("-\n5 ", "").replace("-\n", "").replace("\n", " "),
    ],
)
def test_results_are_invariant_to_orthography(local_client, respell):
    text = DECREE.replace("Ἀθηναίων", "Ἀθην[....]")

    def get_results(text):
        candidates = local_client.restore(text).gaps[0].candidates
        result = local_client.attribute(text)
        return [(c.text, c.probability) for c in candidates], result.date, result.places

    assert get_results(respell(text)) == get_results(text)


def test_saliency_top_words_outweigh_random_words(local_client):
    rng, salient_total, random_total = random.Random(0), 0, 0
    for text, answer in (
        (RECEIPT, "Τραιανοῦ"),
        (RECEIPT, "ἀργυρίου"),
        (LETTER, "ποιήσαις"),
        (LETTER, "ταχίστην"),
    ):
        gapped = text.replace(answer, f"[.{len(answer)}]")
        (gap,) = local_client.restore(gapped, saliency=True).gaps
        assert all(
            unicodedata.name(gapped[c.start]).startswith("GREEK") for c in gap.saliency.characters
        )

        def score_without(words, gapped=gapped, fill=gap.candidates[0].text):
            for word in sorted(words, key=lambda word: -word.start):
                gapped = gapped[: word.start] + "---" + gapped[word.end :]
            return local_client.restore(gapped, readings=[fill]).gaps[0].readings[0].probability

        salient_total += score_without(
            sorted(gap.saliency.words, key=lambda word: word.weight)[-2:]
        )
        random_total += score_without(rng.sample(gap.saliency.words, 2))
    assert salient_total < 0.7 * random_total


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("ἔδοξεν τῇ βο[υλῇ]", {}, deltos.InputError, "no gap"),
        ("ἔδοξεν τῇ βο???", {}, deltos.InputError, "in leiden notation"),
        ("", {}, deltos.InputError, "no Greek"),
        ("τῇ βο[... καὶ", {}, deltos.InputError, "line 1, column 6"),
        ("τῇ βο[.201]", {}, deltos.LimitError, "limit is 200"),
        ("τῇ βο[.] " * 1001, {}, deltos.LimitError, "1001 gaps"),
        (FORMULA, {"top": 0}, deltos.LimitError, "top is 0"),
        (FORMULA, {"kind": "coin"}, deltos.InputError, "unknown kind 'coin'"),
        (FORMULA, {"readings": ["υλῆι"]}, deltos.InputError, "length of 4, but its gap requires 3"),
        (FORMULA, {"readings": ["abc"]}, deltos.InputError, "Greek letters"),
        (
            FORMULA,
            {"readings": {1: ["υλη"]}},
            deltos.InputError,
            "out of range: the text has 1 gap",
        ),
        (7, {}, deltos.InputError, "pass a string"),
    ],
    ids=range(12),
)
def test_restore_rejects_invalid_input(client, text, options, error, message):
    with pytest.raises(error, match=message):
        client.restore(text, **options)


def test_restore_matches_across_transports(local_client, remote):
    text = RECEIPT.replace("Καίσαρος", "Κ[ca.6]").replace("μης", "[...]")
    options = {"kind": "papyrus", "top": 7, "readings": {1: ["μην"]}, "saliency": True}
    assert remote.restore(text, **options) == local_client.restore(text, **options)
    results = list(remote.restore_many([FORMULA, "no Greek", "καλῶς", FORMULA]))
    assert [type(result).__name__ for result in results[1:3]] == ["InputError"] * 2
    assert results[0] == results[3] == local_client.restore(FORMULA)


def test_restore_stops_at_timeout(client):
    with pytest.raises(deltos.DeadlineError):
        client.restore("καὶ τοῦ [---] " * 900, timeout=1)
    assert get_top_fills(client.restore(FORMULA, timeout=60)) == ["υλη"]
