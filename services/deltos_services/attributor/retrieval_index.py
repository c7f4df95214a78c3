"""An inverted index of the training texts' rare features, with their ids, dates and findspots."""

import io
import json
import lzma
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deltos_core.documentary import MAX_PARALLELS
from deltos_services.attributor.features import CHAR_NGRAM, TYPE_MASK, Features
from deltos_services.inference.lexicon import Indices, concatenate_ranges

FILES = ("library.npz.xz", "library.json.xz")
NEIGHBOR_COUNT = MAX_PARALLELS
LOCALITY_SCALE, DEFAULT_LOCALITY = 100, 0.4
# These arrays mostly increase, so they compress best delta-encoded and byte-shuffled.
_DELTA_ENCODED_DTYPES = {"keys": "<u4", "postings": "<i4"}
# The stored key of each array field in library.npz.xz.
_STORED_KEYS = {
    "keys": "keys",
    "document_frequency": "spread",
    "rows": "rows",
    "has_postings": "listed",
    "locality": "locality",
    "postings": "postings",
    "years": "years",
    "place": "place",
    "kind": "kind",
}


class FeatureBag(NamedTuple):
    """The occurrences of a text's features that are in the index."""

    feature_id: Indices
    weight: NDArray[np.float64]
    """1 / occurrence count, so that each distinct feature has a total weight of 1."""
    start: Indices
    end: Indices
    unknown_count: int
    """The number of distinct words, stems and bigrams that are not in the index."""


class Findspot(NamedTuple):
    name: str
    kind: int
    latitude: float | None = None
    longitude: float | None = None


@dataclass
class RetrievalIndex:
    """The index. Features are hashed and unordered, so no text can be reconstructed from it."""

    # One value for each feature:
    keys: NDArray[np.uint32]
    document_frequency: NDArray[np.int32]
    """The number of texts that contain the feature."""
    rows: NDArray[np.int32]
    """The row in the embedding table, or 0 for none."""
    has_postings: NDArray[np.bool_]
    """Whether `postings` lists the texts that contain the feature."""
    locality: NDArray[np.uint8]
    """The probability that two texts with the feature have one findspot, times LOCALITY_SCALE."""
    postings: NDArray[np.int32]
    # One value for each text:
    years: NDArray[np.int16]
    """The first and last year, with first > last for an undated text. [texts, 2]"""
    place: NDArray[np.int16]
    """The index of the findspot, or -1 for none."""
    kind: NDArray[np.int8]
    ids: list[str]
    urls: list[str]
    findspots: list[Findspot]

    def __post_init__(self) -> None:
        squared_idf = np.log((len(self.ids) + 1) / self.document_frequency) ** 2 * self.has_postings
        inverted_index = (
            self.postings,
            (self.document_frequency * self.has_postings).astype(np.intp),
            len(self.ids),
        )
        self.idf_similarity = CosineSimilarity(*inverted_index, squared_idf, 1)
        self.locality_similarity = CosineSimilarity(
            *inverted_index, squared_idf * self.locality / LOCALITY_SCALE, DEFAULT_LOCALITY
        )

    @classmethod
    def load(cls, directory: Path) -> Self:
        array_bytes, metadata_bytes = (
            lzma.decompress((directory / name).read_bytes()) for name in FILES
        )
        with np.load(io.BytesIO(array_bytes)) as file:
            arrays = {field: file[key] for field, key in _STORED_KEYS.items()}
        for name in _DELTA_ENCODED_DTYPES:
            deltas = arrays[name].T.copy().view(_DELTA_ENCODED_DTYPES[name])[:, 0]
            arrays[name] = np.cumsum(deltas, dtype=deltas.dtype)
        ids, urls, findspots = json.loads(metadata_bytes)
        return cls(**arrays, ids=ids, urls=urls, findspots=[Findspot(*row) for row in findspots])

    def save(self, directory: Path) -> None:
        arrays = {key: getattr(self, field) for field, key in _STORED_KEYS.items()}
        for name, dtype in _DELTA_ENCODED_DTYPES.items():
            arrays[name] = (
                np.diff(arrays[name], prepend=0).astype(dtype)[:, None].view(np.uint8).T.copy()
            )
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        metadata_bytes = json.dumps([self.ids, self.urls, self.findspots]).encode()
        for name, data in zip(FILES, (buffer.getvalue(), metadata_bytes), strict=True):
            (directory / name).write_bytes(lzma.compress(data))

    def make_bag(self, features: Features) -> FeatureBag:
        keys, inverse, counts = np.unique(features.key, return_inverse=True, return_counts=True)
        feature_ids = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_known = self.keys[feature_ids] == keys
        mask = is_known[inverse]
        unknown_count = int(np.count_nonzero(~is_known & (keys & TYPE_MASK != CHAR_NGRAM)))
        return FeatureBag(
            feature_ids[inverse][mask],
            1 / counts[inverse][mask],
            features.start[mask],
            features.end[mask],
            unknown_count,
        )


class CosineSimilarity:
    """The cosine similarity of a query to every indexed text, under one feature weighting."""

    def __init__(
        self,
        postings: NDArray[np.int32],
        posting_counts: Indices,
        text_count: int,
        squared_weights: NDArray[np.float64],
        unknown_scale: float,
    ) -> None:
        """`unknown_scale` scales the squared weight of a feature that is not in the index."""
        self._postings, self._posting_counts = postings, posting_counts
        self._starts = np.cumsum(posting_counts) - posting_counts
        self._squared_weights = squared_weights
        self._unknown_squared_weight = unknown_scale * np.log(text_count + 1) ** 2 / 4
        self._norms = np.sqrt(
            np.bincount(postings, np.repeat(squared_weights, posting_counts), text_count)
            + squared_weights.max(initial=1)
        )

    def __call__(self, bag: FeatureBag) -> NDArray[np.float64]:
        feature_ids = np.unique(bag.feature_id)
        weights = np.repeat(self._squared_weights[feature_ids], self._posting_counts[feature_ids])
        products = np.bincount(self._get_postings(feature_ids), weights, len(self._norms))
        cosines: NDArray[np.float64] = products / self._norms / self._compute_query_norm(bag)
        return cosines

    def compute_contributions(self, bag: FeatureBag, text_indices: Indices) -> NDArray[np.float64]:
        """Return each occurrence's term in the cosine with `text_indices`. [occurrences, texts]"""
        feature_ids, inverse = np.unique(bag.feature_id, return_inverse=True)
        column = np.full(len(self._norms), len(text_indices))
        column[text_indices] = np.arange(len(text_indices))
        incidence = np.zeros((len(feature_ids), len(text_indices) + 1), bool)
        row = np.repeat(np.arange(len(feature_ids)), self._posting_counts[feature_ids])
        incidence[row, column[self._get_postings(feature_ids)]] = True
        weights = self._squared_weights[bag.feature_id] * bag.weight / self._compute_query_norm(bag)
        contributions: NDArray[np.float64] = (
            incidence[inverse, :-1] * weights[:, None] / self._norms[text_indices]
        )
        return contributions

    def _get_postings(self, feature_ids: Indices) -> NDArray[np.int32]:
        return self._postings[
            concatenate_ranges(self._starts[feature_ids], self._posting_counts[feature_ids])
        ]

    def _compute_query_norm(self, bag: FeatureBag) -> float:
        """Return the query norm. Unknown features increase it, which lowers every similarity."""
        return float(
            np.sqrt(
                (self._squared_weights[bag.feature_id] * bag.weight).sum()
                + (bag.unknown_count + 1) * self._unknown_squared_weight
            )
        )


def find_nearest(
    similarities: NDArray[np.floating], allowed: NDArray[np.bool_]
) -> tuple[Indices, NDArray[np.float64]]:
    """Return the indices and similarities of the nearest `allowed` texts, nearest first."""
    scores = np.where(allowed, similarities, 0)
    text_indices = np.argpartition(-scores, min(NEIGHBOR_COUNT, len(scores)) - 1)[:NEIGHBOR_COUNT]
    text_indices = text_indices[np.lexsort((text_indices, -scores[text_indices]))]
    return text_indices, scores[text_indices]
