"""The training text as streams of written words, without any held-out text."""

import lzma
import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deltos_core.formats.file_input import open_source
from deltos_services.documentary import alphabet
from deltos_training.data.corpus import Corpus
from deltos_training.data.holdout import NGRAM_SIZE
from deltos_training.data.sources import Source
from deltos_training.data.written_words import SENTENCE_BOUNDARY, get_letters, join_compounds

BREAK = ""
"""Stands between two words of a stream that were not adjacent in the text."""
_PAPYRUS_WORD = re.compile("[^ .]+")


def read_corpus(corpus: Corpus, source: Source) -> list[str]:
    is_selected = corpus.source == source
    form_ids = corpus.form[is_selected.repeat(corpus.length)]
    return _read_sentences(corpus.forms, form_ids, corpus.length[is_selected])


def read_unlabelled(path: Path) -> list[str]:
    """Read the literature in a file of tokenized editions, whose format is in docs/training.md."""
    with open_source(path) as file, np.load(BytesIO(lzma.decompress(file.read()))) as arrays:
        forms = arrays["forms"].tobytes().decode("utf-16-le").split("\n")
        form_ids = 256 ** np.arange(3) @ arrays["byte_planes"]
        is_literature, lengths = ~arrays["is_papyrus"], arrays["lengths"]
    return _read_sentences(forms, form_ids[is_literature.repeat(lengths)], lengths[is_literature])


def _read_sentences(
    forms: list[str], form_ids: NDArray[np.integer], lengths: NDArray[np.integer]
) -> list[str]:
    forms = [*forms, SENTENCE_BOUNDARY]
    form_ids = np.insert(form_ids, lengths.cumsum(dtype=np.intp), len(forms) - 1)
    return join_compounds(map(forms.__getitem__, form_ids.tolist()))


def read_papyri(texts: Iterable[str]) -> list[str]:
    """Return the words of model `texts`. A word that touches a loss may be incomplete: omit it."""
    return [
        BREAK if alphabet.LOST in word else word
        for text in texts
        for word in (*_PAPYRUS_WORD.findall(text), SENTENCE_BOUNDARY)
    ]


def collect_ngrams(words: Sequence[str]) -> set[tuple[str, ...]]:
    """Return each run of NGRAM_SIZE adjacent words of one sentence."""
    return {ngram for ngram in _iter_ngrams(words) if not {BREAK, SENTENCE_BOUNDARY} & {*ngram}}


def mask_ngrams(words: Sequence[str], ngrams: set[tuple[str, ...]]) -> list[str]:
    """Replace with BREAK every word of each occurrence of `ngrams` in `words`."""
    masked_words = list(words)
    for start, ngram in enumerate(_iter_ngrams(words)):
        if ngram in ngrams:
            masked_words[start : start + NGRAM_SIZE] = [BREAK] * NGRAM_SIZE
    return masked_words


def _iter_ngrams(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    letters = list(map(get_letters, words))
    return zip(*(islice(letters, start, None) for start in range(NGRAM_SIZE)), strict=False)
