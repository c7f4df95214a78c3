"""Fitting the attributor's ensemble weights on the dev set, and scoring its ablations."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize, special

from deltos_core.documentary import Kind
from deltos_services.attributor import ensemble, retrieval_index
from deltos_services.attributor.engine import KINDS, AttributorEngine, TextEvidence
from deltos_services.attributor.ensemble import EnsembleWeights, Floats, Neighbors
from deltos_services.documentary import notation
from deltos_services.documentary.date_bins import FIRST_YEAR, YEAR_COUNT
from deltos_training.data.documentary.record import Item
from deltos_training.evaluation import documentary_metrics

_MAX_DEV_TEXTS = 1500
_UNFAMILIAR_QUANTILE = 0.03
# The prior probability that a findspot is absent from training. The training set has nearly all
# published papyri, but few inscriptions from the regions that most inscriptions come from.
_OOD_PRIORS: dict[Kind, float] = {"inscription": 0.5, "papyrus": 0.02}
# An interval with 80% coverage of the true year overlaps the editor's slightly more often.
_TARGET_OVERLAP_PERCENT = 84
_EXPONENT_SCALES = (1, 0.9, 1.1, 1.2, 1.3, 1.45, 1.6, 1.8)
_NETWORK_ALONE = EnsembleWeights(network_exponent=1, vote_exponent=0)
_NEIGHBORS_ALONE = EnsembleWeights(network_exponent=0, vote_exponent=1, smoothing=1e-9)


def fit_calibration(
    engine: AttributorEngine, dev: Sequence[Item]
) -> tuple[ensemble.Calibration, dict[str, dict[str, float]]]:
    kinds, scores = dict(ensemble.Calibration().kinds), {}
    for kind in KINDS:
        if items := [item for item in dev if item["kind"] == kind]:
            dev_set = _DevSet(engine, kind, items[:: len(items) // _MAX_DEV_TEXTS + 1])
            kinds[kind] = dev_set.fit_weights()
            scores[f"{kind} dev"] = dev_set.score_weights(kinds[kind].date, kinds[kind].place)
            for name, weights in (("network", _NETWORK_ALONE), ("neighbours", _NEIGHBORS_ALONE)):
                scores[f"{kind} dev, {name} alone"] = dev_set.score_weights(weights, weights)
    return ensemble.Calibration(kinds=kinds), scores


class _DevSet:
    def __init__(self, engine: AttributorEngine, kind: Kind, items: list[Item]) -> None:
        self._index, self._kind, self._items = engine.retrieval_index, kind, items
        findspot_indices = {
            findspot.name: i
            for i, findspot in enumerate(engine.retrieval_index.findspots)
            if KINDS[findspot.kind] == kind
        }
        self._place = np.array([findspot_indices.get(item["place"], -1) for item in items])
        rows = [
            self._collect_arrays(
                engine.compute_evidence(notation.parse_notation(item["text"], "ithaca"), kind),
                place,
            )
            for item, place in zip(items, self._place, strict=True)
        ]
        vectors, self._letter_counts, *neighbors = map(np.concatenate, zip(*rows, strict=True))
        self._decade_logits, self._findspot_logits = engine.compute_logits(vectors, kind)
        self._date_neighbors, self._place_neighbors, self._ood_neighbors = (
            Neighbors(*neighbors[i : i + 2]) for i in (0, 2, 4)
        )

    def _collect_arrays(self, evidence: TextEvidence, place: int) -> tuple[np.ndarray, ...]:
        """Return a text's evidence, and its neighbors if its findspot `place` were not indexed."""
        index = self._index
        allowed = (
            (index.kind == KINDS.index(self._kind)) & (index.place >= 0) & (index.place != place)
        )
        text_indices, similarity = retrieval_index.find_nearest(evidence.similarities, allowed)
        ood_neighbors = similarity[None], index.place[text_indices][None]
        return (
            evidence.vector,
            np.array([evidence.letter_count]),
            *evidence.date_neighbors,
            *evidence.place_neighbors,
            *ood_neighbors,
        )

    def fit_weights(self) -> ensemble.KindCalibration:
        year = FIRST_YEAR + np.arange(YEAR_COUNT)
        not_before, not_after = (
            np.array([[item[end]] for item in self._items]) for end in ("not_before", "not_after")
        )
        is_within = (not_before <= year) & (year <= not_after)
        labeled_indices = np.flatnonzero(self._place >= 0)
        date = _fit_maximum_likelihood(
            lambda w: (
                ensemble.predict_year_probabilities(self._decade_logits, self._date_neighbors, w)
                * is_within
            ).sum(1)[is_within.any(1)]
        )
        date = self._scale_exponents(date)
        min_familiar_similarity = float(
            np.quantile(self._date_neighbors.similarity[:, 0], _UNFAMILIAR_QUANTILE)
        )
        if not len(labeled_indices):
            return ensemble.KindCalibration(
                date=date, min_familiar_similarity=min_familiar_similarity
            )
        place = _fit_maximum_likelihood(
            lambda w: ensemble.predict_place_probabilities(
                self._findspot_logits, self._place_neighbors, w
            )[labeled_indices, self._place[labeled_indices]]
        )
        in_distribution, out_of_distribution = (
            ensemble.compute_ood_features(neighbors, self._letter_counts)[labeled_indices]
            for neighbors in (self._place_neighbors, self._ood_neighbors)
        )

        def compute_loss(weights: Floats) -> float:
            return float(
                1e-4 * weights @ weights
                - (
                    special.log_expit(out_of_distribution @ weights)
                    + special.log_expit(-in_distribution @ weights)
                ).mean()
            )

        ood_coefficients = optimize.minimize(compute_loss, np.zeros(in_distribution.shape[1])).x
        ood_coefficients[0] += special.logit(_OOD_PRIORS[self._kind])
        return ensemble.KindCalibration(
            date=date,
            place=place,
            ood_coefficients=tuple(ood_coefficients.round(4)),
            min_familiar_similarity=min_familiar_similarity,
        )

    def _scale_exponents(self, date: EnsembleWeights) -> EnsembleWeights:
        """Scale the exponents to the target overlap: vaguely dated training texts widen intervals."""
        candidates = [
            date.model_copy(
                update={
                    "network_exponent": date.network_exponent * factor,
                    "vote_exponent": date.vote_exponent * factor,
                }
            )
            for factor in _EXPONENT_SCALES
        ]
        return min(
            candidates,
            key=lambda weights: abs(
                self.score_weights(weights, weights)["overlap"] - _TARGET_OVERLAP_PERCENT
            ),
        )

    def score_weights(self, date: EnsembleWeights, place: EnsembleWeights) -> dict[str, float]:
        years = [
            ensemble.get_median_and_interval(row)
            for row in ensemble.predict_year_probabilities(
                self._decade_logits, self._date_neighbors, date
            )
        ]
        top_findspots = np.argsort(
            -ensemble.predict_place_probabilities(
                self._findspot_logits, self._place_neighbors, place
            ),
            1,
        )[:, :3]
        return {
            **documentary_metrics.compute_date_errors(
                self._items, [median for median, _, _ in years]
            ),
            **documentary_metrics.compute_interval_overlap(
                self._items, [(first, last) for _, first, last in years]
            ),
            **documentary_metrics.compute_place_accuracy(
                self._items, [[self._index.findspots[i].name for i in row] for row in top_findspots]
            ),
        }


def _fit_maximum_likelihood(
    compute_likelihoods: Callable[[EnsembleWeights], Floats],
) -> EnsembleWeights:
    """Return the weights that maximize the likelihood of the gold labels."""

    def make_weights(log_weights: Floats) -> EnsembleWeights:
        return EnsembleWeights(
            **dict(
                zip(
                    EnsembleWeights.model_fields, np.exp(log_weights).round(6).tolist(), strict=True
                )
            )
        )

    def compute_loss(log_weights: Floats) -> float:
        return -float(np.log(compute_likelihoods(make_weights(log_weights)) + 1e-5).mean())

    initial = np.log(list(EnsembleWeights().model_dump().values()))
    bounds = [(-4.0, 0.5), (-4.0, 0.5), (0.0, 2.0), (-7.0, 4.0)]
    return make_weights(
        optimize.minimize(
            compute_loss, initial, bounds=bounds, options={"eps": 1e-2, "maxiter": 12, "ftol": 1e-4}
        ).x
    )
