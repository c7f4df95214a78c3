import pytest

from deltos.cli import output
from deltos_core.errors import UnavailableError


def test_write_stream_marks_json_lines_after_server_error(capsys):
    def generate_lines():
        yield '{"id": 1}\n'
        raise UnavailableError("connection lost")

    with pytest.raises(UnavailableError):
        output.write_stream(generate_lines())
    assert capsys.readouterr().out.startswith('{"id": 1}\n\nERROR: this output is incomplete')
