"""The bundled attributor."""

import random

import pytest

import deltos
from support.texts import ANABASIS, DECREE, ILIAD, LETTER, RECEIPT


@pytest.mark.parametrize(
    ("text", "years", "place"),
    [(RECEIPT, range(117, 139), "Karanis"), (LETTER, range(-265, -240), "Philadelphia")],
)
def test_attribute_predicts_papyrus_date_and_findspot(local_client, text, years, place):
    result = local_client.attribute(text)
    first, last = result.date.interval
    assert (result.kind, result.places[0].name, result.warnings) == ("papyrus", place, [])
    assert result.date.estimate in years
    assert first <= result.date.estimate <= last
    assert sum(decade.probability for decade in result.date.decades) == pytest.approx(1, abs=0.01)
    assert sum(d.probability for d in result.date.decades if first - 10 < d.start <= last) >= 0.79
    assert result.elsewhere + sum(place.probability for place in result.places) <= 1.001
    assert all(p.url.endswith(f"trismegistos.org/text/{p.id}") for p in result.parallels)
    assert abs(result.parallels[0].not_before - result.date.estimate) < 50


def test_attribute_gives_attic_decree_no_confident_wrong_region(local_client):
    result = local_client.attribute(DECREE, top=100)
    assert result.kind == "inscription"
    assert result.date.interval[0] - 50 < -337 < result.date.interval[1] + 50
    assert max(place.probability for place in result.places if place.name != "Attica") < 0.2
    assert all(place.latitude for place in result.places)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("χαῖρε Ζώσιμε", "only 11 letters"),
        (f"{ILIAD} {ANABASIS}", "unlike any"),
        ("ξψζξψζ", "unlike any"),
    ],
)
def test_attribute_warns_on_short_or_unfamiliar_text(local_client, text, warning):
    assert any(
        warning in message for message in local_client.attribute(text, saliency=True).warnings
    )


def test_attribute_respects_explicit_kind(local_client):
    result = local_client.attribute(RECEIPT, kind="inscription")
    assert all(place.latitude for place in result.places)
    assert all(parallel.id.endswith(".xml") for parallel in result.parallels)


@pytest.mark.parametrize("task", ["date", "place"])
def test_saliency_top_words_outweigh_random_words(local_client, task):
    rng, salient_total, random_total = random.Random(0), 0, 0
    for text in (RECEIPT, LETTER):
        baseline = local_client.attribute(text, saliency=True)
        saliency = baseline.date.saliency if task == "date" else baseline.place_saliency
        assert "".join(text[c.start : c.end] for c in saliency.characters) == "".join(
            filter(str.isalpha, text)
        )

        def score_without(words, text=text, baseline=baseline):
            for word in sorted(words, key=lambda word: -word.start):
                text = text[: word.start] + "---" + text[word.end :]
            result, (first, last) = local_client.attribute(text, top=100), baseline.date.interval
            if task == "date":
                return sum(
                    d.probability for d in result.date.decades if first - 10 < d.start <= last
                )
            return sum(p.probability for p in result.places if p.name == baseline.places[0].name)

        salient_total += score_without(sorted(saliency.words, key=lambda word: word.weight)[-3:])
        random_total += sum(score_without(rng.sample(saliency.words, 3)) for _ in range(10)) / 10
    assert salient_total < 0.8 * random_total


def test_attribute_matches_across_transports(local_client, remote):
    texts = [DECREE, "no Greek", "τῇ βο[", RECEIPT]
    local_results, remote_results = (
        list(c.attribute_many(texts, saliency=True, parallels=40)) for c in (local_client, remote)
    )
    assert local_results[::3] == remote_results[::3]
    assert [type(result) for result in remote_results[1:3]] == [deltos.InputError] * 2
    assert remote.attribute(LETTER, parallels=0) == local_client.attribute(LETTER, parallels=0)


def test_saliency_rejects_text_over_limit(local_client):
    assert local_client.attribute(RECEIPT * 400).places[0].name == "Karanis"
    with pytest.raises(deltos.LimitError, match="50000"):
        local_client.attribute(RECEIPT * 400, saliency=True)
