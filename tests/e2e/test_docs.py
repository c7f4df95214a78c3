"""The proto lint, and the examples in the documentation against real output."""

import re
import runpy
import subprocess
from unittest import mock

import pytest

from support.processes import ROOT, require_executable, run_deltos

# int8 kernels round differently across CPUs, which can change the last digit of a prediction.
PERCENTAGE_TOLERANCE = 0.15
YEAR_TOLERANCE = 1


def parse_example_output(output):
    """Split `output` into lines of words, with percentages as floats and predicted years as ints."""
    lines = []
    for line in output.splitlines():
        words = line.split()
        for index, word in enumerate(words):
            if re.fullmatch(r"\d+\.\d%", word):
                words[index] = float(word[:-1])
            elif word.isdigit() and line.startswith("Date of"):
                words[index] = int(word)
        lines.append(words)
    return lines


def add_tolerance(word):
    if isinstance(word, str):
        return word
    return pytest.approx(
        word, abs=YEAR_TOLERANCE if isinstance(word, int) else PERCENTAGE_TOLERANCE
    )


def test_protos_pass_buf_lint():
    subprocess.run([require_executable("buf"), "lint"], cwd=ROOT / "protos", check=True)


@pytest.mark.parametrize(
    ("page", "expression", "expected"),
    [
        ("README.md", "doc.tokens[0].lemma", "μῆνις"),
        ("docs/python.md", "doc.tokens[0].lemma", "μῆνις"),
        ("docs/names.md", "[entity for _, entity, _ in names]", ["PER", "GRP", "LOC"]),
        ("docs/senses.md", "'γυνή' in [w.lemma for w in fit.senses[usage.sense].words]", True),
        ("docs/inscriptions.md", "restoration.restored", "ἔδοξεν τῇ βο[υλῇ] καὶ τῷ δή[μῳ]"),
    ],
)
def test_python_examples_give_expected_value(
    page, expression, expected, server, tmp_path, monkeypatch
):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DELTOS_TOKEN", server.token)
    (tmp_path / "crito.txt").write_text("τί τηνικάδε ἀφῖξαι, ὦ Κρίτων;")
    namespace = {}
    for block in blocks:
        exec(block.replace("127.0.0.1:9000", server.address), namespace)
    assert eval(expression, namespace) == expected


def test_inscription_examples_match_command_output(server, tmp_path):
    page = (ROOT / "docs/inscriptions.md").read_text()
    (tmp_path / "decree.txt").write_text(re.search(r"```text\n(.*?)```", page, re.DOTALL)[1])
    examples = re.findall(r"```console\n\$ deltos (.*?)\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for command, documented_output in examples:
        arguments = [
            {"127.0.0.1:9000": server.address, "decree.txt": tmp_path / "decree.txt"}.get(
                word, word
            )
            for word in command.split()
        ]
        status, output, _ = run_deltos(*arguments, "--to", "table", DELTOS_TOKEN=server.token)
        assert status == 0
        expected = [
            list(map(add_tolerance, line)) for line in parse_example_output(documented_output)
        ]
        assert parse_example_output(output) == expected


def test_readme_demo_table_matches_demo_output(server, capsys):
    """The script connects to the shared server, in place of the one that it would start."""
    with (
        mock.patch("secrets.token_hex", return_value=server.token),
        mock.patch("subprocess.Popen") as popen,
    ):
        popen.return_value.__enter__.return_value.stdout.readline.return_value = server.address
        runpy.run_path(str(ROOT / "scripts/demo.py"), run_name="__main__")
    readme = (ROOT / "README.md").read_text()
    expected = re.search(r"\$ make demo\n.*?\nReady at [^\n]*\n(.*?)Stopped\.", readme, re.DOTALL)[
        1
    ]
    assert capsys.readouterr().out == expected
