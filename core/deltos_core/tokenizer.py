"""The tokenizer: builds a Document from raw text, split as the treebanks split it.

`cleanup` rewrites the text's variants, `scanner` finds the spans, and each span gets its form. The
few tokens that depend on their context are then revised, and `sentences` groups the result.
"""

import re
from collections.abc import Iterator
from itertools import compress, count
from operator import not_

from deltos_core.document import Document, Sentence, Token
from deltos_core.memoization import memoize
from deltos_core.text import greek
from deltos_core.text.tokenization import (
    abbreviations,
    apostrophes,
    cleanup,
    compounds,
    editorial_marks,
    interpuncts,
    latin_letters,
    neighbors,
    numeral_context,
    numerals,
    quotations,
    scanner,
    sentences,
)
from deltos_core.text.tokenization.scanner import Notation

_MAX_WORD_LETTERS = 60
_MAX_WARNINGS = 20
# A word with none of these needs only `compounds`: no Latin, tick, numeral or combining apostrophe.
_UNUSUAL_CHARACTER = re.compile(f"[^{greek.LETTERS}]")
_INTERNAL_BREATHING = re.compile("[ῤἀἐἰὀὐ](?<!^[ἀἐἰὀὐ])[αεηοωΑΕΗΟΩ]?[ἀ-ᾯ]")


def tokenize(text: str, notation: Notation = "text", offset: int = 0) -> Document:
    """Split `text` into sentences and tokens. `offset` is its start in the whole text."""
    cleaned = cleanup.clean_text(text, notation)
    spellings, starts, ends = scanner.scan_tokens(cleaned, notation, offset)
    surfaces = (
        spellings
        if cleaned is text
        else [text[start - offset : end - offset] for start, end in zip(starts, ends, strict=True)]
    )
    forms = list(map(_get_simple_form, spellings))
    tokens = list(map(Token, forms, surfaces, starts, ends, strict=True))
    tokens, warnings = _resolve_tokens(tokens, forms, spellings, notation)
    tokens = _resolve_terminators(tokens, text, offset, notation)
    editorial_marks.mark_editorial_signs(tokens, cleaned, offset)
    if len(warnings) > _MAX_WARNINGS:
        warnings[_MAX_WARNINGS:] = [
            f"and {len(warnings) - _MAX_WARNINGS} more before {offset + len(text)}"
        ]
    document_sentences = list(map(Sentence, sentences.split_sentences(tokens, text, offset)))
    return Document(text, document_sentences, warnings, offset=offset)


@memoize
def _get_simple_form(spelling: str) -> str:
    """Return the form of a span that is one token in any context, or "" for any other span."""
    form = greek.normalize_form(spelling)
    if len(form) > _MAX_WORD_LETTERS:
        return ""
    if _UNUSUAL_CHARACTER.search(spelling) or _INTERNAL_BREATHING.search(spelling):
        (_, _, forms, is_ambiguous), *other_words = _split_spelling(spelling)
        if (
            other_words
            or is_ambiguous
            or forms != (form,)
            or spelling == quotations.MASK
            or latin_letters.LATIN.search(spelling)
            or numerals.parse_numeral(form)
        ):
            return ""
        return form
    return form if len(compounds.split_compound(form)) == 1 else ""


@memoize
def _split_spelling(spelling: str) -> tuple[tuple[int, int, tuple[str, ...], bool], ...]:
    """Return each word's start and end in `spelling`, its forms, and whether it may be a numeral."""
    return tuple(
        (start, end, *_get_forms(spelling[start:end])) for start, end in _iter_word_spans(spelling)
    )


def _iter_word_spans(spelling: str) -> Iterator[tuple[int, int]]:
    for start, end in latin_letters.separate_scripts(spelling):
        for boundary in apostrophes.find_internal_apostrophes(spelling[start:end], start):
            yield start, boundary
            start = boundary
        yield start, end


def _get_forms(spelling: str) -> tuple[tuple[str, ...], bool]:
    """Return the forms of one written word, and whether context decides if it is a numeral."""
    if scanner.HYPODIASTOLE in spelling:
        spelling = spelling.replace(scanner.HYPODIASTOLE, ",")
    form = greek.normalize_form(spelling)
    if not greek.is_greek(form):
        return (form,), False
    if numeral_context.is_ambiguous(form, spelling):
        return (form,), True
    if numerals.parse_numeral(form):
        return (form,), False
    if form[-1] == greek.KERAIA:  # A numeral sign typed for an apostrophe: ἀλλ΄.
        form = form[:-1] + greek.APOSTROPHE
    first, comma, second = form.partition(",")
    if comma:
        is_two_words = second.lower() == "τε" and greek.is_greek(first)
        return (first, second) if is_two_words else (form.replace(",", ""),), False
    return compounds.split_compound(form), False


def _resolve_tokens(
    tokens: list[Token], forms: list[str], spellings: list[str], notation: Notation
) -> tuple[list[Token], list[str]]:
    """Replace each token that has no simple form with its words, and return the warnings too."""
    resolved: list[Token] = []
    warnings: list[str] = []
    numeral_indices: list[int] = []
    latin_indices: list[int] = []
    next_index = 0
    for index in compress(count(), map(not_, forms)):
        token, spelling = tokens[index], spellings[index]
        if elided_form := numeral_context.get_common_elision(spellings, index):
            token.form = elided_form
            continue
        if spelling == quotations.MASK:
            token.form = quotations.FORMS.get(token.surface, token.surface)
            continue
        resolved += tokens[next_index:index]
        next_index = index + 1
        for start, end, word_forms, is_ambiguous in _split_spelling(spelling):
            surface, word_start = token.surface[start:end], token.start + start
            if is_ambiguous:
                numeral_indices.append(len(resolved))
            if latin_letters.LATIN.search(spelling, start, end):
                latin_indices.append(len(resolved))
            if len(word_forms[0]) > _MAX_WORD_LETTERS and greek.is_greek(surface):
                warnings.append(
                    f"the word at {word_start} has {len(word_forms[0])} letters: are spaces missing?"
                )
            for form in word_forms:
                resolved.append(Token(form, surface, word_start, token.start + end))
            if len(word_forms) == 1 and not is_ambiguous:
                resolved[-1].value = numerals.parse_numeral(word_forms[0])
    resolved += tokens[next_index:]
    numeral_context.resolve_numerals(resolved, numeral_indices, notation == "leiden")
    return resolved, warnings + latin_letters.replace_lookalikes(resolved, latin_indices)


def _resolve_terminators(
    tokens: list[Token], text: str, offset: int, notation: Notation
) -> list[Token]:
    """Revise the full stops of abbreviations, and the dots that only divide words."""
    indices = [index for index, token in enumerate(tokens) if token.form in neighbors.TERMINATORS]
    interpuncts.mark_interpuncts(tokens, indices, text, offset, notation == "leiden")
    stop_indices = [index for index in indices if tokens[index].form == "."]
    return abbreviations.join_abbreviations(
        tokens, stop_indices, text, offset, notation == "leiden"
    )
