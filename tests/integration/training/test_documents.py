"""Preparing inscriptions and papyri, and training runs on synthetic ones."""

import json
import random
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch

import deltos
from deltos_core import artifact, model_registry
from deltos_services.attributor.retrieval_index import RetrievalIndex
from deltos_services.restorer import ngrams
from deltos_training.data.documentary.prepared import PreparedDocuments, prepare_documents
from deltos_training.export import artifact_builder
from deltos_training.papers.baselines import comparison, pythia
from deltos_training.papers.ithaca import augmentation, network
from deltos_training.papers.ithaca import recipe as ithaca
from deltos_training.trainer import loop
from support.processes import run_deltos

TOWNS = {"Karanis": ("Καρανίδος", "Ἁδριανοῦ", 125), "Tebtynis": ("Τεβτύνεως", "Νέρωνος", 60)}
HELD_OUT_WORD = "ξυψαζχι"


def make_name(rng):
    return "".join(rng.choice("βγδκλμνπρτ") + rng.choice("αεου") for _ in range(5)).capitalize()


def make_receipt(rng, town):
    village, emperor, _ = TOWNS[town]
    payer = f"{make_name(rng)} {make_name(rng)}"
    return (
        f"ἔτους {emperor} διέγραψεν {payer}. ὑπὲρ κώμης {village} {make_name(rng)} δραχμὰς εἴκοσι"
    )


def make_epidoc(text):
    return f"""<TEI xmlns="http://www.tei-c.org/ns/1.0"><origin><origDate>early 4th c. BC</origDate></origin>
    <div type="edition"><ab>{text}</ab></div></TEI>"""


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    data, rng = tmp_path_factory.mktemp("documents"), random.Random(0)
    rows = []
    for text_id in range(200):
        town = rng.choice(list(TOWNS))
        text = make_receipt(rng, town) + f" {HELD_OUT_WORD}" * (text_id % 10 in (3, 4))
        rows.append(
            {"id": text_id, "text": text, "place": town}
            | dict.fromkeys(("not_before", "not_after"), TOWNS[town][2])
        )
    rows += [rows[13] | {"id": 1000}, rows[15] | {"id": 1001}]
    (data / "papyri").mkdir()
    (data / "papyri/papyri.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for source in ("iaph", "igcyr"):
        (data / "inscriptions" / source).mkdir(parents=True)
        for text_id in range(20):
            path = data / f"inscriptions/{source}/{text_id}.xml"
            held_out = zlib.crc32(path.name.encode()) % 10 in (3, 4)
            path.write_text(
                make_epidoc(
                    f"ὁ δῆμος ἐτίμησεν {make_name(rng)} {make_name(rng)} {make_name(rng)} "
                    f"ἀρετῆς ἕνεκεν {HELD_OUT_WORD * held_out}"
                )
            )
    prepare_documents(data, data / "prepared")
    return data


@pytest.fixture(scope="module")
def documents(data_directory):
    return PreparedDocuments.load(data_directory / "prepared")


def test_prepare_documents_excludes_held_out_texts_and_duplicates(documents):
    ids = {record.id for record in documents.records}
    assert {"15", "16"} <= ids
    assert not {"13", "14", "1000", "1001"} & ids
    assert not any(HELD_OUT_WORD in record.text for record in documents.records)
    assert {(r.place, tuple(r.years)) for r in documents.records if r.kind == "inscription"} == {
        ("Caria", (-400, -376)),
        ("Cyrenaica", (-400, -376)),
    }


def test_bundled_retrieval_index_excludes_held_out_texts():
    for record_id in RetrievalIndex.load(model_registry.resolve_model_path("attributor", None)).ids:
        text_id = (
            int(record_id)
            if record_id.isdigit()
            else zlib.crc32(record_id.partition("/")[2].encode())
        )
        assert text_id % 10 not in (3, 4)


def test_prepare_documents_applies_open_only_and_iphi_flags(data_directory, tmp_path):
    row = {
        "id": 11,
        "text": "[εδοχσεν] τει β--ει 0 και τοι δεμοι.",
        "region_sub": "Attica",
        "date_str": "446/5 BC",
        "date_min": None,
    }
    (tmp_path / "iphi.json").write_text(json.dumps([row, row | {"id": 13}]))
    for option in (["--open-only"], ["--iphi", tmp_path / "iphi.json"]):
        assert run_deltos("train", "prepare-documents", data_directory, tmp_path, *option)[0] == 0
        prepared = PreparedDocuments.load(tmp_path)
        assert all(dataset.is_open for dataset in prepared.list_datasets()) == (len(option) == 1)
    (record,) = [record for record in prepared.records if record.source == "iphi"]
    assert (record.text, record.years, record.place) == (
        "εδοχσεν τει β--ει και τοι δεμοι",
        [-446, -445],
        "Attica",
    )


def test_train_commands_produce_usable_artifacts(data_directory, documents, tmp_path):
    for task, tokens in (("restorer", 30_000), ("attributor", 8_000)):
        status, _, log = run_deltos(
            "train",
            task,
            data_directory / "prepared",
            "--run",
            tmp_path / task,
            "--tokens",
            tokens,
            "--threads",
            1,
        )
        assert status == 0, log
        assert (
            artifact.verify_artifact(tmp_path / task / "model", task).licence == "CC BY-NC-SA 4.0"
        )
    client = deltos.local(
        restorer=tmp_path / "restorer/model", attributor=tmp_path / "attributor/model"
    )
    assert client.restore("ὑπὲρ κώμης Τεβ[.6] Κακα").gaps[0].candidates[0].words == "Τεβ[τύνεως]"
    assert HELD_OUT_WORD not in ngrams.Ngrams.load(tmp_path / "restorer/model").words
    (tmp_path / "dev.jsonl").write_text(
        "\n".join(json.dumps(i) for i in documents.dated if i["kind"] == "papyrus")
    )
    options = [
        "--model",
        tmp_path / "attributor/model",
        "--baselines",
        data_directory / "prepared",
        "--kind",
        "papyrus",
        "--to",
        "json",
    ]
    scores = json.loads(run_deltos("evaluate", tmp_path / "dev.jsonl", *options)[1])
    assert (
        scores["Deltos"]["place top-1"]
        == scores["names"]["place top-1"]
        == 100
        > scores["constant"]["place top-1"]
    )
    assert scores["Deltos"]["years"] < 3 < scores["constant"]["years"]


def test_baselines_learn_formula(data_directory, documents, tmp_path, monkeypatch):
    sizes = {"length": 64, "block": 8, "layers": 1, "attention": 64, "feedforward": 64}
    monkeypatch.setitem(network.CONFIGS, "ours", network.CONFIGS["ours"].model_copy(update=sizes))
    formula = "κωμησ καρανιδοσ"
    texts = {"Karanis": formula, "Tebtynis": "εν τεβτυνει τη κωμη του νομου"}
    formula_documents = replace(
        documents,
        records=[documents.records[-1]._replace(text=t, place=p) for p, t in texts.items()] * 10,
    )
    runs = [
        artifact_builder.TrainingRun.create(tmp_path / name, "deltos train")
        for name in ("ithaca", "pythia")
    ]
    ithaca.train(
        formula_documents,
        runs[0],
        "ours",
        ithaca.SCHEDULES["ours"].with_overrides(examples=140_000, learning_rate=0.015),
    )
    pythia.train(
        formula_documents, runs[1], loop.TrainingConfig(examples=120_000, learning_rate=1e-2)
    )
    items = [
        {"text": formula.replace(answer, "?" * len(answer)), "answer": answer}
        for answer in ("μ", "ρανι")
    ]
    candidates = [[deltos.Candidate(item["answer"], 1, "", "")] for item in items]
    scores = dict(comparison.score_count_baselines(items, data_directory / "prepared", "papyrus"))
    for run in runs:
        scores.update(comparison.score_neural_baseline(items, run.model_directory, candidates))
    assert {name for name, row in scores.items() if row["top-1"] < 100} == {"constant"}
    assert scores.keys() >= {"12-grams", "Ithaca", "Ithaca, left to right", "Pythia"}
    assert ithaca.load(runs[0].model_directory).attribute(formula)[1] == list(texts)


def test_sparse_attention_attends_only_to_block_pattern():
    config = network.CONFIGS["ours"]
    attention = network.SparseAttention(config, 64, 0)
    x = torch.randn(1, config.length, 64, requires_grad=True)
    for block, expected in ((0, range(8)), (4, attention.pattern[3].tolist())):
        (gradient,) = torch.autograd.grad(
            attention(x, torch.zeros(1, config.length))[0, block * 16].sum(), x
        )
        assert set((gradient[0].abs().sum(1).nonzero()[:, 0] // 16).tolist()) == set(expected)
    assert {0, 3, 4, 5} < set(expected)


def test_augment_text_keeps_labels_consistent():
    text, swap_count = "αα ββ.γγ δδ.εε ζζ.ηη θθ", 0
    for seed in range(200):
        truth, masked, in_order = augmentation.augment_text(text, 60, np.random.default_rng(seed))
        assert all(hidden in (letter, "-") for letter, hidden in zip(truth, masked, strict=True))
        assert 1 <= masked.count("-") <= len(truth) / 2
        for stop, follows in in_order.items():
            before, after = (
                text[: text.index(truth[at])].count(".") for at in (stop - 1, stop + 1)
            )
            assert follows == (after == before + 1)
        swap_count += not all(in_order.values())
    assert 20 < swap_count < 60
