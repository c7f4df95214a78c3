"""The `deltos corpus` commands."""

import shlex
import sys
import time
from typing import Annotated

import typer

import deltos
from deltos import progress_bars
from deltos.cli import options, output
from deltos.corpus.sources import SOURCES, CorpusName
from deltos_core.gc_tuning import reduce_gc_frequency

_LOG_INTERVAL_SECONDS = 30

app = typer.Typer(
    help="Download a public corpus.\n\n\b\ndeltos corpus fetch perseus texts --only Plato",
    rich_markup_mode=None,
)


@app.command(name="fetch")
def fetch_corpus(
    name: Annotated[CorpusName, typer.Argument(metavar="NAME", help="perseus, first1k or glaux.")],
    directory: Annotated[
        str, typer.Argument(metavar="DIRECTORY", help="The directory to fill. No file is replaced.")
    ],
    source: Annotated[
        str | None, typer.Option(metavar="URL", help="Another git remote, such as a mirror.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="WORKS", help="An author, a title or a URN. Repeat it for several."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--threads", "--workers", min=1, metavar="N", help="The processes that convert GLAUx."
        ),
    ] = None,
) -> None:
    """Download a corpus with git, at a pinned commit. A rerun resumes, or adds works.

    \b
    deltos corpus fetch perseus texts --only Plato --only tlg0540.tlg001
    deltos corpus fetch glaux glaux
    """
    last_log_time, is_licence_shown = time.monotonic(), False

    def show_progress(progress: deltos.Progress) -> None:
        nonlocal last_log_time, is_licence_shown
        if progress.total and not is_licence_shown:  # An unreachable remote gets only its error.
            print(f"Licence of {name}: {SOURCES[name].licence}", file=sys.stderr)
            is_licence_shown = True
        progress_bars.advance_bar(bar, progress)
        if bar.disable and time.monotonic() > last_log_time + _LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print(progress.stage, file=sys.stderr)

    reduce_gc_frequency()
    with output.create_terminal_progress() as bar:
        report = deltos.fetch_corpus(
            name, directory, source=source, only=only or (), workers=workers, progress=show_progress
        )
    for path, message in report.failed.items():
        options.print_diagnostic(f"{path}: {message}")
    for warning in report.warnings:
        options.print_diagnostic(warning, "warning")
    next_command = "search {} PATTERN" if name == "glaux" else "batch {} annotated"
    print(
        f"{len(report.done)} files written, {len(report.unchanged)} unchanged, {len(report.kept)} kept, "
        f"{len(report.failed)} failed, at commit {report.commit[:7]}. "
        f"Next: deltos {next_command.format(shlex.quote(directory))}",
        file=sys.stderr,
    )
    if report.failed:
        raise typer.Exit(1)
