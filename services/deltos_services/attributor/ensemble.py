"""The ensemble of the network's distribution and nearest-neighbor votes. N is the batch size."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from deltos_core.documentary import Kind
from deltos_services.documentary.date_bins import FIRST_YEAR, YEAR_COUNT, YEARS_PER_DECADE

CALIBRATION_FILE = "calibration.json"
Floats = NDArray[np.floating]
_TYPICAL_SIMILARITY = 0.2
_INTERVAL_PROBABILITY = 0.8
_VOTE_MARGIN_YEARS = 2  # Extends a neighbor's date interval on both sides.


class EnsembleWeights(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """The parameters of the product of experts. Aliases are the keys of calibration.json."""

    network_exponent: Annotated[float, Field(alias="network")] = 0.5
    vote_exponent: Annotated[float, Field(alias="votes")] = 0.5
    similarity_exponent: Annotated[float, Field(alias="closeness")] = 3
    """A neighbor's vote is its relative similarity raised to this power."""
    smoothing: float = 1
    """The network's pseudo-count among the votes, in neighbors of typical similarity."""


class KindCalibration(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """The calibration of one document kind. Aliases are the keys of calibration.json."""

    date: EnsembleWeights = EnsembleWeights()
    place: EnsembleWeights = EnsembleWeights()
    ood_coefficients: Annotated[tuple[float, ...], Field(alias="elsewhere")] = (-3, 0, 0, 0, 0)
    """Logistic regression on `compute_ood_features`: is the findspot absent from training?"""
    min_familiar_similarity: Annotated[float, Field(alias="unfamiliar")] = 0
    """The 3rd percentile of the nearest neighbor's similarity on the dev set."""


class Calibration(BaseModel, frozen=True):
    """The content of calibration.json, fitted on the dev set."""

    kinds: dict[Kind, KindCalibration] = {
        "inscription": KindCalibration(),
        "papyrus": KindCalibration(),
    }


class Neighbors(NamedTuple):
    similarity: Floats
    """[N, neighbors]"""
    label: NDArray[np.integer]
    """The findspot index [N, neighbors], or the first and last year [N, neighbors, 2]."""


def predict_year_probabilities(
    decade_logits: Floats, neighbors: Neighbors, weights: EnsembleWeights
) -> Floats:
    """Combine `decade_logits` with the neighbors' date intervals. [N, YEAR_COUNT]"""
    starts = (neighbors.label[..., 0] - FIRST_YEAR - _VOTE_MARGIN_YEARS).clip(0, YEAR_COUNT - 1)
    ends = (neighbors.label[..., 1] - FIRST_YEAR + _VOTE_MARGIN_YEARS + 1).clip(
        starts + 1, YEAR_COUNT
    )
    density = _compute_vote_weights(neighbors, weights) / (ends - starts)
    differences = _scatter_add(starts, density, YEAR_COUNT + 1) - _scatter_add(
        ends, density, YEAR_COUNT + 1
    )
    network_probabilities = (
        np.repeat(softmax(decade_logits), YEARS_PER_DECADE, 1) / YEARS_PER_DECADE
    )
    return _combine_experts(
        network_probabilities, differences.cumsum(1)[:, :-1].clip(min=0), weights
    )


def predict_place_probabilities(
    logits: Floats, neighbors: Neighbors, weights: EnsembleWeights
) -> Floats:
    """Combine `logits` with the neighbors' findspots. [N, findspots]"""
    votes = _scatter_add(
        neighbors.label.clip(min=0), _compute_vote_weights(neighbors, weights), logits.shape[1]
    )
    return _combine_experts(softmax(logits), votes, weights)


def compute_ood_features(neighbors: Neighbors, letter_counts: NDArray[np.integer]) -> Floats:
    """Compute the out-of-distribution features. [N, 5]

    They are a bias, the log top-1 and top-10 similarity, the neighbors' agreement on a findspot,
    and the log letter count.
    """
    similarity = neighbors.similarity + 1e-3
    cubes = similarity**3
    agreement = (cubes * (neighbors.label == neighbors.label[:, :1])).sum(1) / cubes.sum(1)
    columns = [
        np.ones(len(letter_counts)),
        np.log(similarity[:, 0]),
        np.log(similarity[:, :10].mean(1)),
        agreement,
        np.log(letter_counts.clip(50, 3000)),
    ]
    return np.stack(columns, 1)


def softmax(logits: Floats) -> Floats:
    unnormalized = np.exp(logits - logits.max(1, keepdims=True), dtype=np.float64)
    probabilities: Floats = unnormalized / unnormalized.sum(1, keepdims=True)
    return probabilities


def get_median_and_interval(year_probabilities: Floats) -> tuple[int, int, int]:
    """Return the median year and the bounds of the shortest interval with 80% probability."""
    cumulative = np.append(0, year_probabilities.cumsum())
    ends = np.searchsorted(cumulative, cumulative[:-1] + _INTERVAL_PROBABILITY)
    lengths = np.where(ends <= YEAR_COUNT, ends - np.arange(YEAR_COUNT), YEAR_COUNT + 1)
    masses = cumulative[ends.clip(max=YEAR_COUNT)] - cumulative[:-1]
    start_index = int((lengths - masses).argmin())
    indices = np.searchsorted(cumulative, 0.5) - 1, start_index, ends[start_index] - 1
    median, start, end = (int(index) + FIRST_YEAR or 1 for index in indices)  # There is no year 0.
    return median, start, end


def _compute_vote_weights(neighbors: Neighbors, weights: EnsembleWeights) -> Floats:
    vote_weights: Floats = (
        neighbors.similarity.clip(min=0) / _TYPICAL_SIMILARITY
    ) ** weights.similarity_exponent
    return vote_weights


def _scatter_add(columns: NDArray[np.integer], values: Floats, width: int) -> Floats:
    """Sum `values` into their `columns`, row by row. [N, width]"""
    flat_indices = np.broadcast_to(columns, values.shape) + np.arange(len(values))[:, None] * width
    return (
        np.bincount(flat_indices.ravel(), values.ravel(), len(values) * width)
        .reshape(-1, width)
        .astype(float, copy=False)
    )


def _combine_experts(
    network_probabilities: Floats, votes: Floats, weights: EnsembleWeights
) -> Floats:
    """Return the normalized product of experts of the network and the smoothed `votes`."""
    unnormalized = (
        network_probabilities**weights.network_exponent
        * (votes + weights.smoothing * network_probabilities) ** weights.vote_exponent
    )
    probabilities: Floats = unnormalized / unnormalized.sum(1, keepdims=True)
    return probabilities
