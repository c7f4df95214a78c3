"""Validation of the paths of corpora, snippet tables and saved fits."""

import re
from pathlib import Path

from deltos_core.errors import InputError

_URL = re.compile(r"(?P<scheme>[a-z][a-z\d+]+):/(?P<rest>.*)")  # Path collapses "//" to "/".


def check_local_path(path: Path) -> None:
    """Raise `InputError` if `path` was made from a URL, such as s3://bucket/corpus."""
    if (url := _URL.match(path.as_posix())) and not Path(path.parts[0]).exists():
        raise InputError(
            f"{url['scheme']}://{url['rest']} is a URL, and corpora, snippet tables and fits must "
            "be local files: give a local path, and copy the data to or from it"
        )
