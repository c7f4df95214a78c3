"""Accent restoration: renders a fill as whole words with diacritics."""

import lzma
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from deltos_core.documentary import Candidate
from deltos_core.text import greek
from deltos_services.documentary import alphabet, transcript
from deltos_services.restorer.ngrams import Ngrams

FILE = "respellings.txt.xz"
_WORD = re.compile(f"[{alphabet.LETTERS}]+")
_LAST_WORDS = re.compile(f"[^ ]* ?[{alphabet.LETTERS}]*$")
_FIRST_WORD = re.compile(f"[{alphabet.LETTERS}]*.?")
_CONTEXT_LENGTH = 60
_ACCENT = re.compile("[\u0300\u0301\u0342]")
_SYLLABLE = f"[^αεηιουω\u0300\u0301\u0342]*[αεηιουω]+[{greek.MARKS}]*?"
# An enclitic gives the word before it a second accent: δῆμός τε, ἄνθρωπός τις.
_BEFORE_ENCLITIC = re.compile(f"(?:\u0342|\u0301{_SYLLABLE}){_SYLLABLE}\u0301[^αεηιουω]*$")


def save_respellings(respellings: list[str], directory: Path) -> None:
    (directory / FILE).write_bytes(lzma.compress("\n".join(respellings).encode()))


class WordContext(NamedTuple):
    """The context on one side of a gap."""

    letters: str
    typed: list[str]
    """The source form of each letter, with diacritics. Empty for a restored letter or a non-letter."""


def get_word_context(
    text: transcript.Transcript, position: int, fills: Mapping[int, str]
) -> tuple[WordContext, WordContext]:
    """Return the rest of the words around the gap at `position`, and the preceding word.

    `fills` maps the positions of other gaps to their fills.
    """

    def extract_context(
        start_position: int, end_position: int, pattern: re.Pattern[str]
    ) -> WordContext:
        letters, typed = "", list[str]()
        for index in range(max(start_position, 0), min(end_position, len(text.symbols))):
            letters += fills.get(index) or transcript.keep_written_iotas(text.symbols[index])
            if text.symbols[index].isalpha():
                typed.append(
                    greek.to_nfc(text.source[slice(*text.get_source_span(index, index + 1))])
                )
            typed += [""] * (len(letters) - len(typed))
        start, end = next(pattern.finditer(letters)).span()
        return WordContext(letters[start:end], typed[start:end])

    return extract_context(position - _CONTEXT_LENGTH, position, _LAST_WORDS), extract_context(
        position + 1, position + _CONTEXT_LENGTH, _FIRST_WORD
    )


class AccentRestorer:
    """Spell each word as is most frequent after the preceding word, or else overall."""

    def __init__(self, directory: Path, tables: Ngrams) -> None:
        self._get_spelling = tables.get_spelling
        text = lzma.decompress((directory / FILE).read_bytes()).decode()
        pairs = [line.split() for line in text.splitlines()]
        self._bigram_spellings = {
            (before, alphabet.encode(word).tobytes()): word for before, word in pairs
        }

    def make_candidate(
        self, before: WordContext, fill: str, after: WordContext, probability: float
    ) -> Candidate:
        letters = before.letters + fill + after.letters
        spelled = self._spell_letters(letters, [*before.typed, *[""] * len(fill), *after.typed])
        start, end = len(before.letters), len(before.letters) + len(fill)
        word_start = start - _count_extant_letters(before.typed[::-1]) * (fill[0] != " ")
        word_end = end + _count_extant_letters(after.typed) * (fill[-1] != " ")
        left, accented, right = map(
            "".join, (spelled[word_start:start], spelled[start:end], spelled[end:word_end])
        )
        words = f"{left}[{accented.strip()}]{right}"
        # A hyphen marks an incomplete word.
        words = (
            "-" * _is_inside_word(letters, word_start)
            + words
            + "-" * _is_inside_word(letters, word_end)
        )
        return Candidate(fill, round(probability, 6), accented, words)

    def _spell_letters(self, letters: str, typed: Sequence[str]) -> list[str]:
        """Return each of `letters` with its diacritics."""
        spelled, previous_word = list(letters), ""
        for match in _WORD.finditer(letters):
            word, (start, end) = match[0], match.span()
            has_left_boundary, has_right_boundary = (
                not letters[:start][-1:].strip(),
                not letters[end : end + 1].strip(),
            )
            known_spelling = (
                self._look_up_spelling(previous_word, word)
                if has_left_boundary and has_right_boundary
                else None
            )
            default_spelling = known_spelling or (
                re.sub("σ$", "ς", word) if has_right_boundary else word
            )
            spelled[start:end], previous_word = (
                _merge_typed_letters(default_spelling, typed[start:end]),
                word,
            )
        return spelled

    def _look_up_spelling(self, previous: str, word: str) -> str | None:
        return self._bigram_spellings.get(
            (previous, alphabet.encode(word).tobytes())
        ) or self._get_spelling(word)


def _merge_typed_letters(default_spelling: str, typed: Sequence[str]) -> list[str]:
    """Merge `default_spelling` with the `typed` letters, which take precedence."""
    pairs = list(zip(default_spelling, typed, strict=True))
    if not any(map(_has_accent, typed)):
        return [
            predicted if _preserves_marks(predicted, original) else original
            for predicted, original in pairs
        ]
    spelled = [original or predicted for predicted, original in pairs]
    accents_agree = all(
        _has_accent(predicted) for predicted, original in pairs if _has_accent(original)
    )
    if accents_agree or _BEFORE_ENCLITIC.search(greek.to_nfd("".join(spelled)).lower()):
        return spelled
    return [
        original or greek.to_nfc(_ACCENT.sub("", greek.to_nfd(predicted)))
        for predicted, original in pairs
    ]


def _preserves_marks(predicted: str, typed: str) -> bool:
    """Return whether the `predicted` letter keeps every mark of the `typed` one."""
    return typed == alphabet.normalize_letter(predicted) or set(greek.to_nfd(typed)) <= set(
        greek.to_nfd(predicted)
    )


def _has_accent(letter: str) -> bool:
    return _ACCENT.search(greek.to_nfd(letter)) is not None


def _count_extant_letters(typed: Sequence[str]) -> int:
    """Count the leading letters that are present in the source."""
    return len(list(takewhile(bool, typed)))


def _is_inside_word(letters: str, position: int) -> bool:
    """Return whether a word continues across `position`, into another gap or a loss."""
    return 0 < position < len(letters) and " " not in letters[position - 1 : position + 1]
