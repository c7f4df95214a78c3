"""Deltos' tokenizer, for spaCy."""

from collections.abc import Callable
from typing import Protocol

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab

from deltos.client import Client
from deltos.spacy import words

NAME = "deltos.Tokenizer.v1"


class ClientOwner(Protocol):
    @property
    def client(self) -> Client: ...


class Tokenizer(DummyTokenizer):  # type: ignore[misc]
    """A stateless tokenizer. `DummyTokenizer` provides its no-op serialization.

    It segments unspaced text with the client of `component`, if it has one.
    """

    def __init__(self, vocab: Vocab, component: ClientOwner | None = None) -> None:
        self.vocab, self.component = vocab, component

    def __call__(self, text: str) -> Doc:
        document = words.tokenize_text(text, self.component.client if self.component else None)
        return Doc(self.vocab, *words.get_words_and_spaces(document))


def create_tokenizer() -> Callable[[Language], Tokenizer]:
    """Return the tokenizer factory. This is the `spacy_tokenizers` entry point."""
    return lambda nlp: Tokenizer(nlp.vocab)


registry.tokenizers.register(NAME, func=create_tokenizer)
