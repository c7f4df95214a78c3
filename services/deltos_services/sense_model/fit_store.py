"""Precomputed fits by lemma, from an artifact and from directories of saved fits."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from deltos_core.errors import InputError
from deltos_core.senses.fit import SenseFit
from deltos_core.senses.snippets import get_lemma_key

INDEX_FILE = "fits.json"
"""Maps each lemma to the file name of its fit."""
_CACHE_SIZE = 64


class FitStore:
    def __init__(self, artifact_directory: Path) -> None:
        file_names = json.loads((artifact_directory / INDEX_FILE).read_bytes())
        self._entries = {
            get_lemma_key(lemma): (lemma, artifact_directory / file_name)
            for lemma, file_name in file_names.items()
        }
        self._load_fit = lru_cache(_CACHE_SIZE)(
            lambda path: replace(SenseFit.load(path), snippets=[])
        )

    def add_directory(self, directory: Path) -> None:
        """Add the saved fits in `directory`. Each overrides the artifact's fit of its lemma.

        Raises:
            InputError: `directory` has no fits, an invalid fit, or two fits of one lemma.
        """
        paths = sorted([*directory.glob("*.json"), *directory.glob("*.json.xz")])
        if not paths:
            raise InputError(
                f"{directory} has no .json files: save fits there, or give another directory"
            )
        entries: dict[str, tuple[str, Path]] = {}
        for path in paths:
            lemma = self._load_fit(path).lemma
            _, first_path = entries.setdefault(get_lemma_key(lemma) or lemma, (lemma, path))
            if first_path != path:
                raise InputError(f"{first_path} and {path} are both fits of {lemma}: remove one")
        self._entries |= entries

    def list_lemmas(self) -> list[str]:
        return [lemma for lemma, _ in self._entries.values()]

    def __getitem__(self, lemma: str) -> SenseFit:
        """Return the cached fit of `lemma`, which the caller must not mutate."""
        if (key := get_lemma_key(lemma) or lemma) not in self._entries:
            raise InputError(f"{lemma[:60]} has no stored fit: give one of the fitted lemmas")
        return self._load_fit(self._entries[key][1])
