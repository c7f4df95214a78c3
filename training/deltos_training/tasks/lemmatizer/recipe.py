"""Lemmatizer training on a prepared dataset."""

import logging
from pathlib import Path

import numpy as np
import torch

from deltos_services.lemmatizer.candidates import CandidateGenerator
from deltos_training.data import credits, morpheus
from deltos_training.data.lemma_convention import LemmaConvention
from deltos_training.data.lexicon import build_lexicon
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import artifact_builder, onnx_export
from deltos_training.run_identity import Identity
from deltos_training.tasks.lemmatizer import artifact_export, examples, lemma_cleaning, tables
from deltos_training.tasks.lemmatizer.network import RankerConfig, RankerNetwork
from deltos_training.tasks.lemmatizer.task import LemmatizerTask
from deltos_training.trainer import loop

logger = logging.getLogger(__name__)
SCHEDULE = loop.TrainingConfig(
    examples=1_200_000, learning_rate=4e-3, weight_decay=0.1, table_rate=0.25
)
_RANKER_SIGNATURE = onnx_export.GraphSignature(
    "ranker", {"rows": ("candidates",), "measures": ("candidates",)}, ("scores",)
)


def train(
    dataset: PreparedDataset,
    run: artifact_builder.TrainingRun,
    schedule: loop.TrainingConfig = SCHEDULE,
    *,
    keep_lemmas: bool = False,
) -> None:
    """Train a lemmatizer, or resume its training, and export the artifact.

    `keep_lemmas` trains on the dataset's own lemmas instead of the convention's, for a comparison
    with other models.
    """
    identity: Identity = {
        "command": "lemmatizer",
        "data": dataset.compute_digest(),
        **schedule.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    logger.info("Building ending rules and candidate lemmas for the treebanks")
    morphs = morpheus.decode_morphs(dataset.morphs)
    morpheus_lemmas = {morph.lemma for morph in morphs} - {""}
    corpus, variants = (
        (dataset.corpus, {})
        if keep_lemmas
        else lemma_cleaning.clean_lemmas(dataset.corpus, dataset.lsj, morpheus_lemmas)
    )
    convention, lexicon = LemmaConvention(variants), build_lexicon(corpus)
    headwords = tables.build_headwords(corpus, dataset.lsj, morpheus_lemmas, variants)
    endings = tables.build_ending_rules(corpus)
    stems = tables.build_stem_table(morphs, headwords, convention) if morphs else None
    train_examples = examples.build_cross_validated_examples(
        corpus, headwords, endings, stems, np.random.default_rng(schedule.seed)
    )
    generate_candidates = CandidateGenerator(lexicon, headwords, endings, stems)
    dev_examples = examples.build_examples(
        generate_candidates,
        (
            (t.form, t.xpos, t.lemma)
            for s in dataset.dev
            for t in (s if keep_lemmas else convention.map_sentence(s))
        ),
    )
    torch.manual_seed(schedule.seed)
    config = RankerConfig()
    network = RankerNetwork(config, train_examples.dense_features.shape[1])
    record = loop.train(
        LemmatizerTask(network, train_examples, dev_examples), schedule, run.directory, run.device
    )

    def save(directory: Path) -> artifact_export.ExportErrors:
        for table in (lexicon, headwords, endings, stems):
            if table is not None:
                table.save(directory)
        inputs = [
            (
                torch.from_numpy(train_examples.rows[:50_000]),
                torch.from_numpy(train_examples.dense_features[:50_000]),
            )
        ]
        return {
            _RANKER_SIGNATURE.name: onnx_export.export_module(
                network, _RANKER_SIGNATURE, inputs, directory
            )
        }

    record |= {"shape": config.model_dump()}
    artifact_export.export_artifact(
        save,
        dataset.dev,
        run,
        "default",
        record,
        artifact_builder.list_training_datasets(dataset.corpus)
        + ([credits.MORPHEUS] if morphs else []),
        convention=None if keep_lemmas else LemmaConvention.from_headwords(headwords),
    )
