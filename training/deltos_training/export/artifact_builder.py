"""A training run's directory, and the artifact that is built from its exported files."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel

from deltos_core import artifact
from deltos_core.artifact import Dataset
from deltos_core.errors import ModelError
from deltos_core.model_registry import Device
from deltos_services.inference import onnx_session
from deltos_training.data.corpus import Corpus
from deltos_training.data.credits import DATASETS, TREEBANKS
from deltos_training.output_directory import OutputDirectory
from deltos_training.run_identity import Identity
from deltos_training.trainer.loop import CHECKPOINT_FILE

logger = logging.getLogger(__name__)
Scores = dict[str, dict[str, float]]
_OPEN_LICENCE = "CC BY-SA 4.0"
_NON_COMMERCIAL_LICENCE = "CC BY-NC-SA 4.0"
_MODEL_SUBDIRECTORY = "model"
PARTS_SUBDIRECTORY = "parts"
"""The subdirectory of partial results from which a run without a network resumes."""


def list_training_datasets(corpus: Corpus) -> list[Dataset]:
    """Return the datasets to credit: all of them, or the treebanks if `corpus` has no others."""
    return DATASETS if corpus.source.any() else TREEBANKS


def get_training_history(manifest: artifact.Manifest) -> dict[str, Any]:
    """Return `manifest`'s training record and command, for the manifest of a derived model."""
    return manifest.training | {"command": manifest.training_command}


def save_scores(directory: Path, scores: Scores) -> None:
    """Add `scores` to the manifest, which an engine needs before it can be scored."""
    artifact.read_manifest(directory).model_copy(update={"scores": scores}).save(directory)


def calibrate_artifact(
    path: Path,
    initial_calibration: BaseModel,
    write_manifest: Callable[[], object],
    fit_calibration: Callable[[], tuple[BaseModel, Scores]],
) -> None:
    """Fit an artifact's calibration and write it to `path`.

    `fit_calibration` loads the artifact, so the artifact is first completed with
    `initial_calibration`. `write_manifest` updates the file hashes after each write.
    """
    logger.info("Calibrating on the dev set")
    path.write_text(initial_calibration.model_dump_json())
    write_manifest()
    calibration, scores = fit_calibration()
    path.write_text(calibration.model_dump_json())
    write_manifest()
    save_scores(path.parent, scores)


@dataclass
class TrainingRun:
    """One training run: its command line, its device, and the directory of its checkpoint and artifact."""

    directory: Path
    command: str
    device: torch.device

    @classmethod
    def create(
        cls, directory: Path, command: str, device: str = "cpu", threads: int | None = None
    ) -> Self:
        """Configure torch for `device` and `threads`, and return a run in `directory`."""
        if device == "cuda" and not torch.cuda.is_available():
            raise ModelError(
                "torch finds no CUDA device: install its CUDA build, or use --device cpu"
            )
        if threads:
            torch.set_num_threads(threads)
        torch.set_flush_denormal(True)  # LSTM gradients contain denormals, which are slow on x86.
        return cls(directory, command, torch.device(device))

    def claim_directory(self, identity: Identity) -> bool:
        """Bind the run directory to `identity`, and return whether its artifact is published.

        Raises:
            InputError: The directory holds another run, or files that the artifact would replace.
        """
        directory = OutputDirectory(self.directory)
        is_finished = directory.has_published(_MODEL_SUBDIRECTORY)
        if is_finished:  # Nothing will be replaced, so files that were added to it are safe.
            directory.claim_ownership(
                identity, state=[CHECKPOINT_FILE, PARTS_SUBDIRECTORY, _MODEL_SUBDIRECTORY]
            )
        else:
            directory.claim_ownership(
                identity, state=[CHECKPOINT_FILE, PARTS_SUBDIRECTORY], outputs=[_MODEL_SUBDIRECTORY]
            )
        return is_finished

    def start_or_resume(self, identity: Identity, subruns: Sequence[TrainingRun] = ()) -> bool:
        """Claim this run and `subruns` for `identity`. Return False if all of them are finished."""
        finished = [run.claim_directory(identity) for run in (self, *subruns)]
        if all(finished):
            self.log_finished()
        return not all(finished)

    def log_finished(self) -> None:
        logger.info(
            "%s is already finished, so nothing was trained. Its artifact is %s. "
            "To train again, use another --run",
            self.directory,
            self.model_directory,
        )

    def create_subrun(self, name: str) -> Self:
        """Return a run in the subdirectory `name`."""
        return replace(self, directory=self.directory / name)

    @property
    def name(self) -> str:
        return self.directory.resolve().name

    @property
    def serving_device(self) -> Device:
        """The device that evaluates the artifact: the training device, if ONNX Runtime supports it."""
        return "cuda" if self.device.type == "cuda" and onnx_session.has_cuda() else "cpu"

    @property
    def model_directory(self) -> Path:
        return self.directory / _MODEL_SUBDIRECTORY

    @contextmanager
    def stage_artifact(self) -> Iterator[Path]:
        """Yield an empty directory that becomes `model_directory` when the block succeeds."""
        with OutputDirectory(self.directory).publish_files() as staging_directory:
            (artifact_directory := staging_directory / _MODEL_SUBDIRECTORY).mkdir()
            yield artifact_directory
        logger.info(
            "Wrote %s: %s",
            self.model_directory,
            artifact.read_manifest(self.model_directory).scores,
        )

    def write_manifest(
        self,
        directory: Path,
        task: str,
        name: str,
        training: dict[str, Any],
        datasets: list[Dataset],
        architecture: str = artifact.DEFAULT_ARCHITECTURE,
    ) -> None:
        """Write the manifest. Its version is a digest of the files in `directory`."""
        files = {
            path.name: artifact.compute_sha256(path)
            for path in sorted(directory.iterdir())
            if path.name != artifact.MANIFEST_FILE and not path.name.startswith(".")
        }
        is_open = all(dataset.is_open for dataset in datasets)
        artifact.Manifest(
            task=task,
            architecture=architecture,
            name=name,
            version=hashlib.sha256("".join(files.values()).encode()).hexdigest()[:8],
            licence=_OPEN_LICENCE if is_open else _NON_COMMERCIAL_LICENCE,
            files=files,
            training_data=datasets,
            training_command=self.command,
            training=training,
        ).save(directory)
