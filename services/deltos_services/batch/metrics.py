"""Prometheus metrics for the progress of a batch run."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from deltos_core.errors import InputError
from deltos_services.batch.job import BatchReport


class _ReportCollector(Collector):
    def __init__(self, report: BatchReport) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        report = self._report
        work_counter = CounterMetricFamily(
            "deltos_batch_works", "Input files, by outcome.", labels=["outcome"]
        )
        for status in ("done", "unchanged", "skipped", "failed"):
            work_counter.add_metric([status], len(getattr(report, status)))
        yield work_counter
        yield CounterMetricFamily("deltos_batch_tokens", "Tokens annotated.", report.tokens)
        remaining_bytes = report.bytes_due - report.bytes_done
        yield GaugeMetricFamily(
            "deltos_batch_remaining_bytes", "Input still to annotate.", remaining_bytes
        )


@contextmanager
def serve_metrics(report: BatchReport, host: str, port: int) -> Iterator[None]:
    """Serve the current values of `report` over HTTP until the context exits."""
    registry = CollectorRegistry()
    registry.register(_ReportCollector(report))
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise InputError(
            f"cannot serve metrics on {host}:{port} ({error.strerror}): specify another host or port"
        ) from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
