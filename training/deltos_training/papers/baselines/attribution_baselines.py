"""A baseline that ignores the text, and one that attributes it by its proper names."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from deltos_services.documentary import alphabet
from deltos_training.data.documentary.record import Record

_STEM_LENGTH = 6  # A name is matched by its prefix, which ignores its inflection.
_MIN_WORD_LENGTH = 4
_MAX_SAMPLED_TEXTS = 500


class ConstantBaseline:
    """Predicts the median year, the most frequent places and the most frequent substrings."""

    def __init__(self, records: Sequence[Record]) -> None:
        midpoints = [sum(record.years) / 2 for record in records if record.years]
        self._year = round(median(midpoints or [0]))
        place_counts = Counter(record.place for record in records if record.place)
        self._places = [place for place, _ in place_counts.most_common(3)]
        sample = records[:: len(records) // _MAX_SAMPLED_TEXTS + 1]
        self._sample_text = alphabet.decode(
            alphabet.encode(" ".join(record.text for record in sample))
        )
        self._fills_by_length: dict[int, list[str]] = {}

    def attribute(self, text: str) -> tuple[int, list[str]]:
        return self._year, self._places

    def restore(self, text: str) -> list[str]:
        """Return the most frequent substrings of the gap's length."""
        if (length := text.count("?")) not in self._fills_by_length:
            starts = range(len(self._sample_text) - length)
            fills = (self._sample_text[start : start + length] for start in starts)
            counts = Counter(fill for fill in fills if alphabet.LOST not in fill)
            self._fills_by_length[length] = [fill for fill, _ in counts.most_common(20)]
        return self._fills_by_length[length]


class OnomasticBaseline:
    """Attributes a text by the dates and places of the training texts that contain its names.

    It automates the "Onomastics baseline" of Assael et al. (2022, Methods). A name is a word that
    the editors capitalize in more than half of its texts. A rarer name has a larger weight.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self._fallback = ConstantBaseline(records)
        capitalized_counts: Counter[bytes] = Counter()
        records_by_stem = defaultdict(list)
        for record in records:
            stems = {_encode_stem(word): word[0].isupper() for word in _split_words(record.text)}
            for stem, is_capitalized in stems.items():
                capitalized_counts[stem] += is_capitalized
                records_by_stem[stem].append(record)
        self._records_by_name = {
            stem: matches
            for stem, matches in records_by_stem.items()
            if 2 * capitalized_counts[stem] > len(matches)
        }

    def attribute(self, text: str) -> tuple[int, list[str]]:
        """Return the weighted median year, and the three places with the largest weights."""
        year_weights: Counter[float] = Counter()
        place_weights: Counter[str] = Counter()
        for stem in sorted({*map(_encode_stem, _split_words(text))} & self._records_by_name.keys()):
            for record in (matches := self._records_by_name[stem]):
                weight = 10**9 // round(len(matches) ** 1.5)
                if record.years:
                    year_weights[sum(record.years) / 2] += weight
                if record.place:
                    place_weights[record.place] += weight
        median_year, fallback_places = self._fallback.attribute(text)
        remaining_weight = year_weights.total() / 2
        for year in sorted(year_weights):
            remaining_weight -= year_weights[year]
            if remaining_weight <= 0:
                median_year = round(year)
                break
        return median_year, [place for place, _ in place_weights.most_common(3)] or fallback_places


def _split_words(text: str) -> list[str]:
    words = text.replace(".", " ").replace(alphabet.LOST, " ").split()
    return [word for word in words if len(word) >= _MIN_WORD_LENGTH]


def _encode_stem(word: str) -> bytes:
    return alphabet.encode(word[:_STEM_LENGTH]).tobytes()
