"""The `deltos train word-model` command."""

from pathlib import Path
from typing import Annotated

import typer

from deltos.cli.train import runs


def train_word_model(
    data: runs.DataDirectory,
    prepared: runs.PreparedDirectory,
    run: runs.RunDirectory,
    editions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also count these tokenized editions.")
    ] = None,
) -> None:
    """Count the word model, which segments unspaced text and respells old Attic.

    \b
    deltos train word-model data runs/prepared --run runs/words
    """
    training_run = runs.create_run(run, "cpu", None)
    from deltos_training.tasks.word_model import recipe

    recipe.train(data, prepared, training_run, editions)
