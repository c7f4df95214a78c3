"""Tokenization for the interfaces that tokenize before they annotate: spaCy and UDPipe's API."""

from deltos.client import Client
from deltos_core import tokenizer
from deltos_core.document import Document
from deltos_core.text.tokenization.orthography_detection import may_need_lexicon
from deltos_core.text.tokenization.scanner import Notation


def tokenize_chunk(client: Client, text: str, notation: Notation, offset: int) -> Document:
    """Tokenize `text` in this process, or with `client` if it may be unspaced or old Attic."""
    if not may_need_lexicon(text):
        return tokenizer.tokenize(text, notation, offset)
    document = client.tokenize(text, format=notation)
    shift = offset + len(text) - len(document.text)  # The client drops a byte-order mark.
    for token in document.tokens:
        token.start += shift
        token.end += shift
    return Document(text, document.sentences, document.warnings, offset=offset)
