"""Building the attributor's retrieval index."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from deltos_services.attributor import features
from deltos_services.attributor.engine import KINDS
from deltos_services.attributor.retrieval_index import (
    DEFAULT_LOCALITY,
    LOCALITY_SCALE,
    Findspot,
    RetrievalIndex,
)
from deltos_training.data.documentary import targets
from deltos_training.data.documentary.record import Record

_MAX_EMBEDDING_ROWS = 80_000
_MIN_EMBEDDED_FREQUENCY = 3
_MAX_POSTINGS = 1500  # A more frequent feature barely affects the nearest neighbors.


def build_retrieval_index(
    records: Sequence[Record],
    text_features: Sequence[features.Features],
    coordinates: Mapping[str, Sequence[float]],
) -> RetrievalIndex:
    distinct_keys = [np.unique(occurrences.key) for occurrences in text_features]
    text_indices = np.repeat(
        np.arange(len(records), dtype=np.int32), [len(keys) for keys in distinct_keys]
    )
    all_keys = np.concatenate(distinct_keys)
    order = np.argsort(all_keys, kind="stable")
    keys, document_frequency = np.unique(all_keys, return_counts=True)
    names = sorted({(KINDS.index(r.kind), r.place) for r in records if r.place}) or [(-1, "")]
    findspot_indices: dict[tuple[int, str | None], int] = {
        name: index for index, name in enumerate(names)
    }
    place = np.array(
        [findspot_indices.get((KINDS.index(r.kind), r.place), -1) for r in records], np.int16
    )
    most_frequent = np.argsort(-document_frequency, kind="stable")[: _MAX_EMBEDDING_ROWS - 1]
    has_row = np.isin(np.arange(len(keys)), most_frequent) & (
        document_frequency >= _MIN_EMBEDDED_FREQUENCY
    )
    # A bigram that occurs in only one text would disclose part of that text.
    feature_type = keys & features.TYPE_MASK
    has_postings = (
        (feature_type != features.CHAR_NGRAM)
        & (document_frequency <= _MAX_POSTINGS)
        & ((feature_type != features.BIGRAM) | (document_frequency > 1))
    )
    mask = has_postings | has_row
    return RetrievalIndex(
        keys=keys[mask],
        document_frequency=document_frequency[mask].astype(np.int32),
        rows=(np.cumsum(has_row) * has_row)[mask].astype(np.int32),
        has_postings=has_postings[mask],
        locality=(_compute_locality(document_frequency, place[text_indices[order]]) * has_postings)[
            mask
        ],
        postings=text_indices[order][np.repeat(has_postings, document_frequency)],
        years=targets.get_year_intervals(records),
        place=place,
        kind=np.array([KINDS.index(r.kind) for r in records], np.int8),
        ids=[record.id for record in records],
        urls=[record.url for record in records],
        findspots=[Findspot(name, kind, *coordinates.get(name, ())) for kind, name in names],
    )


def _compute_locality(
    document_frequency: NDArray[np.intp], findspot_ids: NDArray[np.int16]
) -> NDArray[np.uint8]:
    """Estimate each feature's locality from its postings' findspots, smoothed by two pseudo-pairs."""
    feature = np.repeat(np.arange(len(document_frequency)), document_frequency)[findspot_ids >= 0]
    pairs, pair_counts = np.unique(
        feature << 16 | findspot_ids[findspot_ids >= 0], return_counts=True
    )
    same_findspot_pairs = np.bincount(
        pairs >> 16, pair_counts * (pair_counts - 1), len(document_frequency)
    )
    findspot_counts = np.bincount(feature, minlength=len(document_frequency))
    probabilities = (same_findspot_pairs + 2 * DEFAULT_LOCALITY) / (
        findspot_counts * (findspot_counts - 1) + 2
    )
    locality: NDArray[np.uint8] = np.ceil(probabilities * LOCALITY_SCALE).astype(np.uint8)
    return locality
