"""Training the restorer, from prepared documents to an artifact."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from deltos_core import artifact
from deltos_services.restorer import accents, engine, ranking
from deltos_training.data.documentary.prepared import PreparedDocuments
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.run_identity import Identity, read_model_label
from deltos_training.tasks.restorer import calibration
from deltos_training.tasks.restorer.network import RestorerConfig, RestorerNetwork
from deltos_training.tasks.restorer.task import RestorerTask
from deltos_training.trainer import loop

logger = logging.getLogger(__name__)


class RestorerPreset(NamedTuple):
    config: RestorerConfig
    schedule: loop.TrainingConfig
    source_weights: tuple[float, float, float]


# A long run would overfit the few inscriptions, so it samples more literature instead.
PRESETS = {
    "default": RestorerPreset(
        RestorerConfig(embedding=96, hidden=384, head=192),
        loop.TrainingConfig(examples=45_000_000, learning_rate=3e-3),
        (4, 1, 0.03),
    ),
    "large": RestorerPreset(
        RestorerConfig(embedding=128, hidden=640, head=256, dropout=0.1),
        loop.TrainingConfig(examples=400_000_000, learning_rate=3e-3, weight_decay=0.1),
        (1.3, 1, 0.15),
    ),
}
_INPUT_AXES = {
    "rows": ("steps", "texts"),
    "counts": ("counted", "texts"),
    "hidden": (None, "texts"),
    "cell": (None, "texts"),
}


def train(
    data: PreparedDocuments,
    run: artifact_builder.TrainingRun,
    size: str,
    schedule: loop.TrainingConfig,
    start: Path | None = None,
) -> None:
    """Train from scratch, or from the weights of the artifact in `start`."""
    identity: Identity = {
        "command": "restorer",
        "data": data.compute_digest(),
        "size": size,
        "start model": read_model_label(start),
        **schedule.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    torch.manual_seed(schedule.seed)
    network, provenance = RestorerNetwork(PRESETS[size].config), {}
    if start:
        manifest = artifact.verify_artifact(start, "restorer", engine.FILES)
        network = RestorerNetwork(RestorerConfig(**manifest.training["shape"]))
        for name, model in zip(engine.GRAPH_NAMES, network.readers, strict=True):
            onnx_export.load_weights(model, start, name)
        provenance = {"started_from": artifact_builder.get_training_history(manifest)}
    logger.info("Counting words and phrases")
    task = RestorerTask(network, data, PRESETS[size].source_weights)
    history = loop.train(task, schedule, run.directory, run.device) | provenance
    datasets = data.list_datasets()
    if start:
        datasets += [dataset for dataset in manifest.training_data if dataset not in datasets]

    with run.stage_artifact() as model_directory:
        task.ngram_counter.build_tables().save(model_directory)
        accents.save_respellings(task.ngram_counter.respellings, model_directory)
        export_errors = {
            name: _export_direction(task, direction, model_directory)
            for direction, name in enumerate(engine.GRAPH_NAMES)
        }
        history |= {"shape": network.config.model_dump(), "export_errors": export_errors}
        artifact_builder.calibrate_artifact(
            model_directory / ranking.CALIBRATION_FILE,
            ranking.Calibration(),
            lambda: run.write_manifest(model_directory, "restorer", "default", history, datasets),
            lambda: calibration.fit_calibration(engine.RestorerEngine(model_directory), data.gaps),
        )


def _export_direction(task: RestorerTask, direction: int, directory: Path) -> dict[str, float]:
    stream = task.make_dev_stream(direction)
    examples = []
    for rows in np.array_split(
        np.arange(max(stream.rows, 2))[:48] % stream.rows, stream.rows // 64 + 1
    ):
        inputs, counts, _ = stream.make_batch(rows)
        hidden, cell = (
            torch.randn(1, len(rows), task.network.config.hidden) / 10 for _ in range(2)
        )
        examples.append((inputs, counts[2:].contiguous(), hidden, cell))
    signature = onnx_export.GraphSignature(
        engine.GRAPH_NAMES[direction], _INPUT_AXES, ("following", "new_hidden", "new_cell")
    )
    return onnx_export.export_module(
        task.network.readers[direction], signature, examples, directory
    )
