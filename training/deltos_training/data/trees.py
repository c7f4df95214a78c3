"""Removal of nodes from dependency trees. A head of None is unknown."""

from dataclasses import replace

from deltos_core.corpus.trees import select_tokens
from deltos_core.document import Token
from deltos_core.text import tagset

# When a node is removed, its first dependent in this order is promoted to replace it.
_PROMOTION_ORDER = (
    "PRED",
    "PNOM",
    "COORD",
    "SBJ",
    "OBJ",
    "OCOMP",
    "ATR",
    "ADV",
    "AuxP",
    "AuxC",
    "ExD",
)


def is_punctuation(token: Token) -> bool:
    return token.xpos == tagset.PUNCTUATION_TAG


def remove_nodes(tokens: list[Token], removal_mask: list[bool]) -> list[Token]:
    """Return a copy of the tree without the nodes in `removal_mask`, reattaching their dependents."""
    tokens = [replace(token) for token in tokens]
    for index, node in enumerate(tokens):
        if not removal_mask[index]:
            continue
        children = [i for i, token in enumerate(tokens) if token.head == index + 1]
        head, node.head = node.head, None
        is_coordinator = node.relation in ("COORD", "APOS")
        if children and (head == 0 or not is_coordinator):
            promoted = min(children, key=lambda i: _get_promotion_rank(tokens[i]))
            children.remove(promoted)
            tokens[promoted].head = head
            if not is_coordinator and tokens[promoted].relation not in ("COORD", "AuxP", "AuxC"):
                tokens[promoted].relation = node.relation
            head = promoted + 1
        for child in children:
            tokens[child].head = head
    return select_tokens(tokens, [i for i in range(len(tokens)) if not removal_mask[i]])


def _get_promotion_rank(token: Token) -> int:
    if token.relation in _PROMOTION_ORDER:
        return _PROMOTION_ORDER.index(token.relation)
    return len(_PROMOTION_ORDER) + is_punctuation(token)
