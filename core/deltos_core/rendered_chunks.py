"""The chunks of a text that pass from a reader, through a worker, to a writer."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter, countOf
from typing import Any, NamedTuple, Self

from deltos_core.document import Document
from deltos_core.errors import InputError
from deltos_core.formats import dropped_fields, writers
from deltos_core.passage import Passage


class ChunkError(NamedTuple):
    """An error that ends the chunks of a text."""

    text_index: int
    error: InputError


class PendingChunk(NamedTuple):
    """A chunk to annotate and render in each of `formats`."""

    text_index: int
    """The index of the chunk's text in the job."""
    passage: Passage
    formats: Sequence[str]
    label: str = ""
    """The `newdoc id` to set on the chunk's first sentence, if not empty."""
    dropped_field_names: frozenset[str] = frozenset()
    """The fields of treebank input that none of `formats` holds."""


class RenderedChunk(NamedTuple):
    """An annotated chunk, rendered and ready to be written."""

    text_index: int
    renderings: dict[str, bytes]
    """The rendering in each format, pickled until it is written."""
    byte_count: int
    """The length of the chunk's text in UTF-8 bytes."""
    token_count: int
    """The number of tokens outside speaker labels."""
    warnings: list[str]
    models: dict[str, str]
    work_metadata: dict[str, str]
    """The urn, author and title of a TEI edition."""
    dropped_field_names: frozenset[str]

    @classmethod
    def from_document(cls, chunk: PendingChunk, document: Document) -> Self:
        if chunk.label and document.sentences:
            first_sentence = document.sentences[0]
            first_sentence.metadata = {"newdoc id": chunk.label} | first_sentence.metadata
        return cls(
            chunk.text_index,
            {
                format: pickle.dumps(writers.render_document(document, format))
                for format in chunk.formats
            },
            len(document.text.encode(errors="replace")),
            countOf(map(attrgetter("is_speaker_label"), document.tokens), False),
            document.warnings,
            document.models,
            chunk.passage.citations.work if chunk.passage.citations else {},
            chunk.dropped_field_names,
        )

    def get_rendering(self, format: str) -> Any:
        return pickle.loads(self.renderings[format])


Chunk = PendingChunk | ChunkError


def make_chunks(
    text_index: int, passages: Iterable[Passage], formats: Sequence[str], label: str = ""
) -> Iterator[Chunk]:
    """Yield a chunk per passage, and at least one. An InputError is yielded as a ChunkError."""
    try:
        remaining = iter(passages)
        sentence_number = 1
        for passage in chain([next(remaining, Passage())], remaining):
            sentences = passage.sentences or ()
            field_names = dropped_fields.find_dropped_fields(sentences, sentence_number, formats)
            yield PendingChunk(text_index, passage, formats, label, field_names)
            sentence_number, label = sentence_number + len(sentences), ""
    except InputError as error:
        yield ChunkError(text_index, error)
