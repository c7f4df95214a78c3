"""DuckDB connections, with limits on time and memory."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import duckdb

from deltos_core.errors import DeltosError, LimitError

MEMORY_LIMIT_MEGABYTES = 500
# The compiler orders the joins, since DuckDB cannot estimate the selectivity of a bitmap.
_DISABLED_OPTIMIZERS = "join_order, build_side_probe_side"
_POLL_SECONDS = 0.05
_REMEDY = "connect the pattern's nodes with edges, give them features"


class Database:
    """A connection for one search, which ends at its deadline or when it is cancelled."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, check_limits: Callable[[], None]
    ) -> None:
        self._connection, self.check_limits = connection, check_limits

    def run_query(self, sql: str, parameters: Mapping[str, object] = {}) -> list[Any]:
        """Return the rows of `sql`. It need not use all of its named `parameters`."""
        self.check_limits()
        (statement,) = self._connection.extract_statements(sql)
        used_parameters = {name: parameters[name] for name in statement.named_parameters}
        try:
            with translate_errors():
                return self._connection.execute(statement, used_parameters).fetchall()
        except duckdb.InterruptException:
            self.check_limits()
            raise

    def get_regex_error(self, regex: str) -> str | None:
        try:
            self.run_query("SELECT regexp_full_match('', $regex)", {"regex": regex})
        except duckdb.InvalidInputException as error:
            return str(error).partition(": ")[2][:100]
        return None


def open_connection() -> duckdb.DuckDBPyConnection:
    """Open an in-memory database on one thread. It neither spills to disk nor loads extensions."""
    connection = duckdb.connect(
        config={
            "threads": 1,
            "async_threads": 0,
            "memory_limit": f"{MEMORY_LIMIT_MEGABYTES}MB",
            "temp_directory": "",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def open_database(timeout: float, raise_if_cancelled: Callable[[], None]) -> Iterator[Database]:
    """Yield a database whose queries raise LimitError after a total of `timeout` seconds."""
    deadline, is_closed = time.monotonic() + timeout, threading.Event()

    def check_limits() -> None:
        raise_if_cancelled()
        if time.monotonic() > deadline:
            raise LimitError(
                f"the search exceeded its time limit of {timeout:g} seconds: {_REMEDY}, "
                "or raise the timeout"
            )

    def interrupt_at_limit() -> None:
        while not is_closed.wait(_POLL_SECONDS):
            try:
                check_limits()
            except DeltosError:
                connection.interrupt()

    with open_connection() as connection:
        connection.execute(f"SET disabled_optimizers = '{_DISABLED_OPTIMIZERS}'")
        connection.execute("SET parquet_metadata_cache = true")
        # A copy of the context gives the thread the caller's cancellation scope.
        watchdog = threading.Thread(target=interrupt_at_limit, context=copy_context(), daemon=True)
        watchdog.start()
        try:
            yield Database(connection, check_limits)
        finally:
            is_closed.set()
            watchdog.join()


@contextmanager
def translate_errors() -> Iterator[None]:
    """Translate the failures that a user can remedy to Deltos' errors."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise LimitError(
            f"the search exceeded its memory limit of {MEMORY_LIMIT_MEGABYTES} MB: {_REMEDY}, "
            "or count by fewer keys"
        ) from None
    except duckdb.IOException as error:
        raise DeltosError(
            f"the search index is not accessible ({error}): check the free disk space, and retry"
        ) from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # This is how DuckDB reports Ctrl-C.
            raise KeyboardInterrupt from None
        raise
