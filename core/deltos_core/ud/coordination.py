"""The members of a coordination or an apposition, among the children of its COORD or APOS node.

The AGDT marks them with the suffixes _CO and _AP, which the parser does not predict. The other
children are particles, and modifiers that the members share.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from deltos_core.ud.tree import Tree

# If several functions could be that of the members, the earlier one is.
_FUNCTION_RANKS = {
    function: rank
    for rank, function in enumerate(
        ("PRED", "PNOM", "OCOMP", "ExD", "AtvV", "ATV", "OBJ", "SBJ", "ADV", "ATR", "AuxV")
    )
}


def find_members(tree: Tree, node: int, children: list[int]) -> list[int]:
    """Return the head words of the members under `node`, in text order."""
    words = filter(None, map(tree.phrase_heads.__getitem__, children))
    return select_members(node, words, tree.functions, tree.is_clause)


def select_members(
    node: int, candidates: Iterable[int], functions: Sequence[str], is_clause: Callable[[int], bool]
) -> list[int]:
    """Return the members among `candidates`, the head words of the children of `node`."""
    groups: dict[str, list[int]] = {}
    for word in candidates:
        if functions[word] in _FUNCTION_RANKS:
            groups.setdefault(functions[word], []).append(word)
    if not groups:
        return []

    for words in groups.values():
        words.sort()

    def score_function(function: str) -> tuple[int, ...]:
        words = groups[function]
        return (
            function == "PRED",
            len(words) > 1,
            words[0] < node < words[-1],
            any(map(is_clause, words)),
            -_FUNCTION_RANKS[function],
        )

    members = groups[max(groups, key=score_function)]
    if len(members) == 1:
        return _add_opposite_member(node, members[0], chain.from_iterable(groups.values()))
    clauses = [word for word in members if is_clause(word)]
    if len(clauses) > 1 and functions[members[0]] in ("ADV", "OBJ", "SBJ"):
        return clauses  # The nominals of the same function belong to all the clauses.
    return members


def _add_opposite_member(node: int, member: int, words: Iterable[int]) -> list[int]:
    """Pair `member` with the nearest of `words` on the other side of `node`, if there is one.

    The parser may give two members different functions.
    """
    opposite_words = [word for word in words if (word < node) != (member < node)]
    if not opposite_words:
        return [member]
    return sorted([member, min(opposite_words, key=lambda word: abs(word - node))])
