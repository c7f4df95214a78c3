"""Lemma embeddings, stored in int8."""

import lzma
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from deltos_core.text import greek

FILES = _KEYS_FILE, _MATRIX_FILE = "lemmas.txt.xz", "vectors.npy"
Float32Array = NDArray[np.float32]


class LemmaVectors:
    def __init__(self, keys: list[str], matrix: NDArray[np.int8]) -> None:
        """Index `matrix` by lemma `keys`, in descending frequency. Row norms are ignored."""
        self.keys, self._matrix = keys, matrix
        self._rows = {key: row for row, key in enumerate(keys)}
        # A fallback without diacritics, because dictionaries differ, as in the iota of θνῄσκω.
        stripped_keys = greek.strip_marks("\n".join(keys)).split("\n")
        self._stripped_rows = {key: row for row, key in reversed(list(enumerate(stripped_keys)))}

    @classmethod
    def load(cls, directory: Path) -> Self:
        keys = lzma.decompress((directory / _KEYS_FILE).read_bytes()).decode().split("\n")
        return cls(keys, np.load(directory / _MATRIX_FILE))

    def save(self, directory: Path) -> None:
        (directory / _KEYS_FILE).write_bytes(lzma.compress("\n".join(self.keys).encode()))
        np.save(directory / _MATRIX_FILE, self._matrix)

    def get_row_index(self, key: str) -> int | None:
        if key in self._rows:
            return self._rows[key]
        return self._stripped_rows.get(greek.strip_marks(key))

    def __call__(self, keys: Sequence[str]) -> Float32Array:
        """Return one unit vector per key.

        An out-of-vocabulary key gets a random vector seeded by its hash, so it matches only itself.
        """
        dimension = self._matrix.shape[1]
        rows = [
            np.random.default_rng(zlib.crc32(key.encode())).standard_normal(dimension)
            if (row := self.get_row_index(key)) is None
            else self._matrix[row]
            for key in keys
        ]
        vectors = np.array(rows, np.float32).reshape(-1, dimension)
        norms: Float32Array = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
        return vectors / norms
