"""Opening of input files, with errors that explain why a file is not plain text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from deltos_core.errors import InputError

# Neither a comment, a row, a JSON value nor an end tag, so each format's parser rejects it.
INCOMPLETE_MARKER = "ERROR: this output is incomplete, because deltos failed or was interrupted"
INCOMPLETE_INPUT_MESSAGE = (
    "this is the incomplete output of a deltos command that failed or was interrupted: "
    "run that command again"
)
_ANSI_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_BINARY_SUFFIXES = (
    ".doc",
    ".docx",
    ".odt",
    ".pages",
    ".pdf",
    ".xls",
    ".xlsx",
    ".ods",
    ".zip",
    ".gz",
)


@contextmanager
def open_source(source: str | Path | IO[bytes], name: str = "") -> Iterator[IO[bytes]]:
    """Open a string, path or file as a binary stream.

    Raises:
        InputError: Reading or parsing failed in the block. The message starts with `name`, which
            defaults to the path.
    """
    name = name or (str(source) if isinstance(source, Path) else "")
    prefix = name and f"{name}: "
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                yield file
        else:
            yield io.BytesIO(source.encode()) if isinstance(source, str) else source
    except IsADirectoryError:
        raise InputError(
            f"{prefix}this is a directory: pass its files, or use `deltos batch`"
        ) from None
    except OSError as error:
        cause = error.strerror or str(error)
        raise InputError(f"{prefix}cannot be read ({cause}): check the path") from None
    except (UnicodeError, InputError) as error:
        if (suffix := Path(name).suffix.lower()) in _BINARY_SUFFIXES:
            cause = f"a {suffix} file is not plain text: save it as UTF-8 plain text"
        elif isinstance(error, UnicodeError):
            position = _locate_invalid_byte(source)
            cause = f"the text is not UTF-8{position}: save it as plain text in that encoding"
        elif _has_incomplete_marker(source):
            cause = INCOMPLETE_INPUT_MESSAGE
        else:
            raise type(error)(f"{prefix}{error}") from None
        raise InputError(prefix + cause) from None


def _reread_lines(source: str | Path | IO[bytes]) -> Iterator[bytes]:
    """Yield the lines of `source` from its start, or none if it cannot be reread, as a pipe cannot."""
    with suppress(OSError, ValueError):
        if isinstance(source, Path):
            if source.is_file():
                with source.open("rb") as file:
                    yield from file
        elif not isinstance(source, str):
            source.seek(0)
            yield from iter(source.readline, b"")


def _locate_invalid_byte(source: str | Path | IO[bytes]) -> str:
    for line_number, line in enumerate(_reread_lines(source), 1):
        try:
            line.decode()
        except UnicodeDecodeError as error:
            return f" at line {line_number}, byte {error.start + 1}"
    return ""


def _has_incomplete_marker(source: str | Path | IO[bytes]) -> bool:
    marker = INCOMPLETE_MARKER.encode()
    return any(line.startswith(marker) for line in _reread_lines(source))


def check_plain_text(text: str) -> str:
    """Return `text`, or raise InputError if it has RTF markup, ANSI colour codes or NUL bytes."""
    if text.startswith("{\\rtf"):
        raise InputError("this is RTF, and not plain text: save it as UTF-8 plain text")
    if "\x1b" in text and _ANSI_COLOUR_CODE.search(text):
        raise InputError(
            "the text has ANSI colour codes: regenerate it without them, for example with --color=never"
        )
    if "\0" in text:
        raise InputError("the text has NUL bytes, as UTF-16 does: save it as UTF-8 plain text")
    return text
