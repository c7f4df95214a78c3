import io
import json

import pytest

from deltos_core.formats.jsonl import read_records


@pytest.mark.parametrize(("first", "second"), [("id", "ID"), ("Id", "id"), ("text", "Text ")])
def test_read_records_rejects_keys_that_differ_only_in_case(first, second):
    line = json.dumps({first: "α", second: "β"} | {"text": "γ"})
    (record,) = read_records(io.BytesIO(line.encode()))
    assert f'more than once ("{first}" and "{second}")' in record.error
