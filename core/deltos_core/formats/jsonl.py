"""JSON Lines input: one object, holding one text, per line."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from deltos_core.formats.file_input import check_plain_text, open_source


class JsonlRecord(NamedTuple):
    fields: dict[str, Any]
    text: str = ""
    error: str | None = None
    """The reason that the line is invalid, if it is."""

    @property
    def id_json(self) -> str:
        """The `id` as JSON, with each number spelled as in the input: 1.10 is not 1.1."""
        return _encode_verbatim(self.fields.get("id"))


class _Integer(int):
    literal: str


class _Float(float):
    literal: str


def read_records(source: Path | IO[bytes]) -> Iterator[JsonlRecord]:
    """Yield a record per non-blank line. An invalid line gives a record with an `error`."""
    with open_source(source) as file:
        # An invalid byte becomes a lone surrogate, so only the text on its line is rejected.
        lines = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
        for line_number, line in enumerate(lines, 1):
            if line_number == 1:
                check_plain_text(line)
            if line.strip():
                yield _parse_line(line.lstrip("\ufeff"), line_number)
        lines.detach()


def _parse_number(text: str) -> float:
    """Parse a JSON float, as an int if it is whole: pandas writes the year 100 as 100.0."""
    value = float(text)
    result = _Integer(value) if value.is_integer() and abs(value) < 2**53 else _Float(value)
    result.literal = text
    return result


def _encode_verbatim(value: object) -> str:
    match value:
        case _Integer() | _Float():
            return value.literal
        case list():
            return f"[{', '.join(map(_encode_verbatim, value))}]"
        case dict():
            pairs = (f"{_encode_verbatim(k)}: {_encode_verbatim(v)}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False)


def _parse_line(line: str, line_number: int) -> JsonlRecord:
    pairs: list[tuple[str, Any]] = []

    def build_object(members: list[tuple[str, Any]]) -> dict[str, Any]:
        pairs[:] = members  # The outermost object is built last.
        return dict(members)

    try:
        parsed = json.loads(
            line,
            parse_constant=lambda _: None,
            parse_float=_parse_number,
            object_pairs_hook=build_object,
        )
        if not isinstance(parsed, dict):
            return JsonlRecord(
                {}, error=f'line {line_number} is not an object: write {{"id": ..., "text": ...}}'
            )
        # Keys match in any case.
        fields = {key.strip().lower(): value for key, value in pairs} | parsed
        _encode_verbatim(fields.get("id"))  # An id that is nested too deeply fails this line alone.
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        return JsonlRecord(
            {}, error=f"line {line_number} is not JSON ({cause}): write one object on each line"
        )
    for name in ("id", "text"):
        keys = [json.dumps(key) for key, _ in pairs if key.strip().lower() == name]
        if len(keys) > 1:
            return JsonlRecord(
                fields,
                error=f'line {line_number} has the key "{name}" more than once '
                f"({keys[0]} and {keys[1]}): keep one",
            )
    if not isinstance(fields.get("text"), str):
        return JsonlRecord(
            fields, error=f'line {line_number} has no "text" that is a string: add one'
        )
    return JsonlRecord(fields, fields["text"])
