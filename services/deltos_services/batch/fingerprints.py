"""Content fingerprints, by which an edited text is recognized under another path.

A fingerprint is a bottom-k sketch (Broder 1997) of a file's Greek word bigrams. It is computed from
the raw bytes, without parsing, and ignores markup, case, diacritics and punctuation. Fingerprints
are stored, so the hash function is part of the output format.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO

import numpy as np

MIN_REVISION_SIMILARITY = 0.5
_SKETCH_SIZE = 128
_CHUNK_BYTES = 1 << 20
_MIN_DISTINCTIVE_SIZE = 32
_MIN_OVERLAP = 0.25
_ASCII_TO_SPACE = b" " * 128 + bytes(range(128, 256))
_NON_LETTERS = re.compile("[^α-ω]+")


def read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content of `file` in chunks. A word split between two changes few bigrams."""
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk


def compute_fingerprint(chunks: Iterable[bytes]) -> list[int]:
    """Return the smallest bigram hashes of the UTF-8 text in `chunks`, in ascending order."""
    sketch = np.empty(0, np.uint32)
    for chunk in chunks:
        words = chunk.translate(_ASCII_TO_SPACE, b"[]").split()
        hashes = np.fromiter(filter(None, map(_hash_greek_word, words)), np.uint32)
        if not hashes.size:  # Beta Code has no Greek letters.
            hashes = np.fromiter(map(zlib.crc32, chunk.split()), np.uint32)
        bigrams = hashes[:-1] * np.uint32(0x9E3779B1) + hashes[1:]
        sketch = np.union1d(sketch, bigrams)[:_SKETCH_SIZE]
    return [int(value) for value in sketch]


def estimate_similarity(first: Sequence[int], second: Sequence[int]) -> float:
    """Estimate the Dice coefficient of two texts' bigram sets from their fingerprints."""
    left, right = _align_samples(first, second)
    return 2 * len(left & right) / max(len(left) + len(right), 1)


def is_distinctive(fingerprint: Sequence[int]) -> bool:
    """Whether the text is too long to equal another work's by coincidence, as a formula can."""
    return len(fingerprint) >= _MIN_DISTINCTIVE_SIZE


def have_overlap(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether the samples show that part of the shorter text is in the longer one."""
    left, right = _align_samples(first, second)
    return len(left & right) >= max(_MIN_OVERLAP * min(len(left), len(right)), 1)


def is_full(fingerprint: Sequence[int]) -> bool:
    """Whether the text has enough bigrams to fill a fingerprint."""
    return len(fingerprint) == _SKETCH_SIZE


def extract_letters(text: str) -> str:
    """Return the Greek letters of `text`, in lower case and without diacritics."""
    return _NON_LETTERS.sub("", unicodedata.normalize("NFD", text).lower()).replace("ς", "σ")


def _align_samples(first: Sequence[int], second: Sequence[int]) -> tuple[set[int], set[int]]:
    """Restrict two sketches to the hash range in which both are complete."""
    limit = min((s[-1] for s in (first, second) if is_full(s)), default=1 << 32)
    return {h for h in first if h <= limit}, {h for h in second if h <= limit}


@lru_cache(1 << 17)
def _hash_greek_word(word: bytes) -> int:
    """Return 0 for a word without Greek letters."""
    decomposed = unicodedata.normalize("NFD", word.decode(errors="ignore"))
    return zlib.crc32(_NON_LETTERS.sub("", decomposed.lower()).encode())
