"""Encoding of a text as aligned character and word ids (Assael et al. 2022, Methods, "Inputs")."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from deltos_services.documentary import alphabet
from deltos_training.papers.ithaca.network import PADDING_ID

_MIN_WORD_FREQUENCY = 11
_MAX_VOCABULARY_WORDS = 35_884
_WORD_PATTERN = re.compile(f"[^ .{alphabet.EDGE}]+")


def to_unaccented_text(text: str) -> str:
    """Remove the accents from model text, and keep its full stops."""
    return ".".join(alphabet.decode(alphabet.encode(sentence)) for sentence in text.split("."))


def build_vocabulary(texts: Iterable[str]) -> list[str]:
    """Return the frequent words. Id 0 represents any other word, or one with lost characters."""
    counts = Counter(
        word for text in texts for word in _WORD_PATTERN.findall(text) if alphabet.LOST not in word
    )
    top_counts = counts.most_common(_MAX_VOCABULARY_WORDS)
    return ["", *(word for word, count in top_counts if count >= _MIN_WORD_FREQUENCY)]


class InputEncoder:
    def __init__(self, vocabulary: Sequence[str], sequence_length: int) -> None:
        self._word_ids = {word: word_id for word_id, word in enumerate(vocabulary)}
        self.sequence_length = sequence_length

    def __call__(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Return the id of each character and of its word, after a start symbol. [B, T] each"""
        character_ids = np.full((len(texts), self.sequence_length), PADDING_ID, np.int64)
        word_ids = np.zeros_like(character_ids)
        for row, text in enumerate(alphabet.EDGE + text for text in texts):
            character_ids[row, : len(text)] = alphabet.encode(text)
            for match in _WORD_PATTERN.finditer(text):
                word_ids[row, match.start() : match.end()] = self._word_ids.get(match[0], 0)
        return torch.from_numpy(character_ids), torch.from_numpy(word_ids)

    def crop_window(self, text: str, start: int, end: int) -> tuple[str, int]:
        """Return the window of `text` centred on `start:end`, and the span's start within it."""
        window_length = self.sequence_length - 1
        window_start = max(min((start + end - window_length) // 2, len(text) - window_length), 0)
        return text[window_start : window_start + window_length], start - window_start
