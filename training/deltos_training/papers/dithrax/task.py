"""Dithrax's loss: the parser's, plus the cross-entropy of the lemmas' characters."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from deltos_core.document import Sentence, Token
from deltos_core.text import greek
from deltos_services.inference import padding
from deltos_services.inference.character_tokenizer import (
    EXTRA_POSITIONS,
    MAX_WORD_LENGTH,
    CharacterTokenizer,
)
from deltos_training.data.corpus import Corpus
from deltos_training.papers.dithrax.network import DithraxNetwork
from deltos_training.tasks.parser.batches import Batch, Collator
from deltos_training.tasks.parser.task import ParserTask

_STEP_TOKENS = 1200
# The lemma head costs more per word than the parser, so each step trains it on a sample.
_LEMMA_SAMPLING_PROBABILITY = 0.5


class DithraxTask(ParserTask):
    def __init__(
        self,
        network: DithraxNetwork,
        tokenizer: CharacterTokenizer,
        corpus: Corpus,
        collator: Collator,
        dev: list[Sentence],
        validation_sentence_count: int,
    ) -> None:
        super().__init__(
            network,
            corpus,
            collator,
            dev,
            step_tokens=_STEP_TOKENS,
            max_validation_sentences=validation_sentence_count,
        )
        self._lemma_head, self._tokenizer = network.speller, tokenizer

    def collate_batch(
        self, sentences: list[list[Token]], sources: list[int], rng: np.random.Generator
    ) -> Batch:
        """Add the distinct (form, lemma) pairs of a sample of tokens, weighted by their counts."""
        batch = super().collate_batch(sentences, sources, rng)
        counts = Counter(
            (token.form, token.lemma)
            for sentence in sentences
            for token in sentence
            if token.lemma and greek.is_greek(token.form)
            if rng.random() < _LEMMA_SAMPLING_PROBABILITY
            if len(token.lemma) - EXTRA_POSITIONS <= len(token.form) <= MAX_WORD_LENGTH
        )
        if not counts:
            return batch
        forms, lemmas = zip(*counts, strict=True)
        character_ids, lengths = self._tokenizer.encode_words(forms, EXTRA_POSITIONS)  # [C, N], [N]
        max_length = len(character_ids)
        targets = self._tokenizer.encode_words(lemmas, max_length)[0][:max_length]  # [C, N]
        weights = padding.make_padding_mask(lengths).T * np.array(list(counts.values()), np.float32)
        arrays = character_ids, lengths, targets, weights
        return batch._replace(lemmas=tuple(map(torch.from_numpy, arrays)))

    def compute_loss(self, batch: Batch) -> Tensor:
        if not batch.lemmas:
            return super().compute_loss(batch)
        character_ids, lengths, targets, weights = batch.lemmas
        logits = self._lemma_head(character_ids, lengths)  # [C, N, vocabulary]
        losses = cross_entropy(logits.flatten(0, 1), targets.flatten().long(), reduction="none")
        return super().compute_loss(batch) + (losses * weights.flatten()).sum()
