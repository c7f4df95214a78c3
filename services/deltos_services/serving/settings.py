"""Service settings. Their only source is the chart's `values.yaml`, which is symlinked here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from deltos_core import artifact, model_registry
from deltos_core.model_registry import Task


class _ChartValues(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", frozen=True
    )


class ReplicaSettings(_ChartValues):
    min: int
    max: int
    target: float
    up_seconds: float
    down_seconds: float


class BatchSettings(_ChartValues):
    cpu_tokens: int
    gpu_tokens: int
    wait_ms: float


class ServiceSettings(_ChartValues):
    """One entry of `services` in `values.yaml`, which documents each field."""

    task: Task
    model: str
    replicas: ReplicaSettings
    gpu: float
    cpu: float
    concurrency: int
    queue: int
    batch: BatchSettings | None = None
    fits: str = ""

    @property
    def device(self) -> model_registry.Device:
        return "cuda" if self.gpu else "cpu"

    def get_model_directories(self) -> dict[str, Path]:
        """Map each model name that requests may use to its directory, the default model first."""
        default_directory = model_registry.resolve_model_path(self.task, self.model)
        name = artifact.read_manifest(default_directory).name
        return {name: default_directory} | {
            bundled_name: directory
            for bundled_name, directory in model_registry.list_bundled_models(self.task).items()
            if bundled_name != name
        }

    def verify_models(self) -> None:
        for directory in self.get_model_directories().values():
            artifact.verify_artifact(directory, self.task)


def load_chart_values() -> dict[str, Any]:
    values: dict[str, Any] = yaml.safe_load(Path(__file__).with_name("values.yaml").read_bytes())
    return values


def build_local_settings(
    models: Mapping[Task, str | None], parser_count: int, device: str, fits: Path | None
) -> list[ServiceSettings]:
    """Return the chart's services with fixed replica counts, no CPU reservation and one shared GPU."""
    gpu_fraction = 10_000 // (len(models) + parser_count - 1) / 10_000 if device == "cuda" else 0
    services, defaults = [], load_chart_values()["services"]
    for task, model in models.items():
        values, replica_count = defaults[task], parser_count if task == "parser" else 1
        del values["enabled"]
        values["replicas"] |= {"min": replica_count, "max": replica_count}
        values |= {
            "task": task,
            "model": str(model_registry.resolve_model_path(task, model)),
            "cpu": 0,
        }
        if task == "sense-model":
            values["fits"] = str(fits.resolve()) if fits else ""
        else:
            values["gpu"] = gpu_fraction
        services.append(ServiceSettings.model_validate(values))
    return services
