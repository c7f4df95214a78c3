import re
import shutil

import pytest
from lxml import html

import deltos
from deltos_core.senses.corpus import Corpus
from support.sense_corpora import (
    EYE_SENTENCE,
    FAST_FIT_OPTIONS,
    find_eye_sense,
)


def test_fit_senses_labels_period_of_undated_corpus(local_client, corpus):
    metadata_path = corpus / "metadata.tsv"
    metadata_path.write_text(re.sub(r"\d+ BC", "", metadata_path.read_text()))
    result = local_client.fit_senses("κόρη", corpus=corpus, **FAST_FIT_OPTIONS)
    assert [period.label for period in result.periods] == ["undated"]
    assert "undated" in html.fromstring(result.to_html()).xpath("//text/text()")


def test_fit_senses_reads_centuries_citations_and_genre_column(local_client, corpus):
    result = local_client.fit_senses("κόρης", corpus=corpus, by="Author", **FAST_FIT_OPTIONS)
    assert result.warnings[0] == "κόρης is taken as the lemma κόρη"
    assert [period.label for period in result.periods] == [
        f"{ordinal} c. BCE" for ordinal in ("6th", "5th", "4th", "3rd")
    ]
    assert [genre.name for genre in result.genres] == ["Author 1", "Author 2", "Author 4"]
    passage = result.senses[0].passages[0]
    assert "κόρη" in passage.text.split()
    work, _, token = passage.id.partition(":")
    assert passage.citation == f"Author {work[-1]} {int(token) // 16 + 1}"
    assert local_client.disambiguate(result, EYE_SENTENCE, date=900)[0].sense == find_eye_sense(
        result
    )


def test_lemma_index_is_cached_until_corpus_changes(local_client, corpus, tmp_path):
    first = local_client.fit_senses("κόρη", corpus=corpus, **FAST_FIT_OPTIONS)
    (index,) = (tmp_path / ".deltos/indexes").iterdir()
    mtime_ns = index.stat().st_mtime_ns
    assert local_client.fit_senses("κόρη", corpus=corpus, **FAST_FIT_OPTIONS) == first
    assert index.stat().st_mtime_ns == mtime_ns
    for path in corpus.glob("*.conllu"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    shutil.copy(corpus / "poetry1.conllu", corpus / "stray.conllu")
    second = local_client.fit_senses("κόρη", corpus=corpus, **FAST_FIT_OPTIONS)
    assert "1 of 7 works, such as stray.conllu, are left out" in second.warnings.pop(0)
    assert second == first
    (corpus / "poetry1.conllu").write_text("1 κόρη κόρη\n")
    with pytest.raises(deltos.InputError, match=r"poetry1\.conllu: line 1 "):
        local_client.fit_senses("κόρη", corpus=corpus)


@pytest.mark.parametrize(
    ("lemma", "old", "new", "cause"),
    [
        ("κώρηξ", "", "", "Similar lemmas: κόρη"),
        ("ὑμήν ὑγρός", "", "", "not one word"),
        ("κόρη", "550 BC", "early", r"metadata\.tsv, rows \d, \d: the date 'early'"),
        ("κόρη", "\tdate", "\twhen", "no column 'date'"),
        ("κόρη", "\tgenre", "\tkind", "no column 'genre'"),
    ],
)
def test_fit_senses_rejects_invalid_corpus_or_lemma_with_cause(
    local_client, corpus, lemma, old, new, cause
):
    (corpus / "metadata.tsv").write_text((corpus / "metadata.tsv").read_text().replace(old, new))
    with pytest.raises(deltos.InputError, match=cause):
        local_client.fit_senses(lemma, corpus=corpus)


def test_corpus_ignores_batch_input_inside_output_directory(corpus, tmp_path):
    """The output's files have the same names as the input's, and must not be counted twice."""
    expected_count = len(Corpus(corpus).extract_snippets("κόρη", 5).snippets)
    (output_directory := tmp_path / "output").mkdir()
    deltos.annotate_corpus(corpus.move_into(output_directory), output_directory, workers=1)
    source = Corpus(output_directory).extract_snippets("κόρη", 5)
    assert len(source.snippets) == expected_count
    assert not any(snippet_id.startswith("corpus/") for snippet_id in source.ids)
