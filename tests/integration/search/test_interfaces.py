"""The command and the HTTP route give the SDK's results."""

import json
from contextlib import contextmanager

import httpx
import jsonschema

import deltos
from deltos.web.server import run_server
from deltos_core.transport import ports
from support.processes import run_deltos

PATTERN = 'pattern { V [lemma="ἀκούω"]; V =[OBJ]=> O }'
TOKEN = "search-test-token"


@contextmanager
def open_api(corpus):
    with (
        run_server(ports.open_listener("127.0.0.1", 0), TOKEN, lambda _: None, corpus) as site,
        httpx.Client(
            base_url=site.address,
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=60,
            trust_env=False,
        ) as client,
    ):
        yield client


def test_search_command_prints_sdk_result(corpus):
    status, output, _ = run_deltos("search", corpus, PATTERN)
    assert (status, output) == (0, deltos.search_corpus(corpus, PATTERN).to_json() + "\n")
    assert json.loads(output)["count"] == len(json.loads(output)["matches"]) == 3
    assert run_deltos("search", corpus, PATTERN, "--to", "table", "--limit", 1) == (
        0,
        "Herodotus, Histories 1.1  τοῦ ἡλίου δύντος [V ἠκούσαμεν] τοῦ [O ἀγγέλου].\n\n"
        "3 matches in 23 words, 1304.35 per 10,000\n",
        "warning: only the first 1 of 3 matches are listed: raise the limit for more\n",
    )
    assert run_deltos("search", corpus, PATTERN, "--to", "tsv", "--count-by", "O.Case")[1] == (
        "O.Case\tcount\twords\trate\nAcc\t2\t23\t869.5652\nGen\t1\t23\t434.7826\n"
    )


def test_search_route_returns_sdk_result(corpus):
    with open_api(corpus) as api:
        openapi = api.get("/openapi.json").json()
        content = openapi["paths"]["/v1/search"]["post"]["responses"]["200"]["content"]
        for fields in ({"pattern": PATTERN}, {"pattern": PATTERN, "count_by": "century"}):
            result = deltos.search_corpus(corpus, **fields)
            response = api.post("/v1/search", json=fields)
            assert response.text == result.to_json() + "\n"
            jsonschema.validate(response.json(), openapi | content["application/json"]["schema"])
        assert api.post("/v1/search", json=fields | {"to": "tsv"}).text == result.to_tsv()
        for invalid_fields, status, message in (
            ({"pattern": "pattern { V ["}, 400, "line 1, column 14"),
            ({"corpus": str(corpus)}, 400, "there is no field 'corpus'"),
            ({"timeout": 31}, 400, "'timeout' is invalid"),
            ({"timeout": 1e-9}, 422, "time limit"),
        ):
            response = api.post("/v1/search", json=fields | invalid_fields)
            assert response.status_code == status
            assert message in response.json()["error"]


def test_search_route_without_corpus_names_option():
    with open_api(None) as api:
        response = api.post("/v1/search", json={"pattern": PATTERN})
    assert response.status_code == 501
    assert "--corpus" in response.json()["error"]


def test_web_command_rejects_invalid_corpus_at_start(tmp_path):
    status, _, errors = run_deltos("web", "--port", 0, "--corpus", tmp_path)
    assert (status, errors.count("\n")) == (1, 1)
    assert "has no .conllu files" in errors
