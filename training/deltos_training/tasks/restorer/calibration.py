"""Fitting the restorer's calibration on the dev set, and scoring its ablations."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle

import numpy as np
from scipy import optimize

from deltos_services.documentary import alphabet, notation, transcript
from deltos_services.restorer import ranking
from deltos_services.restorer.engine import RestorerEngine
from deltos_training.data.documentary.record import Item
from deltos_training.evaluation import documentary_metrics

_WIDENING_STRIDE, _EXTRA_LENGTHS = 11, (8, 14, 20, 28)
_BOUNDS = [(0.3, 2.0), (0.0, 0.2), (-5.0, 12.0), (0.0, 2.0), (0.0, 1.0), (0.0, 2.0)]
_ABLATIONS: dict[str, Callable[[ranking.Hypothesis], float]] = {
    "": lambda hypothesis: hypothesis.score,
    ", ranked by the forward model alone": lambda hypothesis: hypothesis.forward.total,
}


def _widen_gap(item: Item, extra_length: int) -> Item | None:
    """Return `item` with a longer gap, or None. Users' gaps are longer than the dev set's."""
    before, after = item["text"].split("?" * len(item["answer"]))
    if len(after) <= extra_length or alphabet.LOST in after[:extra_length]:
        return None
    answer = item["answer"] + after[:extra_length]
    return item | {"text": before + "?" * len(answer) + after[extra_length:], "answer": answer}


def _propose_hypotheses(engine: RestorerEngine, item: Item) -> list[ranking.Hypothesis]:
    text = notation.parse_notation(item["text"], "ithaca")
    (search,) = engine.build_searches(
        text, range(1), [text.symbols.index(transcript.GAP)], item["kind"]
    )
    return search.propose_hypotheses(documentary_metrics.TOP_K, 1)


def fit_calibration(
    engine: RestorerEngine, items: Sequence[Item]
) -> tuple[ranking.Calibration, dict[str, dict[str, float]]]:
    """Maximize the likelihood of the answers, or of their absence from the candidates."""
    all_items = [
        *items,
        *filter(None, map(_widen_gap, items[::_WIDENING_STRIDE], cycle(_EXTRA_LENGTHS))),
    ]
    item_hypotheses = [_propose_hypotheses(engine, item) for item in all_items]
    names = list(ranking.Calibration.model_fields)

    def make_calibration(values: Iterable[float]) -> ranking.Calibration:
        return ranking.Calibration(
            **{n: round(float(v), 6) for n, v in zip(names, values, strict=True)}
        )

    def compute_loss(values: Iterable[float]) -> float:
        distributions = (
            ranking.compute_fill_probabilities(hypotheses, 0, make_calibration(values))
            for hypotheses in item_hypotheses
        )
        likelihoods = [
            distribution.get(item["answer"], 1 - sum(distribution.values()))
            for distribution, item in zip(distributions, all_items, strict=True)
        ]
        return -float(np.log(np.maximum(likelihoods, 1e-9)).mean())

    initial = list(ranking.Calibration().model_dump().values())
    result = optimize.minimize(
        compute_loss,
        initial,
        bounds=_BOUNDS,
        options={"eps": 1e-3, "maxiter": 8},
    )
    scores = {}
    for kind in sorted({item["kind"] for item in items}):
        for ablation, key in _ABLATIONS.items():
            pairs = [
                (item["answer"], [h.fills[0] for h in sorted(hypotheses, key=key, reverse=True)])
                for item, hypotheses in zip(items, item_hypotheses, strict=False)
                if item["kind"] == kind
            ]
            scores[f"{kind} dev{ablation}"] = documentary_metrics.compute_restoration_metrics(pairs)
    return make_calibration(result.x.tolist()), scores
