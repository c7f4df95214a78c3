"""The JSON API of a real `deltos serve`."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
from lxml import html

from deltos_core.senses.usages import Usages
from support.processes import ROOT, find_free_port, require_executable, run_deltos
from support.texts import ANABASIS, DECREE, ILIAD, MIXED

GAP = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"
KOSMOS_TEXT = "ὁ κόσμος ἐστὶ σύστημα ἐξ οὐρανοῦ καὶ γῆς"


@pytest.fixture(scope="module")
def openapi(api):
    return api.get("/openapi.json").json()


@pytest.fixture(scope="module")
def validate_response(openapi):
    """A function that validates a response against the OpenAPI schema, and returns its text."""

    def validate_schema(response, path=None):
        operation = openapi["paths"][path or response.url.path][response.request.method.lower()]
        content = operation["responses"]["200" if response.is_success else "default"]["content"]
        jsonschema.validate(response.json(), openapi | content["application/json"]["schema"])
        return response.text.rstrip("\n")

    return validate_schema


@pytest.mark.parametrize("to", ["conllu", "ud", "agdt", "oga", "json", "html"])
def test_annotate_matches_the_sdk(api, local_client, to):
    response = api.post("/v1/annotate", json={"text": MIXED, "to": to})
    assert response.text == getattr(local_client.annotate(MIXED), f"to_{to}")()


def test_annotate_marks_entities_on_request(api, local_client):
    response = api.post("/v1/annotate", json={"text": ANABASIS, "entities": True})
    assert '"entity": "PER"' in response.text
    assert response.text == local_client.annotate(ANABASIS, entities=True).to_json()


def test_annotate_returns_all_or_the_requested_sentences(api, local_client):
    text = ANABASIS * 100
    full_response = api.post("/v1/annotate", json={"text": text})
    assert len(full_response.content) > 1 << 20
    assert full_response.text == local_client.annotate(text).to_json()
    first = api.post("/v1/annotate", json={"text": text, "sentences": 3})
    assert first.json()["sentences"] == full_response.json()["sentences"][:3]


def test_every_response_matches_the_sdk_and_the_openapi_schema(
    api, local_client, validate_response
):
    def post_json(path, **fields):
        return validate_response(api.post(f"/v1/{path}", json=fields))

    document = json.loads(post_json("annotate", text=MIXED, probabilities=True))
    assert document == json.loads(local_client.annotate(MIXED, probabilities=True).to_json())
    fast = json.loads(post_json("annotate", text="mh=nin", format="betacode", model="fast"))
    assert fast["models"]["parser"].startswith("fast ")
    assert fast["sentences"][0]["text"] == "μῆνιν"
    fields = {"text": GAP, "top": 3, "readings": {0: ["αια"]}, "kind": "inscription"}
    assert post_json("restore", **fields) == local_client.restore(**fields).to_json()
    fields = {"text": DECREE, "parallels": 2, "saliency": True}
    assert post_json("attribute", **fields) == local_client.attribute(**fields).to_json()
    for route, sdk_method in (
        ("restore-many", local_client.restore),
        ("attribute-many", local_client.attribute),
    ):
        first, bad, last = json.loads(post_json(route, texts=[GAP, "hello", GAP], top=2))
        assert first == last == json.loads(sdk_method(GAP, top=2).to_json())
        assert "Greek" in bad["error"]
        assert json.loads(post_json(route, texts=[])) == []
    fit = validate_response(api.get("/v1/senses/κοσμου"), "/v1/senses/{lemma}")
    assert fit == local_client.senses("κοσμου").to_json()
    usages = Usages(
        local_client.senses("κόσμος"), local_client.disambiguate("κόσμος", KOSMOS_TEXT, date=-300)
    )
    assert (
        post_json("disambiguate", lemma="κόσμος", text=KOSMOS_TEXT, date=-300) == usages.to_json()
    )
    assert (
        json.loads(validate_response(api.get("/v1/senses")))["lemmas"]
        == local_client.fitted_lemmas()
    )
    models = json.loads(validate_response(api.get("/v1/models")))["models"]
    assert models == [model._asdict() for model in local_client.models()]
    assert json.loads(validate_response(api.get("/models")))["models"]
    assert json.loads(validate_response(api.get("/process?tokenizer&data=καί")))["result"]


def test_disambiguate_matches_the_command(api, server):
    response = api.post("/v1/disambiguate", json={"lemma": "κόσμος", "text": KOSMOS_TEXT})
    command = "senses", "disambiguate", "κόσμος", KOSMOS_TEXT, "--server", server.address
    assert run_deltos(*command, DELTOS_TOKEN=server.token)[1] == response.text


LATE_SYNTAX_ERROR = "1\tκαί\t_\t_\t_\t_\t_\t_\t_\t_\n\n" * 5001 + "1\tκαί\n"
MODEL_DIRECTORY = str(ROOT / "models/deltos_models/parser-fast")


@pytest.mark.parametrize(
    ("path", "fields", "status", "expected_message"),
    [
        ("annotate", {"text": "no Greek"}, 400, "no Greek letters"),
        ("annotate", {}, 400, "'text' is missing"),
        ("annotate", {"txet": ILIAD}, 400, "no field 'txet'"),
        ("annotate", {"text": 7}, 400, "valid string"),
        ("annotate", {"text": "καί \ud800"}, 400, "UTF-8"),
        ("annotate", {"text": ILIAD, "\ud800": 1}, 400, "UTF-8"),
        ("annotate", {"text": "καί\0"}, 400, "NUL"),
        ("annotate", {"text": ILIAD, "to": "pdf"}, 400, "'conllu'"),
        ("annotate", {"text": ILIAD, "model": MODEL_DIRECTORY}, 400, "one of default, fast"),
        ("annotate", {"text": "<a>", "format": "tei"}, 400, "XML"),
        ("annotate", {"text": LATE_SYNTAX_ERROR, "format": "conllu"}, 400, "line 10003"),
        ("annotate", [ILIAD], 400, "not a JSON object"),
        ("restore", {"text": ILIAD}, 400, "gap"),
        ("restore", {"text": GAP, "top": 101}, 422, "1 to 100"),
        ("restore", {"text": GAP, "readings": {"-1": ["α"]}}, 400, "for no gap"),
        ("attribute", {"text": "α" * 1_000_001}, 422, "limit is 1000000"),
        ("attribute", {"text": DECREE, "kind": "vase"}, 400, "'papyrus'"),
        ("disambiguate", {"lemma": "τράπεζα", "text": KOSMOS_TEXT}, 400, "fitted lemmas"),
        ("disambiguate", {"lemma": "\ud800", "text": KOSMOS_TEXT}, 400, "fitted lemmas"),
        ("disambiguate", {"lemma": "κόσμος", "text": KOSMOS_TEXT, "date": 9999}, 400, "not a year"),
        ("disambiguate", {"lemma": "κόσμος", "text": "α" * 1_000_001}, 422, "1000000"),
        ("models", {}, 405, "requires another method"),
        ("nothing", {}, 404, "no such path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_response_is_one_sentence(api, path, fields, status, expected_message):
    headers = {"Content-Type": "application/json"}
    response = api.post(f"/v1/{path}", content=json.dumps(fields), headers=headers)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert expected_message in response.json()["error"]
    assert len(response.text) < 300


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"", "application/json"),
        (b"[" * 100_000, "application/json"),
        ('{"text": "και"}'.encode("cp1253"), "application/json"),
        ('{"text": "καί"}'.encode(), "application/x-www-form-urlencoded"),
    ],
    ids=["empty", "deep", "cp1253", "form"],
)
def test_non_json_body_is_rejected(api, validate_response, body, content_type):
    response = api.post("/v1/annotate", content=body, headers={"Content-Type": content_type})
    assert response.status_code == 400
    assert "Content-Type: application/json" in validate_response(response)


def test_malformed_json_error_names_the_position(api):
    headers = {"Content-Type": "application/json"}
    response = api.post("/v1/annotate", content=b'{"text": ', headers=headers)
    assert response.status_code == 400
    assert response.json()["error"].endswith("at character 9")


def test_annotate_html_escapes_treebank_columns(api):
    attack = "<script>alert(1)</script>"
    rows = f"# newdoc id = {attack}\n# subdoc = {attack}\n" + "".join(
        f"{n}\t{form}\t_\t_\t_\t_\t_\t_\t_\t_\n" for n, form in enumerate(("καί", attack), 1)
    )
    response = api.post("/v1/annotate", json={"text": rows, "format": "conllu", "to": "html"})
    page = html.fromstring(response.text)
    assert not page.xpath("//script")
    assert page.xpath("//h2/text() | //cite/text()") == [attack, attack]
    assert attack in page.xpath("//text[@class='form']/text()")


def test_documented_curl_commands_work(server, tmp_path):
    require_executable("curl")
    (tmp_path / "crito.txt").write_text("τί τηνικάδε ἀφῖξαι, ὦ Κρίτων;")
    blocks = re.findall(r"```sh\n(TOKEN=.*?)```", (ROOT / "docs/web.md").read_text(), re.DOTALL)
    proxy = f"http://127.0.0.1:{find_free_port()}"  # Nothing listens, so a proxied request fails.
    api_output, udpipe_output = (
        subprocess.check_output(
            ["sh", "-ec", block.replace("http://127.0.0.1:8590", server.site)],
            cwd=tmp_path,
            text=True,
            env=os.environ | {"HOME": str(server.home), "no_proxy": "", "http_proxy": proxy},
        )
        for block in blocks
    )
    assert "\tμῆνιν\tμῆνις\t" in api_output
    assert "\tἀφῖξαι\tἀφικνέομαι\t" in json.loads(udpipe_output)["result"]
