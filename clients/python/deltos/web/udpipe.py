"""UDPipe's REST API (https://lindat.mff.cuni.cz/services/udpipe/api-reference.php)."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, tee
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from deltos.client import Client
from deltos.client_tokenizer import tokenize_chunk
from deltos.web import forms, spooling, udpipe_formats
from deltos.web.client_pool import ClientPoolDependency
from deltos_core import model_registry
from deltos_core.document import Document
from deltos_core.errors import DeltosError, InputError
from deltos_core.ud import conversion

# Clients infer a model's language from the prefix of its name.
_MODEL_PREFIX = "ancient_greek-deltos-"
_GREEK_MODEL_PATTERN = re.compile(r"(grc|ancient[-_]greek)([-_].*)?", re.IGNORECASE)
_PARAMETERS = {
    "data": "The text, in UTF-8.",
    "model": "A name from /models. UDPipe's names for Ancient Greek select the default.",
    "tokenizer": "If present, the data is plain text. With `presegmented`, each line is a sentence.",
    "input": f"Without `tokenizer`: {', '.join(udpipe_formats.INPUT_FORMATS)}. The first is the default.",
    "tagger": "If present, tags and lemmas are added.",
    "parser": "If present, tags, lemmas and UD trees are added. With `agdt`, the trees are the AGDT's.",
    "output": f"{', '.join(udpipe_formats.OUTPUT_FORMATS)}. The first is the default.",
}
_FIELDS = {name: {"type": "string", "description": text} for name, text in _PARAMETERS.items()}
_FORM_SCHEMA = {"schema": {"type": "object", "required": ["data"], "properties": _FIELDS}}
_OPENAPI_QUERY: dict[str, Any] = {
    "parameters": [
        {"name": name, "in": "query", "required": name == "data", "schema": schema}
        for name, schema in _FIELDS.items()
    ]
}
_OPENAPI_BODY = {
    "requestBody": {
        "content": {
            "application/x-www-form-urlencoded": _FORM_SCHEMA,
            "multipart/form-data": _FORM_SCHEMA,
        }
    }
}
_ERROR_RESPONSE = {
    "description": "An error.",
    "content": {"text/plain": {"schema": {"type": "string"}}},
}

router = APIRouter(tags=["UDPipe"], responses={"default": _ERROR_RESPONSE})


class UDPipeModels(BaseModel):
    models: dict[str, list[str]]
    default_model: str


class UDPipeResult(BaseModel):
    model: str
    acknowledgements: list[str]
    result: str


async def _read_body(request: Request) -> bytes:
    return await request.body()


@router.get("/models", name="udpipe_models")
@router.post("/models", name="udpipe_models_by_post")
def list_models(pool: ClientPoolDependency) -> UDPipeModels:
    """List the parsers."""
    names = [_MODEL_PREFIX + name for name in pool.list_parsers()]
    parts = ["tokenizer", "tagger", "parser"]
    return UDPipeModels(models=dict.fromkeys(names, parts), default_model=names[0])


@router.get(
    "/process", name="process_query", response_model=UDPipeResult, openapi_extra=_OPENAPI_QUERY
)
@router.post("/process", name="process", response_model=UDPipeResult, openapi_extra=_OPENAPI_BODY)
def process_text(
    request: Request, body: Annotated[bytes, Depends(_read_body)], pool: ClientPoolDependency
) -> Response:
    """Tokenize, tag and parse, as the parameters request."""
    parameters = forms.parse_parameters(
        request.scope["query_string"], request.headers.get("content-type", ""), body
    )
    if "data" not in parameters:
        raise InputError("the parameter 'data' is missing: add it")
    output = (parameters.get("output") or "conllu").removesuffix("=v2")
    udpipe_formats.check_output_format(output)
    name = _resolve_parser_name(parameters.get("model") or "grc")
    documents = _annotate_data(parameters, pool.get_parser_client(name))
    # Read the parser's name from a document: listing models would scale up every service.
    first = next(documents, Document())
    name = first.models.get("parser", "").rpartition(" ")[0] or name or model_registry.DEFAULT_MODEL
    documents = chain([first], documents)
    if "parser" in parameters and "agdt" not in _parse_option_names(parameters["parser"].lower()):
        documents = map(conversion.convert_document, documents)
    parts = udpipe_formats.write_documents(documents, output)
    if output == _resolve_input_format(parameters) == "conllu" and not _is_tagging(parameters):
        parts = udpipe_formats.copy_universal_tags(parameters["data"], parts)
    return spooling.make_spooled_response(
        _iter_result_json(_MODEL_PREFIX + name, parts), "application/json"
    )


def _resolve_parser_name(model: str) -> str | None:
    if _GREEK_MODEL_PATTERN.fullmatch(model) and not model.startswith(_MODEL_PREFIX):
        return None
    return model.removeprefix(_MODEL_PREFIX)


def _resolve_input_format(parameters: Mapping[str, str]) -> str:
    format, _, options = (parameters.get("input") or "conllu").partition("=")
    if "tokenizer" in parameters:
        format, options = "generic_tokenizer", parameters["tokenizer"]
    if format not in udpipe_formats.INPUT_FORMATS:
        raise InputError(
            f"there is no input {format[:80]!r}: use {', '.join(udpipe_formats.INPUT_FORMATS)}"
        )
    is_presegmented = format == "generic_tokenizer" and "presegmented" in _parse_option_names(
        options
    )
    return "presegmented" if is_presegmented else format


def _parse_option_names(options: str) -> set[str]:
    return {option.partition("=")[0].strip() for option in options.split(";")}


def _is_tagging(parameters: Mapping[str, str]) -> bool:
    return "tagger" in parameters or "parser" in parameters


def _annotate_data(parameters: Mapping[str, str], client: Client) -> Iterator[Document]:
    data, format = parameters["data"], _resolve_input_format(parameters)
    if format == "generic_tokenizer" and "parser" in parameters:
        yield from client.stream(data, format="text")
        return
    tokenizer = partial(tokenize_chunk, client)
    passages = udpipe_formats.read_passages(data, format, tokenizer)
    documents = (passage.to_document(tokenizer) for passage in passages)
    if not _is_tagging(parameters):
        yield from documents
        return
    originals, inputs = tee(documents)
    for original, annotated in zip(originals, client.annotate_many(inputs), strict=True):
        if isinstance(annotated, DeltosError):
            raise annotated
        if "parser" not in parameters:
            for old, new in zip(original.tokens, annotated.tokens, strict=True):
                new.head, new.relation = old.head, old.relation
        yield annotated


def _iter_result_json(model: str, parts: Iterable[str]) -> Iterator[str]:
    """Yield the JSON of a UDPipeResult, without holding its whole result in memory."""
    yield f'{{"model": {json.dumps(model)}, "acknowledgements": [], "result": "'
    for part in parts:
        yield json.dumps(part, ensure_ascii=False)[1:-1]
    yield '"}\n'
