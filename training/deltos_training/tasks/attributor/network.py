"""A bag of features under one hidden layer (after Joulin et al. 2017), with Ithaca's two heads."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from deltos_services.attributor.engine import KINDS
from deltos_services.documentary.date_bins import DECADE_COUNT


class AttributorConfig(BaseModel, frozen=True):
    rows: int
    places: int
    embedding: int = 96
    hidden: int = 512


# Module attribute names are stored tensor names.
class FeatureEmbedding(nn.Module):
    def __init__(self, config: AttributorConfig) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(config.rows, config.embedding, mode="sum")
        self.table.weight.data.normal_(std=0.02)

    def forward(self, rows: Tensor) -> Tensor:  # [features, 1] -> [features, embedding]
        vectors: Tensor = self.table(rows)
        return vectors


class AttributorHeads(nn.Module):
    def __init__(self, config: AttributorConfig) -> None:
        super().__init__()
        self.hidden = nn.Linear(config.embedding, config.hidden)
        self.dropout = nn.Dropout(0.2)
        self.decades = nn.Linear(config.hidden, DECADE_COUNT)
        self.places = nn.Linear(config.hidden, config.places)
        self.kinds = nn.Linear(config.hidden, len(KINDS) + 1)  # The last is literature.

    def forward(self, vector: Tensor) -> tuple[Tensor, Tensor, Tensor]:  # [texts, embedding]
        x = self.dropout(torch.relu(self.hidden(vector)))
        return self.decades(x), self.places(x), self.kinds(x)


class AttributorNetwork(nn.Module):
    def __init__(self, config: AttributorConfig) -> None:
        super().__init__()
        self.config, self.table, self.heads = (
            config,
            FeatureEmbedding(config),
            AttributorHeads(config),
        )

    def embed_bags(self, bags: list[Tensor]) -> Tensor:
        """Sum each bag's embeddings, scaled by 1 / sqrt(size + 1) as in the engine."""
        device = self.table.table.weight.device
        sizes = torch.tensor([len(bag) for bag in bags], device=device)
        sums: Tensor = self.table.table(torch.cat(bags).to(device), sizes.cumsum(0) - sizes)
        return sums / (sizes[:, None] + 1).sqrt()
