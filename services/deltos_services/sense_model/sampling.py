"""Running Markov chains in parallel, and aligning their sense labels to undo label switching."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from deltos_core.senses.fit import Progress
from deltos_services.sense_model.chain import (
    Array,
    Draw,
    MarkovChain,
    ParallelMap,
    ProgressGenerator,
)

_WARM_UP_FRACTION = 0.2
_MAX_DRAWS_PER_CHAIN = 300
_SNIPPET_UPDATES_PER_REPORT = 10_000  # Snippets × iterations between progress updates.
_MAX_ITERATIONS_PER_REPORT = 10


class Posterior(NamedTuple):
    mean: Draw
    prevalence_draws: Array
    """[chains, draws, K, G + 1, T]"""


def sample_posterior(
    chains: list[MarkovChain], iterations: int, snippet_count: int, parallel_map: ParallelMap
) -> ProgressGenerator[Posterior]:
    """Run each chain for `iterations`, and pool the draws with the most frequent sense first."""
    runners = [_ChainRunner(chain, iterations) for chain in chains]
    interval = min(_SNIPPET_UPDATES_PER_REPORT // snippet_count + 1, _MAX_ITERATIONS_PER_REPORT)
    for start in range(0, iterations, interval):
        end = min(start + interval, iterations)
        list(parallel_map(partial(_ChainRunner.advance_to, iteration=end), runners))
        yield Progress("sampling", end, iterations)
    reference = runners[0].get_sum().probabilities
    reference = reference[np.argsort(-reference.sum(1), kind="stable")]
    sums, aligned_draws = [], []
    for runner in runners:
        order = _align_senses(runner.get_sum().probabilities, reference)
        sums.append(runner.get_sum().reorder_senses(order))
        aligned_draws.append(np.array(runner.prevalence_draws)[:, order])
    draws = np.array(aligned_draws)
    draw_count = draws.shape[0] * draws.shape[1]
    mean = Draw(*(np.sum(arrays, 0) / draw_count for arrays in zip(*sums, strict=True)))
    order = np.argsort(-mean.probabilities.sum(1), kind="stable")
    return Posterior(mean.reorder_senses(order), draws[:, :, order])


class _ChainRunner:
    """Steps a chain, and records the sum of its thinned draws and each draw's prevalence."""

    def __init__(self, chain: MarkovChain, iterations: int) -> None:
        self._chain, self._iteration = chain, 0
        self._warm_up_iterations = int(iterations * _WARM_UP_FRACTION)
        self._thinning = -((self._warm_up_iterations - iterations) // _MAX_DRAWS_PER_CHAIN)
        self._sums: list[Array] = []
        self.prevalence_draws: list[Array] = []

    def get_sum(self) -> Draw:
        return Draw(*self._sums)

    def advance_to(self, iteration: int) -> None:
        while self._iteration < iteration:
            self._iteration += 1
            is_warm_up = self._iteration <= self._warm_up_iterations
            self._chain.step(is_warm_up)
            if not is_warm_up and self._iteration % self._thinning == 0:
                self._record_draw(self._chain.get_draw())

    def _record_draw(self, draw: Draw) -> None:
        if self._sums:  # Labels can also switch within a chain.
            order = _align_senses(draw.probabilities, self.get_sum().probabilities)
            draw = draw.reorder_senses(order)
        else:
            self._sums = [np.zeros(array.shape) for array in draw]
        for total, array in zip(self._sums, draw, strict=True):
            total += array
        self.prevalence_draws.append(draw.prevalence.astype(np.float32))


def _align_senses(probabilities: Array, reference: Array) -> NDArray[np.intp]:
    """Return the sense permutation that maximizes the overlap with `reference`. Both are [K, N]."""
    order: NDArray[np.intp] = linear_sum_assignment(reference @ probabilities.T, maximize=True)[1]
    return order
