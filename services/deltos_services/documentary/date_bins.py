"""The range of predicted dates. As in Ithaca, it has ten-year bins from 800 BCE to 800 CE."""

FIRST_YEAR = -800
YEAR_COUNT = 1600
YEARS_PER_DECADE = 10
DECADE_COUNT = YEAR_COUNT // YEARS_PER_DECADE
