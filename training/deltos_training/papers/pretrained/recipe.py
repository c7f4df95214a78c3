"""Fine-tuning of a pretrained checkpoint on a treebank, and its export as an artifact."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from deltos_training.data.credits import TREEBANKS
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.papers.baselines import most_frequent
from deltos_training.papers.output_heads import HeadType
from deltos_training.papers.pretrained import checkpoints, t5
from deltos_training.papers.pretrained.encoder import PretrainedEncoder
from deltos_training.run_identity import Identity
from deltos_training.tasks.lemmatizer import artifact_export as lemmatizer_export
from deltos_training.tasks.parser import artifact_export as parser_export
from deltos_training.tasks.parser.batches import SpellingCollator
from deltos_training.tasks.parser.network import BaseParserNetwork
from deltos_training.tasks.parser.task import ParserTask
from deltos_training.trainer import loop

# The graph and input names are stored in artifacts.
_SUBWORD_AXES = ("windows", "subwords")
_WORD_AXES = ("words", "sentences")
_SUBWORD_INPUTS = {"pieces": _SUBWORD_AXES, "sizes": ("windows",)}
_PARSER_ENCODER_SIGNATURE = parser_export.make_encoder_signature(
    _SUBWORD_INPUTS | {"firsts": _WORD_AXES, "lasts": _WORD_AXES, "lengths": ("sentences",)}
)
_T5_ENCODER_SIGNATURE = onnx_export.GraphSignature("encoder", _SUBWORD_INPUTS, ("memory",))
_T5_DECODER_SIGNATURE = onnx_export.GraphSignature(
    "decoder",
    {"memory": _SUBWORD_AXES, "sizes": ("windows",), "written": ("windows", "prefix")},
    ("scores",),
)
_PARSER_EPOCHS = 30
_LEMMATIZER_EPOCHS = 8
# On a CPU, validation on more sentences would dominate the run time.
_VALIDATION_SENTENCES = {"cpu": 40, "cuda": 1000}
_CHECKPOINT_INTERVAL_TOKENS = {"cpu": 60_000, "cuda": 1_000_000}


def train_parser(
    data: PreparedDataset,
    run: artifact_builder.TrainingRun,
    checkpoint_name: str,
    *,
    head_type: HeadType,
    use_adapters: bool,
    layer_count: int | None = None,
    **overrides: float | None,
) -> None:
    """Fine-tune an encoder as a tagger and parser. `overrides` are `TrainingConfig` fields."""
    corpus = data.corpus
    training_config = loop.TrainingConfig(
        examples=_PARSER_EPOCHS * len(corpus.form), learning_rate=2e-3, pretrained_rate=0.02
    ).with_overrides(**overrides)
    identity: Identity = {
        "command": "encoder",
        "data": data.compute_digest(),
        "checkpoint": checkpoints.identify_checkpoint(checkpoint_name),
        "head": head_type,
        "adapters": use_adapters,
        "layers": layer_count,
        **training_config.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    torch.manual_seed(training_config.seed)
    checkpoint = checkpoints.load_checkpoint(
        checkpoint_name, checkpoints.ENCODER_TYPES, corpus, layer_count
    )
    encoder = PretrainedEncoder(checkpoint, corpus.tags, head_type, use_adapters)
    collator = SpellingCollator(corpus.tags, checkpoint.tokenizer)
    task = ParserTask(
        BaseParserNetwork(encoder),
        corpus,
        collator,
        data.dev,
        step_tokens=450,
        checkpoint_tokens=_CHECKPOINT_INTERVAL_TOKENS[run.device.type],
        max_validation_sentences=_VALIDATION_SENTENCES[run.device.type],
    )
    training_record = _train_task(task, training_config, data, run, encoder.pretrained_parameters)
    training_record["shape"] = {"head": head_type, "adapters": use_adapters, "layers": layer_count}
    export_spec = parser_export.ExportSpec(
        "pretrained",
        encoder,
        _PARSER_ENCODER_SIGNATURE,
        parser_export.make_vocabulary_writer(collator),
    )
    datasets = [*TREEBANKS, checkpoint.credit]
    parser_export.export_artifact(task, export_spec, run, run.name, training_record, datasets)


def train_lemmatizer(
    data: PreparedDataset,
    run: artifact_builder.TrainingRun,
    checkpoint_name: str,
    *,
    layer_count: int | None = None,
    **overrides: float | None,
) -> None:
    """Fine-tune a T5 as a lemmatizer. `overrides` are `TrainingConfig` fields."""
    corpus = data.corpus
    training_config = loop.TrainingConfig(
        examples=_LEMMATIZER_EPOCHS * len(corpus.form), learning_rate=1e-3
    ).with_overrides(**overrides)
    identity: Identity = {
        "command": "t5",
        "data": data.compute_digest(),
        "checkpoint": checkpoints.identify_checkpoint(checkpoint_name),
        "layers": layer_count,
        **training_config.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    torch.manual_seed(training_config.seed)
    checkpoint = checkpoints.load_checkpoint(
        checkpoint_name, checkpoints.SEQ2SEQ_TYPES, corpus, layer_count
    )
    network = t5.T5Network(checkpoint)
    example_counts = t5.count_examples(
        token for index in range(len(corpus.length)) for token in corpus.get_tokens(index)
    )
    dev_sentences = data.dev[: _VALIDATION_SENTENCES[run.device.type]]
    dev_counts = t5.count_examples(token for sentence in dev_sentences for token in sentence)
    dev_examples = list(dev_counts.elements())
    task = t5.T5Task(network, checkpoint.tokenizer, example_counts, dev_examples)
    training_record = _train_task(task, training_config, data, run, list(network.parameters()))
    training_record["shape"] = {"layers": layer_count}

    @torch.no_grad()
    def export_graphs(directory: Path) -> lemmatizer_export.ExportErrors:
        checkpoint.tokenizer.save(directory)
        batches = list(task.iter_batches(dev_examples))[:4]
        encoder_inputs = [batch[:2] for batch in batches]
        decoder_inputs = [
            (network.reading(prompt_ids, prompt_lengths), prompt_lengths, lemma_ids[:, :-1].clone())
            for prompt_ids, prompt_lengths, lemma_ids, _ in batches
        ]
        return {
            signature.name: onnx_export.export_module(
                module, signature, inputs, directory, pretrained=True
            )
            for module, signature, inputs in (
                (network.reading, _T5_ENCODER_SIGNATURE, encoder_inputs),
                (network.writing, _T5_DECODER_SIGNATURE, decoder_inputs),
            )
        }

    datasets = [*TREEBANKS, checkpoint.credit]
    lemmatizer_export.export_artifact(
        export_graphs, data.dev, run, run.name, training_record, datasets, "t5"
    )


def _train_task(
    task: loop.TrainingTask,
    training_config: loop.TrainingConfig,
    data: PreparedDataset,
    run: artifact_builder.TrainingRun,
    pretrained_parameters: list[nn.Parameter],
) -> dict[str, Any]:
    """Train `task`, and return the manifest's training record."""
    parameters = list(task.network.parameters())
    return {
        "most_frequent": most_frequent.score_most_frequent(data),
        **loop.train(task, training_config, run.directory, run.device, pretrained_parameters),
        "parameters": sum(parameter.numel() for parameter in parameters),
        "trained_parameters": sum(
            parameter.numel() for parameter in parameters if parameter.requires_grad
        ),
    }
