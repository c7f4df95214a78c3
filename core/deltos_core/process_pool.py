"""Worker processes that leave Ctrl-C to their parent, and exit with it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from deltos_core.errors import DeltosError
from deltos_core.gc_tuning import reduce_gc_frequency


def create_process_pool(
    worker_count: int, initializer: Callable[[], object] | None = None
) -> Executor:
    """Create a pool. On Linux its workers are forked, and so share the memory of this process."""
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    return ProcessPoolExecutor(worker_count, context, _initialize_worker, (initializer,))


@contextmanager
def manage_executor(executor: Executor) -> Iterator[Executor]:
    """Shut `executor` down on exit, and raise DeltosError if one of its workers was killed."""
    try:
        yield executor
    except BrokenExecutor:
        raise DeltosError(
            "a worker was killed, possibly because memory ran out: run again with fewer workers"
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)


def _initialize_worker(initializer: Callable[[], object] | None) -> None:
    if initializer:
        initializer()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reduce_gc_frequency()


def _exit_with_parent() -> None:
    """Exit when the parent does. A worker would otherwise block forever if the parent is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
