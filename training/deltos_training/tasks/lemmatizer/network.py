"""The network that scores a candidate lemma."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from deltos_services.lemmatizer import candidates


class RankerConfig(BaseModel, frozen=True):
    """The network's hyperparameters. The field names are stored in the manifest's `training.shape`."""

    embedding: int = 8
    hidden: int = 96


class RankerNetwork(nn.Module):
    """The submodule names are stored tensor names, and `measures` is a stored ONNX input name."""

    def __init__(self, config: RankerConfig, dense_feature_count: int) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(candidates.EMBEDDING_ROW_COUNT, config.embedding, mode="sum")
        self.table.weight.data.normal_(std=0.01)
        self.spelling = nn.Sequential(nn.Dropout(0.2), nn.Linear(config.embedding, config.hidden))
        self.evidence = nn.Linear(dense_feature_count, config.hidden)
        self.score = nn.Sequential(
            nn.ReLU(),
            nn.Linear(config.hidden, config.hidden),
            nn.ReLU(),
            nn.Linear(config.hidden, 1),
        )

    def forward(self, rows: Tensor, measures: Tensor) -> Tensor:
        # rows [N, HASHED_FEATURE_COUNT], measures [N, features] -> [N, 1]
        if self.training:  # Feature dropout, so that the counts suffice for an unseen spelling.
            rows = rows * (torch.rand(rows.shape, device=rows.device) > 0.3)
        scores: Tensor = self.score(self.spelling(self.table(rows)) + self.evidence(measures))
        return scores
