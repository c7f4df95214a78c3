"""Training the attributor, from prepared documents to an artifact."""

import logging

import torch

from deltos_core.errors import InputError
from deltos_services.attributor import engine, ensemble, features
from deltos_training.data.documentary import targets
from deltos_training.data.documentary.prepared import REGIONS_DATASET, PreparedDocuments
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.run_identity import Identity
from deltos_training.tasks.attributor import calibration, indexing
from deltos_training.tasks.attributor.network import AttributorConfig, AttributorNetwork
from deltos_training.tasks.attributor.task import AttributorTask
from deltos_training.trainer import loop

logger = logging.getLogger(__name__)
SCHEDULE = loop.TrainingConfig(examples=700_000, learning_rate=4e-3, weight_decay=0.1, table_rate=2)
# Literary passages are the negative class of the kind head.
_MAX_PASSAGES, _PASSAGE_LENGTH = 3000, 300
_TABLE_SIGNATURE = onnx_export.GraphSignature("table", {"rows": ("features",)}, ("vectors",))
_HEADS_SIGNATURE = onnx_export.GraphSignature(
    "heads", {"vector": ("texts",)}, ("decades", "places", "kinds")
)


def train(
    data: PreparedDocuments,
    run: artifact_builder.TrainingRun,
    schedule: loop.TrainingConfig = SCHEDULE,
) -> None:
    records = [record for record in data.records if targets.is_dated(record) or record.place]
    if not records or len(data.dated) < 2:
        raise InputError("the prepared training or dev texts have no dates: add dated texts")
    identity: Identity = {
        "command": "attributor",
        "data": data.compute_digest(),
        **schedule.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    logger.info("Indexing %d texts", len(records))
    text_features = [features.extract_features(record.text) for record in records]
    index = indexing.build_retrieval_index(records, text_features, data.coordinates)
    torch.manual_seed(schedule.seed)
    network = AttributorNetwork(
        AttributorConfig(rows=int(index.rows.max()) + 1, places=len(index.findspots))
    )
    literature = data.literature[:: len(data.literature) // _MAX_PASSAGES + 1]
    text_features += [
        features.extract_features(passage[:_PASSAGE_LENGTH]) for passage in literature
    ]
    task = AttributorTask(network, index, text_features, data.dated)
    history = loop.train(task, schedule, run.directory, run.device)

    datasets = data.list_datasets() + [REGIONS_DATASET] * bool(data.coordinates)
    with run.stage_artifact() as model_directory, torch.no_grad():
        index.save(model_directory)
        rows = torch.arange(network.config.rows, dtype=torch.int32)[:, None]
        export_errors = {
            signature.name: onnx_export.export_module(
                module, signature, [(example,)], model_directory
            )
            for module, signature, example in (
                (network.table, _TABLE_SIGNATURE, rows),
                (network.heads, _HEADS_SIGNATURE, task.embed_dev_texts()),
            )
        }
        history |= {"shape": network.config.model_dump(), "export_errors": export_errors}
        artifact_builder.calibrate_artifact(
            model_directory / ensemble.CALIBRATION_FILE,
            ensemble.Calibration(),
            lambda: run.write_manifest(model_directory, "attributor", "default", history, datasets),
            lambda: calibration.fit_calibration(
                engine.AttributorEngine(model_directory), data.dated
            ),
        )
