"""The `deltos train senses` command."""

from typing import Annotated

import typer

from deltos.cli import options
from deltos.cli.train import runs


def train_sense_model(
    data: runs.DataDirectory,
    run: runs.RunDirectory,
    lemma: Annotated[
        list[str] | None, typer.Option(help="Fit this lemma instead of the 50 bundled ones.")
    ] = None,
    seed: runs.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Train lemma vectors on a dated corpus, and fit the senses of selected lemmas.

    \b
    deltos train senses data --run runs/senses --lemma κόσμος
    """
    training_run = runs.create_run(run, "cpu", threads)
    from deltos_training.tasks.sense_model import recipe

    recipe.train(data, training_run, lemma or recipe.LEMMAS, seed, threads or 2)
