"""The word model: a bigram language model over words without diacritics.

A cost is a negative log probability, in integer tenths of a nat, so that sums are exact.
"""

from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from deltos_core import artifact, model_registry
from deltos_services.documentary import alphabet
from deltos_services.orthography import character_model

TASK = "word-model"
FILES = ("spellings.marisa", "tables.npz")
COSTS_PER_NAT = 10
MAX_WORD_LETTERS = 24
UNKNOWN_ID = -1
"""The index of the last row of each table by word, which is for all out-of-vocabulary words."""


class Tables(NamedTuple):
    """The model's parameters. A word's id is its spelling's id in the trie.

    The field names are stored keys of `tables.npz`.
    """

    unigram_costs: NDArray[np.uint8]
    backoff_costs: NDArray[np.uint8]
    diacritic_flags: NDArray[np.uint16]
    """For each word, the union of `diacritics.compute_flags` over its usual spellings."""
    successor_counts: NDArray[np.int32]
    successor_deltas: NDArray[np.uint8]
    """The differences of the bigrams' second ids, as int32 split by byte. [4, bigrams]"""
    bigram_costs: NDArray[np.uint8]
    adscript_ids: NDArray[np.int32]
    """The id of each spelling with an iota adscript, and that of its word. [spellings, 2]"""
    function_word_ids: NDArray[np.int32]
    """The words that each have a class of their own. Any other word's class is its ending's."""
    ending_classes: NDArray[np.uint16]
    """The class by the codes of the last two letters. [SYMBOL_COUNT, SYMBOL_COUNT]"""
    class_costs: NDArray[np.int8]
    """The adjustment of a backed-off cost, by the two words' classes. [classes, classes]"""
    initial_costs: NDArray[np.int8]
    """The same, by the first word's class and the second's initial. [classes, SYMBOL_COUNT]"""
    character_key_deltas: NDArray[np.int64]
    """The differences of `CharacterModel.keys`."""
    character_costs: NDArray[np.uint8]
    character_backoff_costs: NDArray[np.uint8]


class Word(NamedTuple):
    """A word, with what scoring a bigram needs of it."""

    id: int
    word_class: int
    initial_code: int


NO_CONTEXT = Word(UNKNOWN_ID, 0, 0)
"""The context after a gap. Class 0 has no adjustments."""
_LETTER_CODES = {letter: alphabet.SYMBOLS.index(letter) for letter in alphabet.LETTERS}


class WordModel:
    """The trie of spellings and the tables, as memory views, which are the fastest to index.

    Besides words, the trie has frequent prefixes and suffixes, with LOST on their open side, and
    EDGE, which stands between sentences.
    """

    def __init__(self, spellings: marisa_trie.Trie, tables: Tables) -> None:
        self.spellings, self.tables = spellings, tables
        self.adscript_words: dict[int, int] = dict(tables.adscript_ids.tolist())
        deltas = np.ascontiguousarray(tables.successor_deltas.T).view("<i4")[:, 0]
        self._successors = np.cumsum(deltas, dtype=np.int32).data
        self._successor_ends = np.cumsum(tables.successor_counts, dtype=np.int32).data
        self._successor_counts = tables.successor_counts.data
        self._unigram_costs, self._backoff_costs = (
            tables.unigram_costs.data,
            tables.backoff_costs.data,
        )
        self._bigram_costs = tables.bigram_costs.data
        self._character_model = character_model.CharacterModel(
            tables.character_key_deltas.cumsum(),
            tables.character_costs,
            tables.character_backoff_costs,
        )
        self._class_costs: list[list[int]] = tables.class_costs.tolist()
        self._initial_costs: list[list[int]] = tables.initial_costs.tolist()
        self._ending_classes: list[list[int]] = tables.ending_classes.tolist()
        self._function_word_classes = {
            word_id: index for index, word_id in enumerate(tables.function_word_ids.tolist(), 1)
        }
        self.sentence_boundary = self.get_word(alphabet.EDGE)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Load the artifact in `directory`. Raise ModelError if it is missing or corrupt."""
        artifact.verify_artifact(directory, TASK, FILES)
        with np.load(directory / FILES[1]) as file:
            arrays: dict[str, Any] = dict(file)
        return cls(marisa_trie.Trie().load(directory / FILES[0]), Tables(**arrays))

    def save(self, directory: Path) -> None:
        (directory / FILES[0]).write_bytes(self.spellings.tobytes())
        np.savez_compressed(directory / FILES[1], **self.tables._asdict())

    def make_word(self, spelling: str, spelling_id: int) -> Word:
        """Return the word of `spelling`, whose id in the trie is `spelling_id`, or UNKNOWN_ID."""
        word_id = self.adscript_words.get(spelling_id, spelling_id)
        if word_id != spelling_id:
            spelling = self.spellings.restore_key(word_id)
        word_class = (
            self._function_word_classes.get(word_id)
            or self._ending_classes[_LETTER_CODES.get(spelling[-2:-1], 0)][
                _LETTER_CODES.get(spelling[-1], 0)
            ]
        )
        return Word(word_id, word_class, _LETTER_CODES.get(spelling[0], 0))

    def get_word(self, spelling: str) -> Word:
        return self.make_word(spelling, self.spellings.get(spelling, UNKNOWN_ID))

    def get_flags(self, word: Word) -> int:
        flags: int = self.tables.diacritic_flags.item(word.id)
        return flags

    def has_bigram(self, previous: Word, word: Word) -> bool:
        end = self._successor_ends[previous.id]
        start = end - self._successor_counts[previous.id]
        index = bisect_left(self._successors, word.id, start, end)
        return index < end and self._successors[index] == word.id

    def score_bigram(self, previous: Word, word: Word) -> int:
        """Return the cost of `word` after `previous`, without that of an unknown word's letters."""
        previous_id, previous_class, _ = previous
        word_id, word_class, initial_code = word
        if count := self._successor_counts[previous_id]:
            end = self._successor_ends[previous_id]
            index = bisect_left(self._successors, word_id, end - count, end)
            if index < end and self._successors[index] == word_id:
                return self._bigram_costs[index]
        return (
            self._backoff_costs[previous_id]
            + self._unigram_costs[word_id]
            + self._class_costs[previous_class][word_class]
            + self._initial_costs[previous_class][initial_code]
        )

    def make_span_scorer(self, letters: str) -> character_model.SpanScorer:
        return character_model.SpanScorer(self._character_model, letters)


@cache
def load_bundled_model() -> WordModel:
    """Load the bundled model, once for each process."""
    return WordModel.load(model_registry.resolve_model_path(TASK, None))
