"""Scoring word segmentation: texts are joined up in capitals, and their words must be recovered."""

import re
from collections.abc import Iterable, Iterator, Sequence

from deltos_core.document import Document, Sentence
from deltos_services.documentary import alphabet
from deltos_training.data.written_words import join_compounds

_LOSS = f"{alphabet.LOST}+"
_WORD_OR_LOSS = re.compile(f"[{alphabet.LETTERS}]+|{_LOSS}")


def list_sentence_words(sentence: Sentence) -> list[str]:
    """Return the written words of a treebank's sentence, as model text."""
    return [
        "".join(filter(None, map(alphabet.normalize_letter, word)))
        for word in join_compounds(token.form for token in sentence if token.surface)
    ]


def list_text_words(text: str) -> list[str]:
    """Return the words and the losses of `text`, which is in Ithaca's notation."""
    return _WORD_OR_LOSS.findall(alphabet.decode(alphabet.encode(text)))


def make_unspaced_text(words: Sequence[str]) -> str:
    return "".join(words).upper()


def score_segmentation(
    texts: Sequence[Sequence[str]], documents: Iterable[Document]
) -> dict[str, float]:
    """Compare the word spans of each of `texts` with those of its unspaced text's document."""
    expected_count = predicted_count = correct_count = 0
    for words, document in zip(texts, documents, strict=True):
        expected = set(_iter_word_spans(words))
        predicted = {(t.start, t.end) for t in document.tokens if t.surface.isalpha()}
        expected_count += len(expected)
        predicted_count += len(predicted)
        correct_count += len(expected & predicted)
    return {
        "Precision": round(100 * correct_count / max(predicted_count, 1), 2),
        "Recall": round(100 * correct_count / max(expected_count, 1), 2),
        "F1": round(200 * correct_count / max(expected_count + predicted_count, 1), 2),
        "Words": expected_count,
    }


def _iter_word_spans(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    start = 0
    for word in words:
        if word.isalpha():
            yield start, start + len(word)
        start += len(word)
