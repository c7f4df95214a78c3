"""SVG layout of the histogram of a date's decades."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from deltos_core.documentary import Date

WIDTH, HEIGHT, BOTTOM = 420, 130, 108
_MARGIN, _TOP = 28, 6
_MIN_RELATIVE_HEIGHT = 0.01  # Bars below this fraction of the maximum do not extend the axis.


class Bar(NamedTuple):
    x: float
    height: float
    start: int
    probability: float
    is_in_interval: bool
    """Whether the decade overlaps the 80% interval."""


class Histogram(NamedTuple):
    bars: list[Bar]
    bar_width: float
    ticks: list[tuple[float, int]]
    estimate_x: float


def compute_layout(date: Date) -> Histogram:
    max_probability = max(decade.probability for decade in date.decades)
    visible_years = [
        date.estimate,
        *(d.start for d in date.decades if d.probability >= _MIN_RELATIVE_HEIGHT * max_probability),
    ]
    first_year, last_year = (
        (min(visible_years) - 10) // 50 * 50,
        (max(visible_years) + 70) // 50 * 50,
    )
    scale, tick_step = (
        (WIDTH - 2 * _MARGIN) / (last_year - first_year),
        50 * ((last_year - first_year) // 350 + 1),
    )

    def get_x(year: int) -> float:
        return round(_MARGIN + (year - first_year) * scale, 1)

    bars = [
        Bar(
            get_x(decade.start),
            round((BOTTOM - _TOP) * decade.probability / max_probability, 1),
            decade.start,
            decade.probability,
            date.interval[0] - 10 < decade.start < date.interval[1],
        )
        for decade in date.decades
        if first_year <= decade.start < last_year
    ]
    ticks = [
        (get_x(year), year or 1)
        for year in range(first_year, last_year + 1)
        if year % tick_step == 0
    ]
    return Histogram(bars, round(9 * scale, 1), ticks, get_x(date.estimate))
