"""Inference with a trained Ithaca network: restoration and attribution."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from deltos_services.attributor import ensemble
from deltos_services.documentary import alphabet
from deltos_services.documentary.date_bins import YEARS_PER_DECADE
from deltos_training.papers.ithaca.inputs import InputEncoder
from deltos_training.papers.ithaca.network import IthacaNetwork

_OUTPUT_SYMBOL_COUNT = alphabet.LOST_CODE
_MAX_ATTRIBUTION_WINDOWS = 10


class IthacaModel:
    def __init__(self, network: IthacaNetwork, vocabulary: list[str], places: list[str]) -> None:
        self.network, self.places = network, places
        self.input_encoder = InputEncoder(vocabulary, network.config.length)

    def restore(self, text: str, beam_width: int, *, sequential: bool = False) -> list[str]:
        """Return the ranked fills of the gap of "?", by beam search.

        Each step fills the most confident position, or the leftmost one if `sequential`.
        """
        window, gap = self._crop_gap_window(text)
        beam = {window: 0.0}
        for step in range(gap.stop - gap.start):
            hypotheses = list(beam)
            beam_scores = np.array(list(beam.values()))[:, None, None]
            scores = self._predict_gap(hypotheses, gap) + beam_scores  # [beam, gap, symbols]
            is_unfilled = np.array(
                [
                    [symbol == alphabet.LOST for symbol in hypothesis[gap]]
                    for hypothesis in hypotheses
                ]
            )
            if sequential:
                is_unfilled[:, step + 1 :] = False
            scores[~is_unfilled] = -np.inf
            extension_count = is_unfilled.sum() * _OUTPUT_SYMBOL_COUNT
            beam = {}
            for flat_index in np.argsort(-scores, axis=None, kind="stable")[:extension_count]:
                row, offset, code = np.unravel_index(flat_index, scores.shape)
                parent, position = hypotheses[row], gap.start + offset
                extension = parent[:position] + alphabet.SYMBOLS[code] + parent[position + 1 :]
                # Several fill orders lead to one hypothesis, which keeps the highest score.
                beam.setdefault(extension, scores[row, offset, code])
                if len(beam) == beam_width:
                    break
        return [hypothesis[gap] for hypothesis in beam]

    def score_fills(self, text: str, fills: Sequence[str]) -> list[float]:
        """Return each fill's summed character log probabilities, with the whole gap masked."""
        window, gap = self._crop_gap_window(text)
        scores = self._predict_gap([window], gap)[0]
        return [float(scores[np.arange(len(fill)), alphabet.encode(fill)].sum()) for fill in fills]

    @torch.no_grad()
    def attribute(self, text: str) -> tuple[int, list[str]]:
        """Return the median year and the ranked places, averaged over windows of `text`."""
        window_length = self.input_encoder.sequence_length - 1
        last_start = max(len(text) - window_length, 0)
        starts = np.unique(np.linspace(0, last_start, _MAX_ATTRIBUTION_WINDOWS).astype(int))
        windows = [text[start : start + window_length] for start in starts]
        _, place_logits, decade_logits, _ = self.network(*self.input_encoder(windows))
        decade_probabilities = decade_logits.softmax(1).mean(0).numpy()
        year_probabilities = np.repeat(decade_probabilities, YEARS_PER_DECADE) / YEARS_PER_DECADE
        median_year = ensemble.get_median_and_interval(year_probabilities)[0]
        place_indices = place_logits.softmax(1).mean(0).argsort(descending=True)
        return median_year, [self.places[index] for index in place_indices]

    def _crop_gap_window(self, text: str) -> tuple[str, slice]:
        start, length = text.index("?"), text.count("?")
        window, start = self.input_encoder.crop_window(
            text.replace("?", alphabet.LOST), start, start + length
        )
        return window, slice(start, start + length)

    @torch.no_grad()
    def _predict_gap(self, windows: list[str], gap: slice) -> NDArray[np.float64]:
        """Return log probabilities. [windows, gap length, symbols]"""
        logits = self.network(*self.input_encoder(windows))[0][:, 1:][:, gap]
        log_probabilities: NDArray[np.float64] = (
            logits.log_softmax(2)[:, :, :_OUTPUT_SYMBOL_COUNT].double().numpy()
        )
        return log_probabilities
