"""Conversion of posterior draws to a `SenseFit`: curves, typical words and diagnostics."""

import numpy as np
from arviz_stats.base import array_stats

from deltos_core.senses import centuries, fit
from deltos_core.senses.snippets import FitConfig, Snippets, get_lemma_key
from deltos_services.sense_model.chain import Array, round_probabilities
from deltos_services.sense_model.observations import Observations
from deltos_services.sense_model.sampling import Posterior

_TYPICAL_WORD_COUNT = 15
_MIN_EXPECTED_COUNT = 0.5  # A word with a lower expected count in a sense is not typical of it.
_FALLBACK_WORD_COUNT = 3  # For a sense in which no word reaches that count.
_MIN_EFFECTIVE_SAMPLES = 100


def summarize_posterior(
    snippets: Snippets,
    config: FitConfig,
    data: Observations,
    posterior: Posterior,
    evidence: fit.Evidence,
) -> fit.SenseFit:
    # Genres are weighted by their snippet counts in a period, or overall if the period is empty.
    cell_counts, period_counts = data.cell_counts, data.cell_counts.sum(0)
    weights = cell_counts + cell_counts.sum(1, keepdims=True) / len(data) * (period_counts == 0)
    overall = np.einsum("cdkgt,gt->cdkt", posterior.prevalence_draws, weights / weights.sum(0))
    probabilities = posterior.mean.probabilities
    word_counts = probabilities @ data.counts  # [K, V]
    spellings = {get_lemma_key(word): word for word in reversed(snippets.words)}
    senses = [
        fit.Sense(
            round(float(sense_probabilities.mean()), 4),
            _select_typical_words(data, word_counts[sense], spellings),
            _summarize_curves(overall[:, :, sense, None])[0],
            _summarize_curves(posterior.prevalence_draws[:, :, sense, :-1]),
        )
        for sense, sense_probabilities in enumerate(probabilities)
    ]
    diagnostics = _compute_diagnostics(overall[..., period_counts > 0])
    return fit.SenseFit(
        snippets.lemma,
        config,
        [
            fit.Period(time, _format_period(time, snippets.epoch, data.period_count), count)
            for time, count in enumerate(period_counts.tolist(), min(snippets.times))
        ],
        [fit.Genre(*genre) for genre in zip(data.genres, cell_counts.tolist(), strict=False)],
        senses,
        diagnostics,
        evidence,
        [fit.Assignment("", row) for row in round_probabilities(probabilities.T)],
        epoch=snippets.epoch,
        warnings=_get_convergence_warnings(diagnostics) + _get_sparsity_warnings(word_counts),
    )


def _format_period(time: int, epoch: int | None, period_count: int) -> str:
    if epoch is not None:
        return centuries.format_century(time + epoch)
    return f"period {time}" if period_count > 1 else "undated"


def _summarize_curves(draws: Array) -> list[fit.Curve]:
    """Reduce `draws` [chains, draws, curves, T] to means and credible intervals."""
    if not draws.size:  # No genre is known.
        return []
    low, high = np.quantile(
        draws, [(1 - fit.CREDIBLE_MASS) / 2, (1 + fit.CREDIBLE_MASS) / 2], (0, 1)
    )
    curves = np.stack([draws.mean((0, 1)), low, high], 1).astype(np.float64).round(4)
    return [fit.Curve(*curve) for curve in curves.tolist()]


def _select_typical_words(
    data: Observations, sense_counts: Array, spellings: dict[str, str]
) -> list[fit.Word]:
    """Rank words by their term in the KL divergence of a sense's words from all snippets' words."""
    total_counts = np.asarray(data.counts.sum(0))
    frequencies = sense_counts / max(float(sense_counts.sum()), 1e-9)
    log_ratios = np.log((frequencies + 1e-12) / (total_counts / total_counts.sum())).clip(0)
    ranked = np.argsort(-frequencies * (log_ratios + 1e-3), kind="stable")
    word_ids = ranked[sense_counts[ranked] > _MIN_EXPECTED_COUNT][:_TYPICAL_WORD_COUNT]
    if not len(word_ids):
        word_ids = ranked[sense_counts[ranked] > 0][:_FALLBACK_WORD_COUNT]
    return [
        fit.Word(spellings[data.words[word_id]], round(float(frequencies[word_id]), 4))
        for word_id in word_ids
    ]


def _compute_diagnostics(draws: Array) -> fit.Diagnostics:
    """Compute rank-normalized R-hat and bulk effective sample size (Vehtari et al. 2021)."""
    chain_count, draws_per_chain = draws.shape[:2]
    draw_count = chain_count * draws_per_chain
    series = draws.reshape(chain_count, draws_per_chain, -1).transpose(2, 0, 1)
    series = series[np.ptp(series, (1, 2)) > 1e-6]
    if not len(series):  # One sense has probability 1.
        return fit.Diagnostics(1, draw_count, draw_count)
    with np.errstate(all="ignore"):
        r_hat = np.nanmax(array_stats.rhat(series))
        effective_samples = np.nanmin(array_stats.ess(series))
    return fit.Diagnostics(
        round(min(float(r_hat), 99), 3), round(float(effective_samples), 0), draw_count
    )


def _get_sparsity_warnings(word_counts: Array) -> list[str]:
    if sparse_count := int((word_counts.max(1) <= _MIN_EXPECTED_COUNT).sum()):
        return [
            f"the uses are too few to find typical words for {sparse_count} of the "
            f"{len(word_counts)} senses, so those that are shown are guesses: ask for fewer senses"
        ]
    return []


def _get_convergence_warnings(diagnostics: fit.Diagnostics) -> list[str]:
    if diagnostics.r_hat > fit.MAX_R_HAT:
        return [
            f"the chains disagree (R-hat {diagnostics.r_hat:.2f}, where {fit.MAX_R_HAT} is sound), "
            "so the snippets may divide in more than one way: try another number of senses, or "
            "more iterations"
        ]
    if diagnostics.effective_samples < _MIN_EFFECTIVE_SAMPLES:
        return [
            f"some bands rest on only {diagnostics.effective_samples:.0f} effective samples: "
            "ask for more iterations"
        ]
    return []
