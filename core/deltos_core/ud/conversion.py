"""Conversion of documents and sentences: `structure`, then `relations`, then `punctuation`."""

from collections.abc import Sequence
from dataclasses import fields, replace
from operator import attrgetter

from deltos_core.document import Document, Sentence, Token
from deltos_core.ud import punctuation, relations, structure

_get_token_fields = attrgetter(*(field.name for field in fields(Token)))


def has_ud_tree(sentence: Sentence) -> bool:
    """Return whether `sentence` has UD's relation `root`, which the AGDT lacks."""
    return any(token.relation == "root" for token in sentence.tokens)


def convert_document(document: Document) -> Document:
    """Return `document` with `convert_sentence` applied to each sentence. It is not modified."""
    return replace(document, sentences=list(map(convert_sentence, document.sentences)))


def convert_sentence(sentence: Sentence) -> Sentence:
    """Return a copy of `sentence` with a UD tree, or `sentence` itself if it has no AGDT tree.

    The copy has no `confidence`, since the parser's probabilities are those of AGDT arcs.
    """
    if all(token.head is None for token in sentence.tokens) or has_ud_tree(sentence):
        return sentence
    tokens = []
    for original, head, relation in zip(
        sentence.tokens, *_convert_tree(sentence.tokens), strict=True
    ):
        token = Token(*_get_token_fields(original))  # Several times faster than `replace`.
        token.head, token.relation, token.confidence = head, relation, None
        tokens.append(token)
    return replace(sentence, tokens=tokens)


def remove_ellipsis_nodes(sentence: Sentence) -> Sentence:
    """Return the result of `convert_sentence` without its ellipsis nodes, which are leaves.

    DEPS and empty nodes are removed with them, because they refer to the original positions.
    """
    if all(token.surface for token in sentence.tokens):
        return sentence
    words = {position: t for position, t in enumerate(sentence.tokens, 1) if t.surface}
    new_positions: dict[int | None, int] = {old: new for new, old in enumerate([0, *words])}
    tokens = [
        replace(
            token,
            head=new_positions.get(token.head),
            source=token.source
            and token.source._replace(deps="_", empty_nodes_before=(), empty_nodes_after=()),
        )
        for token in words.values()
    ]
    return replace(sentence, tokens=tokens)


def _convert_tree(tokens: Sequence[Token]) -> tuple[list[int], list[str]]:
    """Return the UD head and relation of each of `tokens`."""
    tree = structure.build_tree(tokens)
    relations.assign_relations(tree)
    punctuation.attach_punctuation(tree)
    return tree.heads[1:], tree.relations[1:]
