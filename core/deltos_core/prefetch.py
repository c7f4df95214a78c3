"""An ordered parallel map with bounded read-ahead."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor


def map_with_prefetch[Item, Result](
    executor: Executor,
    function: Callable[[Item], Result],
    items: Iterable[Item],
    buffer_size: int,
    timeout: float | None = None,
) -> Generator[Result]:
    """Yield `function(item)` in order, reading at most `buffer_size` items past the current one.

    An exception from `items` is raised after the results of the preceding items, which
    `Executor.map` alone would discard. Closing the generator cancels the calls that are queued.
    """
    input_errors: list[Exception] = []

    def iter_until_error() -> Iterator[Item]:
        try:
            yield from items
        except Exception as error:
            input_errors.append(error)

    yield from executor.map(function, iter_until_error(), timeout=timeout, buffersize=buffer_size)
    if input_errors:
        raise input_errors.pop()
