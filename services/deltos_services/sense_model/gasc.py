"""GASC, SCAN and GASC-independent (Perrone et al. 2019, section 3), by one blocked Gibbs sampler.

p(word | sense, period) is softmax(ψ[period, sense]), and p(sense | genre, period) is
softmax(φ[period, genre]). Both ψ and φ are random walks in time. SCAN is GASC with one genre, and
GASC-independent fits SCAN to each genre separately.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from deltos_core.errors import LimitError
from deltos_core.senses.fit import Progress
from deltos_core.senses.snippets import Method
from deltos_services.sense_model import gasc_kernels as kernels
from deltos_services.sense_model.chain import (
    Array,
    Draw,
    MarkovChain,
    ParallelMap,
    ProgressGenerator,
)
from deltos_services.sense_model.observations import Observations


class Hyperparameters(NamedTuple):
    """The shape and rate of the Gamma prior on φ's precision, and ψ's fixed precision."""

    shape: float
    rate: float
    psi_precision: float


HYPERPARAMETER_SETTINGS = {
    1: Hyperparameters(7, 3, 10),
    2: Hyperparameters(7, 3, 100),
    3: Hyperparameters(1, 1, 100),
}
_MAX_PSI_PARAMETERS = 3_000_000
# The sampler rarely leaves its initial mode, so initialization gets about a second.
_INITIALIZATION_UPDATES = 1_000_000
_PHI_SWEEPS_PER_STEP = 10  # A sweep of φ is cheap, and mixes slowly.
_HELD_OUT_ITERATIONS, _HELD_OUT_DRAWS = 200, 10


class GascModel:
    """The `GenerativeModel` of the paper's three methods."""

    default_iterations = 1000
    is_linear = False

    def __init__(self, method: Method, setting: int) -> None:
        self._method, self._prior = method, HYPERPARAMETER_SETTINGS[setting]

    def keeps_word(self, word: str, count: int) -> bool:
        return True

    def check_size(self, data: Observations, sense_count: int) -> None:
        model_count = len(np.unique(data.genre_ids)) if self._method == "gasc-independent" else 1
        parameter_count = model_count * sense_count * data.period_count * len(data.words)
        if parameter_count > _MAX_PSI_PARAMETERS:
            raise LimitError(
                f"{self._method} would have {parameter_count} parameters, and the limit is "
                f"{_MAX_PSI_PARAMETERS}: use the default model, or fewer senses or genres"
            )

    def start_chains(
        self,
        data: Observations,
        sense_count: int,
        rngs: list[np.random.Generator],
        parallel_map: ParallelMap,
    ) -> ProgressGenerator[list[MarkovChain]]:
        chains: list[MarkovChain] = []
        for chain in parallel_map(partial(self._create_chain, data, sense_count), rngs):
            chains.append(chain)
            yield Progress("searching", len(chains), len(rngs))
        return chains

    def score_held_out(
        self, training: Observations, test: Observations, sense_count: int, rng: np.random.Generator
    ) -> float:
        """Average the log-likelihood over the last ten draws, as in section 5."""
        chain, scores = self._create_chain(training, sense_count, rng), []
        tokens = _Tokens.from_observations(test)
        for remaining in range(_HELD_OUT_ITERATIONS, 0, -1):
            chain.step(is_warm_up=False)
            if remaining <= _HELD_OUT_DRAWS:
                prevalence, _, weights, offsets = chain.get_draw()
                log_joint = _score_snippets(weights.transpose(1, 0, 2), offsets.T, tokens)
                log_joint += np.log(prevalence[:, test.genre_ids, test.period_ids].T.clip(1e-300))
                scores.append(np.sum(logsumexp(log_joint, 1)))
        return float(np.mean(scores))

    def _create_chain(
        self, data: Observations, sense_count: int, rng: np.random.Generator
    ) -> MarkovChain:
        if self._method == "gasc-independent":
            return _IndependentChain(data, sense_count, self._prior, rng)
        return GibbsChain(data, sense_count, self._prior, rng, use_genres=self._method == "gasc")


class _Tokens(NamedTuple):
    """The snippets as a ragged array of word ids."""

    period_ids: NDArray[np.intp]
    """[N]"""
    starts: NDArray[np.intp]
    """[N + 1]: each snippet's offset in `word_ids`."""
    word_ids: NDArray[np.intp]
    """One entry per occurrence."""

    @classmethod
    def from_observations(cls, data: Observations) -> _Tokens:
        word_ids = np.repeat(data.counts.indices, data.counts.data.astype(int)).astype(np.intp)
        return cls(data.period_ids, np.r_[0, data.lengths.astype(np.intp).cumsum()], word_ids)


def _score_snippets(psi: Array, offsets: Array, tokens: _Tokens) -> Array:
    """Return the log probability [N, K] of each snippet's words under each sense."""
    sums = kernels.sum_word_scores(np.ascontiguousarray(psi, np.float64), *tokens)
    scores: Array = sums + np.diff(tokens.starts)[:, None] * offsets[tokens.period_ids]
    return scores


class GibbsChain:
    """One chain of GASC, or of SCAN if `use_genres` is False or no genre is known."""

    def __init__(
        self,
        data: Observations,
        sense_count: int,
        prior: Hyperparameters,
        rng: np.random.Generator,
        use_genres: bool = True,
    ) -> None:
        self._output_genre_count, self._prior, self._rng = len(data.genres) + 1, prior, rng
        if not (use_genres and data.cell_counts[:-1].any()):
            data = replace(data, genre_ids=np.zeros(len(data), np.intp), genres=[""])
        self._data, self._tokens = data, _Tokens.from_observations(data)
        self._token_snippets = np.repeat(np.arange(len(data)), np.diff(self._tokens.starts))
        genre_sizes = data.cell_counts[:-1].sum(1)
        genre_count = len(genre_sizes)
        self._genre_prior = genre_sizes / genre_sizes.sum()
        self._missing_genre_indices = np.flatnonzero(data.genre_ids == genre_count)
        self._genre_ids = data.genre_ids.copy()
        self._genre_ids[self._missing_genre_indices] = rng.choice(
            genre_count, len(self._missing_genre_indices), p=self._genre_prior
        )
        cell_ids = self._genre_ids * data.period_count + data.period_ids
        sweep_count = _INITIALIZATION_UPDATES // max(len(data), 1000) + 20
        self._sense_ids = kernels.cluster_snippets(
            cell_ids, *self._tokens[1:], len(data.words), sense_count, sweep_count, rng
        )
        self._phi = np.empty((data.period_count, genre_count, sense_count))
        self._psi = np.empty((data.period_count, sense_count, len(data.words)))
        self._phi[:] = _compute_centered_log(self._count_senses() + 1)
        self._psi[:] = _compute_centered_log(self._count_words().sum(0) + kernels.PSEUDOCOUNT)
        self._phi_precision = prior.shape / prior.rate

    def step(self, is_warm_up: bool) -> None:
        rng, prior, period_ids = self._rng, self._prior, self._data.period_ids
        kernels.resample_logits(self._psi, self._count_words(), float(prior.psi_precision), rng)
        sense_counts = self._count_senses()
        for _ in range(_PHI_SWEEPS_PER_STEP):
            kernels.resample_logits(self._phi, sense_counts, self._phi_precision, rng)
        increments = np.diff(self._phi, axis=0)
        self._phi_precision = rng.gamma(prior.shape + increments.size / 2) / (
            prior.rate + (increments**2).sum() / 2
        )
        self._offsets = -np.log(np.exp(self._psi, dtype=np.float32).sum(2))
        prevalence = softmax(self._phi, 2)
        # A missing genre is marginalized while the sense is sampled, then sampled given the sense.
        self._prevalence = np.concatenate(
            [prevalence, (self._genre_prior @ prevalence)[:, None]], 1
        )
        self._log_joint = _score_snippets(self._psi, self._offsets, self._tokens)
        self._log_joint += np.log(self._prevalence.clip(1e-300))[period_ids, self._data.genre_ids]
        self._sense_ids = _sample_categorical(self._log_joint, rng)
        missing = self._missing_genre_indices
        odds = prevalence[period_ids[missing], :, self._sense_ids[missing]] * self._genre_prior
        self._genre_ids[missing] = _sample_categorical(np.log(odds.clip(1e-300)), rng)

    def get_draw(self) -> Draw:
        prevalence = self._prevalence.T
        if prevalence.shape[1] != self._output_genre_count:  # All genres were pooled into one.
            prevalence = prevalence[:, :1]
        shape = len(prevalence), self._output_genre_count, self._data.period_count
        return Draw(
            np.broadcast_to(prevalence, shape),
            softmax(self._log_joint, 1).T,
            self._psi.transpose(1, 0, 2),
            self._offsets.T,
        )

    def _count_senses(self) -> NDArray[np.intp]:
        indices = self._data.period_ids, self._genre_ids, self._sense_ids
        return _count_indices(indices, self._phi.shape)

    def _count_words(self) -> NDArray[np.intp]:
        snippets = self._token_snippets
        indices = self._data.period_ids[snippets], self._sense_ids[snippets], self._tokens.word_ids
        return _count_indices(indices, self._psi.shape)


class _IndependentChain:
    """One SCAN chain per genre, including the unknown genre.

    Each genre has separate senses, whose prevalence in all other genres is 0.
    """

    def __init__(
        self, data: Observations, sense_count: int, prior: Hyperparameters, rng: np.random.Generator
    ) -> None:
        self._genre_ids = data.genre_ids
        self._chains = {
            genre_id: GibbsChain(
                data.select_snippets(data.genre_ids == genre_id),
                sense_count,
                prior,
                rng,
                use_genres=False,
            )
            for genre_id in np.unique(data.genre_ids).tolist()
        }

    def step(self, is_warm_up: bool) -> None:
        for chain in self._chains.values():
            chain.step(is_warm_up)

    def get_draw(self) -> Draw:
        draws = []
        for genre_id, chain in self._chains.items():
            draw = chain.get_draw()
            probabilities = np.zeros((len(draw.prevalence), len(self._genre_ids)))
            probabilities[:, self._genre_ids == genre_id] = draw.probabilities
            genre_mask = np.arange(draw.prevalence.shape[1]) == genre_id
            prevalence = draw.prevalence * genre_mask[:, None]
            draws.append(draw._replace(prevalence=prevalence, probabilities=probabilities))
        return Draw(*map(np.concatenate, zip(*draws, strict=True)))


def _count_indices(
    indices: tuple[NDArray[np.intp], ...], shape: tuple[int, ...]
) -> NDArray[np.intp]:
    """Return the histogram of a multi-index, as an array of `shape`."""
    flat_indices = np.ravel_multi_index(indices, shape)
    return np.bincount(flat_indices, minlength=np.prod(shape)).reshape(shape)


def _compute_centered_log(counts: Array | NDArray[np.intp]) -> Array:
    logs = np.log(counts)
    centered: Array = logs - logs.mean(-1, keepdims=True)
    return centered


def _sample_categorical(logits: Array, rng: np.random.Generator) -> NDArray[np.intp]:
    """Sample one column index per row, by the Gumbel-max method."""
    indices: NDArray[np.intp] = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    return indices
