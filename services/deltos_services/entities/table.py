"""The bundled table of names, which `scripts/build_name_table.py` writes.

A row has a key, a count for each of CLASSES, and a Pleiades identifier or nothing. A key is a lemma's
bare form, or a hyphen and an ending, whose counts are those of the rare lemmas that end so.
"""

import lzma
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import deltos_models
from deltos_core.text import greek

PATH = Path(deltos_models.__file__).with_name("names.tsv.xz")
CLASSES = ("person", "place", "people", "adjective", "other")
"""An adjective derives from a name. Other names are those of festivals, months and things."""
MAX_ENDING_LETTERS = 5
_ENDING_SMOOTHING = 4  # The weight of a shorter ending, in lemmas.
_ENDING_WEIGHT = 1.5  # The weight of the ending, in occurrences of the lemma.


class NameEntry(NamedTuple):
    counts: tuple[int, ...]
    pleiades_id: int | None


def get_entry(key: str) -> NameEntry | None:
    if (row := _load_rows().get(key)) is None:
        return None
    *counts, pleiades_id = row.split("\t")
    return NameEntry(tuple(map(int, counts)), int(pleiades_id) if pleiades_id else None)


@lru_cache(1 << 14)
def estimate_classes(lemma: str) -> tuple[float, ...]:
    """Return a weight for each of CLASSES: the counts of `lemma`, smoothed by those of its endings."""
    key = greek.get_bare_form(lemma)
    shares = [1 / len(CLASSES)] * len(CLASSES)
    for length in range(min(len(key), MAX_ENDING_LETTERS + 1)):
        if entry := get_entry("-" + key[len(key) - length :]):
            total = sum(entry.counts) + _ENDING_SMOOTHING
            shares = [
                (count + _ENDING_SMOOTHING * share) / total
                for count, share in zip(entry.counts, shares, strict=True)
            ]
    counts = entry.counts if (entry := get_entry(key)) else [0] * len(CLASSES)
    return tuple(count + _ENDING_WEIGHT * s for count, s in zip(counts, shares, strict=True))


@cache
def _load_rows() -> dict[str, str]:
    lines = lzma.decompress(PATH.read_bytes()).decode().splitlines()
    return {key: row for key, _, row in (line.partition("\t") for line in lines)}
