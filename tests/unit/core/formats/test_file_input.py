import io

import pytest

from deltos_core.errors import InputError
from deltos_core.formats import readers
from deltos_core.formats.file_input import INCOMPLETE_MARKER

CONLLU = "1\tναῦς" + "\t_" * 8 + "\n\n"
AGDT = '<treebank>\n<sentence id="1"><word id="1" form="ναῦς"/></sentence>\n'


@pytest.mark.parametrize("is_path", [True, False])
def test_open_source_locates_an_invalid_byte(tmp_path, is_path):
    data = "ναῦς\n".encode() * 3000 + "ἡ ".encode() + b"\xff\n"
    (path := tmp_path / "late.txt").write_bytes(data)
    with pytest.raises(InputError, match="not UTF-8 at line 3001, byte 5: "):
        list(readers.read_passages(path if is_path else io.BytesIO(data)))


@pytest.mark.parametrize(("text", "format"), [(CONLLU, "conllu"), (AGDT, "agdt")])
def test_open_source_identifies_incomplete_output(tmp_path, text, format):
    (path := tmp_path / "output").write_text(f"{text}\n{INCOMPLETE_MARKER}\n")
    with pytest.raises(InputError, match="output: this is the incomplete output of a deltos"):
        list(readers.read_passages(path, format))


def test_conllu_reader_identifies_incomplete_output_without_rereading():
    with pytest.raises(InputError, match="the incomplete output"):
        list(readers.read_passages(f"{CONLLU}\n{INCOMPLETE_MARKER}\n", "conllu"))
