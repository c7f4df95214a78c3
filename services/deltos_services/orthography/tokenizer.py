"""The tokenizer of every interface: the rule-based one, then the readings that need the lexicon."""

from deltos_core import tokenizer
from deltos_core.document import Document
from deltos_core.text.tokenization import orthography_detection as detection
from deltos_core.text.tokenization.scanner import Notation


def tokenize(text: str, notation: Notation = "text", offset: int = 0) -> Document:
    """Split `text` into sentences and tokens, segmenting unspaced text and respelling old Attic.

    The word model, and the modules that use it, are loaded only for a text that needs them.
    """
    may_be_old_attic = detection.may_be_old_attic(text)
    if not may_be_old_attic and not detection.may_be_unspaced(text):
        return tokenizer.tokenize(text, notation, offset)
    from deltos_services.orthography import respelling, retokenization

    document = retokenization.tokenize_with_word_breaks(text, notation, offset)
    if may_be_old_attic:
        respelling.respell_document(document)
    return document
