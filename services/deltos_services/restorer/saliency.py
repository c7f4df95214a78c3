"""Occlusion saliency for restoration: the drop in log probability without each word or character."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from deltos_core.documentary import Saliency, Weight
from deltos_services.documentary import alphabet, transcript
from deltos_services.restorer.cache_lm import CacheLanguageModel
from deltos_services.restorer.gap_group import CACHE_WINDOW
from deltos_services.restorer.language_model import CharLanguageModel

_WINDOW_LENGTH = 64
_CACHE_PREFIX_LENGTH = 4
_MAX_CACHE_MATCHES = 12

Span = tuple[int, int]


def compute_saliency(
    text: transcript.Transcript,
    position: int,
    fill: str,
    make_model: Callable[[int, str], CharLanguageModel],
) -> Saliency:
    """Score `fill` in each direction, with each word or character of that side occluded in turn.

    A word outside the window counts only through the cache, if it starts like a restored word.
    `make_model` builds a direction's model with a cache of the text that it receives.
    """
    symbols = transcript.to_aligned_model_text(text.symbols)
    start, end = max(position - _WINDOW_LENGTH, 0), min(position + 1 + _WINDOW_LENGTH, len(symbols))
    words = [span for span in text.words if span[0] >= start and span[1] <= end]
    characters = [
        (index, index + 1) for index in range(start, end) if symbols[index] in alphabet.LETTERS
    ]

    def occlude_span(span: Span, first: int, last: int) -> str:
        occluded = symbols[first : span[0]] + alphabet.LOST + symbols[span[1] : last]
        part = occluded if first <= span[0] < last else symbols[first:last]
        with_edges = f"{alphabet.EDGE * (first == 0)}{part}{alphabet.EDGE * (last == len(symbols))}"
        return alphabet.collapse_losses(with_edges.replace(transcript.SKIPPED, ""))

    def get_cache_text(span: Span) -> str:
        first, last = max(position - CACHE_WINDOW, 0), min(position + CACHE_WINDOW, len(symbols))
        return occlude_span(span, first, last)

    no_span, cache_matches = (-1, -1), _find_cache_matches(text, symbols, position, fill)
    drops: dict[Span, float] = defaultdict(float)
    for direction, (step, first, last) in enumerate(
        ((1, start, position), (-1, position + 1, end))
    ):
        model = make_model(direction, get_cache_text(no_span)[::step])
        spans = [no_span, *(span for span in {*words, *characters} if first <= span[0] < last)]
        prefix_texts = [
            occlude_span(span, first, last)[::step] or alphabet.EDGE for span in sorted(spans)
        ]
        scores = _score_fill(model, prefix_texts, fill[::step])
        for span, score in zip(sorted(spans), scores, strict=True):
            drops[span] += (scores[0] - score) / 2
        for span in cache_matches:
            occluded_model = replace(
                model, cache_model=CacheLanguageModel(alphabet.encode(get_cache_text(span)[::step]))
            )
            drops[span] += (
                scores[0] - _score_fill(occluded_model, prefix_texts[:1], fill[::step])[0]
            ) / 2

    def make_weights(spans: list[Span]) -> list[Weight]:
        return [
            Weight(*text.get_source_span(*span), round(drops[span], 4))
            for span in spans
            if span in drops
        ]

    return Saliency(make_weights(text.words), make_weights(characters))


def _score_fill(model: CharLanguageModel, prefix_texts: list[str], fill: str) -> list[float]:
    state = model.encode_prefixes([alphabet.encode(prefix_text) for prefix_text in prefix_texts])
    scores: list[float] = (
        model.score_continuations(state, [alphabet.encode(fill)] * len(prefix_texts))
        .sum(1, np.float64)
        .tolist()
    )
    return scores


def _find_cache_matches(
    text: transcript.Transcript, symbols: str, position: int, fill: str
) -> list[Span]:
    """Return the spans of the nearest words that have the same prefix as a restored word."""
    before = symbols[:position][len(symbols[:position].rstrip(alphabet.LETTERS)) :]
    restored_words = (
        before + fill + symbols[position + 1 : position + _CACHE_PREFIX_LENGTH]
    ).split()
    prefixes = {
        word[:_CACHE_PREFIX_LENGTH] for word in restored_words if len(word) >= _CACHE_PREFIX_LENGTH
    }
    matches = [
        (start, end)
        for start, end in text.words
        if symbols[start:end][:_CACHE_PREFIX_LENGTH] in prefixes
        and end != position
        and abs(start - position) < CACHE_WINDOW
    ]
    return sorted(matches, key=lambda span: abs(span[0] - position))[:_MAX_CACHE_MATCHES]
