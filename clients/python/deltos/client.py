"""The synchronous client, which behaves the same over either transport."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter, length_hint
from pathlib import Path
from typing import Any, Self, get_args

from deltos import inputs, progress_bars
from deltos.extras import require_extra
from deltos.inputs import EditionSource, Readings, TextSource
from deltos.senses import SenseMethods
from deltos.transports import Transport
from deltos.workers import RequestPool, batch_by_size
from deltos_core import documentary
from deltos_core.annotation_options import AnnotationOptions
from deltos_core.document import Document
from deltos_core.documentary import (
    Attribution,
    Edition,
    EditionOptions,
    EditionResult,
    Kind,
    Notation,
    Restoration,
)
from deltos_core.errors import DeltosError, InputError, check_choice
from deltos_core.formats.readers import InputFormat
from deltos_core.model_registry import TASKS, Device, Model
from deltos_core.passage import AnnotationResult, Passage, check_alternatives
from deltos_core.text.tokenization.chunking import MAX_CHUNK_CHARACTERS

_MAX_DEFAULT_LOCAL_THREADS = 4  # More threads mostly wait for the GIL.
_DEFAULT_REMOTE_THREADS = 8
_TARGET_REQUEST_CHARACTERS = MAX_CHUNK_CHARACTERS // 2

# The index of a text, with one of its chunks or the error from reading it.
_IndexedChunk = tuple[int, Passage | DeltosError]
_IndexedResult = tuple[int, AnnotationResult]


def local(
    model: str | Path | None = None,
    *,
    lemmatizer: str | Path | None = None,
    sense_model: str | Path | None = None,
    restorer: str | Path | None = None,
    attributor: str | Path | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    progress: bool = True,
) -> Client:
    """Create a client that runs the models in this process.

    A specified model is loaded immediately, and a default model on first use.

    Args:
        model: The parser: "default", "fast" or a model directory.
        lemmatizer: The lemmatizer's name or directory.
        sense_model: The sense model's name or directory.
        restorer: The restorer's name or directory.
        attributor: The attributor's name or directory.
        threads: The number of worker threads. The default is the CPU count, up to 4.
        device: Where the networks run: "cpu" or "cuda".
        progress: Whether a long call shows a progress bar in a notebook.

    Returns:
        A thread-safe client.

    Raises:
        InputError: `device` or `threads` is invalid.
        ModelError: A model is unknown or corrupt, or `device` is unavailable.
        DeltosError: Neither the `cpu` nor the `gpu` extra is installed.
    """
    check_choice("device", device, get_args(Device))
    with require_extra("cpu"):
        from deltos.transports.local import LocalTransport
    threads = min(os.cpu_count() or 1, _MAX_DEFAULT_LOCAL_THREADS) if threads is None else threads
    models = dict(zip(TASKS, (model, lemmatizer, sense_model, restorer, attributor), strict=True))
    return Client(LocalTransport(models, device, threads), threads, progress)


def connect(
    address: str = "127.0.0.1:9000",
    model: str | None = None,
    *,
    lemmatizer: str | None = None,
    sense_model: str | None = None,
    restorer: str | None = None,
    attributor: str | None = None,
    threads: int | None = None,
    token: str | None = None,
    progress: bool = True,
) -> Client:
    """Create a client of a gRPC server. The connection is opened by the first call.

    Args:
        address: HOST:PORT on this machine. For another machine, https://HOST:PORT for TLS, or
            http://HOST:PORT to send the token in plaintext.
        model: The parser's name. Each model defaults to the server's first for its task.
        lemmatizer: The lemmatizer's name.
        sense_model: The sense model's name.
        restorer: The restorer's name.
        attributor: The attributor's name.
        threads: The maximum number of requests in flight. The default is 8.
        token: The access token. The default is $DELTOS_TOKEN, and then the token of a running
            `deltos serve` that this user started at `address`.
        progress: Whether a long call shows a progress bar in a notebook.

    Returns:
        A thread-safe client.

    Raises:
        InputError: `address` or `threads` is invalid, or `address` is another machine's and has no
            scheme, so that the token would be sent unencrypted.
    """
    from deltos.transports.remote import RemoteTransport  # gRPC is slow to import.

    models = dict(zip(TASKS, (model, lemmatizer, sense_model, restorer, attributor), strict=True))
    threads = _DEFAULT_REMOTE_THREADS if threads is None else threads
    return Client(RemoteTransport(address, token, models), threads, progress)


class Client(SenseMethods):
    """A thread-safe client and context manager, created by `deltos.local` or `deltos.connect`.

    Besides the errors that a method lists, it raises `ModelError` if a model is unknown or corrupt,
    `ServerError` if the server fails, and `DeltosError` after `close`. A method that returns an
    iterator raises during iteration.
    """

    def __init__(self, transport: Transport, threads: int, progress: bool = True) -> None:
        self._transport, self._workers, self._progress = transport, RequestPool(threads), progress

    def annotate(
        self,
        text: TextSource,
        *,
        format: InputFormat | None = None,
        probabilities: bool = False,
        entities: bool = False,
        timeout: float | None = None,
    ) -> Document:
        """Tag, lemmatize and parse a text.

        Args:
            text: A string, a Path, a binary file, a Document, or a list of lists of words.
            format: The input format of a string, Path or file. By default it is inferred.
            probabilities: Whether to set each token's `confidence` and `alternatives`.
            entities: Whether to set each name's `entity` and `pleiades_id`.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            The annotated document.

        Raises:
            InputError: `text` is unreadable, has no Greek, or exceeds a limit.
            DeadlineError: `timeout` expired.
        """
        options = AnnotationOptions("annotate", probabilities, entities=entities)
        return self._annotate_text(options, text, format, timeout)

    def stream(
        self,
        text: TextSource,
        *,
        format: InputFormat | None = None,
        probabilities: bool = False,
        entities: bool = False,
        timeout: float | None = None,
    ) -> Iterator[Document]:
        """Annotate a text of any length in constant memory.

        Args:
            text: A string, a Path, a binary file, a Document, or a list of lists of words.
            format: The input format of a string, Path or file. By default it is inferred.
            probabilities: Whether to set each token's `confidence` and `alternatives`.
            entities: Whether to set each name's `entity` and `pleiades_id`.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            An iterator over a document for each chunk, in order. Offsets index the whole text.

        Raises:
            InputError: `text` is unreadable, has no Greek, or exceeds a limit.
            DeadlineError: `timeout` expired.
        """
        options = AnnotationOptions("annotate", probabilities, entities=entities)
        return self._iter_documents(options, _iter_chunks([text], format), timeout)

    def annotate_many(
        self,
        texts: Iterable[TextSource],
        *,
        format: InputFormat | None = None,
        probabilities: bool = False,
        entities: bool = False,
        timeout: float | None = None,
    ) -> Iterator[Document | DeltosError]:
        """Annotate many texts, batching short ones.

        Args:
            texts: Any iterable of texts as for `annotate`. It is read lazily.
            format: The input format of a string, Path or file. By default it is inferred.
            probabilities: Whether to set each token's `confidence` and `alternatives`.
            entities: Whether to set each name's `entity` and `pleiades_id`.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            An iterator over each text's document or error, in order.

        Raises:
            InputError: `texts` is a string.
            DeadlineError: `timeout` expired.
        """
        if isinstance(texts, str):
            raise InputError("annotate_many takes a list of texts: for one text, use annotate")
        options = AnnotationOptions("annotate", probabilities, entities=entities)
        results = self._annotate_chunks(options, _iter_chunks(texts, format), timeout)
        yield from self._track_progress(_merge_chunk_results(results), "annotated {} texts", texts)

    def lemmatize(
        self,
        text: TextSource,
        *,
        format: InputFormat | None = None,
        alternatives: int = 0,
        timeout: float | None = None,
    ) -> Document:
        """Lemmatize a text without parsing it, using the tokens' tags if they have any.

        Args:
            text: A string, a Path, a binary file, a Document, or a list of lists of words.
            format: The input format of a string, Path or file. By default it is inferred.
            alternatives: The number of ranked lemmas for each token, from 0 to 10.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            The document, with lemmas.

        Raises:
            InputError: `text` is unreadable, has no Greek, or exceeds a limit.
            LimitError: `alternatives` is out of range.
            DeadlineError: `timeout` expired.
        """
        check_alternatives(alternatives)
        options = AnnotationOptions("lemmatize", alternatives=alternatives)
        return self._annotate_text(options, text, format, timeout)

    def tokenize(
        self, text: TextSource, *, format: InputFormat | None = None, timeout: float | None = None
    ) -> Document:
        """Split a text into sentences and tokens.

        Args:
            text: A string, a Path, a binary file, a Document, or a list of lists of words.
            format: The input format of a string, Path or file. By default it is inferred.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            The document, without predicted annotations.

        Raises:
            InputError: `text` is unreadable, has no Greek, or exceeds a limit.
            DeadlineError: `timeout` expired.
        """
        return self._annotate_text(AnnotationOptions("tokenize"), text, format, timeout)

    def restore(
        self,
        text: EditionSource,
        *,
        kind: Kind | None = None,
        notation: Notation = "leiden",
        top: int = documentary.DEFAULT_CANDIDATE_COUNT,
        readings: Readings = (),
        saliency: bool = False,
        timeout: float | None = None,
    ) -> Restoration:
        """Rank restorations for each gap of an inscription or papyrus.

        Args:
            text: The edition: a string, a Path or a binary file.
            kind: "inscription" or "papyrus". By default the model judges by the text.
            notation: How gaps are marked: "leiden" or "ithaca".
            top: The number of candidates for each gap, from 1 to 100.
            readings: Your own restorations to score: a list for the first gap, or a mapping from
                gap indices, counted from 0, to lists.
            saliency: Whether to compute saliency for each gap's first candidate.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            The gaps, with their candidates and scored readings.

        Raises:
            InputError: `text` is unreadable or has no gap, a reading does not fit its gap, or an
                argument is invalid or exceeds a limit.
            DeadlineError: `timeout` expired.
        """
        options = EditionOptions("restorer", top, 0, saliency)
        results = self._process_editions(options, [text], kind, notation, timeout, readings)
        restoration: Restoration = _unwrap_single_result(results)
        return restoration

    def restore_many(
        self,
        texts: Iterable[EditionSource],
        *,
        kind: Kind | None = None,
        notation: Notation = "leiden",
        top: int = documentary.DEFAULT_CANDIDATE_COUNT,
        saliency: bool = False,
        timeout: float | None = None,
    ) -> Iterator[Restoration | DeltosError]:
        """Restore many inscriptions or papyri.

        Args:
            texts: Any iterable of texts as for `restore`. It is read lazily.
            kind: "inscription" or "papyrus". By default the model judges by the text.
            notation: How gaps are marked: "leiden" or "ithaca".
            top: The number of candidates for each gap, from 1 to 100.
            saliency: Whether to compute saliency for each gap's first candidate.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            An iterator over each text's restoration or error, in order.

        Raises:
            InputError: `texts` is a string, or `top` is out of range.
            DeadlineError: `timeout` expired.
        """
        options = EditionOptions("restorer", top, 0, saliency)
        return self._process_editions(options, texts, kind, notation, timeout)

    def attribute(
        self,
        text: EditionSource,
        *,
        kind: Kind | None = None,
        notation: Notation = "leiden",
        top: int = documentary.DEFAULT_PLACE_COUNT,
        parallels: int = documentary.DEFAULT_PARALLEL_COUNT,
        saliency: bool = False,
        timeout: float | None = None,
    ) -> Attribution:
        """Predict the date and place of an inscription or papyrus, and retrieve dated parallels.

        Args:
            text: The edition: a string, a Path or a binary file.
            kind: "inscription" or "papyrus". By default the model judges by the text.
            notation: How gaps are marked: "leiden" or "ithaca".
            top: The number of places, from 1 to 100.
            parallels: The number of parallels, from 0 to 40.
            saliency: Whether to compute saliency for the date and the first place.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            The date distribution, the ranked places and the parallels.

        Raises:
            InputError: `text` is unreadable or has no Greek, or an argument is invalid or exceeds
                a limit.
            DeadlineError: `timeout` expired.
        """
        options = EditionOptions("attributor", top, parallels, saliency)
        results = self._process_editions(options, [text], kind, notation, timeout)
        attribution: Attribution = _unwrap_single_result(results)
        return attribution

    def attribute_many(
        self,
        texts: Iterable[EditionSource],
        *,
        kind: Kind | None = None,
        notation: Notation = "leiden",
        top: int = documentary.DEFAULT_PLACE_COUNT,
        parallels: int = documentary.DEFAULT_PARALLEL_COUNT,
        saliency: bool = False,
        timeout: float | None = None,
    ) -> Iterator[Attribution | DeltosError]:
        """Attribute many inscriptions or papyri.

        Args:
            texts: Any iterable of texts as for `attribute`. It is read lazily.
            kind: "inscription" or "papyrus". By default the model judges by the text.
            notation: How gaps are marked: "leiden" or "ithaca".
            top: The number of places, from 1 to 100.
            parallels: The number of parallels, from 0 to 40.
            saliency: Whether to compute saliency for the date and the first place.
            timeout: The time limit for the whole call, in seconds.

        Returns:
            An iterator over each text's attribution or error, in order.

        Raises:
            InputError: `texts` is a string, or `top` or `parallels` is out of range.
            DeadlineError: `timeout` expired.
        """
        options = EditionOptions("attributor", top, parallels, saliency)
        return self._process_editions(options, texts, kind, notation, timeout)

    def models(self) -> list[Model]:
        """List the models that can be selected by name.

        Returns:
            The task, name and version of each model.

        Raises:
            UnavailableError: The server is unreachable or runs no service.
        """
        self._workers.check_open()
        return self._transport.list_models()

    def close(self) -> None:
        """Cancel queued requests, and release the threads and the connection."""
        self._workers.close()
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _track_progress[T](
        self, results: Iterable[T], template: str, source: Iterable[object]
    ) -> Iterator[T]:
        return progress_bars.track_progress(results, template, length_hint(source), self._progress)

    def _annotate_text(
        self,
        options: AnnotationOptions,
        text: TextSource,
        format: InputFormat | None,
        timeout: float | None,
    ) -> Document:
        chunks: Iterable[_IndexedChunk] = _iter_chunks([text], format)
        # A progress bar needs the chunk count, and the result holds the whole text anyway.
        if progress_bars.is_in_notebook():
            chunks = list(chunks)
        return Document.concatenate(self._iter_documents(options, chunks, timeout))

    def _iter_documents(
        self, options: AnnotationOptions, chunks: Iterable[_IndexedChunk], timeout: float | None
    ) -> Iterator[Document]:
        """Yield each chunk's document, and raise the first error."""
        results = self._annotate_chunks(options, chunks, timeout)
        for _, result in self._track_progress(results, f"{options.operation}d {{}} chunks", chunks):
            if isinstance(result, DeltosError):
                raise result
            yield result

    def _annotate_chunks(
        self, options: AnnotationOptions, chunks: Iterable[_IndexedChunk], timeout: float | None
    ) -> Iterator[_IndexedResult]:
        def send_request(
            batch: list[_IndexedChunk], remaining: float | None
        ) -> list[_IndexedResult]:
            text_indices, passages = zip(*batch, strict=True)
            results = _map_valid_items(
                passages, lambda valid: self._transport.annotate_passages(options, valid, remaining)
            )
            return list(zip(text_indices, results, strict=True))

        requests = batch_by_size(
            chunks, lambda chunk: _count_characters(chunk[1]), _TARGET_REQUEST_CHARACTERS
        )
        return self._workers.map_requests(send_request, requests, timeout)

    def _process_editions(
        self,
        options: EditionOptions,
        texts: Iterable[EditionSource],
        kind: Kind | None,
        notation: Notation,
        timeout: float | None,
        readings: Readings = (),
    ) -> Iterator[Any]:
        options.validate()

        def send_request(
            batch: list[Edition | DeltosError], remaining: float | None
        ) -> list[EditionResult]:
            return _map_valid_items(
                batch, lambda valid: self._transport.process_editions(options, valid, remaining)
            )

        # A restoration is slow enough to justify one request per text.
        target_size = 0 if options.task == "restorer" else _TARGET_REQUEST_CHARACTERS
        editions: Iterable[Edition | DeltosError] = inputs.iter_editions(
            texts, kind, notation, readings
        )
        requests = batch_by_size(editions, _count_characters, target_size)
        results = self._workers.map_requests(send_request, requests, timeout)
        template = "restored {} texts" if options.task == "restorer" else "attributed {} texts"
        return self._track_progress(results, template, texts)


def _count_characters(item: Passage | Edition | DeltosError) -> int:
    return 0 if isinstance(item, DeltosError) else len(item.text)


def _map_valid_items[T, R](
    items: Sequence[T | DeltosError], process_batch: Callable[[list[T]], list[R]]
) -> list[R | DeltosError]:
    """Apply `process_batch` to the items that are not errors. Each error keeps its index."""
    valid_items = [item for item in items if not isinstance(item, DeltosError)]
    results = iter(process_batch(valid_items) if valid_items else ())
    return [item if isinstance(item, DeltosError) else next(results) for item in items]


def _merge_chunk_results(results: Iterable[_IndexedResult]) -> Iterator[AnnotationResult]:
    """Yield each text's concatenated document, or its first error."""
    for _, group in groupby(results, key=itemgetter(0)):
        text_results = [result for _, result in group]
        errors = [result for result in text_results if isinstance(result, DeltosError)]
        documents = (result for result in text_results if isinstance(result, Document))
        yield errors[0] if errors else Document.concatenate(documents)


def _unwrap_single_result[T](results: Iterator[T | DeltosError]) -> T:
    (result,) = results
    if isinstance(result, DeltosError):
        raise result
    return result


def _iter_chunks(
    texts: Iterable[TextSource], format: InputFormat | None
) -> Iterator[_IndexedChunk]:
    """Yield at least one chunk or error for each text."""
    for text_index, text in enumerate(texts):
        try:
            passages = inputs.iter_passages(text, format)
            yield text_index, next(passages, Passage())
            yield from ((text_index, passage) for passage in passages)
        except InputError as error:
            yield text_index, error
