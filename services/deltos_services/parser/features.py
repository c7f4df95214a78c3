"""The parser's input features: spelling hashes and lexicon statistics."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deltos_core.text import greek, tagset
from deltos_services.inference.affix_hashes import hash_prefixes, hash_suffixes
from deltos_services.inference.lexicon import FILES, Indices, Lexicon, Matches
from deltos_services.inference.padding import PaddedBatch
from deltos_services.inference.tag_letters import split_tags

# The embedding table has a block of rows for each kind of feature. Row 0 is "unknown".
LEMMA_ROW_COUNT = 20_000
FORM_ROW_COUNT = 12_000
AFFIX_ROW_COUNT = 17_000
SHAPE_ROW_COUNT = 152
EMBEDDING_ROW_COUNT = LEMMA_ROW_COUNT + FORM_ROW_COUNT + AFFIX_ROW_COUNT + SHAPE_ROW_COUNT
# The first features of a word are lexical, and the rest describe its inflection.
LEXICAL_FEATURE_COUNT = 6
FEATURE_COUNT = 14
PRIOR_COUNT = len(tagset.TAG_VALUES) + 2

_GOLD_WEIGHT = 3  # The weight of a manual analysis, relative to an automatic one.
_MIN_FORM_WEIGHT = 40  # A rarer form has no whole-form embedding, only lemma and affix rows.
_MIN_LEMMA_PROBABILITY = 0.05
_MAX_CACHED_FORMS = 1 << 15
_FEATURE_RECORD = np.dtype([("rows", np.int32, FEATURE_COUNT), ("priors", np.float32, PRIOR_COUNT)])


class Features(NamedTuple):
    rows: NDArray[np.int32]
    """Rows of the embedding table. [words, FEATURE_COUNT]"""
    priors: NDArray[np.float32]
    """The lexicon's prior for each tag letter, and two confidence values. [words, PRIOR_COUNT]"""


class LeaveOneOut(NamedTuple):
    """The analysis that each training token itself contributed to the lexicon."""

    lemma: Indices
    tag: Indices
    is_gold: NDArray[np.bool_]


def encode_tag_letters(tags: Sequence[str]) -> NDArray[np.float32]:
    """One-hot encode the letter at each tag position. [tags, len(TAG_VALUES)]"""
    letters = split_tags(tags)
    columns = [letters[:, position] == ord(letter) for position, letter in tagset.TAG_VALUES]
    return np.stack(columns, 1).astype(np.float32)


class Featurizer:
    """Computes the input features of the default parser architecture from a lexicon."""

    FILES = FILES

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.tags: list[str] = lexicon.tags.tolist()
        self._tag_encodings = encode_tag_letters(self.tags)
        self._records_by_form: dict[str, bytes] = {}

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(Lexicon.load(directory))

    def iter_inputs(
        self, forms: Sequence[str], batches: Sequence[PaddedBatch]
    ) -> Iterator[dict[str, NDArray[Any]]]:
        """Yield the parser's ONNX inputs for each batch of indices into `forms`."""
        rows, priors = self._get_cached_features(forms)
        for indices, lengths in batches:
            yield {"rows": rows[indices], "priors": priors[indices], "lengths": lengths}

    def _get_cached_features(self, forms: Sequence[str]) -> Features:
        """Return the features of `forms`, computing only those that no earlier call has."""
        if len(self._records_by_form) > _MAX_CACHED_FORMS:
            self._records_by_form = {}  # Not clear(): other threads may be reading the old dict.
        cache = self._records_by_form
        if new_forms := [form for form in forms if form not in cache]:
            records = np.empty(len(new_forms), _FEATURE_RECORD)
            records["rows"], records["priors"] = self(new_forms)
            cache.update(zip(new_forms, records.view(f"V{records.itemsize}").tolist(), strict=True))
        records = np.frombuffer(b"".join([cache[form] for form in forms]), _FEATURE_RECORD)
        return Features(records["rows"], records["priors"])

    def __call__(self, forms: Sequence[str], leave_one_out: LeaveOneOut | None = None) -> Features:
        """Compute the features of each form.

        Args:
            forms: The word forms.
            leave_one_out: In training, the occurrence to subtract from the lexicon for each form.
                Without it the lexicon would always be correct for a rare word, unlike at inference.

        Returns:
            One row of features for each form.
        """
        folded, letters = zip(*map(greek.get_spellings, forms), strict=True)
        matches = self._lexicon.match_forms(forms)
        form_index, entry_index, weight, has_exact_match = self._select_entries(
            matches, leave_one_out
        )
        total_weight = np.bincount(form_index, weight, len(forms))
        probability = (weight / total_weight[form_index]).astype(np.float32)

        priors = np.zeros((len(forms), PRIOR_COUNT), np.float32)
        known_indices, starts = np.unique(form_index, return_index=True)
        letter_probabilities = (
            self._tag_encodings[self._lexicon.tag[entry_index]] * probability[:, None]
        )
        priors[known_indices, :-2] = np.sqrt(np.add.reduceat(letter_probabilities, starts))
        priors[:, -2] = np.minimum(np.log1p(total_weight), 5) / 5
        priors[:, -1] = has_exact_match

        rows = np.empty((len(forms), FEATURE_COUNT), np.int32)
        rows[:, :2] = self._get_lemma_rows(len(forms), form_index, entry_index, probability)
        form_hashes = np.stack([hash_prefixes(s, 12, 1)[:, -1] for s in (folded, letters)], 1)
        rows[:, 2:4] = np.where(
            total_weight[:, None] >= _MIN_FORM_WEIGHT,
            LEMMA_ROW_COUNT + form_hashes % FORM_ROW_COUNT,
            0,
        )
        affixes = [
            hash_prefixes(letters, 5, 2)[:, [2, 4]],
            hash_suffixes(letters, 5, 3),
            hash_suffixes(folded, 3, 4)[:, 1:],
        ]
        rows[:, 4:-1] = LEMMA_ROW_COUNT + FORM_ROW_COUNT + np.hstack(affixes) % AFFIX_ROW_COUNT
        rows[:, -1] = [
            EMBEDDING_ROW_COUNT - SHAPE_ROW_COUNT + _get_word_shape_id(*w)
            for w in zip(forms, folded, matches.is_unmarked.tolist(), strict=True)
        ]
        return Features(rows, priors)

    def _select_entries(
        self, matches: Matches, leave_one_out: LeaveOneOut | None
    ) -> tuple[Indices, Indices, NDArray[np.intp], NDArray[np.bool_]]:
        """Select the entries with a form's diacritics or, if none, all entries with its bare form."""
        lexicon = self._lexicon
        form_index, entry_index, is_exact, is_unmarked = matches
        weight = (
            _GOLD_WEIGHT * lexicon.gold[entry_index].astype(np.intp) + lexicon.silver[entry_index]
        )
        if leave_one_out is not None:
            is_left_out = (lexicon.lemma[entry_index] == leave_one_out.lemma[form_index]) & (
                lexicon.tag[entry_index] == leave_one_out.tag[form_index]
            )
            weight -= is_left_out * np.where(leave_one_out.is_gold, _GOLD_WEIGHT, 1)[form_index]
        has_exact_match = (
            np.bincount(form_index, is_exact & (weight > 0), len(is_unmarked)) > 0
        ) & ~is_unmarked
        mask = (weight > 0) & (is_exact | ~has_exact_match[form_index])
        return form_index[mask], entry_index[mask], weight[mask], has_exact_match

    def _get_lemma_rows(
        self,
        form_count: int,
        form_index: Indices,
        entry_index: Indices,
        probability: NDArray[np.float32],
    ) -> NDArray[np.int32]:
        """Return the embedding rows of each form's two most probable lemmas. [forms, 2]"""
        pairs, inverse = np.unique(
            form_index << 32 | self._lexicon.lemma[entry_index], return_inverse=True
        )
        lemma_probabilities = np.bincount(inverse, probability)
        order = np.lexsort((-lemma_probabilities, pairs >> 32))
        pair_form, row = pairs[order] >> 32, (pairs[order] & 0xFFFFFFFF) + 1
        rank = np.arange(len(pair_form)) - np.searchsorted(pair_form, pair_form)
        mask = (
            (rank < 2)
            & (row < LEMMA_ROW_COUNT)
            & (lemma_probabilities[order] >= _MIN_LEMMA_PROBABILITY)
        )
        rows = np.zeros((form_count, 2), np.int32)
        rows[pair_form[mask], rank[mask]] = row[mask]
        return rows


def _get_word_shape_id(form: str, folded: str, is_unmarked: bool) -> int:
    """Encode capitalization, length, and whether the accent indicates a following word."""
    case = 2 if form.isupper() else int(form[:1].isupper())
    accent = 2 if is_unmarked else int(form.lower() != folded)
    return (case * 3 + accent) * 16 + min(len(form), 15)
