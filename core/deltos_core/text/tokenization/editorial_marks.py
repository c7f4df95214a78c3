"""The letters of each word that an editor restored, or marked as uncertain."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import TYPE_CHECKING

from deltos_core.text import greek
from deltos_core.text.tokenization.scanner import RESTORATION

if TYPE_CHECKING:
    from deltos_core.document import Token

_get_start, _get_end = attrgetter("start"), attrgetter("end")
type _LetterFlags = list[tuple[bool, bool]]


def mark_editorial_signs(tokens: list[Token], text: str, offset: int) -> None:
    """Set each token's `restored` and `uncertain`. Brackets may span words and lines."""
    has_brackets = any(bracket in text for bracket in "[⟨\u3008\u2329<")
    spans = [match.span() for match in RESTORATION.finditer(text)] if has_brackets else []
    restored_offsets = {index for span in spans for index in range(*span)}
    underdot_offset = -1
    while (underdot_offset := text.find(greek.UNDERDOT, underdot_offset + 1)) >= 0:
        spans.append((underdot_offset, underdot_offset + 1))
    indices = {
        index
        for start, end in spans
        for index in range(
            bisect_right(tokens, start + offset, key=_get_end),
            bisect_left(tokens, end + offset, key=_get_start),
        )
    }
    words_by_start: dict[int, list[Token]] = {}
    for index in sorted(indices):
        if greek.is_greek(tokens[index].form):
            words_by_start.setdefault(tokens[index].start, []).append(tokens[index])
    for words in words_by_start.values():
        start, end = words[0].start - offset, words[0].end - offset
        _assign_flags(words, _get_letter_flags(text[start:end], start, restored_offsets))


def _get_letter_flags(surface: str, start: int, restored_offsets: set[int]) -> _LetterFlags:
    """Return (is_restored, is_uncertain) for each letter of `surface`."""
    flags: _LetterFlags = []
    for position, character in enumerate(greek.drop_deleted(surface), start):
        if greek.is_cased_letter(character):
            flags.append((position in restored_offsets, False))
        elif character == greek.UNDERDOT and flags:
            flags[-1] = (flags[-1][0], True)
    return flags


def _assign_flags(words: list[Token], flags: _LetterFlags) -> None:
    letters = [
        (word, index)
        for word in words
        for index, character in enumerate(word.form)
        if greek.is_greek(character)
    ]
    if len(letters) > len(flags) > 1:  # A contraction keeps its word's first and last letters.
        del letters[1 : 1 + len(letters) - len(flags)]
    for word in words:
        word_flags = [
            (index, flag)
            for (owner, index), flag in zip(letters, flags, strict=False)
            if owner is word
        ]
        word.restored = tuple(index for index, (is_restored, _) in word_flags if is_restored)
        word.uncertain = tuple(index for index, (_, is_uncertain) in word_flags if is_uncertain)
