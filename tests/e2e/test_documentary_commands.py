"""The `restore` and `attribute` commands."""

import json

import pytest

from support.processes import run_deltos
from support.texts import DECREE, RECEIPT

FORMULA = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"


def test_restore_matches_sdk_for_argument_file_and_stdin(local_client, server, tmp_path):
    (tmp_path / "ψήφισμα").write_text(FORMULA, encoding="utf-8-sig")
    expected = (0, local_client.restore(FORMULA).to_json() + "\n", "")
    assert run_deltos("restore", FORMULA) == expected
    for arguments, stdin in (([tmp_path / "ψήφισμα"], ""), ([], FORMULA)):
        assert (
            run_deltos(
                "restore",
                *arguments,
                "--server",
                server.address,
                stdin=stdin,
                DELTOS_TOKEN=server.token,
            )
            == expected
        )


def test_restore_jsonl_continues_after_invalid_line(tmp_path):
    lines = [
        json.dumps({"id": 7, "text": "τη βο??? και τω δημω", "answer": "x"}).encode(),
        b"{",
        b"",
        b'{"id": "a"}',
        '{"id": "b", "text": "τη βο???"}'.encode("cp1253"),
        '{"id": "c", "text": "τη βουλη"}'.encode(),
        '{"id": "d", "text": "τω δ??ω"}'.encode(),
    ]
    (tmp_path / "gaps.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    status, output, errors = run_deltos(
        "restore", "--jsonl", tmp_path / "gaps.jsonl", "--notation", "ithaca", "--top", 2
    )
    rows = [json.loads(line) for line in output.splitlines()]
    assert (status, errors.split()[:2]) == (1, ["error:", "4"])
    assert [row["id"] for row in rows] == [7, None, "a", "b", "c", "d"]
    for row, cause in zip(
        rows[1:5], ("line 2 is not JSON", 'no "text"', "not UTF-8", "no gap"), strict=True
    ):
        assert cause in row["error"]
    (gap,) = rows[0]["gaps"]
    assert (gap["start"], gap["end"], gap["candidates"][0]["text"]) == (5, 8, "υλη")
    assert rows[-1]["gaps"][0]["candidates"][0]["text"] == "ημ"


def test_attribute_jsonl_matches_sdk(local_client):
    lines = "\n".join(
        json.dumps({"id": index, "text": text}) for index, text in enumerate((DECREE, RECEIPT))
    )
    status, output, _ = run_deltos("attribute", "--jsonl", "-", stdin=lines)
    assert status == 0
    assert output.splitlines() == [
        local_client.attribute(text).to_json(id=index)
        for index, text in enumerate((DECREE, RECEIPT))
    ]
    assert json.loads(output.splitlines()[1])["date"].keys() >= {"estimate", "interval"}


def test_table_output_shows_readings_saliency_and_date():
    output = run_deltos("restore", FORMULA, "--to", "table", "--reading", "1:ρέᾳ", "--saliency")[1]
    assert all(part in output for part in ("%  βο[υλῇ]", "your reading", "Because of: "))
    _, output, errors = run_deltos("attribute", RECEIPT[:55], "--to", "table")
    assert " CE" in output
    assert errors.startswith("warning: the text has only")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["attribute", "ψήφισμα.txt"], "ψήφισμα.txt: cannot be read"),
        (["attribute", "arma virumque"], "no Greek"),
        (["restore", "--jsonl", "absent.jsonl"], "absent.jsonl: cannot be read"),
        (["restore", FORMULA, "--jsonl", "gaps.jsonl"], "takes no text"),
    ],
)
def test_documentary_commands_print_error_as_one_line(arguments, message):
    status, output, errors = run_deltos(*arguments)
    (line,) = errors.splitlines()
    assert (status != 0, output) == (True, "")
    assert message in line


@pytest.mark.parametrize("command", ["restore", "attribute"])
def test_jsonl_ids_are_verbatim_and_keys_ignore_case(command):
    ids = ["1.10", "1.0", "1e400", "12345678901234567890.5", '"α"', '[2.50, {"a": 1E2}]']
    lines = [f'{{"id": {value}, "text": "{FORMULA}"}}' for value in ids]
    lines += [
        f'{{"ID": "a", "Text": "{FORMULA}"}}',
        '{"Id": 3.10}',
        f'{{"id": 4, "text": "τῷ", "text": "{FORMULA}"}}',
    ]
    rows = run_deltos(command, "--jsonl", "-", stdin="\n".join(lines))[1].splitlines()
    for row, expected in zip(rows, [*ids, '"a"', "3.10", "4"], strict=True):
        assert row.startswith(f'{{"id": {expected}, ')
    assert ["error" in json.loads(row) for row in rows] == [False] * 7 + [True] * 2
    assert "more than once" in rows[-1]
