"""Process control, timing and test inputs that the benchmarks share."""

import json
import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

import deltos
from deltos_core import model_registry
from deltos_services.engine_registry import EngineLoader
from deltos_services.serving.ray_compat.ray_isolation import LOOPBACK
from deltos_services.serving.server import resolve_free_address

DELTOS = [sys.executable, "-m", "deltos"]
SERVE = [*DELTOS, "serve", "--port", "0"]
TOKEN = secrets.token_hex()


def time_command(*arguments: object, repeats: int = 3) -> list[float]:
    """Return the median CPU seconds, wall seconds and peak megabytes of a whole `deltos` command."""
    measurements = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [*DELTOS, *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        # ru_maxrss would include the memory that the child inherits from this process.
        monitored_process, peak_bytes = psutil.Process(process.pid), 0
        while not (wait_result := os.wait4(process.pid, os.WNOHANG))[0]:
            peak_bytes = max(peak_bytes, monitored_process.memory_info().rss)
            time.sleep(0.01)
        _, status, usage = wait_result
        assert status == 0
        measurements.append(
            (usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak_bytes / 2**20)
        )
    return [statistics.median(column) for column in zip(*measurements, strict=True)]


def load_engines() -> list[Any]:
    """Load the default engines, in the order of `model_registry.TASKS`."""
    loader = EngineLoader(dict.fromkeys(model_registry.TASKS), "cpu")
    return [loader.get_engine(task) for task in model_registry.TASKS]


def read_test_texts(data: Path, name: str) -> list[str]:
    """Return the texts of the test set `name`, such as "restore-papyri"."""
    lines = (data / f"eval/{name}-test.jsonl").read_bytes().splitlines()
    return [json.loads(line)["text"] for line in lines]


def measure_median_ms[T](call: Callable[[T], object], inputs: Iterable[T]) -> float:
    """Return the median wall time of `call`. The first of `inputs` is a warm-up."""
    durations = []
    for item in inputs:
        start = time.perf_counter()
        call(item)
        durations.append(time.perf_counter() - start)
    return 1000 * statistics.median(durations[1:])


def list_process_tree(pid: int | None = None) -> list[psutil.Process]:
    """Return the process `pid`, by default the current one, and its descendants."""
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def get_cpu_seconds(pid: int | None = None) -> float:
    """Return the CPU time of the process `pid` and of its running and exited descendants."""
    return sum(sum(process.cpu_times()[:4]) for process in list_process_tree(pid))


def find_free_port() -> str:
    return str(resolve_free_address(LOOPBACK, 0)[1])


@contextmanager
def start_process(
    command: Iterable[object], variables: Mapping[str, str] | None = None
) -> Iterator[tuple[str, int]]:
    """Start a server, and yield the address that it prints and its process id."""
    environment = {**os.environ, **(variables or {}), "DELTOS_TOKEN": TOKEN}
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


@contextmanager
def connect_to_new_server(*arguments: str) -> Iterator[deltos.Client]:
    """Start `deltos serve` with `arguments`, and yield a client of it."""
    with (
        start_process([*SERVE, *arguments]) as (address, _),
        deltos.connect(address, token=TOKEN) as client,
    ):
        yield client
