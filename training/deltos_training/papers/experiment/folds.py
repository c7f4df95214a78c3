"""Cross-validation: each model is trained and scored on each fold with each seed."""

import json
import logging
from itertools import product

from pydantic import BaseModel

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.document import Sentence
from deltos_core.errors import InputError
from deltos_core.model_registry import Device
from deltos_services.lemmatizer.engine import LemmatizerEngine
from deltos_services.parser.engine import ParserEngine
from deltos_training.data.prepared import PreparedDataset
from deltos_training.evaluation import conll_metrics, treebank
from deltos_training.export import artifact_builder
from deltos_training.output_directory import OutputDirectory
from deltos_training.papers.experiment import model_configs, report
from deltos_training.papers.pretrained.checkpoints import identify_checkpoint
from deltos_training.run_identity import Identity
from deltos_training.trainer import loop

logger = logging.getLogger(__name__)
FOLD_COUNT = 5
_SCORES_FILE = "scores.json"
_MIN_SENTENCES = 50


class ExperimentConfig(BaseModel):
    """The settings common to all runs of an experiment. The field names are stored in its identity."""

    size: model_configs.ModelSize = "paper"
    sentences: int | None = None
    examples: int | None = None
    minutes: float | None = None
    seed: int = 0
    """The first of each fold's consecutive seeds."""


def split_fold(
    sentences: list[Sentence], fold_index: int
) -> tuple[list[Sentence], list[Sentence], list[Sentence]]:
    """Split `sentences` 3:1:1 into training, dev and test. Each is in exactly one fold's test set."""
    test, dev, *training_parts = (
        sentences[(fold_index + offset) % FOLD_COUNT :: FOLD_COUNT] for offset in range(FOLD_COUNT)
    )
    return [sentence for part in training_parts for sentence in part], dev, test


def run_experiment(
    data: PreparedDataset,
    run: artifact_builder.TrainingRun,
    model_specs: list[str],
    config: ExperimentConfig,
    fold_count: int,
    seed_count: int,
) -> str:
    """Train the missing runs of the first `fold_count` folds, and return the report's main tables."""
    checkpoints = model_configs.parse_model_checkpoints(model_specs)
    sentences = data.sample_treebank(config.sentences)
    if len(sentences) < _MIN_SENTENCES:
        raise InputError(
            f"the experiment has {len(sentences)} sentences: use at least {_MIN_SENTENCES}"
        )
    OutputDirectory(run.directory).claim_ownership(
        {"command": "experiment"}, outputs=report.OUTPUT_FILES
    )
    identity: Identity = {
        "command": "experiment",
        "data": data.compute_digest(),
        "tokens": config.examples,
        **config.model_dump(exclude={"examples", "minutes"}),
    }
    for name, checkpoint in checkpoints.items():
        OutputDirectory(run.directory / name).claim_ownership(
            {**identity, "checkpoint": identify_checkpoint(checkpoint)},
            state=sorted(path.name for path in (run.directory / name).glob("fold-*")),
        )
    is_finished = True
    results: report.Results = {name: {} for name in checkpoints}
    seeds = range(config.seed, config.seed + seed_count)
    for fold_index, seed, name in product(range(fold_count), seeds, checkpoints):
        label = f"fold-{fold_index + 1}-seed-{seed}"
        subrun = run.create_subrun(f"{name}/{label}")
        if not (scores_path := subrun.directory / _SCORES_FILE).exists():
            is_finished = False
            logger.info("Training %s, %s", name, label)
            training, dev, test = split_fold(sentences, fold_index)
            models = model_configs.train_model(
                name,
                checkpoints[name],
                data.restrict_to(training, dev),
                subrun,
                config.size,
                examples=config.examples,
                minutes=config.minutes,
                seed=seed,
            )
            scores = _score_models(models, test, subrun.serving_device)
            if config.minutes:
                scores[report.TIME_LIMIT_KEY] = config.minutes
            write_bytes_atomically(scores_path, json.dumps(scores).encode())
            # The checkpoints of 60 large runs would fill a disk.
            (subrun.directory / loop.CHECKPOINT_FILE).unlink(missing_ok=True)
        results[name][label] = json.loads(scores_path.read_bytes())
    if is_finished:
        logger.info("%s is already finished, so nothing was trained", run.directory)
    return report.write_report(results, FOLD_COUNT, run.directory)


def _score_models(
    models: model_configs.TrainedModels, test: list[Sentence], device: Device
) -> dict[str, float]:
    """Return the CoNLL 2018 metrics of the columns that `models` predict."""
    predicted = treebank.strip_annotation(test).sentences
    metrics = []
    if models.parser:
        ParserEngine(models.parser, device).annotate(predicted)
        metrics += [metric for metric in conll_metrics.METRICS if metric != "Lemmas"]
    if models.lemmatizer:
        LemmatizerEngine(models.lemmatizer, device).annotate(predicted)
        metrics.append("Lemmas")
    scores = conll_metrics.score_sentences(test, predicted)
    return {metric: scores[metric] for metric in metrics}
