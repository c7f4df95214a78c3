"""UDPipe's API, called like its clients: with the token in the URL, and no header."""

import json
import urllib.request
from urllib.parse import urlencode

import conllu
import httpx
import pytest

from support.texts import ANABASIS, ILIAD, MIXED

ALL_STEPS = {"tokenizer": "", "tagger": "", "parser": ""}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def udpipe(server):
    address = f"{server.site}/udpipe/{server.token}"
    with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def process(udpipe):
    return lambda **fields: udpipe.post("/process", data=fields).raise_for_status().json()["result"]


def get_column(result, name):
    return [[w[name] for w in s if isinstance(w["id"], int)] for s in conllu.parse(result)]


def test_process_returns_the_same_conllu_for_every_encoding(udpipe, api, local_client):
    fields = ALL_STEPS | {"data": MIXED}
    unescaped = "tokenizer=&tagger=&parser=&data=" + MIXED
    responses = [
        udpipe.get("/process", params=fields),
        udpipe.post("/process", data=fields),
        udpipe.post("/process", content=unescaped.encode(), headers=FORM),
        udpipe.post("/process?tokenizer&tagger&parser", data={"data": MIXED}),
        udpipe.post("/process", files={name: (None, value) for name, value in fields.items()}),
        udpipe.post(
            "/process", data=ALL_STEPS, files={"data": ("a.txt", MIXED.encode("utf-8-sig"))}
        ),
        api.post("/process", data=fields),
    ]
    expected = {
        "model": "ancient_greek-deltos-default",
        "acknowledgements": [],
        "result": local_client.annotate(MIXED).to_ud(),
    }
    assert [response.json() for response in responses] == [expected] * len(responses)


def test_process_returns_agdt_trees_on_request(process, local_client):
    result = process(data=MIXED, tokenizer="", parser="agdt")
    assert result == local_client.annotate(MIXED).to_conllu()


def test_process_accepts_a_long_query_and_a_trailing_slash(udpipe):
    query = urlencode({"tokenizer": "", "output": "plaintext", "data": ANABASIS * 50})
    assert len(query) > 1 << 16
    with urllib.request.urlopen(f"{udpipe.base_url}/process?{query}") as response:
        assert json.load(response)["result"] == ANABASIS * 50


def test_models_are_listed_and_resolved_by_name(udpipe):
    default, fast = names = [f"ancient_greek-deltos-{name}" for name in ("default", "fast")]
    listed = {"models": {name: [*ALL_STEPS] for name in names}, "default_model": default}
    assert udpipe.get("/models").json() == udpipe.post("/models").json() == listed
    for name, expected_model in {
        **dict.fromkeys((default, "", "grc", "ancient_greek-proiel-ud-2.12-230717"), default),
        **dict.fromkeys((fast, "fast"), fast),
    }.items():
        response = udpipe.post("/process", data=ALL_STEPS | {"data": ILIAD, "model": name})
        assert response.json()["model"] == expected_model


def test_process_adds_only_the_requested_annotations(process):
    tokenized = process(data="ὁ λόγος", tokenizer="")
    assert (get_column(tokenized, "lemma"), get_column(tokenized, "head")) == (
        [["_"] * 2],
        [[None] * 2],
    )
    tagged = process(data=tokenized, tagger="")
    assert (get_column(tagged, "lemma"), get_column(tagged, "head")) == (
        [["ὁ", "λόγος"]],
        [[None] * 2],
    )
    assert process(data="ὁ λόγος", tokenizer="", tagger="") == tagged
    parsed = process(data=tagged, parser="")
    assert get_column(parsed, "head") == [[2, 0]]
    assert get_column(parsed, "deprel") == [["det", "root"]]
    corrected = parsed.replace("det", "mine")
    assert process(data=corrected, tagger="") == corrected
    assert process(data="", **ALL_STEPS) == ""


UD_SENTENCE = """# sent_id = 1
1-2\tκἀγώ\t_\t_\t_\t_\t_\t_\t_\t_
1\tκαί\tκαί\tCCONJ\t_\t_\t3\tcc\t_\t_
2\tἐγώ\tἐγώ\tPRON\t_\tCase=Nom|Number=Sing\t3\tnsubj\t_\t_
2.1\tεἰμί\tεἰμί\tAUX\t_\t_\t_\t_\t3:cop\t_
3\tΚρίτων\tΚρίτων\tPROPN\tNe\tCase=Nom\t0\troot\t_\t_
4\tκαί\tκαί\t_\tc--------\t_\t3\tcc\t_\t_

"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_process_keeps_upos_and_feats_without_a_tagger(process, newline):
    sentence_count = 3000  # More than one chunk.
    result = process(data=(UD_SENTENCE * sentence_count).replace("\n", newline))
    nominative = {"Case": "Nom"}
    assert get_column(result, "upos") == [["CCONJ", "PRON", "PROPN", "CCONJ"]] * sentence_count
    assert get_column(result, "feats")[-1] == [
        None,
        nominative | {"Number": "Sing"},
        nominative,
        None,
    ]


def test_process_replaces_upos_with_a_tagger(process):
    data = UD_SENTENCE.replace("PRON", "INTJ")
    assert get_column(process(data=data, tagger=""), "upos")[0][1] == "PRON"


@pytest.mark.parametrize(
    ("data", "fields"),
    [
        ("χαῖρε. τί\r\n\r\nἔρρωσο", {"tokenizer": "ranges;presegmented"}),
        ("χαῖρε. τί\nἔρρωσο\n", {"input": "generic_tokenizer=presegmented"}),
        ("χαῖρε  .\tτί\r\n\r\nἔρρωσο", {"input": "horizontal"}),
        ("\nχαῖρε\tverb\r\n.\r\nτί\r\n\r\n\r\nἔρρωσο", {"input": "vertical"}),
    ],
)
def test_process_keeps_presegmented_sentences(process, data, fields):
    result = process(data=data, parser="", **fields)
    assert get_column(result, "form") == [["χαῖρε", ".", "τί"], ["ἔρρωσο"]]
    assert [heads.count(0) for heads in get_column(result, "head")] == [1, 1]


def test_process_keeps_offsets_across_many_presegmented_lines(process):
    data = ANABASIS * 100
    result = process(data=data, tokenizer="presegmented")
    assert len(get_column(result, "form")) == 100
    start, end = map(int, get_column(result, "misc")[-1][-2]["TokenRange"].split(":"))
    assert (data[start:end], end) == ("ἁθροίζονται", len(data) - 2)


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("horizontal", "οὐ δὲ σύ .\nχαῖρε\n"),
        ("vertical", "οὐ\nδὲ\nσύ\n.\n\nχαῖρε\n\n"),
        ("plaintext", "οὐδὲ σύ.  χαῖρε"),
    ],
)
def test_process_writes_each_output_format(process, output, result):
    assert process(data="οὐδὲ σύ.  χαῖρε", tokenizer="", output=output) == result


MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
TRUNCATED_FORM = '--b\r\nContent-Disposition: form-data; name="data"\r\n\r\nκαί'.encode()


@pytest.mark.parametrize(
    ("request_options", "status", "expected_message"),
    [
        ({"data": ALL_STEPS}, 400, "'data' is missing"),
        ({"data": ALL_STEPS | {"data": ILIAD, "model": "czech"}}, 400, "no parser 'czech'"),
        ({"data": ALL_STEPS | {"data": ILIAD, "output": "matxin"}}, 400, "no output 'matxin'"),
        ({"data": {"data": ILIAD, "input": "pdf"}}, 400, "no input 'pdf'"),
        ({"data": {"data": ILIAD, "parser": ""}}, 400, "add the parameter 'tokenizer'"),
        ({"data": ALL_STEPS | {"data": "no Greek"}}, 400, "no Greek letters"),
        ({"data": {"data": "καί " * 2001, "input": "horizontal"}}, 422, "limit is 2000"),
        ({"data": ALL_STEPS, "files": {"data": ILIAD.encode("utf-16")}}, 400, "not UTF-8"),
        ({"content": b"tokenizer&data=%EA%E1%E9", "headers": FORM}, 400, "not UTF-8"),
        ({"content": b"a&" * 1000, "headers": FORM}, 400, "more than 100 fields"),
        ({"content": TRUNCATED_FORM, "headers": MULTIPART}, 400, "truncated"),
        ({"content": b"junk", "headers": MULTIPART}, 400, "malformed"),
        ({"content": b"a", "headers": {"Content-Type": "multipart/form-data"}}, 400, "malformed"),
        ({"json": {"data": ILIAD}}, 415, "not a form"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_process_error_response_is_plain_text(udpipe, request_options, status, expected_message):
    response = udpipe.post("/process", **request_options)
    assert (response.status_code, response.headers["content-type"][:10]) == (status, "text/plain")
    assert expected_message in response.text


@pytest.mark.parametrize("tokenizer", ["", "presegmented"])
def test_process_segments_unspaced_text(process, tokenizer):
    result = process(data="καὶ εἶπεν.\nΕΠΑΙΝΕΣΑΙΤΟΝΣΤΡΑΤΗΓΟΝ", tokenizer=tokenizer)
    assert get_column(result, "form")[1] == ["ΕΠΑΙΝΕΣΑΙ", "ΤΟΝ", "ΣΤΡΑΤΗΓΟΝ"]
    assert "TokenRange=20:23" in result
