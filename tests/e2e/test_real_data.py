"""The bundled models, the tokenizer and the TEI reader on the published data."""

import csv
import json
import re
from collections import Counter
from difflib import SequenceMatcher

import pytest
from lxml import etree

from deltos_core.text import greek
from support.processes import run_deltos

# Each floor is less than half a point below the score in docs/models.md.
SCORE_FLOORS = {
    "default": {"XPOS": 92.7, "UAS": 82.4, "LAS": 77.0, "Lemmas": 96.5, "LemmasConv": 98.1},
    "fast": {"XPOS": 92.6, "UAS": 82.1, "LAS": 76.7, "Lemmas": 96.5, "LemmasConv": 98.1},
}


@pytest.mark.parametrize("model", SCORE_FLOORS)
def test_evaluate_scores_meet_floors(data, model):
    scores = json.loads(
        run_deltos(
            "evaluate", data / "eval/treebank-test.conllu", "--model", model, "--to", "json"
        )[1]
    )["all"]
    assert all(scores[metric] >= floor for metric, floor in SCORE_FLOORS[model].items()), scores


def test_tokenizer_agrees_with_oga_on_crito(data, remote):
    edition = etree.parse(next(data.glob("texts/perseus/**/tlg0059.tlg003.perseus-grc2.xml")))
    speakers = {label.text.strip(" .") for label in edition.iterfind(".//{*}said/{*}label")}
    etree.strip_elements(
        edition,
        "{*}teiHeader",
        "{*}head",
        "{*}note",
        "{*}bibl",
        "{*}del",
        "{*}label",
        with_tail=False,
    )
    actual = [token.form for token in remote.annotate("".join(edition.getroot().itertext())).tokens]
    with (data / "texts/oga-format/tlg0059.tlg003.oga-tokens.tsv").open() as file:
        forms = [
            greek.normalize_form(row["form"])
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    expected = [
        form
        for previous, form in zip(["", *forms], forms, strict=False)
        if speakers.isdisjoint((previous, form))
    ]
    agreement = SequenceMatcher(None, actual, expected, autojunk=False).ratio()
    print(f"{len(actual)} tokens against OGA's {len(expected)}: F1 {agreement:.2%}")
    assert agreement >= 0.98


def test_tokenize_keeps_all_letters_of_tei_editions(data, local_client):
    paths = sorted(data.glob("texts/*/data/*/*/tlg*.xml"))
    assert len(paths) == 25
    for path in paths:
        source = re.sub(r"(?s)<!--.*?-->", "", path.read_text().partition("</teiHeader>")[2])
        source = re.sub(
            r"(?s)<choice>.*?</choice>",
            lambda c: re.sub(r"(?s)<(abbr|sic)\b.*?</\1>", "", c[0], count=1),
            source,
        )
        for tag in ("note", "bibl", "del", "rdg"):
            source = re.sub(rf"(?s)<{tag}\b[^>]*(?<!/)>.*?</{tag}>", "", source)
        find_letters = re.compile(f"[{greek.LETTERS}]").findall
        spans = {(t.start, t.end): t.surface for t in local_client.tokenize(path).tokens}
        assert Counter(find_letters("".join(spans.values()))) == Counter(
            find_letters(re.sub("<[^>]*>", "", source))
        ), path.name


@pytest.mark.parametrize(
    ("work", "words", "citation"),
    [
        ("tlg0059.tlg003", "τί τηνικάδε", "43a"),
        ("tlg0012.tlg002", "εἴμʼ Ὀδυσεὺς", "9.19"),
        ("tlg0011.tlg002", "πολλὰ τὰ δεινὰ", "333"),
        ("tlg0019.tlg001", "τίς ὤν;", "46"),
    ],
)
def test_tokenize_assigns_canonical_citations(data, local_client, work, words, citation):
    document = local_client.tokenize(next(data.glob(f"texts/perseus/**/{work}.*.xml")))
    start = document.text.index(words)
    assert next(token.citation for token in document.tokens if token.start >= start) == citation
