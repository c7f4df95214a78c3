"""The options common to the training commands, and the creation of their run."""

import logging
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from deltos.cli import options
from deltos.extras import require_extra

if TYPE_CHECKING:
    from deltos_training.export.artifact_builder import TrainingRun

ConfigOverrides = dict[str, Any]
"""Values that replace fields of a recipe's `TrainingConfig`."""
DataDirectory = Annotated[
    Path, typer.Argument(help="The data directory. docs/training.md describes its layout.")
]
PreparedDirectory = Annotated[
    Path, typer.Argument(metavar="PREPARED", help="The output directory of `prepare`.")
]
OutputDirectory = Annotated[Path, typer.Argument(help="The output directory.")]
RunDirectory = Annotated[
    Path,
    typer.Option("--run", help="The run directory, for the checkpoint and model/."),
]
StartModel = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_DIRECTORY", help="Initialize from this model's weights."),
]
Seed = Annotated[int, typer.Option(min=0, help="The random seed.")]


class TrainingOptions(NamedTuple):
    run: RunDirectory
    tokens: Annotated[int | None, typer.Option(min=1, help="The number of tokens to train on.")] = (
        None
    )
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, help="A time limit. The schedule is compressed to end within it."),
    ] = None
    seed: Seed = 0
    threads: options.Threads = None
    device: options.Device = "cpu"

    def create_run(self) -> tuple[TrainingRun, ConfigOverrides]:
        overrides = {"examples": self.tokens, "minutes": self.minutes, "seed": self.seed}
        return create_run(self.run, self.device, self.threads), overrides


def enable_progress_logging() -> None:
    logger = logging.getLogger("deltos_training")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)


def create_run(directory: Path, device: str, threads: int | None) -> TrainingRun:
    enable_progress_logging()
    with require_extra("cpu,train"):  # Report a missing exporter before training, not after it.
        from deltos_training.export import artifact_builder, onnx_export  # noqa: F401
    # The manifest may be published, so it records only the last component of each path.
    arguments = [Path(argument).name if "/" in argument else argument for argument in sys.argv[1:]]
    return artifact_builder.TrainingRun.create(
        directory, shlex.join(["deltos", *arguments]), device, threads
    )
