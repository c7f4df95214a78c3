"""The attributor's training batches, loss and validation."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from deltos_services.attributor import ensemble, features
from deltos_services.attributor.engine import KINDS
from deltos_services.attributor.retrieval_index import FeatureBag, RetrievalIndex
from deltos_services.documentary.date_bins import YEARS_PER_DECADE
from deltos_services.inference.lexicon import Indices
from deltos_training.data.documentary import targets
from deltos_training.data.documentary.record import Item
from deltos_training.evaluation import documentary_metrics
from deltos_training.tasks.attributor.network import AttributorNetwork

_BATCH_SIZE = 384
_MAX_FEATURE_DROPOUT = 0.9
_CROP_PROBABILITY = 0.4
_DATE_MARGIN_YEARS = 3
_INSCRIPTION_REPEATS = 2
_MAX_TEXT_LENGTH = 3000


class AttributorTask:
    def __init__(
        self,
        network: AttributorNetwork,
        index: RetrievalIndex,
        text_features: Sequence[features.Features],
        dev: Sequence[Item],
    ) -> None:
        """`text_features` covers the indexed texts, followed by the literary passages."""
        self.network, self._index, self._dev = network, index, dev
        self._bags = [
            self._get_embedding_rows(index.make_bag(occurrences)) for occurrences in text_features
        ]
        padding = (0, len(text_features) - len(index.ids))
        self._decade_targets = torch.from_numpy(
            np.pad(
                targets.compute_decade_targets(index.years, _DATE_MARGIN_YEARS), (padding, (0, 0))
            )
        )
        self._place = np.pad(index.place, padding, constant_values=-1)
        self._kind = np.pad(index.kind, padding, constant_values=len(KINDS))
        self._dev_bags = [
            torch.from_numpy(
                self._get_embedding_rows(index.make_bag(features.extract_features(item["text"])))[0]
            )
            for item in dev
        ]

    def _get_embedding_rows(self, bag: FeatureBag) -> tuple[Indices, Indices]:
        """Return the distinct embedding rows of `bag`, and the offset of each one's first occurrence."""
        rows, first = np.unique(self._index.rows[bag.feature_id], return_index=True)
        return rows[rows > 0].astype(np.int64), bag.start[first][rows > 0]

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        repeats = np.where(self._kind == KINDS.index("inscription"), _INSCRIPTION_REPEATS, 1)
        order = rng.permutation(np.repeat(np.arange(len(self._bags)), repeats))
        for text_indices in np.array_split(order, max(len(order) // _BATCH_SIZE, 1)):
            decade_logits, place_logits, kind_logits = self.network.heads(
                self.network.embed_bags(
                    [self._augment_bag(text_index, rng) for text_index in text_indices]
                )
            )
            place, kind = (
                torch.from_numpy(column[text_indices].astype(np.int64)).to(device)
                for column in (self._place, self._kind)
            )
            loss = cross_entropy(
                decade_logits, self._decade_targets[text_indices].to(device), reduction="sum"
            )
            loss += cross_entropy(place_logits, place, ignore_index=-1, reduction="sum")
            yield (
                loss / len(text_indices) + 0.2 * cross_entropy(kind_logits, kind),
                len(text_indices),
            )

    def _augment_bag(self, text_index: int, rng: np.random.Generator) -> Tensor:
        """Apply feature dropout to a text's bag, and sometimes crop it to a random window."""
        rows, start = self._bags[text_index]
        mask = rng.random(len(rows)) > _MAX_FEATURE_DROPOUT * rng.random()
        end = start.max(initial=0)
        if end > _MAX_TEXT_LENGTH or rng.random() < _CROP_PROBABILITY:
            length = rng.integers(50, _MAX_TEXT_LENGTH if end > _MAX_TEXT_LENGTH else 600)
            mask &= np.abs(start - rng.integers(end + 1)) < length / 2
        return torch.from_numpy(rows[mask])

    def embed_dev_texts(self) -> Tensor:
        return self.network.embed_bags(self._dev_bags)

    def validate(self, device: torch.device) -> dict[str, float]:
        decade_logits, place_logits, _ = (
            scores.float().cpu().numpy() for scores in self.network.heads(self.embed_dev_texts())
        )
        years = [
            ensemble.get_median_and_interval(np.repeat(row, YEARS_PER_DECADE) / YEARS_PER_DECADE)[0]
            for row in ensemble.softmax(decade_logits)
        ]
        scores: dict[str, float] = {}
        for kind in sorted({item["kind"] for item in self._dev}):
            indices = [i for i, item in enumerate(self._dev) if item["kind"] == kind]
            items = [self._dev[i] for i in indices]
            metrics = documentary_metrics.compute_date_errors(items, [years[i] for i in indices])
            metrics |= documentary_metrics.compute_place_accuracy(
                items, [[self._index.findspots[place_logits[i].argmax()].name] for i in indices]
            )
            scores |= {
                f"{kind} {name}": metrics[name]
                for name in ("years", "place top-1")
                if name in metrics
            }
        return scores
