"""Knowledge distillation from a larger parser (Hinton et al. 2015)."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from deltos_training.data.sources import Source
from deltos_training.tasks.parser.batches import IGNORE_INDEX, Batch
from deltos_training.tasks.parser.network import ParserNetwork, make_head_mask
from deltos_training.tasks.parser.task import ParserTask
from deltos_training.trainer.layers import SentenceDropout

_GOLD_TARGET_WEIGHT = 0.5


class DistillationTask(ParserTask):
    """The teacher's distribution replaces automatic targets, and is interpolated with gold ones."""

    needs_trees = False

    def __init__(self, teacher: ParserNetwork, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Training mode skips sequence packing, which is faster. Dropout is disabled separately.
        self._teacher = teacher.train()
        for layer in teacher.modules():
            if isinstance(layer, SentenceDropout):
                layer.eval()

    def compute_loss(self, batch: Batch) -> Tensor:
        return super().compute_loss(self.add_teacher_targets(batch))

    @torch.no_grad()
    def add_teacher_targets(self, batch: Batch) -> Batch:
        """Return `batch` with soft targets, and with Source.CORPUS replaced by Source.TREEBANK."""
        *word_features, lengths, source = batch.inputs
        if next(self._teacher.parameters()).device != source.device:
            self._teacher.to(source.device)
        is_automatic = source == Source.CORPUS
        inputs = (*word_features, lengths, source.masked_fill(is_automatic, Source.TREEBANK))
        mask = make_head_mask(lengths, batch.head.size(1)).transpose(1, 2) == 0  # [B, T, 1]

        def interpolate_targets(scores: Tensor, targets: Tensor) -> Tensor:
            is_gold = (targets != IGNORE_INDEX) & ~is_automatic[:, None]
            gold_distribution = one_hot(targets.clamp(min=0), scores.size(2)).float()
            predicted_distribution = scores.float().softmax(2)
            return (
                predicted_distribution.lerp(
                    gold_distribution, _GOLD_TARGET_WEIGHT * is_gold[:, :, None]
                )
                * mask
            )

        arcs, tags, dependent, head, _ = self._teacher.encoder(*inputs)
        heads = interpolate_targets(arcs, batch.head)
        relations = self._teacher.score_relations(dependent, head, heads.argmax(2))
        return Batch(
            inputs,
            interpolate_targets(tags, batch.tag),
            heads,
            interpolate_targets(relations, batch.relation),
        )
