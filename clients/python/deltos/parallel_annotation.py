"""The entry point to chunk annotation for `deltos annotate` and `annotate_corpus`."""

import os
import sys
from collections.abc import Generator, Iterable
from functools import partial
from typing import TYPE_CHECKING

from deltos.extras import require_extra
from deltos_core.model_registry import Device, Task
from deltos_core.rendered_chunks import Chunk, ChunkError, RenderedChunk

if TYPE_CHECKING:
    from deltos_services.batch.annotator import ChunkAnnotator

_DEFAULT_REMOTE_THREADS = 8
_MAX_DEFAULT_PROCESSES = 8


def create_annotator(
    model: str | None,
    lemmatizer: str | None,
    device: Device,
    server: str | None,
    probabilities: bool,
    entities: bool,
) -> ChunkAnnotator:
    """Create an annotator that calls `server`, or runs the models itself if `server` is None."""
    from deltos_services.batch.annotator import ChunkAnnotator

    models: dict[Task, str | None] = {"parser": model, "lemmatizer": lemmatizer}
    if server is None:
        return ChunkAnnotator(models, device, probabilities, entities=entities)
    from deltos.transports.remote import RemoteTransport  # gRPC is slow to import.

    backend = partial(RemoteTransport(server, None, models).annotate_passages, timeout=None)
    return ChunkAnnotator(models, device, probabilities, backend, entities)


def annotate_chunks(
    annotator: ChunkAnnotator, chunks: Iterable[Chunk], workers: int | None
) -> Generator[RenderedChunk | ChunkError]:
    """Yield each chunk's result in order, using `workers` processes or threads on this machine."""
    from deltos_services.batch.local_executor import annotate_locally

    if annotator.remote_backend is None:
        with require_extra("cpu"):
            annotator.load_backend()  # Report an invalid model or device even without input.
        workers = workers or min(get_cpu_count(), _MAX_DEFAULT_PROCESSES)
    yield from annotate_locally(chunks, annotator, workers or _DEFAULT_REMOTE_THREADS)


def get_cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
