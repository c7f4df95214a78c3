"""Counting word n-grams, over all texts or with one fold held out."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deltos_core.errors import LimitError
from deltos_core.text import greek
from deltos_services.documentary import alphabet
from deltos_services.restorer import contexts, ngrams

FOLD_COUNT = 8
# The minimum document frequency of an n-gram. [order, source] An n-gram of over two words must
# occur in two texts, so that no text can be reconstructed from the tables.
_MIN_FREQUENCIES = np.array([[1, 1, 3], [1, 1, 6], [2, 2, 10], [2, 2, 20]])
_NO_ID = -1
_LITERATURE = contexts.KINDS.index("literature")


class NgramCounter:
    """The n-gram counts of `texts`, by fold and by their source indices `sources`."""

    def __init__(self, texts: Sequence[str], sources: NDArray[np.intp]) -> None:
        self.fold = np.arange(len(texts)) % FOLD_COUNT
        spellings: dict[str, int] = {alphabet.LOST: 0}
        token_ids = [
            np.array(
                [spellings.setdefault(w, len(spellings)) for w in _split_tokens(text)], np.int32
            )
            for text in texts
        ]
        spelling_ids = np.concatenate(token_ids)
        text_ids = np.repeat(np.arange(len(texts), dtype=np.int32), [len(c) for c in token_ids])
        self._spellings = list(spellings)
        self.words, word_id_by_spelling = _build_vocabulary(
            self._spellings, spelling_ids, sources[text_ids]
        )
        word = word_id_by_spelling[spelling_ids]
        self.respellings = self._find_respellings(
            spelling_ids, word, sources[text_ids] != _LITERATURE
        )
        self._phrases, self._counts = [], []
        phrase = word.astype(np.int64)
        for order, min_frequencies in enumerate(_MIN_FREQUENCIES):
            if order:
                phrase = np.where(
                    (phrase[:-1] >= 0) & (word[order:] >= 0),
                    phrase[:-1] * len(self.words) + word[order:],
                    _NO_ID,
                )
            positions = np.flatnonzero(phrase >= 0)
            _, first, inverse = np.unique(phrase[positions], return_index=True, return_inverse=True)
            # unique_counts sorts, which here is ten times as fast as the hashing in np.unique.
            pairs = np.unique_counts(inverse * len(texts) + text_ids[positions]).values
            phrase_ids, text = np.divmod(pairs, len(texts))
            totals = np.bincount(
                phrase_ids * ngrams.SOURCE_COUNT + sources[text],
                minlength=len(first) * ngrams.SOURCE_COUNT,
            )
            is_kept = (totals.reshape(-1, ngrams.SOURCE_COUNT) >= min_frequencies).any(1) | (
                order == 0
            )
            new_ids = np.where(is_kept, np.cumsum(is_kept) - 1, _NO_ID)
            counts = np.zeros((FOLD_COUNT, is_kept.sum(), ngrams.SOURCE_COUNT), np.int32)
            phrase_ids, text = new_ids[phrase_ids[is_kept[phrase_ids]]], text[is_kept[phrase_ids]]
            np.add.at(counts, (self.fold[text], phrase_ids, sources[text]), 1)
            self._counts.append(counts)
            self._phrases.append(word[positions[first[is_kept], None] + np.arange(order + 1)])
            phrase[positions] = new_ids[inverse]

    def build_tables(self, without_fold: int | None = None) -> ngrams.Ngrams:
        """Build the tables. A network that trains on a fold needs counts that exclude that fold."""
        phrases, kept_counts = [], []
        for order, (rows, by_fold) in enumerate(zip(self._phrases, self._counts, strict=True)):
            counts = by_fold.sum(0) - (0 if without_fold is None else by_fold[without_fold])
            counts = (
                np.where(counts >= _MIN_FREQUENCIES[order], counts, 0)
                .clip(max=65_535)
                .astype(np.uint16)
            )
            is_kept = counts.any(1) | (order == 0)
            phrases.append(rows[is_kept])
            kept_counts.append(counts[is_kept])
        return ngrams.Ngrams(self.words, phrases, kept_counts)

    def _find_respellings(
        self,
        spelling_ids: NDArray[np.int32],
        word: NDArray[np.int32],
        is_document: NDArray[np.bool_],
    ) -> list[str]:
        """List the bigrams that change their second word's most frequent spelling: τη βουλῇ."""
        usable = (word[:-1] >= 0) & (word[1:] >= 0)
        keys, inverse = np.unique(
            (word[:-1].astype(np.int64) << 32 | spelling_ids[1:])[usable], return_inverse=True
        )
        weights = np.bincount(inverse, np.where(is_document[1:][usable], 3, 1))
        most_frequent: dict[tuple[int, bytes], str] = {}
        order = np.argsort(weights, kind="stable")
        for key in keys[order[weights[order] >= 4]].tolist():
            spelling = self._spellings[key & 0xFFFFFFFF]
            most_frequent[key >> 32, alphabet.encode(spelling).tobytes()] = spelling
        default_spellings = {greek.fold_form(w) for w in self.words}
        return sorted(
            f"{alphabet.decode(alphabet.encode(self.words[before]))} {spelling}"
            for (before, _), spelling in most_frequent.items()
            if greek.fold_form(spelling) not in default_spellings
        )


def _split_tokens(text: str) -> list[str]:
    """Split `text` into words and loss markers. An empty token marks the end of the text."""
    return [*re.sub(f"{alphabet.LOST}+", f" {alphabet.LOST} ", text.replace(".", " ")).split(), ""]


def _build_vocabulary(
    spellings: list[str], spelling_ids: NDArray[np.int32], source: NDArray[np.intp]
) -> tuple[list[str], NDArray[np.int32]]:
    """Return the words that are frequent enough undamaged, and the word id of each spelling."""
    is_lost = spelling_ids == 0
    is_whole = ~(is_lost | np.roll(is_lost, 1) | np.roll(is_lost, -1))
    # One occurrence in a document reaches the minimum frequency of a literary word.
    weight = np.bincount(
        spelling_ids,
        is_whole * np.where(source == _LITERATURE, 1, _MIN_FREQUENCIES[0, _LITERATURE]),
    )
    letters = [alphabet.encode(spelling).tobytes() for spelling in spellings]
    totals: Counter[bytes] = Counter()
    most_frequent = {}
    for index in np.argsort(weight, kind="stable").tolist():
        totals[letters[index]] += weight[index]
        most_frequent[letters[index]] = greek.normalize_form(spellings[index])
    vocabulary = sorted(
        word
        for word, total in totals.items()
        if total >= _MIN_FREQUENCIES[0, _LITERATURE]
        and 0 < len(word) <= ngrams.MAX_WORD_LENGTH
        and 0 not in word
        if alphabet.encode(most_frequent[word]).tobytes() == word
    )
    if len(vocabulary) > ngrams.MAX_WORDS:
        raise LimitError(
            f"the texts have more than {ngrams.MAX_WORDS} distinct words: use fewer texts"
        )
    word_ids = {word: word_id for word_id, word in enumerate(vocabulary)}
    return [most_frequent[word] for word in vocabulary], np.array(
        [word_ids.get(word, _NO_ID) for word in letters], np.int32
    )
