"""The effective edges of AGDT trees, which pass through COORD, APOS, AuxP and AuxC.

A bridge is a node with one of these relations. It stands for the content words of its members:
the conjuncts of a coordinator, or the words that a preposition or a subordinator governs. Any other
dependent of a bridge, such as the subject of two coordinated verbs, depends on all of these words.
"""

from collections.abc import Sequence
from typing import NamedTuple

from deltos_core.ud import coordination
from deltos_services.search.features import get_function

_MEMBER_SUFFIXES = {"COORD": "_CO", "APOS": "_AP"}
_BRIDGES = {*_MEMBER_SUFFIXES, "AuxP", "AuxC"}
_PUNCTUATION = {"AuxX", "AuxG", "AuxK"}
_NON_MEMBERS = {*_PUNCTUATION, "AuxY", "AuxZ", "MWE", "MWE2"}
# GLAUx labels the apposed word itself APOS, where the AGDT labels the comma before it.
_CONTENT_UPOS = {"NOUN", "PROPN", "VERB", "ADJ", "PRON", "NUM", "DET"}


class EffectiveEdges(NamedTuple):
    heads: list[int]
    dependents: list[int]
    prepositions: dict[int, int]
    """The nearest AuxP that stands for a token, by token index."""
    subordinators: dict[int, int]
    """The nearest AuxC that stands for a token, by token index."""


def find_effective_edges(
    heads: Sequence[int], relations: Sequence[str], upos: Sequence[str]
) -> EffectiveEdges:
    """Find the effective edges of any number of trees. `heads` has token indices, or -1."""
    functions = list(map(get_function, relations))
    children: dict[int, list[int]] = {
        index: []
        for index, function in enumerate(functions)
        if function in _BRIDGES and not (function == "APOS" and upos[index] in _CONTENT_UPOS)
    }
    for index, head in enumerate(heads):
        if head in children:
            children[head].append(index)
    # Breadth-first order, which omits the bridges in a cycle.
    bridges = [index for index in children if heads[index] not in children]
    for bridge in bridges:
        bridges += filter(children.__contains__, children[bridge])

    edges = EffectiveEdges([], [], {}, {})
    markers = {"AuxP": edges.prepositions, "AuxC": edges.subordinators}
    content_words: dict[int, list[int]] = {}
    excluded: set[int] = set()

    def get_content_words(index: int) -> Sequence[int]:
        return content_words.get(index) or (index,)

    def select_conjuncts(bridge: int, candidates: list[int]) -> list[int]:
        bridge_function = functions[bridge]
        words = {child: get_content_words(child)[0] for child in candidates}
        suffix = _MEMBER_SUFFIXES[bridge_function]
        marked = [child for child in candidates if suffix in relations[words[child]]]
        # The suffix of a nested bridge's member says nothing about the nested bridge itself.
        member_functions = {
            functions[words[child]]
            for child in marked
            if words[child] == child
            or bridge_function not in (functions[child], functions[heads[words[child]]])
        }
        if member_functions:
            return [child for child in marked if functions[words[child]] in member_functions]
        children_by_word = {words[child]: child for child in marked or candidates}
        member_words = coordination.select_members(
            bridge, children_by_word, functions, lambda word: upos[word] == "VERB"
        )
        # In οἱ δὲ ἦλθον, δέ may coordinate one predicate. Its subject is then no second member.
        predicates = [word for word in member_words if functions[word] == "PRED"]
        members = [children_by_word[word] for word in predicates or member_words]
        return members if marked or len(members) > 1 or bridge_function == "COORD" else []

    for bridge in reversed(bridges):
        members = [child for child in children[bridge] if functions[child] not in _NON_MEMBERS]
        if members and functions[bridge] in _MEMBER_SUFFIXES:
            members = select_conjuncts(bridge, members)
        if members:
            content_words[bridge] = [word for m in members for word in get_content_words(m)]
            excluded.update(members)
            excluded.update(child for child in children[bridge] if functions[child] in _PUNCTUATION)
            if (marker := markers.get(functions[bridge])) is not None:
                for word in content_words[bridge]:
                    marker.setdefault(word, bridge)

    for index, head in enumerate(heads):
        if head < 0 or index in excluded:
            continue
        if head in content_words or index in content_words:
            dependents = get_content_words(index)
            for effective_head in get_content_words(head):
                edges.heads.extend([effective_head] * len(dependents))
                edges.dependents.extend(dependents)
        else:
            edges.heads.append(head)
            edges.dependents.append(index)
    return edges
