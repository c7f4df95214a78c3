"""Viterbi decoding of a sequence of letters into words."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deltos_services.documentary.alphabet import LOST
from deltos_services.orthography.character_model import Costs, Indices
from deltos_services.orthography.word_model import (
    MAX_WORD_LETTERS,
    NO_CONTEXT,
    UNKNOWN_ID,
    Word,
    WordModel,
)

type Edge = tuple[int, Word, int]
"""A word's length in the text, the word, and the cost of its spelling there."""
type WordFinder = Callable[[WordModel, str], Iterable[Edge]]
"""Finds the known words that begin a string."""
UNKNOWN_WORD_COST = -10
_ADSCRIPT_COST = 10
_BEAM_WIDTH = 80
_INFINITE_COST = 1 << 40
_BLOCK_LENGTH = 2048


class Segment(NamedTuple):
    """A range of letters between spaces, punctuation or gaps. A word may continue into a gap."""

    start: int
    end: int
    starts_at_gap: bool = False
    ends_at_gap: bool = False


class _Path(NamedTuple):
    cost: int
    end: int
    word: Word
    previous: _Path | None


def find_known_words(model: WordModel, letters: str) -> list[Edge]:
    """The WordFinder of the usual spelling."""
    edges = []
    for spelling, spelling_id in model.spellings.iter_prefixes_with_ids(letters):
        word = model.make_word(spelling, spelling_id)
        edges.append((len(spelling), word, _ADSCRIPT_COST * (word.id != spelling_id)))
    return edges


class Decoder:
    """Finds the most probable words in segments of `letters`, in linear time.

    Args:
        model: The word model.
        letters: Model text without spaces.
        score_cues: Returns an additional cost for each span, from arrays of starts and ends.
        find_words: Finds the known words at a position.
    """

    def __init__(
        self,
        model: WordModel,
        letters: str,
        score_cues: Callable[[Indices, Indices], Costs],
        find_words: WordFinder = find_known_words,
    ) -> None:
        self._model, self._letters = model, letters
        self._score_cues, self._find_words = score_cues, find_words
        self._span_scorer = model.make_span_scorer(letters)
        self._block_index = -1

    def decode_segment(self, segment: Segment) -> tuple[int, list[tuple[int, Word]]]:
        """Return the cost of the best segmentation, and the end and the word of each part."""
        first_path = self._start_path(segment)
        pending_paths = {segment.start: [first_path]}
        # For each start, after MAX_WORD_LETTERS of padding: the best way to begin an unknown word.
        unknown_costs = np.full(segment.end - segment.start + MAX_WORD_LETTERS, _INFINITE_COST)
        unknown_sources: dict[int, _Path] = {}
        for index, position in enumerate(range(segment.start, segment.end + 1)):
            row = self._load_block(position)
            paths = pending_paths.pop(position, [])
            if index:
                costs = unknown_costs[index : index + MAX_WORD_LETTERS] + self._unknown_costs[row]
                start = position - MAX_WORD_LETTERS + (best := int(costs.argmin()))
                word = self._model.make_word(self._letters[start:position], UNKNOWN_ID)
                paths.append(_Path(costs.item(best), position, word, unknown_sources[start]))
                unknown_sources.pop(position - MAX_WORD_LETTERS, None)
            if position < segment.end:
                max_cost = min([path.cost for path in paths]) + _BEAM_WIDTH
                paths = [path for path in paths if path.cost <= max_cost]
                if index:  # A sentence may end here, without punctuation.
                    cost, source = self._select_source(paths, self._model.sentence_boundary)
                    if cost <= max_cost:
                        paths.append(_Path(cost, position, self._model.sentence_boundary, source))
                for length, word, spelling_cost in self._list_edges(segment, position):
                    cost, source = self._select_source(paths, word)
                    cost += spelling_cost + self._cue_costs[row][length - 1]
                    end = position + length
                    pending_paths.setdefault(end, []).append(_Path(cost, end, word, source))
                unknown_costs[index + MAX_WORD_LETTERS], unknown_sources[position] = (
                    self._select_source(paths, self._make_unknown_word(position))
                )
        cost, path = self._end_paths(segment, paths)
        words = []
        while path.previous:
            if path.end > path.previous.end:
                words.append((path.end, path.word))
            path = path.previous
        return cost, words[::-1]

    def score_words(self, segment: Segment, ends: Sequence[int]) -> int:
        """Return the cost of dividing `segment` into words that end at `ends`."""
        starts = [segment.start, *ends[:-1]]
        spans = np.array(starts), np.array(ends)
        unknown_costs = self._span_scorer.score_spans(*spans) + UNKNOWN_WORD_COST
        paths = [self._start_path(segment)]
        for start, end, unknown_cost in zip(starts, ends, unknown_costs.tolist(), strict=True):
            cost, _ = self._select_source(paths, self._make_unknown_word(start))
            word = self._model.make_word(self._letters[start:end], UNKNOWN_ID)
            paths = [
                _Path(cost + unknown_cost, end, word, None),
                *(
                    _Path(self._select_source(paths, known_word)[0] + extra, end, known_word, None)
                    for length, known_word, extra in self._list_edges(segment, start)
                    if length == end - start
                ),
            ]
        return self._end_paths(segment, paths)[0] + int(self._score_cues(*spans).sum())

    def _list_edges(self, segment: Segment, start: int) -> list[Edge]:
        model, letters = (
            self._model,
            self._letters[start : min(start + MAX_WORD_LETTERS, segment.end)],
        )
        edges = [*self._find_words(model, letters)]
        if segment.starts_at_gap and start == segment.start:
            for marked_length, suffix, _ in find_known_words(model, LOST + letters):
                edges.append((length := marked_length - 1, suffix, 0))
                if letters.startswith(("ηι", "ωι"), length - 1):
                    edges.append((length + 1, suffix, _ADSCRIPT_COST))
        if segment.ends_at_gap and (prefix := model.get_word(letters + LOST)).id != UNKNOWN_ID:
            edges.append((len(letters), prefix, 0))
        return edges

    def _make_unknown_word(self, start: int) -> Word:
        """Return the unknown word that begins at `start`. Its ending, and so its class, is open."""
        return Word(
            UNKNOWN_ID, 0, self._model.make_word(self._letters[start], UNKNOWN_ID).initial_code
        )

    def _select_source(self, paths: list[_Path], word: Word) -> tuple[int, _Path]:
        """Return the lowest cost of extending one of `paths` with `word`, and that path."""
        score_bigram, best_cost, best_path = self._model.score_bigram, _INFINITE_COST, paths[0]
        for path in paths:
            if (cost := path.cost + score_bigram(path.word, word)) < best_cost:
                best_cost, best_path = cost, path
        return best_cost, best_path

    def _start_path(self, segment: Segment) -> _Path:
        context = NO_CONTEXT if segment.starts_at_gap else self._model.sentence_boundary
        return _Path(0, segment.start, context, None)

    def _end_paths(self, segment: Segment, paths: list[_Path]) -> tuple[int, _Path]:
        if not segment.ends_at_gap:
            return self._select_source(paths, self._model.sentence_boundary)
        path = min(paths, key=lambda path: path.cost)
        return path.cost, path

    def _load_block(self, position: int) -> int:
        """Score the spans that start or end in the block of `position`, and return its row there."""
        block_index, row = divmod(position, _BLOCK_LENGTH)
        if block_index != self._block_index:
            self._block_index, letter_count = block_index, len(self._letters)
            first = position - row
            positions = np.arange(first, min(first + _BLOCK_LENGTH, letter_count + 1))[:, None]
            lengths = np.arange(1, MAX_WORD_LETTERS + 1)
            ends = (positions + lengths).clip(max=letter_count)
            self._cue_costs: list[list[int]] = self._score_cues(positions, ends).tolist()
            spans = (positions - lengths[::-1]).clip(min=0), positions
            self._unknown_costs = (
                self._span_scorer.score_spans(*spans) + self._score_cues(*spans) + UNKNOWN_WORD_COST
            )
        return row
