"""The joint tagger and biaffine parser (after Dozat and Manning 2017).

T is the sentence length, B the batch size, W the width. A word that heads itself is the root.
The names of submodules and parameters are stored tensor names, so they must not be renamed.
"""

from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from deltos_core.text import tagset
from deltos_services.parser import features
from deltos_training.data.sources import Source
from deltos_training.trainer.layers import BiLSTM, SentenceDropout


class ParserConfig(BaseModel, frozen=True):
    """The network's hyperparameters. The field names are stored in the manifest's `training.shape`."""

    embedding: int
    width: int
    hidden: int
    layers: int
    """The number of blocks before the soft head layer."""
    second_layers: int
    """The number of blocks after the soft head layer."""
    arc: int
    label: int
    dropout: float


def make_head_mask(lengths: Tensor, size: int) -> Tensor:
    """Return the additive mask that excludes padding as a head. [B] -> [B, 1, size]"""
    return (torch.arange(size, device=lengths.device) >= lengths[:, None, None]).float() * -1e4


def create_tag_layers(input_size: int, tags: list[str]) -> tuple[nn.Linear, nn.Linear]:
    """Create the layers that score whole tags, so that only attested tags are predicted.

    A tag's score is initialized to the sum of its letters' scores, so rare tags share parameters
    with frequent ones.
    """
    tag_encodings = torch.from_numpy(features.encode_tag_letters(tags))
    letter_layer, tag_layer = nn.Linear(input_size, 64), nn.Linear(64, len(tags))
    tag_layer.weight.data[:, : tag_encodings.size(1)] = tag_encodings
    return letter_layer, tag_layer


class ResidualBlock(nn.Module):
    def __init__(self, config: ParserConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.context = BiLSTM(config.width, config.hidden)
        self.dropout = SentenceDropout(config.dropout)
        self.merge = nn.Linear(2 * config.hidden, config.width)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # [T, B, W]
        update: Tensor = self.merge(self.dropout(self.context(self.norm(x), lengths)))
        return x + update


class BiaffineArcScorer(nn.Module):
    """Scores each word as the head of every other word, with a learned distance bias."""

    def __init__(self, width: int, size: int, max_distance: int = 24) -> None:
        super().__init__()
        self.size, self.max_distance = size, max_distance
        self.roles = nn.Linear(width, 2 * size)
        self.bilinear = nn.Linear(size, size)
        self.distance = nn.Parameter(-torch.arange(-max_distance, max_distance + 1).abs().log1p())

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # [B, T, W] -> [B, dependent, head]
        roles = torch.relu(self.roles(x))
        dependent, head = self.bilinear(roles[:, :, : self.size]), roles[:, :, self.size :]
        position = torch.arange(x.size(1), device=x.device)
        offsets = position[None] - position[:, None]  # [T, T]
        distance = offsets.clamp(-self.max_distance, self.max_distance) + self.max_distance
        scores: Tensor = (dependent @ head.transpose(1, 2)).float() * self.size**-0.5
        return scores + self.distance[distance] + make_head_mask(lengths, x.size(1))

    def get_scale_parameters(self) -> list[nn.Parameter]:
        """Return the parameters in which the scores are linear."""
        return [*self.bilinear.parameters(), self.distance]


class SoftHeadLayer(nn.Module):
    """Adds head and dependent messages to each word's state, weighted by first-pass arc probabilities.

    This lets the following blocks model agreement.
    """

    def __init__(self, config: ParserConfig) -> None:
        super().__init__()
        self.size = config.arc
        self.norm = nn.LayerNorm(config.width)
        self.arcs = BiaffineArcScorer(config.width, config.arc)
        self.messages = nn.Linear(config.width, 2 * config.arc)
        self.merge = nn.Linear(2 * config.arc, config.width)

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:  # [T, B, W]
        states = self.norm(x).transpose(0, 1)  # [B, T, W]
        scores = self.arcs(states, lengths)
        mask = torch.arange(x.size(0), device=x.device)[None] < lengths[:, None]
        arc_probabilities = scores.softmax(2) * mask[:, :, None].float()
        messages = self.messages(states)
        from_head = arc_probabilities @ messages[:, :, : self.size]
        from_dependents = torch.tanh(
            0.5 * (arc_probabilities.transpose(1, 2) @ messages[:, :, self.size :])
        )
        return x + self.merge(torch.cat([from_head, from_dependents], 2)).transpose(0, 1), scores


class BiLstmEncoder(nn.Module):
    def __init__(self, config: ParserConfig, tags: list[str]) -> None:
        super().__init__()
        self.lexical_feature_count, self.label = features.LEXICAL_FEATURE_COUNT, config.label
        self.table = nn.EmbeddingBag(features.EMBEDDING_ROW_COUNT, config.embedding, mode="sum")
        self.words = nn.Linear(2 * config.embedding + features.PRIOR_COUNT, config.width)
        self.sources = nn.Parameter(torch.zeros(len(Source), config.width))
        self.dropout = SentenceDropout(config.dropout)
        self.first = nn.ModuleList(ResidualBlock(config) for _ in range(config.layers))
        self.guess = SoftHeadLayer(config)
        self.second = nn.ModuleList(ResidualBlock(config) for _ in range(config.second_layers))
        self.norm = nn.LayerNorm(config.width)
        self.arcs = BiaffineArcScorer(config.width, config.arc)
        self.roles = nn.Linear(config.width, 2 * config.label)
        self.tag_hidden = nn.Linear(config.width, config.label)
        self.tag_values, self.tags = create_tag_layers(config.label, tags)
        self.table.weight.data.normal_(std=0.1)

    def forward(
        self, rows: Tensor, priors: Tensor, lengths: Tensor, source: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Encode rows [T, B, FEATURE_COUNT], priors [T, B, PRIOR_COUNT], lengths [B] and source [B].

        Returns:
            Arc scores [B, T, T], tag scores [B, T, tags], dependent and head states [B, T, label],
            and first-pass arc scores [B, T, T].
        """
        flat_rows = rows.flatten(0, 1)
        bags = [
            self.table(flat_rows[:, : self.lexical_feature_count]),
            self.table(flat_rows[:, self.lexical_feature_count :]),
        ]
        embeddings = self.dropout(torch.cat(bags, 1).reshape(rows.size(0), rows.size(1), -1))
        x = self.words(torch.cat([embeddings, priors], 2)) + self.sources[source]  # [T, B, W]
        for block in self.first:
            x = block(x, lengths)
        x, first_pass_arcs = self.guess(x, lengths)
        for block in self.second:
            x = block(x, lengths)
        x = self.dropout(self.norm(x)).transpose(0, 1)  # [B, T, W]
        tags = self.tags(self.tag_values(torch.relu(self.tag_hidden(x))))
        roles = self.roles(x)
        return (
            self.arcs(x, lengths),
            tags,
            roles[:, :, : self.label],
            roles[:, :, self.label :],
            first_pass_arcs,
        )


class RelationClassifier(nn.Module):
    """Scores the relations between a word and its selected head."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.relations = nn.Linear(size, len(tagset.RELATIONS))

    def forward(self, dependent: Tensor, head: Tensor) -> Tensor:  # [words, label] each
        scores: Tensor = self.relations(torch.relu(dependent + head))
        return scores


class BaseParserNetwork(nn.Module):
    """An encoder of any architecture, with a relation classifier.

    The encoder returns arc scores, tag scores, dependent states, head states and any number of
    auxiliary arc scores. Its attribute `label` is the size of the states.
    """

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.labeller = RelationClassifier(encoder.label)

    def score_relations(self, dependent: Tensor, head: Tensor, head_indices: Tensor) -> Tensor:
        """Score the relations between each word and its head in `head_indices`."""
        # dependent and head [B, T, label], head_indices [B, T] -> [B, T, relations]
        sentence_indices = torch.arange(len(head_indices), device=head_indices.device)[:, None]
        scores: Tensor = self.labeller(dependent, head[sentence_indices, head_indices])
        return scores


class ParserNetwork(BaseParserNetwork):
    def __init__(self, config: ParserConfig, tags: list[str]) -> None:
        super().__init__(BiLstmEncoder(config, tags))
        self.config = config
