"""A bounded cache for the functions that run once for each token."""

from collections.abc import Callable


class _BoundedCache[K, V](dict[K, V]):
    def __init__(self, function: Callable[[K], V], max_size: int) -> None:
        self._function, self._max_size = function, max_size

    def __missing__(self, key: K) -> V:
        if len(self) >= self._max_size:
            self.clear()
        value = self[key] = self._function(key)
        return value


def memoize[K, V](function: Callable[[K], V], max_size: int = 1 << 16) -> Callable[[K], V]:
    """Cache the results of a pure `function` of one argument. The result is thread-safe.

    The cache is emptied when it has `max_size` entries. A hit is thus one dict lookup, whereas
    `lru_cache` also relinks a list, and allocates a node that the garbage collector must track.
    """
    return _BoundedCache(function, max_size).__getitem__
