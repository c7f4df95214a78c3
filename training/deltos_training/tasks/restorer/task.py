"""The restorer's training batches, loss and validation, for both directions."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from deltos_services.documentary import alphabet
from deltos_services.restorer import cache_lm, contexts, ngrams
from deltos_training.data.documentary.prepared import PreparedDocuments
from deltos_training.tasks.restorer.counting import FOLD_COUNT, NgramCounter
from deltos_training.tasks.restorer.network import CHANNEL_COUNT, RestorerNetwork
from deltos_training.trainer.data_loader import BatchLoader

_SEQUENCE_LENGTH = 128
# Characters per batch and per checkpoint interval. On a GPU a large batch is as fast as a small one.
_CHARACTER_COUNTS = {
    "cpu": (32 * _SEQUENCE_LENGTH, 250_000),
    "cuda": (128 * _SEQUENCE_LENGTH, 6_000_000),
}
_MAX_TEXT_LENGTH = 1000
_CROP_PROBABILITY = 0.15  # Users paste parts of texts too.
_KIND_DROPOUT = 0.1
_MAX_DEV_TEXTS = 150


class _BatchSpec(NamedTuple):
    fold: int
    texts: list[alphabet.Codes]
    kinds: list[int]


class _SparseBatch(NamedTuple):
    """A batch with sparse counts: groups of four zero counts, which are most of it, are omitted."""

    inputs: Tensor
    nonzero_indices: Tensor
    counts: Tensor
    targets: Tensor

    @classmethod
    def from_dense(cls, inputs: Tensor, counts: Tensor, targets: Tensor) -> Self:
        groups = counts.numpy().reshape(-1, 4)
        nonzero_indices = np.flatnonzero((groups != 0).view(np.uint32) != 0).astype(np.int32)
        values = groups.take(nonzero_indices, 0)
        return cls(inputs, torch.from_numpy(nonzero_indices), torch.from_numpy(values), targets)

    def to(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        inputs, nonzero_indices, values, targets = (
            tensor.to(device, non_blocking=True) for tensor in self
        )
        counts = torch.zeros(*targets.shape, contexts.SYMBOL_ROWS, CHANNEL_COUNT, device=device)
        counts.view(-1, 4).index_copy_(0, nonzero_indices.long(), values)
        return inputs, counts, targets


class SymbolStream:
    """Texts concatenated in one direction, and split into rows of `steps` symbols."""

    def __init__(
        self, texts: Sequence[alphabet.Codes], kinds: Sequence[int], index: ngrams.NgramIndex
    ) -> None:
        edge = np.array([alphabet.EDGE_CODE], np.uint8)
        self._codes = np.concatenate([*(part for text in texts for part in (edge, text)), edge])
        lengths = [len(text) + 1 for text in texts]
        self._text_ids = np.repeat(np.arange(len(texts), dtype=np.uint64), lengths)
        self._kind, self._ngram_index = np.repeat(kinds, lengths), index
        self._contexts = contexts.compute_contexts(
            self._codes[None, :-1], sum(lengths)
        ).select_positions((slice(None), 0))
        self._cache_model = cache_lm.CacheLanguageModel(self._codes, self._text_ids)
        self.steps = min(_SEQUENCE_LENGTH, sum(lengths))
        self.rows = sum(lengths) // self.steps

    def make_batch(self, rows: NDArray[np.intp]) -> tuple[Tensor, Tensor, Tensor]:
        """Return the embedding rows, the counts and the target symbols of `rows`."""
        positions = np.arange(self.steps)[:, None] + rows * self.steps
        batch_contexts, targets = (
            self._contexts.select_positions(positions.ravel()),
            self._codes[positions + 1].astype(np.int64),
        )
        counts = np.zeros((positions.size, contexts.SYMBOL_ROWS, CHANNEL_COUNT), np.float32)
        self._ngram_index.fill_counts(batch_contexts, counts)
        self._cache_model.fill_counts(
            batch_contexts, counts[:, :, ngrams.CHANNEL_COUNT :], self._text_ids[positions.ravel()]
        )
        # Leave each position's target out of its cache counts.
        counts[np.arange(positions.size), targets.ravel(), ngrams.CHANNEL_COUNT :] -= 1
        inputs = batch_contexts.get_embedding_rows(self._kind[positions.ravel()]).reshape(
            *positions.shape, -1
        )
        shaped = counts.reshape(*positions.shape, *counts.shape[1:])
        return torch.from_numpy(inputs), torch.from_numpy(shaped), torch.from_numpy(targets)


class RestorerTask:
    def __init__(
        self, network: RestorerNetwork, data: PreparedDocuments, source_weights: Sequence[float]
    ) -> None:
        """`source_weights` are the relative epoch counts of inscriptions, papyri and literature."""
        self.network = network
        texts = [*(record.text for record in data.records), *data.literature]
        kinds = [*(record.kind for record in data.records), *["literature"] * len(data.literature)]
        self._kind = np.array([contexts.KINDS.index(kind) for kind in kinds])
        self._texts = [alphabet.encode(alphabet.collapse_losses(text)) for text in texts]
        lengths = np.array([len(text) for text in self._texts])
        # A text is sampled in proportion to the square root of its length.
        self._repeats = np.sqrt(lengths / _MAX_TEXT_LENGTH).round().astype(int).clip(min=1)
        self._length = lengths.clip(max=_MAX_TEXT_LENGTH)
        sizes = (
            np.bincount(self._kind, self._length * self._repeats, len(source_weights))
            * source_weights
        )
        self._source_fractions = sizes / sizes.sum()
        self.ngram_counter = NgramCounter(texts, self._kind)
        letters = self.ngram_counter.build_tables().letters
        self._tries = [ngrams.Trie(letters, backward=backward) for backward in (False, True)]
        self._get_indexes = cache(self._build_indexes)
        self._dev, self._loader = data.gaps, BatchLoader(self._make_batches)

    def _build_indexes(self, without_fold: int | None) -> list[ngrams.NgramIndex]:
        tables = self.ngram_counter.build_tables(without_fold)
        return [ngrams.NgramIndex(tables, trie) for trie in self._tries]

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        folds = np.unique(self.ngram_counter.fold[:FOLD_COUNT]).tolist()
        batch_characters, total_characters = _CHARACTER_COUNTS[device.type]
        specs = [
            spec
            for fold in folds
            for spec in self._iter_batch_specs(
                fold, batch_characters, total_characters // FOLD_COUNT, rng
            )
        ]
        rng.shuffle(specs)
        for fold in folds:
            self._get_indexes(fold)  # Built once, before the loader's workers start.
        for batches in self._loader(specs, device):
            losses = [
                self._compute_loss(direction, *sparse_batch.to(device))
                for direction, sparse_batch in enumerate(batches)
            ]
            yield (
                (losses[0] + losses[1]) / 2,
                sum(sparse_batch.targets.numel() for sparse_batch in batches),
            )

    def _iter_batch_specs(
        self, fold: int, batch_characters: int, total_characters: int, rng: np.random.Generator
    ) -> Iterator[_BatchSpec]:
        """Yield batch specifications for about `total_characters` of `fold`."""
        text_indices = rng.permutation(
            [
                text
                for kind in range(ngrams.SOURCE_COUNT)
                for text in self._sample_texts(fold, kind, total_characters, rng)
            ]
        )
        hides_kind = rng.random(len(text_indices)) < _KIND_DROPOUT
        kinds = np.where(hides_kind, contexts.KINDS.index(None), self._kind[text_indices])
        texts = [_crop_text(self._texts[text], rng) for text in text_indices]
        batch_count = min(max(sum(map(len, texts)) // batch_characters, 1), len(texts))
        for part in np.array_split(np.arange(len(texts)), batch_count):
            yield _BatchSpec(fold, [texts[i] for i in part], kinds[part].tolist())

    def _sample_texts(
        self, fold: int, kind: int, total_characters: int, rng: np.random.Generator
    ) -> list[int]:
        pool = np.flatnonzero((self.ngram_counter.fold == fold) & (self._kind == kind))
        shuffled = rng.permutation(np.repeat(pool, self._repeats[pool]))
        offsets = np.cumsum(self._length[shuffled]) - self._length[shuffled]
        sampled: list[int] = shuffled[
            offsets < self._source_fractions[kind] * total_characters
        ].tolist()
        return sampled

    def _make_batches(self, spec: _BatchSpec) -> list[_SparseBatch]:
        streams = (
            SymbolStream([text[::step] for text in spec.texts], spec.kinds, index)
            for index, step in zip(self._get_indexes(spec.fold), (1, -1), strict=True)
        )
        return [
            _SparseBatch.from_dense(*stream.make_batch(np.arange(stream.rows)))
            for stream in streams
        ]

    def _compute_loss(
        self, direction: int, inputs: Tensor, counts: Tensor, targets: Tensor
    ) -> Tensor:
        state = counts.new_zeros(1, targets.size(1), self.network.config.hidden)
        scores = self.network.readers[direction](inputs, counts, state, state)[0]
        return torch.nn.functional.nll_loss(scores.flatten(0, 1), targets.flatten())

    def make_dev_stream(self, direction: int, kind: str | None = None) -> SymbolStream:
        items = [item for item in self._dev if kind in (None, item["kind"])]
        items = items[:: len(items) // _MAX_DEV_TEXTS + 1]
        texts = [item["text"].replace("?" * len(item["answer"]), item["answer"]) for item in items]
        codes = [
            alphabet.encode(alphabet.collapse_losses(text))[:: -1 if direction else 1]
            for text in texts
        ]
        return SymbolStream(
            codes,
            [contexts.KINDS.index(item["kind"]) for item in items],
            self._get_indexes(None)[direction],
        )

    def validate(self, device: torch.device) -> dict[str, float]:
        scores = {}
        for kind in sorted({item["kind"] for item in self._dev}):
            stream = self.make_dev_stream(0, kind)
            batch = (
                tensor.to(device) for tensor in stream.make_batch(np.arange(stream.rows)[:160])
            )
            scores[f"bits a character, {kind}"] = self._compute_loss(0, *batch).item() / np.log(2)
        return scores


def _crop_text(text: alphabet.Codes, rng: np.random.Generator) -> alphabet.Codes:
    """Return `text`, or a random crop of it at word boundaries."""
    length = _MAX_TEXT_LENGTH if rng.random() > _CROP_PROBABILITY else int(rng.integers(30, 300))
    if len(text) <= length:
        return text
    start = int(np.clip(rng.integers(-length // 2, len(text) - length // 2), 0, len(text) - length))
    breaks = start + np.flatnonzero(text[start : start + length] == alphabet.SPACE_CODE)
    if len(breaks) < 2:
        return text[start : start + length]
    return text[breaks[0] + 1 if start else 0 : breaks[-1] if start + length < len(text) else None]
