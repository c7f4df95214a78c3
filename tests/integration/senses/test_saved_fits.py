import json
import lzma
import resource
from dataclasses import replace

import pytest

import deltos
from deltos_core.senses import snippet_table
from deltos_training.evaluation import senses
from support.sense_corpora import (
    EYE_SENTENCE,
    FORMAT_1_FIT_PATH,
    GIRL_SENTENCE,
    HEADER,
    find_eye_sense,
    make_snippet_rows,
    write_snippet_table,
)


def test_load_preserves_all_content_of_format_1(local_client):
    saved = deltos.SenseFit.load(FORMAT_1_FIT_PATH)
    assert json.loads(saved.to_json()) == json.loads(
        lzma.decompress(FORMAT_1_FIT_PATH.read_bytes())
    )
    assert len(saved.snippets) == 80
    assert local_client.disambiguate(saved, EYE_SENTENCE)[0].sense == find_eye_sense(saved)
    assert local_client.disambiguate(saved, GIRL_SENTENCE)[0].sense == 1 - find_eye_sense(saved)


@pytest.mark.parametrize("name", ["fit.json", "fit.json.xz"])
def test_save_keeps_previous_fit_when_write_fails(fit, tmp_path, name):
    fit.save(path := tmp_path / name)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            replace(fit, warnings=["new"]).save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert deltos.SenseFit.load(path) == fit
    assert list(tmp_path.iterdir()) == [path]


def test_save_replaces_only_empty_file_or_fit_of_same_lemma(fit, tmp_path):
    (path := tmp_path / "fit.json").touch()
    fit.save(path)
    (refit := replace(fit, warnings=["new"])).save(path)
    with pytest.raises(deltos.InputError, match="saved fit of κόρη, not of νόμος"):
        replace(fit, lemma="νόμος").save(path)
    assert deltos.SenseFit.load(path) == refit
    for content in ('{"lemma": "κόρη"}', "[1]", "notes", '{"format_version": 2}'):
        path.write_text(content)
        with pytest.raises(deltos.InputError, match="cannot be read as a saved fit"):
            fit.save(path)
        assert path.read_text() == content


def test_sense_paths_reject_urls(local_client, fit):
    url = "s3://texts/greek"
    for call in (
        lambda: local_client.fit_senses("κόρη", corpus=url),
        lambda: local_client.fit_senses("κόρη", snippets=url),
        lambda: fit.save(url),
        lambda: deltos.SenseFit.load(url),
    ):
        with pytest.raises(deltos.InputError, match=f"{url} is a URL"):
            call()


@pytest.mark.parametrize("is_format_1", [False, True])
def test_score_fit_rejects_other_table_with_same_ids(fit, tmp_path, is_format_1):
    fit = deltos.SenseFit.load(FORMAT_1_FIT_PATH) if is_format_1 else fit
    rows = list(make_snippet_rows())

    def compute_brier(records):
        path = write_snippet_table(tmp_path / "labelled.tsv", [HEADER, *records])
        return senses.score_fit(fit, snippet_table.read_snippet_table(path))["Brier"]

    assert compute_brier(rows[40::-1]) < 0.01
    renumbered = [[row[0], *other[1:]] for row, other in zip(rows, reversed(rows), strict=True)]
    with pytest.raises(deltos.InputError, match=r"row \d+: snippet 's\d+' has another text"):
        compute_brier(renumbered)
