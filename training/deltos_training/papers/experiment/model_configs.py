"""The models that an experiment can compare, and how each is trained on a fold."""

from pathlib import Path
from typing import Literal, NamedTuple

from deltos_core.errors import InputError
from deltos_training.data.prepared import PreparedDataset
from deltos_training.export import artifact_builder
from deltos_training.papers.dithrax import recipe as dithrax_recipe
from deltos_training.papers.pretrained import recipe as pretrained_recipe
from deltos_training.tasks.lemmatizer import recipe as lemmatizer_recipe
from deltos_training.tasks.parser import recipe as parser_recipe

ModelSize = Literal["small", "paper"]
DEFAULT_CHECKPOINTS = {
    "deltos": "",
    "dithrax": "",
    "trankit": "FacebookAI/xlm-roberta-base",
    "greberta": "bowphs/GreBerta",
    "philberta": "bowphs/PhilBerta",
    "greta": "bowphs/GreTa",
    "philta": "bowphs/PhilTa",
}
"""Each model's pretrained checkpoint, which is empty for a model that is trained from scratch."""
_PARSER_EPOCHS = 40


class TrainedModels(NamedTuple):
    """The artifact directories that a run wrote."""

    parser: Path | None
    lemmatizer: Path | None


def parse_model_checkpoints(model_specs: list[str]) -> dict[str, str]:
    """Map each model to its checkpoint, from specs of the form NAME or NAME=CHECKPOINT."""
    checkpoints = {}
    for name, _, checkpoint in (spec.partition("=") for spec in model_specs):
        if name not in DEFAULT_CHECKPOINTS:
            raise InputError(f"unknown model {name!r}: use one of {', '.join(DEFAULT_CHECKPOINTS)}")
        if name in checkpoints:
            raise InputError(f"model {name} is listed twice: list it once")
        if checkpoint and not DEFAULT_CHECKPOINTS[name]:
            raise InputError(f"model {name} takes no checkpoint: remove ={checkpoint}")
        checkpoints[name] = checkpoint or DEFAULT_CHECKPOINTS[name]
    return checkpoints


def train_model(
    name: str,
    checkpoint: str,
    data: PreparedDataset,
    run: artifact_builder.TrainingRun,
    size: ModelSize,
    **overrides: float | None,
) -> TrainedModels:
    """Train from `data` and `checkpoint` alone: the bundled models saw every fold's test set."""
    lemmatizer_run = run.create_subrun(dithrax_recipe.LEMMATIZER_SUBRUN)
    if name == "dithrax":
        dithrax_recipe.train(data, run, size, **overrides)
        return TrainedModels(run.model_directory, lemmatizer_run.model_directory)
    if name == "deltos":
        parser_size = "fast" if size == "small" else "default"
        token_count = len(data.corpus.form)
        config = parser_recipe.PRESETS[parser_size].schedule
        config = config.with_overrides(examples=_PARSER_EPOCHS * token_count)
        parser_recipe.train(data, run, parser_size, config.with_overrides(**overrides))
        config = lemmatizer_recipe.SCHEDULE.with_overrides(
            examples=token_count, seed=overrides["seed"]
        )
        lemmatizer_recipe.train(data, lemmatizer_run, config, keep_lemmas=True)
        return TrainedModels(run.model_directory, lemmatizer_run.model_directory)
    if name in ("greta", "philta"):
        pretrained_recipe.train_lemmatizer(data, run, checkpoint, layer_count=None, **overrides)
        return TrainedModels(None, run.model_directory)
    use_adapters = name == "trankit"
    pretrained_recipe.train_parser(
        data,
        run,
        checkpoint,
        head_type="biaffine" if use_adapters else "dense",
        use_adapters=use_adapters,
        layer_count=None,
        **overrides,
    )
    return TrainedModels(run.model_directory, None)
