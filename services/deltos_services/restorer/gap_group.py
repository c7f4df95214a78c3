"""Gap groups: a gap and any short gaps near it, which one search restores jointly."""

import math
from collections.abc import Callable
from typing import NamedTuple

from deltos_services.documentary import alphabet
from deltos_services.documentary.transcript import GAP, Lacuna

CONTEXT_LENGTH = 96
"""The number of symbols that condition the model before a group."""
LOOKAHEAD_LENGTH = 20
"""The number of symbols that are scored after a group."""
MAX_UNKNOWN_GAP_LENGTH = 20
CACHE_WINDOW = 1500
"""The number of symbols on each side of a group that the cache language model counts."""
_MAX_GAP_DISTANCE = 6
_MAX_NEIGHBOR_LETTERS = 10

Fills = tuple[str, ...]


def get_allowed_lengths(lacuna: Lacuna) -> range:
    if lacuna.length is None:
        return range(1, MAX_UNKNOWN_GAP_LENGTH + 1)
    return range(max(lacuna.length - lacuna.tolerance, 1), lacuna.length + lacuna.tolerance + 1)


def measure_fill(lacuna: Lacuna, fill: str) -> int:
    return len(fill) if lacuna.counts_spaces else len(fill) - fill.count(" ")


def score_length(lacuna: Lacuna, length: int) -> float:
    """Return the log prior of `length`: a Gaussian, with `lacuna.tolerance` at two sigmas."""
    if lacuna.length is None or not lacuna.tolerance:
        return 0
    return -2 * math.pow((length - lacuna.length) / lacuna.tolerance, 2)


def find_group_members(index: int, lacunae: list[Lacuna], positions: list[int]) -> range:
    """Return the gaps to restore jointly with gap `index`. `positions` index the symbols."""

    def find_last_member(step: int) -> int:
        last, letter_count = index, 0
        while (
            0 <= last + step < len(lacunae)
            and abs(positions[last + step] - positions[last]) <= _MAX_GAP_DISTANCE
        ):
            letter_count += get_allowed_lengths(lacunae[last + step])[-1]
            if letter_count > _MAX_NEIGHBOR_LETTERS:
                break
            last += step
        return last

    return range(find_last_member(-1), find_last_member(1) + 1)


class GapGroup(NamedTuple):
    """A group's gaps and context in one direction. Gaps outside the group are losses."""

    before: str
    lacunae: tuple[Lacuna, ...]
    between: tuple[str, ...]
    after: str

    @classmethod
    def from_symbols(
        cls, symbols: str, first: int, last: int, lacunae: list[Lacuna], spell: Callable[[str], str]
    ) -> GapGroup:
        """Build the group from the gap at `symbols[first]` to the one at `symbols[last]`."""

        def to_model_text(part: str) -> str:
            return alphabet.collapse_losses(spell(part).replace(GAP, alphabet.LOST))

        return cls(
            alphabet.EDGE + to_model_text(symbols[max(first - CACHE_WINDOW, 0) : first]),
            tuple(lacunae),
            tuple(map(to_model_text, symbols[first : last + 1].split(GAP)[1:-1])),
            to_model_text(symbols[last + 1 : last + 1 + CACHE_WINDOW]) + alphabet.EDGE,
        )

    def reverse_direction(self) -> GapGroup:
        return GapGroup(
            self.after[::-1], self.lacunae[::-1], reverse_parts(self.between), self.before[::-1]
        )

    def apply_fills(self, fills: Fills) -> str:
        return "".join(
            fill + known_text for fill, known_text in zip(fills, (*self.between, ""), strict=True)
        )

    def get_cache_text(self) -> str:
        """Return the context without the scored symbols, which must not predict themselves."""
        return self.before + alphabet.LOST + self.after[LOOKAHEAD_LENGTH:]


def reverse_parts(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part[::-1] for part in reversed(parts))
