"""The restorer's n-gram counter and index."""

import random

import numpy as np
import pytest

from deltos_services.documentary import alphabet
from deltos_services.restorer import contexts, ngrams
from deltos_training.tasks.restorer.counting import NgramCounter


@pytest.mark.parametrize("backward", [False, True])
def test_ngram_index_matches_brute_force_counts(backward):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(["α", "αβ", "βα", "αβγ"], k=8)) for _ in range(200)]
    tables = NgramCounter(texts, np.ones(200, int)).build_tables()
    index = ngrams.NgramIndex(tables, ngrams.Trie(tables.letters, backward=backward))
    texts = [f" {text[::-1] if backward else text} " for text in texts]
    words = {word for text in texts for word in text.split()}
    counts = np.zeros((1, 32, ngrams.CHANNEL_COUNT), np.float32)
    index.fill_counts(
        contexts.compute_contexts(alphabet.encode("βα αβ α")[None], 1).select_positions(0), counts
    )
    for order, history in enumerate(("", "αβ ", "βα αβ ")):
        for symbol in " β":
            following = [word for word in words if f"{word} ".startswith(f"α{symbol}")]
            expected = sum(f" {history}{word} " in text for word in following for text in texts)
            assert counts[0, alphabet.SYMBOLS.index(symbol), 4 * order + 1] == expected > 0
