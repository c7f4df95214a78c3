"""The in-process transport: `pipeline.py`, with deadlines and cancellation between its steps."""

import math
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from pathlib import Path

from deltos.cancellation import raise_if_cancelled
from deltos_core import model_registry, serialization
from deltos_core.annotation_options import AnnotationOptions
from deltos_core.artifact import read_manifest
from deltos_core.documentary import Edition, EditionOptions, EditionResult
from deltos_core.model_registry import Device, Model, Task
from deltos_core.passage import AnnotationResult, Passage
from deltos_core.senses.fit import Progress, SenseFit
from deltos_core.senses.snippets import FitConfig, Snippets
from deltos_services import pipeline
from deltos_services.engine_registry import EngineLoader


class LocalTransport:
    """Loads the specified `models` immediately, and default models on first use."""

    def __init__(
        self, models: Mapping[Task, str | Path | None], device: Device, threads: int
    ) -> None:
        self.get_engine = EngineLoader(models, device).get_engine
        self._models, self._threads = models, threads
        self._is_closed = False

    def annotate_passages(
        self, options: AnnotationOptions, passages: list[Passage], timeout: float | None
    ) -> list[AnnotationResult]:
        raise_if_cancelled()
        return pipeline.annotate_passages(self.get_engine, options, passages)

    def process_editions(
        self, options: EditionOptions, editions: list[Edition], timeout: float | None
    ) -> list[EditionResult]:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        engine = self.get_engine(options.task)
        return [
            self._run_steps(pipeline.process_edition(engine, edition, options), deadline)
            for edition in editions
        ]

    def fit_senses(
        self, snippets: Snippets, config: FitConfig, timeout: float | None
    ) -> Generator[Progress | SenseFit]:
        engine = self.get_engine("sense-model")
        with closing(pipeline.fit_senses(engine, snippets, config, self._threads)) as events:
            for event in events:
                raise_if_cancelled()
                yield event

    def disambiguate(
        self, fit: SenseFit, snippets: Snippets, timeout: float | None
    ) -> list[list[float]]:
        raise_if_cancelled()
        return pipeline.disambiguate_snippets(self.get_engine("sense-model"), fit, snippets)

    def get_senses(self, lemma: str, timeout: float | None) -> SenseFit:
        fit = pipeline.get_stored_fit(self.get_engine("sense-model"), lemma)
        # A deep copy, several times faster than `copy.deepcopy`.
        return serialization.from_dict(SenseFit, serialization.to_dict(fit))

    def list_fitted_lemmas(self, timeout: float | None) -> list[str]:
        return pipeline.list_fitted_lemmas(self.get_engine("sense-model"))

    def list_models(self) -> list[Model]:
        models: list[Model] = []
        for task, name in self._models.items():
            selected = model_registry.resolve_model_path(task, name)
            directories = (selected, *model_registry.list_bundled_models(task).values())
            models.extend(dict.fromkeys(read_manifest(path).model for path in directories))
        return models

    def close(self) -> None:
        """Stop each in-flight restoration at its next gap."""
        self._is_closed = True

    def _run_steps[T](self, steps: Generator[None, None, T], deadline: float) -> T:
        raise_if_cancelled()
        while True:
            try:
                next(steps)
            except StopIteration as stop:
                result: T = stop.value
                return result
            raise_if_cancelled()
            if self._is_closed or time.monotonic() > deadline:
                raise TimeoutError
