"""Dithrax (Celano 2024, section 4.2), which represents a word by its characters alone.

C is the maximum word length, N the word count, T the sentence length and B the batch size.
The attribute names of submodules are stored tensor names.
"""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from deltos_training.papers.output_heads import EncoderOutputs, OutputHeads
from deltos_training.tasks.parser.network import BaseParserNetwork
from deltos_training.trainer.layers import BiLSTM, EmbeddingTable, SentenceDropout


class DithraxConfig(BaseModel, frozen=True):
    """Layer sizes. The field names are stored in the manifest."""

    embedding: int
    word: int
    """The hidden size of the LSTMs over characters."""
    sentence: int
    """The hidden size of the LSTMs over words."""
    output: int
    """The hidden size of the output heads."""
    dropout: float


# The paper states its parameter count, but not its layer sizes.
CONFIGS = {
    "small": DithraxConfig(embedding=48, word=96, sentence=160, output=128, dropout=0.1),
    "paper": DithraxConfig(embedding=256, word=512, sentence=1024, output=384, dropout=0.33),
}


class DithraxEncoder(OutputHeads):
    """A BiLSTM over each word's characters, then two over the sentence's words."""

    def __init__(self, config: DithraxConfig, embedding: EmbeddingTable, tags: list[str]) -> None:
        super().__init__(2 * config.sentence, config.output, tags, "dot")
        self.table, self.word_size = embedding, config.word
        self.spelling = BiLSTM(config.embedding, config.word, always_pack=True)
        self.first = BiLSTM(2 * config.word, config.sentence)
        self.second = BiLSTM(2 * config.sentence, config.sentence)
        self.dropout = SentenceDropout(config.dropout)

    def forward(
        self,
        character_ids: Tensor,  # [C, N]
        word_lengths: Tensor,  # [N]
        word_indices: Tensor,  # [T, B], into N
        sentence_lengths: Tensor,  # [B]
    ) -> EncoderOutputs:
        states = self.spelling(self.table(character_ids), word_lengths)  # [C, N, 2 * word]
        positions = torch.arange(character_ids.size(0), device=word_lengths.device)  # [C]
        is_last = (positions[:, None] == word_lengths - 1)[:, :, None]  # [C, N, 1]
        forward_state = (states[:, :, : self.word_size] * is_last).sum(0)  # [N, word]
        backward_state = states[0, :, self.word_size :]  # [N, word]
        words = torch.cat([forward_state, backward_state], 1)  # [N, 2 * word]
        x = self.first(self.dropout(words[word_indices]), sentence_lengths)  # [T, B, 2 * sentence]
        x = x + self.second(self.dropout(x), sentence_lengths)
        return self.compute_outputs(self.dropout(x).transpose(0, 1), sentence_lengths)


class LemmaHead(nn.Module):
    """Predicts one character of the lemma at each position of the form."""

    def __init__(self, config: DithraxConfig, embedding: EmbeddingTable) -> None:
        super().__init__()
        self.table = embedding
        self.first = BiLSTM(config.embedding, config.word, always_pack=True)
        self.second = BiLSTM(2 * config.word, config.word, always_pack=True)
        self.characters = nn.Linear(2 * config.word, embedding.rows.num_embeddings)

    def forward(self, character_ids: Tensor, word_lengths: Tensor) -> Tensor:  # [C, N], [N]
        x = self.first(self.table(character_ids), word_lengths)  # [C, N, 2 * word]
        logits: Tensor = self.characters(x + self.second(x, word_lengths))  # [C, N, vocabulary]
        return logits


class DithraxNetwork(BaseParserNetwork):
    """The parser and the lemma head, over one character embedding."""

    def __init__(self, config: DithraxConfig, vocabulary_size: int, tags: list[str]) -> None:
        embedding = EmbeddingTable(torch.randn(vocabulary_size, config.embedding))
        super().__init__(DithraxEncoder(config, embedding, tags))
        self.speller = LemmaHead(config, embedding)
