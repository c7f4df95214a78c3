"""The interfaces that each generative model implements.

Shapes: K senses, N snippets, V words, T periods, G genres.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from deltos_core.senses.fit import Progress
from deltos_services.sense_model.observations import Observations

Array = NDArray[np.floating[Any]]
type ProgressGenerator[T] = Generator[Progress, None, T]
"""A computation that yields progress updates and returns T. Closing it cancels the computation."""
ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""An order-preserving `map`, such as `ThreadPoolExecutor.map`."""


class Draw(NamedTuple):
    """One posterior sample. The first axis of each array is the sense."""

    prevalence: Array
    """[K, G + 1, T]: p(sense | genre, period). The last genre is the unknown genre."""
    probabilities: Array
    """[K, N]: each snippet's sense probabilities."""
    weights: Array
    """[K, T or 1, V]: plus `offsets`, log p(word | sense, period) up to a sense-independent term."""
    offsets: Array
    """[K, T]"""

    def reorder_senses(self, order: NDArray[np.intp]) -> Draw:
        return Draw(*(array[order] for array in self))


def round_probabilities(probabilities: Array) -> list[list[float]]:
    """Convert a matrix to lists, at the precision that results have."""
    rows: list[list[float]] = probabilities.astype(np.float64).round(6).tolist()
    return rows


class MarkovChain(Protocol):
    def step(self, is_warm_up: bool) -> None: ...

    def get_draw(self) -> Draw: ...


class GenerativeModel(Protocol):
    default_iterations: int
    is_linear: bool
    """Whether `Draw.weights` are linear in the lemma vectors."""

    def keeps_word(self, word: str, count: int) -> bool:
        """Return whether a content word with `count` occurrences belongs in the vocabulary."""

    def check_size(self, data: Observations, sense_count: int) -> None:
        """Raise `LimitError` if the model would have too many parameters."""

    def start_chains(
        self,
        data: Observations,
        sense_count: int,
        rngs: list[np.random.Generator],
        parallel_map: ParallelMap,
    ) -> ProgressGenerator[list[MarkovChain]]:
        """Initialize one chain for each of `rngs`."""

    def score_held_out(
        self, training: Observations, test: Observations, sense_count: int, rng: np.random.Generator
    ) -> float:
        """Fit `training` approximately, and return the log-likelihood of the words in `test`."""
