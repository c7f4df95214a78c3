"""Repairs and rearrangements of dependency trees. A head of None is unknown."""

from deltos_core.document import Token
from deltos_core.text import tagset


def select_tokens(tokens: list[Token], order: list[int]) -> list[Token]:
    """Return the tokens at the indices in `order`, with their heads renumbered in place."""
    positions: dict[int | None, int] = {old + 1: new for new, old in enumerate(order, 1)}
    positions[0] = 0
    for index in order:
        tokens[index].head = positions.get(tokens[index].head)
    return [tokens[index] for index in order]


def break_cycles(tokens: list[Token]) -> None:
    """Unset one head in each cycle."""
    visited = [0] * (len(tokens) + 1)
    for start in range(1, len(tokens) + 1):
        position: int | None = start
        while position and not visited[position]:
            visited[position] = start
            position = tokens[position - 1].head
        if position and visited[position] == start:
            tokens[position - 1].head = None


def enforce_single_root(tokens: list[Token]) -> None:
    """Attach all other roots, including punctuation with head 0, to the main root."""
    roots = [i for i, token in enumerate(tokens) if token.head == 0]
    words = [i for i in roots if tokens[i].relation not in ("AuxX", "AuxG", "AuxK")]
    candidates = [i for i in words if tokens[i].relation in ("PRED", "COORD")] or words or roots
    for index in roots:
        if index != candidates[0]:
            tokens[index].head = candidates[0] + 1


def convert_glaux_links(tokens: list[Token]) -> None:
    """Rewrite the relations CO and MWE, which attach to a sibling, to the AGDT's conventions.

    In a list without a conjunction, the last comma is the coordinator.
    """
    indices_by_head: dict[int | None, list[int]] = {}
    for index, token in enumerate(tokens):
        if token.relation in ("CO", "MWE"):
            indices_by_head.setdefault(token.head, []).append(index)
    for head, indices in indices_by_head.items():
        first = tokens[head - 1] if head else Token("")
        conjuncts = [i for i in indices if tokens[i].relation == "CO"]
        comma = _find_last_comma(tokens, head, conjuncts[-1]) if head and conjuncts else None
        if comma is not None:
            tokens[comma].head, tokens[comma].relation = first.head, "COORD"
            first.head = comma + 1
        for index in indices:
            tokens[index].head = first.head
            tokens[index].relation = first.relation if first.relation in tagset.RELATIONS else None


def _find_last_comma(tokens: list[Token], first: int, last: int) -> int | None:
    """Return the index of the unattached comma that precedes the subtree of the conjunct `last`."""
    start = next(i for i in range(last + 1) if _is_descendant(tokens, i + 1, last + 1))
    comma = tokens[start - 1]
    return start - 1 if start > first and comma.form == "," and comma.head == 0 else None


def _is_descendant(tokens: list[Token], position: int | None, ancestor: int) -> bool:
    while position and position != ancestor:
        position = tokens[position - 1].head
    return position == ancestor
