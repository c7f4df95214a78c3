"""Estimation of the word model, with absolute discounting and pruning by likelihood gain."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from deltos_services.documentary import alphabet
from deltos_services.orthography.word_model import MAX_WORD_LETTERS, Tables, WordModel
from deltos_training.data.written_words import SENTENCE_BOUNDARY, get_letters
from deltos_training.tasks.word_model import vocabulary
from deltos_training.tasks.word_model.spelling_model import estimate_characters, quantize_costs

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
MAX_BIGRAM_COUNT = 500_000
_SYMBOL_COUNT = len(alphabet.LETTERS) + 1
_BIGRAM_DISCOUNT, _UNIGRAM_DISCOUNT = 0.8, 0.72
_FUNCTION_WORD_COUNT = 250
_CLASS_SMOOTHING = 3.0
_NON_LETTERS = str.maketrans(alphabet.LOST + alphabet.EDGE, "  ")


class Stream(NamedTuple):
    words: Sequence[str]
    weight: int
    """The count that each occurrence adds."""


def estimate_model(streams: Sequence[Stream]) -> WordModel:
    form_counts, word_counts = _count_words(streams)
    adscripts = vocabulary.find_adscript_spellings(form_counts, word_counts)
    affixes = vocabulary.estimate_affixes(word_counts)
    trie = marisa_trie.Trie(sorted({*word_counts, *adscripts, *affixes, SENTENCE_BOUNDARY}))
    spellings = list(map(trie.restore_key, range(len(trie))))
    row_count = len(trie) + 1  # The last row is for unknown words.
    form_ids = {form: trie[get_letters(form)] for form in (*form_counts, SENTENCE_BOUNDARY)}
    first, second, counts, discounts = _count_bigrams(streams, form_ids, row_count)

    # As in Kneser-Ney smoothing, the lower-order distributions are those of the discounted mass.
    unigrams = np.bincount(second, discounts, row_count).clip(min=1) - _UNIGRAM_DISCOUNT
    unigrams[-1] = _UNIGRAM_DISCOUNT * len(word_counts)
    unigrams /= unigrams.sum()
    unigrams[[trie[affix] for affix in affixes]] = list(affixes.values())
    function_words = [SENTENCE_BOUNDARY, *dict(word_counts.most_common(_FUNCTION_WORD_COUNT))]
    function_word_ids = np.array([trie[word] for word in function_words])
    classes, ending_classes = _assign_classes(spellings, function_word_ids)
    initials = _encode_letters("".join(spelling[0] for spelling in spellings))
    class_count = int(ending_classes.max()) + 1
    class_cells, initial_cells = (
        (classes[first], classes[second]),
        (classes[first], initials[second]),
    )
    class_ratios = _compute_ratios(class_cells, discounts, (class_count, class_count))
    initial_ratios = _compute_ratios(initial_cells, discounts, (class_count, _SYMBOL_COUNT))
    lower_order = unigrams[second] * class_ratios[class_cells] * initial_ratios[initial_cells]

    totals = np.bincount(first, counts, row_count) + 1
    discounted = (counts - discounts) / totals[first]
    backoffs = (np.bincount(first, discounts, row_count) + 1) / totals
    gains = (counts - discounts) * np.log1p(discounted / (backoffs[first] * lower_order))
    is_stored = np.zeros(len(gains), bool)
    is_stored[np.argsort(-gains, kind="stable")[:MAX_BIGRAM_COUNT]] = True
    backoffs = (np.bincount(first, np.where(is_stored, discounts, counts), row_count) + 1) / totals
    bigrams = discounted + backoffs[first] * lower_order

    word_flags = vocabulary.collect_flags(form_counts)
    deltas = np.diff(second[is_stored], prepend=0).astype("<i4")
    adscript_ids = sorted((trie[spelling], trie[word]) for spelling, word in adscripts.items())
    characters = estimate_characters(word_counts)
    tables = Tables(
        unigram_costs=quantize_costs(unigrams, np.uint8),
        backoff_costs=quantize_costs(backoffs, np.uint8),
        diacritic_flags=np.array([word_flags.get(word, 0) for word in (*spellings, "")], np.uint16),
        successor_counts=np.bincount(first[is_stored], minlength=row_count).astype(np.int32),
        successor_deltas=deltas.view(np.uint8).reshape(-1, 4).T.copy(),
        bigram_costs=quantize_costs(bigrams[is_stored], np.uint8),
        adscript_ids=np.array(adscript_ids, np.int32).reshape(-1, 2),
        function_word_ids=function_word_ids.astype(np.int32),
        ending_classes=ending_classes.astype(np.uint16),
        class_costs=quantize_costs(class_ratios, np.int8),
        initial_costs=quantize_costs(initial_ratios, np.int8),
        character_key_deltas=np.diff(characters.keys, prepend=0),
        character_costs=characters.costs,
        character_backoff_costs=characters.backoff_costs,
    )
    return WordModel(trie, tables)


def _count_words(streams: Sequence[Stream]) -> tuple[Counter[str], Counter[str]]:
    """Return the weighted counts of the vocabulary's written forms, and of their letters."""
    form_counts, word_counts = Counter[str](), Counter[str]()
    for words, weight in streams:
        for form, count in Counter(words).items():
            if form != SENTENCE_BOUNDARY and 0 < len(get_letters(form)) <= MAX_WORD_LETTERS:
                form_counts[form] += count * weight
                word_counts[get_letters(form)] += count * weight
    return form_counts, word_counts


def _count_bigrams(
    streams: Sequence[Stream], form_ids: dict[str, int], row_count: int
) -> tuple[Indices, Indices, Floats, Floats]:
    """Return each bigram's two ids, in ascending order, with its weighted count and discount."""
    counted = []
    for words, _ in streams:
        ids = np.fromiter((form_ids.get(form, -1) for form in words), np.intp, len(words))
        is_bigram = (ids[:-1] >= 0) & (ids[1:] >= 0)
        counted.append(np.unique_counts((ids[:-1] * row_count + ids[1:])[is_bigram]))
    keys = np.unique(np.concatenate([stream_keys for stream_keys, _ in counted]), sorted=True)
    counts, discounts = np.zeros((2, len(keys)))
    for (stream_keys, stream_counts), (_, weight) in zip(counted, streams, strict=True):
        indices = keys.searchsorted(stream_keys)
        counts[indices] += weight * stream_counts
        discounts[indices] = discounts[indices].clip(min=weight * _BIGRAM_DISCOUNT)
    return keys // row_count, keys % row_count, counts, discounts


def _encode_letters(text: str) -> Indices:
    return alphabet.encode(text.translate(_NON_LETTERS)).astype(np.intp)


def _assign_classes(
    spellings: Sequence[str], function_word_ids: Indices
) -> tuple[Indices, Indices]:
    """Return the class of each spelling, and of each pair of final letters. Class 0 is unused."""
    first_ending_class = len(function_word_ids) + 1
    ending_classes = first_ending_class + np.arange(_SYMBOL_COUNT**2).reshape(_SYMBOL_COUNT, -1)
    codes = _encode_letters("".join(spelling[-2:].rjust(2) for spelling in spellings))
    classes = ending_classes[codes[::2], codes[1::2]]
    classes[function_word_ids] = np.arange(1, first_ending_class)
    return classes, ending_classes


def _compute_ratios(cells: tuple[Indices, Indices], mass: Floats, shape: tuple[int, int]) -> Floats:
    """Return the smoothed ratio of each cell's observed mass to that expected under independence."""
    observed = np.zeros(shape)
    np.add.at(observed, cells, mass)
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    ratios: Floats = (observed + _CLASS_SMOOTHING) / (expected + _CLASS_SMOOTHING)
    return ratios
