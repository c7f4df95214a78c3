"""Maximum spanning tree decoding with a single root (Chu and Liu 1965, Edmonds 1967).

`scores[dependent, head]` scores an arc, and a word that heads itself is the root.
"""

import numpy as np
from numpy.typing import NDArray

from deltos_services.inference.lexicon import Indices

Scores = NDArray[np.floating]


def decode_heads(scores: Scores, lengths: NDArray[np.integer]) -> Indices:
    """Decode the highest-scoring tree of each sentence in a padded batch.

    For most sentences the greedy heads already form a tree, which is checked in one vectorized
    pass.

    Args:
        scores: Arc scores. [B, T, T]
        lengths: Sentence lengths. [B]

    Returns:
        The index of each word's head. [B, T]
    """
    heads: Indices = scores.argmax(2)
    batch_size, size = heads.shape
    position = np.arange(size)
    mask = position < lengths[:, None]
    is_root = (heads == position) & mask
    ancestors = (heads + np.arange(batch_size)[:, None] * size).ravel()
    for _ in range(size.bit_length()):
        ancestors = ancestors[ancestors]
    reaches_root = is_root.ravel()[ancestors].reshape(batch_size, size) | ~mask
    for index in np.flatnonzero((is_root.sum(1) != 1) | ~reaches_root.all(1)):
        length = lengths[index]
        heads[index, :length] = find_best_tree(scores[index, :length, :length])
    return heads


def find_best_tree(scores: Scores) -> Indices:
    """Return the heads of one sentence's highest-scoring tree. [n, n] -> [n]"""
    size = len(scores)
    arcs = np.empty((size, size + 1))
    arcs[:, :size], arcs[:, size] = scores, scores.diagonal()
    np.fill_diagonal(arcs, -np.inf)
    heads = _find_max_arborescence(arcs)
    if heads.count(size) > 1:
        # With a root penalty above the score range of all trees, the best tree has one root.
        arcs[:, size] -= size * (np.ptp(scores) + 1)
        heads = _find_max_arborescence(arcs)
    root = heads.index(size)
    heads[root] = root
    return np.array(heads)


def _find_max_arborescence(arcs: NDArray[np.float64]) -> list[int]:
    """Run Tarjan's (1977) quadratic algorithm for dense graphs. The last column is the root.

    A cycle is contracted to a new node, whose row holds the gain of entering it from each word.
    """
    size = len(arcs)
    rows = [*arcs, arcs[0]]  # The root's row is never read.
    heads: list[int] = [*arcs.argmax(1).tolist(), size]
    outermost_node = list(range(size + 1))  # By word index. The root's index is `size`.
    members = [[word] for word in range(size + 1)]
    entry_nodes: dict[int, Indices] = {}  # For each cycle, the node that each head would enter.
    attached = {size}
    for word in range(size):
        path: list[int] = []
        node = outermost_node[word]
        while node not in attached:
            if node not in path:
                path.append(node)
                node = outermost_node[heads[node]]
                continue
            start = path.index(node)
            cycle, path = path[start:], path[:start]
            gains = np.array(
                [rows[cycle_node] - rows[cycle_node][heads[cycle_node]] for cycle_node in cycle]
            )
            cycle_words = [member for cycle_node in cycle for member in members[cycle_node]]
            row = gains.max(0)
            row[cycle_words] = -np.inf
            node = len(rows)
            for member in cycle_words:
                outermost_node[member] = node
            rows.append(row)
            heads.append(int(row.argmax()))
            members.append(cycle_words)
            entry_nodes[node] = np.array(cycle)[gains.argmax(0)]
        attached.update(path)
    for node, entry in reversed(entry_nodes.items()):
        heads[entry[heads[node]]] = heads[node]
    return heads[:size]
