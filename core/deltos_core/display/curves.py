"""SVG layout of the curves of sense shares over time."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deltos_core.senses.fit import Curve, Period

WIDTH, HEIGHT = 300, 170
LEFT, RIGHT, TOP, BOTTOM = 46, 284, 8, 128
# The Okabe-Ito palette, which is colour-blind safe.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#777777")
MAX_GENRES = 6
_MAX_TICKS = 12


def get_colour(sense_index: int) -> str:
    return COLOURS[sense_index % len(COLOURS)]


def get_x(period_index: int, period_count: int) -> float:
    return round(
        LEFT + (RIGHT - LEFT) * (period_index / (period_count - 1) if period_count > 1 else 0.5), 1
    )


def get_y(share: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * share, 1)


def find_attested_runs(snippet_counts: Sequence[int]) -> list[range]:
    """Return each run of periods with a nonzero snippet count. Other periods are extrapolated."""
    runs = groupby(range(len(snippet_counts)), key=lambda period: snippet_counts[period] > 0)
    return [
        range(indices[0], indices[-1] + 1)
        for is_attested, run in runs
        if is_attested and (indices := list(run))
    ]


def find_unattested_runs(runs: Sequence[range]) -> list[range]:
    """Return the ranges from the end of each run to the start of the next."""
    return [range(earlier[-1], later[0] + 1) for earlier, later in pairwise(runs)]


def format_line_points(shares: Sequence[float], periods: range) -> str:
    """Format the `points` attribute of a polyline."""
    return " ".join(_format_points(shares, periods))


def format_band_points(curve: Curve, periods: range) -> str:
    """Format the `points` attribute of the polygon of a credible interval."""
    return " ".join(
        [*_format_points(curve.high, periods), *reversed(_format_points(curve.low, periods))]
    )


def get_ticks(periods: Sequence[Period]) -> list[tuple[int, float, str]]:
    """Return the period index, x coordinate and label of each tick."""
    all_ticks = [
        (i, get_x(i, len(periods)), _format_tick_label(period.label))
        for i, period in enumerate(periods)
    ]
    return all_ticks[:: (len(periods) - 1) // _MAX_TICKS + 1]


def _format_tick_label(label: str) -> str:
    """Abbreviate a period's label to its number, with a minus sign for BCE."""
    match = re.search(r"-?\d+", label)
    return "−" * label.endswith("BCE") + match[0] if match else label


def _format_points(shares: Sequence[float], periods: range) -> list[str]:
    """Format the point of each period. A single period gets two points, so that it is visible."""
    offsets = (-6, 6) if len(periods) == 1 else (0,)
    return [
        f"{get_x(p, len(shares)) + offset},{get_y(shares[p])}"
        for p in periods
        for offset in offsets
    ]
