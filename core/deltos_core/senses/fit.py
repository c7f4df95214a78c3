"""The sense model's result types. Their field names are saved JSON keys and proto fields."""

import json
import math
import os
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from deltos_core import dataframes, serialization
from deltos_core.errors import InputError
from deltos_core.senses import fit_io
from deltos_core.senses.paths import check_local_path
from deltos_core.senses.snippets import MAX_PERIODS, FitConfig, get_lemma_key

CREDIBLE_MASS = 0.9
MAX_R_HAT = 1.1
_MAX_LINEAR_WORDS = 5000
_MAX_SENSES = 1000  # GASC-independent has separate senses for each genre.
_MIN_GENRE_SNIPPETS = 5  # With fewer, a genre's shares mostly reflect the other genres'.


@dataclass(slots=True)
class Period:
    """A time bin, with its snippet count."""

    time: int
    label: str
    snippets: int


@dataclass(slots=True)
class Genre:
    name: str
    snippets: list[int]
    """The snippet count in each period."""


@dataclass(slots=True)
class Curve:
    """A sense's share in each period: the posterior mean and the 90% credible interval."""

    mean: list[float]
    low: list[float]
    high: list[float]


@dataclass(slots=True)
class Word:
    lemma: str
    probability: float
    """The lemma's relative frequency among the sense's context words."""


@dataclass(slots=True)
class Quotation:
    """The text of a snippet, with the probability of the sense that it illustrates."""

    id: str
    text: str
    citation: str
    probability: float

    @property
    def is_blank(self) -> bool:
        """Whether each form is "_", as when a saved fit quotes a lemma-only file."""
        return not self.text.strip("_… ")


@dataclass(slots=True)
class Sense:
    share: float
    """The fraction of all snippets that have this sense."""
    words: list[Word]
    """Context words, the most typical first."""
    overall: Curve
    by_genre: list[Curve]
    """In the order of `SenseFit.genres`."""
    passages: list[Quotation] = field(default_factory=list)

    @property
    def label(self) -> str:
        return ", ".join(word.lemma for word in self.words[:3]) or "no typical words"


@dataclass(slots=True)
class Assignment:
    """A fitted snippet's probability of each sense."""

    id: str
    probabilities: list[float]
    context_digest: str = ""
    """A checksum of the snippet's row in a table. Empty for a corpus, and optional in a saved fit."""


@dataclass(slots=True)
class Diagnostics:
    """The worst convergence statistics over the senses' shares in the non-empty periods."""

    r_hat: float
    effective_samples: float
    draws: int


@dataclass(slots=True)
class Trial:
    """The cross-validation score of one sense count."""

    senses: int
    log_likelihood: float
    """Per held-out word."""


@dataclass(slots=True)
class Evidence:
    """Each context word's log odds for each sense, in thousandths: its weight plus the offset."""

    words: list[str]
    weights: list[int]
    """Flattened [period, sense, word]. The period axis has size 1 if `linear`."""
    offsets: list[int]
    """Flattened [period, sense]."""
    linear: bool
    """Whether `weights` are linear in the lemma vectors, and so extrapolate to other words."""


@dataclass(slots=True)
class Usage:
    """An occurrence of the lemma in a new text, with its probability of each sense."""

    start: int
    end: int
    context: str
    probabilities: list[float]

    @property
    def sense(self) -> int:
        """The index of the most probable sense."""
        return self.probabilities.index(max(self.probabilities))


class Progress(NamedTuple):
    """A progress update: `done` of `total` steps of `stage` are complete."""

    stage: str
    done: int
    total: int


@dataclass(slots=True, repr=False)
class SenseFit:
    """A lemma's senses, with their shares by period and genre."""

    lemma: str
    settings: FitConfig
    periods: list[Period]
    genres: list[Genre]
    senses: list[Sense]
    """The most frequent first."""
    diagnostics: Diagnostics
    evidence: Evidence
    snippets: list[Assignment] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    """The score of each candidate sense count. Empty if the caller set the count."""
    epoch: int | None = None
    """The century index of time 0, where 0 is 1 to 100 CE. None unless the periods are centuries."""
    warnings: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        senses = "; ".join(f"{sense.share:.0%} {sense.label}" for sense in self.senses)
        return f"<SenseFit of {self.lemma}: {senses}>"

    def genre_shares(self) -> dict[str, list[float]]:
        """Average each sense's share over all periods, for each genre with five snippets or more.

        Returns:
            The senses' shares by genre name, in descending order of snippet count. If no genre
            has five snippets, the largest genres are returned.
        """
        totals = [sum(genre.snippets) for genre in self.genres]
        min_count = max(min(_MIN_GENRE_SNIPPETS, max(totals, default=0)), 1)
        return {
            self.genres[index].name: self._average_genre_shares(index)
            for index in sorted(range(len(totals)), key=lambda index: -totals[index])
            if totals[index] >= min_count
        }

    def _average_genre_shares(self, genre_index: int) -> list[float]:
        counts = self.genres[genre_index].snippets
        return [
            _compute_weighted_mean(sense.by_genre[genre_index].mean, counts)
            for sense in self.senses
        ]

    def likeliest_genre(self, sense: int) -> str | None:
        """Find the genre in which a sense has its largest share.

        Args:
            sense: An index into `senses`.

        Returns:
            The genre's name, or None if the fit has no genres.

        Raises:
            InputError: `sense` is out of range.
        """
        if not 0 <= sense < len(self.senses):
            raise InputError(
                f"sense {sense} is out of range: give an index from 0 to {len(self.senses) - 1}"
            )
        genre_shares = self.genre_shares()
        return max(genre_shares, key=lambda genre: genre_shares[genre][sense], default=None)

    def most_unusual_sense(self, genre: str) -> int:
        """Find the sense whose share in a genre is lowest relative to its overall share.

        Args:
            genre: A genre name, matched case-insensitively.

        Returns:
            An index into `senses`.

        Raises:
            InputError: The fit has no such genre.
        """
        genre_shares = self._average_genre_shares(self.get_genre_index(genre))
        ratios = [
            genre_share / max(sense.share, 1e-4)
            for genre_share, sense in zip(genre_shares, self.senses, strict=True)
        ]
        return ratios.index(min(ratios))

    def alike_genres(self) -> list[tuple[str, str, float]]:
        """Rank pairs of genres by the overlap of their sense distributions.

        Returns:
            Two genre names and their overlap, from 0 to 1, in descending order of overlap.
        """
        pairs = [
            (first, second, round(math.fsum(map(min, first_shares, second_shares, strict=True)), 4))
            for (first, first_shares), (second, second_shares) in combinations(
                self.genre_shares().items(), 2
            )
        ]
        return sorted(pairs, key=lambda pair: -pair[2])

    def get_genre_index(self, name: str) -> int:
        """Return the index in `genres` of `name`, matched case-insensitively.

        Raises:
            InputError: The fit has no such genre.
        """
        names = [genre.name.casefold() for genre in self.genres]
        if name.casefold() not in names:
            choices = ", ".join(genre.name for genre in self.genres)[:600]
            raise InputError(
                f"the fit has no genre {name[:60]!r}: omit the genre, or give one of: {choices}"
            )
        return names.index(name.casefold())

    def validate(self) -> None:
        """Raise `InputError` if the fields' sizes or ranges are inconsistent, as after editing."""
        period_count, sense_count, evidence = len(self.periods), len(self.senses), self.evidence
        curves = [curve for sense in self.senses for curve in (sense.overall, *sense.by_genre)]
        series = [values for curve in curves for values in (curve.mean, curve.low, curve.high)]
        if not (
            0 < period_count <= MAX_PERIODS
            and 0 < sense_count <= _MAX_SENSES
            and all(len(sense.by_genre) == len(self.genres) for sense in self.senses)
            and all(len(values) == period_count for values in series)
            and all(len(genre.snippets) == period_count for genre in self.genres)
            and all(0 <= value <= 1 for values in series for value in values)
            and all(0 <= sense.share <= 1 for sense in self.senses)
            and all(len(snippet.probabilities) == sense_count for snippet in self.snippets)
            and len(evidence.offsets) == period_count * sense_count
            and 0 < len(evidence.words) <= (_MAX_LINEAR_WORDS if evidence.linear else math.inf)
            and len(evidence.weights)
            == (1 if evidence.linear else period_count) * sense_count * len(evidence.words)
        ):
            raise InputError("the fit's parts do not match in size or range: fit the lemma again")

    def to_json(self) -> str:
        """Serialize the fit in the format that `save` writes."""
        fields: dict[str, Any] = {"format_version": fit_io.FORMAT_VERSION}
        fields |= serialization.to_dict(self)
        for index, sense in enumerate(fields["senses"]):
            sense["likeliest_genre"] = self.likeliest_genre(index)
        for genre in fields["genres"]:
            genre["most_unusual_sense"] = self.most_unusual_sense(genre["name"])
        for snippet in fields["snippets"]:
            if not snippet["context_digest"]:
                del snippet["context_digest"]
        fields["alike_genres"] = self.alike_genres()[:10]
        return json.dumps(fields, ensure_ascii=False)

    def to_html(self) -> str:
        """Render a self-contained HTML page of plots."""
        from deltos_core import display

        return display.render_page("senses", f"The senses of {self.lemma}", fit=self)

    def _repr_html_(self) -> str:
        from deltos_core import display

        return display.render_fragment("senses", fit=self)

    def to_pandas(self) -> Any:
        """Build a DataFrame with one row per sense, genre and period.

        Returns:
            A DataFrame whose rows without a `genre` cover all genres. The column `sense` is the
            zero-based index, and `number` is the one-based label that the plots show.
        """
        groups = [
            (None, [period.snippets for period in self.periods]),
            *((genre.name, genre.snippets) for genre in self.genres),
        ]
        rows = (
            (index, sense.label, genre, period.time, period.label, *values, index + 1)
            for index, sense in enumerate(self.senses)
            for (genre, counts), curve in zip(groups, (sense.overall, *sense.by_genre), strict=True)
            for period, *values in zip(
                self.periods, counts, curve.mean, curve.low, curve.high, strict=True
            )
        )
        columns = "sense", "words", "genre", "time", "period", "snippets", "share", "low", "high"
        return dataframes.make_dataframe(rows, (*columns, "number"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit atomically as JSON.

        Args:
            path: A local path. The file is compressed if its name ends in .xz.

        Raises:
            InputError: `path` is a URL, or has content other than a saved fit of the same lemma.
        """
        check_save_path(Path(path), self.lemma)
        fit_io.write_fit(Path(path), self.to_json())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> SenseFit:
        """Read a fit that `save` or `deltos senses fit` wrote.

        Args:
            path: A local JSON file, which is decompressed if its name ends in .xz.

        Returns:
            The validated fit.

        Raises:
            InputError: The file is unreadable, corrupt, or has a newer format version.
        """
        from deltos_core.formats.file_input import open_source

        check_local_path(Path(path))
        with open_source(Path(path)) as file:
            fit = fit_io.read_fit(cls, file, Path(path).suffix)
            fit.validate()
        return fit


def check_save_path(path: Path, lemma: str) -> None:
    """Raise `InputError` unless `path` is new, empty, or a saved fit of `lemma`."""
    check_local_path(path)
    if not path.is_file() or path.stat().st_size == 0:
        return
    remedy = "save to another path, or delete the file"
    try:
        saved_lemma = SenseFit.load(path).lemma
    except InputError as error:
        raise InputError(f"{path} exists and cannot be read as a saved fit: {remedy}") from error
    if (get_lemma_key(saved_lemma) or saved_lemma) != (get_lemma_key(lemma) or lemma):
        raise InputError(f"{path} is a saved fit of {saved_lemma}, not of {lemma}: {remedy}")


def _compute_weighted_mean(values: list[float], weights: list[int]) -> float:
    """Fall back to the unweighted mean if all `weights` are 0."""
    total = sum(value * weight for value, weight in zip(values, weights, strict=True))
    return total / sum(weights) if sum(weights) else sum(values) / len(values)
