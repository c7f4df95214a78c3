"""The sense model's benchmarks. Each prints one table of the model card or the speed page.

    python benchmarks/senses.py DATA [simulated|brier|paper|likelihood|priors|speed ...]

DATA contains `corpus/`, and in `senses/edisc/` a labelled snippet table for each of three lemmas.
"""

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deltos_core import model_registry
from deltos_core.formats.table import Table, read_table
from deltos_core.senses import snippet_table
from deltos_core.senses.corpus import Corpus
from deltos_core.senses.fit import SenseFit
from deltos_core.senses.snippet_source import SnippetSource
from deltos_core.senses.snippets import DEFAULT_WINDOW, PAPER_WINDOW, FitConfig, Snippets
from deltos_services.sense_model import fitting, gasc
from deltos_services.sense_model.chain import GenerativeModel
from deltos_services.sense_model.embedded import EmbeddedModel
from deltos_services.sense_model.embedded_density import Prior
from deltos_services.sense_model.engine import SenseModelEngine
from deltos_services.sense_model.observations import Observations
from deltos_training.evaluation import senses
from deltos_training.tasks.sense_model import simulation
from deltos_training.tasks.sense_model.recipe import LEMMAS

TABLE_NAMES = {"κόσμος": "kosmos", "μῦς": "mus", "ἁρμονία": "harmonia"}
SENSE_COUNT = 4
MAX_LIKELIHOOD_SNIPPETS = 1250
ENGINE = SenseModelEngine(model_registry.resolve_model_path("sense-model", None))


def run_fit(snippets: Snippets, **options: Any) -> SenseFit:
    *_, fit = ENGINE.fit(snippets, FitConfig(**options), threads=2)
    return fit


def load_labelled_snippets(data_directory: Path, lemma: str) -> tuple[Table, SnippetSource]:
    table = read_table(data_directory / f"senses/edisc/{TABLE_NAMES[lemma]}.tsv")
    return table, snippet_table.extract_snippets(table, lemma)


def fit_and_score(
    data_directory: Path, lemma: str, **options: Any
) -> tuple[SenseFit, dict[str, float]]:
    table, source = load_labelled_snippets(data_directory, lemma)
    fit = run_fit(source.snippets, senses=SENSE_COUNT, **options)
    source.attach_to_fit(fit)
    return fit, senses.score_fit(fit, table)


def measure_parameter_recovery(data_directory: Path) -> None:
    options = {"senses": simulation.SENSE_COUNT, "setting": simulation.GASC_SETTING, "chains": 2}
    for model in ("default", "gasc"):
        scores = []
        for seed in range(20):
            dataset = simulation.simulate_snippets(model, ENGINE.vectors, 600, seed)
            scores.append(dataset.score_fit(run_fit(dataset.snippets, model=model, **options)))
        print(model, "mean error {:.3f}, coverage {:.3f}".format(*np.mean(scores, 0)))


def measure_brier_scores(data_directory: Path) -> None:
    for lemma in TABLE_NAMES:
        for seed in range(5):
            fit, scores = fit_and_score(data_directory, lemma, seed=seed)
            rounded = {name: round(value, 3) for name, value in scores.items()}
            print(lemma, seed, rounded, fit.diagnostics)


def measure_paper_models(data_directory: Path) -> None:
    for lemma in TABLE_NAMES:
        for model in ("scan", "gasc-independent", "gasc"):
            runs = [
                fit_and_score(data_directory, lemma, model=model, chains=2, seed=seed)
                for seed in range(3)
            ]
            means = {
                name: round(np.mean([scores[name] for _, scores in runs]).item(), 3)
                for name in runs[0][1]
            }
            print(lemma, model, means, "R-hat", [fit.diagnostics.r_hat for fit, _ in runs])


def score_held_out(
    variants: list[tuple[GenerativeModel, list[str]]], snippets: Snippets
) -> list[float]:
    """Return the held-out log-likelihood per word of each (model, genres) variant, on one fold."""
    rng, scores = np.random.default_rng(0), []
    mask = rng.permutation(len(snippets)) < MAX_LIKELIHOOD_SNIPPETS
    for model, genres in variants:
        data = Observations.from_snippets(
            replace(snippets, genres=genres), None, EmbeddedModel(ENGINE.vectors).keeps_word
        )
        folds = fitting.split_folds(data.select_snippets(mask), np.random.default_rng(1))
        training, test = folds[0]
        scores.append(model.score_held_out(training, test, SENSE_COUNT, rng) / test.lengths.sum())
    return scores


def measure_likelihood(data_directory: Path) -> None:
    corpus, rows = Corpus(data_directory / "corpus", genre_column="diorisis_genre"), []
    for lemma in LEMMAS:
        snippets = corpus.extract_snippets(lemma, PAPER_WINDOW).snippets
        genres = snippets.genres
        binary_genres = [genre and str(genre == "Narrative") for genre in genres]
        variants = [
            (gasc.GascModel("scan", 3), genres),
            (gasc.GascModel("gasc", 3), genres),
            (gasc.GascModel("gasc", 3), binary_genres),
            (EmbeddedModel(ENGINE.vectors), genres),
        ]
        rows.append(score_held_out(variants, snippets))
    all_gains = np.array(rows) - np.array(rows)[:, :1]
    for name, scores, gains in zip(
        ("SCAN", "GASC-all", "GASC-narr", "default"), np.transpose(rows), all_gains.T, strict=True
    ):
        standard_error = gains.std(ddof=1) / len(gains) ** 0.5
        print(
            f"{name}: {scores.mean():.3f}, {gains.mean():+.4f} ± {standard_error:.4f}, "
            f"better on {(gains > 0).sum()}"
        )


def measure_prior_sensitivity(data_directory: Path) -> None:
    corpus = Corpus(data_directory / "corpus", genre_column="diorisis_genre")
    grid = [(0.5, 0.7), (0.7, 0.3), (0.7, 0.7), (0.7, 1), (1, 0.7)]  # (sense_std, period_std)
    rows = []
    for lemma in LEMMAS[len(TABLE_NAMES) :][:10]:
        snippets = corpus.extract_snippets(lemma, DEFAULT_WINDOW).snippets
        variants = [(EmbeddedModel(ENGINE.vectors, Prior(*stds)), snippets.genres) for stds in grid]
        rows.append(score_held_out(variants, snippets))
    for stds, score in zip(grid, np.mean(rows, 0), strict=True):
        print(stds, f"{score:.4f}")


def measure_speed(data_directory: Path) -> None:
    labelled = load_labelled_snippets(data_directory, "κόσμος")[1].snippets
    data = Observations.from_snippets(labelled, PAPER_WINDOW, lambda *_: True)
    prior = gasc.HYPERPARAMETER_SETTINGS[3]
    chain = gasc.GibbsChain(data, SENSE_COUNT, prior, np.random.default_rng(0))
    chain.step(is_warm_up=False)  # Trigger JIT compilation.
    cpu_start = time.process_time()
    for _ in range(500):
        chain.step(is_warm_up=False)
    print(f"GASC: {2 * (time.process_time() - cpu_start):.2f} ms per iteration")
    large = Corpus(data_directory / "corpus").extract_snippets("δύναμις", DEFAULT_WINDOW).snippets
    for name, snippets in (("κόσμος", labelled), (f"δύναμις, {len(large)} snippets", large)):
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        diagnostics = run_fit(snippets, senses=SENSE_COUNT).diagnostics
        seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
        peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"{name}: {seconds:.1f} s, {cpu_seconds:.1f} CPU s, {peak_megabytes} MB, {diagnostics}, "
            f"{diagnostics.effective_samples / seconds:.1f} effective samples per second"
        )


BENCHMARKS = {
    "simulated": measure_parameter_recovery,
    "brier": measure_brier_scores,
    "paper": measure_paper_models,
    "likelihood": measure_likelihood,
    "priors": measure_prior_sensitivity,
    "speed": measure_speed,
}

if __name__ == "__main__":
    for name in sys.argv[2:] or BENCHMARKS:
        print(f"# {name}")
        BENCHMARKS[name](Path(sys.argv[1]))
