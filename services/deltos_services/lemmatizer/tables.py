"""The lookup tables of a lemmatizer artifact. The bundled ones are loaded once for each process."""

from pathlib import Path
from typing import NamedTuple

from deltos_core import artifact, model_registry
from deltos_services.inference.lexicon import Lexicon
from deltos_services.lemmatizer.endings import EndingRules
from deltos_services.lemmatizer.headwords import Headwords


class Tables(NamedTuple):
    lexicon: Lexicon
    headwords: Headwords
    endings: EndingRules


_bundled_tables: dict[Path, Tables] = {}


def load_tables(directory: Path) -> Tables:
    """Load the tables of the verified artifact in `directory`."""
    if directory in _bundled_tables:
        return _bundled_tables[directory]
    tables = Tables(Lexicon.load(directory), Headwords.load(directory), EndingRules.load(directory))
    if directory == model_registry.resolve_model_path("lemmatizer", None):
        _bundled_tables[directory] = tables
    return tables


def load_bundled_tables() -> Tables:
    """Return the default lemmatizer's tables, and verify its artifact unless an engine has."""
    directory = model_registry.resolve_model_path("lemmatizer", None)
    if directory not in _bundled_tables:
        artifact.verify_artifact(directory, "lemmatizer")
    return load_tables(directory)
