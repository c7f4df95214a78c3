"""A character language model over count features (after Neubig and Dyer 2016), per direction.

The counts memorize names and formulae, which a small network could not. The network learns
grammar, and a weight for each count channel. T is time, B the batch size, S the symbols.
"""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from deltos_services.restorer import cache_lm, contexts, ngrams
from deltos_training.trainer.layers import StatefulLSTM

CHANNEL_COUNT = ngrams.CHANNEL_COUNT + cache_lm.CHANNEL_COUNT


class RestorerConfig(BaseModel, frozen=True):
    embedding: int
    hidden: int
    head: int
    judge: int = 16
    dropout: float = 0.0


# Config fields are manifest keys, and module attribute names are stored tensor names.
class CharLmNetwork(nn.Module):
    def __init__(self, config: RestorerConfig) -> None:
        super().__init__()
        symbols = contexts.SYMBOL_ROWS
        self.table = nn.EmbeddingBag(contexts.EMBEDDING_ROWS, config.embedding, mode="sum")
        self.table.weight.data.normal_(std=0.03)
        self.table.weight.data[:symbols].normal_(std=0.7)
        self.context = StatefulLSTM(config.embedding, config.hidden)
        self.dropout = nn.Dropout(config.dropout)
        self.from_context = nn.Linear(config.hidden, config.head)
        self.from_counts = nn.Linear(2 * CHANNEL_COUNT + symbols, config.head)
        self.symbols = nn.Linear(config.head, symbols)
        self.trust = nn.Linear(config.head, CHANNEL_COUNT)
        self.trust.bias.data.fill_(0.1)
        # An MLP scores each symbol's counts. The context generates its biases and output weights.
        self.judge = nn.Linear(2 * CHANNEL_COUNT, config.judge)
        self.judge_bias = nn.Linear(config.head, config.judge)
        self.judge_weight = nn.Linear(config.head, config.judge)

    def forward(
        self, rows: Tensor, counts: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """rows [T, B, 5], and counts [N, B, S, CHANNEL_COUNT] for the last N steps -> log p [N, B, S]"""
        x = self.table(rows.flatten(0, 1)).reshape(rows.size(0), rows.size(1), -1)
        x, hidden, cell = self.context(self.dropout(x), hidden, cell)
        x = x[torch.arange(counts.size(0), device=x.device) + (rows.size(0) - counts.size(0))]
        total = counts.sum(2, keepdim=True)
        fractions, log_counts = counts / (total + 0.5), torch.log(counts + 1)
        summary = [torch.log(total[:, :, 0] + 1) / 6, fractions.amax(2), fractions.sum(3) / 4]
        x = torch.relu(self.from_context(self.dropout(x)) + self.from_counts(torch.cat(summary, 2)))
        count_hidden = (
            self.judge(torch.cat([fractions.sqrt(), log_counts / 6], 3))
            + self.judge_bias(x)[:, :, None]
        )
        scores = (
            log_counts @ self.trust(x)[:, :, :, None]
            + torch.relu(count_hidden) @ self.judge_weight(x)[:, :, :, None]
        )
        return (self.symbols(x) + scores[:, :, :, 0]).float().log_softmax(2), hidden, cell


class RestorerNetwork(nn.Module):
    def __init__(self, config: RestorerConfig) -> None:
        super().__init__()
        self.config = config
        self.readers = nn.ModuleList([CharLmNetwork(config), CharLmNetwork(config)])
        """Forward, then backward."""
