"""Analysis of an out-of-vocabulary form as a stem and an ending from Morpheus' tables."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Self

import marisa_trie

FILE = "stems.marisa"
RECORD_FORMAT = "<IB9s"
"""A lemma id, an inflection class and a tag pattern. An ending has no lemma, and a stem's pattern
has only its gender. A pattern has ANY_LETTER for each feature that it does not determine."""
ENDING_PREFIX = "-"
ANY_LETTER = "*"
_MAX_ENDING_LENGTH = 10
_GENDER_INDEX = 6


class StemTable:
    def __init__(self, records: marisa_trie.RecordTrie) -> None:
        self._records = records
        self._get_patterns = lru_cache(1 << 13)(self._decode_patterns)
        self._get_agreement = lru_cache(1 << 14)(self._compute_agreement)

    @classmethod
    def load(cls, directory: Path) -> Self:
        records = marisa_trie.RecordTrie(RECORD_FORMAT)
        return cls(records.load(directory / FILE))

    def save(self, directory: Path) -> None:
        (directory / FILE).write_bytes(self._records.tobytes())

    def find_lemmas(self, letters: str, tag: str | None) -> list[tuple[int, float]]:
        """Return the lemma id of each analysis of the bare form `letters`, and its tag agreement.

        The agreement is 1 if the analysis allows `tag`, and below 1 by the number of differences.
        """
        lemmas = []
        for stem in self._records.prefixes(letters):
            ending = letters[len(stem) :]
            if (
                stem
                and len(ending) <= _MAX_ENDING_LENGTH
                and (patterns := self._get_patterns(ending))
            ):
                for lemma_id, inflection, pattern in self._records[stem]:
                    if inflection in patterns:
                        gender = chr(pattern[_GENDER_INDEX])
                        lemmas.append(
                            (lemma_id, self._get_agreement(ending, inflection, gender, tag))
                        )
        return lemmas

    def _decode_patterns(self, ending: str) -> dict[int, list[bytes]]:
        patterns = defaultdict(list)
        for _, inflection, pattern in self._records.get(ENDING_PREFIX + ending, ()):
            patterns[inflection].append(pattern)
        return patterns

    def _compute_agreement(
        self, ending: str, inflection: int, gender: str, tag: str | None
    ) -> float:
        if tag is None:
            return 0.5
        difference_count = min(
            _count_differences(pattern.decode(), tag)
            for pattern in self._get_patterns(ending)[inflection]
        )
        return 1 / (1 + difference_count + (gender not in (ANY_LETTER, tag[_GENDER_INDEX])))


def _count_differences(pattern: str, tag: str) -> int:
    return sum(
        letter not in (ANY_LETTER, other) for letter, other in zip(pattern, tag, strict=True)
    )
