"""The JSON API. A response equals the output of the command of the same name.

A route's name is its OpenAPI operation ID, which generated clients depend on.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from deltos.web import schemas, spooling
from deltos.web.client_pool import ClientPoolDependency
from deltos_core.document import Document
from deltos_core.documentary import Attribution, Restoration
from deltos_core.errors import DeltosError
from deltos_core.formats import writers
from deltos_core.senses.fit import SenseFit
from deltos_core.senses.usages import Usages

_MEDIA_TYPES = {"json": "application/json", "html": "text/html", "agdt": "application/xml"}
_ERROR_RESPONSE = {"model": schemas.Refusal, "description": "An error."}

router = APIRouter(prefix="/v1", tags=["Deltos"], responses={"default": _ERROR_RESPONSE})


def _describe_responses(model: type, *media_types: str) -> dict[int | str, dict[str, Any]]:
    content = {name: {"schema": {"type": "string"}} for name in ("text/html", *media_types)}
    return {
        200: {"model": model, "description": "In the format that `to` names.", "content": content}
    }


@router.post(
    "/annotate", responses=_describe_responses(schemas.Document, "text/plain", "application/xml")
)
def annotate(request: schemas.AnnotateRequest, pool: ClientPoolDependency) -> Response:
    """Tag, lemmatize and parse a text."""
    chunks = pool.get_parser_client(request.model).stream(
        request.text,
        format=request.format,
        probabilities=request.probabilities,
        entities=request.entities,
    )
    if request.sentences is not None:
        chunks = _limit_sentences(request.sentences, chunks)
    media_type = _MEDIA_TYPES.get(request.to, "text/plain")
    return spooling.make_spooled_response(writers.write_documents(chunks, request.to), media_type)


@router.post("/restore", responses=_describe_responses(schemas.Restoration))
def restore(request: schemas.RestoreRequest, pool: ClientPoolDependency) -> Response:
    """Rank restorations for each gap of an inscription or papyrus."""
    result = pool.get_client("restorer").restore(**request.model_dump(exclude={"to"}))
    return _make_response(result, request.to)


@router.post("/attribute", responses=_describe_responses(Attribution))
def attribute(request: schemas.AttributeRequest, pool: ClientPoolDependency) -> Response:
    """Date and place an inscription or papyrus, and name its nearest dated parallels."""
    result = pool.get_client("attributor").attribute(**request.model_dump(exclude={"to"}))
    return _make_response(result, request.to)


@router.post(
    "/restore-many", responses={200: {"model": list[schemas.Restoration | schemas.Refusal]}}
)
def restore_many(request: schemas.RestoreManyRequest, pool: ClientPoolDependency) -> Response:
    """Return each text's restoration or error, in input order."""
    results = pool.get_client("restorer").restore_many(**request.model_dump())
    return spooling.make_spooled_response(_iter_json_array(results), _MEDIA_TYPES["json"])


@router.post("/attribute-many", responses={200: {"model": list[Attribution | schemas.Refusal]}})
def attribute_many(request: schemas.AttributeManyRequest, pool: ClientPoolDependency) -> Response:
    """Return each text's attribution or error, in input order."""
    results = pool.get_client("attributor").attribute_many(**request.model_dump())
    return spooling.make_spooled_response(_iter_json_array(results), _MEDIA_TYPES["json"])


@router.get("/senses", name="lemmas")
def list_lemmas(pool: ClientPoolDependency) -> schemas.Lemmas:
    """List the lemmas whose senses are fitted."""
    return schemas.Lemmas(lemmas=pool.get_client("sense-model").fitted_lemmas())


@router.get("/senses/{lemma:path}", name="senses", responses=_describe_responses(SenseFit))
def get_senses(lemma: str, pool: ClientPoolDependency, to: schemas.To = "json") -> Response:
    """Return a fitted lemma's senses by period and genre. It may be inflected or unaccented."""
    return _make_response(pool.get_client("sense-model").senses(lemma), to)


@router.post("/disambiguate", responses=_describe_responses(schemas.Usages))
def disambiguate(request: schemas.DisambiguateRequest, pool: ClientPoolDependency) -> Response:
    """Return the sense probabilities of each occurrence of a fitted lemma in a text."""
    client = pool.get_client("sense-model")
    fit = client.senses(request.lemma)
    usages = client.disambiguate(fit, **request.model_dump(exclude={"lemma", "to"}))
    return _make_response(Usages(fit, usages), request.to)


@router.get("/models", name="models")
def list_models(pool: ClientPoolDependency) -> schemas.Models:
    """List the models. The first of each task is its default."""
    models = pool.get_client("parser").models()
    return schemas.Models(models=[schemas.Model(**model._asdict()) for model in models])


def _make_response(
    result: Restoration | Attribution | SenseFit | Usages, to: schemas.To
) -> Response:
    text = result.to_json() if to == "json" else result.to_html()
    return Response(f"{text}\n".encode(errors="replace"), media_type=_MEDIA_TYPES[to])


def _iter_json_array(results: Iterable[Restoration | Attribution | DeltosError]) -> Iterator[str]:
    yield "["
    for index, result in enumerate(results):
        text = (
            json.dumps({"error": str(result)})
            if isinstance(result, DeltosError)
            else result.to_json()
        )
        yield f"{',' if index else ''}\n{text}"
    yield "\n]\n"


def _limit_sentences(count: int, chunks: Iterable[Document]) -> Iterator[Document]:
    for chunk in chunks:
        yield replace(chunk, sentences=chunk.sentences[:count])
        count -= len(chunk.sentences)
        if count <= 0:
            return
