"""Occlusion saliency for attribution: the drop in log probability without each word or character."""

from collections.abc import Callable

import numpy as np

from deltos_core.documentary import Saliency, Weight
from deltos_services.attributor.ensemble import Floats
from deltos_services.attributor.retrieval_index import FeatureBag
from deltos_services.documentary.transcript import Transcript

_BATCH_SIZE = 256
_EPSILON = 1e-30  # Keeps a logarithm finite.


def compute_occlusion_saliency(
    text: Transcript, bag: FeatureBag, feature_terms: Floats, predict: Callable[[Floats], Floats]
) -> Saliency:
    """Compute the saliency of each word and character of `text`.

    `feature_terms` has a row for each occurrence in `bag`, and `predict` maps sums of those rows to
    probabilities.
    """
    total = feature_terms.sum(0)
    baseline = np.log(predict(total[None]) + _EPSILON)

    def compute_prefix_sums(positions: np.ndarray) -> Floats:
        """Return, for each symbol, the sum of the feature terms positioned before it."""
        sums = np.zeros((len(text.symbols) + 2, feature_terms.shape[1]))
        np.add.at(sums, positions + 1, feature_terms)
        return np.cumsum(sums, 0, out=sums)

    sums_by_start, sums_by_end = compute_prefix_sums(bag.start), compute_prefix_sums(bag.end - 1)

    def compute_weights(spans: list[tuple[int, int]]) -> list[Weight]:
        drops: list[float] = []
        for offset in range(0, len(spans), _BATCH_SIZE):
            start, end = np.array(spans[offset : offset + _BATCH_SIZE]).T
            occluded = np.log(predict(total - sums_by_start[end] + sums_by_end[start]) + _EPSILON)
            drops += (baseline - occluded).round(4).tolist()
        return [
            Weight(*text.get_source_span(*span), drop)
            for span, drop in zip(spans, drops, strict=True)
        ]

    character_spans = [
        (index, index + 1) for start, end in text.words for index in range(start, end)
    ]
    return Saliency(compute_weights(text.words), compute_weights(character_spans))
