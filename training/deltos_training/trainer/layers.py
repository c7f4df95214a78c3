"""Layers that the networks share. `export.quantization` has their int8 counterparts.

T is the sequence length, B the batch size, W the input size and H the hidden size.
The attributes `lstm` and `rows` are stored tensor names.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class BiLSTM(nn.Module):
    """One bidirectional LSTM layer over padded, time-major sequences."""

    def __init__(self, input_size: int, hidden_size: int, *, always_pack: bool = False) -> None:
        """Set `always_pack` if the lengths within a training batch differ widely."""
        super().__init__()
        self.always_pack = always_pack
        self.lstm = nn.LSTM(input_size, hidden_size, bidirectional=True)
        for name, parameter in self.lstm.named_parameters():
            if name.startswith("bias_ih"):
                parameter.data[hidden_size : 2 * hidden_size] = 1  # The forget gate's bias.

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # [T, B, W], [B] -> [T, B, 2 * H]
        if self.training and not self.always_pack:
            # Packing disables the fused CPU kernel, and length-bucketed batches have little padding.
            states: Tensor = self.lstm(x)[0]
            return states
        packed = pack_padded_sequence(x, lengths.cpu().long(), enforce_sorted=False)
        return pad_packed_sequence(self.lstm(packed)[0], total_length=x.size(0))[0]


class StatefulLSTM(nn.Module):
    """One unidirectional LSTM layer, whose hidden and cell states the caller passes in."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_size, hidden_size)
        bias = dict(self.lstm.named_parameters())["bias_ih_l0"]
        bias.data[hidden_size : 2 * hidden_size] = 1  # The forget gate's bias.

    def forward(self, x: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[T, B, W], [1, B, H], [1, B, H] -> [T, B, H], [1, B, H], [1, B, H]"""
        states, (hidden, cell) = self.lstm(x, (hidden, cell))
        return states, hidden, cell


class EmbeddingTable(nn.Module):
    """An embedding lookup, built on `nn.EmbeddingBag` so that export quantizes it."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.rows = nn.EmbeddingBag.from_pretrained(weight, freeze=False, mode="sum")

    def forward(self, ids: Tensor) -> Tensor:  # [T, B] -> [T, B, W], or batch-major likewise
        embeddings: Tensor = self.rows(ids.reshape(-1, 1))
        return embeddings.reshape(ids.size(0), ids.size(1), embeddings.size(1))


class SentenceDropout(nn.Module):
    """Variational dropout: one mask for all time steps of a sentence (Gal and Ghahramani 2016)."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:  # [T, B, W] -> [T, B, W]
        if not self.training:
            return x
        return x * torch.empty_like(x[:1]).bernoulli_(1 - self.rate) / (1 - self.rate)
