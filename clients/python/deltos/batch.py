"""The SDK entry point of batch annotation."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, get_args

from deltos import progress_bars
from deltos.extras import require_extra
from deltos.inputs import Location
from deltos_core import model_registry
from deltos_core.errors import InputError, check_choice
from deltos_core.formats.readers import InputFormat
from deltos_core.rendered_chunks import ChunkError, RenderedChunk
from deltos_core.senses.fit import Progress

if TYPE_CHECKING:
    from deltos_services.batch.annotator import ChunkAnnotator
    from deltos_services.batch.job import BatchReport

CorpusFormat = Literal["conllu", "ud", "oga", "paula", "agdt", "parquet", "json"]


def annotate_corpus(
    source: Location,
    output: Location,
    *,
    to: CorpusFormat | Sequence[CorpusFormat] = "conllu",
    metadata: Location | None = None,
    format: InputFormat | None = None,
    probabilities: bool = False,
    entities: bool = False,
    model: Location | None = None,
    lemmatizer: Location | None = None,
    workers: int | None = None,
    device: model_registry.Device = "cpu",
    server: str | None = None,
    cluster: str | None = None,
    metrics: tuple[str, int] | None = None,
    progress: Callable[[BatchReport], object] | None = None,
) -> BatchReport:
    """Annotate each work in `source` whose files in `output` are missing or outdated.

    Args:
        source: A directory of texts, or one file, as a path or an fsspec URL.
        output: The output directory, as a path or an fsspec URL. It is created if necessary.
        to: The output format or formats.
        metadata: A input_table of dates and genres. Defaults to `metadata.tsv` or `metadata.csv` in
            `source`.
        format: The format of every input file. Detected per file by default.
        probabilities: Whether to add confidences and alternative lemmas.
        entities: Whether to mark the names of persons, places and peoples.
        model: The parser's name or directory.
        lemmatizer: The lemmatizer's name or directory.
        workers: The number of processes, Ray actors or requests in flight. A local run uses every
            CPU by default.
        device: Where the networks run.
        server: The address of a Deltos server to annotate on.
        cluster: The address of a Ray cluster to annotate on, "auto", or "local" for a private one.
        metrics: The host and port on which to serve Prometheus metrics.
        progress: Called with the report after each update. Replaces a notebook's progress bar.

    Returns:
        The report. A file that cannot be annotated is listed in its `failed`, and raises nothing.

    Raises:
        InputError: An argument or a metadata input_table is invalid, or `source` contains no texts.
        DeltosError: The storage, a worker, the server or the cluster failed. A second call resumes.
    """
    formats = [to] if isinstance(to, str) else list(to)
    if not formats:
        raise InputError("`to` is empty: specify an output format, such as conllu")
    for name in formats:
        check_choice("format", name, get_args(CorpusFormat))
    if server is not None and cluster is not None:
        raise InputError("server and cluster are mutually exclusive: specify only one")
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}: it must be at least 1")
    with require_extra("cpu"):
        from deltos import parallel_annotation
        from deltos_core.corpus.metadata import find_metadata_files
        from deltos_services.batch import input_discovery, job
        from deltos_services.batch.storage import StorageDirectory, translate_storage_errors
    with require_extra("cpu,batch"):
        if "parquet" in formats or cluster:
            import pyarrow  # noqa: F401 (Fail here rather than in a worker.)
        if cluster and find_spec("ray") is None:  # A private Ray must be set up before its import.
            raise ModuleNotFoundError(name="ray")
        if metrics:
            from deltos_services.batch.metrics import serve_metrics
    model, lemmatizer = (None if name is None else os.fspath(name) for name in (model, lemmatizer))
    annotator = parallel_annotation.create_annotator(
        model, lemmatizer, device, server, probabilities, entities
    )
    source_directory = StorageDirectory.from_location(source)
    output_directory = StorageDirectory.from_location(output)

    start_time = time.monotonic()
    with (
        ExitStack() as stack,
        progress_bars.show_progress(Progress("reading", 0, 0), not progress) as update_progress,
        translate_storage_errors(),
    ):

        def show_report(report: BatchReport) -> None:
            update_progress(get_report_progress(report, start_time))

        def annotate_works(
            pending_works: Sequence[input_discovery.Work],
        ) -> Iterator[RenderedChunk | ChunkError]:
            if cluster is None:
                chunks = (chunk for work in pending_works for chunk in work.iter_chunks())
                rendered = parallel_annotation.annotate_chunks(
                    annotator,
                    chunks,
                    workers or (None if server else parallel_annotation.get_cpu_count()),
                )
            else:
                from deltos_services.batch.ray_executor import annotate_on_ray

                metrics_port = metrics[1] if metrics else None
                rendered = annotate_on_ray(
                    pending_works, annotator, cluster, workers, device == "cuda", metrics_port
                )
            return stack.enter_context(closing(rendered))

        works, skipped = input_discovery.find_works(source_directory, output_directory, format)
        default_tables = (
            StorageDirectory(source_directory.fs, source_directory.get_path(name))
            for name in find_metadata_files(skipped)
        )
        input_table = (
            StorageDirectory.from_location(metadata) if metadata else next(default_tables, None)
        )
        report = job.BatchReport(skipped=skipped)
        if metrics:
            stack.enter_context(serve_metrics(report, *metrics))
        model_labels = (
            _read_model_labels(annotator) if server is None else annotator.get_model_labels()
        )
        on_progress = progress or show_report
        batch_job = job.BatchJob(
            output_directory, formats, model_labels, probabilities, report, on_progress, entities
        )
        batch_job.run(works, input_table, annotate_works)
    return report


def get_report_progress(report: BatchReport, start_time: float) -> Progress:
    """Convert `report` to a Progress whose stage is the throughput since the monotonic `start_time`."""
    rate = report.tokens / (time.monotonic() - start_time)
    stage = f"{report.tokens:,} tokens, {rate:,.0f} tokens/s"
    return Progress(stage, report.bytes_done, report.bytes_due)


def _read_model_labels(annotator: ChunkAnnotator) -> dict[str, str]:
    """Read the manifests only: there may be nothing to annotate, or no GPU on this node."""
    from deltos_core.artifact import verify_artifact

    return {
        task: verify_artifact(model_registry.resolve_model_path(task, name), task).model.label
        for task, name in annotator.models.items()
    }
