"""The output layers of the parsers that Celano (2024) compares.

B is the batch size, T the sentence length, W the input size and H the hidden size.
The attribute names of submodules and parameters are stored tensor names.
"""

from typing import Literal

import torch
from torch import Tensor, nn

from deltos_training.tasks.parser.network import (
    BiaffineArcScorer,
    create_tag_layers,
    make_head_mask,
)
from deltos_training.tasks.parser.task import MAX_LENGTH

HeadType = Literal["biaffine", "dot", "dense"]
EncoderOutputs = tuple[Tensor, Tensor, Tensor, Tensor]
"""Arc logits [B, T, T], tag logits [B, T, tags], and dependent and head vectors [B, T, H]."""


class DotProductArcScorer(nn.Module):
    """Scores an arc by the dot product of a dependent vector and a head vector (section 4.2)."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.dependent = nn.Linear(input_size, hidden_size)
        self.head = nn.Linear(input_size, hidden_size)
        self.gain = nn.Parameter(torch.tensor([2 * hidden_size**-0.5]))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # [B, T, W] -> [B, dependent, head]
        logits = torch.tanh(self.dependent(x)) @ torch.tanh(self.head(x)).transpose(1, 2)
        return logits.float() * self.gain + make_head_mask(lengths, x.size(1))

    def get_scale_parameters(self) -> list[nn.Parameter]:
        return [self.gain]


class DenseArcScorer(nn.Module):
    """Classifies each word's head position from that word's state alone (section 4.4).

    Positions beyond MAX_LENGTH reuse the last logit. `hidden_size` is unused.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.max_position = MAX_LENGTH - 1
        self.positions = nn.Linear(input_size, MAX_LENGTH)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # [B, T, W] -> [B, dependent, head]
        positions = torch.arange(x.size(1), device=x.device).clamp(max=self.max_position)  # [T]
        logits: Tensor = self.positions(x).float().index_select(2, positions)
        return logits + make_head_mask(lengths, x.size(1))

    def get_scale_parameters(self) -> list[nn.Parameter]:
        return list(self.positions.parameters())


_ARC_SCORERS = {"biaffine": BiaffineArcScorer, "dot": DotProductArcScorer, "dense": DenseArcScorer}


class OutputHeads(nn.Module):
    """The base class of an encoder whose `forward` ends with `compute_outputs`."""

    def __init__(
        self, input_size: int, hidden_size: int, tags: list[str], head_type: HeadType
    ) -> None:
        super().__init__()
        self.label = hidden_size  # BaseParserNetwork sizes its relation classifier by this.
        # With dense heads, a relation is classified from the dependent alone.
        self.head_vector_scale = float(head_type != "dense")
        self.arcs = _ARC_SCORERS[head_type](input_size, hidden_size)
        self.roles = nn.Linear(input_size, 2 * hidden_size)
        self.tag_hidden = nn.Linear(input_size, hidden_size)
        self.tag_values, self.tags = create_tag_layers(hidden_size, tags)

    def compute_outputs(self, x: Tensor, lengths: Tensor) -> EncoderOutputs:  # [B, T, W], [B]
        tag_logits = self.tags(self.tag_values(torch.tanh(self.tag_hidden(x))))  # [B, T, tags]
        roles = self.roles(x)  # [B, T, 2 * H]
        head_vectors = roles[:, :, self.label :] * self.head_vector_scale  # [B, T, H]
        return self.arcs(x, lengths), tag_logits, roles[:, :, : self.label], head_vectors
