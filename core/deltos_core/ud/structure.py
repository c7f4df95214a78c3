"""The UD heads of words: content words replace the AGDT's function words as heads.

The AGDT tree is reduced bottom-up. Each rule receives a node and the head words of its children's
phrases, attaches all but one of these words, and returns that one as the head of the node's phrase.
"""

from collections.abc import Iterable, Sequence

from deltos_core.document import Token
from deltos_core.ud import coordination
from deltos_core.ud.tree import Tree

_COPULA = "εἰμί"
_MARKER_RELATIONS = {"AuxP": "case", "AuxC": "mark"}
# The functions of content words, in the order in which they are promoted to replace their head.
_PROMOTION_RANKS = {
    function: rank
    for rank, function in enumerate(
        ("PRED", "PNOM", "AuxV", "SBJ", "OBJ", "OCOMP", "ADV", "AtvV", "ATV", "ATR", "ExD")
    )
}
_ORPHAN_FUNCTIONS = {"SBJ", "OBJ", "OCOMP", "ADV"}


def build_tree(tokens: Sequence[Token]) -> Tree:
    """Set the head of each word, and the relations that only the AGDT's structure determines."""
    tree = Tree(tokens)
    children, order = _sort_nodes(tree.tokens)
    functions, phrase_heads, is_word = tree.functions, tree.phrase_heads, tree.is_word
    for node in reversed(order):
        if not (words := children[node] and [w for c in children[node] if (w := phrase_heads[c])]):
            phrase_heads[node] = node if is_word[node] else 0
            continue
        function = functions[node]
        if function in ("COORD", "APOS"):
            head = _reduce_coordination(tree, node, words, children[node])
        elif not is_word[node]:
            head = _reduce_ellipsis(tree, node, words)
        elif function in _MARKER_RELATIONS:
            head = _reduce_marker(tree, node, words)
        elif tree.tokens[node].lemma == _COPULA:
            head = _reduce_copula(tree, node, words)
        else:
            head = node
        phrase_heads[node] = head
        _attach_words(tree, words, head)
    if words := [word for child in children[0] if (word := phrase_heads[child])]:
        tree.root = _select_promoted_word(tree, words)
        _attach_words(tree, words, tree.root)
    else:
        tree.root = next((node for node, token in enumerate(tokens, 1) if token.surface), 1)
    tree.relations[tree.root] = "root"
    return tree


def _sort_nodes(tokens: list[Token]) -> tuple[list[list[int]], list[int]]:
    """Return each node's children, and the nodes in an order that has heads before dependents.

    A node with an invalid head, or in or under a cycle, becomes a child of the root.
    """
    node_count = len(tokens)
    heads = [head if (head := token.head) and 0 < head < node_count else 0 for token in tokens]
    children, order = _traverse_tree(heads)
    if len(order) == node_count - 1:
        return children, order
    reached = set(order)
    return _traverse_tree([head if node in reached else 0 for node, head in enumerate(heads)])


def _traverse_tree(heads: list[int]) -> tuple[list[list[int]], list[int]]:
    children: list[list[int]] = [[] for _ in heads]
    for node in range(1, len(heads)):
        children[heads[node]].append(node)
    order = children[0].copy()
    for node in order:  # The list is also the queue of this breadth-first search.
        order += children[node]
    return children, order


def _attach_words(tree: Tree, words: Iterable[int], head: int) -> None:
    """Attach each of `words` to `head`, unless it is `head` or is attached already."""
    heads = tree.heads
    for word in words:
        if word != head and not heads[word]:
            heads[word] = head


def _select_promoted_word(tree: Tree, words: list[int]) -> int:
    if len(words) == 1:
        return words[0]
    functions, last_rank = tree.functions, len(_PROMOTION_RANKS)
    return min(words, key=lambda word: _PROMOTION_RANKS.get(functions[word], last_rank))


def _reduce_marker(tree: Tree, node: int, words: list[int]) -> int:
    """Make a preposition or a subordinator a dependent of the phrase that it introduces."""
    function = tree.functions[node]
    candidates = words
    if len(words) > 1 or tree.functions[words[0]] not in _PROMOTION_RANKS:
        phrases = [word for word in words if tree.functions[word] in _PROMOTION_RANKS]
        clauses = [word for word in phrases or words if tree.is_clause(word)]
        candidates = (function == "AuxC" and clauses) or phrases
        if not candidates:
            return node
    head = next((word for word in candidates if word > node), candidates[-1])
    tree.heads[node], tree.relations[node] = head, _MARKER_RELATIONS[function]
    tree.markers[head] = function
    return head


def _reduce_copula(tree: Tree, node: int, words: list[int]) -> int:
    """Make εἰμί a dependent of its nominal predicate, if it has one."""
    head = next((word for word in words if tree.functions[word] == "PNOM"), node)
    if head != node:
        tree.heads[node], tree.relations[node] = head, "cop"
        tree.functions[head] = tree.functions[node]
        tree.predicates.add(head)
    return head


def _reduce_ellipsis(tree: Tree, node: int, words: list[int]) -> int:
    """Promote a dependent of an ellipsis node, or of a punctuation mark that has dependents."""
    functions = tree.functions
    head = _select_promoted_word(tree, words)
    if functions[node] in _PROMOTION_RANKS:
        if functions[head] == "PNOM":
            tree.predicates.add(head)
        elif functions[head] in _ORPHAN_FUNCTIONS:
            tree.predicates.add(head)
            for word in words:
                if word != head and functions[word] in _ORPHAN_FUNCTIONS:
                    tree.relations[word] = "orphan"
        functions[head] = functions[node]
    return head


def _reduce_coordination(tree: Tree, node: int, words: list[int], children: list[int]) -> int:
    """Attach the members of a coordination or an apposition, and its conjunction, to the first."""
    is_apposition = tree.functions[node] == "APOS"
    members = coordination.find_members(tree, node, children)
    if not members:
        return node if tree.is_word[node] else words[0]
    head, *others = members
    for member in others:
        tree.heads[member], tree.relations[member] = head, "appos" if is_apposition else "conj"
    if tree.is_word[node]:
        tree.heads[node], tree.relations[node] = head, "cc"
    return head
