"""Progress bars, for the command on a terminal and for the SDK in a notebook."""

import contextvars
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from deltos_core.senses.fit import Progress

if TYPE_CHECKING:
    import rich.progress

PROGRESS_DELAY_SECONDS = 2.0
"""A call that finishes sooner shows no progress bar."""
_DRAWS_PER_SECOND = 2


def create_progress_bar(*, live: bool) -> rich.progress.Progress:
    """Create a bar. If `live`, it renders on standard error while entered, and is then erased."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=_DRAWS_PER_SECOND,
        speed_estimate_period=300,
        redirect_stdout=False,
        disable=not live,
    )


def advance_bar(bar: rich.progress.Progress, progress: Progress) -> None:
    """Show `progress` in `bar`. A `total` of 0 means that it is unknown."""
    if not bar.tasks:
        bar.add_task("", total=None)
    (task,) = bar.tasks
    # Reset the speed estimate at each new stage.
    is_new_stage = progress.total != (task.total or 0) or progress.done < task.completed
    (bar.reset if is_new_stage else bar.update)(
        task.id, description=progress.stage, completed=progress.done, total=progress.total or None
    )


def is_in_notebook() -> bool:
    """Return whether this is a kernel's main thread. Other threads run concurrent or server calls."""
    ipython = sys.modules.get("IPython")
    has_kernel = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return has_kernel and threading.current_thread() is threading.main_thread()


@contextmanager
def show_progress(initial: Progress, enabled: bool = True) -> Iterator[Callable[[Progress], None]]:
    """Yield a progress callback, which does nothing outside a notebook."""
    if not (enabled and is_in_notebook()):
        yield lambda _: None
        return
    bar = _NotebookProgressBar(initial)
    try:
        yield bar.update_progress
    finally:
        bar.clear_output()


def track_progress[T](
    items: Iterable[T], template: str, total: int, enabled: bool = True
) -> Iterator[T]:
    """Yield `items` while showing progress. `template` has a {} for the count."""

    def make_progress(done: int) -> Progress:
        return Progress(template.format(f"{done:,}" + f" of {total:,}" * (total > 0)), done, total)

    with show_progress(make_progress(0), enabled) as update_progress:
        for done, item in enumerate(items, 1):
            update_progress(make_progress(done))
            yield item


class _NotebookProgressBar:
    """Redraws one output of a notebook cell, since rich's live display needs ipywidgets."""

    def __init__(self, initial: Progress) -> None:
        self._bar = create_progress_bar(live=False)
        self._output: Any = None
        self._lock, self._next_draw_time = (
            threading.Lock(),
            time.monotonic() + PROGRESS_DELAY_SECONDS,
        )
        advance_bar(self._bar, initial)
        # The first update cancels the timer, so that an abandoned stream draws in no later cell.
        self._timer = threading.Timer(
            PROGRESS_DELAY_SECONDS, contextvars.copy_context().run, [self._draw_bar]
        )
        self._timer.start()

    def update_progress(self, progress: Progress) -> None:
        self._timer.cancel()
        advance_bar(self._bar, progress)
        has_finished_unseen = self._output is None and self._bar.finished
        if time.monotonic() >= self._next_draw_time and not has_finished_unseen:
            self._draw_bar()

    def clear_output(self) -> None:
        self._timer.cancel()
        self._timer.join()
        if self._output is not None:
            self._output.update({"text/plain": ""}, raw=True)

    def _draw_bar(self) -> None:
        with self._lock:
            self._next_draw_time = time.monotonic() + 1 / _DRAWS_PER_SECOND
            if self._output is None:
                self._output = sys.modules["IPython.display"].display(self._bar, display_id=True)
            else:
                self._output.update(self._bar)
