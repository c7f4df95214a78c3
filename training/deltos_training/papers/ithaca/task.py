"""Ithaca's four losses (Assael et al. 2022, Methods, "Training on epigraphic tasks")."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deltos_services.documentary.alphabet import LOST_CODE
from deltos_training.data.documentary import targets
from deltos_training.data.documentary.record import Record
from deltos_training.papers.ithaca import augmentation, inputs
from deltos_training.papers.ithaca.network import IthacaNetwork

_STEP_CHARACTERS = 4096
_CHECKPOINT_INTERVAL_STEPS = 100
_NO_LABEL = -1


class IthacaTask:
    def __init__(
        self,
        network: IthacaNetwork,
        input_encoder: inputs.InputEncoder,
        records: Sequence[Record],
        places: list[str],
    ) -> None:
        """The texts of `records` must be unaccented."""
        self.network, self._input_encoder, self._records = network, input_encoder, records
        place_ids: dict[str | None, int] = {place: index for index, place in enumerate(places)}
        self._place_targets = torch.tensor(
            [place_ids.get(record.place, _NO_LABEL) for record in records]
        )
        self._decade_targets = torch.from_numpy(
            targets.compute_decade_targets(targets.get_year_intervals(records))
        )
        self._loss_weights = {
            "restoration": 3,
            "region": 2 * network.config.attribution,
            "date": 1.25 * network.config.attribution,
            "next sentence": 0.01,
        }
        self._last_losses: dict[str, float] = {}

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        length = self.network.config.length
        batch_size = max(_STEP_CHARACTERS // length, 2)
        batches = rng.integers(len(self._records), size=(_CHECKPOINT_INTERVAL_STEPS, batch_size))
        for record_indices in batches:
            examples = [
                augmentation.augment_text(self._records[index].text, length - 1, rng)
                for index in record_indices
            ]
            losses = self._compute_losses(examples, record_indices, device)
            self._last_losses = {name: loss.item() for name, loss in losses.items()}
            weighted_losses = [self._loss_weights[name] * loss for name, loss in losses.items()]
            character_count = sum(len(example.target) for example in examples)
            yield torch.stack(weighted_losses).sum(), character_count

    def validate(self, device: torch.device) -> dict[str, float]:
        """Return the last batch's losses, because beam search on the dev set is too slow for the log."""
        return self._last_losses

    def _compute_losses(
        self,
        examples: list[augmentation.AugmentedText],
        record_indices: np.ndarray,
        device: torch.device,
    ) -> dict[str, Tensor]:
        character_ids, word_ids = (  # [B, T] each
            ids.to(device) for ids in self._input_encoder([example.masked for example in examples])
        )
        target_ids = self._input_encoder([example.target for example in examples])[0].to(device)
        is_masked = (character_ids == LOST_CODE) & (target_ids != LOST_CODE)
        order_targets = torch.full(target_ids.shape, float(_NO_LABEL))
        for row, example in enumerate(examples):
            labels = example.next_sentence_labels
            positions = [index + 1 for index in labels]  # The start symbol is at position 0.
            order_targets[row, positions] = torch.tensor([*map(float, labels.values())])
        order_targets = order_targets.to(device)
        is_full_stop = order_targets != _NO_LABEL
        place_targets = self._place_targets[record_indices].to(device)
        decade_targets = self._decade_targets[record_indices].to(device)

        character_logits, place_logits, decade_logits, order_logits = (
            logits.float() for logits in self.network(character_ids, word_ids)
        )
        restoration_loss = functional.cross_entropy(
            character_logits[is_masked], target_ids[is_masked], reduction="sum"
        )
        place_loss = functional.cross_entropy(
            place_logits,
            place_targets,
            ignore_index=_NO_LABEL,
            label_smoothing=0.1,
            reduction="sum",
        )
        date_loss = functional.kl_div(
            decade_logits.log_softmax(1), decade_targets, reduction="batchmean"
        )
        order_loss = functional.binary_cross_entropy_with_logits(
            order_logits[is_full_stop][:, 0], order_targets[is_full_stop], reduction="sum"
        )
        return {
            "restoration": restoration_loss / is_masked.sum().clamp(min=1),
            "region": place_loss / len(examples),
            "date": date_loss,
            "next sentence": order_loss / is_full_stop.sum().clamp(min=1),
        }
