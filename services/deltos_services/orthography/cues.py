"""The evidence for word boundaries in the diacritics, capitals and line breaks of unspaced text."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from deltos_core.text import greek
from deltos_services.orthography import diacritics
from deltos_services.orthography.character_model import Costs, Indices

# Costs in tenths of a nat. None is prohibitive, since editions have misprints.
_VIOLATION_COST = 70
_ENCLITIC_ACCENT_COST = 20
_LINE_BREAK_COST = 20
_APOSTROPHE_COST = 250
_UNACCENTED_COSTS = np.array([0, 5, 10, 15, 25, 30, 60])
"""By a word's length: a short one may be a clitic."""
_MAX_LETTERS_PER_MARK = 20
_CRASIS_INITIALS = ("κ", "χ", "τ", "θ")

type _Pair = tuple[int, int]


class CueScorer:
    """Scores how badly a span of letters fits its diacritics, if it is one word.

    Args:
        letters: Model text without spaces.
        written: Each letter as the source has it, in NFD.
        line_breaks: The indices of the letters that begin a line.
        apostrophes: The indices of the letters that follow an apostrophe.
    """

    def __init__(
        self, letters: str, written: Sequence[str], line_breaks: list[int], apostrophes: list[int]
    ) -> None:
        self._letters, self._written = letters, written
        marked = [index for index, letter in enumerate(written) if len(letter) > 1]
        accents = [index for index in marked if diacritics.ACCENT.search(written[index])]
        breathings = [index for index in marked if self._has_breathing(index)]
        final_sigmas = [index for index, letter in enumerate(written) if letter[0] == "ς"]
        capitals = [
            index
            for index, (previous, letter) in enumerate(pairwise(written), 1)
            if previous[0].islower() and letter[0].isupper()
        ]
        enclitic_pairs = {
            (first, last)
            for first, last in pairwise(accents)
            if diacritics.GRAVE not in written[first] and diacritics.ACUTE in written[last]
        }
        # Each pair is the indices of two letters that one word is unlikely to contain.
        pairs_with_costs: list[tuple[list[_Pair], int]] = [
            ([(index - 1, index) for index in line_breaks], _LINE_BREAK_COST),
            ([(index - 1, index) for index in apostrophes], _APOSTROPHE_COST),
            ([(index - 1, index) for index in capitals], _VIOLATION_COST),
            ([(index, index + 1) for index in final_sigmas], _VIOLATION_COST),
            ([(self._find_word_start(index) - 1, index) for index in breathings], _VIOLATION_COST),
            ([pair for pair in pairwise(accents) if pair not in enclitic_pairs], _VIOLATION_COST),
            (sorted(enclitic_pairs), _ENCLITIC_ACCENT_COST),
            (
                [(i, self._find_next_vowel(i)) for i in accents if diacritics.GRAVE in written[i]],
                _VIOLATION_COST,
            ),
        ]
        self._pair_counts = [
            (
                self._count_before([p[0] for p in pairs]),
                self._count_before([p[1] for p in pairs]),
                cost,
            )
            for pairs, cost in pairs_with_costs
            if pairs
        ]
        min_mark_count = len(letters) / _MAX_LETTERS_PER_MARK
        self._accent_counts = self._count_before(accents) if len(accents) > min_mark_count else None
        self._start_costs, self._end_costs = np.zeros((2, len(letters) + 1), np.int16)
        if len(breathings) > min_mark_count / 2:
            self._start_costs[:-1] = [_VIOLATION_COST * (c in greek.VOWELS) for c in letters]
            self._start_costs[[i - self._ends_diphthong(i) for i in breathings] + breathings] = 0
        # A word in capitals has no diacritics, even in a text whose other words have them.
        self._ends_in_lower_case = np.array([False, *(letter[0].islower() for letter in written)])
        self._start_costs[:-2] *= self._ends_in_lower_case[1:-1] | self._ends_in_lower_case[2:]
        if final_sigmas:
            self._end_costs[1:] = [_VIOLATION_COST * (letter[0] == "σ") for letter in written]
            self._end_costs[apostrophes] = 0

    def score_spans(self, starts: Indices, ends: Indices) -> Costs:
        costs: Costs = self._start_costs[starts].astype(np.int64) + self._end_costs[ends]
        for first_counts, last_counts, cost in self._pair_counts:
            costs += cost * (last_counts[ends] - first_counts[starts]).clip(min=0)
        if self._accent_counts is not None:
            is_unaccented = self._accent_counts[ends] == self._accent_counts[starts]
            is_unaccented &= self._ends_in_lower_case[ends]
            costs += is_unaccented * _UNACCENTED_COSTS.take(ends - starts, mode="clip")
        return costs

    def _count_before(self, indices: Sequence[int]) -> Indices:
        """Return the number of `indices` that are less than each position."""
        return np.sort(indices).searchsorted(np.arange(len(self._letters) + 1))

    def _has_breathing(self, index: int) -> bool:
        letter = self._written[index]
        if self._letters[index] == "ρ":
            return diacritics.ROUGH in letter and self._letters[index - 1 : index] != "ρ"
        return diacritics.ROUGH in letter or diacritics.SMOOTH in letter

    def _ends_diphthong(self, index: int) -> bool:
        return self._letters[
            max(index - 1, 0) : index + 1
        ] in diacritics.DIPHTHONGS and self._written[index - 1][1:] in ("", greek.UNDERDOT)

    def _find_word_start(self, breathing_index: int) -> int:
        """Return the earliest start of a word with this breathing, which may be a coronis."""
        start = breathing_index - self._ends_diphthong(breathing_index)
        return start - (self._letters[start - 1 : start] in _CRASIS_INITIALS)

    def _find_next_vowel(self, index: int) -> int:
        following = self._letters[index + 1 : index + 8]
        start = following.startswith("ι") and self._letters[index] in "ηω"  # An adscript.
        return index + 1 + len(following) - len(following[start:].lstrip("βγδζθκλμνξπρστφχψ"))
