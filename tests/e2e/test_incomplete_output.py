"""Output that stops early is never a valid file."""

import json
import signal
import subprocess

import conllu
import pytest
import udapi
from lxml import etree

from deltos_core.errors import InputError
from deltos_core.formats import readers
from deltos_core.formats.file_input import INCOMPLETE_MARKER
from support.processes import DELTOS, run_deltos

# Whitespace produces several chunks from few tokens.
TEXT = ("ὁ λόγος καλός ἐστιν." + " " * 2000) * 80
MARKER = "\nERROR: this output is incomplete"


def assert_rejected(text, format):
    if format == "json":
        with pytest.raises(json.JSONDecodeError):
            json.loads(text)
    elif format == "agdt":
        with pytest.raises(etree.XMLSyntaxError):
            etree.fromstring(text.encode())
    else:
        with pytest.raises(
            InputError, match="incomplete output" if INCOMPLETE_MARKER in text else "columns"
        ):
            list(readers.read_passages(text, "conllu"))
        with pytest.raises(conllu.exceptions.ParseException):
            conllu.parse(text)


@pytest.mark.parametrize(
    ("format", "file_count"), [("conllu", 1), ("oga", 1), ("conllu", 2), ("json", 2), ("agdt", 2)]
)
def test_annotate_late_invalid_byte_leaves_invalid_output(tmp_path, format, file_count):
    paths = [tmp_path / "bad.txt", tmp_path / "good.txt"]
    paths[0].write_bytes(TEXT.encode() + b"\xff")
    paths[1].write_text("χαῖρε")
    status, text, errors = run_deltos(
        "annotate", *paths[:file_count], "--to", format, "--threads", 1
    )
    assert (status, "λόγος" in text, "χαῖρε" in text) == (1, True, file_count == 2)
    assert "not UTF-8" in errors
    assert_rejected(text, format)
    assert MARKER in text
    if format == "conllu":
        with pytest.raises(ValueError, match="ERROR"):
            udapi.Document().from_conllu_string(text)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_annotate_streams_and_signal_leaves_invalid_output(signal_number):
    with subprocess.Popen(
        [*DELTOS, "annotate", "--threads", "1"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(TEXT.encode())
        first_byte = process.stdout.read(1)  # Standard input is still open.
        process.send_signal(signal_number)
        text = (first_byte + process.stdout.read()).decode()
    assert process.returncode != 0
    assert_rejected(text, "conllu")
