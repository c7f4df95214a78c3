"""Parser training on a prepared dataset, and fine-tuning on a user's treebank."""

import copy
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from deltos_core.artifact import Dataset
from deltos_core.corpus import conventions
from deltos_core.errors import InputError
from deltos_training.data import sources
from deltos_training.data.corpus import Corpus
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import artifact_builder, quantization
from deltos_training.run_identity import (
    Identity,
    compute_sentences_digest,
    read_model_label,
)
from deltos_training.tasks.parser import artifact_export, packaging
from deltos_training.tasks.parser.batches import LexicalCollator
from deltos_training.tasks.parser.distillation import DistillationTask
from deltos_training.tasks.parser.network import ParserConfig, ParserNetwork
from deltos_training.tasks.parser.task import MAX_LENGTH, ParserTask
from deltos_training.trainer import loop

logger = logging.getLogger(__name__)


class ParserPreset(NamedTuple):
    config: ParserConfig
    schedule: loop.TrainingConfig
    step_tokens: int


PRESETS = {
    "default": ParserPreset(
        ParserConfig(
            embedding=128,
            width=256,
            hidden=192,
            layers=2,
            second_layers=2,
            arc=160,
            label=256,
            dropout=0.2,
        ),
        loop.TrainingConfig(examples=52_000_000, learning_rate=3e-3),
        4800,
    ),
    "fast": ParserPreset(
        ParserConfig(
            embedding=64,
            width=160,
            hidden=128,
            layers=2,
            second_layers=1,
            arc=96,
            label=128,
            dropout=0.1,
        ),
        loop.TrainingConfig(examples=46_000_000, learning_rate=3.5e-3),
        3000,
    ),
    "large": ParserPreset(
        ParserConfig(
            embedding=192,
            width=512,
            hidden=384,
            layers=3,
            second_layers=2,
            arc=320,
            label=384,
            dropout=0.33,
        ),
        loop.TrainingConfig(examples=200_000_000, learning_rate=2e-3, weight_decay=0.1),
        4800,
    ),
}
# On a GPU, a large batch takes about as long as a small one.
_STEP_TOKENS_FACTOR = {"cpu": 1, "cuda": 4}
_CHECKPOINT_TOKENS = {"cpu": 400_000, "cuda": 6_000_000}
# A warm start uses a lower learning rate and a larger fraction of treebank sentences.
_WARM_START_RATE_FACTOR = 0.5
_WARM_START_MIX_PROGRESS = 0.6
# The network has already had many epochs on the treebanks, so it gets more dropout.
_WARM_START_DROPOUT = 0.33
_WARM_START_WORD_DROPOUT = 0.2
_FINE_TUNING_EPOCHS = 10
_FINE_TUNING_LEARNING_RATE = 5e-4
_MIN_STEPS = 100
_MIN_SENTENCES = 20
_DEV_SENTENCE_INTERVAL = 10


def train(
    dataset: PreparedDataset,
    run: artifact_builder.TrainingRun,
    size: str,
    schedule: loop.TrainingConfig,
    start_directory: Path | None = None,
    teacher_directory: Path | None = None,
) -> None:
    """Train a parser, or resume its training, and export the artifact.

    Args:
        dataset: The prepared data.
        run: The run directory and device.
        size: A key of RECIPES.
        schedule: The training configuration.
        start_directory: A parser artifact to initialize the weights from.
        teacher_directory: A parser artifact to distil.
    """
    identity: Identity = {
        "command": "parser",
        "data": dataset.compute_digest(),
        "size": size,
        "start model": read_model_label(start_directory),
        "teacher": read_model_label(teacher_directory),
        **schedule.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    torch.manual_seed(schedule.seed)
    parser = packaging.TrainableParser(
        ParserNetwork(PRESETS[size].config, dataset.corpus.tags),
        dataset.lexicon,
        dataset.corpus.lemmas,
    )
    provenance, initial_mix_progress, collator = (
        {},
        0.0,
        LexicalCollator(dataset.corpus, dataset.lexicon),
    )
    if start_directory:
        loaded_parser, manifest = packaging.load_parser(start_directory)
        parser = packaging.remap_to_lexicon(
            loaded_parser, dataset.lexicon, dataset.corpus.lemmas, _WARM_START_DROPOUT
        )
        collator = LexicalCollator(
            dataset.corpus, dataset.lexicon, word_dropout=_WARM_START_WORD_DROPOUT
        )
        provenance = {"started_from": artifact_builder.get_training_history(manifest)}
        schedule = schedule.with_overrides(
            learning_rate=schedule.learning_rate * _WARM_START_RATE_FACTOR
        )
        initial_mix_progress = _WARM_START_MIX_PROGRESS
    create_task: Callable[..., ParserTask] = ParserTask
    if teacher_directory:
        loaded_parser, manifest = packaging.load_parser(teacher_directory)
        create_task = partial(
            DistillationTask,
            packaging.remap_to_lexicon(
                loaded_parser, dataset.lexicon, dataset.corpus.lemmas
            ).network,
        )
        provenance["taught_by"] = artifact_builder.get_training_history(manifest) | {
            "scores": manifest.scores
        }
    step_tokens = PRESETS[size].step_tokens * _STEP_TOKENS_FACTOR[run.device.type]
    task = create_task(
        parser.network,
        dataset.corpus,
        collator,
        dataset.dev,
        step_tokens=min(step_tokens, schedule.examples // _MIN_STEPS + 90),
        checkpoint_tokens=_CHECKPOINT_TOKENS[run.device.type],
        initial_mix_progress=initial_mix_progress,
    )
    initial_state = copy.deepcopy(parser.network.state_dict())
    record = loop.train(task, schedule, run.directory, run.device) | provenance
    if start_directory:
        record["averaged_with_start"] = _average_if_better(task, initial_state)
    _export_parser(
        parser, task, run, size, record, artifact_builder.list_training_datasets(dataset.corpus)
    )


@torch.no_grad()
def _average_if_better(task: ParserTask, initial_state: dict[str, torch.Tensor]) -> bool:
    """Average the weights with `initial_state` if that raises LAS (Wortsman et al. 2022).

    Returns:
        Whether the averaged weights were kept.
    """
    final_state, cpu = copy.deepcopy(task.network.state_dict()), torch.device("cpu")
    final_las = task.validate(cpu)["LAS"]
    task.network.load_state_dict(
        {name: (initial_state[name] + final_state[name]) / 2 for name in final_state}
    )
    if task.validate(cpu)["LAS"] > final_las:
        return True
    task.network.load_state_dict(final_state)
    return False


def fine_tune(
    files: Sequence[Path],
    start_directory: Path,
    run: artifact_builder.TrainingRun,
    **overrides: float | None,
) -> None:
    """Fine-tune the parser in `start_directory` on `files`, with `overrides` of TrainingConfig.

    Raises:
        InputError: `files` have too few sentences with AGDT relations.
    """
    sentences = [
        conventions.standardize_sentence(s) for path in files for s in sources.read_treebank(path)
    ]
    read_count = len(sentences)
    sentences = [s for s in sentences if any(t.relation and t.head is not None for t in s)]
    if len(sentences) < _MIN_SENTENCES:
        raise InputError(
            f"{len(sentences)} sentences have heads and AGDT relations, such as SBJ and OBJ: "
            f"provide at least {_MIN_SENTENCES}"
        )
    dev = sentences[::_DEV_SENTENCE_INTERVAL]
    corpus = Corpus.from_sentences(
        (sources.Source.TREEBANK, s) for i, s in enumerate(sentences) if i % _DEV_SENTENCE_INTERVAL
    )
    schedule = loop.TrainingConfig(
        examples=_FINE_TUNING_EPOCHS * len(corpus.form), learning_rate=_FINE_TUNING_LEARNING_RATE
    ).with_overrides(**overrides)
    identity: Identity = {
        "command": "fine-tune",
        "data": compute_sentences_digest(sentences),
        "start model": read_model_label(start_directory),
        **schedule.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    if skipped_count := read_count - len(dev) - int((corpus.length <= MAX_LENGTH).sum()):
        logger.warning(
            "%d of %d sentences are not used: they have no AGDT relations, or more than %d tokens",
            *(skipped_count, read_count, MAX_LENGTH),
        )
    parser, manifest = packaging.load_parser(start_directory)
    logger.info(
        "Dev scores before fine-tuning: %s", artifact_export.score_artifact(start_directory, dev)
    )
    # A small treebank gets smaller batches, so that it has enough steps.
    step_tokens = min(max(len(corpus.form) // 6, 90), 900)
    collator = LexicalCollator(corpus, parser.lexicon, leave_one_out=False)
    task = ParserTask(parser.network, corpus, collator, dev, step_tokens=step_tokens)
    torch.manual_seed(schedule.seed)
    quantization.dither_weights(parser.network)
    record = loop.train(task, schedule, run.directory, run.device)
    user_datasets = [Dataset(name=path.name, licence="not stated") for path in files]
    record["started_from"] = manifest.model.label
    _export_parser(parser, task, run, run.name, record, [*manifest.training_data, *user_datasets])


def _export_parser(
    parser: packaging.TrainableParser,
    task: ParserTask,
    run: artifact_builder.TrainingRun,
    name: str,
    record: dict[str, Any],
    datasets: list[Dataset],
) -> None:
    record |= {"shape": parser.network.config.model_dump()}
    artifact_export.export_artifact(
        task, packaging.make_export_spec(parser), run, name, record, datasets
    )
