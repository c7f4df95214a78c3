"""Temperature scaling (Guo et al. 2017), folded into the output layers."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from deltos_training.tasks.parser.batches import IGNORE_INDEX, Batch
from deltos_training.tasks.parser.network import BaseParserNetwork

_SCALE_FACTORS = torch.linspace(0.5, 1.3, 33)


@torch.no_grad()
def fit_temperatures(network: BaseParserNetwork, dev_batches: Iterable[Batch]) -> None:
    """Scale the arc, tag and relation scores to minimize the dev loss. No argmax changes."""
    encoder = network.encoder
    losses = torch.zeros(3, len(_SCALE_FACTORS))
    for batch in dev_batches:
        arcs, tags, dependent, head, *_ = encoder(*batch.inputs)
        relations = network.score_relations(dependent, head, batch.head.clamp(min=0))
        for row, pair in zip(
            losses,
            ((arcs, batch.head), (tags, batch.tag), (relations, batch.relation)),
            strict=True,
        ):
            row += _compute_scaled_losses(*pair)
    layers = (
        encoder.arcs.get_scale_parameters(),
        encoder.tags.parameters(),
        network.labeller.parameters(),
    )
    for parameters, factor in zip(layers, _SCALE_FACTORS[losses.argmin(1)], strict=True):
        for parameter in parameters:
            parameter.mul_(factor)


def _compute_scaled_losses(scores: Tensor, targets: Tensor) -> Tensor:
    scores, targets = scores[targets != IGNORE_INDEX], targets[targets != IGNORE_INDEX]
    return torch.stack(
        [nn.functional.cross_entropy(scores * f, targets, reduction="sum") for f in _SCALE_FACTORS]
    )
