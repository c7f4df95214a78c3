"""Revision of a token's ranked lemmas."""

from collections.abc import Iterable, Sequence

from deltos_core.document import Alternative


def merge_alternatives(
    primary: Sequence[Alternative], secondary: Iterable[Alternative], max_count: int
) -> tuple[Alternative, ...]:
    """Sum the probabilities by lemma, and return at most `max_count` in descending order.

    The first of `primary` is the token's lemma, so it stays first, and caps the others.
    """
    probabilities: dict[str, float] = {}
    for lemma, probability in (*primary, *secondary):
        probabilities[lemma] = probabilities.get(lemma, 0) + probability
    limit = min(probabilities[primary[0].lemma], 1.0)
    merged = [Alternative(lemma, round(min(p, limit), 4)) for lemma, p in probabilities.items()]
    first, *others = sorted(merged, key=lambda alternative: -alternative.probability)[:max_count]
    return (first, *(alternative for alternative in others if alternative.probability))
