"""Training targets for dates: an editor's interval as a distribution over decades."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary.date_bins import (
    DECADE_COUNT,
    FIRST_YEAR,
    YEAR_COUNT,
    YEARS_PER_DECADE,
)
from deltos_training.data.documentary.record import Record

_MAX_INTERVAL_YEARS = 600
_UNDATED = (1, 0)


def is_dated(record: Record) -> bool:
    first, last = record.years or _UNDATED
    return (
        FIRST_YEAR <= first <= last < first + _MAX_INTERVAL_YEARS
        and first < FIRST_YEAR + YEAR_COUNT
    )


def get_year_intervals(records: Sequence[Record]) -> NDArray[np.int16]:
    """Return each record's first and last year, with first > last if undated. [texts, 2]"""
    return np.array(
        [record.years if is_dated(record) else _UNDATED for record in records], np.int16
    )


def compute_decade_targets(
    years: NDArray[np.integer], margin_years: int = 0
) -> NDArray[np.float32]:
    """Return the fraction of each interval in each decade, or zeros for an undated text.

    `margin_years` extends the intervals on both sides. [texts, 2] -> [texts, DECADE_COUNT]
    """
    starts = FIRST_YEAR + YEARS_PER_DECADE * np.arange(DECADE_COUNT)
    first, last = years[:, :1] - margin_years, years[:, 1:] + 1 + margin_years
    overlap = (np.minimum(last, starts + YEARS_PER_DECADE) - np.maximum(first, starts)).clip(min=0)
    overlap *= years[:, :1] <= years[:, 1:]
    fractions: NDArray[np.float32] = (overlap / overlap.sum(1, keepdims=True).clip(min=1)).astype(
        np.float32
    )
    return fractions
