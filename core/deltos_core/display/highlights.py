"""Segmentation of a text for saliency highlighting."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deltos_core.documentary import Saliency

SHADE_COUNT = 10
_CONTEXT_CHARACTERS = 80


def iter_weighted_segments(text: str, saliency: Saliency) -> Iterator[tuple[str, float]]:
    """Yield the segments around the salient words, each with its weight relative to the maximum."""
    words = sorted(
        (word for word in saliency.words if word.weight > 0), key=lambda word: word.start
    )
    if not words:
        return
    max_weight, offset = (
        max(word.weight for word in words),
        max(words[0].start - _CONTEXT_CHARACTERS, 0),
    )
    yield "… " * bool(offset), 0
    for word in words:
        yield text[offset : word.start], 0
        yield text[max(word.start, offset) : word.end], round(word.weight / max_weight, 2)
        offset = max(word.end, offset)
    yield (
        text[offset : offset + _CONTEXT_CHARACTERS]
        + " …" * (offset + _CONTEXT_CHARACTERS < len(text)),
        0,
    )
