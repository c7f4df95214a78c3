"""Export and scoring of a trained lemmatizer of any architecture."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from deltos_core import artifact
from deltos_core.document import Sentence, Token
from deltos_services.lemmatizer.engine import LemmatizerEngine
from deltos_training.data.lemma_convention import LemmaConvention
from deltos_training.evaluation import conll_metrics, treebank
from deltos_training.export import artifact_builder

ExportErrors = dict[str, dict[str, float]]
"""The error of each exported graph, relative to the torch module."""


def export_artifact(
    save: Callable[[Path], ExportErrors],
    dev: list[Sentence],
    run: artifact_builder.TrainingRun,
    name: str,
    record: dict[str, Any],
    datasets: list[artifact.Dataset],
    architecture: str = artifact.DEFAULT_ARCHITECTURE,
    convention: LemmaConvention | None = None,
) -> None:
    """Write the artifact of `run` by calling `save`, and add its manifest and dev scores."""
    with run.stage_artifact() as staging_directory:
        record = record | {"export_errors": save(staging_directory)}
        run.write_manifest(staging_directory, "lemmatizer", name, record, datasets, architecture)
        predicted = [Sentence([Token(t.form, t.surface, xpos=t.xpos) for t in s]) for s in dev]
        LemmatizerEngine(staging_directory, run.serving_device).annotate(predicted)
        references = {"Lemmas": dev}
        if convention:
            references[treebank.CONVENTION_METRIC] = treebank.apply_convention(dev, convention)
        scores = {
            name: conll_metrics.score_sentences(reference, predicted)["Lemmas"]
            for name, reference in references.items()
        }
        artifact_builder.save_scores(staging_directory, {"dev, with gold tags": scores})
