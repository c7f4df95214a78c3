"""Training of Dithrax, from a treebank to two artifacts: a parser and a lemmatizer."""

from pathlib import Path

import torch

from deltos_services.inference.character_tokenizer import EXTRA_POSITIONS, CharacterTokenizer
from deltos_training.data import spellings
from deltos_training.data.credits import TREEBANKS
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.papers.baselines import most_frequent
from deltos_training.papers.dithrax.network import CONFIGS, DithraxNetwork
from deltos_training.papers.dithrax.task import DithraxTask
from deltos_training.run_identity import Identity
from deltos_training.tasks.lemmatizer import artifact_export as lemmatizer_export
from deltos_training.tasks.parser import artifact_export as parser_export
from deltos_training.tasks.parser.batches import SpellingCollator
from deltos_training.trainer import loop

LEMMATIZER_SUBRUN = "lemmatizer"
"""The subdirectory of the parser's run that holds the lemmatizer's."""
# The graph and input names are stored in artifacts.
_WORD_INPUTS = {"letters": ("characters", "forms"), "sizes": ("forms",)}
_ENCODER_SIGNATURE = parser_export.make_encoder_signature(
    _WORD_INPUTS | {"places": ("words", "sentences"), "lengths": ("sentences",)}
)
_LEMMA_HEAD_SIGNATURE = onnx_export.GraphSignature("speller", _WORD_INPUTS, ("scores",))
_EPOCHS = 40
_LEARNING_RATES = {"small": 6e-3, "paper": 2e-3}
_VALIDATION_SENTENCES = 500


def train(
    data: PreparedDataset, run: artifact_builder.TrainingRun, size: str, **overrides: float | None
) -> None:
    """Train and export the network `CONFIGS[size]`. `overrides` are `TrainingConfig` fields."""
    corpus, network_config = data.corpus, CONFIGS[size]
    training_config = loop.TrainingConfig(
        examples=_EPOCHS * len(corpus.form), learning_rate=_LEARNING_RATES[size]
    ).with_overrides(**overrides)
    identity: Identity = {
        "command": "dithrax",
        "data": data.compute_digest(),
        "size": size,
        **training_config.get_identity(),
    }
    lemmatizer_run = run.create_subrun(LEMMATIZER_SUBRUN)
    if not run.start_or_resume(identity, [lemmatizer_run]):
        return
    tokenizer = CharacterTokenizer(spellings.collect_characters(corpus.forms + corpus.lemmas))
    torch.manual_seed(training_config.seed)
    network = DithraxNetwork(network_config, len(tokenizer.characters), corpus.tags)
    collator = SpellingCollator(corpus.tags, tokenizer)
    task = DithraxTask(network, tokenizer, corpus, collator, data.dev, _VALIDATION_SENTENCES)
    training_record = {
        "most_frequent": most_frequent.score_most_frequent(data),
        **loop.train(task, training_config, run.directory, run.device),
        "shape": network_config.model_dump(),
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
    }
    export_spec = parser_export.ExportSpec(
        "dithrax",
        network.encoder,
        _ENCODER_SIGNATURE,
        parser_export.make_vocabulary_writer(collator),
    )
    parser_export.export_artifact(task, export_spec, run, run.name, training_record, TREEBANKS)

    def export_lemma_head(directory: Path) -> lemmatizer_export.ExportErrors:
        tokenizer.save(directory)
        forms = [token.form for sentence in data.dev[:_VALIDATION_SENTENCES] for token in sentence]
        inputs = tuple(map(torch.from_numpy, tokenizer.encode_words(forms, EXTRA_POSITIONS)))
        errors = onnx_export.export_module(
            network.speller, _LEMMA_HEAD_SIGNATURE, [inputs], directory
        )
        return {_LEMMA_HEAD_SIGNATURE.name: errors}

    lemmatizer_export.export_artifact(
        export_lemma_head, data.dev, lemmatizer_run, run.name, training_record, TREEBANKS, "dithrax"
    )
