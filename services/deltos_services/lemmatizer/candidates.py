"""Candidate lemmas for a form, and their features for the ranking network."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deltos_services.inference.lexicon import Indices, Lexicon
from deltos_services.inference.tag_letters import split_tags
from deltos_services.lemmatizer import accent_conflicts, accents
from deltos_services.lemmatizer.endings import EndingRules, get_tag_class
from deltos_services.lemmatizer.headwords import Headwords
from deltos_services.lemmatizer.oov_candidates import CandidateFeature, OovCandidateGenerator
from deltos_services.lemmatizer.rankings import LemmaQuery
from deltos_services.lemmatizer.stems import StemTable

EMBEDDING_ROW_COUNT = 1 << 16
HASHED_FEATURE_COUNT = 5
_COUNT_COLUMNS = 16  # 2 corpora, by 2 levels of spelling match, by 4 levels of tag match.
_EXACT_COLUMNS = [8, 9]  # The counts of the exact spelling with any tag.
_SIMILAR_TAG_COLUMNS = [12, 13]  # The same, with a tag that differs in at most one feature.
_MAX_COUNT_RATIO = 50
_BASIC_COLUMNS = _COUNT_COLUMNS + CandidateFeature.STEM
_MAX_OOV_FORM_LENGTH = 40
_HASHED_LEMMA_COUNT = 5000  # A rarer lemma would only collide with another feature's row.
_MIN_CERTAIN_COUNT = 2  # A sole candidate is not ranked if its form has at least this count.


class Candidates(NamedTuple):
    """Candidates in the order of their queries."""

    query_indices: Indices
    lemmas: list[str]
    ambiguous_indices: Indices
    """The indices of the candidates that need ranking. Only these have features."""
    rows: NDArray[np.int32]
    """Rows of the embedding table. [ambiguous, HASHED_FEATURE_COUNT]"""
    dense_features: NDArray[np.float32]
    """[ambiguous, features]. A generator with a stem table has more features."""


class CandidateGenerator:
    def __init__(
        self,
        lexicon: Lexicon,
        headwords: Headwords,
        endings: EndingRules,
        stems: StemTable | None = None,
    ) -> None:
        self._lexicon, self._headwords = lexicon, headwords
        self._has_stems = stems is not None
        self._tag_letters = split_tags(lexicon.tags.tolist())
        size = len(headwords) + 1  # The last index, -1, represents any new lemma.
        self._frequency = [
            np.pad(counts, (0, size - len(counts))) for counts in lexicon.lemma_counts
        ]
        self._in_lsj = np.append(headwords.in_lsj, False)
        self._typical_tag = _find_typical_tags(lexicon, size)
        self._in_morpheus = np.zeros(size, bool)
        if headwords.in_morpheus is not None:
            self._in_morpheus[:-1] = headwords.in_morpheus
        is_attested = self._in_lsj | self._in_morpheus | (self._typical_tag > 0)
        self._generate_oov_candidates = OovCandidateGenerator(
            lexicon, headwords, endings, stems, is_attested.data
        )

    def __call__(self, queries: Sequence[LemmaQuery]) -> Candidates:
        """Generate at least one candidate lemma for each query.

        Args:
            queries: Pairs of a form and its tag, which may be None.

        Returns:
            The candidates of all queries, with features for the ambiguous ones.
        """
        tags = split_tags([tag or "" for _, tag in queries])
        query_indices, lemma_ids, counts = self._count_attested_lemmas(queries, tags)
        exact_counts = counts[:, _EXACT_COLUMNS].sum(1)
        exact_totals = np.bincount(query_indices, exact_counts, len(queries))
        # If the exact spelling is well attested, drop the candidates with other diacritics.
        mask = (exact_counts > 0) | (exact_totals < _MIN_CERTAIN_COUNT)[query_indices]
        # A rare analysis is mostly an annotation error, so it needs the support of the tag.
        mask &= (
            (exact_counts * _MAX_COUNT_RATIO >= exact_totals[query_indices])
            | (exact_totals < _MAX_COUNT_RATIO)[query_indices]
            | counts[:, _SIMILAR_TAG_COLUMNS].any(1)
            | (tags[query_indices, 0] == 0)
        )
        query_indices, lemma_ids, counts = query_indices[mask], lemma_ids[mask], counts[mask]
        lemmas = [self._headwords[n] for n in lemma_ids.tolist()]

        starts = np.searchsorted(query_indices, np.arange(len(queries) + 1)).tolist()
        oov_features: dict[int, list[float]] = {}
        new_candidates = []
        for index in np.flatnonzero(exact_totals == 0).tolist():
            form, tag = queries[index]
            row_by_lemma_id = {
                int(lemma_ids[row]): row for row in range(starts[index], starts[index + 1])
            }
            oov_candidates = (
                self._generate_oov_candidates(form, tag)
                if len(form) <= _MAX_OOV_FORM_LENGTH
                else {form: [0.0] * len(CandidateFeature)}
            )
            for lemma, values in oov_candidates.items():
                if isinstance(lemma, int) and lemma in row_by_lemma_id:
                    oov_features[row_by_lemma_id[lemma]] = values
                    continue
                oov_features[len(lemmas)] = values
                new_candidates.append((index, lemma if isinstance(lemma, int) else -1))
                lemmas.append(self._headwords[lemma] if isinstance(lemma, int) else lemma)
        raw_features = np.zeros((len(lemmas), _COUNT_COLUMNS + len(CandidateFeature)), np.float32)
        raw_features[: len(counts), :_COUNT_COLUMNS] = counts
        if oov_features:
            raw_features[list(oov_features), _COUNT_COLUMNS:] = list(oov_features.values())
        query_indices, lemma_ids = np.hstack(
            [[query_indices, lemma_ids], np.array(new_candidates, np.intp).reshape(-1, 2).T]
        )

        order = np.argsort(query_indices, kind="stable")
        order = order[self._check_accents(queries, query_indices, lemma_ids)[order]]
        query_indices, lemmas = query_indices[order], [lemmas[row] for row in order.tolist()]
        has_rival = np.bincount(query_indices)[query_indices] > 1
        ambiguous_indices = np.flatnonzero(
            has_rival | (exact_totals < _MIN_CERTAIN_COUNT)[query_indices]
        )
        ambiguous_queries, rows = query_indices[ambiguous_indices], order[ambiguous_indices]
        # A sole attested candidate needs only a probability, for which the counts suffice. Its
        # hashes are 0, like dropped features. A ranker without a stem table was trained with them.
        is_hashed = (
            has_rival[ambiguous_indices]
            | (exact_totals[ambiguous_queries] == 0)
            | (not self._has_stems)
        )
        hashes = np.zeros((len(rows), HASHED_FEATURE_COUNT), np.int32)
        hashes[is_hashed] = np.reshape(
            [
                _hash_features(queries[q], lemmas[c], 0 <= n < _HASHED_LEMMA_COUNT)
                for q, c, n in zip(
                    ambiguous_queries[is_hashed].tolist(),
                    ambiguous_indices[is_hashed].tolist(),
                    lemma_ids[rows[is_hashed]].tolist(),
                    strict=True,
                )
            ],
            (-1, HASHED_FEATURE_COUNT),
        )
        return Candidates(
            query_indices,
            lemmas,
            ambiguous_indices,
            hashes,
            self._compute_dense_features(
                ambiguous_queries, lemma_ids[rows], raw_features[rows], tags[ambiguous_queries]
            ),
        )

    def _check_accents(
        self, queries: Sequence[LemmaQuery], query_indices: Indices, lemma_ids: Indices
    ) -> NDArray[np.bool_]:
        """Return for each candidate whether its form allows it, among those with its letters."""
        is_allowed = np.ones(len(lemma_ids), bool)
        known_rows = np.flatnonzero(lemma_ids >= 0)
        keys = query_indices[known_rows] << 32 | self._headwords.key[lemma_ids[known_rows]]
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        has_rival = sizes[groups] > 1
        rows_by_key: dict[int, dict[str, int]] = defaultdict(dict)
        for key, row in zip(keys[has_rival].tolist(), known_rows[has_rival].tolist(), strict=True):
            rows_by_key[key][self._headwords[lemma_ids.item(row)]] = row
        for key, rows in rows_by_key.items():
            allowed = accent_conflicts.select_by_accent(queries[key >> 32][0], list(rows))
            for lemma, row in rows.items():
                is_allowed[row] = lemma in allowed
        return is_allowed

    def _count_attested_lemmas(
        self, queries: Sequence[LemmaQuery], tags: NDArray[np.uint32]
    ) -> tuple[Indices, Indices, NDArray[np.float32]]:
        """Count the attested lemmas of each bare form, by corpus, spelling match and tag match."""
        lexicon = self._lexicon
        form_index, entry_index, is_exact, is_unmarked = lexicon.match_forms(
            [form for form, _ in queries]
        )
        letter_matches = self._tag_letters[lexicon.tag[entry_index]] == tags[form_index]
        agreement = letter_matches.sum(1)
        by_tag = np.stack(
            [
                agreement >= 0,
                letter_matches[:, 0],
                letter_matches[:, 0] & (agreement >= 8),
                agreement == 9,
            ],
            1,
        )
        by_corpus = np.stack([lexicon.gold[entry_index], lexicon.silver[entry_index]], 1).astype(
            np.float32
        )
        counts = (by_tag[:, :, None] * by_corpus[:, None]).reshape(-1, _COUNT_COLUMNS // 2)
        counts = np.hstack([counts, counts * (is_exact | is_unmarked[form_index])[:, None]])
        pairs = form_index << 32 | lexicon.lemma[entry_index]
        order = np.argsort(pairs, kind="stable")
        pairs, starts = np.unique(pairs[order], return_index=True)
        return pairs >> 32, pairs & 0xFFFFFFFF, np.add.reduceat(counts[order], starts)

    def _compute_dense_features(
        self,
        query_indices: Indices,
        lemma_ids: Indices,
        raw_features: NDArray[np.float32],
        tags: NDArray[np.uint32],
    ) -> NDArray[np.float32]:
        counts = raw_features[:, :_COUNT_COLUMNS]
        _, starts, group = np.unique(query_indices, return_index=True, return_inverse=True)
        totals = np.add.reduceat(counts, starts)[group]
        letter_matches = self._tag_letters[self._typical_tag[lemma_ids]] == tags
        is_attested = np.stack([self._in_lsj[lemma_ids], self._typical_tag[lemma_ids] > 0], 1)
        columns: list[NDArray[Any]] = [
            np.log1p(counts) / 8,
            counts / (totals + 0.5),
            raw_features[:, _COUNT_COLUMNS:_BASIC_COLUMNS],
            np.stack([np.log1p(frequency[lemma_ids]) / 8 for frequency in self._frequency], 1),
            is_attested,
            letter_matches[:, [0, 6]],
            tags[:, :1] == 0,
            np.log1p(totals[:, [0, *_EXACT_COLUMNS]]) / 8,
        ]
        if self._has_stems:
            stem_features = raw_features[:, _BASIC_COLUMNS:]
            frequency = np.log1p(self._frequency[0][lemma_ids] + self._frequency[1][lemma_ids]) / 8
            relative = np.column_stack([raw_features[:, _COUNT_COLUMNS:], frequency])
            columns += [
                stem_features,
                self._in_morpheus[lemma_ids, None],
                # The ranker scores one candidate at a time, so it is given the best rival's scores.
                np.maximum.reduceat(relative, starts)[group],
            ]
        return np.hstack(columns, dtype=np.float32)


def _find_typical_tags(lexicon: Lexicon, size: int) -> NDArray[np.uint16]:
    """Return the tag id of each lemma's most frequent entry, or 0 if it has no entry. [size]"""
    counts, max_counts = lexicon.gold | lexicon.silver, np.zeros(size, np.uint16)
    np.maximum.at(max_counts, lexicon.lemma, counts)
    entry_indices = np.flatnonzero(counts == max_counts[lexicon.lemma])
    tag_ids = np.zeros(size, np.uint16)
    tag_ids[lexicon.lemma[entry_indices]] = lexicon.tag[entry_indices]
    return tag_ids


@lru_cache(1 << 15)
def _get_spelling_features(word: str) -> tuple[str, str, bool, str, int]:
    """Return the bare form, case, breathing, accent from the end and accent index from the start."""
    letters, breathing, from_start, from_end, mark, _ = accents.parse_spelling(word)
    case = "A" if word.isupper() else "Aa" if word[0].isupper() else "a"
    return letters, case, breathing == "\u0314", f"{from_end}{mark}", from_start


def _hash_features(query: LemmaQuery, lemma: str, is_common: bool) -> tuple[int, ...]:
    form, tag = query
    letters, case, rough, accent, accent_index = _get_spelling_features(form)
    lemma_letters, lemma_case, lemma_rough, lemma_accent, lemma_accent_index = (
        _get_spelling_features(lemma)
    )
    tag_class, tag = get_tag_class(tag), tag or "?" * 9
    part_of_speech, same_letters, lemma_ending = (
        tag[0],
        letters == lemma_letters,
        lemma_letters[-3:],
    )
    return (
        _hash_values(lemma if is_common else "", part_of_speech),
        _hash_values(lemma_ending, letters[-3:], part_of_speech),
        _hash_values(lemma_ending, lemma_accent, tag_class, tag[5]),
        _hash_values(
            case, lemma_case, part_of_speech, rough == lemma_rough, accent_index < 0, same_letters
        ),
        _hash_values(
            accent,
            lemma_accent,
            accent_index == lemma_accent_index,
            part_of_speech,
            tag[7],
            same_letters,
        ),
    )


@lru_cache(1 << 15)
def _hash_values(*values: str | bool) -> int:
    return zlib.crc32(" ".join(map(str, values)).encode()) % EMBEDDING_ROW_COUNT
