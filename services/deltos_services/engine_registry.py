"""The engine class of each task, and lazy loading of engines."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from deltos_core.model_registry import Device, Task, resolve_model_path
from deltos_services.inference import onnx_session
from deltos_services.pipeline import Engine


def import_engine_class(task: Task) -> Callable[[Path, Device], Engine]:
    """Import only the engine of `task`, since each has slow imports of its own."""
    match task:
        case "parser":
            from deltos_services.parser.engine import ParserEngine

            return ParserEngine
        case "lemmatizer":
            from deltos_services.lemmatizer.engine import LemmatizerEngine

            return LemmatizerEngine
        case "sense-model":
            from deltos_services.sense_model.engine import SenseModelEngine

            return SenseModelEngine
        case "restorer":
            from deltos_services.restorer.engine import RestorerEngine

            return RestorerEngine
        case "attributor":
            from deltos_services.attributor.engine import AttributorEngine

            return AttributorEngine


class EngineLoader:
    """A thread-safe cache of one engine per task.

    Args:
        models: Each task's model name or directory, which is loaded immediately, or None for the
            default model, which is loaded on first use.
        device: Where the networks run.

    Raises:
        ModelError: `device` is unavailable, or a model is unknown or corrupt.
    """

    def __init__(self, models: Mapping[Task, str | Path | None], device: Device) -> None:
        onnx_session.check_device(device)
        self._models, self._device = models, device
        self._lock = threading.Lock()
        self._engines: dict[Task, Engine] = {}
        for task, model in models.items():
            if model:
                self.get_engine(task)

    def get_engine(self, task: Task) -> Any:
        with self._lock:
            if task not in self._engines:
                directory = resolve_model_path(task, self._models[task])
                self._engines[task] = import_engine_class(task)(directory, self._device)
        return self._engines[task]
