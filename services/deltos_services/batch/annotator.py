"""Annotation of one chunk straight into its output formats: what workers and Ray actors run.

This module must be importable with the base install, for `deltos annotate --server`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from deltos_core.annotation_options import AnnotationOptions
from deltos_core.document import Document
from deltos_core.errors import InputError
from deltos_core.model_registry import Device, Task
from deltos_core.passage import AnnotationResult, Passage
from deltos_core.rendered_chunks import Chunk, ChunkError, PendingChunk, RenderedChunk

type Backend = Callable[[AnnotationOptions, list[Passage]], list[AnnotationResult]]


@dataclass
class ChunkAnnotator:
    """A picklable callable that loads its models in the process that first calls it.

    Attributes:
        models: The name or directory of the parser and of the lemmatizer, or None for the default.
        device: Where the networks run.
        probabilities: Whether to add confidences and alternative lemmas.
        remote_backend: Annotates on a server instead. An annotator that has one is not picklable.
        entities: Whether to mark names.
    """

    models: Mapping[Task, str | None]
    device: Device = "cpu"
    probabilities: bool = False
    remote_backend: Backend | None = None
    entities: bool = False

    def __post_init__(self) -> None:
        self._backend = self.remote_backend

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))  # Without the loaded engines.

    def __call__(self, chunk: Chunk) -> RenderedChunk | ChunkError:
        if isinstance(chunk, ChunkError):
            return chunk
        options = AnnotationOptions("annotate", self.probabilities, entities=self.entities)
        (result,) = self.load_backend()(options, [chunk.passage])
        if isinstance(result, Document):
            return RenderedChunk.from_document(chunk, result)
        if isinstance(result, InputError):
            return ChunkError(chunk.text_index, result)
        raise result

    def load_backend(self) -> Backend:
        """Check the device and load the explicitly specified models, on the first call."""
        if self._backend is None:
            from deltos_services import pipeline
            from deltos_services.engine_registry import EngineLoader

            engines = EngineLoader(self.models, self.device)
            self._backend = partial(pipeline.annotate_passages, engines.get_engine)
        return self._backend

    def get_model_labels(self) -> dict[str, str]:
        """Annotate one word, which loads both models or queries the server, and return their labels."""
        chunk = self(PendingChunk(0, Passage("καί"), ()))
        assert isinstance(chunk, RenderedChunk)
        return chunk.models
