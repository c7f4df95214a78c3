"""The `deltos senses` commands."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import deltos
from deltos import progress_bars
from deltos.cli import options, output, tables
from deltos.extras import require_extra
from deltos_core.corpus.dates import compute_middle_year, parse_date
from deltos_core.senses.fit import check_save_path
from deltos_core.senses.paths import check_local_path
from deltos_core.senses.snippets import METHODS
from deltos_core.senses.usages import Usages

app = typer.Typer(
    help="""Model a lemma's senses by period and genre.

    \b
    deltos senses show κόσμος
    deltos senses fit νόμος --corpus annotated --save nomos.json
    deltos senses disambiguate nomos.json laws.xml --date -350
    """,
    rich_markup_mode=None,
)

FitArgument = Annotated[
    str, typer.Argument(metavar="LEMMA | FILE", help="A fitted lemma, or a saved fit.")
]


@app.command("fit")
def fit_senses(
    lemma: Annotated[str, typer.Argument(help="The target lemma.")],
    corpus: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A directory of CoNLL-U files with metadata.tsv."),
    ] = None,
    snippets: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A snippet table.", readable=False)
    ] = None,
    senses: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="The sense count. By default, selected by held-out likelihood."
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column to use as the genre, such as author."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_DIRECTORY", help=f"{', '.join(METHODS)}, or an artifact directory."
        ),
    ] = None,
    window: Annotated[int | None, typer.Option(help="Context words per side.")] = None,
    setting: Annotated[
        int, typer.Option(help="The GASC and SCAN hyperparameter setting: 1, 2 or 3.")
    ] = 3,
    chains: Annotated[int, typer.Option(help="The Markov chain count.")] = 4,
    iterations: Annotated[
        int | None, typer.Option(help="Iterations per chain, including warm-up.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save the fit, as JSON.")
    ] = None,
    to: options.To = None,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Fit a lemma's senses to a corpus or a snippet table.

    \b
    deltos senses fit κόσμος --corpus annotated --save kosmos.json
    deltos senses fit μῦς --snippets mus.tsv --senses 3 --to html > mus.html
    """
    if (corpus is None) == (snippets is None):
        raise typer.BadParameter(
            "give --corpus or --snippets, or use `deltos senses show` for a fitted lemma."
        )
    if save:
        check_local_path(save)
    if save and (not save.parent.is_dir() or save.is_dir() or save.suffix not in (".json", ".xz")):
        raise typer.BadParameter("give a .json path in an existing directory.", param_hint="--save")
    method = next((name for name in METHODS if name == (model or "").lower()), None)
    with (
        options.create_client(
            server, threads, "cpu", sense_model=None if method else model
        ) as client,
        output.create_terminal_progress() as bar,
    ):
        fit = client.fit_senses(
            lemma,
            corpus=corpus,
            snippets=snippets,
            senses=senses,
            by=by,
            model=method or "default",
            window=window,
            setting=setting,
            chains=chains,
            iterations=iterations,
            seed=seed,
            progress=lambda update: progress_bars.advance_bar(bar, update),
            on_lemma=partial(check_save_path, save) if save else None,
        )
    try:  # Attempt both outputs, so that a full disk or a closed pipe does not lose a long fit.
        if save:
            fit.save(save)
    finally:
        _print_fit(fit, to)


@app.command("show")
def show_senses(
    lemma_or_path: FitArgument,
    to: options.To = None,
    server: options.Server = None,
    model: options.Model = None,
    threads: options.Threads = None,
) -> None:
    """Show a fitted lemma's senses, or a saved fit.

    \b
    deltos senses show κόσμος
    deltos senses show kosmos.json --to html > kosmos.html
    """
    with options.create_client(server, threads, "cpu", sense_model=model) as client:
        _print_fit(_load_fit(client, lemma_or_path), to)


@app.command("list")
def list_lemmas(server: options.Server = None, model: options.Model = None) -> None:
    """List the lemmas that have a precomputed fit.

    \b
    deltos senses list
    deltos senses list --server 127.0.0.1:9000
    """
    with options.create_client(server, None, "cpu", sense_model=model) as client:
        output.write_stdout("\n".join(client.fitted_lemmas()))


@app.command("disambiguate")
def disambiguate_text(
    lemma_or_path: FitArgument,
    text: options.TextOrFile = None,
    date: Annotated[
        str | None, typer.Option(metavar="YEAR", help="The text's date, such as -350.")
    ] = None,
    genre: Annotated[str | None, typer.Option(help="The text's genre, one of the fit's.")] = None,
    lemmatized: Annotated[
        bool,
        typer.Option("--lemmatized", help="Use the input's lemmas, or else its forms as lemmas."),
    ] = False,
    source: options.From = None,
    to: options.To = None,
    server: options.Server = None,
    model: options.Model = None,
    threads: options.Threads = None,
) -> None:
    """Compute sense probabilities for each occurrence of a lemma in a text.

    \b
    deltos senses disambiguate κόσμος "ὁ κόσμος ἐστὶ σύστημα ἐξ οὐρανοῦ καὶ γῆς"
    deltos senses disambiguate kosmos.json timaeus.xml --date -360
    """
    with options.create_client(server, threads, "cpu", sense_model=model) as client:
        fit = _load_fit(client, lemma_or_path)
        usages = client.disambiguate(
            fit,
            options.parse_text_or_file(text),
            date=compute_middle_year(parse_date(date)) if date else None,
            genre=genre,
            lemmatized=lemmatized,
            format=source,
        )
    _print_warnings(fit)
    if not usages:
        options.print_diagnostic(f"{fit.lemma} does not occur in the text", "warning")
    output.print_result(Usages(fit, usages), to, lambda result: tables.format_usages(*result))


@app.command("evaluate")
def evaluate_fit(
    fit_path: Annotated[Path, typer.Argument(metavar="FIT", help="A saved fit.")],
    table_path: Annotated[
        Path,
        typer.Argument(metavar="TABLE", help="The fitted snippet table, with a column `sense`."),
    ],
) -> None:
    """Score a fit against gold senses, and correlate those senses with genres.

    \b
    deltos senses fit μῦς --snippets mus.tsv --save mus.json
    deltos senses evaluate mus.json mus.tsv
    """
    with require_extra("cpu"):
        from deltos_core.senses import snippet_table
        from deltos_training.evaluation import senses
    table = snippet_table.read_snippet_table(table_path)
    scores = senses.score_fit(deltos.SenseFit.load(fit_path), table)
    rows = [
        (sense, genre, f"{rho:.3f}", f"{p_value:.4f}")
        for sense, genre, rho, p_value in senses.compute_genre_correlations(table)
    ]
    output.write_stdout(
        tables.format_table([(name, f"{value:.3g}") for name, value in scores.items()]) + "\n"
    )
    output.write_stdout(tables.format_table([("sense", "genre", "Spearman", "p"), *rows]))


def _load_fit(client: deltos.Client, lemma_or_path: str) -> deltos.SenseFit:
    is_file = lemma_or_path.lower().endswith((".json", ".xz")) or os.path.isfile(lemma_or_path)
    return deltos.SenseFit.load(lemma_or_path) if is_file else client.senses(lemma_or_path)


def _print_fit(fit: deltos.SenseFit, to: str | None) -> None:
    output.print_result(fit, to, tables.format_senses)
    _print_warnings(fit)


def _print_warnings(fit: deltos.SenseFit) -> None:
    for warning in fit.warnings:
        options.print_diagnostic(warning, "warning")
