"""The model-independent steps of a fit: select the sense count, sample, and summarize."""

from dataclasses import replace
from functools import partial

import numpy as np

from deltos_core.errors import LimitError
from deltos_core.senses.fit import Progress, SenseFit, Trial
from deltos_core.senses.snippets import PAPER_WINDOW, FitConfig, Snippets, check_min_snippet_count
from deltos_services.sense_model import evidence, sampling, summary
from deltos_services.sense_model.chain import GenerativeModel, ParallelMap, ProgressGenerator
from deltos_services.sense_model.embedded import EmbeddedModel
from deltos_services.sense_model.observations import Observations
from deltos_services.sense_model.vectors import LemmaVectors

_MAX_PREVALENCE_PARAMETERS = 50_000
_MAX_OPERATIONS = 2_000_000_000  # Snippets × senses × chains × iterations: about an hour.
_MAX_CANDIDATE_SENSES = 8
_MIN_SNIPPETS_PER_SENSE = 10
_FOLD_COUNT = 5
_MIN_HELD_OUT_SNIPPETS = 200  # Folds are added until this many snippets have been held out.
# More senses nearly always predict slightly better, so the smallest count with this fraction of
# the best gain is selected.
_MIN_GAIN_FRACTION = 0.8


def fit_senses(
    snippets: Snippets, config: FitConfig, vectors: LemmaVectors, parallel_map: ParallelMap
) -> ProgressGenerator[SenseFit]:
    model: GenerativeModel = EmbeddedModel(vectors)
    if config.model != "default":
        from deltos_services.sense_model.gasc import GascModel  # numba is slow to import.

        model = GascModel(config.model, config.setting)
        config = replace(config, window=config.window or PAPER_WINDOW)
    data = Observations.from_snippets(snippets, config.window, model.keeps_word)
    check_min_snippet_count(snippets.lemma, int((data.lengths > 0).sum()))
    max_senses = config.senses or min(_MAX_CANDIDATE_SENSES, len(data) // _MIN_SNIPPETS_PER_SENSE)
    iterations = config.iterations or model.default_iterations
    model.check_size(data, max_senses)
    _check_limits(data, max_senses, config.chains * (config.iterations or 0))
    selection_rng, *chain_rngs = np.random.default_rng(config.seed).spawn(config.chains + 1)
    trials: list[Trial] = []
    if not config.senses:
        trials = yield from _cross_validate(model, data, max_senses, selection_rng, parallel_map)
    sense_count = config.senses or _select_sense_count(trials)
    chains = yield from model.start_chains(data, sense_count, chain_rngs, parallel_map)
    posterior = yield from sampling.sample_posterior(chains, iterations, len(data), parallel_map)
    window = min(config.window or snippets.window, snippets.window)
    fit = summary.summarize_posterior(
        snippets,
        replace(config, senses=sense_count, window=window, iterations=iterations),
        data,
        posterior,
        evidence.build_evidence(data, posterior.mean, vectors if model.is_linear else None),
    )
    return replace(fit, trials=trials)


def split_folds(
    data: Observations, rng: np.random.Generator
) -> list[tuple[Observations, Observations]]:
    """Return the (training, test) pairs of a five-fold cross-validation."""
    fold_ids = rng.permutation(len(data)) % _FOLD_COUNT
    return [
        (data.select_snippets(fold_ids != fold), data.select_snippets(fold_ids == fold))
        for fold in range(_FOLD_COUNT)
    ]


def _check_limits(data: Observations, sense_count: int, step_count: int) -> None:
    if (parameter_count := data.cell_counts.size * sense_count) > _MAX_PREVALENCE_PARAMETERS:
        raise LimitError(
            f"genres × periods × senses is {parameter_count}, and the limit is "
            f"{_MAX_PREVALENCE_PARAMETERS}: merge some genres, or reduce senses"
        )
    if (operation_count := len(data) * sense_count * step_count) > _MAX_OPERATIONS:
        raise LimitError(
            f"snippets × senses × chains × iterations is {operation_count}, and the limit is "
            f"{_MAX_OPERATIONS}: reduce iterations"
        )


def _cross_validate(
    model: GenerativeModel,
    data: Observations,
    max_senses: int,
    rng: np.random.Generator,
    parallel_map: ParallelMap,
) -> ProgressGenerator[list[Trial]]:
    """Score each sense count from 1 to `max_senses` by held-out log-likelihood per word."""
    folds = split_folds(data, rng)[: _MIN_HELD_OUT_SNIPPETS * _FOLD_COUNT // len(data) + 1]
    jobs = [
        partial(model.score_held_out, *fold, sense_count)
        for sense_count in range(1, max_senses + 1)
        for fold in folds
    ]
    seeded_jobs = map(partial, jobs, rng.spawn(len(jobs)), strict=True)
    scores = []
    for score in parallel_map(lambda job: job(), seeded_jobs):
        scores.append(score)
        yield Progress("choosing the number of senses", len(scores), len(jobs))
    token_count = max(sum(float(test.lengths.sum()) for _, test in folds), 1)
    means = np.reshape(scores, (max_senses, -1)).sum(1) / token_count
    return [Trial(count, round(mean, 4)) for count, mean in enumerate(means.tolist(), 1)]


def _select_sense_count(trials: list[Trial]) -> int:
    gains = [trial.log_likelihood - trials[0].log_likelihood for trial in trials]
    min_gain = _MIN_GAIN_FRACTION * max(gains)
    return next(trial.senses for trial, gain in zip(trials, gains, strict=True) if gain >= min_gain)
