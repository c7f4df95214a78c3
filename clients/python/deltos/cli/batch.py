"""The `deltos batch` command."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, cast

import typer

import deltos
from deltos import progress_bars
from deltos.batch import CorpusFormat, get_report_progress
from deltos.cli import options, output
from deltos_core.gc_tuning import reduce_gc_frequency

if TYPE_CHECKING:
    from deltos_services.batch.job import BatchReport

_LOG_INTERVAL_SECONDS = 60


def run_batch(
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A directory of texts, or its URL.")
    ],
    output_location: Annotated[
        str, typer.Argument(metavar="OUTPUT", help="The output directory, or its URL.")
    ],
    to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FORMAT",
            help="conllu (the default), ud, oga, paula, agdt, parquet or json. Repeat it for several.",
        ),
    ] = None,
    metadata: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of dates and genres.")
    ] = None,
    format: options.From = None,
    probabilities: options.Probabilities = False,
    entities: options.Entities = False,
    model: options.Parser = None,
    lemmatizer: options.Lemmatizer = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--threads",
            "--workers",
            min=1,
            metavar="N",
            help="The number of processes, Ray actors or requests in flight.",
        ),
    ] = None,
    device: options.Device = "cpu",
    server: options.Server = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Run on Ray: auto, HOST:PORT, or local for a private one."
        ),
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="PORT", help="Serve Prometheus metrics.")
    ] = None,
    metrics_host: Annotated[
        str, typer.Option(help="The interface on which to serve metrics.")
    ] = "127.0.0.1",
) -> None:
    """Annotate a directory of editions. A rerun processes only new or changed works.

    \b
    deltos batch canonical-greekLit annotated --metadata dates.tsv
    deltos batch s3://texts/greek s3://texts/annotated --to parquet --cluster auto
    """

    start_time = last_log_time = time.monotonic()
    reported_failure_count = 0
    formats = [name for names in to or ["conllu"] for name in names.split(",")]

    def format_throughput(report: BatchReport) -> str:
        return get_report_progress(report, start_time).stage

    def show_report(report: BatchReport) -> None:
        nonlocal last_log_time, reported_failure_count
        for name, message in list(report.failed.items())[reported_failure_count:]:
            options.print_diagnostic(f"{name}: {message}")
        reported_failure_count = len(report.failed)
        progress_bars.advance_bar(bar, get_report_progress(report, start_time))
        if (
            bar.disable
            and report.bytes_done
            and time.monotonic() > last_log_time + _LOG_INTERVAL_SECONDS
        ):
            last_log_time = time.monotonic()
            fraction_done = report.bytes_done / report.bytes_due
            remaining_minutes = (last_log_time - start_time) * (1 / fraction_done - 1) / 60
            print(
                f"{fraction_done:.0%}: {format_throughput(report)}, {remaining_minutes:.0f} min left",
                file=sys.stderr,
            )

    reduce_gc_frequency()
    with output.create_terminal_progress() as bar:
        progress_bars.advance_bar(bar, deltos.Progress("reading", 0, 0))
        report = deltos.annotate_corpus(
            source,
            output_location,
            to=cast(list[CorpusFormat], formats),
            metadata=metadata,
            format=format,
            probabilities=probabilities,
            entities=entities,
            model=model,
            lemmatizer=lemmatizer,
            workers=workers,
            device=device,
            server=server,
            cluster=cluster,
            metrics=(metrics_host, metrics_port) if metrics_port else None,
            progress=show_report,
        )
    for warning in report.warnings:
        options.print_diagnostic(warning, "warning")
    print(
        f"{len(report.done)} annotated ({format_throughput(report)}), {len(report.unchanged)} unchanged, "
        f"{len(report.failed)} failed, {len(report.skipped)} other files skipped",
        file=sys.stderr,
    )
    if report.failed:
        raise typer.Exit(1)
