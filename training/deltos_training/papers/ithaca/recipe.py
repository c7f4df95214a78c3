"""Training of Ithaca, from prepared documents to exported graphs."""

import json
from collections import Counter
from pathlib import Path

import torch

from deltos_core import artifact
from deltos_training.data.documentary.prepared import PreparedDocuments
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.papers.ithaca import inputs
from deltos_training.papers.ithaca.model import IthacaModel
from deltos_training.papers.ithaca.network import CONFIGS, IthacaConfig, IthacaNetwork
from deltos_training.papers.ithaca.task import IthacaTask
from deltos_training.run_identity import Identity
from deltos_training.trainer import loop

SCHEDULES = {
    "paper": loop.TrainingConfig(
        examples=10**11, learning_rate=3e-4, weight_decay=0, optimizer="lamb"
    ),
    "ours": loop.TrainingConfig(
        examples=6_000_000, learning_rate=2e-3, weight_decay=0.01, optimizer="lamb"
    ),
}
# The graph, input and output names are stored in artifacts.
_SIGNATURE = onnx_export.GraphSignature(
    "ithaca",
    {"characters": ("texts",), "words": ("texts",)},
    ("letters", "regions", "decades", "order"),
)
_VOCABULARY_FILE = "vocabulary.json"
_MIN_PLACE_TEXTS = 2


def train(
    data: PreparedDocuments,
    run: artifact_builder.TrainingRun,
    size: str,
    training_config: loop.TrainingConfig,
) -> None:
    identity: Identity = {
        "command": "ithaca",
        "data": data.compute_digest(),
        "size": size,
        **training_config.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    records = [
        record._replace(text=inputs.to_unaccented_text(record.text)) for record in data.records
    ]
    vocabulary = inputs.build_vocabulary(record.text for record in records)
    place_counts = Counter(record.place for record in records if record.place)
    places = sorted(
        place for place, count in place_counts.items() if count >= _MIN_PLACE_TEXTS
    ) or [""]
    torch.manual_seed(training_config.seed)
    config = CONFIGS[size].model_copy(update={"words": len(vocabulary), "places": len(places)})
    model = IthacaModel(IthacaNetwork(config), vocabulary, places)
    task = IthacaTask(model.network, model.input_encoder, records, places)
    training_record = loop.train(task, training_config, run.directory, run.device)
    with run.stage_artifact() as directory:
        texts = [
            item["text"][: config.length - 1].replace("?", "-")
            for item in data.gaps[: max(2048 // config.length, 2)]
        ]
        errors = onnx_export.export_module(
            model.network, _SIGNATURE, [model.input_encoder(texts)], directory
        )
        (directory / _VOCABULARY_FILE).write_text(json.dumps([vocabulary, places]))
        training_record |= {
            "shape": config.model_dump(),
            "parameters": sum(parameter.numel() for parameter in model.network.parameters()),
            "export_errors": {_SIGNATURE.name: errors},
        }
        run.write_manifest(directory, "ithaca", size, training_record, data.list_datasets())


def load(directory: Path) -> IthacaModel:
    manifest = artifact.verify_artifact(directory, "ithaca")
    network = IthacaNetwork(IthacaConfig(**manifest.training["shape"]))
    onnx_export.load_weights(network, directory, _SIGNATURE.name)
    return IthacaModel(network.eval(), *json.loads((directory / _VOCABULARY_FILE).read_bytes()))
