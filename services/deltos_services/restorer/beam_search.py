"""Unidirectional beam search over a gap group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deltos_services.documentary import alphabet
from deltos_services.documentary.transcript import Lacuna
from deltos_services.inference.lexicon import Indices
from deltos_services.restorer import gap_group
from deltos_services.restorer.gap_group import CONTEXT_LENGTH, LOOKAHEAD_LENGTH, Fills, GapGroup
from deltos_services.restorer.language_model import CharLanguageModel, LmState, Scores

_OUTPUT_SYMBOL_COUNT = alphabet.LOST_CODE  # The space and the letters have the lower codes.
# The beam is pruned after each of these numbers of lookahead symbols.
_PRUNING_OFFSETS = (2, 6, LOOKAHEAD_LENGTH)


class FillScore(NamedTuple):
    """Log probabilities conditioned on the preceding text."""

    total: float
    """Of the filled gap group and the lookahead text."""
    inner: float
    """Of the filled gap group alone."""


class _Beam(NamedTuple):
    state: LmState
    score: Scores
    fills: list[Fills]

    def select_rows(self, rows: Indices) -> _Beam:
        return _Beam(
            self.state.select_rows(rows),
            self.score[rows],
            [self.fills[row] for row in rows.tolist()],
        )


class BeamSearch:
    def __init__(self, model: CharLanguageModel, group: GapGroup) -> None:
        self._model, self._group = model, group
        self._start_state = model.encode_prefixes([alphabet.encode(group.before[-CONTEXT_LENGTH:])])

    def find_best_fills(self, width: int, count: int) -> dict[Fills, FillScore]:
        """Return the `count` most probable fills that a beam of size `width` finds."""
        beam = _Beam(self._start_state, np.zeros(1, np.float32), [()])
        lookahead = self._group.after[:LOOKAHEAD_LENGTH]
        for lacuna, known_text in zip(
            self._group.lacunae, (*self._group.between, None), strict=True
        ):
            beam = self._extend_through_gap(
                beam, lacuna, (lookahead if known_text is None else known_text)[:1], width
            )
            if known_text:
                beam = self._consume_text(beam, known_text)
        inner_scores = dict(zip(beam.fills, beam.score.tolist(), strict=True))
        for start, end, keep_count in zip(
            (0, *_PRUNING_OFFSETS), _PRUNING_OFFSETS, (width, count, count), strict=False
        ):
            if lookahead[start:end]:
                beam = self._consume_text(beam, lookahead[start:end])
            beam = beam.select_rows(_select_top_indices(beam.score, max(keep_count, count)))
        return {
            fills: FillScore(total, inner_scores[fills])
            for fills, total in zip(beam.fills, beam.score.tolist(), strict=True)
        }

    def score_fills(self, candidates: Sequence[Fills]) -> dict[Fills, FillScore]:
        if not candidates:
            return {}
        filled_texts = [self._group.apply_fills(fills) for fills in candidates]
        texts = [
            alphabet.encode(text + self._group.after[:LOOKAHEAD_LENGTH]) for text in filled_texts
        ]
        start_states = self._start_state.select_rows(np.zeros(len(texts), np.intp))
        scores = self._model.score_continuations(start_states, texts).cumsum(1)
        return {
            fills: FillScore(float(row[-1]), float(row[len(text) - 1]))
            for fills, text, row in zip(candidates, filled_texts, scores, strict=True)
        }

    def _consume_text(self, beam: _Beam, known_text: str) -> _Beam:
        state, scores = self._model.advance_state(
            beam.state, np.tile(alphabet.encode(known_text), (len(beam.fills), 1))
        )
        return _Beam(state, beam.score + scores.sum(1), beam.fills)

    def _extend_through_gap(
        self, beam: _Beam, lacuna: Lacuna, next_symbol: str, width: int
    ) -> _Beam:
        """Extend each hypothesis through `lacuna`, and prune by the probability of `next_symbol`."""
        allowed_lengths = gap_group.get_allowed_lengths(lacuna)
        beam = beam._replace(fills=[(*fills, "") for fills in beam.fills])
        lengths = np.zeros(len(beam.fills), np.intp)
        finished = []
        precedes_break = next_symbol in (" ", alphabet.EDGE)  # A trailing space would be redundant.
        while True:
            scores = (
                beam.score[:, None] + beam.state.next_log_probabilities[:, :_OUTPUT_SYMBOL_COUNT]
            )
            scores[lengths >= allowed_lengths[-1], 0 if lacuna.counts_spaces else 1 :] = -np.inf
            last_codes = beam.state.tail[:, -1]
            is_break = (last_codes == alphabet.SPACE_CODE) | (last_codes >= _OUTPUT_SYMBOL_COUNT)
            scores[is_break, alphabet.SPACE_CODE] = -np.inf
            if precedes_break:
                scores[
                    lengths == allowed_lengths[-1] - lacuna.counts_spaces, alphabet.SPACE_CODE
                ] = -np.inf
            rows, codes = np.divmod(
                _select_top_indices(scores.ravel(), width), _OUTPUT_SYMBOL_COUNT
            )
            if not len(rows):
                break
            state, _ = self._model.advance_state(
                beam.state.select_rows(rows), codes[:, None].astype(np.uint8)
            )
            pairs = zip(
                (beam.fills[row] for row in rows.tolist()), alphabet.decode(codes), strict=True
            )
            beam = _Beam(
                state,
                scores[rows, codes],
                [(*fills_so_far[:-1], fills_so_far[-1] + symbol) for fills_so_far, symbol in pairs],
            )
            lengths = lengths[rows] + ((codes != alphabet.SPACE_CODE) | lacuna.counts_spaces)
            is_complete = (lengths >= allowed_lengths[0]) & (
                (codes != alphabet.SPACE_CODE) | (not precedes_break)
            )
            finished.append(beam.select_rows(np.flatnonzero(is_complete)))
        states, totals, fills = zip(*finished, strict=True)
        beam = _Beam(
            LmState.concatenate(states),
            np.concatenate(totals),
            [fills_so_far for step_fills in fills for fills_so_far in step_fills],
        )
        next_symbol_scores = (
            beam.state.next_log_probabilities[:, alphabet.SYMBOLS.index(next_symbol)]
            if next_symbol
            else 0
        )
        return beam.select_rows(
            _select_top_indices(
                beam.score + next_symbol_scores, width * (1 if len(allowed_lengths) == 1 else 3)
            )
        )


def _select_top_indices(scores: Scores, count: int) -> Indices:
    """Return the indices of up to `count` finite `scores`, highest first."""
    best: Indices = np.argsort(-scores, kind="stable")[:count]
    return best[np.isfinite(scores[best])]
