"""Whether a changed input file has a revision of a work's text, or another text.

Fingerprints suffice for two long texts. A short text has too few word bigrams, and shares its
formulas with unrelated texts, so it is compared letter by letter.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import Enum, auto

from deltos_services.batch import fingerprints

_MAX_ALIGNED_LETTERS = 2000  # Alignment takes quadratic time.
_MAX_TYPO_LETTERS = 2
_MIN_TYPO_SIMILARITY = 0.9
_MIN_UNCERTAIN_SIMILARITY = 0.8
_MIN_EXCERPT_LETTERS = 20
_MIN_DISTINCTIVE_LETTERS = 60
_NGRAM_LETTERS = 10
_NGRAM_SAMPLE_SIZE = 128


class Relation(Enum):
    REVISION = auto()
    TYPO = auto()
    """Treated as a revision, after a backup: two receipts can differ in only a numeral."""
    UNCERTAIN = auto()
    """Treated as a revision, after a backup and with a warning."""
    UNRELATED = auto()


def compare_fingerprints(previous: Sequence[int], current: Sequence[int]) -> Relation:
    """Classify a change without the texts. Short texts are a revision only with equal bigrams."""
    if not (previous and current):
        return Relation.UNCERTAIN
    if previous == current:
        return Relation.REVISION
    are_long = fingerprints.is_full(previous) and fingerprints.is_full(current)
    if fingerprints.estimate_similarity(previous, current) >= fingerprints.MIN_REVISION_SIMILARITY:
        return Relation.REVISION if are_long else Relation.UNCERTAIN
    if are_long and fingerprints.have_overlap(previous, current):
        return Relation.UNCERTAIN
    return Relation.UNRELATED


def compare_texts(previous: str, current: str) -> Relation:
    """Classify a change by the Greek letters of the texts, without case, diacritics or spaces."""
    previous, current = (fingerprints.extract_letters(text) for text in (previous, current))
    if not (previous and current):
        return Relation.UNCERTAIN
    if previous == current or (len(previous) >= _MIN_DISTINCTIVE_LETTERS and previous in current):
        return Relation.REVISION
    shorter, longer = sorted((previous, current), key=len)
    if len(longer) <= _MAX_ALIGNED_LETTERS:
        alignment = SequenceMatcher(None, previous, current, autojunk=False)
        if alignment.ratio() >= _MIN_TYPO_SIMILARITY and _has_only_typos(alignment):
            return Relation.TYPO
        if alignment.ratio() >= _MIN_UNCERTAIN_SIMILARITY:
            return Relation.UNCERTAIN
    return Relation.UNCERTAIN if _is_excerpt(shorter, longer) else Relation.UNRELATED


def _has_only_typos(alignment: SequenceMatcher[str]) -> bool:
    """Whether no edit is as long as a name, which may be all that distinguishes two documents."""
    return all(
        max(old_end - old_start, new_end - new_start) <= _MAX_TYPO_LETTERS
        for operation, old_start, old_end, new_start, new_end in alignment.get_opcodes()
        if operation != "equal"
    )


def _is_excerpt(shorter: str, longer: str) -> bool:
    """Whether `longer` contains most of an evenly spaced sample of the n-grams of `shorter`."""
    if len(shorter) < _MIN_EXCERPT_LETTERS:
        return False
    starts = range(0, len(shorter) - _NGRAM_LETTERS + 1, len(shorter) // _NGRAM_SAMPLE_SIZE + 1)
    shared_count = sum(shorter[start : start + _NGRAM_LETTERS] in longer for start in starts)
    return shared_count >= _MIN_UNCERTAIN_SIMILARITY * len(starts)
