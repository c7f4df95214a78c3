"""Ithaca's torso and task heads (Assael et al. 2022, Methods, "Ithaca architecture").

B is the batch size, T the sequence length, W the model width, N the block count, S the block size,
K the count of blocks that one block attends to, and D the size of an attention head.
The attribute names of submodules and parameters are stored tensor names.
"""

import math

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from deltos_services.documentary.alphabet import SYMBOLS
from deltos_services.documentary.date_bins import DECADE_COUNT

PADDING_ID = len(SYMBOLS)
_LOCAL_ATTENTION_GAIN = 1.5


class IthacaConfig(BaseModel, frozen=True):
    """Layer sizes. The field names are stored in the manifest."""

    length: int
    """The sequence length, including the start symbol."""
    block: int
    """The block size of the sparse attention."""
    random_blocks: int
    character: int
    word: int
    position: int
    """`character`, `word` and `position` are embedding sizes. Their sum is the model width."""
    layers: int
    heads: int
    attention: int
    """The total size of a layer's attention heads."""
    feedforward: int
    output: int
    """The input size of the task heads."""
    dropout: float
    attribution: float
    """The weight of the place and date losses, whose gradient noise dominates a small batch."""
    words: int = 0
    """The vocabulary size."""
    places: int = 0
    """The findspot count."""


CONFIGS = {
    "paper": IthacaConfig(
        length=768,
        block=64,
        random_blocks=3,
        character=256,
        word=256,
        position=256,
        layers=8,
        heads=4,
        attention=512,
        feedforward=2048,
        output=2048,
        dropout=0.1,
        attribution=1,
    ),
    "ours": IthacaConfig(
        length=128,
        block=16,
        random_blocks=1,
        character=64,
        word=32,
        position=32,
        layers=3,
        heads=4,
        attention=128,
        feedforward=384,
        output=128,
        dropout=0,
        attribution=0.03,
    ),
}


def _compute_sinusoids(config: IthacaConfig, positions: Tensor) -> Tensor:  # [T] -> [T, position]
    """Return positional encodings, with sines in the even dimensions and cosines in the odd ones."""
    dimensions = torch.arange(config.position)
    frequencies = config.length ** (dimensions // 2 * -2 / config.position)
    encodings: Tensor = torch.sin(positions[:, None] * frequencies + dimensions % 2 * math.pi / 2)
    return encodings


def _create_feedforward(input_size: int, hidden_size: int, output_size: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(input_size, hidden_size), nn.ReLU(), nn.Linear(hidden_size, output_size)
    )


class SparseAttention(nn.Module):
    """BigBird's block-sparse attention (Zaheer et al. 2020), whose cost is linear in T.

    The first block is global. Each other block attends to it, to its neighbours and to random blocks.
    """

    def __init__(self, config: IthacaConfig, width: int, seed: int) -> None:
        super().__init__()
        self.head_count, self.block_size = config.heads, config.block
        self.inputs = nn.Linear(width, 3 * config.attention)
        self.merge = nn.Linear(config.attention, width)
        self._initialize_local_attention(config)
        rng, block_count = np.random.default_rng(seed), config.length // config.block
        pattern = []
        for block in range(1, block_count):
            fixed_blocks = [0, *range(max(block - 1, 1), min(block + 2, block_count))]
            other_blocks = [index for index in range(block_count) if index not in fixed_blocks]
            random_blocks = rng.permutation(other_blocks).tolist()
            pattern.append((fixed_blocks + random_blocks)[: 4 + config.random_blocks])
        self.pattern = nn.Buffer(torch.tensor(pattern), persistent=False)  # [N - 1, K]

    @torch.no_grad()
    def _initialize_local_attention(self, config: IthacaConfig) -> None:
        """Bias the heads towards the offsets 1, -1, 2, -2, ..., which random weights learn slowly.

        Each query is the positional encoding, rotated by its head's offset.
        """
        weight = self.inputs.weight.unflatten(0, (3, config.heads, -1))  # [3, heads, D, W]
        queries, keys, _ = weight[..., -config.position :]  # [heads, D, position] each
        even = torch.arange(0, min(queries.size(1), config.position), 2)
        for head in range(config.heads):
            offset = (head // 2 + 1) * (-1) ** head
            encoding = _compute_sinusoids(config, torch.tensor([offset]))[0]
            sines, cosines = encoding[even], encoding[even + 1]
            rotation = ((0, 0, cosines), (0, 1, sines), (1, 0, -sines), (1, 1, cosines))
            for row, column, value in rotation:
                queries[head, even + row, even + column] += _LOCAL_ATTENTION_GAIN * value
                keys[head, even + row, even + column] += _LOCAL_ATTENTION_GAIN * (row == column)

    def forward(self, x: Tensor, padding_bias: Tensor) -> Tensor:  # [B, T, W], [B, T] -> [B, T, W]
        batch_size, length = x.size(0), x.size(1)
        qkv = self.inputs(x).reshape(batch_size, length, 3, self.head_count, -1)
        qkv = qkv.permute(2, 0, 3, 1, 4)  # [3, B, heads, T, D]
        query, key, value = qkv[0] * qkv.size(4) ** -0.5, qkv[1], qkv[2]

        scores = query[:, :, : self.block_size] @ key.transpose(2, 3)  # [B, heads, S, T]
        scores = scores + padding_bias[:, None, None]
        global_output = scores.softmax(3) @ value  # [B, heads, S, D]

        query = query[:, :, self.block_size :].unflatten(2, (-1, self.block_size))
        scores = query @ self._gather_blocks(key).transpose(3, 4)  # [B, heads, N - 1, S, K * S]
        scores = scores + self._gather_blocks(padding_bias[:, None, :, None]).transpose(3, 4)
        sparse_output = scores.softmax(4) @ self._gather_blocks(value)  # [B, heads, N - 1, S, D]

        x = torch.cat([global_output, sparse_output.flatten(2, 3)], 2)  # [B, heads, T, D]
        output: Tensor = self.merge(x.transpose(1, 2).flatten(2))
        return output

    def _gather_blocks(self, x: Tensor) -> Tensor:
        """Gather the blocks in `pattern`. [B, heads, T, D] -> [B, heads, N - 1, K * S, D]"""
        blocks: Tensor = x.unflatten(2, (-1, self.block_size))
        blocks = blocks.index_select(2, self.pattern.flatten())
        return blocks.reshape(x.size(0), x.size(1), self.pattern.size(0), -1, x.size(3))


class TransformerLayer(nn.Module):
    """One pre-norm layer of the torso."""

    def __init__(self, config: IthacaConfig, width: int, seed: int) -> None:
        super().__init__()
        self.attention_norm, self.feedforward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = SparseAttention(config, width, seed)
        self.feedforward = _create_feedforward(width, config.feedforward, width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, padding_bias: Tensor) -> Tensor:  # [B, T, W], [B, T] -> [B, T, W]
        x = x + self.dropout(self.attention(self.attention_norm(x), padding_bias))
        output: Tensor = x + self.dropout(self.feedforward(self.feedforward_norm(x)))
        return output


class IthacaNetwork(nn.Module):
    def __init__(self, config: IthacaConfig) -> None:
        super().__init__()
        self.config, self.padding_id = config, PADDING_ID
        width = config.character + config.word + config.position
        self.characters = nn.EmbeddingBag(PADDING_ID + 1, config.character, mode="sum")
        self.words = nn.EmbeddingBag(config.words, config.word, mode="sum")
        self.words.weight.data.normal_(std=0.1)
        # The positional embeddings are trainable, and initialized with sinusoids.
        self.positions = nn.Parameter(2 * _compute_sinusoids(config, torch.arange(config.length)))
        self.torso = nn.ModuleList(
            TransformerLayer(config, width, seed) for seed in range(config.layers)
        )
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, config.output))
        self.restoration = _create_feedforward(config.output, config.attention, len(SYMBOLS))
        self.region = _create_feedforward(config.output, config.attention, config.places)
        self.date = _create_feedforward(config.output, config.attention, DECADE_COUNT)
        self.next_sentence = _create_feedforward(config.output, config.attention // 4, 1)

    def forward(
        self,
        character_ids: Tensor,  # [B, T]
        word_ids: Tensor,  # [B, T]
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the logits of the four task heads."""
        batch_size, length = character_ids.size(0), character_ids.size(1)
        embeddings = [
            self.characters(character_ids.reshape(-1, 1)).reshape(batch_size, length, -1),
            self.words(word_ids.reshape(-1, 1)).reshape(batch_size, length, -1),
            self.positions.expand(batch_size, -1, -1),
        ]
        x = torch.cat(embeddings, 2)  # [B, T, W]
        padding_bias = (character_ids == self.padding_id).float() * -1e4  # [B, T]
        for layer in self.torso:
            x = layer(x, padding_bias)
        x = self.output(x)  # [B, T, output]
        return (
            self.restoration(x),  # [B, T, symbols]
            self.region(x[:, 0]),  # [B, places]
            self.date(x[:, 0]),  # [B, decades]
            self.next_sentence(x),  # [B, T, 1]
        )
