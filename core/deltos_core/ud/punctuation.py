"""The heads of punctuation, which UD attaches projectively to a neighbouring phrase.

See https://universaldependencies.org/u/dep/punct.html.
"""

from collections.abc import Iterable
from itertools import chain

from deltos_core.ud.tree import Tree

_OPENING_MARKS = frozenset("([{⟨⟦«‹“‘„")
_CLOSING_MARKS = frozenset(")]}⟩⟧»›”’")
_MAX_HEAD_DISTANCE = 100  # In words. It keeps the time linear in a very long sentence.


def attach_punctuation(tree: Tree) -> None:
    """Attach the nodes that are not words. An ellipsis node becomes a `dep` of the root."""
    heads, tokens, root = tree.heads, tree.tokens, tree.root
    words: list[int] = []
    runs: dict[int, list[int]] = {}  # Consecutive marks, by the number of words before them.
    for node in range(1, len(heads)):
        if tree.is_word[node] or node == root:
            words.append(node)
        elif tokens[node].surface:
            heads[node], tree.relations[node] = root, "punct"
            runs.setdefault(len(words), []).append(node)
        else:
            heads[node], tree.relations[node] = root, "dep"
    partners = _pair_marks(tree, chain.from_iterable(runs.values()))
    runs.pop(0, None)  # The marks at either end of the sentence stay on the root.
    runs.pop(len(words), None)
    if not runs:
        return
    first_dependents, last_dependents = list(range(len(heads))), list(range(len(heads)))
    for word in words:
        head = heads[word]
        if word > head:
            last_dependents[head] = word
        elif word < first_dependents[head]:
            first_dependents[head] = word
    for word_count, marks in runs.items():
        preceding = words[max(word_count - _MAX_HEAD_DISTANCE, 0) : word_count][::-1]
        following = words[word_count : word_count + _MAX_HEAD_DISTANCE]
        left = _find_candidates(heads, last_dependents, preceding, -1)
        right = _find_candidates(heads, first_dependents, following, 1)
        # A mark belongs to the subordinate one of the two phrases: to the right one if an arc
        # leads to it from the left.
        first_mark = marks[0]
        is_right_subordinate = last_dependents[left[-1]] > first_mark or (
            0 < heads[right[-1]] < first_mark and heads[left[-1]] < first_mark
        )
        # A bracket or a quote belongs to the phrase that it encloses.
        if partner_positions := [partners[mark] for mark in marks if mark in partners]:
            start, end = min(partner_positions), max(partner_positions)
            left = [word for word in left if word > start] or left
            right = [word for word in right if word < end] or right
        candidates = right if is_right_subordinate else left
        agdt_head = tokens[first_mark].head
        if agdt_head and agdt_head in candidates and not partner_positions:
            del candidates[candidates.index(agdt_head) + 1 :]
        _attach_marks(tree, marks, left[-1], right[-1], is_right_subordinate)


def _pair_marks(tree: Tree, marks: Iterable[int]) -> dict[int, int]:
    """Map each opening mark to its closing mark, and the reverse."""
    partners, opening_marks = {}, []
    for mark in marks:
        if (form := tree.tokens[mark].form) in _OPENING_MARKS:
            opening_marks.append(mark)
        elif form in _CLOSING_MARKS and opening_marks:
            partners[mark] = opening_mark = opening_marks.pop()
            partners[opening_mark] = mark
    return partners


def _attach_marks(
    tree: Tree, marks: list[int], left_head: int, right_head: int, prefers_right: bool
) -> None:
    """Attach consecutive `marks`: closing ones to the left, and opening ones to the right.

    The marks that they enclose get the same head, so that no arcs cross. The others get
    `right_head` if `prefers_right`, and else `left_head`.
    """
    head = right_head if prefers_right else left_head
    forms = [tree.tokens[mark].form for mark in marks]
    closed_count = max((n for n, form in enumerate(forms, 1) if form in _CLOSING_MARKS), default=0)
    for index, mark in enumerate(marks):
        if index >= closed_count and forms[index] in _OPENING_MARKS:
            head = right_head
        tree.heads[mark] = left_head if index < closed_count else head


def _find_candidates(
    heads: list[int], inner_dependents: list[int], words: list[int], direction: int
) -> list[int]:
    """Return the words that can be the head of a mark without a crossing arc, lowest first.

    Args:
        heads: The head of each word.
        inner_dependents: Each word's furthest dependent in the direction of the mark, or the word.
        words: The words on one side of the mark, nearest first.
        direction: -1 if `words` precede the mark, and 1 if they follow it.
    """
    candidates = []
    nearest = furthest_head = words[0] * direction
    for word in words:
        if word * direction >= furthest_head:  # It dominates all the words up to the mark.
            candidates.append(word)
        head = heads[word] * direction
        if not head or head < nearest or inner_dependents[word] * direction < nearest:
            break
        furthest_head = max(furthest_head, head)
    return candidates
