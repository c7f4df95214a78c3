"""Passages that hold a file in an input format, and the fields that its reader adds to a response."""

from collections.abc import Iterator
from itertools import chain

from deltos_core.document import Document
from deltos_core.errors import InputError, LimitError
from deltos_core.formats import readers
from deltos_core.passage import Passage
from deltos_protos.v1 import document_pb2 as pb

MAX_CITATION_CHARACTERS = 200  # A response repeats a citation for each of its tokens.
_FORMATS: dict[int, readers.InputFormat] = {
    pb.INPUT_FORMAT_TEXT: "text",
    pb.INPUT_FORMAT_BETACODE: "betacode",
    pb.INPUT_FORMAT_LEIDEN: "leiden",
    pb.INPUT_FORMAT_TEI: "tei",
    pb.INPUT_FORMAT_EPIDOC: "epidoc",
    pb.INPUT_FORMAT_CONLLU: "conllu",
    pb.INPUT_FORMAT_AGDT: "agdt",
}


def read_chunks(message: pb.Passage) -> Iterator[Passage]:
    """Yield the chunks that the SDK reads from the `text` and `format` of `message`, at least one.

    Raises:
        InputError: The text is invalid in that format, or `message` has another field.
    """
    if message.format not in _FORMATS:
        raise InputError(f"format is {message.format}: use a value of InputFormat")
    if names := [f.name for f, _ in message.ListFields() if f.name not in ("text", "format")]:
        raise InputError(f"a passage with a format has only text: remove its {names[0]}")
    chunks = readers.read_passages(message.text, _FORMATS[message.format])
    for chunk in chain([next(chunks, Passage())], chunks):
        if citations := chunk.citations:
            references = (citations.work.get("urn", ""), *(value for _, value in citations.starts))
            if max(map(len, references)) > MAX_CITATION_CHARACTERS:
                raise LimitError(
                    f"a citation or a URN has over {MAX_CITATION_CHARACTERS} characters: shorten it"
                )
        yield chunk


def add_reader_fields(document: Document, message: pb.Document) -> None:
    """Set the text, metadata and citations on `message`, which is the encoding of `document`."""
    message.text, message.offset = document.text, document.offset
    for sentence, sentence_message in zip(document.sentences, message.sentences, strict=True):
        for key, value in sentence.metadata.items():
            sentence_message.metadata.add(key=key, value=value)
        for token, token_message in zip(sentence.tokens, sentence_message.tokens, strict=True):
            if token.citation:
                token_message.citation = token.citation
