"""Near-duplicate detection, such as for two corpora's editions of one inscription."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from deltos_services.documentary import alphabet
from deltos_training.data.documentary.record import Record

_SHINGLE_LENGTH = 12
_MIN_SHINGLES = 20  # Shorter texts, such as χαῖρε with a name, match by coincidence.
_MAX_DOCUMENT_FREQUENCY = 30  # A shingle in more texts than this is a formula.
_JACCARD_THRESHOLD = 0.6


def remove_duplicates(records: Sequence[Record]) -> list[Record]:
    """Drop each training record that duplicates a held-out record or an earlier one.

    Duplicates are found by the Jaccard similarity of their letter shingles, ignoring formulae.
    """
    shingles = [_compute_shingles(record.text) for record in records]
    _, column, document_frequency = np.unique(
        np.concatenate(shingles), return_inverse=True, return_counts=True
    )
    row = np.repeat(
        np.arange(len(shingles)), [len(record_shingles) for record_shingles in shingles]
    )
    is_distinctive = document_frequency[column] <= _MAX_DOCUMENT_FREQUENCY
    sizes = np.bincount(row[is_distinctive], minlength=len(shingles))
    mask = is_distinctive & (document_frequency[column] > 1) & (sizes[row] >= _MIN_SHINGLES)
    incidence = sparse.csr_array(
        (np.ones(mask.sum(), np.int32), (row[mask], column[mask])),
        (len(shingles), len(document_frequency)),
    )
    intersections = (incidence @ incidence.T).tocoo()
    left, right = intersections.coords
    is_similar = intersections.data > _JACCARD_THRESHOLD * (
        sizes[left] + sizes[right] - intersections.data
    )
    is_train = np.array([record.split == "train" for record in records])
    duplicate_indices = set(
        left[is_similar & is_train[left] & (~is_train[right] | (right < left))].tolist()
    )
    return [record for index, record in enumerate(records) if index not in duplicate_indices]


def _compute_shingles(text: str) -> NDArray[np.uint64]:
    """Return the distinct letter shingles as integers. Editions differ in word breaks: ignore them."""
    codes = alphabet.encode(text)
    letters = codes[(codes != alphabet.SPACE_CODE) & (codes != alphabet.LOST_CODE)].astype(
        np.uint64
    )
    if len(letters) < _SHINGLE_LENGTH:
        shingles: NDArray[np.uint64] = letters[:0]
        return shingles
    return np.unique(
        np.convolve(letters, 32 ** np.arange(_SHINGLE_LENGTH, dtype=np.uint64), "valid")
    )
