"""Text clipping, word deletion, sentence swap and text masking, sampled for each example.

See Assael et al. (2022), Methods, "Data preparation and augmentation".
"""

import re
from typing import NamedTuple

import numpy as np

from deltos_services.documentary.alphabet import LOST

_MIN_CLIP_LENGTH = 50
_MAX_MASKED_FRACTION = 0.5
_SPAN_END_PROBABILITY = 0.1
# The paper's rates are interpreted as the probability that a text gets the augmentation at all.
_WORD_DELETION_PROBABILITY = 0.2
_SENTENCE_SWAP_PROBABILITY = 0.25
_DELETED_WORD_FRACTION = 0.1


class AugmentedText(NamedTuple):
    target: str
    masked: str
    next_sentence_labels: dict[int, bool]
    """By the index of each full stop: whether the next sentence followed it in the original."""


def augment_text(text: str, max_length: int, rng: np.random.Generator) -> AugmentedText:
    sentences = _clip_text(text, max_length, rng).split(".")
    if rng.random() < _WORD_DELETION_PROBABILITY:
        sentences = [_delete_words(sentence, rng) for sentence in sentences]
    order = list(range(len(sentences)))
    if rng.random() < _SENTENCE_SWAP_PROBABILITY:
        first, second = rng.integers(len(order), size=2)
        order[first], order[second] = order[second], order[first]
    target, next_sentence_labels = _join_sentences(sentences, order)
    return AugmentedText(target, _mask_spans(target, rng), next_sentence_labels)


def _clip_text(text: str, max_length: int, rng: np.random.Generator) -> str:
    length = int(rng.integers(_MIN_CLIP_LENGTH, max_length + 1))
    start = int(rng.integers(max(len(text) - length, 0) + 1))
    return text[start : start + length]


def _delete_words(sentence: str, rng: np.random.Generator) -> str:
    words = [word for word in sentence.split(" ") if rng.random() > _DELETED_WORD_FRACTION]
    return " ".join(words) or sentence


def _join_sentences(sentences: list[str], order: list[int]) -> tuple[str, dict[int, bool]]:
    """Return `sentences` joined in `order`, and the next-sentence label of each full stop."""
    text = ".".join(sentences[index] for index in order)
    stop_indices = (match.start() for match in re.finditer(r"\.", text))
    return text, {
        stop_index: following == preceding + 1
        for stop_index, preceding, following in zip(stop_indices, order, order[1:], strict=False)
    }


def _mask_spans(text: str, rng: np.random.Generator) -> str:
    """Mask up to half of `text`, in spans of geometrically distributed length."""
    characters = list(text)
    remaining_count = max(int(rng.uniform(0, _MAX_MASKED_FRACTION) * len(text)), 1)
    while remaining_count > 0 and text:
        length = min(int(rng.geometric(_SPAN_END_PROBABILITY)), remaining_count)
        start = int(rng.integers(len(text) - length + 1))
        characters[start : start + length] = LOST * length
        remaining_count -= length
    return "".join(characters)
