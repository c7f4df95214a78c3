"""Rules that rewrite a form's ending to its lemma's ending, estimated from the corpus."""

import math
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import marisa_trie

from deltos_core.memoization import memoize

FILE = "endings.marisa"
MAX_ENDING_LENGTH = 8
ANY_TAG = "*"
_BACKOFF_WEIGHT = 0.35
_MAX_RULE_COUNT = 20


class Rule(NamedTuple):
    strip: int
    """The number of letters to remove."""
    add: str
    syllable: int
    """The lemma's accented syllable, 1-based from the end, or 0 to keep the form's."""
    mark: str


class Rules(NamedTuple):
    """The rules for one ending, in descending order of probability."""

    probabilities: dict[Rule, float]
    changes: dict[tuple[int, str], float]
    """The probability of each (strip, add) pair, summed over accents."""


def to_log_scale(probability: float) -> float:
    """Map a probability to a logarithmic scale from 0.05 to 1."""
    return max(1 + math.log(probability + 1e-9) / 8, 0.05)


@memoize
def get_tag_class(tag: str | None) -> str:
    """Return the letters of `tag` that determine the lemma's ending."""
    if not tag:
        return ANY_TAG
    return "v" + tag[3] if tag[0] == "v" else "n" + tag[6] if tag[0] == "n" else tag[0]


def make_rule_key(tag_class: str, ending: str) -> str:
    return f"{tag_class} {ending}"


def encode_rules(rules: list[tuple[Rule, int]]) -> bytes:
    return " ".join(f"{','.join(map(str, rule))} {count}" for rule, count in rules).encode()


class EndingRules:
    def __init__(self, table: marisa_trie.BytesTrie) -> None:
        self._table = table
        self._get_interpolated = lru_cache(1 << 13)(self._interpolate_rules)
        self._get_rules = lru_cache(1 << 12)(self._decode_rules)

    @classmethod
    def load(cls, directory: Path) -> EndingRules:
        return cls(marisa_trie.BytesTrie().load(directory / FILE))

    def save(self, directory: Path) -> None:
        (directory / FILE).write_bytes(self._table.tobytes())

    def find_rules(self, letters: str, tag_class: str) -> Rules:
        """Return the rules for the longest known ending of the bare form `letters`."""
        ending = letters[1:][-MAX_ENDING_LENGTH:]
        while ending and make_rule_key(tag_class, ending) not in self._table:
            ending = ending[1:]
        return self._get_rules(ending, tag_class)

    def _decode_rules(self, ending: str, tag_class: str) -> Rules:
        probabilities = {
            _decode_rule(encoded_rule): probability
            for encoded_rule, probability in self._get_interpolated(ending, tag_class)
        }
        changes: dict[tuple[int, str], float] = {}
        for rule, probability in probabilities.items():
            changes[rule[:2]] = changes.get(rule[:2], 0) + probability
        return Rules(probabilities, changes)

    def _interpolate_rules(self, ending: str, tag_class: str) -> list[tuple[bytes, float]]:
        """Interpolate the rules of `ending` with those of the next shorter ending."""
        backoff_rules = self._get_interpolated(ending[1:], tag_class) if ending else []
        fields = b"".join(self._table.get(make_rule_key(tag_class, ending), ())).split()
        counts = list(map(int, fields[1::2]))
        scale = (1 - _BACKOFF_WEIGHT) / (sum(counts) + 2)
        backoff_weight = 1 - scale * sum(counts)
        interpolated = {
            encoded_rule: backoff_weight * probability
            for encoded_rule, probability in backoff_rules
        }
        for encoded_rule, count in zip(fields[::2], counts, strict=True):
            interpolated[encoded_rule] = interpolated.get(encoded_rule, 0) + scale * count
        return sorted(interpolated.items(), key=itemgetter(1), reverse=True)[:_MAX_RULE_COUNT]


@lru_cache(1 << 13)
def _decode_rule(encoded_rule: bytes) -> Rule:
    strip, add, syllable, mark = encoded_rule.decode().split(",")
    return Rule(int(strip), add, int(syllable), mark)
