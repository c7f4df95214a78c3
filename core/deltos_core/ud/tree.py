"""The state of one sentence during conversion."""

from collections.abc import Sequence

from deltos_core.document import Token
from deltos_core.text import tagset


class Tree:
    """Parallel lists, indexed by 1-based token position. Index 0 is the artificial root.

    Attributes:
        tokens: The input tokens.
        tags: Each AGDT tag, or UNKNOWN_TAG in place of a missing or malformed one.
        is_word: False for punctuation and ellipsis nodes, which end as leaves.
        functions: The AGDT relation, without suffix, of the phrase that each word heads in UD.
        phrase_heads: The UD head word of each node's AGDT subtree, or 0 if that has no word.
        markers: "AuxP" or "AuxC" if a preposition or a subordinator introduces the word's phrase.
        heads: The UD heads.
        relations: The UD relations, or "" until one is assigned.
        predicates: The words that head a clause in place of a copula or an elided verb.
        root: The position of the UD root.
    """

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = [Token(""), *tokens]
        self.tags = [
            tag if (tag := token.xpos) and len(tag) == 9 else tagset.UNKNOWN_TAG
            for token in self.tokens
        ]
        self.is_word = [
            tag[0] != "u" and token.surface != ""
            for token, tag in zip(self.tokens, self.tags, strict=True)
        ]
        self.functions = [(token.relation or "").partition("_")[0] for token in self.tokens]
        node_count = len(self.tokens)
        self.phrase_heads = [0] * node_count
        self.markers = [""] * node_count
        self.heads = [0] * node_count
        self.relations = [""] * node_count
        self.predicates: set[int] = set()
        self.root = 0

    def is_clause(self, word: int) -> bool:
        """Return whether `word` is a verb or replaces one."""
        return self.tags[word][0] == "v" or word in self.predicates
