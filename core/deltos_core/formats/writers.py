"""Writing of documents in any output format.

A format's module has two steps. `render(document)` converts one document to a picklable rendering,
in any worker process. `assemble(renderings)` cheaply joins the renderings, in order, into a file.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, get_args

from deltos_core.document import Document
from deltos_core.errors import check_choice

OutputFormat = Literal["conllu", "ud", "agdt", "oga", "json", "html"]
# Imported on first use, because lxml and pyarrow are slow to import.
_WRITER_MODULES = {
    "conllu": "deltos_core.formats.conllu",
    "ud": "deltos_core.formats.ud",
    "agdt": "deltos_core.formats.agdt",
    "oga": "deltos_core.formats.oga",
    "json": "deltos_core.formats.json",
    "html": "deltos_core.formats.html",
    # Batch output only. These are not one text stream, so they have no `assemble`.
    "parquet": "deltos_core.formats.parquet",
    "paula": "deltos_core.formats.paula",
}


def write_documents(
    documents: Iterable[Document], format: OutputFormat = "conllu"
) -> Iterator[str]:
    """Convert `documents` lazily to the consecutive parts of one file.

    Raises:
        InputError: `format` is unknown.
    """
    check_choice("format", format, get_args(OutputFormat))
    return join_renderings((render_document(document, format) for document in documents), format)


def render_document(document: Document, format: str) -> Any:
    """Return the picklable rendering of `document`, whose type depends on `format`."""
    return _import_writer(format).render(document)


def join_renderings(renderings: Iterable[Any], format: OutputFormat) -> Iterator[str]:
    """Join results of `render_document` lazily into the consecutive parts of one file."""
    parts: Iterator[str] = _import_writer(format).assemble(renderings)
    return parts


def _import_writer(format: str) -> ModuleType:
    return import_module(_WRITER_MODULES[format])
