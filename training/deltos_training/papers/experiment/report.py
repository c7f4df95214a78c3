"""An experiment's tables and posterior plots."""

import math
import statistics
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from deltos_training.evaluation.conll_metrics import METRICS
from deltos_training.output_directory import OutputDirectory
from deltos_training.papers.experiment.posterior import ROPE, Posterior

Results = dict[str, dict[str, dict[str, float]]]
"""Scores by model, run and metric."""
TIME_LIMIT_KEY = "minutes"
"""The key, among a run's scores, of the `--minutes` that it was trained with."""
_REPORT_FILE = "report.md"
OUTPUT_FILES = (_REPORT_FILE, *(f"{metric}.png" for metric in METRICS))
_MAX_PLOT_COLUMNS = 3
_PLOT_RADIUS_SCALES = 4


def write_report(results: Results, fold_count: int, directory: Path) -> str:
    """Write report.md and one plot per metric. Return the tables of means and of comparisons."""
    scores_by_metric = {
        metric: {
            model: scores
            for model, runs in results.items()
            if (scores := [run[metric] for run in runs.values() if metric in run])
        }
        for metric in METRICS
    }
    posteriors_by_metric = {
        metric: {
            (first, second): Posterior.from_scores(scores[first], scores[second], fold_count)
            for first, second in combinations(scores, 2)
        }
        for metric, scores in scores_by_metric.items()
        if len(scores) > 1
    }
    means_table = _format_table(
        ["Mean (deviation)", *METRICS],
        (
            [model, *(_format_mean(scores_by_metric[metric].get(model)) for metric in METRICS)]
            for model in results
        ),
    )
    comparisons_table = _format_table(
        ["Metric", "First", "Second", "First is better", f"Within ±{ROPE:g}", "Second is better"],
        (
            [metric, *pair, *(f"{p:.2f}" for p in posterior.compute_rope_probabilities())]
            for metric, posteriors in posteriors_by_metric.items()
            for pair, posterior in posteriors.items()
        ),
    )
    runs_table = _format_table(
        ["Run", *METRICS],
        (
            [f"{model}/{label}", *(f"{run[name]:.2f}" if name in run else "" for name in METRICS)]
            for model, runs in results.items()
            for label, run in runs.items()
        ),
    )
    time_limits = {run.get(TIME_LIMIT_KEY) for runs in results.values() for run in runs.values()}
    if len(time_limits) > 1:
        values = ", ".join(sorted(f"{limit:g}" if limit else "none" for limit in time_limits))
        comparisons_table += f"\n\nThese runs had different values of --minutes: {values}."
    image_links = []
    with OutputDirectory(directory).publish_files() as staging_directory:
        for metric, posteriors in posteriors_by_metric.items():
            _plot_posteriors(metric, posteriors).savefig(staging_directory / f"{metric}.png")
            image_links.append(f"![Posteriors for {metric}]({metric}.png)")
        (staging_directory / _REPORT_FILE).write_text(
            "\n\n".join([means_table, comparisons_table, *image_links, runs_table]) + "\n", "utf-8"
        )
    return f"{means_table}\n\n{comparisons_table}"


def _format_mean(scores: list[float] | None) -> str:
    return f"{statistics.mean(scores):.2f} ({statistics.stdev(scores):.2f})" if scores else ""


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _plot_posteriors(metric: str, posteriors: dict[tuple[str, str], Posterior]) -> Figure:
    column_count = min(len(posteriors), _MAX_PLOT_COLUMNS)
    row_count = math.ceil(len(posteriors) / _MAX_PLOT_COLUMNS)
    figure = Figure((4.5 * column_count, 3 * row_count), layout="constrained")
    offsets = np.linspace(-_PLOT_RADIUS_SCALES, _PLOT_RADIUS_SCALES, 200)
    for index, ((first, second), posterior) in enumerate(posteriors.items(), 1):
        axes = figure.add_subplot(row_count, column_count, index)
        differences = posterior.mean + posterior.scale * offsets
        axes.fill_between(differences, posterior.compute_density(differences), alpha=0.6)
        axes.axvspan(-ROPE, ROPE, color="grey", alpha=0.25)
        axes.set_ylim(bottom=0)
        axes.set_yticks([])
        axes.set_xlabel(f"{metric} of {second} minus that of {first}")
        first_better, equivalent, second_better = posterior.compute_rope_probabilities()
        axes.set_title(
            f"{first} {first_better:.2f}, equivalent {equivalent:.2f}, {second} {second_better:.2f}",
            fontsize="medium",
        )
    return figure
