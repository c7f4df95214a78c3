"""Lemma vectors from co-occurrence counts, by Hellinger PCA (after Lebret and Collobert 2014)."""

import numpy as np
from scipy import sparse

from deltos_core.senses.lemma_index import LemmaIndex
from deltos_services.sense_model.stop_words import is_content_word
from deltos_services.sense_model.vectors import Float32Array, LemmaVectors

DIMENSION = 100
_MIN_LEMMA_COUNT = 5
_WINDOW_WORDS = 10
_SVD_OVERSAMPLES, _SVD_POWER_ITERATIONS = 40, 5


def train_vectors(index: LemmaIndex, seed: int = 0) -> LemmaVectors:
    lemma_ids = index.lemmas[index.lemmas > 0]
    counts = np.bincount(lemma_ids, minlength=len(index.keys))
    order = np.argsort(-counts, kind="stable")
    vocabulary = [
        lemma_id
        for lemma_id in order[counts[order] >= _MIN_LEMMA_COUNT].tolist()
        if is_content_word(index.keys[lemma_id])
    ]
    row_ids = np.full(len(counts), -1, np.int32)
    row_ids[vocabulary] = np.arange(len(vocabulary))
    pairs = _count_cooccurrences(row_ids[lemma_ids], len(vocabulary)).tocoo()
    totals = np.asarray(pairs.sum(1)).clip(1)
    # The square root of p(context | word) / √p(context), with frequent words' rows weighted up.
    context_probabilities = totals[pairs.col] / totals.sum()
    scales = (totals[pairs.row] * context_probabilities) ** -0.25
    pairs.data = (np.sqrt(pairs.data) * scales).astype(np.float32)
    vectors = _normalize_rows(_project_rows(pairs.tocsr(), np.random.default_rng(seed)))
    vectors -= np.average(vectors, 0, counts[vocabulary] ** 0.75).astype(np.float32)
    row_maxima = np.abs(vectors).max(1, keepdims=True).clip(1e-9)
    quantized = (127 * vectors / row_maxima).round().astype(np.int8)
    return LemmaVectors([index.keys[lemma_id] for lemma_id in vocabulary], quantized)


def _count_cooccurrences(word_ids: np.ndarray, vocabulary_size: int) -> sparse.csr_array:
    """Count pairs of distinct words within the window. An id of -1 only adds distance."""
    positions = np.flatnonzero(word_ids >= 0)
    word_ids = word_ids[positions]
    shape = vocabulary_size, vocabulary_size
    counts = sparse.csr_array(shape, dtype=np.float32)
    for offset in range(1, _WINDOW_WORDS + 1):
        right, left = word_ids[offset:], word_ids[:-offset]
        mask = (positions[offset:] - positions[:-offset] <= _WINDOW_WORDS) & (right != left)
        ones = np.ones(mask.sum(), np.float32)
        counts = counts + sparse.csr_array((ones, (right[mask], left[mask])), shape)
    return sparse.csr_array(counts + counts.T)


def _project_rows(matrix: sparse.csr_array, rng: np.random.Generator) -> Float32Array:
    """Project onto the first `DIMENSION` principal axes, by randomized SVD (Halko et al. 2011)."""
    rank = DIMENSION + _SVD_OVERSAMPLES
    sketch = matrix @ rng.standard_normal((matrix.shape[1], rank), np.float32)
    for _ in range(_SVD_POWER_ITERATIONS):
        basis = np.linalg.qr(sketch)[0]
        reduced = matrix.T @ basis
        sketch = matrix @ reduced
    left_vectors, singular_values, _ = np.linalg.svd(reduced.T, full_matrices=False)
    projected: Float32Array = (basis @ left_vectors * singular_values)[:, :DIMENSION]
    return projected


def _normalize_rows(vectors: Float32Array) -> Float32Array:
    norms: Float32Array = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return vectors / norms
