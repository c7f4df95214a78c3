"""Detection of held-out text, which keeps the dev and test sets out of the training data."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from deltos_core.document import Sentence
from deltos_core.text import greek

NGRAM_SIZE = 6
_NOT_A_LETTER = re.compile("[^α-ω]")


@cache
def _normalize_letters(form: str) -> str:
    return _NOT_A_LETTER.sub("", greek.strip_marks(form).lower().replace("ς", "σ"))


def _get_normalized_words(sentence: Sentence) -> list[str]:
    return [
        word
        for token in sentence.tokens
        if token.surface and (word := _normalize_letters(token.form))
    ]


def get_sentence_key(sentence: Sentence) -> str:
    """Return a sentence's Greek letters, in lower case and without diacritics."""
    return "".join(_get_normalized_words(sentence))


def iter_word_ngrams(sentence: Sentence) -> Iterator[tuple[str, ...]]:
    """Yield each n-gram of NGRAM_SIZE normalized words."""
    words = _get_normalized_words(sentence)
    return zip(*(words[start:] for start in range(NGRAM_SIZE)), strict=False)


class Holdout:
    """Matches the held-out `sentences`, and sentences that have a word n-gram in common with them."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._keys: set[str] = set()
        self._ngrams: set[tuple[str, ...]] = set()
        for sentence in sentences:
            self._keys.add(get_sentence_key(sentence))
            self._ngrams.update(iter_word_ngrams(sentence))

    def contains_sentence(self, sentence: Sentence) -> bool:
        return get_sentence_key(sentence) in self._keys

    def contains_forms(self, forms: Iterable[str]) -> bool:
        return "".join(map(_normalize_letters, forms)) in self._keys

    def overlaps_sentence(self, sentence: Sentence) -> bool:
        return self.contains_sentence(sentence) or not self._ngrams.isdisjoint(
            iter_word_ngrams(sentence)
        )
