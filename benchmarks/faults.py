"""Autoscaling, failures and upgrades under load, with the chart's configuration on a local Ray.

It needs helm. Arguments select scenarios by name. A failed request ends the run with its error.
"""

import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import grpc

import deltos
from deltos_core.model_registry import TASKS
from deltos_protos.v1 import parser_pb2, parser_pb2_grpc

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from support.chart import CPU_VALUES, SCALE_TO_ZERO_VALUES, ChartOnRay
from support.processes import wait_until
from support.texts import ANABASIS, ILIAD
from support.traffic import SAMPLE_CALLS, copy_model_with_version, generate_load


def enable_services(*tasks: str) -> list[str]:
    return [
        *CPU_VALUES,
        *(f"--set=services.{task}.enabled={task in tasks}".lower() for task in TASKS),
    ]


@contextmanager
def measure_under_load(
    title: str, call: Callable[[], object], caller_count: int, interval_seconds: float = 0
) -> Iterator[list[float]]:
    def time_call() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    start = time.perf_counter()
    with generate_load(time_call, caller_count, interval_seconds) as durations:
        yield durations
    print(
        f"{title}: {len(durations)} calls in {time.perf_counter() - start:.0f} s, none failed, "
        f"the slowest took {max(durations):.2f} s",
        flush=True,
    )


def check_single_services(ray: ChartOnRay, client: deltos.Client, _: Path) -> None:
    for task in TASKS:
        ray.deploy_values(*enable_services(task))
        assert list(ray.get_applications()) == [task]
        if task == "parser":  # The SDK always requests lemmas too.
            with grpc.insecure_channel(ray.address) as channel:
                response = parser_pb2_grpc.ParserServiceStub(channel).Parse(
                    parser_pb2.ParseRequest(passages=[{"text": ILIAD}]),
                    metadata=[("authorization", f"Bearer {ray.token}")],
                )
            assert response.results[0].document.sentences
        else:
            assert SAMPLE_CALLS[task](client)
        print(f"the {task} answers alone", flush=True)


def check_autoscaling(ray: ChartOnRay, client: deltos.Client, _: Path) -> None:
    """Use the chart's autoscaling delays, except for its five-minute downscale delay."""
    template = "--set=services.{0}.replicas.max={1},services.{0}.replicas.downSeconds=10"
    values = [template.format("parser", 3), template.format("lemmatizer", 1)]
    ray.deploy_values(*enable_services("parser", "lemmatizer"), *SCALE_TO_ZERO_VALUES, *values)
    wait_until(
        lambda: not ray.get_replica_pids("parser") and not ray.get_replica_pids("lemmatizer")
    )
    with measure_under_load(
        "scaling both from zero", lambda: client.annotate(ILIAD), 4
    ) as durations:
        wait_until(lambda: durations)
    with measure_under_load("a light caller throughout", lambda: client.annotate(ILIAD), 1, 0.2):
        with measure_under_load("up to 3 parsers", lambda: client.annotate(ANABASIS * 4), 32):
            wait_until(lambda: len(ray.get_replica_pids("parser")) == 3)
            time.sleep(3)
        start = time.perf_counter()
        wait_until(lambda: len(ray.get_replica_pids("parser")) <= 1)
        print(f"back to 1 parser in {time.perf_counter() - start:.0f} s")
    wait_until(
        lambda: not ray.get_replica_pids("parser") and not ray.get_replica_pids("lemmatizer")
    )
    assert client.annotate(ILIAD).tokens
    print("scaled to zero, and up again", flush=True)


def check_failure_recovery(ray: ChartOnRay, client: deltos.Client, directory: Path) -> None:
    values = [*CPU_VALUES, *(f"--set=services.{task}.replicas.max=1" for task in TASKS)]
    ray.deploy_values(*values)
    for task, call in SAMPLE_CALLS.items():
        with measure_under_load(
            f"killing the only {task}", lambda call=call: call(client), 4
        ) as durations:
            wait_until(lambda durations=durations: len(durations) > 8)
            killed = ray.get_replica_pids(task)
            os.kill(*killed, signal.SIGKILL)
            wait_until(lambda task=task, killed=killed: ray.get_replica_pids(task) - killed)
            time.sleep(2)

    model = copy_model_with_version("parser", directory / "next", "next")
    with measure_under_load("replacing the parser's model", lambda: client.annotate(ILIAD), 8):
        ray.deploy_values(*values, f"--set=services.parser.model={model}")
        wait_until(lambda: client.annotate(ILIAD).models["parser"] == "default next")
        time.sleep(3)
    corrupt_model = copy_model_with_version("parser", directory / "corrupt", "corrupt")
    (corrupt_model / "encoder.weights").write_bytes(b"")
    with measure_under_load("deploying a corrupt model", lambda: client.annotate(ILIAD), 8):
        ray.apply_values(*values, f"--set=services.parser.model={corrupt_model}")
        wait_until(lambda: "missing or corrupt" in ray.get_applications()["parser"]["message"])
        time.sleep(3)
    ray.deploy_values(*values)

    with (
        deltos.connect(ray.address, token=ray.token, threads=160) as concurrent_client,
        measure_under_load(
            "the restorer, past its queue", lambda: SAMPLE_CALLS["restorer"](concurrent_client), 160
        ),
        measure_under_load("the parser meanwhile", lambda: client.annotate(ILIAD), 1),
    ):
        time.sleep(10)
    assert "RESOURCE_EXHAUSTED" in ray.log.read_text()


def check_gpu_placement(ray: ChartOnRay, *_: object) -> None:
    """Deploy the GPU profile on a declared GPU. Each replica reports its GPU fraction, and fails."""
    ray.apply_values()
    assignments = set()

    def is_placed() -> bool:
        assignments.update(
            re.findall(r"the \w+ was given [\d.]+ of GPU \d", str(ray.get_applications()))
        )
        return len(assignments) == 3

    wait_until(is_placed)
    print(*sorted(assignments), sep="\n")


SCENARIOS = {
    "scaling": check_autoscaling,
    "alone": check_single_services,
    "faults": check_failure_recovery,
    "placement": check_gpu_placement,
}

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as name,
        ChartOnRay(Path(name), gpus=1) as ray_cluster,
        deltos.connect(
            ray_cluster.address, token=ray_cluster.token, threads=32
        ) as connected_client,
    ):
        for scenario in sys.argv[1:] or SCENARIOS:
            SCENARIOS[scenario](ray_cluster, connected_client, Path(name))
