"""The content of each batch output format."""

import json
import re

import conllu
import duckdb
import pytest
import udapi
from lxml import etree

import deltos
from deltos import parallel_annotation
from deltos_core.formats import table
from support import editions
from support.processes import run_deltos

FORMATS = ["conllu", "ud", "oga", "paula", "agdt", "parquet", "json"]
XLINK = "{http://www.w3.org/1999/xlink}href"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    dates = "urn;Date;Genre;notes\nurn:cts:greekLit:tlg9991.tlg001;750 BC;Epic;x\nnone;1;;\n"
    return editions.write_files(
        editions.write_sample_editions(tmp_path_factory.mktemp("texts")), {"metadata.csv": dates}
    )


@pytest.fixture(scope="module")
def output(source, tmp_path_factory):
    directory = tmp_path_factory.mktemp("annotated")
    status, stdout, errors = run_deltos(
        "batch", source, directory, *(f"--to={name}" for name in FORMATS)
    )
    assert (status, stdout) == (0, ""), errors
    assert re.fullmatch(
        r"warning: .*, row 3: '.+' matches no work\n3 annotated .* 4 other files skipped\n", errors
    )
    return directory


def test_batch_output_equals_annotate_output(source, output, local_client):
    assert sorted(path.stem for path in output.glob("*.conllu")) == ["prose", "pupil", "verse"]
    document = local_client.annotate(source / "data/2/prose.xml")
    assert (output / "prose.conllu").read_text() == document.to_conllu()
    assert (output / "ud/prose.conllu").read_text() == document.to_ud()
    assert (output / "agdt/prose.xml").read_text() == document.to_agdt()
    assert (output / "json/prose.json").read_text() == document.to_json()
    record = json.loads((output / "deltos-run.json").read_text())
    assert record["works"]["prose"]["recipe"]["models"] == record["models"] == document.models
    assert "translation" in record["skipped"]["data/1/verse-eng.xml"]


def test_batch_output_is_readable_by_conllu_udapi_and_duckdb(source, output, local_client):
    tokens = local_client.annotate(source / "data/1/verse.xml").tokens
    expected = [(token.lemma, token.head, token.citation) for token in tokens]
    words = [
        w
        for s in conllu.parse((output / "verse.conllu").read_text())
        for w in s
        if isinstance(w["id"], int)
    ]
    assert [(w["lemma"], w["head"], w["misc"]["Ref"]) for w in words] == expected
    nodes = udapi.Document(str(output / "verse.conllu")).nodes
    assert [(n.lemma, n.parent.ord, n.misc["Ref"]) for n in nodes] == expected
    query = "select lemma, head, citation from read_parquet(?) where work = 'verse' order by sentence, id"
    assert duckdb.execute(query, [str(output / "parquet/*.parquet")]).fetchall() == expected


def test_metadata_table_joins_input_and_escapes_formulas(output):
    rows = {row["file"]: row for row in table.read_table(output / "metadata.tsv").rows.values()}
    verse = rows["verse.conllu"]
    assert [verse[name] for name in ("title", "date", "genre", "notes")] == [
        "=1+1",
        "750 BC",
        "Epic",
        "x",
    ]
    assert (rows["prose.conllu"]["author"], rows["prose.conllu"]["date"]) == ("Anonymous", "")
    assert "\t=" not in (output / "metadata.tsv").read_text()


def read_layer(output, name):
    return etree.parse(output / "paula/verse" / name).getroot()[1]


def test_paula_layers_match_oga_conllu(output):
    (path,) = output.glob("oga/verse.*")
    sentences = [
        [row.split("\t") for row in block.splitlines()] for block in path.read_text().split("\n\n")
    ]
    rows = [row for sentence in sentences for row in sentence]
    assert rows[0] == [
        "1",
        "μῆνιν",
        "μῆνις",
        "n",
        "n-s---fa-",
        "Case=a|Gender=f|Number=s",
        "2",
        "OBJ",
        "_",
        "t_1",
    ]
    body = read_layer(output, "verse.xml").text
    spans = [
        map(int, re.findall(r"\d+", mark.get(XLINK)))
        for mark in read_layer(output, "verse.tok01.xml")
    ]
    assert [body[start - 1 :][:length] for start, length in spans] == [row[1] for row in rows]
    lemmas = [
        (feat.get(XLINK), feat.get("value"))
        for feat in read_layer(output, "verse.tok01_lemma01.xml")
    ]
    assert lemmas == [(f"#{row[9]}", row[2]) for row in rows]
    labels = read_layer(output, "dep.verse.tok01_dep01_dep-fnc01.xml")
    arcs = zip(read_layer(output, "dep.verse.tok01_dep01.xml"), labels, strict=True)
    assert [(arc.get(XLINK), arc.get("target"), label.get("value")) for arc, label in arcs] == [
        (f"#{s[int(row[6]) - 1][9]}", f"#{row[9]}", row[7])
        for s in sentences
        for row in s
        if row[6] != "0"
    ]
    assert read_layer(output, "anno_work_date.xml")[0].get("value") == "m8_2"


def test_oga_formats_match_structure_of_published_sample(data, output, local_client):
    def read_structure(directory, name):
        return {
            path.name.replace(name, "U"): (
                tree.docinfo.system_url,
                {
                    (
                        e.tag,
                        e.get("type"),
                        e.get("id", "")[:2].replace("e_", "t_"),
                        *sorted(e.keys()),
                    )
                    for e in tree.iter("*")
                },
            )
            for path in directory.iterdir()
            if "ipa01" not in path.name
            for tree in [etree.parse(path)]
        }

    (sample,) = (data / "texts/oga-format/paula").iterdir()
    assert read_structure(output / "paula/verse", "verse") == read_structure(sample, sample.name)
    (path,) = data.glob("texts/oga-format/*.conllu")
    expected = [row.split("\t") for row in path.read_text().strip().splitlines()]
    actual = [row.split("\t") for row in local_client.annotate(path).to_oga().strip().splitlines()]
    assert [(r[0], r[1], r[8], r[9]) for r in actual] == [
        (r[0], r[1], r[8], r[9]) for r in expected
    ]
    assert [actual[n][2:6] for n in (0, 1, 8, 9)] == [expected[n][2:6] for n in (0, 1, 8, 9)]


def test_fit_senses_reads_batch_output(source, output, local_client, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(deltos.InputError, match="κόρη is not a lemma"):
        local_client.fit_senses("κόρη", corpus=output)
    deltos.annotate_corpus(source / "pupil.txt", tmp_path / "out", to=["conllu", "oga"])
    fit = local_client.fit_senses("κόρη", corpus=tmp_path / "out", senses=2, iterations=40)
    assert len(fit.snippets) == 80
    assert "has no dates" in fit.warnings[0]
    assert not any("left out" in warning for warning in fit.warnings)


def test_batch_derives_missing_urn_from_file_name(tmp_path):
    edition = "<TEI.2><text><body><p>τίς ὤν;</p></body></text></TEI.2>"
    source = editions.write_files(tmp_path / "in", {"tlg0019.tlg001.perseus-grc1.xml": edition})
    deltos.annotate_corpus(source, tmp_path / "out", model="fast")
    (row,) = table.read_table(tmp_path / "out/metadata.tsv").rows.values()
    assert row["urn"] == "urn:cts:greekLit:tlg0019.tlg001.perseus-grc1"


def test_annotate_corpus_uses_every_cpu_by_default(source, tmp_path, monkeypatch):
    worker_counts = []

    def record_workers(annotator, chunks, workers):
        worker_counts.append(workers)
        yield from ()

    monkeypatch.setattr(parallel_annotation, "get_cpu_count", lambda: 64)
    monkeypatch.setattr(parallel_annotation, "annotate_chunks", record_workers)
    deltos.annotate_corpus(source, tmp_path, model="fast")
    assert worker_counts == [64]
