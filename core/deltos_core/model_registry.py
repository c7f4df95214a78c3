"""The task registry, and the lookup of a task's models by name or directory.

Each layer maps `Task` to its own implementation: `grpc_codec.SERVICES` to the gRPC services,
`deltos_services.engine_registry` to the engines, `deltos_services.serving.replica` to the servicers.
"""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

import deltos_models
from deltos_core.errors import ModelError

DEFAULT_MODEL = "default"
Task = Literal["parser", "lemmatizer", "sense-model", "restorer", "attributor"]
TASKS: tuple[Task, ...] = get_args(Task)
Device = Literal["cpu", "cuda"]


class Model(NamedTuple):
    """The identity of a model. `version` changes whenever its files do."""

    task: str
    name: str
    version: str

    @property
    def label(self) -> str:
        """The value that a result's `models` holds for this model."""
        return f"{self.name} {self.version}"


def list_bundled_models(task: str) -> dict[str, Path]:
    """Return the directories of the bundled models of `task` by name, with the default first."""
    paths = sorted(Path(deltos_models.__file__).parent.glob(f"{task}-*"))
    directories = {path.name.removeprefix(f"{task}-"): path for path in paths}
    return dict(sorted(directories.items(), key=lambda item: item[0] != DEFAULT_MODEL))


def resolve_model_path(task: str, model: str | Path | None) -> Path:
    """Return the directory of `model`: a bundled model's name, a path, or None for the default."""
    bundled = list_bundled_models(task)
    if isinstance(name := model or DEFAULT_MODEL, str) and name in bundled:
        return bundled[name]
    if Path(name).is_dir():
        return Path(name).resolve()
    raise ModelError(
        f"there is no {task} {str(name)!r}: specify a model directory, or one of {', '.join(bundled)}"
    )
