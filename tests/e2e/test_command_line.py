"""The `annotate`, `evaluate` and `models` commands."""

import json
import socket
import subprocess
import sys

import pytest

from support.processes import run_deltos
from support.texts import ILIAD, LONG, MIXED


def test_annotate_matches_sdk_in_process_and_through_server(local_client, server, tmp_path):
    path = tmp_path / "long.txt"
    path.write_text(LONG)
    expected = local_client.annotate(LONG).to_conllu()
    assert run_deltos("annotate", path, "--threads", 1)[:2] == (0, expected)
    assert run_deltos(
        "annotate", "--server", server.address, stdin=LONG, DELTOS_TOKEN=server.token
    )[:2] == (0, expected)


def test_annotate_writes_results_to_stdout_and_warnings_to_stderr(local_client):
    status, output, errors = run_deltos(
        "annotate", "-", "--to", "json", stdin=MIXED, LC_ALL="C", PYTHONUTF8="0"
    )
    assert (status, output) == (0, local_client.annotate(MIXED).to_json())
    assert errors.startswith("warning: -: read the Latin K")


@pytest.mark.parametrize(("name", "method"), [("in.conllu", "to_conllu"), ("in.XML", "to_agdt")])
def test_annotate_keeps_treebank_tokens_and_replaces_annotation(
    local_client, tmp_path, name, method
):
    document = local_client.annotate([["οὐδὲ", "λέγει", ".", "ἀκούει"]])
    expected = [(t.form, t.lemma, t.xpos, t.head) for t in document.tokens]
    for token in document.tokens:
        token.lemma, token.xpos, token.head = "ὁ", "l-s---mn-", 0
    (tmp_path / name).write_text(getattr(document, method)())
    (sentence,) = json.loads(run_deltos("annotate", tmp_path / name, "--to", "json")[1])[
        "sentences"
    ]
    assert [(t["form"], t["lemma"], t["xpos"], t["head"]) for t in sentence["tokens"]] == expected


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["annotate"], "arma virumque", "no Greek"),
        (["annotate", "--to", "agdt"], "λόγος".encode("cp1253"), "not UTF-8"),
        (["annotate", "--from", "agdt"], "<treebank>\n<sentence>\n</treebank>", "line 3"),
        (["annotate", "--from", "conllu"], "# a\n1 λόγος\n", "line 2"),
        (["annotate", "absent.txt"], "", "absent.txt: cannot be read"),
        (["annotate", "--model", "huge"], ILIAD, "no parser 'huge'"),
        (["annotate", "--server", "a:b:c"], ILIAD, "HOST:PORT"),
        (["annotate", "--to", "pdf"], ILIAD, "'pdf' is not one of"),
        (["evaluate", "absent.conllu"], "", "absent.conllu: cannot be read"),
    ],
)
def test_cli_prints_error_as_one_line(arguments, stdin, message):
    status, output, errors = run_deltos(*arguments, stdin=stdin)
    assert status != 0
    assert output == ""
    (line,) = errors.splitlines()
    assert line.startswith("error: ")
    assert message in line


def test_annotate_reports_unreachable_server_in_one_line():
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        status, _, errors = run_deltos(
            "annotate", "--server", f"127.0.0.1:{unlistening_socket.getsockname()[1]}", stdin=ILIAD
        )
    (line,) = errors.splitlines()
    assert status == 1
    assert "deltos serve" in line


def test_annotate_continues_after_unreadable_file(tmp_path):
    for name in "ac":
        (tmp_path / name).write_text(ILIAD)
    status, output, errors = run_deltos("annotate", *(tmp_path / name for name in "abc"))
    assert (status, len(errors.splitlines())) == (1, 1)
    comments = [line for line in output.splitlines() if line.startswith(("# new", "# sent"))]
    assert comments == [
        f"# newdoc id = {tmp_path}/a",
        "# sent_id = 1",
        f"# newdoc id = {tmp_path}/c",
        "# sent_id = 2",
    ]


def test_evaluate_scores_system_file_and_warns_of_ignored_option(local_client, tmp_path):
    (path := tmp_path / "gold.conllu").write_text(local_client.annotate(ILIAD).to_conllu())
    status, output, errors = run_deltos("evaluate", path, path, "--breakdown", "--to", "json")
    assert (status, set(json.loads(output)["all"].values())) == (0, {100})
    assert errors.startswith("warning: --input and --breakdown are ignored when scoring a SYSTEM")


def test_annotate_writes_nothing_for_empty_input():
    assert run_deltos("annotate", stdin=" \n") == (0, "", "")


def test_models_lists_shipped_and_served_models(local_client, server):
    for arguments in ([], ["--server", server.address]):
        lines = run_deltos("models", *arguments, DELTOS_TOKEN=server.token)[1].splitlines()[1:]
        assert [tuple(line.split()[:3]) for line in lines] == local_client.models()


@pytest.mark.parametrize(
    ("code", "heavy_modules"),
    [
        ("import deltos.cli.app; deltos.cli.app.create_app()", "numpy grpc pydantic onnxruntime"),
        ("import deltos; deltos.local().annotate('λόγος')", "torch ray grpc onnx lxml"),
    ],
)
def test_startup_does_not_import_heavy_modules(code, heavy_modules):
    imported_modules = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(heavy_modules.split()) & set(imported_modules.split())
