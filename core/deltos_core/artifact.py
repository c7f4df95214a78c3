"""Model artifacts: a directory of weights and vocabularies, described by a manifest."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from deltos_core import serialization
from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.errors import ModelError
from deltos_core.model_registry import Model

MANIFEST_FILE = "manifest.json"
FORMAT_VERSION = 1
DEFAULT_ARCHITECTURE = "deltos"


class Dataset(BaseModel):
    """A training data set and its licence."""

    name: str
    licence: str
    url: str = ""

    @property
    def is_open(self) -> bool:
        """Whether the licence allows commercial use."""
        return "NC" not in self.licence


class Manifest(BaseModel):
    """The content of manifest.json. Field names are stored keys."""

    format_version: int = FORMAT_VERSION
    task: str
    architecture: str = DEFAULT_ARCHITECTURE
    """The network type, for engines that support several."""
    name: str
    version: str
    licence: str
    files: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str]
    """SHA-256 by file name."""
    training_data: list[Dataset]
    training_command: str
    training: dict[str, Any] = {}
    """The network's configuration and the length of the training run."""
    scores: dict[str, dict[str, float]] = {}
    """Scores by data set and metric."""

    @property
    def model(self) -> Model:
        return Model(self.task, self.name, self.version)

    def save(self, directory: Path) -> None:
        write_bytes_atomically(
            directory / MANIFEST_FILE, (self.model_dump_json(indent=2) + "\n").encode()
        )


def compute_sha256(path: Path) -> str:
    """Return the SHA-256 of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(directory: Path) -> Manifest:
    """Parse the manifest in `directory`, without checking the files that it lists.

    Raises:
        ModelError: The manifest is unreadable, corrupt, or of a newer format version.
    """
    path = directory / MANIFEST_FILE
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise ModelError(f"cannot read {path} ({error.strerror}): pass a model directory") from None
    except ValidationError as error:
        raise ModelError(
            f"{path} is corrupt ({serialization.format_validation_error(error)}): "
            "install or export the model again"
        ) from None
    if manifest.format_version > FORMAT_VERSION:
        raise ModelError(
            f"{directory} has format version {manifest.format_version}, and this Deltos reads up to "
            f"{FORMAT_VERSION}: upgrade Deltos"
        )
    return manifest


def verify_artifact(
    directory: Path, task: str, required_files: tuple[str, ...] | Mapping[str, tuple[str, ...]] = ()
) -> Manifest:
    """Check every file of an artifact against its SHA-256, and return the manifest.

    Args:
        directory: The artifact's directory.
        task: The task that the manifest must name.
        required_files: File names that the manifest must list, or a mapping from each
            supported architecture to its file names.

    Raises:
        ModelError: The task or architecture is wrong, or a file is missing or corrupt.
    """
    manifest = read_manifest(directory)
    if manifest.task != task:
        raise ModelError(f"{directory} holds a {manifest.task}: pass a {task} model")
    if isinstance(required_files, Mapping):
        if manifest.architecture not in required_files:
            raise ModelError(
                f"{directory} has the architecture {manifest.architecture}, but this requires "
                f"{' or '.join(required_files)}: pass another model"
            )
        required_files = required_files[manifest.architecture]
    for name in dict.fromkeys([*manifest.files, *required_files]):
        path = directory / name
        if not path.is_file() or compute_sha256(path) != manifest.files.get(name):
            raise ModelError(f"{path} is missing or corrupt: install or export the model again")
    return manifest
