"""The parser's training task: sampling of sources, batching, loss and validation."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from deltos_core.document import Sentence, Token
from deltos_services.inference.lexicon import Indices
from deltos_services.inference.padding import bucket_by_length
from deltos_training.data.corpus import Corpus
from deltos_training.data.sources import Source
from deltos_training.tasks.parser import batches
from deltos_training.tasks.parser.augmentation import SentenceAugmenter
from deltos_training.tasks.parser.network import BaseParserNetwork
from deltos_training.trainer.data_loader import BatchLoader

MAX_LENGTH = 160
# Each step sums several length buckets, so that it has both short and long sentences.
_BUCKETS_PER_STEP = 3
_AUXILIARY_LOSS_WEIGHT = 0.4
# The fraction of gold tokens (second list) as a function of training progress (first list).
_GOLD_FRACTION_SCHEDULE = ([0, 0.6, 0.9, 1], [0.15, 0.2, 0.45, 0.7])
# A longer checkpoint interval takes several samples, so that it can span several treebank epochs.
_SAMPLE_TOKENS = 400_000


class BatchSpec(NamedTuple):
    sentences: Indices
    omissions: Indices
    rng: np.random.Generator


class ParserTask:
    needs_trees = True
    """Whether to skip the automatically annotated sentences that have no tree."""

    def __init__(
        self,
        network: BaseParserNetwork,
        corpus: Corpus,
        collator: batches.Collator,
        dev: list[Sentence],
        *,
        step_tokens: int = 4500,
        checkpoint_tokens: int = _SAMPLE_TOKENS,
        initial_mix_progress: float = 0,
        max_validation_sentences: int | None = None,
    ) -> None:
        """Create the task.

        Args:
            network: The network to train.
            corpus: The training sentences.
            collator: Converts sentences to batches.
            dev: The dev sentences.
            step_tokens: The approximate number of tokens per optimizer step.
            checkpoint_tokens: The maximum number of tokens per checkpoint interval.
            initial_mix_progress: The progress, from 0 to 1, at which the gold fraction's schedule
                starts.
            max_validation_sentences: A limit for validation and calibration. None uses all.
        """
        self.network, self.dev, self._validation_set = network, dev, dev[:max_validation_sentences]
        self._corpus, self._step_tokens = corpus, step_tokens
        self._initial_mix_progress = initial_mix_progress
        self._collator, self._checkpoint_tokens = collator, checkpoint_tokens
        self._augmenter, self._loader = SentenceAugmenter(corpus), BatchLoader(self._build_batch)
        has_tree = np.add.reduceat(corpus.head >= 0, corpus.start) > 0
        is_gold, is_usable = corpus.source != Source.CORPUS, corpus.length <= MAX_LENGTH
        self._gold_indices = np.flatnonzero(is_usable & is_gold)
        self._silver_indices = np.flatnonzero(
            is_usable & ~is_gold & (has_tree | (not self.needs_trees))
        )

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        mix_progress = progress + (1 - progress) * self._initial_mix_progress
        gold_fraction = float(np.interp(mix_progress, *_GOLD_FRACTION_SCHEDULE))
        samples = [
            *self._sample_sentences(self._gold_indices, gold_fraction, rng),
            *self._sample_sentences(self._silver_indices, 1 - gold_fraction, rng),
        ]
        sentence_indices = rng.permutation(np.concatenate(samples))
        omissions, lengths = self._augmenter.sample_omissions(sentence_indices, rng)
        buckets = bucket_by_length(lengths, self._step_tokens // _BUCKETS_PER_STEP)
        rng.shuffle(buckets)
        specs = [
            BatchSpec(sentence_indices[bucket], omissions[bucket], batch_rng)
            for bucket, batch_rng in zip(buckets, rng.spawn(len(buckets)), strict=True)
        ]
        loaded_batches = self._loader(specs, device)
        while step_batches := list(islice(loaded_batches, _BUCKETS_PER_STEP)):
            token_count = sum(count for _, count in step_batches)
            losses = [self.compute_loss(batch.to(device)) for batch, _ in step_batches]
            yield torch.stack(losses).sum() / token_count, token_count

    def _sample_sentences(
        self, sentence_indices: Indices, fraction: float, rng: np.random.Generator
    ) -> Iterator[Indices]:
        sample_count = max(self._checkpoint_tokens // _SAMPLE_TOKENS, 1)
        for _ in range(sample_count):
            shuffled = rng.permutation(sentence_indices)
            cumulative_tokens = np.cumsum(self._corpus.length[shuffled], dtype=np.intp)
            yield shuffled[cumulative_tokens <= fraction * self._checkpoint_tokens / sample_count]

    def _build_batch(self, spec: BatchSpec) -> tuple[batches.Batch, int]:
        pairs = zip(spec.sentences.tolist(), spec.omissions.tolist(), strict=True)
        sentences = [self._augmenter.augment_tokens(*pair, spec.rng) for pair in pairs]
        sources = self._corpus.source[spec.sentences].tolist()
        return self.collate_batch(sentences, sources, spec.rng), sum(map(len, sentences))

    def collate_batch(
        self, sentences: list[list[Token]], sources: list[int], rng: np.random.Generator
    ) -> batches.Batch:
        return self._collator(sentences, sources, rng)

    def compute_loss(self, batch: batches.Batch) -> Tensor:
        """Return the loss, summed over the words of `batch`."""
        arcs, tags, dependent, head, *auxiliary_arcs = self.network.encoder(*batch.inputs)
        head_indices = batch.head.argmax(2) if batch.head.ndim > 2 else batch.head.clamp(min=0)
        relations = self.network.score_relations(dependent, head, head_indices)

        def sum_cross_entropy(scores: Tensor, targets: Tensor) -> Tensor:
            return cross_entropy(scores.flatten(0, 1), targets.flatten(0, 1), reduction="sum")

        arc_loss = sum_cross_entropy(arcs, batch.head) + _AUXILIARY_LOSS_WEIGHT * sum(
            sum_cross_entropy(scores, batch.head) for scores in auxiliary_arcs
        )
        return (
            arc_loss
            + sum_cross_entropy(relations, batch.relation)
            + sum_cross_entropy(tags, batch.tag)
        )

    @cached_property
    def dev_batches(self) -> list[batches.Batch]:
        return [
            self._collator(
                [self._validation_set[i].tokens for i in bucket],
                [Source.TREEBANK] * len(bucket),
                None,
            )
            for bucket in bucket_by_length(
                [len(sentence) for sentence in self._validation_set], 2000
            )
        ]

    def validate(self, device: torch.device) -> dict[str, float]:
        """Return XPOS, UAS and LAS with greedy heads, which need not form a tree."""
        correct_counts, token_count = torch.zeros(3), sum(map(len, self._validation_set))
        for batch in self.dev_batches:
            arcs, tags, dependent, head, *_ = self.network.encoder(*batch.to(device).inputs)
            is_head_correct = arcs.argmax(2).cpu() == batch.head
            is_relation_correct = (
                self.network.score_relations(dependent, head, arcs.argmax(2)).argmax(2).cpu()
                == batch.relation
            )
            correct_counts += torch.stack(
                [
                    tags.argmax(2).cpu() == batch.tag,
                    is_head_correct,
                    is_head_correct & is_relation_correct,
                ]
            ).sum((1, 2))
        return dict(
            zip(("XPOS", "UAS", "LAS"), (100 * correct_counts / token_count).tolist(), strict=True)
        )
