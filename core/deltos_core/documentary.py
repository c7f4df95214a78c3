"""Inputs and results of the restorer and the attributor."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, fields
from typing import Any, Literal, NamedTuple, get_args

from deltos_core import dataframes, serialization
from deltos_core.errors import DeltosError, InputError, LimitError, check_choice
from deltos_core.text import greek, mojibake

Kind = Literal["inscription", "papyrus"]
Notation = Literal["leiden", "ithaca"]
MAX_CHARACTERS = 1_000_000
DEFAULT_CANDIDATE_COUNT, DEFAULT_PLACE_COUNT, DEFAULT_PARALLEL_COUNT = 20, 10, 5
MAX_CANDIDATES = 100
MAX_READINGS = 100
MAX_PARALLELS = 40
# A candidate's trailing space is redundant before one of these.
_WORD_BOUNDARY = re.compile(r"[\s.,;·\u0387\u037e]|\Z")


@dataclass(slots=True)
class Edition:
    """The text of one inscription or papyrus, with its editorial signs.

    Attributes:
        text: The text in `notation`.
        kind: The document type, or None to let the model infer it.
        notation: The convention that marks gaps.
        readings: Restorations to score, as pairs of a 0-based gap index and its letters.
    """

    text: str
    kind: Kind | None = None
    notation: Notation = "leiden"
    readings: list[tuple[int, str]] = field(default_factory=list)

    def validate(self) -> None:
        """Raise InputError for an invalid field, or LimitError for an oversized one."""
        if self.kind is not None:
            check_choice("kind", self.kind, get_args(Kind))
        check_choice("notation", self.notation, get_args(Notation))
        if len(self.text) > MAX_CHARACTERS:
            raise LimitError(
                f"the text has {len(self.text)} characters, and the limit is {MAX_CHARACTERS}: split it"
            )
        if len(self.readings) > MAX_READINGS:
            raise LimitError(
                f"there are {len(self.readings)} readings, and the limit is {MAX_READINGS}: pass fewer"
            )
        if re.search("[\0\ud800-\udfff]", self.text + "".join(r for _, r in self.readings)):
            raise InputError("the text is not UTF-8: save it again with that encoding")
        if any(not 0 <= gap < MAX_CHARACTERS for gap, _ in self.readings):
            raise InputError(
                "a reading is for no gap: gap indices start at 0 in Python, and at 1 on the command line"
            )
        mojibake.check_encoding(self.text)
        if not greek.is_greek(self.text):
            raise InputError("the text has no Greek letters: pass Unicode Greek")


class EditionOptions(NamedTuple):
    """The options that apply to every edition of a request.

    Attributes:
        task: The model to run.
        top: The number of candidates per gap, or of findspots.
        parallels: The number of parallels to retrieve.
        saliency: Whether to compute saliency.
    """

    task: Literal["restorer", "attributor"]
    top: int
    parallels: int = 0
    saliency: bool = False

    def validate(self) -> None:
        """Raise LimitError if `top` or `parallels` is out of range."""
        for name, minimum, maximum in (("top", 1, MAX_CANDIDATES), ("parallels", 0, MAX_PARALLELS)):
            if getattr(self, name) not in range(minimum, maximum + 1):
                raise LimitError(
                    f"{name} is {getattr(self, name)}: use a value from {minimum} to {maximum}"
                )


@dataclass(slots=True)
class Weight:
    """The contribution of a span of the text to a prediction.

    Attributes:
        start: The start offset in the text.
        end: The exclusive end offset.
        weight: The drop in the prediction's natural log probability without the span.
    """

    start: int
    end: int
    weight: float


@dataclass(slots=True)
class Saliency:
    """The parts of a text that a prediction depends on.

    Attributes:
        words: Weights of whole words.
        characters: Weights of single characters.
    """

    words: list[Weight]
    characters: list[Weight]


@dataclass(slots=True)
class Candidate:
    """One restoration of a gap.

    Attributes:
        text: The missing characters: lower-case, unaccented, with σ for ς and any word breaks.
        probability: The candidate's probability, from 0 to 1.
        accented: The same characters, with accents if the word is in the lexicon.
        words: The whole words that the characters complete, such as βο[υλῇ].
    """

    text: str
    probability: float
    accented: str
    words: str


@dataclass(slots=True)
class Gap:
    """A lacuna and its ranked restorations.

    Attributes:
        start: The start offset of the gap's notation in the text.
        end: The exclusive end offset.
        candidates: The first is the most probable one that is consistent with the preceding
            gaps. The rest follow by descending probability.
        readings: The caller's restorations, scored.
        saliency: The saliency of the first candidate, if requested.
    """

    start: int
    end: int
    candidates: list[Candidate]
    readings: list[Candidate] = field(default_factory=list)
    saliency: Saliency | None = None


@dataclass(slots=True)
class Restoration:
    """The restorer's result for one text.

    Attributes:
        text: The input text, which the offsets index.
        gaps: The gaps in text order.
        models: The name and version of the model used, by task.
    """

    text: str
    gaps: list[Gap]
    models: dict[str, str] = field(default_factory=dict)

    @property
    def restored(self) -> str:
        """The text, with each gap's first candidate in square brackets."""
        return "".join(segment for segment, _ in self.iter_segments())

    def iter_segments(self) -> Iterator[tuple[str, Gap | None]]:
        """Split `restored` at the gaps.

        Yields:
            Each segment with the gap that it fills, or with None if it is original text.
        """
        previous_end = 0
        for gap in self.gaps:
            before, letters = self.text[previous_end : gap.start], gap.candidates[0].accented
            needs_brackets = self.text[gap.start] == "[" or (
                self.text[gap.start] in "?#"
                and self.text.rfind("[", 0, gap.start) <= self.text.rfind("]", 0, gap.start)
            )
            if _WORD_BOUNDARY.match(self.text, gap.end):
                letters = letters.rstrip()
            yield before, None
            yield (f"[{letters}]" if needs_brackets else letters), gap
            previous_end = gap.end
        yield self.text[previous_end:], None

    def to_html(self) -> str:
        """Return a self-contained HTML page with the restored text and each gap's candidates."""
        from deltos_core import display

        return display.render_page("restoration", "Restorations", restoration=self)

    def _repr_html_(self) -> str:
        from deltos_core import display

        return display.render_fragment("restoration", restoration=self)

    def to_pandas(self) -> Any:
        """Convert the candidates and readings to a table.

        Returns:
            A DataFrame with one row per candidate or reading. `gap` is the 0-based gap index,
            and `number` is the 1-based label that `to_html` shows.

        Raises:
            DeltosError: pandas is not installed.
        """
        rows = (
            (
                index,
                gap.start,
                gap.end,
                c.text,
                c.accented,
                c.words,
                c.probability,
                is_reading,
                index + 1,
            )
            for index, gap in enumerate(self.gaps)
            for is_reading, candidates in ((False, gap.candidates), (True, gap.readings))
            for c in candidates
        )
        columns = "gap", "start", "end", "text", "accented", "words", "probability", "is_reading"
        return dataframes.make_dataframe(rows, (*columns, "number"))

    def to_json(self, **extra_fields: object) -> str:
        """Return the fields and `restored` as one line of JSON.

        Args:
            **extra_fields: Fields to write first, such as an `id`.
        """
        return json.dumps(
            extra_fields | serialization.to_dict(self) | {"restored": self.restored},
            ensure_ascii=False,
        )


@dataclass(slots=True)
class Decade:
    """One bin of a date distribution.

    Attributes:
        start: The decade's first year, negative for BCE.
        probability: The probability that the text was written in the decade.
    """

    start: int
    probability: float


@dataclass(slots=True)
class Date:
    """A predicted date of writing. Years are negative for BCE.

    Attributes:
        estimate: The point estimate.
        interval: The first and last year of the 80% interval.
        decades: The distribution over decades.
        saliency: The saliency of the date, if requested.
    """

    estimate: int
    interval: tuple[int, int]
    decades: list[Decade]
    saliency: Saliency | None = None


@dataclass(slots=True)
class Place:
    """A predicted findspot.

    Attributes:
        name: The name of the findspot.
        probability: Its probability, from 0 to 1.
        latitude: Degrees north, if known.
        longitude: Degrees east, if known.
    """

    name: str
    probability: float
    latitude: float | None = None
    longitude: float | None = None


@dataclass(slots=True)
class Parallel:
    """A dated training text that is similar to the input.

    Attributes:
        id: The text's identifier in its corpus.
        url: The address of its edition.
        not_before: Its earliest possible year, negative for BCE.
        not_after: Its latest possible year.
        similarity: Its similarity to the input. Higher is closer.
        place: Its findspot, if known.
    """

    id: str
    url: str
    not_before: int
    not_after: int
    similarity: float
    place: str | None = None


@dataclass(slots=True)
class Attribution:
    """The attributor's result for one text.

    Attributes:
        text: The input text, which saliency offsets index.
        kind: The document type, as specified or as inferred.
        date: The predicted date.
        places: Findspots by descending probability.
        elsewhere: The probability of a findspot that is not among the model's classes.
        parallels: The nearest dated training texts.
        warnings: Reasons to distrust the prediction.
        place_saliency: The saliency of the first findspot, if requested.
        models: The name and version of the model used, by task.
    """

    text: str
    kind: Kind
    date: Date
    places: list[Place]
    elsewhere: float
    parallels: list[Parallel]
    warnings: list[str] = field(default_factory=list)
    place_saliency: Saliency | None = None
    models: dict[str, str] = field(default_factory=dict)

    def to_json(self, **extra_fields: object) -> str:
        """Return the fields as one line of JSON.

        Args:
            **extra_fields: Fields to write first, such as an `id`.
        """
        return json.dumps(extra_fields | serialization.to_dict(self), ensure_ascii=False)

    def to_html(self) -> str:
        """Return a self-contained HTML page with the date histogram, a map and the parallels."""
        from deltos_core import display

        return display.render_page(
            "attribution", "Date and place", attribution=self, format_years=format_year_range
        )

    def _repr_html_(self) -> str:
        from deltos_core import display

        return display.render_fragment(
            "attribution", attribution=self, format_years=format_year_range
        )

    def to_pandas(self, part: Literal["places", "decades", "parallels"] = "places") -> Any:
        """Convert one list of the result to a table.

        Args:
            part: The list to convert.

        Returns:
            A DataFrame with one row per `Place`, `Decade` or `Parallel`.

        Raises:
            InputError: `part` is unknown.
            DeltosError: pandas is not installed.
        """
        parts: dict[str, tuple[type, Sequence[Any]]] = {
            "places": (Place, self.places),
            "decades": (Decade, self.date.decades),
            "parallels": (Parallel, self.parallels),
        }
        check_choice("part", part, parts)
        row_type, rows = parts[part]
        return dataframes.make_dataframe(
            map(astuple, rows), [column.name for column in fields(row_type)]
        )


def format_year_range(first: int, last: int | None = None) -> str:
    """Format a year, or an inclusive range of years, with BCE or CE."""
    years = dict.fromkeys((first, first if last is None else last))
    return " to ".join(f"{-year} BCE" if year < 0 else f"{year} CE" for year in years)


EditionResult = Restoration | Attribution | DeltosError
