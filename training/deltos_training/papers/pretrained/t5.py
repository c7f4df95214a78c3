"""A lemmatizer that generates each lemma with a T5 (Celano 2024, section 4.4).

N is the word count, P the prompt length and L the lemma length in subwords, and W the model width.
The attribute names of submodules are stored tensor names.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from deltos_core.document import Token
from deltos_core.text import greek
from deltos_services.inference import character_tokenizer, padding, subword_tokenizer
from deltos_services.lemmatizer.generative_decoders import encode_prompt
from deltos_training.data import spellings
from deltos_training.papers.pretrained.checkpoints import (
    MASKED_SCORE,
    Checkpoint,
    make_attention_mask,
)
from deltos_training.trainer.layers import EmbeddingTable

LemmaExample = tuple[str, str | None, str]
"""A form, its part of speech, and its lemma."""
_STEP_SUBWORDS = 640
_CHECKPOINT_INTERVAL_WORDS = 8192
_TAG_DROPOUT = 0.2
_RESPELLING_PROBABILITIES = (0.03, 0.02)
_FREQUENCY_EXPONENT = 0.6  # Flattens the sampling distribution, so that rare words are trained too.


class T5Encoder(nn.Module):
    def __init__(self, embedding: EmbeddingTable, stack: nn.Module) -> None:
        super().__init__()
        self.table, self.stack = embedding, stack

    def forward(self, prompt_ids: Tensor, prompt_lengths: Tensor) -> Tensor:  # [N, P], [N]
        memory: Tensor = self.stack(
            inputs_embeds=self.table(prompt_ids),
            attention_mask=make_attention_mask(prompt_lengths, prompt_ids.size(1)),
        ).last_hidden_state  # [N, P, W]
        return memory


class T5Decoder(nn.Module):
    def __init__(self, embedding: EmbeddingTable, stack: nn.Module, output_weight: Tensor) -> None:
        super().__init__()
        self.table, self.stack = embedding, stack
        self.output = nn.Linear(output_weight.size(1), output_weight.size(0), bias=False)
        self.output.weight.data = output_weight

    def compute_states(self, memory: Tensor, prompt_lengths: Tensor, prefix_ids: Tensor) -> Tensor:
        """[N, P, W], [N], [N, L] -> [N, L, W]"""
        positions = torch.arange(prefix_ids.size(1), device=prefix_ids.device)
        causal_mask = (positions > positions[:, None]).float() * MASKED_SCORE  # [L, L]
        states: Tensor = self.stack(
            inputs_embeds=self.table(prefix_ids),
            attention_mask=causal_mask[None, None],
            encoder_hidden_states=memory,
            encoder_attention_mask=make_attention_mask(prompt_lengths, memory.size(1)),
            use_cache=False,
        ).last_hidden_state
        return states

    def forward(self, memory: Tensor, prompt_lengths: Tensor, prefix_ids: Tensor) -> Tensor:
        """Return the next subword's logits. [N, P, W], [N], [N, L] -> [N, vocabulary]"""
        logits: Tensor = self.output(self.compute_states(memory, prompt_lengths, prefix_ids)[:, -1])
        return logits


class T5Network(nn.Module):
    """The encoder and decoder, which checkpoints store as `reading` and `writing`."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        model = checkpoint.model
        embedding = EmbeddingTable(checkpoint.select_embedding_rows(model.shared.weight))
        output_weight = checkpoint.select_embedding_rows(model.lm_head.weight)
        if getattr(model.config, "scale_decoder_outputs", False):
            output_weight *= model.config.d_model**-0.5
        for stack in (model.encoder, model.decoder):
            stack.set_input_embeddings(None)
        self.reading = T5Encoder(embedding, model.encoder)
        self.writing = T5Decoder(embedding, model.decoder, output_weight)


def count_examples(tokens: Iterable[Token]) -> Counter[LemmaExample]:
    return Counter(
        (token.form, token.xpos and token.xpos[0], token.lemma)
        for token in tokens
        if token.lemma and greek.is_greek(token.form)
        if len(token.form) <= character_tokenizer.MAX_WORD_LENGTH
    )


class T5Task:
    def __init__(
        self,
        network: T5Network,
        tokenizer: subword_tokenizer.SubwordTokenizer,
        example_counts: Counter[LemmaExample],
        dev_examples: list[LemmaExample],
    ) -> None:
        self.network, self._tokenizer = network, tokenizer
        self._examples, self._dev_examples = list(example_counts), dev_examples
        weights = np.array(list(example_counts.values())) ** _FREQUENCY_EXPONENT
        self._probabilities = weights / weights.sum()

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        indices = rng.choice(len(self._examples), _CHECKPOINT_INTERVAL_WORDS, p=self._probabilities)
        examples = [_augment_example(self._examples[index], rng) for index in indices]
        batches = list(self.iter_batches(examples))
        for batch_index in rng.permutation(len(batches)):
            logits, targets, mask = self._compute_logits(batches[batch_index], device)
            yield cross_entropy(logits[mask], targets[mask]), len(targets)

    def validate(self, device: torch.device) -> dict[str, float]:
        correct_count = 0
        for batch in self.iter_batches(self._dev_examples):
            logits, targets, mask = self._compute_logits(batch, device)
            correct_count += int(((logits.argmax(2) == targets) | ~mask).all(1).sum())
        return {"lemma accuracy": 100 * correct_count / len(self._dev_examples)}

    def iter_batches(self, examples: list[LemmaExample]) -> Iterator[tuple[Tensor, ...]]:
        """Yield prompt ids, prompt lengths, lemma ids between START and END, and lemma lengths."""
        prompts = [encode_prompt(self._tokenizer, form, tag) for form, tag, _ in examples]
        lemmas = [
            [subword_tokenizer.START, *self._tokenizer.encode_word(lemma), subword_tokenizer.END]
            for *_, lemma in examples
        ]
        lengths = [
            max(len(prompt), len(lemma)) for prompt, lemma in zip(prompts, lemmas, strict=True)
        ]
        for bucket in padding.bucket_by_length(lengths, _STEP_SUBWORDS, 0.1):
            padded = (
                subword_tokenizer.pad_sequences([sequences[index] for index in bucket])
                for sequences in (prompts, lemmas)
            )
            yield tuple(torch.from_numpy(array) for pair in padded for array in pair)

    def _compute_logits(
        self, batch: tuple[Tensor, ...], device: torch.device
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return teacher-forced logits [N, L, vocabulary], and the targets and their mask [N, L]."""
        prompt_ids, prompt_lengths, lemma_ids, lemma_lengths = (
            tensor.to(device) for tensor in batch
        )
        encoder, decoder = self.network.reading, self.network.writing
        memory = encoder(prompt_ids, prompt_lengths)
        states = decoder.compute_states(memory, prompt_lengths, lemma_ids[:, :-1])
        mask = torch.arange(1, lemma_ids.size(1), device=device) < lemma_lengths[:, None]
        return decoder.output(states), lemma_ids[:, 1:].long(), mask


def _augment_example(example: LemmaExample, rng: np.random.Generator) -> LemmaExample:
    form, tag, lemma = example
    tag_draw, spelling_draw = rng.random(2)
    return (
        spellings.respell_form(form, spelling_draw, _RESPELLING_PROBABILITIES),
        None if tag_draw < _TAG_DROPOUT else tag,
        lemma,
    )
