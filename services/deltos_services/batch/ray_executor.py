"""Annotation on Ray Data.

The driver's node reads the works and writes the results, so the other nodes need neither the files
nor their credentials. The unit of distribution is the chunk, so one long work uses every actor.
"""

import logging
import os
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from deltos_core.errors import DeltosError, UnavailableError
from deltos_core.rendered_chunks import Chunk, ChunkError, RenderedChunk
from deltos_services.batch.input_discovery import Work

_LOCAL_ADDRESS = "local"
_Annotate = Callable[[Chunk], RenderedChunk | ChunkError]
_BLOCK_BYTES = 256 << 10  # About four chunks: a second or two of work.
_READER_COUNT = 4
_MAX_ACTORS = 256
_GPU_FRACTION = 0.25  # One actor's Python code cannot saturate a GPU.


def annotate_on_ray(
    works: Sequence[Work],
    annotator: _Annotate,
    address: str,
    worker_count: int | None,
    use_gpu: bool,
    metrics_port: int | None = None,
) -> Generator[RenderedChunk | ChunkError]:
    """Yield the annotated chunks of `works` in order.

    Args:
        works: The works to read on this node.
        annotator: The picklable callable that each actor runs.
        address: A cluster's address, "auto" on one of its nodes, or "local" for a private Ray.
        worker_count: A fixed number of actors, or None to autoscale.
        use_gpu: Whether each actor reserves a fraction of a GPU.
        metrics_port: The only port that may start listening on a non-loopback interface while a
            private Ray runs. Any other stops the run.

    Raises:
        UnavailableError: The cluster is unreachable or has failed.
    """
    with ExitStack() as stack:
        # A private Ray has a temporary HOME, without the credentials that the readers need.
        reader_environment = {"HOME": os.path.expanduser("~")}
        with _suppress_stderr():
            cpu_count = _connect_to_ray(address, stack, worker_count)
        _check_isolation(address, metrics_port)
        import ray.data
        from ray.exceptions import RayError

        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.target_max_block_size = _BLOCK_BYTES
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        # On a cluster that autoscales, the pool grows as nodes join.
        min_actors = worker_count or 1
        max_actors = worker_count or (cpu_count if address == _LOCAL_ADDRESS else _MAX_ACTORS)
        rows = (
            ray.data.from_items([{"item": pickle.dumps(work)} for work in works])
            .flat_map(
                _read_chunks,
                num_cpus=0,
                runtime_env={"env_vars": reader_environment},
                label_selector={"ray.io/node-id": ray.get_runtime_context().get_node_id()},
                compute=ray.data.TaskPoolStrategy(size=_READER_COUNT),
            )
            .map(
                _AnnotatorActor,
                fn_constructor_args=[annotator],
                compute=ray.data.ActorPoolStrategy(
                    min_size=min_actors,
                    max_size=max_actors,
                    initial_size=min_actors
                    if use_gpu
                    else min(max(cpu_count, min_actors), max_actors),
                ),
                num_cpus=1,
                num_gpus=_GPU_FRACTION if use_gpu else 0,
            )
        )
        try:
            for index, row in enumerate(rows.iter_rows()):
                if index == 0:  # The actors have opened their ports by now.
                    _check_isolation(address, metrics_port)
                if isinstance(result := pickle.loads(row["item"]), DeltosError):
                    raise result
                yield result
        except RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise UnavailableError(f"the cluster failed ({cause}): run again to resume") from None


def _check_isolation(address: str, metrics_port: int | None) -> None:
    if address == _LOCAL_ADDRESS:
        from deltos_services.serving.ray_compat import ray_isolation

        ray_isolation.check_ports(metrics_port)


def _connect_to_ray(address: str, stack: ExitStack, worker_count: int | None) -> int:
    """Connect to Ray until `stack` exits, and return the cluster's CPU count."""
    stack.callback(_restore_environment, dict(os.environ))
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", OPENBLAS_NUM_THREADS="1")
    # Ray Core logs warnings about Ray Data's normal operation.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == _LOCAL_ADDRESS:
        from deltos_services.serving.server import start_private_ray

        stack.enter_context(start_private_ray("", {}, num_cpus=worker_count, log_to_driver=False))
    import ray

    if address != _LOCAL_ADDRESS:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise UnavailableError(
                f"cannot join the Ray cluster at {address} ({error}): run this on one of its nodes"
            ) from None
        stack.callback(ray.shutdown)
    return int(ray.cluster_resources().get("CPU", 0))


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Discard standard error, where Ray Core announces its log level at start-up."""
    saved_stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as devnull:
            os.dup2(devnull.fileno(), 2)
        yield
    finally:
        os.dup2(saved_stderr, 2)
        os.close(saved_stderr)


def _restore_environment(environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)


def _read_chunks(row: dict[str, Any]) -> Iterator[dict[str, bytes]]:
    for chunk in pickle.loads(row["item"]).iter_chunks():
        yield {"item": pickle.dumps(chunk)}


class _AnnotatorActor:
    def __init__(self, annotator: _Annotate) -> None:
        self._annotator = annotator

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        try:
            return {"item": pickle.dumps(self._annotator(pickle.loads(row["item"])))}
        except DeltosError as error:  # Ray would wrap a raised error in a traceback.
            return {"item": pickle.dumps(error)}
