"""Conversion of Deltos' tokens, which can overlap and skip characters, to spaCy's, which cannot."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from deltos.client import Client
from deltos.client_tokenizer import tokenize_chunk
from deltos_core.document import Document, Token
from deltos_core.passage import Passage
from deltos_core.text import greek
from deltos_core.tokenizer import tokenize


def tokenize_text(text: str, client: Client | None) -> Document:
    """Tokenize `text`, accepting one without Greek, since an error would stop a whole stream.

    Without a `client`, unspaced text is not segmented.
    """
    tokenizer = partial(tokenize_chunk, client) if client else tokenize
    return Passage(text, partial=True).to_document(tokenizer)


def iter_token_spans(document: Document) -> Iterator[tuple[int, int]]:
    """Yield each token's span. The two words of κἀγώ or οὐδέ split the span that they share."""
    for (start, end), group in groupby(document.tokens, lambda token: (token.start, token.end)):
        first, *others = group
        if others:
            boundary = start + _find_split_offset(first, others[-1])
            yield start, boundary
            yield boundary, end
        else:
            yield start, end


def get_words_and_spaces(document: Document) -> tuple[list[str], list[bool]]:
    """Return the words, and whether a space follows each. Other text between tokens is a word too."""
    words: list[str] = []
    spaces: list[bool] = []
    text, position = document.text, 0
    for start, end in (*iter_token_spans(document), (len(text), len(text))):
        if words and text.startswith(" ", position, start):
            spaces[-1], position = True, position + 1
        for word in filter(None, (text[position:start], text[start:end])):
            words.append(word)
            spaces.append(False)
        position = end
    return words, spaces


def _find_split_offset(first: Token, last: Token) -> int:
    """Return the second word's offset in the surface, which may have brackets, marks and a line break."""
    letter_offsets = [
        offset
        for offset, character in enumerate(greek.drop_deleted(first.surface))
        if greek.is_cased_letter(character)
    ]
    index = sum(map(greek.is_greek, first.form))
    if not greek.get_bare_form(greek.normalize_form(first.surface)).startswith(
        greek.get_bare_form(first.form)
    ):  # The first word is respelled, as in ὀδέ for οὐ δέ.
        index = max(len(letter_offsets) - sum(map(greek.is_greek, last.form)), 1)
    offset = letter_offsets[index]
    return len(first.surface[:offset].rstrip(greek.OPENING_BRACKETS + "("))
