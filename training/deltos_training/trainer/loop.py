"""The training loop that every network uses, on CPU or CUDA."""

import logging
import pickle
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import numpy as np
import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn

from deltos_core.atomic_write import atomic_write
from deltos_core.errors import InputError
from deltos_training.output_directory import OutputDirectory
from deltos_training.run_identity import Identity, describe_differences
from deltos_training.trainer.optimizers import Lamb, create_muon_and_adam, has_bfloat16

logger = logging.getLogger(__name__)
CHECKPOINT_FILE = "checkpoint.pt"
# The learning rate rises linearly over the start of a run, and falls linearly over its end.
_WARMUP_FRACTION = 0.015
_DECAY_FRACTION = 0.7
_MIN_DECAY_FACTOR = 0.01
_VALIDATION_INTERVAL_FRACTION = 0.05


class TrainingConfig(BaseModel, frozen=True):
    """A run's length and optimizer settings. The field names are stored in the run's identity."""

    examples: int
    """The number of tokens, or other examples, to train on."""
    minutes: float | None = None
    """A time limit. The learning rate schedule is compressed if necessary to end within it."""
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    table_rate: float = 4
    """The learning rate multiplier for embedding tables, whose rows are seldom updated."""
    pretrained_rate: float = 1
    """The learning rate multiplier for parameters from a pretrained checkpoint."""
    optimizer: Literal["muon", "lamb"] = "muon"
    seed: int = 0

    def with_overrides(self, **overrides: float | None) -> Self:
        """Return a copy with each of `overrides` that is not None."""
        return self.model_copy(
            update={name: value for name, value in overrides.items() if value is not None}
        )

    def get_identity(self) -> Identity:
        """Return the settings that a resumed run must repeat: all except the time limit."""
        return {"tokens": self.examples} | self.model_dump(exclude={"examples", "minutes"})


class TrainingTask(Protocol):
    """A network together with its data and loss."""

    @property
    def network(self) -> nn.Module: ...

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        """Yield the loss and example count of each step in one checkpoint interval.

        `progress` is the completed fraction of the run.
        """

    def validate(self, device: torch.device) -> dict[str, float]:
        """Return inexpensive dev set metrics for the log."""


class TrainerState(BaseModel, serialize_by_alias=True):
    """The progress of a run, which a checkpoint stores under the key "position"."""

    interval_count: int = Field(default=0, alias="rounds")
    examples: int = 0
    seconds: float = 0

    def compute_progress(self, config: TrainingConfig) -> float:
        """Return the consumed fraction of `config`'s examples or time limit, whichever is larger.

        The last step can exceed either limit, so the result is capped at 1.
        """
        time_fraction = self.seconds / 60 / config.minutes if config.minutes else 0
        return min(max(self.examples / config.examples, time_fraction), 1)


def train(
    task: TrainingTask,
    config: TrainingConfig,
    run_directory: Path,
    device: torch.device,
    pretrained_parameters: Sequence[nn.Parameter] = (),
) -> dict[str, Any]:
    """Train `task.network`, resuming from the checkpoint in `run_directory` if there is one.

    Returns:
        The example count and the duration, for the manifest. The network is left on the CPU, in
        evaluation mode.
    """
    network = task.network.to(device)
    optimizers = _create_optimizers(network, config, pretrained_parameters)
    identity = OutputDirectory(run_directory).read_identity()
    checkpoint_path = run_directory / CHECKPOINT_FILE
    state = _load_checkpoint(checkpoint_path, network, optimizers, identity)
    validated_progress = state.compute_progress(config)
    if validated_progress >= 1:
        logger.info("The checkpoint is at the end of its schedule, so nothing is trained")
    start_time = time.monotonic() - state.seconds
    # Under autocast cuDNN's LSTM uses float16, in which small gradients underflow, so CUDA uses TF32.
    use_bfloat16 = device.type == "cpu" and has_bfloat16(device)
    torch.backends.cuda.matmul.allow_tf32 = True
    while (progress := state.compute_progress(config)) < 1:
        # Each interval is seeded by its index, so a resumed run reproduces an uninterrupted one.
        torch.manual_seed(config.seed * 1_000_003 + state.interval_count)
        rng = np.random.default_rng([config.seed, state.interval_count])
        losses = task.iter_losses(rng, progress, device)
        network.train()
        step_losses = []
        while progress < 1:
            with torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16):
                loss, example_count = next(losses, (None, 0))
            if loss is None:
                break
            state.examples += example_count
            state.seconds = time.monotonic() - start_time
            progress = state.compute_progress(config)
            _update_parameters(loss, network, optimizers, _compute_learning_rate(config, progress))
            step_losses.append(loss.detach())  # Calling item() here would synchronize with the GPU.
        if not step_losses:
            raise InputError("the data yields no examples for this model: add training data")
        state.interval_count += 1
        _save_checkpoint(checkpoint_path, network, optimizers, state, identity)
        metrics = {"loss": torch.stack(step_losses).float().mean().item()}
        if progress >= min(validated_progress + _VALIDATION_INTERVAL_FRACTION, 1):
            validated_progress = progress
            network.eval()
            with torch.no_grad():
                metrics |= task.validate(device)
        logger.info(
            "%3.0f%%  %d examples  %.0f s  %s",
            *(100 * progress, state.examples, state.seconds),
            "  ".join(f"{name} {value:.3f}" for name, value in metrics.items()),
        )
    network.cpu().eval()
    return {"examples": state.examples, "minutes": round(state.seconds / 60, 1)}


def _create_optimizers(
    network: nn.Module, config: TrainingConfig, pretrained_parameters: Sequence[nn.Parameter]
) -> list[torch.optim.Optimizer]:
    if config.optimizer == "lamb":
        return [Lamb(network.parameters(), config.weight_decay)]
    return create_muon_and_adam(
        network,
        config.weight_decay,
        config.table_rate,
        pretrained_parameters,
        config.pretrained_rate,
    )


def _compute_learning_rate(config: TrainingConfig, progress: float) -> float:
    decay_factor = max((1 - progress) / _DECAY_FRACTION, _MIN_DECAY_FACTOR)
    return min(1, progress / _WARMUP_FRACTION, decay_factor) * config.learning_rate


def _update_parameters(
    loss: Tensor, network: nn.Module, optimizers: list[torch.optim.Optimizer], learning_rate: float
) -> None:
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate * group.get("scale", 1)
        optimizer.step()
        optimizer.zero_grad()


def _load_checkpoint(
    path: Path, network: nn.Module, optimizers: list[torch.optim.Optimizer], identity: Identity
) -> TrainerState:
    """Restore `network` and `optimizers` from `path`. Return the initial state if it is missing."""
    if not path.exists():
        return TrainerState()
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        # The checkpoint may have been copied here, or written by a concurrent command.
        if differences := describe_differences(checkpoint.get("identity", {}), identity):
            raise InputError(f"{path} belongs to another run ({differences}): use another --run")
        network.load_state_dict(checkpoint["network"])
    except RuntimeError, KeyError, EOFError, pickle.UnpicklingError:
        raise InputError(
            f"{path} is not a checkpoint of this network: use another --run directory"
        ) from None
    for optimizer, optimizer_state in zip(optimizers, checkpoint["optimizers"], strict=True):
        optimizer.load_state_dict(optimizer_state)
    logger.info("Resuming from %s", path)
    return TrainerState(**checkpoint["position"])


def _save_checkpoint(
    path: Path,
    network: nn.Module,
    optimizers: list[torch.optim.Optimizer],
    state: TrainerState,
    identity: Identity,
) -> None:
    checkpoint = {
        "network": network.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in optimizers],
        "position": state.model_dump(),
        "identity": identity,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        torch.save(checkpoint, file)
