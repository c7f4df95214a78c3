"""Calibration, ONNX export and scoring of a trained parser of any architecture."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from deltos_core.artifact import Dataset
from deltos_core.document import Sentence
from deltos_core.model_registry import Device
from deltos_services.parser import engine
from deltos_training.evaluation import conll_metrics, treebank
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.tasks.parser import calibration
from deltos_training.tasks.parser.batches import SpellingCollator
from deltos_training.tasks.parser.task import ParserTask

LABELLER_SIGNATURE = onnx_export.GraphSignature(
    "labeller", {"dependent": ("words",), "head": ("words",)}, ("relations",)
)
_EXPORT_BATCH_COUNT = 8


class ExportSpec(NamedTuple):
    """The architecture-specific parts of an artifact: all but the relation classifier."""

    architecture: str
    encoder: nn.Module
    signature: onnx_export.GraphSignature
    save: Callable[[Path], None]
    """Writes the vocabulary files to a directory."""


def make_encoder_signature(
    inputs: Mapping[str, tuple[str | None, ...]],
) -> onnx_export.GraphSignature:
    return onnx_export.GraphSignature("encoder", inputs, ("arcs", "tags", "dependents", "heads"))


def make_vocabulary_writer(collator: SpellingCollator) -> Callable[[Path], None]:
    def save(directory: Path) -> None:
        collator.tokenizer.save(directory)
        (directory / engine.TAGS_FILE).write_text("\n".join(collator.tags), "utf-8")

    return save


@torch.no_grad()
def export_artifact(
    task: ParserTask,
    spec: ExportSpec,
    run: artifact_builder.TrainingRun,
    name: str,
    record: dict[str, Any],
    datasets: list[Dataset],
) -> None:
    """Calibrate and export `task.network` as the artifact of `run`, with its dev scores."""
    batches, encoder = task.dev_batches, spec.encoder.eval()
    calibration.fit_temperatures(task.network, batches)
    examples = batches[:: len(batches) // _EXPORT_BATCH_COUNT + 1]
    inputs = [batch.inputs[: len(spec.signature.inputs)] for batch in examples]
    classifier_inputs = [
        tuple(states.flatten(0, 1) for states in encoder(*example)[2:]) for example in inputs
    ]
    with run.stage_artifact() as staging_directory:
        spec.save(staging_directory)
        pretrained = spec.architecture == "pretrained"
        record["export_errors"] = {
            "encoder": onnx_export.export_module(
                encoder, spec.signature, inputs, staging_directory, pretrained=pretrained
            ),
            "labeller": onnx_export.export_module(
                task.network.labeller, LABELLER_SIGNATURE, classifier_inputs, staging_directory
            ),
        }
        run.write_manifest(staging_directory, "parser", name, record, datasets, spec.architecture)
        artifact_builder.save_scores(
            staging_directory,
            {"dev": score_artifact(staging_directory, task.dev, run.serving_device)},
        )


def score_artifact(
    directory: Path, dev: list[Sentence], device: Device = "cpu"
) -> dict[str, float]:
    """Return the XPOS, UAS and LAS on `dev` of the parser artifact in `directory`."""
    predicted = treebank.strip_annotation(dev).sentences
    engine.ParserEngine(directory, device).annotate(predicted)
    scores = conll_metrics.score_sentences(dev, predicted)
    return {metric: scores[metric] for metric in ("XPOS", "UAS", "LAS")}
