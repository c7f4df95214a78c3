"""The identity of a run: the inputs and options that determine its result."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from deltos_core import artifact
from deltos_core.document import Sentence

type Identity = Mapping[str, str | int | float | bool | None]
"""Values by the name that an error message gives them. Data is represented by its digest."""

_DIGEST_LENGTH = 16
_DIGEST = re.compile(f"[0-9a-f]{{{_DIGEST_LENGTH}}}")


def compute_digest(*values: object) -> str:
    """Hash NumPy arrays and JSON-serializable `values` by their content."""
    digest = hashlib.sha256()
    for value in values:
        data = value.tobytes() if isinstance(value, np.ndarray) else json.dumps(value).encode()
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:_DIGEST_LENGTH]


def compute_sentences_digest(sentences: Iterable[Sentence]) -> str:
    """Hash the columns of `sentences` that training reads."""
    return compute_digest(
        [[(t.form, t.lemma, t.xpos, t.head, t.relation) for t in s] for s in sentences]
    )


def compute_files_digest(directory: Path, paths: Iterable[Path]) -> str:
    """Hash the content of `paths` and their names relative to `directory`, except hidden files."""
    names = sorted(path.relative_to(directory).as_posix() for path in paths if path.is_file())
    return compute_digest(
        [
            (name, artifact.compute_sha256(directory / name))
            for name in names
            if "/." not in f"/{name}"
        ]
    )


def read_model_label(model_directory: Path | None) -> str | None:
    """Return the name and content-derived version of the artifact in `model_directory`."""
    return artifact.read_manifest(model_directory).model.label if model_directory else None


def describe_differences(recorded: Identity, requested: Identity) -> str:
    """List the `recorded` values that `requested` changes. The result is empty if there are none."""
    names = [name for name in recorded if recorded[name] != requested.get(name)]
    return "; ".join(
        _describe_difference(name, recorded[name], requested.get(name))
        for name in (["command"] if "command" in names else names)
    )


def _describe_difference(name: str, recorded: object, requested: object) -> str:
    if any(isinstance(value, str) and _DIGEST.fullmatch(value) for value in (recorded, requested)):
        return f"the {name} differs"
    return f"{name} was {recorded}, is now {requested}"
