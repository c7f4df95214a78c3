"""The `deltos train` commands for the restorer, the attributor and their baselines."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from deltos.cli import options
from deltos.cli.train import runs
from deltos.extras import require_extra
from deltos_core import model_registry


def prepare_documents(
    data: runs.DataDirectory,
    prepared: runs.OutputDirectory,
    iphi: Annotated[
        Path | None, typer.Option(help="Add the texts of this I.PHI JSON file.")
    ] = None,
    open_only: Annotated[
        bool, typer.Option("--open-only", help="Exclude the non-commercial sources.")
    ] = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Exclude a source, such as iaph.")
    ] = None,
) -> None:
    """Prepare the inscriptions and papyri, without duplicates or the dev and test texts.

    \b
    deltos train prepare-documents data runs/prepared --open-only
    """
    runs.enable_progress_logging()
    with require_extra("cpu,train"):
        from deltos_training.data.documentary.prepared import prepare_documents
    prepare_documents(data, prepared, iphi=iphi, open_only=open_only, without=without or ())


@options.expand_option_groups
def train_restorer(
    prepared: runs.PreparedDirectory,
    size: Annotated[
        Literal["default", "large"],
        typer.Option(help="The bundled model's size, or a larger one for a GPU."),
    ] = "default",
    start: runs.StartModel = None,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Train a restorer. --tokens counts characters.

    \b
    deltos train restorer runs/prepared --run runs/restorer --size large --device cuda
    """
    run, overrides = training.create_run()
    from deltos_training.data.documentary.prepared import PreparedDocuments
    from deltos_training.tasks.restorer import recipe

    start_directory = model_registry.resolve_model_path("restorer", start) if start else None
    config = recipe.PRESETS[size].schedule.with_overrides(**overrides)
    recipe.train(PreparedDocuments.load(prepared), run, size, config, start_directory)


@options.expand_option_groups
def train_attributor(prepared: runs.PreparedDirectory, *, training: runs.TrainingOptions) -> None:
    """Train an attributor. --tokens counts whole texts.

    \b
    deltos train attributor runs/prepared --run runs/attributor
    """
    run, overrides = training.create_run()
    from deltos_training.data.documentary.prepared import PreparedDocuments
    from deltos_training.tasks.attributor import recipe

    recipe.train(PreparedDocuments.load(prepared), run, recipe.SCHEDULE.with_overrides(**overrides))


@options.expand_option_groups
def train_ithaca(
    prepared: runs.PreparedDirectory,
    size: Annotated[
        Literal["ours", "paper"], typer.Option(help="A reduced size for a CPU, or the paper's.")
    ] = "ours",
    *,
    training: runs.TrainingOptions,
) -> None:
    """Train Ithaca's transformer as a baseline. --tokens counts characters.

    \b
    deltos train ithaca runs/prepared --run runs/ithaca --minutes 12
    """
    run, overrides = training.create_run()
    from deltos_training.data.documentary.prepared import PreparedDocuments
    from deltos_training.papers.ithaca import recipe

    config = recipe.SCHEDULES[size].with_overrides(**overrides)
    recipe.train(PreparedDocuments.load(prepared, literature=False), run, size, config)


@options.expand_option_groups
def train_pythia(prepared: runs.PreparedDirectory, *, training: runs.TrainingOptions) -> None:
    """Train a sequence-to-sequence restorer as a baseline. --tokens counts characters.

    \b
    deltos train pythia runs/prepared --run runs/pythia --minutes 6
    """
    run, overrides = training.create_run()
    from deltos_training.data.documentary.prepared import PreparedDocuments
    from deltos_training.papers.baselines import pythia

    config = pythia.SCHEDULE.with_overrides(**overrides)
    pythia.train(PreparedDocuments.load(prepared, literature=False), run, config)
