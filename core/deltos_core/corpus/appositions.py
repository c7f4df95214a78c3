"""Conversion of GLAUx's appositions to the AGDT's.

GLAUx attaches an appositive to its anchor, with the relation APOS. In the AGDT both have the
anchor's function, and depend on a node with the relation APOS: the comma between them, or else an
ellipsis node.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from deltos_core.document import Token
from deltos_core.text import tagset

_BRIDGE_RELATIONS = ("COORD", "APOS", "AuxP", "AuxC")


def convert_glaux_appositions(tokens: list[Token], labels: Sequence[str]) -> None:
    """Rewrite the appositions of an acyclic tree in place. Any new nodes are appended.

    Args:
        tokens: The tokens with standardized relations.
        labels: Each token's original relation, with its suffixes _CO and _AP.
    """
    appositives_by_phrase = _find_appositives(tokens, labels)
    phrases_by_anchor = defaultdict[int, list[int]](list)
    for phrase in appositives_by_phrase:
        anchor = tokens[phrase - 1].head
        while anchor in appositives_by_phrase:  # A chain of appositives is one apposition.
            anchor = tokens[anchor - 1].head
        if anchor:
            phrases_by_anchor[anchor].append(phrase)
    # An outer apposition determines the function of an anchor inside it.
    for anchor in sorted(phrases_by_anchor, key=lambda a: len(list(_iter_ancestors(tokens, a)))):
        phrases = phrases_by_anchor[anchor]
        function = _find_function(tokens, labels, anchor, appositives_by_phrase)
        node_index = _find_comma_index(tokens, *sorted((anchor, phrases[0])))
        if node_index is None:
            node_index = len(tokens)
            tokens.append(Token("", xpos=tagset.ELLIPSIS_TAG, citation=tokens[anchor - 1].citation))
        tokens[node_index].head, tokens[node_index].relation = tokens[anchor - 1].head, "APOS"
        for position in (anchor, *phrases):
            tokens[position - 1].head = node_index + 1
        for phrase in phrases:
            for appositive in appositives_by_phrase[phrase]:
                appositive.relation = function


def _find_appositives(tokens: list[Token], labels: Sequence[str]) -> dict[int, list[Token]]:
    """Map the position of each phrase in apposition to its appositives.

    The phrase's root is the appositive, or a coordinator, preposition or conjunction above it.
    """
    agdt_nodes = {token.head for token, label in zip(tokens, labels, strict=True) if "_AP" in label}
    appositives = defaultdict[int, list[Token]](list)
    for position, token in enumerate(tokens, 1):
        if (
            token.relation != "APOS"
            or position in agdt_nodes
            or token.xpos == tagset.PUNCTUATION_TAG
        ):
            continue
        phrase, is_conjunct = position, labels[position - 1] != "APOS"
        for ancestor in _iter_ancestors(tokens, position):
            relation = tokens[ancestor - 1].relation
            # Without _CO, a coordinator's dependent is in apposition to the whole coordination.
            is_own_coordinator = relation == "COORD" and (
                is_conjunct or not labels[ancestor - 1].startswith("COORD")
            )
            if not (is_own_coordinator or relation in ("AuxP", "AuxC")):
                break
            phrase = ancestor
        appositives[phrase].append(token)
    return dict(appositives)


def _find_comma_index(tokens: list[Token], first: int, second: int) -> int | None:
    """Return the index of the comma that begins or precedes the subtree at position `second`."""
    start = next(
        position
        for position in range(first + 1, second + 1)
        if position == second or second in _iter_ancestors(tokens, position)
    )
    heads = {token.head for token in tokens}
    for position in (start, start - 1):
        token = tokens[position - 1]
        if token.form == "," and token.relation == "AuxX" and position not in heads:
            return position - 1
    return None


def _iter_ancestors(tokens: list[Token], position: int) -> Iterator[int]:
    while head := tokens[position - 1].head:
        yield (position := head)


def _find_function(
    tokens: list[Token], labels: Sequence[str], position: int, excluded: Container[int]
) -> str | None:
    """Return the relation of the token at `position`, or of the word that it only introduces."""
    while (relation := tokens[position - 1].relation) in _BRIDGE_RELATIONS:
        children = [
            child
            for child, token in enumerate(tokens[: len(labels)], 1)
            if token.head == position
            and child not in excluded
            and token.relation
            and (token.relation in _BRIDGE_RELATIONS or not token.relation.startswith("Aux"))
        ]
        if not children:
            return None
        position = max(children, key=lambda child: "_" in labels[child - 1])
    return relation
