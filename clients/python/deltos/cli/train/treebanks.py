"""The `deltos train` commands for the parser and the lemmatizer."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from deltos.cli import options
from deltos.cli.train import runs
from deltos.extras import require_extra
from deltos_core import model_registry


def prepare_treebanks(data: runs.DataDirectory, prepared: runs.OutputDirectory) -> None:
    """Convert the treebanks and the corpus to arrays, without the dev and test sentences.

    \b
    deltos train prepare data runs/prepared
    """
    runs.enable_progress_logging()
    with require_extra("cpu"):
        from deltos_training.data.prepared import prepare_dataset
    prepare_dataset(data, prepared)


@options.expand_option_groups
def train_parser(
    prepared: runs.PreparedDirectory,
    size: Annotated[
        Literal["default", "fast", "large"],
        typer.Option(help="The size of a bundled parser, or large for a teacher."),
    ] = "default",
    start: runs.StartModel = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_DIRECTORY", help="Distil this parser's predictions."),
    ] = None,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Train a tagger and parser.

    \b
    deltos train parser runs/prepared --run runs/fast --size fast --minutes 60
    """
    run, overrides = training.create_run()
    from deltos_training.data.prepared import PreparedDataset
    from deltos_training.tasks.parser import recipe

    config = recipe.PRESETS[size].schedule.with_overrides(**overrides)
    start_directory = model_registry.resolve_model_path("parser", start) if start else None
    teacher_directory = model_registry.resolve_model_path("parser", teacher) if teacher else None
    recipe.train(
        PreparedDataset.load(prepared), run, size, config, start_directory, teacher_directory
    )


@options.expand_option_groups
def train_lemmatizer(prepared: runs.PreparedDirectory, *, training: runs.TrainingOptions) -> None:
    """Train a lemmatizer.

    \b
    deltos train lemmatizer runs/prepared --run runs/lemmatizer
    """
    run, overrides = training.create_run()
    from deltos_training.data.prepared import PreparedDataset
    from deltos_training.tasks.lemmatizer import recipe

    recipe.train(PreparedDataset.load(prepared), run, recipe.SCHEDULE.with_overrides(**overrides))


@options.expand_option_groups
def fine_tune_parser(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Your treebank, in CoNLL-U or AGDT XML.", readable=False
        ),
    ],
    model: options.Parser = None,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Adapt a parser to your treebank. A tenth of its sentences is held out and scored.

    \b
    deltos train fine-tune letters.xml --run runs/letters
    deltos annotate more.txt --model runs/letters/model
    """
    run, overrides = training.create_run()
    from deltos_training.tasks.parser import recipe

    recipe.fine_tune(files, model_registry.resolve_model_path("parser", model), run, **overrides)


def relabel_corpus(
    prepared: runs.PreparedDirectory,
    relabelled: runs.OutputDirectory,
    model: Annotated[str, typer.Option(metavar="NAME_OR_DIRECTORY", help="The teacher: a parser.")],
    lemmatizer: Annotated[
        str | None, typer.Option(metavar="NAME_OR_DIRECTORY", help="Replace the lemmas too.")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, help="A time limit. The remaining sentences keep their labels."),
    ] = None,
    device: options.Device = "cpu",
) -> None:
    """Reannotate the corpus with a teacher model, as training data for a smaller parser.

    \b
    deltos train relabel runs/prepared runs/relabelled --model runs/large/model --device cuda
    deltos train parser runs/relabelled --run runs/student --start default
    """
    runs.enable_progress_logging()
    with require_extra("cpu"):
        from deltos_training.data import relabelling
    lemmatizer_directory = (
        model_registry.resolve_model_path("lemmatizer", lemmatizer) if lemmatizer else None
    )
    parser_directory = model_registry.resolve_model_path("parser", model)
    relabelling.relabel_corpus(
        prepared, relabelled, parser_directory, lemmatizer_directory, device, minutes
    )
