"""Ranking and calibration: from both directions' scores to the probability of each fill."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from deltos_services.restorer import gap_group
from deltos_services.restorer.beam_search import BeamSearch, FillScore
from deltos_services.restorer.gap_group import Fills, GapGroup

CALIBRATION_FILE = "calibration.json"
_MIN_ODDS = 3e-7
_MIN_INVERSE_TEMPERATURE = 0.3
_BEAM_WIDTH = 96
_MIN_CANDIDATES = 24


class Calibration(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """The content of calibration.json, fitted on the dev set. Aliases are the stored keys.

    The `recall_` fields are a logistic model of whether the search found the correct fill.
    """

    inverse_temperature: Annotated[float, Field(alias="sharpness")] = 0.9
    """The scale of the scores in the softmax."""
    inverse_temperature_decay: Annotated[float, Field(alias="softening")] = 0.02
    """Subtracted from `inverse_temperature` per nat of the best hypothesis' surprisal."""
    recall_bias: Annotated[float, Field(alias="found")] = 4
    """The intercept of the log odds."""
    recall_surprisal_penalty: Annotated[float, Field(alias="doubt")] = 0.4
    """Subtracted per nat of the best hypothesis' surprisal."""
    recall_length_penalty: Annotated[float, Field(alias="distance")] = 0.1
    """Subtracted per character of the best fill."""
    recall_margin_weight: Annotated[float, Field(alias="lead")] = 0.4
    """Added per unit of the best fill's log odds against all other fills."""


class Hypothesis(NamedTuple):
    fills: Fills
    forward: FillScore
    backward: FillScore
    prior: float

    @property
    def score(self) -> float:
        return (self.forward.total + self.backward.total) / 2 + self.prior

    @property
    def surprisal(self) -> float:
        return -(self.forward.inner + self.backward.inner) / 2


class BidirectionalSearch(NamedTuple):
    """The forward and backward searches of a gap group, in one spelling."""

    gap_group: GapGroup
    forward: BeamSearch
    backward: BeamSearch

    def propose_hypotheses(self, top: int, search_count: int) -> list[Hypothesis]:
        """Search in both directions, and score the union of the results with both.

        The beam width is divided among `search_count` searches of the same group.
        """
        count = max(top, _MIN_CANDIDATES) * 2 // (search_count + 1)
        width = max(_BEAM_WIDTH // search_count, count)
        forward_scores, backward_scores = (
            self.forward.find_best_fills(width, count),
            self.backward.find_best_fills(width, count),
        )
        return self._build_hypotheses(
            [*forward_scores, *map(gap_group.reverse_parts, backward_scores)],
            forward_scores,
            backward_scores,
        )

    def score_fills(self, candidates: Sequence[Fills]) -> list[Hypothesis]:
        return self._build_hypotheses(candidates, {}, {})

    def _build_hypotheses(
        self,
        candidates: Sequence[Fills],
        forward_scores: dict[Fills, FillScore],
        backward_scores: dict[Fills, FillScore],
    ) -> list[Hypothesis]:
        reversed_by_fills = {fills: gap_group.reverse_parts(fills) for fills in candidates}
        forward_scores |= self.forward.score_fills(
            [fills for fills in reversed_by_fills if fills not in forward_scores]
        )
        backward_scores |= self.backward.score_fills(
            [fills for fills in reversed_by_fills.values() if fills not in backward_scores]
        )
        return [
            Hypothesis(
                fills,
                forward_scores[fills],
                backward_scores[reversed_fills],
                self._compute_length_prior(fills),
            )
            for fills, reversed_fills in reversed_by_fills.items()
        ]

    def _compute_length_prior(self, fills: Fills) -> float:
        pairs = zip(self.gap_group.lacunae, fills, strict=True)
        return sum(
            gap_group.score_length(lacuna, gap_group.measure_fill(lacuna, fill))
            for lacuna, fill in pairs
        )


def select_joint_reading(
    searches: Sequence[BidirectionalSearch],
    hypotheses: Sequence[Hypothesis],
    fixed_fills: Fills,
    calibration: Calibration,
) -> Fills:
    """Return one fill for each gap of a group, starting with `fixed_fills`.

    Each further gap takes its most probable fill, given the fills before it.
    """
    fills, fixed_count = fixed_fills, len(fixed_fills)
    consistent = [
        hypothesis for hypothesis in hypotheses if hypothesis.fills[:fixed_count] == fixed_fills
    ]
    if not consistent:  # The fixed fills come from an overlapping group.
        candidates = [fixed_fills + hypothesis.fills[fixed_count:] for hypothesis in hypotheses]
        consistent = [
            hypothesis for search in searches for hypothesis in search.score_fills(candidates)
        ]
    for gap_index in range(fixed_count, len(hypotheses[0].fills)):
        fills += (next(iter(compute_fill_probabilities(consistent, gap_index, calibration))),)
        consistent = [
            hypothesis
            for hypothesis in consistent
            if hypothesis.fills[gap_index] == fills[gap_index]
        ]
    return fills


def compute_fill_probabilities(
    hypotheses: Sequence[Hypothesis],
    gap_index: int,
    calibration: Calibration,
    extra_hypotheses: Sequence[Hypothesis] = (),
) -> dict[str, float]:
    """Return the probability of each fill of gap `gap_index`, in descending order.

    The remainder of 1 is the probability that the search missed the correct fill. A fill that is
    only in `extra_hypotheses` is normalized against `hypotheses` and does not change their values.
    """
    best = max(hypotheses, key=lambda hypothesis: hypothesis.score)
    best_score, surprisal = best.score, best.surprisal

    def sum_weights_by_fill(
        scored: Sequence[Hypothesis], inverse_temperature: float
    ) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        for hypothesis in scored:
            sums[hypothesis.fills[gap_index]] += math.exp(
                min(inverse_temperature * (hypothesis.score - best_score), 50)
            )
        return sums

    *other_weights, best_weight = sorted(sum_weights_by_fill(hypotheses, 1).values())
    margin = max(math.log(best_weight / (sum(other_weights) + best_weight * _MIN_ODDS)), -3)
    penalty = (
        calibration.recall_surprisal_penalty * surprisal
        + calibration.recall_length_penalty * len(best.fills[gap_index])
    )
    miss_log_odds = penalty - calibration.recall_margin_weight * margin - calibration.recall_bias
    recall = 1 / (1 + math.exp(min(miss_log_odds, 50)))
    inverse_temperature = max(
        calibration.inverse_temperature - calibration.inverse_temperature_decay * surprisal,
        _MIN_INVERSE_TEMPERATURE,
    )
    fill_weights = sum_weights_by_fill(hypotheses, inverse_temperature)
    total_weight = sum(fill_weights.values())
    probabilities = {
        fill: weight / (total_weight + weight)
        for fill, weight in sum_weights_by_fill(extra_hypotheses, inverse_temperature).items()
    }
    probabilities |= {fill: weight / total_weight for fill, weight in fill_weights.items()}
    return {
        fill: float(recall * probabilities[fill])
        for fill in sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    }
