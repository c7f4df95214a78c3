"""Collation of sentences into input and target tensors."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from deltos_core.document import Token
from deltos_core.text import tagset
from deltos_services.inference import padding
from deltos_services.inference.character_tokenizer import CharacterTokenizer
from deltos_services.inference.lexicon import Lexicon
from deltos_services.inference.subword_tokenizer import SubwordTokenizer
from deltos_services.parser import features
from deltos_training.data.corpus import Corpus
from deltos_training.data.sources import Source

IGNORE_INDEX = -100  # The default `ignore_index` of torch's cross-entropy.
_RELATION_IDS: dict[str | None, int] = {name: i for i, name in enumerate(tagset.RELATIONS)}


class Batch(NamedTuple):
    inputs: tuple[Tensor, ...]
    # Targets: [sentences, words] indices, or [sentences, words, classes] probabilities.
    tag: Tensor
    head: Tensor
    relation: Tensor
    lemmas: tuple[Tensor, ...] = ()
    """Inputs and targets for a network that also predicts lemmas."""

    def to(self, device: torch.device) -> Batch:
        def move_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
            return tuple(tensor.to(device, non_blocking=True) for tensor in tensors)

        tag, head, relation = move_tensors(self.tag, self.head, self.relation)
        return Batch(move_tensors(*self.inputs), tag, head, relation, move_tensors(*self.lemmas))


class Collator(ABC):
    def __init__(self, tags: list[str]) -> None:
        self.tags = tags
        self._tag_ids: dict[str | None, int] = {tag: i for i, tag in enumerate(tags) if tag}

    def __call__(
        self, sentences: list[list[Token]], sources: list[int], rng: np.random.Generator | None
    ) -> Batch:
        """Collate `sentences`. If `rng` is None, compute the features as at inference."""
        tokens = [token for sentence in sentences for token in sentence]
        mask = padding.make_padding_mask(np.array(list(map(len, sentences))))
        head = [
            IGNORE_INDEX if token.head is None else token.head - 1 if token.head else index
            for sentence in sentences
            for index, token in enumerate(sentence)
        ]
        relation = [
            IGNORE_INDEX if token.head is None else _RELATION_IDS.get(token.relation, IGNORE_INDEX)
            for token in tokens
        ]
        columns = (self._encode_tags(tokens), head, relation)
        tags, heads, relations = (
            torch.from_numpy(padding.scatter_padded(np.array(column), mask, IGNORE_INDEX))
            for column in columns
        )
        inputs = (
            torch.from_numpy(a).contiguous() for a in self._build_inputs(sentences, sources, rng)
        )
        return Batch(tuple(inputs), tags, heads, relations)

    def _encode_tags(self, tokens: list[Token]) -> list[int]:
        return [self._tag_ids.get(token.xpos, IGNORE_INDEX) for token in tokens]

    @abstractmethod
    def _build_inputs(
        self, sentences: list[list[Token]], sources: list[int], rng: np.random.Generator | None
    ) -> list[NDArray[Any]]: ...


class LexicalCollator(Collator):
    def __init__(
        self,
        corpus: Corpus,
        lexicon: Lexicon,
        *,
        leave_one_out: bool = True,
        word_dropout: float = 0.08,
    ) -> None:
        """Create a collator that computes features from `lexicon`.

        Args:
            corpus: The training corpus.
            lexicon: The parser's lexicon.
            leave_one_out: Whether `lexicon` was built from `corpus`, so that each token's own
                occurrence must be subtracted.
            word_dropout: The probability of dropping a training word's lemma and whole-form
                features.
        """
        self._featurize, self._word_dropout = features.Featurizer(lexicon), word_dropout
        super().__init__(self._featurize.tags)
        self._lemma_ids: dict[str | None, int] = {
            lemma: i for i, lemma in enumerate(corpus.lemmas) if leave_one_out
        }

    def _build_inputs(
        self, sentences: list[list[Token]], sources: list[int], rng: np.random.Generator | None
    ) -> list[NDArray[Any]]:
        tokens = [token for sentence in sentences for token in sentence]
        lengths = np.array(list(map(len, sentences)), np.int32)
        leave_one_out = features.LeaveOneOut(
            np.array([self._lemma_ids.get(token.lemma, -1) for token in tokens]),
            np.array(self._encode_tags(tokens)),
            np.repeat(np.array(sources) != Source.CORPUS, lengths),
        )
        word_features = self._featurize(
            [token.form for token in tokens], leave_one_out if rng else None
        )
        if rng:
            word_features.rows[rng.random(len(tokens)) < self._word_dropout, :4] = 0
        padded = (
            padding.scatter_padded(column, padding.make_padding_mask(lengths))
            for column in word_features
        )
        return [*(column.swapaxes(0, 1) for column in padded), lengths, np.array(sources)]


class SpellingCollator(Collator):
    """The collator for a network that reads characters or subword tokens, and has no lexicon."""

    def __init__(self, tags: list[str], tokenizer: CharacterTokenizer | SubwordTokenizer) -> None:
        super().__init__(tags)
        self.tokenizer = tokenizer

    def _build_inputs(
        self, sentences: list[list[Token]], sources: list[int], rng: np.random.Generator | None
    ) -> list[NDArray[Any]]:
        forms, form_indices = padding.index_forms([token.form for token in s] for s in sentences)
        (inputs,) = self.tokenizer.iter_inputs(forms, [padding.pad_batch(form_indices)])
        return list(inputs.values())
