"""The sense model's inputs: a lemma's occurrences with their context words, and the fit's options."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Integral
from typing import Literal, Self, get_args

from deltos_core.errors import InputError, LimitError
from deltos_core.text import greek

Method = Literal["default", "gasc", "scan", "gasc-independent"]
METHODS: tuple[Method, ...] = get_args(Method)
MIN_SNIPPETS, MAX_SNIPPETS = 20, 250_000
MAX_SLOTS = 14 * MAX_SNIPPETS
MAX_PERIODS, MAX_GENRES = 50, 1000
DEFAULT_WINDOW, PAPER_WINDOW = 7, 5
_OPTION_RANGES = {
    "senses": (1, 20),
    "window": (1, 50),
    "setting": (1, 3),
    "chains": (2, 8),
    "iterations": (40, 20_000),
    "seed": (0, 2**32 - 1),
}


@lru_cache(1 << 16)
def get_lemma_key(lemma: str) -> str:
    """Normalize `lemma`, ignoring case and homograph number. Return "" if it is not Greek."""
    word = greek.split_homograph(lemma.strip())[0]
    return greek.fold_form(greek.normalize_form(word)) if greek.is_greek(word) else ""


@dataclass(frozen=True)
class FitConfig:
    """The options of a fit. The field names are saved JSON keys and proto fields."""

    model: Method = "default"
    senses: int | None = None
    """The sense count. None selects it by held-out likelihood."""
    window: int | None = None
    """Context words per side. None uses all of them, or `PAPER_WINDOW` for the GASC models."""
    setting: int = 3
    """The hyperparameter setting of the GASC models, as numbered by Perrone et al. 2019."""
    chains: int = 4
    iterations: int | None = None
    """Per chain, including warm-up."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name in _OPTION_RANGES:  # Notebooks often pass NumPy integers.
            if isinstance(value := getattr(self, name), Integral):
                object.__setattr__(self, name, int(value))

    def validate(self) -> None:
        if self.model not in METHODS:
            raise InputError(f"unknown model {self.model[:40]!r}: use one of {', '.join(METHODS)}")
        for name, (minimum, maximum) in _OPTION_RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and minimum <= value <= maximum):
                raise LimitError(
                    f"{name} is {value!r}: give an integer from {minimum} to {maximum}"
                )


@dataclass
class Snippets:
    """A lemma's snippets, in columnar form to save memory."""

    lemma: str
    words: list[str]
    """The vocabulary that `contexts` indexes. Entry 0 is "", the padding."""
    window: int
    contexts: Sequence[int]
    """Flattened [snippet, 2 * window] word ids: the slots before the target, then those after."""
    times: Sequence[int]
    """Each snippet's period. Adjacent periods differ by 1. May be empty for disambiguation."""
    genres: Sequence[str]
    """Each snippet's genre, or "" if it is unknown."""
    epoch: int | None = None
    """The century index of period 0. None unless the periods are centuries."""
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def from_contexts(
        cls,
        lemma: str,
        contexts: Iterable[tuple[Sequence[str], Sequence[str]]],
        times: Sequence[int],
        genres: Sequence[str],
    ) -> Self:
        """Build snippets from each occurrence's left and right lemmas, padded to one width."""
        pairs = list(contexts)
        window = max([1, *(len(side) for pair in pairs for side in pair)])
        check_snippet_limits(lemma, len(pairs), window)
        word_ids = {"": 0}
        slots = [
            word_ids.setdefault(word, len(word_ids))
            for left, right in pairs
            for word in (*[""] * (window - len(left)), *left, *right, *[""] * (window - len(right)))
        ]
        return cls(lemma, list(word_ids), window, slots, times, genres)

    def __len__(self) -> int:
        return len(self.genres)

    def validate(self) -> None:
        check_snippet_limits(self.lemma, len(self), self.window)
        if (
            self.words[:1] != [""]
            or self.window < 1
            or len(self.contexts) != 2 * self.window * len(self)
            or len(self.times) not in (0, len(self))
            or max(self.contexts, default=0) >= len(self.words)
        ):
            raise InputError(
                "the snippets' words, window, contexts, times and genres are inconsistent: "
                "see the message Snippets in senses.proto"
            )

    def validate_for_fitting(self) -> None:
        self.validate()
        check_min_snippet_count(self.lemma, len(self.times))
        if (period_count := max(self.times) - min(self.times) + 1) > MAX_PERIODS:
            raise LimitError(
                f"the times span {period_count} periods, and the limit is {MAX_PERIODS}: number "
                "the periods 1, 2, 3, or replace the column 'time' by years in a column 'date'"
            )
        if (genre_count := len(set(self.genres))) > MAX_GENRES:
            raise LimitError(
                f"there are {genre_count} genres, and the limit is {MAX_GENRES}: merge some genres"
            )


def check_min_snippet_count(lemma: str, snippet_count: int) -> None:
    if snippet_count < MIN_SNIPPETS:
        raise InputError(
            f"{lemma[:40]} has {snippet_count} usable snippets, and a fit needs {MIN_SNIPPETS}: "
            "give more text"
        )


def check_snippet_limits(lemma: str, snippet_count: int, window: int) -> None:
    """Raise `LimitError` above `MAX_SNIPPETS` snippets or `MAX_SLOTS` context slots."""
    if snippet_count > MAX_SNIPPETS or 2 * window * snippet_count > MAX_SLOTS:
        raise LimitError(
            f"{lemma[:40]} has {snippet_count} snippets of {2 * window} words, and the limit is "
            f"{MAX_SNIPPETS} snippets or {MAX_SLOTS} words: use part of the corpus, or a smaller window"
        )
