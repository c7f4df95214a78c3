"""The lemmatizer's loss: a softmax over a form's candidates and "none of these"."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from deltos_training.tasks.lemmatizer.examples import Examples

_BATCH_QUERY_COUNT = 512
_MAX_REPEATS = 40


class LemmatizerTask:
    def __init__(self, network: nn.Module, examples: Examples, dev: Examples) -> None:
        self.network, self._examples, self._dev = network, examples, dev

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        # Repeat frequent queries sublinearly, so that rare ones still affect the loss.
        weight = self._examples.weight
        repeats = np.minimum(np.sqrt(weight).astype(int), _MAX_REPEATS)
        order = rng.permutation(np.repeat(np.arange(len(weight)), repeats))
        starts = np.cumsum(self._examples.candidate_count) - self._examples.candidate_count
        for offset in range(0, len(order), _BATCH_QUERY_COUNT):
            query_indices = order[offset : offset + _BATCH_QUERY_COUNT]
            scores, targets = self._score_candidates(self._examples, starts, query_indices, device)
            weights = torch.tensor(
                np.minimum(weight / repeats, 10)[query_indices], dtype=torch.float32, device=device
            )
            yield (
                (nn.functional.cross_entropy(scores, targets, reduction="none") * weights).mean(),
                len(query_indices),
            )

    def validate(self, device: torch.device) -> dict[str, float]:
        dev = self._dev
        if not len(dev.candidate_count):
            return {}
        scores, targets = self._score_candidates(
            dev,
            np.cumsum(dev.candidate_count) - dev.candidate_count,
            np.arange(len(dev.candidate_count)),
            device,
        )
        is_correct = (scores[:, 1:].argmax(1) + 1 == targets).cpu().numpy()
        return {
            "accuracy on ambiguous forms": 100 * float(np.average(is_correct, weights=dev.weight))
        }

    def _score_candidates(
        self,
        examples: Examples,
        starts: np.ndarray,
        query_indices: np.ndarray,
        device: torch.device,
    ) -> tuple[Tensor, Tensor]:
        """Return the scores [queries, 1 + candidates] and target columns. Column 0 is "none"."""
        row, position = np.nonzero(
            np.arange(examples.candidate_count[query_indices].max())
            < examples.candidate_count[query_indices, None]
        )
        candidate_indices = starts[query_indices][row] + position
        inputs = (
            torch.from_numpy(column[candidate_indices]).to(device)
            for column in (examples.rows, examples.dense_features)
        )
        scores = torch.full((len(query_indices), int(position.max()) + 2), -1e4, device=device)
        scores[:, 0] = 0
        scores[row, position + 1] = self.network(*inputs)[:, 0].float()
        targets = np.zeros(len(query_indices), np.int64)
        is_correct = examples.is_correct[candidate_indices]
        targets[row[is_correct]] = position[is_correct] + 1
        return scores, torch.from_numpy(targets).to(device)
