"""Write results to standard output, and progress to standard error."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from deltos import progress_bars
from deltos_core.formats.file_input import INCOMPLETE_MARKER

if TYPE_CHECKING:
    from rich.progress import Progress


class Result(Protocol):
    def to_json(self) -> str: ...

    def to_html(self) -> str: ...


def print_result[R: Result](
    result: R, output_format: str | None, format_table: Callable[[R], str]
) -> None:
    """Print `result`. `output_format` defaults to a table on a terminal, and otherwise to JSON."""
    formatters = {
        "table": lambda: format_table(result),
        "json": result.to_json,
        "html": result.to_html,
    }
    default_format = "table" if sys.stdout.isatty() else "json"
    write_stdout(formatters[output_format or default_format]())


def write_stdout(text: str) -> None:
    _write_and_flush(f"{text}\n", "backslashreplace")


def write_stream(parts: Iterable[str], encoding_errors: str = "backslashreplace") -> None:
    """Write `parts` as they arrive, so that the output parses only if all of them were written.

    The last line is withheld, except for its first character, until the next part or the end.
    A killed process therefore leaves a truncated line. An exception adds INCOMPLETE_MARKER.
    """
    withheld, has_output = "", False
    try:
        for part in filter(None, parts):
            text = withheld + part
            split_index = text.rstrip("\n").rfind("\n") + 2
            withheld, has_output = text[split_index:], True
            _write_and_flush(text[:split_index], encoding_errors)
        _write_and_flush(withheld, encoding_errors)
    except BaseException:
        if has_output:
            with suppress(OSError):
                _write_and_flush(f"{withheld}\n{INCOMPLETE_MARKER}\n", encoding_errors)
        raise


def _write_and_flush(text: str, encoding_errors: str) -> None:
    sys.stdout.buffer.write(text.encode(errors=encoding_errors))
    sys.stdout.flush()


def create_terminal_progress() -> Progress:
    """Create a transient progress bar, which is disabled unless standard error is a terminal."""
    return progress_bars.create_progress_bar(live=sys.stderr.isatty())
