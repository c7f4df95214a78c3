from itertools import product

import numpy as np
import pytest

from deltos_services.parser import decoding


def is_tree(heads):
    ancestors = list(heads)
    for _ in heads:
        ancestors = [heads[a] for a in ancestors]
    roots = [i for i, head in enumerate(heads) if head == i]
    return len(roots) == 1 and set(ancestors) == set(roots)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_find_best_tree_matches_exhaustive_search(size):
    trees = np.array([heads for heads in product(range(size), repeat=size) if is_tree(heads)])
    rng = np.random.default_rng(size)
    for scores in rng.normal(size=(200, size, size)).round(1):  # Rounded, so that there are ties.
        heads = decoding.find_best_tree(scores)
        assert is_tree(heads)
        assert scores[range(size), heads].sum() == pytest.approx(
            scores[range(size), trees].sum(1).max()
        )


def test_decode_heads_matches_unbatched_decoding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 41, 300)
    scores = rng.normal(size=(300, 40, 40)) - 1e4 * (np.arange(40) >= lengths[:, None, None])
    for heads, sentence_scores, length in zip(
        decoding.decode_heads(scores, lengths), scores, lengths, strict=True
    ):
        assert is_tree(heads[:length])
        assert (
            heads[:length].tolist()
            == decoding.find_best_tree(sentence_scores[:length, :length]).tolist()
        )
