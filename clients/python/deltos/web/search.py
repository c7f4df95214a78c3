"""The search route. It reads the one corpus that the server was started with."""

import threading
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from deltos import cancellation
from deltos.search import search_corpus
from deltos.web import schemas
from deltos_core import search
from deltos_core.errors import DeltosError, NotServedError

MAX_CONCURRENT_SEARCHES = 2  # Each has its own memory limit.
_POLL_SECONDS = 0.1
_MEDIA_TYPES = {"json": "application/json", "tsv": "text/tab-separated-values", "html": "text/html"}
_search_slots = threading.BoundedSemaphore(MAX_CONCURRENT_SEARCHES)

router = APIRouter(
    prefix="/v1",
    tags=["Deltos"],
    responses={"default": {"model": schemas.Refusal, "description": "An error."}},
)


class SearchRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    pattern: str = Field(examples=['pattern { V [lemma="ἀκούω"]; V -[OBJ]-> O; O [Case=Gen] }'])
    """A pattern in a subset of Grew's language."""
    count_by: str | list[str] = []
    """Node features, such as V.lemma, or metadata columns, such as century."""
    limit: int | None = Field(None, ge=0)
    """The maximum number of matches or groups to list: by default 10,000 matches."""
    timeout: float = Field(search.DEFAULT_TIMEOUT_SECONDS, gt=0, le=search.DEFAULT_TIMEOUT_SECONDS)
    """The time limit in seconds."""
    to: Literal["json", "tsv", "html"] = "json"


@router.post(
    "/search",
    name="search",
    responses={
        200: {
            "model": search.SearchResult,
            "description": "In the format that `to` names.",
            "content": {_MEDIA_TYPES[to]: {"schema": {"type": "string"}} for to in ("tsv", "html")},
        }
    },
)
def search_served_corpus(body: SearchRequest, request: Request) -> Response:
    """Find a pattern in the server's corpus, as a concordance or as counts."""
    corpus: Path | None = request.app.state.corpus
    if corpus is None:
        raise NotServedError("this server has no corpus: start it with --corpus DIRECTORY")
    while not _search_slots.acquire(timeout=_POLL_SECONDS):
        cancellation.raise_if_cancelled()
    try:
        result = search_corpus(corpus, **body.model_dump(exclude={"to"}))
        text = result.to_tsv() if body.to == "tsv" else f"{getattr(result, f'to_{body.to}')()}\n"
    except DeltosError as error:  # A client does not learn where the corpus is.
        raise type(error)(str(error).replace(str(corpus), "CORPUS")) from None
    finally:
        _search_slots.release()
    return Response(text.encode(errors="replace"), media_type=_MEDIA_TYPES[body.to])
