"""Seeded fuzzing of every RPC and every file reader. FUZZ_ROUNDS and FUZZ_SEED extend it."""

import json
import os
import random
import re
from contextlib import suppress
from pathlib import Path
from typing import get_args

import grpc
import psutil
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

import deltos
from deltos_core import grpc_codec, model_registry
from deltos_core.formats import jsonl, readers, table
from deltos_core.grpc_codec import senses
from deltos_core.senses import lemma_index, snippet_table
from deltos_core.senses.fit import SenseFit
from deltos_core.senses.snippets import FitConfig, Snippets
from support.texts import ILIAD, MIXED

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", 24)), os.environ.get("FUZZ_SEED", "0")
MARKER = "ζζξξψψ"  # Sent in the texts. It must never appear in a log.
FRAGMENTS = [
    *"[]()<>{}⟦⟧?#-.,;·’'\"\\/|*=&_ \t\n\r\0\u0323\u0301\u0345\u200b\ufeff\U0001f600ςϲΣʹ͵0²",
    *("[.2]", "[ca.2]", "[---]", "[.0]", "[.99999999999]", "-\n", "../../x", "-1", "1e999", "NaN"),
    *("9" * 5000, "α" * 300, "<gap/>", "</p>", "&x;", "null", "[]", "{}", "1-2", "1.1", MARKER),
]
INTEGERS = [0, 1, 2, 3, 7, 21, 100, 65_536, 2**31 - 1, 2**32 - 1, 2**63 - 1, -1, -(2**31)]
FLOATS = [0.0, -1.0, 1e308, float("inf"), float("nan")]
METHODS = {
    m.name: m
    for task in model_registry.TASKS
    for m in grpc_codec.get_service_descriptor(task).methods
}
CLIENT_ERROR_STATUSES = {"INVALID_ARGUMENT", "OUT_OF_RANGE", "FAILED_PRECONDITION"}


def splice_fragments(data, fragments, rng):
    for _ in range(rng.randint(1, 4)):
        start, source_start = (rng.randint(0, len(data)) for _ in range(2))
        fragment = rng.choice(
            [rng.choice(fragments), data[source_start : source_start + 20], data[:0]]
        )
        data = data[:start] + fragment + data[start + rng.choice([0, 0, 1, 2, 9]) :]
    return data


def generate_edge_value(field, previous, rng):
    if field.type == Field.TYPE_STRING:
        return splice_fragments(previous or "", FRAGMENTS, rng) if rng.random() < 0.9 else ""
    if field.type == Field.TYPE_BOOL:
        return not previous
    return rng.choice(FLOATS if field.type in (Field.TYPE_DOUBLE, Field.TYPE_FLOAT) else INTEGERS)


def mutate_message(message, rng):
    """Change one value somewhere in a message, preferring fields that are set."""
    present = [field for field, _ in message.ListFields()]
    if not (fields := [*message.DESCRIPTOR.fields, *present, *present]):
        return
    field = rng.choice(fields)
    value = getattr(message, field.name)
    with suppress(ValueError):  # The value does not fit the field.
        if rng.random() < 0.1:
            message.ClearField(field.name)
        elif not field.is_repeated and field.message_type:
            mutate_message(value, rng)
        elif not field.is_repeated:
            setattr(message, field.name, generate_edge_value(field, value, rng))
        elif value and rng.random() < 0.2:
            del value[rng.randrange(len(value))]
        elif field.message_type:
            mutate_message(rng.choice(value) if value and rng.random() < 0.8 else value.add(), rng)
        elif value:
            index = rng.randrange(len(value))
            value[index] = generate_edge_value(field, value[index], rng)
        else:
            value.append(generate_edge_value(field, None, rng))


@pytest.fixture(scope="module")
def fit(local_client):
    return local_client.senses(local_client.fitted_lemmas()[0])


@pytest.fixture(scope="module")
def requests(fit):
    """A valid request for each method that has fields."""
    tokens = [{"surface": word, "xpos": "n-s---mn-"} for word in ("λόγος", MARKER, ".")]
    turns = [{"label_end": 2, "speaker": MARKER}, {"start": 9, "label_end": 9}]
    tei = {"text": TEI.replace("<note>a", f"<note>{MARKER}"), "format": "INPUT_FORMAT_TEI"}
    passages = [
        {"text": MIXED + MARKER},
        {"sentences": [{"tokens": tokens}]},
        {"text": MIXED, "speakers": {"turns": turns}},
        tei,
        {
            "text": f"1\t{MARKER}\t_\t_\t_\t_\t_\t_\t_\tRef=1|Entity=PER\n",
            "format": "INPUT_FORMAT_CONLLU",
        },
    ]
    query = {"passage": {"text": f"{fit.lemma} {MARKER}"}, "lemma": fit.lemma, "date": -400}
    edition = {"text": f"ἔδοξεν τῇ βο[..]ῇ {MARKER}", "readings": [{"text": "υλ"}]}
    contexts = [(["θεός", "πόλις"], ["ἀνήρ"]), (["ναῦς"], ["θάλασσα", MARKER])] * 12
    genres = [fit.genres[0].name, ""] * 12
    snippets = senses.encode_snippets(
        Snippets.from_contexts(fit.lemma, contexts, [0, 1] * 12, genres)
    )
    settings = senses.encode_settings(FitConfig(senses=2, chains=2, iterations=40))
    return {
        "Tokenize": {"passages": passages},
        "Parse": {"passages": passages, "options": {"entities": True}},
        "ParseStream": {"passage": passages[0], "options": {"probabilities": True}},
        "Lemmatize": {"passages": passages, "alternatives": 2},
        "Restore": {"editions": [edition], "top": 2},
        "Attribute": {"editions": [edition], "saliency": True},
        "FitSenses": {"snippets": snippets, "settings": settings},
        "Disambiguate": {"snippets": snippets, "fit": senses.encode_fit(fit)},
        "Disambiguate text": {"text": query},
        "Disambiguate file": {"text": query | {"passage": tei}, "fit": senses.encode_fit(fit)},
        "ParseStream file": {"passage": tei, "options": {"entities": True}},
        "GetSenses": {"lemma": fit.lemma},
    }


@pytest.mark.parametrize(
    "name", [*METHODS, "Disambiguate text", "Disambiguate file", "ParseStream file"]
)
def test_fuzzed_requests_cause_no_internal_error_or_log_leak(name, requests, server):
    method, rng = METHODS[name.split()[0]], random.Random(SEED + name)
    fragments = [bytes([byte]) for byte in range(256)]
    with grpc.insecure_channel(server.address) as channel:
        call = channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")
        for iteration in range(ROUNDS if name in requests else ROUNDS // 8):
            request = GetMessageClass(method.input_type)(**requests.get(name, {}))
            for _ in range(iteration % 4):
                mutate_message(request, rng)
            data = request.SerializeToString()
            if iteration and not iteration % 4:
                data = splice_fragments(data, fragments, rng)
            responses = call(data, timeout=120, metadata=server.credentials)
            with suppress(grpc.RpcError):
                list(responses)
            allowed = {"OK", *CLIENT_ERROR_STATUSES} if iteration else {"OK"}
            assert responses.code().name in allowed, (iteration, responses.details(), request)
    ray_home = Path(psutil.Process(server.process.pid).children()[0].environ()["HOME"])
    files = [*server.home.glob("*.log"), *(ray_home / "session_latest/logs").rglob("*.*")]
    assert len(files) > 10
    encodings = (MARKER, json.dumps(MARKER)[1:-1], repr(MARKER.encode())[2:-1])
    assert not [
        f for f in files if any(encoding.encode() in f.read_bytes() for encoding in encodings)
    ]


TEI = f"""<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><div type="edition" n="urn:cts:a:b">
<div type="textpart" subtype="section" n="1"><l n="1">{ILIAD}</l><note>a</note>
<p><milestone unit="section" n="2"/><choice><sic>λόγο</sic><corr>λόγος</corr></choice></p>
<sp who="#a"><speaker>Ἴων</speaker><stage>ἔξεισι</stage><l>λέγε</l></sp>
</div></div></body></text></TEI>"""
EPIDOC = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><div type="edition"><ab><lb n="1"/>
ἔδοξεν <supplied reason="lost">τῇ</supplied> βο<gap reason="lost" quantity="3" unit="character"/>
<lb n="2" break="no"/><unclear>κ</unclear>αὶ <gap reason="lost" atLeast="2" atMost="5" unit="character"/>
<num value="2">β</num> <expan><abbr>δ</abbr><ex>ῆμος</ex></expan></ab></div></body></text></TEI>"""
SNIPPETS = "snippet_id\ttime\tgenre_group\tcontext_lemmas\n" + "".join(
    f"{n}\t{n % 3}\tepic\tθεός πόλις ἀνήρ ναῦς\n" for n in range(21)
)


def make_reader(format):
    return lambda path: [passage.to_document() for passage in readers.read_passages(path, format)]


@pytest.fixture(scope="module")
def reader_cases(local_client, fit):
    """Each reader, with a valid input."""
    document = local_client.annotate(ILIAD + " " + MIXED)
    return {
        "text": (make_reader("text"), MIXED),
        "leiden": (make_reader("leiden"), MIXED),
        "betacode": (make_reader("betacode"), "mh=nin a)/eide qea\\ *phlhi+a/dew"),
        "tei": (make_reader("tei"), TEI),
        "epidoc": (make_reader("epidoc"), EPIDOC),
        "conllu": (make_reader("conllu"), document.to_conllu()),
        "agdt": (make_reader("agdt"), document.to_agdt()),
        "edition": (readers.read_edition, EPIDOC),
        "jsonl": (lambda path: list(jsonl.read_records(path)), '{"id": 1, "text": "λόγος"}\n' * 2),
        "snippets": (
            lambda path: snippet_table.extract_snippets(table.read_table(path), "λόγος"),
            SNIPPETS,
        ),
        "corpus": (lambda path: lemma_index.LemmaIndex.from_files([path]), document.to_conllu()),
        "fit": (SenseFit.load, fit.to_json()),
    }


@pytest.mark.parametrize(
    "name", [*get_args(readers.InputFormat), "edition", "jsonl", "snippets", "corpus", "fit"]
)
def test_fuzzed_files_raise_only_input_errors(name, reader_cases, tmp_path):
    read, valid_input = reader_cases[name]
    rng, path = random.Random(SEED + name), tmp_path / "a.conllu"
    fragments = [b"\xff", *(fragment.encode() for fragment in FRAGMENTS)]
    path.write_bytes(valid_input.encode())
    assert read(path)
    values = list(re.finditer(r"[\w.-]+", valid_input[:5000]))
    for iteration in range(3 * ROUNDS):
        if iteration % 3 == 0:
            data = splice_fragments(valid_input.encode(), fragments, rng)
        elif iteration % 3 == 1:
            data = splice_fragments(valid_input, FRAGMENTS, rng).encode()
        else:
            start, end = rng.choice(values).span()
            data = (valid_input[:start] + rng.choice(FRAGMENTS) + valid_input[end:]).encode()
        path.write_bytes(data)
        with suppress(deltos.InputError):
            read(path)
