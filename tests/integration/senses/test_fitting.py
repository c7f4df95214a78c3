import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from lxml import html

import deltos
from support.sense_corpora import (
    EYE,
    EYE_SENTENCE,
    FAST_FIT_OPTIONS,
    GIRL,
    GIRL_SENTENCE,
    HEADER,
    find_eye_sense,
    make_snippet_rows,
    write_snippet_table,
)


def test_fit_senses_recovers_planted_senses_and_genres(fit):
    eye_sense = find_eye_sense(fit)
    for row, snippet in zip(make_snippet_rows(), fit.snippets, strict=True):
        assert snippet.id == row[0]
        assert snippet.probabilities[eye_sense] == pytest.approx(float(row[-1] == "eye"), abs=0.05)
    assert [period.snippets > 0 for period in fit.periods] == [True, True, False, True]
    assert (fit.likeliest_genre(eye_sense), fit.most_unusual_sense("Poetry")) == (
        "medicine",
        eye_sense,
    )
    assert fit.alike_genres()[0][2] < 0.4
    assert all(len(sense.passages) == 5 for sense in fit.senses)


def test_fit_senses_warns_of_sparse_sense_and_gives_fallback_words(local_client, tmp_path):
    path = write_snippet_table(tmp_path / "t.tsv", [HEADER, *make_snippet_rows(20)])
    result = local_client.fit_senses("κόρη", snippets=path, **FAST_FIT_OPTIONS | {"senses": 20})
    assert all(sense.words for sense in result.senses)
    assert len(result.senses[-1].words) == 3
    assert "of the 20 senses, so those that are shown are guesses" in result.warnings[-1]
    assert replace(result.senses[-1], words=[]).label == "no typical words"


def test_fit_senses_accepts_one_sense_as_numpy_integer(local_client, table_path):
    result = local_client.fit_senses("κόρη", snippets=table_path, senses=np.int64(1), iterations=40)
    assert (result.senses[0].share, result.warnings) == (1, [])
    assert json.loads(result.to_json())["settings"]["senses"] == 1


def test_fit_senses_selects_sense_count(local_client, table_path):
    result = local_client.fit_senses("κόρη", snippets=table_path, iterations=40)
    assert (len(result.senses), len(result.trials)) == (2, 8)


@pytest.mark.parametrize("model", ["default", "gasc", "scan", "gasc-independent"])
def test_remote_fit_streams_progress_and_equals_local_fit(remote, table_path, model, tmp_path):
    updates, options = [], {"snippets": table_path, "model": model, "seed": 3, **FAST_FIT_OPTIONS}
    with deltos.local(threads=1) as local:
        result = local.fit_senses("κόρη", **options)
        assert result != local.fit_senses("κόρη", **options | {"seed": 4})
        usages = local.disambiguate(result, f"{EYE_SENTENCE} {GIRL_SENTENCE}", genre="medicine")
    assert remote.fit_senses("κόρη", progress=updates.append, **options) == result
    assert [update.done for update in updates if update.stage == "sampling"] == [
        10,
        20,
        30,
        40,
        50,
        60,
    ]
    assert len(result.senses) == (4 if model == "gasc-independent" else 2)
    result.save(tmp_path / "fit.json")
    assert deltos.SenseFit.load(tmp_path / "fit.json") == result
    assert (
        remote.disambiguate(result, f"{EYE_SENTENCE} {GIRL_SENTENCE}", genre="medicine") == usages
    )
    assert result.senses[usages[0].sense].words[0].lemma in EYE


def test_remote_fit_does_not_block_disambiguation_and_can_be_cancelled(remote, fit, table_path):
    started, cancelled = threading.Event(), threading.Event()

    def on_progress(update):
        if update.stage == "sampling":
            started.set()
        if cancelled.is_set():
            raise InterruptedError

    options = {"snippets": table_path, "senses": 2, "iterations": 20_000, "progress": on_progress}
    with ThreadPoolExecutor(1) as pool:
        # More fits than the server's concurrency limit, so each must release its slot.
        for _ in range(6):
            started.clear()
            cancelled.clear()
            future = pool.submit(remote.fit_senses, "κόρη", **options)
            assert started.wait(120)
            assert remote.disambiguate(fit, EYE_SENTENCE)[0].sense == find_eye_sense(fit)
            cancelled.set()
            assert isinstance(future.exception(), InterruptedError)


def test_fit_senses_timeout_stops_worker_threads(local_client, table_path):
    with pytest.raises(deltos.DeadlineError):
        local_client.fit_senses("κόρη", snippets=table_path, senses=2, iterations=20_000, timeout=1)
    assert not [
        thread for thread in threading.enumerate() if thread.name.startswith("deltos-chain")
    ]


def test_fit_senses_rejects_invalid_table_with_cause(client, tmp_path):
    def get_error(records, **options):
        with pytest.raises(deltos.InputError) as caught:
            client.fit_senses(
                "κόρη",
                snippets=write_snippet_table(tmp_path / "t.tsv", records),
                **options,
            )
        return caught.value

    header, rows = HEADER, list(make_snippet_rows())
    assert "has 5 usable snippets" in str(get_error([header, *rows[:5]]))
    assert "has 0 usable" in str(get_error([header, *([*row[:3], "no Greek"] for row in rows)]))
    assert "no column 'context_lemmas'" in str(get_error([row[:3] for row in (header, *rows)]))
    assert "row 82: its snippet_id" in str(get_error([header, *rows, rows[0]]))
    assert "row 2: the time 'x'" in str(get_error([header, ["a", "x", "", "ὄψις"], *rows]))
    assert isinstance(get_error([header, ["a", "-350", "", "ὄψις"], *rows]), deltos.LimitError)
    dated_records = [[*header, "date"], *([*row, "(350)"] for row in rows)]
    assert "rows 2, 3, 4, 5, 6 and 75 more: the date '(350)'" in str(get_error(dated_records))
    assert isinstance(get_error([header, *rows], senses=21), deltos.LimitError)


@pytest.mark.parametrize("model", ["default", "gasc", "gasc-independent"])
@pytest.mark.parametrize("genre", ["prose", ""])
def test_fit_senses_accepts_one_period_and_at_most_one_genre(local_client, tmp_path, model, genre):
    records = [
        HEADER,
        *([row[0], "7", genre, row[3]] for row in make_snippet_rows()),
    ]
    result = local_client.fit_senses(
        "κόρη",
        snippets=write_snippet_table(tmp_path / "t.tsv", records),
        model=model,
        **FAST_FIT_OPTIONS,
    )
    assert [sense.overall.mean[0] for sense in result.senses] == pytest.approx([0.5, 0.5], abs=0.15)
    assert local_client.disambiguate(result, EYE_SENTENCE)[0].sense == find_eye_sense(result)
    assert html.fromstring(result.to_html()).xpath("//polyline")


def test_fit_senses_warns_of_unconverged_chains(local_client, tmp_path):
    """Three well-separated senses merge into two in three ways, so the posterior is multimodal."""
    groups = (
        GIRL[:5],
        EYE[:5],
        ["κίων", "ναός", "λίθος", "ἄγαλμα", "στήλη"],
    )
    rows = (
        [str(index), str(1 + (index % 3 == 0)), "", " ".join(groups[index % 3])]
        for index in range(90)
    )
    path = write_snippet_table(tmp_path / "t.tsv", [HEADER, *rows])
    result = local_client.fit_senses(
        "κόρη", snippets=path, model="scan", senses=2, chains=8, iterations=60
    )
    assert result.diagnostics.r_hat > 1.1
    assert "chains disagree" in result.warnings[0]


def test_disambiguate_extrapolates_to_unseen_words(client, fit):
    text = f"{GIRL_SENTENCE} {'καὶ ' * 7} ἡ κόρη φλεγμαίνει καὶ θεραπεύεται κολλυρίῳ ."
    girl_usage, eye_usage = client.disambiguate(fit, text)
    assert text[girl_usage.start : girl_usage.end] == "κόρην"
    assert (girl_usage.sense, eye_usage.sense) == (1 - find_eye_sense(fit), find_eye_sense(fit))
    (usage,) = client.disambiguate(fit, "ὁ κόρη ὁ ὀφθαλμός", lemmatized=True)
    assert usage.probabilities[find_eye_sense(fit)] > 0.8
    assert client.disambiguate(fit, "χαῖρε") == []
    with pytest.raises(deltos.InputError, match="medicine, poetry"):
        client.disambiguate(fit, EYE_SENTENCE, genre="comedy")
    with pytest.raises(deltos.InputError, match="not centuries"):
        client.disambiguate(fit, EYE_SENTENCE, date=-350)


def test_senses_returns_bundled_fit_for_any_spelling(client, local_client):
    assert len(client.fitted_lemmas()) == 50
    result = client.senses("κόσμος")
    assert result == local_client.senses("κόσμος")
    assert all(sense.passages for sense in result.senses)
    for word in ("κοσμος", "κόσμῳ", "ΚΟΣΜΟΣ", "kosmos"):
        assert client.senses(word).warnings[0] == f"{word} is taken as the lemma κόσμος"
    with pytest.raises(deltos.InputError, match="Similar lemmas: κόσμος"):
        client.senses("κόσσμοξ")
    (usage,) = client.disambiguate("κόσμος", "ὁ κόσμος ἐστὶ σύστημα ἐξ οὐρανοῦ καὶ γῆς καὶ ἀστέρων")
    assert {"οὐρανός", "γῆ"} & {word.lemma for word in result.senses[usage.sense].words}
