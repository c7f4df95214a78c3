"""Parallel annotation of chunks on this machine.

CPU inference uses processes, since half of the work is Python code that holds the GIL. This module
must be importable with the base install, for `deltos annotate --server`.
"""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice

from deltos_core.prefetch import map_with_prefetch
from deltos_core.process_pool import create_process_pool, manage_executor
from deltos_core.rendered_chunks import Chunk, ChunkError, PendingChunk, RenderedChunk
from deltos_services.batch.annotator import ChunkAnnotator

_MIN_PARALLEL_CHARACTERS = 20_000
_MAX_PEEKED_CHUNKS = 64
_PREFETCHED_CHUNKS_PER_WORKER = 3
_worker_annotator: ChunkAnnotator


def annotate_locally(
    chunks: Iterable[Chunk], annotator: ChunkAnnotator, worker_count: int
) -> Generator[RenderedChunk | ChunkError]:
    """Yield each chunk's result in order, with bounded read-ahead. A short input starts no workers."""
    remaining_chunks = iter(chunks)
    first_chunks, is_long = _peek_chunks(remaining_chunks)
    chunks = chain(first_chunks, remaining_chunks)
    if worker_count == 1 or not is_long:
        yield from map(annotator, chunks)
        return
    annotator.get_model_labels()  # Load before forking, so that the workers share the memory.
    executor = _create_executor(annotator, worker_count)
    annotate_chunk = annotator if isinstance(executor, ThreadPoolExecutor) else _annotate_in_worker
    buffer_size = _PREFETCHED_CHUNKS_PER_WORKER * worker_count
    with manage_executor(executor):
        yield from map_with_prefetch(executor, annotate_chunk, chunks, buffer_size)


def _peek_chunks(chunks: Iterator[Chunk]) -> tuple[list[Chunk], bool]:
    """Read the first chunks, and return them with whether the input justifies starting workers."""
    first_chunks: list[Chunk] = []
    character_count = 0
    for chunk in islice(chunks, _MAX_PEEKED_CHUNKS):
        first_chunks.append(chunk)
        if isinstance(chunk, PendingChunk):
            character_count += len(chunk.passage.text)
        if len(first_chunks) > 1 and character_count >= _MIN_PARALLEL_CHARACTERS:
            return first_chunks, True
    return first_chunks, len(first_chunks) == _MAX_PEEKED_CHUNKS


def _create_executor(annotator: ChunkAnnotator, worker_count: int) -> Executor:
    if annotator.remote_backend is not None or annotator.device == "cuda":
        return ThreadPoolExecutor(worker_count)
    return create_process_pool(worker_count, partial(_set_worker_annotator, annotator))


def _set_worker_annotator(annotator: ChunkAnnotator) -> None:
    global _worker_annotator
    _worker_annotator = annotator


def _annotate_in_worker(chunk: Chunk) -> RenderedChunk | ChunkError:
    return _worker_annotator(chunk)
