"""Garbage collector settings for the processes that Deltos starts."""

import atexit
import gc


def reduce_gc_frequency() -> None:
    """Collect less often: tokens are allocated by the million and form no reference cycles."""
    gc.freeze()
    gc.set_threshold(100_000)
    # The collections at shutdown would traverse and free every cache, which the exit does anyway.
    atexit.register(gc.freeze)
