"""The `deltos train` commands for the models and the experiment of Celano (2024)."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from deltos.cli import options
from deltos.cli.train import runs
from deltos.extras import require_extra

if TYPE_CHECKING:
    from pathlib import Path

    from deltos_training.data.prepared import PreparedDataset

Checkpoint = Annotated[
    str,
    typer.Option(metavar="NAME_OR_DIRECTORY", help="A Hugging Face model name, or a directory."),
]
LayerCount = Annotated[
    int | None, typer.Option(min=1, help="Keep only the checkpoint's first layers, for speed.")
]
SentenceCount = Annotated[
    int | None, typer.Option(min=1, help="Train on a sample of this many treebank sentences.")
]
ModelSize = Annotated[
    Literal["small", "paper"], typer.Option(help="A reduced size for a CPU, or the paper's.")
]


@options.expand_option_groups
def train_dithrax(
    prepared: runs.PreparedDirectory,
    size: ModelSize = "small",
    sentences: SentenceCount = None,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Train the paper's baseline. Its lemmatizer is written to RUN/lemmatizer/model.

    \b
    deltos train dithrax runs/prepared --run runs/dithrax --minutes 15
    """
    run, overrides = training.create_run()
    from deltos_training.papers.dithrax import recipe

    recipe.train(_load_treebank_sample(prepared, sentences), run, size, **overrides)


@options.expand_option_groups
def train_encoder(
    prepared: runs.PreparedDirectory,
    checkpoint: Checkpoint = "FacebookAI/xlm-roberta-base",
    adapters: Annotated[
        bool,
        typer.Option("--adapters", help="Freeze the encoder and train adapters, as Trankit does."),
    ] = False,
    head: Annotated[
        Literal["biaffine", "dense"], typer.Option(help="The arc scorer.")
    ] = "biaffine",
    layers: LayerCount = None,
    sentences: SentenceCount = None,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Train a tagger and parser over a pretrained encoder, such as XLM-R or GreBERTa.

    \b
    deltos train encoder runs/prepared --run runs/trankit --adapters --device cuda
    """
    run, overrides = training.create_run()
    with require_extra("cpu,train,pretrained"):
        from deltos_training.papers.pretrained import recipe
    data = _load_treebank_sample(prepared, sentences)
    recipe.train_parser(
        data,
        run,
        checkpoint,
        head_type=head,
        use_adapters=adapters,
        layer_count=layers,
        **overrides,
    )


@options.expand_option_groups
def train_t5(
    prepared: runs.PreparedDirectory,
    checkpoint: Checkpoint = "bowphs/GreTa",
    layers: LayerCount = None,
    sentences: SentenceCount = None,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Train a lemmatizer from a T5, such as GreTa or PhilTa.

    \b
    deltos train t5 runs/prepared --run runs/greta --device cuda
    """
    run, overrides = training.create_run()
    with require_extra("cpu,train,pretrained"):
        from deltos_training.papers.pretrained import recipe
    recipe.train_lemmatizer(
        _load_treebank_sample(prepared, sentences), run, checkpoint, layer_count=layers, **overrides
    )


@options.expand_option_groups
def compare_models(
    prepared: runs.PreparedDirectory,
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="deltos, dithrax, trankit, greberta, philberta, greta or philta. "
            "MODEL=CHECKPOINT overrides the checkpoint of one of the last five.",
        ),
    ],
    size: ModelSize = "paper",
    sentences: SentenceCount = None,
    folds: Annotated[int, typer.Option(min=2, max=5, help="The number of folds to run, of 5.")] = 5,
    seeds: Annotated[int, typer.Option(min=1, help="The number of seeds for each fold.")] = 2,
    *,
    training: runs.TrainingOptions,
) -> None:
    """Compare models by cross-validation and the Bayesian correlated t-test.

    --tokens and --minutes apply to each run. Tables and plots are written to RUN/report.md.

    \b
    deltos train experiment runs/prepared dithrax deltos --run runs/folds --size small --minutes 1
    """
    run, overrides = training.create_run()
    with require_extra("cpu,train,pretrained"):
        from deltos_training.data.prepared import PreparedDataset
        from deltos_training.papers.experiment.folds import ExperimentConfig, run_experiment
    config = ExperimentConfig(size=size, sentences=sentences, **overrides)
    print(run_experiment(PreparedDataset.load(prepared), run, models, config, folds, seeds))


def _load_treebank_sample(prepared_directory: Path, sentence_count: int | None) -> PreparedDataset:
    from deltos_training.data.prepared import PreparedDataset

    data = PreparedDataset.load(prepared_directory)
    return data.restrict_to(data.sample_treebank(sentence_count))
