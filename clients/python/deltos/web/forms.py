"""Request parameters, from the query string and from a URL-encoded or multipart form.

Starlette's parser decodes bytes that are not percent-encoded as Latin-1, which would corrupt
the Greek of `curl --data`.
"""

import io
from urllib.parse import parse_qsl

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, parse_options_header
from starlette.exceptions import HTTPException

from deltos_core import grpc_codec
from deltos_core.errors import InputError
from deltos_core.formats import file_input

_MAX_FIELDS = 100
_TOO_MANY_FIELDS_MESSAGE = (
    f"the form has more than {_MAX_FIELDS} fields: percent-encode any & in its data"
)


def parse_parameters(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    media_type, options = parse_options_header(content_type)
    with file_input.open_source(io.BytesIO(body)):  # Converts UnicodeError to InputError.
        fields = _parse_urlencoded(query)
        if media_type.lower() == b"multipart/form-data":
            fields |= _parse_multipart(body, options.get(b"boundary"))
        elif media_type.lower() == b"application/x-www-form-urlencoded":
            fields |= _parse_urlencoded(body)
        elif body:
            raise HTTPException(
                415,
                "the body is not a form: send application/x-www-form-urlencoded or multipart/form-data",
            )
    return {name: value.removeprefix("\ufeff") for name, value in fields.items()}


def _parse_urlencoded(form: bytes) -> dict[str, str]:
    if form.count(b"&") >= _MAX_FIELDS:
        raise InputError(_TOO_MANY_FIELDS_MESSAGE)
    return dict(parse_qsl(form.decode(), keep_blank_values=True, errors="strict"))


def _parse_multipart(body: bytes, boundary: bytes | None) -> dict[str, str]:
    fields: list[tuple[str, str]] = []
    end_events = []

    def add_parameter(name: bytes | None, value: bytes | None) -> None:
        if len(fields) == _MAX_FIELDS:
            raise InputError(_TOO_MANY_FIELDS_MESSAGE)
        fields.append(((name or b"").decode(), (value or b"").decode()))

    def add_field(field: Field) -> None:
        add_parameter(field.field_name, field.value)

    def add_file(file: File) -> None:
        file.file_object.seek(0)
        add_parameter(file.field_name, file.file_object.read())

    try:
        parser = FormParser(
            "multipart/form-data",
            add_field,
            add_file,
            lambda: end_events.append(True),
            boundary=boundary,
            config={"MAX_MEMORY_FILE_SIZE": grpc_codec.MAX_REQUEST_BYTES},
        )
        parser.write(body)
    except FormParserError:
        end_events.clear()
    if not end_events:
        raise InputError("the multipart form is malformed or truncated: send it again")
    return dict(fields)
