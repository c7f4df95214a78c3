"""The saved fit format: JSON, compressed with LZMA if the file name ends in .xz."""

import json
import lzma
from pathlib import Path
from typing import IO

from deltos_core import serialization
from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.errors import InputError

FORMAT_VERSION = 1


def write_fit(path: Path, json_text: str) -> None:
    data = f"{json_text}\n".encode()
    write_bytes_atomically(path, lzma.compress(data) if path.suffix == ".xz" else data)


def read_fit[T](fit_type: type[T], file: IO[bytes], suffix: str) -> T:
    try:
        fields = json.loads(lzma.decompress(file.read()) if suffix == ".xz" else file.read())
        if (version := fields["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"the fit has format_version {version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade Deltos"
            )
        return serialization.from_dict(fit_type, fields)
    except (ValueError, KeyError, TypeError, RecursionError, lzma.LZMAError) as error:
        raise InputError(
            f"invalid saved fit{_format_cause(error)}: give the JSON that `deltos senses fit` wrote"
        ) from None


def _format_cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f" (the JSON is truncated or malformed at line {error.lineno}, column {error.colno})"
    if isinstance(error, KeyError):
        return f" (it has no {error})"
    details = serialization.format_validation_error(error)
    return f" ({details})" if details else ""
