"""The servicers' base class, and the limit on the number of texts in a request."""

from collections.abc import Callable, Sized
from pathlib import Path

from deltos_core import grpc_codec
from deltos_core.errors import LimitError, ModelError
from deltos_core.model_registry import Device, Model
from deltos_protos.v1 import document_pb2
from deltos_services.pipeline import Engine
from deltos_services.serving.metrics import ReplicaMetrics
from deltos_services.serving.settings import ServiceSettings


class Servicer[E: Engine]:
    """Holds a task's engines by model name.

    A subclass has one method per RPC, with the RPC's name. It takes the request, and returns or
    yields the response, or raises a `DeltosError`.
    """

    def __init__(
        self, settings: ServiceSettings, engine_class: Callable[[Path, Device], E]
    ) -> None:
        self.engines = {
            name: engine_class(directory, settings.device)
            for name, directory in settings.get_model_directories().items()
        }
        self.metrics = ReplicaMetrics(settings.task)
        for engine in self.engines.values():
            self.warm_up(engine, "ἔδοξεν τῇ βουλ[.] καὶ τῷ δήμῳ")

    def warm_up(self, engine: E, text: str) -> None:
        """Run inference once. Some CUDA errors appear only then, and must fail the replica's start."""

    def get_engine(self, name: str) -> tuple[E, Model]:
        """Look up `name`, or the first model if it is empty. A name is never treated as a path."""
        name = name or next(iter(self.engines))
        if name not in self.engines:
            raise ModelError(
                f"the server has no model {name[:80]!r}: specify one of {', '.join(self.engines)}"
            )
        engine = self.engines[name]
        return engine, engine.manifest.model._replace(name=name)

    def list_models(self) -> list[document_pb2.Model]:
        return [grpc_codec.encode_model(self.get_engine(name)[1]) for name in self.engines]

    def report_models(self) -> None:
        for model in self.list_models():
            self.metrics.record_model(model.name, model.version)


def check_text_count(texts: Sized) -> None:
    if len(texts) > grpc_codec.MAX_TEXTS:
        raise LimitError(
            f"the request has {len(texts)} texts, and the limit is {grpc_codec.MAX_TEXTS}: split it"
        )
