"""Batched inference with one direction's character language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary.alphabet import EDGE_CODE, Codes
from deltos_services.inference import onnx_session, padding
from deltos_services.inference.lexicon import Indices
from deltos_services.restorer import cache_lm, contexts, ngrams

Scores = NDArray[np.float32]
_TAIL_LENGTH = 72  # Enough symbols to hold the last four words.


class LmState(NamedTuple):
    """The model state of a batch of prefixes, one row each."""

    tail: Codes
    hidden: Scores
    cell: Scores
    next_log_probabilities: Scores
    """The log probability of each next symbol."""

    def select_rows(self, rows: Indices) -> LmState:
        return LmState(
            self.tail[rows], self.hidden[rows], self.cell[rows], self.next_log_probabilities[rows]
        )

    @staticmethod
    def concatenate(states: Sequence[LmState]) -> LmState:
        return LmState._make(map(np.concatenate, zip(*states, strict=True)))


@dataclass
class CharLanguageModel:
    """One direction's model, with one text's cache. All inputs are in that direction's order."""

    graph: onnx_session.OnnxSession
    index: ngrams.NgramIndex
    width: int
    kind: int
    cache_model: cache_lm.CacheLanguageModel

    def encode_prefixes(self, texts: Sequence[Codes]) -> LmState:
        """Return the state after each of `texts`."""
        lengths = np.array([len(text) for text in texts])
        mask = np.arange(lengths.max())[::-1] < lengths[:, None]
        zeros = np.zeros((len(texts), self.width), np.float32)
        initial_state = LmState(
            np.full((len(texts), _TAIL_LENGTH), EDGE_CODE, np.uint8), zeros, zeros, zeros
        )
        codes = padding.scatter_padded(np.concatenate(texts), mask, EDGE_CODE)
        return self._run_network(initial_state, codes, 1)[0]

    def advance_state(self, state: LmState, codes: Codes) -> tuple[LmState, Scores]:
        """Consume one row of `codes` per state. Return the new state and the codes' log probabilities."""
        new_state, log_probabilities = self._run_network(state, codes, codes.shape[1])
        predictions = np.concatenate([state.next_log_probabilities[None], log_probabilities[:-1]])
        return new_state, np.take_along_axis(predictions, codes.T[:, :, None], 2)[:, :, 0].T

    def score_continuations(self, state: LmState, texts: Sequence[Codes]) -> Scores:
        """Return each symbol's log probability when `texts[i]` follows row i. Padding scores 0."""
        lengths = np.array([len(text) for text in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        scores = self.advance_state(state, padding.scatter_padded(np.concatenate(texts), mask))[1]
        return np.where(mask, scores, 0)

    def _run_network(
        self, state: LmState, codes: Codes, output_steps: int
    ) -> tuple[LmState, Scores]:
        texts = np.hstack([state.tail, codes])
        all_contexts = contexts.compute_contexts(texts, codes.shape[1])
        step, row = np.divmod(np.arange(output_steps * len(codes)), len(codes))
        output_contexts = all_contexts.select_positions((step - output_steps, row))
        shape = (len(step), contexts.SYMBOL_ROWS, ngrams.CHANNEL_COUNT + cache_lm.CHANNEL_COUNT)
        counts = np.zeros(shape, np.float32)
        self.index.fill_counts(output_contexts, counts)
        self.cache_model.fill_counts(output_contexts, counts[:, :, ngrams.CHANNEL_COUNT :])
        log_probabilities, hidden, cell = self.graph(
            rows=all_contexts.get_embedding_rows(self.kind),
            counts=counts.reshape(output_steps, -1, *shape[1:]),
            hidden=state.hidden[None],
            cell=state.cell[None],
        )
        return LmState(
            texts[:, -_TAIL_LENGTH:], hidden[0], cell[0], log_probabilities[-1]
        ), log_probabilities
