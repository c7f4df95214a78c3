"""Decoding of a request's passages within the size limits, and encoding of their results."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from deltos_core import passage
from deltos_core.document import Document
from deltos_core.errors import InputError, LimitError
from deltos_core.grpc_codec import documents, input_files
from deltos_core.text.tokenization.orthography_detection import may_need_lexicon
from deltos_protos.v1 import document_pb2 as pb
from deltos_services.orthography import tokenizer
from deltos_services.serving.servicers import base

MAX_CHARACTERS = 1_000_000
MAX_FILE_CHARACTERS = 4_000_000
MAX_TOKENS = 200_000
# Smaller inputs are converted on the event loop, where it takes less time than a thread switch.
_MIN_OFFLOAD_BYTES, _MIN_OFFLOAD_TOKENS = 16_000, 1000


class Source(NamedTuple):
    """One message of a request. Only a file has several passages, and only a file has an error."""

    passages: list[passage.Passage]
    is_file: bool
    error: InputError | None = None


class Batch(NamedTuple):
    """A tokenized request. A file is annotated in the SDK's chunks, which gives the same result."""

    sources: list[Source]
    chunks: list[passage.AnnotationResult]
    """The document or the error of each passage of each source."""


async def decode_documents(messages: Sequence[pb.Passage]) -> Batch:
    """Read and tokenize the passages of a request."""
    base.check_text_count(messages)
    if any(message.format for message in messages):  # XML entities make a small file large.
        return await asyncio.to_thread(_decode_and_tokenize, messages)
    is_small = sum(message.ByteSize() for message in messages) < _MIN_OFFLOAD_BYTES
    if is_small and not any(may_need_lexicon(message.text) for message in messages):
        return _decode_and_tokenize(messages)
    return await asyncio.to_thread(_decode_and_tokenize, messages)


def decode_stream_chunks(message: pb.Passage) -> list[passage.Passage]:
    """Return the chunks of a streamed passage, whose extracted text has no limit of its own."""
    if message.format:
        _check_file_size([message])
        return list(input_files.read_chunks(message))
    check_pretokenized_size([message])
    full_passage = documents.decode_passage(message)
    full_passage.validate()
    return full_passage.split_into_chunks()


def encode_chunk(
    chunk: passage.Passage, document: Document, is_file: bool, message: pb.Document
) -> None:
    """Fill `message` with `document`, which is the annotation of a streamed `chunk`."""
    documents.encode_document(document, message)
    if is_file:
        input_files.add_reader_fields(_apply_citations(chunk, document), message)


async def add_results(batch: Batch, response: Any) -> list[passage.AnnotationResult]:
    """Add one result for each message of the request to `response`, and return them."""

    def encode_results() -> list[passage.AnnotationResult]:
        results = list(_merge_chunks(batch))
        for source, result in zip(batch.sources, results, strict=True):
            documents.encode_result(result, message := response.results.add())
            if source.is_file and isinstance(result, Document):
                input_files.add_reader_fields(result, message.document)
        return results

    return await offload_if_large(batch.chunks, encode_results)


async def offload_if_large[T](
    results: list[passage.AnnotationResult], function: Callable[..., T], *arguments: Any
) -> T:
    """Call `function`, whose time is linear in the tokens of `results`, on a thread if they are many."""
    if _count_tokens(results) < _MIN_OFFLOAD_TOKENS:
        return function(*arguments)
    return await asyncio.to_thread(function, *arguments)


def check_pretokenized_size(messages: Sequence[pb.Passage]) -> None:
    """Check before decoding: an empty token is two bytes when serialized and hundreds in memory."""
    _check_limit(sum(len(message.sentences) for message in messages), MAX_TOKENS, "sentences")
    _check_limit(sum(len(s.tokens) for m in messages for s in m.sentences), MAX_TOKENS, "tokens")
    _check_limit(sum(len(m.speakers.turns) for m in messages), MAX_TOKENS, "speaker turns")


def _decode_and_tokenize(messages: Sequence[pb.Passage]) -> Batch:
    _check_file_size(messages)
    check_pretokenized_size(messages)
    sources = list(map(_decode_source, messages))
    chunks = list(chain.from_iterable(source.passages for source in sources))
    _check_limit(sum(len(chunk.text) for chunk in chunks), MAX_CHARACTERS, "characters")
    results = passage.tokenize_passages(chunks, tokenizer.tokenize)
    _check_limit(_count_tokens(results), MAX_TOKENS, "tokens")
    return Batch(sources, results)


def _decode_source(message: pb.Passage) -> Source:
    if not message.format:
        return Source([documents.decode_passage(message)], is_file=False)
    try:
        return Source(list(input_files.read_chunks(message)), is_file=True)
    except InputError as error:
        return Source([], is_file=True, error=error)


def _merge_chunks(batch: Batch) -> Iterator[passage.AnnotationResult]:
    """Yield each source's document, or its first error."""
    remaining = iter(batch.chunks)
    for source in batch.sources:
        results = list(islice(remaining, len(source.passages)))
        error = next((r for r in results if not isinstance(r, Document)), source.error)
        yield error or Document.concatenate(
            _apply_citations(chunk, result)
            for chunk, result in zip(source.passages, results, strict=True)
            if isinstance(result, Document)
        )


def _apply_citations(chunk: passage.Passage, document: Document) -> Document:
    if chunk.citations:
        chunk.citations.apply_to(document)
    return document


def _check_file_size(messages: Sequence[pb.Passage]) -> None:
    """Check before reading, since a parsed XML element takes many times the memory of its markup."""
    if (count := sum(len(m.text) for m in messages if m.format)) > MAX_FILE_CHARACTERS:
        raise LimitError(
            f"the request's files have {count} characters, and the limit is {MAX_FILE_CHARACTERS}: "
            "split them, or use the SDK"
        )


def _count_tokens(results: list[passage.AnnotationResult]) -> int:
    return sum(map(len, passage.collect_sentences(results)))


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise LimitError(
            f"the request has {count} {unit}, and the limit is {limit}: split it, or stream raw text"
        )
