"""Replacement of the forms of an old Attic text by their classical spellings, chosen in context."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from deltos_core.document import Document, Token
from deltos_core.text import greek
from deltos_core.text.tokenization import compounds
from deltos_core.text.tokenization.orthography_detection import may_be_old_attic
from deltos_services.documentary.alphabet import normalize_letter
from deltos_services.orthography import diacritics, old_attic, word_model
from deltos_services.orthography.old_attic import Substitution
from deltos_services.orthography.word_model import NO_CONTEXT, UNKNOWN_ID, Word

HETAS = "Ͱͱ"
_MAX_WORDS_PER_SIGN = 40
_MIN_SENTENCE_SIGNS = 2
_MAX_UNKNOWN_READINGS = 36
# Costs in tenths of a nat.
_DIACRITIC_MISMATCH_COST = 70
_SHORT_CIRCUMFLEX_COST = 200
_UNKNOWN_WORD_COST = 10
_MUTE_IOTA_COST = 40
"""The model counts τῶ with τῷ and ἡ with ᾗ, but an inscription writes the mute iota."""
_IONIC_TEXT_COST = 80
"""The cost of reading ε as η, or ο as ω, in a text that has η and ω."""
_MAX_IONIC_WORD_SHARE = 0.12
_LETTER = re.compile(f"([{HETAS}]?)([^{greek.MARKS}])([{greek.MARKS}]*)")
_IONIC_LETTER = re.compile("ω|(?<=.)η")


class _Letter(NamedTuple):
    base: str
    marks: str
    original_index: int
    """The index in the token's form."""


class _Style(NamedTuple):
    is_accented: bool = False
    has_ionic_letters: bool = False


class _Reading(NamedTuple):
    letters: tuple[_Letter, ...]
    form: str
    word: Word
    cost: int


def respell_document(document: Document) -> None:
    """Respell all sentences if the text shows old spelling throughout, else those that show it."""
    sign_counts = [sum(map(_has_sign, sentence.tokens)) for sentence in document.sentences]
    word_count = sum(greek.is_greek(token.form) for token in document.tokens)
    is_throughout = 0 < word_count <= sum(sign_counts) * _MAX_WORDS_PER_SIGN
    old_sentences = []
    for sentence, sign_count in zip(document.sentences, sign_counts, strict=True):
        if is_throughout or sign_count >= _MIN_SENTENCE_SIGNS:
            old_sentences.append(sentence)
        elif sign_count:
            sentence.tokens = [word for token in sentence.tokens for word in _drop_heta(token)]
    style = _detect_style(
        [token.form for s in old_sentences for token in s if token.form.isalpha()]
    )
    for sentence in old_sentences:
        readings = _select_readings(sentence.tokens, style)
        sentence.tokens = [
            word
            for token, reading in zip(sentence.tokens, readings, strict=True)
            for word in (_apply_reading(token, reading.letters) if reading else [token])
        ]


def _has_sign(token: Token) -> bool:
    return not token.value and may_be_old_attic(token.form)


def _drop_heta(token: Token) -> list[Token]:
    """Read a heta as the rough breathing, and change nothing else."""
    if not any(heta in token.form for heta in HETAS) or not (letters := _parse_letters(token.form)):
        return [token]
    return _apply_reading(token, _move_marks(letters))


def _detect_style(forms: Sequence[str]) -> _Style:
    ionic_count = sum(bool(_IONIC_LETTER.search(greek.get_bare_form(form))) for form in forms)
    accented_count = sum(bool(diacritics.ACCENT.search(greek.to_nfd(form))) for form in forms)
    return _Style(accented_count > len(forms) / 3, ionic_count > _MAX_IONIC_WORD_SHARE * len(forms))


def _select_readings(tokens: Sequence[Token], style: _Style) -> list[_Reading | None]:
    """Return the most probable reading of each token, or None for one that is not a Greek word."""
    model = word_model.load_bundled_model()
    type Path = tuple[int, Word, tuple[_Reading | None, ...]]
    paths: list[Path] = [(0, model.sentence_boundary, ())]
    previous_start = None
    for token in tokens:
        readings = () if token.value else _list_readings(token.form, style)
        if token.start == previous_start and greek.get_bare_form(token.form) in ("δε", "τε"):
            readings = tuple(r for r in readings if r.form == token.form)  # It ends οὐδέ or μήτε.
        previous_start = token.start
        if readings:
            paths = [
                min(
                    (
                        (
                            cost + model.score_bigram(word, new.word) + new.cost,
                            new.word,
                            (*spellings, new),
                        )
                        for cost, word, spellings in paths
                    ),
                    key=lambda path: path[0],
                )
                for new in readings
            ]
        else:
            cost, _, spellings = min(paths, key=lambda path: path[0])
            paths = [(cost, NO_CONTEXT, (*spellings, None))]
    return list(min(paths, key=lambda path: path[0])[2])


@lru_cache(1 << 12)
def _list_readings(form: str, style: _Style) -> tuple[_Reading, ...]:
    """Return the known words that `form` may be, and its readings as an unknown word."""
    if not 0 < len(letters := _parse_letters(form)) <= word_model.MAX_WORD_LETTERS:
        return ()
    model = word_model.load_bundled_model()
    written = "".join(normalize_letter(letter.base) or "" for letter in letters)
    options = {
        substitutions: None
        for length, _, substitutions in old_attic.iter_readings(model, written, is_whole_word=True)
        if length == len(written)
    } | dict.fromkeys(islice(_iter_unknown_options(letters, written), _MAX_UNKNOWN_READINGS))
    readings = []
    for substitutions in options:
        spelling = "".join(option.classical for option in substitutions)
        classical = _move_marks(_substitute_letters(letters, substitutions))
        if style.is_accented and classical != letters:
            classical = _add_smooth_breathing(classical)
        classical_form, word = _join_letters(classical, form), model.get_word(spelling)
        cost = sum(option.cost for option in substitutions)
        if style.has_ionic_letters:
            cost += _IONIC_TEXT_COST * sum(
                s.written != s.classical in ("η", "ω") for s in substitutions
            )
        if spelling == "ηι" or (
            spelling.endswith("ω")
            and word.id != UNKNOWN_ID
            and model.get_word(spelling + "ι") == word
        ):
            cost += _MUTE_IOTA_COST
        cost += _SHORT_CIRCUMFLEX_COST * sum(
            letter.base in "εοΕΟ" and diacritics.CIRCUMFLEX in letter.marks for letter in classical
        )
        if word.id == UNKNOWN_ID:
            span = np.array([0]), np.array([len(spelling)])
            cost += model.make_span_scorer(spelling).score_spans(*span).item() + _UNKNOWN_WORD_COST
        elif not _get_allowed_flags(classical_form, style) & model.get_flags(word):
            cost += _DIACRITIC_MISMATCH_COST
        readings.append(_Reading(classical, classical_form, word, cost))
    return tuple(readings)


def _get_allowed_flags(form: str, style: _Style) -> int:
    flags = diacritics.compute_flags(form) & ~diacritics.ELIDED_FLAG
    if style.is_accented:
        return flags
    return diacritics.ROUGH_FLAGS if flags & diacritics.ROUGH_FLAGS else ~0


def _iter_unknown_options(
    letters: Sequence[_Letter], written: str
) -> Iterable[tuple[Substitution, ...]]:
    """Vary only χσ, φσ, a vowel with a circumflex, and the last ε or ο, which may be an ending's."""
    last_vowel_index = max(written.rfind("ε"), written.rfind("ο"))
    choices, index = [], 0
    while index < len(written):
        options = old_attic.list_substitutions(written, index, is_whole_word=False)
        if len(options[-1].written) == 2:
            options = options[-1:]
        elif index != last_vowel_index and diacritics.CIRCUMFLEX not in letters[index].marks:
            options = options[:1]
        choices.append(options)
        index += len(options[0].written)
    return product(*choices)


def _parse_letters(form: str) -> tuple[_Letter, ...]:
    """Return the letters of a Greek word, with a heta as a breathing, or () for any other form."""
    letters: list[_Letter] = []
    for match in _LETTER.finditer(form.removesuffix(greek.APOSTROPHE)):
        base, marks = (letter := greek.to_nfd(match[2] + match[3]))[0], letter[1:]
        if not normalize_letter(base):
            return ()
        if match[1] and not letters:
            base = base.upper() if match[1].isupper() else base
            marks = _add_rough_breathing(marks)
        letters.append(_Letter(base, marks, match.start(2)))
    return tuple(letters)


def _add_rough_breathing(marks: str) -> str:
    return diacritics.ROUGH + marks.replace(diacritics.ROUGH, "").replace(diacritics.SMOOTH, "")


def _add_smooth_breathing(letters: tuple[_Letter, ...]) -> tuple[_Letter, ...]:
    """Supply the breathing that editions omit under the circumflex of an initial vowel: ε͂ναι."""
    for index, letter in enumerate(letters[:2]):
        if letter.base.lower() not in greek.VOWELS or letter.marks[:1] in (
            diacritics.SMOOTH,
            diacritics.ROUGH,
        ):
            break
        if diacritics.CIRCUMFLEX in letter.marks:
            marked = letter._replace(marks=diacritics.SMOOTH + letter.marks)
            return (*letters[:index], marked, *letters[index + 1 :])
    return letters


def _substitute_letters(
    letters: Sequence[_Letter], substitutions: Sequence[Substitution]
) -> Iterator[_Letter]:
    remaining = list(letters[::-1])
    is_capitals = all(letter.base.isupper() for letter in letters)
    for written, classical, _ in substitutions:
        letter, *_ = (remaining.pop() for _ in written)
        if written == classical:
            yield letter
        elif not classical:  # The letter Η as a heta.
            base, marks, index = remaining.pop()
            base = base.upper() if letter.base.isupper() else base
            remaining.append(
                _Letter(base, marks if is_capitals else _add_rough_breathing(marks), index)
            )
        else:
            if letter.base.isupper():
                classical = classical.upper() if is_capitals else classical.capitalize()
            yield from (_Letter(base, "", letter.original_index) for base in classical[:-1])
            yield letter._replace(base=classical[-1])


def _move_marks(letters: Iterable[_Letter]) -> tuple[_Letter, ...]:
    """Put the marks of a diphthong on its second vowel, and those of ηι and ωι on the first."""
    moved = list(letters)
    for index in range(len(moved) - 1):
        first, second = moved[index : index + 2]
        pair = (first.base + second.base).lower()
        if diacritics.DIAERESIS in second.marks:
            continue
        if pair in ("ηι", "ωι"):
            marks = first.marks + second.marks, ""
        elif pair in diacritics.DIPHTHONGS and not index and first.marks == diacritics.ROUGH:
            marks = "", _add_rough_breathing(second.marks)
        else:
            continue
        moved[index : index + 2] = first._replace(marks=marks[0]), second._replace(marks=marks[1])
    return tuple(moved)


def _join_letters(letters: Sequence[_Letter], original_form: str) -> str:
    apostrophe = greek.APOSTROPHE * original_form.endswith(greek.APOSTROPHE)
    return greek.normalize_form(
        "".join(letter.base + letter.marks for letter in letters) + apostrophe
    )


def _apply_reading(token: Token, letters: Sequence[_Letter]) -> list[Token]:
    """Return the words of `token` when it is spelled as `letters`: μεδέ becomes μη and δέ."""
    if (form := _join_letters(letters, token.form)) == token.form:
        return [token]
    # The index in `form` of each letter. A mark that has no precomposed letter takes an index too.
    indices = [index for index, character in enumerate(form) if normalize_letter(character)]
    words, start = [], 0
    for part in compounds.split_compound(form):
        end = start + len(part)
        restored, uncertain = (
            tuple(
                index - start
                for index, letter in zip(indices, letters, strict=False)
                if start <= index < end and letter.original_index in flagged
            )
            for flagged in (token.restored, token.uncertain)
        )
        words.append(replace(token, form=part, restored=restored, uncertain=uncertain))
        start = end
    return words
