"""Shared by the treebank formats: building pretokenized sentences, and assigning their offsets."""

import re
from collections.abc import Iterable, Iterator

from deltos_core.document import Sentence, Token
from deltos_core.text import greek, tagset

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
SentenceBlock = tuple[str, str]
"""The text before and after a sentence's number. If the second is empty, no number is written."""


def make_token(
    form: str,
    lemma: str | None = None,
    xpos: str | None = None,
    relation: str | None = None,
    *,
    ellipsis: bool = False,
) -> Token:
    """Build a token from a treebank's columns, without offsets or head."""
    lemma, homograph = greek.split_homograph(lemma) if lemma else (None, None)
    surface = "" if ellipsis or (form[:1] == "[" and tagset.is_ellipsis_form(form)) else form
    token = Token(greek.normalize_form(form), surface)  # Keyword arguments are much slower.
    token.lemma, token.homograph = lemma, homograph
    token.xpos, token.relation = xpos or None, relation or None
    return token


def make_sentence(words: Iterable[str]) -> Sentence:
    """Build a sentence from `words`, ready for `assign_offsets`."""
    return Sentence(mark_spaces([make_token(" ".join(word.split())) for word in words]))


def mark_spaces(tokens: list[Token]) -> list[Token]:
    """Mark `tokens` so that `assign_offsets` separates them with spaces, and return them."""
    for token in tokens[1:]:
        token.start = int(not token.is_ellipsis)
    return tokens


def link_heads(tokens: list[Token], ids: Iterable[str], heads: Iterable[str]) -> None:
    """Set each token's head from the file's `ids`. A head that matches no id is left unset."""
    positions = {word_id: position for position, word_id in enumerate(ids, 1)} | {"0": 0}
    for token, head in zip(tokens, heads, strict=True):
        token.head = positions.get(head)


def assign_offsets(sentences: Iterable[Sentence], offset: int = 0) -> str:
    """Set offsets for a text with a sentence on each line, and return that text.

    On entry a token's `start` is the number of spaces before it, or -1 if it shares the span of
    the token before.
    """
    parts: list[str] = []
    for sentence in sentences:
        for token in sentence.tokens:
            if token.start < 0:
                token.start, token.end = offset - len(token.surface), offset
                continue
            parts.append(" " * token.start + token.surface)
            token.start += offset
            offset = token.end = token.start + len(token.surface)
        parts.append("\n")
        offset += 1
    return "".join(parts)


def number_sentences(renderings: Iterable[list[SentenceBlock]]) -> Iterator[str]:
    """Yield one string per rendering, numbering the sentences consecutively across them."""
    sentence_count = 0
    for blocks in renderings:
        yield "".join(
            f"{prefix}{sentence_number}{suffix}" if suffix else prefix
            for sentence_number, (prefix, suffix) in enumerate(blocks, sentence_count + 1)
        )
        sentence_count += len(blocks)


def strip_invalid_xml_characters(text: str) -> str:
    """Replace the characters that XML cannot represent with U+FFFD."""
    return _INVALID_XML_CHARACTER.sub("\ufffd", text)
