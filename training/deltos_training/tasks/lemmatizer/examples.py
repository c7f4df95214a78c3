"""Training examples for the ranker, generated as at inference from a lexicon without their sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deltos_core.text import greek
from deltos_core.text.tokenization import numerals
from deltos_services.lemmatizer.candidates import CandidateGenerator
from deltos_services.lemmatizer.endings import EndingRules
from deltos_services.lemmatizer.headwords import Headwords
from deltos_services.lemmatizer.stems import StemTable
from deltos_training.data import lexicon, spellings
from deltos_training.data.corpus import Corpus

_FOLD_COUNT = 5
_UNTAGGED_PROBABILITY = 0.08
_MISTAGGED_PROBABILITY = 0.12  # The tag is taken from another token with the same form.
# The parser mistags a rare form more often, with the tag of another form that has its ending.
_MAX_RARE_COUNT, _RARE_MISTAGGED_PROBABILITY, _ENDING_LENGTH = 3, 0.3, 3
_RESPELLING_PROBABILITIES = (0.05, 0.05)  # Unaccented, and in capitals.


class Examples(NamedTuple):
    # One row for each candidate:
    rows: NDArray[np.int32]
    dense_features: NDArray[np.float32]
    is_correct: NDArray[np.bool_]
    # One value for each query:
    candidate_count: NDArray[np.intp]
    weight: NDArray[np.intp]
    """The number of tokens that the query represents."""


def build_examples(
    generate_candidates: CandidateGenerator, tokens: Iterable[tuple[str, str | None, str | None]]
) -> Examples:
    """Build examples from (form, tag, lemma) triples. Unambiguous queries are omitted."""
    counts = Counter(
        t for t in tokens if t[2] and greek.is_greek(t[0]) and not numerals.parse_numeral(t[0])
    )
    analyses = list(counts)
    candidates = generate_candidates([(form, tag) for form, tag, _ in analyses])
    ambiguous_queries = candidates.query_indices[candidates.ambiguous_indices]
    is_correct = [
        candidates.lemmas[c] == analyses[q][2]
        for c, q in zip(candidates.ambiguous_indices, ambiguous_queries, strict=True)
    ]
    queries, sizes = np.unique(ambiguous_queries, return_counts=True)
    return Examples(
        candidates.rows,
        candidates.dense_features,
        np.array(is_correct, bool),
        sizes,
        np.array(list(counts.values()))[queries],
    )


def build_cross_validated_examples(
    corpus: Corpus,
    headwords: Headwords,
    endings: EndingRules,
    stems: StemTable | None,
    rng: np.random.Generator,
) -> Examples:
    """Build examples for each fold of the treebanks, with a lexicon that excludes that fold."""
    token_folds = np.repeat(rng.integers(_FOLD_COUNT, size=len(corpus.length)), corpus.length)
    fold_examples = []
    for fold_index in range(_FOLD_COUNT):
        is_held_out = corpus.is_gold & (token_folds == fold_index)
        generate_candidates = CandidateGenerator(
            lexicon.build_lexicon(corpus, ~is_held_out), headwords, endings, stems
        )
        fold_examples.append(
            build_examples(
                generate_candidates,
                _iter_augmented_tokens(corpus, np.flatnonzero(is_held_out), rng),
            )
        )
    return Examples(*map(np.concatenate, zip(*fold_examples, strict=True)))


def _iter_augmented_tokens(
    corpus: Corpus, token_indices: NDArray[np.intp], rng: np.random.Generator
) -> Iterator[tuple[str, str | None, str | None]]:
    shuffled = rng.permutation(len(corpus.form))
    other_tag = np.zeros(len(corpus.forms), np.int16)
    other_tag[corpus.form[shuffled]] = corpus.tag[shuffled]
    is_rare = np.bincount(corpus.form)[corpus.form[token_indices]] <= _MAX_RARE_COUNT
    tags_by_ending = defaultdict(list)
    for index in token_indices[is_rare]:
        tags_by_ending[corpus.forms[corpus.form[index]][-_ENDING_LENGTH:]].append(corpus.tag[index])
    for index, is_rare_form, (tag_sample, spelling_sample) in zip(
        token_indices, is_rare, rng.random((len(token_indices), 2)), strict=True
    ):
        form, tag = corpus.forms[corpus.form[index]], corpus.tag[index]
        if tag_sample < _UNTAGGED_PROBABILITY:
            tag = 0
        elif is_rare_form and tag_sample < _UNTAGGED_PROBABILITY + _RARE_MISTAGGED_PROBABILITY:
            tags = tags_by_ending[form[-_ENDING_LENGTH:]]
            tag = tags[rng.integers(len(tags))]
        elif tag_sample < _UNTAGGED_PROBABILITY + _MISTAGGED_PROBABILITY:
            tag = other_tag[corpus.form[index]]
        form = spellings.respell_form(form, spelling_sample, _RESPELLING_PROBABILITIES)
        yield form, corpus.tags[tag] or None, corpus.lemmas[corpus.lemma[index]]
