"""The UD relation of each word, from its AGDT function, its tag and its dependents."""

from deltos_core.ud.tree import Tree

_RELATIONS_BY_FUNCTION = {
    **dict.fromkeys(("OCOMP", "PNOM", "ATV", "AtvV"), "xcomp"),
    "PRED": "parataxis",
}
# For a function word that introduces no phrase. UD requires it to be a leaf.
_LEAF_RELATIONS = {"AuxP": "case", "AuxC": "mark", "COORD": "cc"}
_AUXILIARIES = {"εἰμί", "ἔχω"}  # Those that UD's validator lists for Ancient Greek.
_ADVERBIAL_POS = "adgcrl"
_NOMINAL_RELATIONS = {"nsubj", "obj", "iobj", "obl", "vocative", "nmod"}
_MOOD, _CASE = 4, 7  # Indices in a tag.


def assign_relations(tree: Tree) -> None:
    """Set the relation of each word that `structure.build_tree` left without one."""
    heads, relations, functions, tags = tree.heads, tree.relations, tree.functions, tree.tags
    subjects: dict[int, list[int]] = {}
    complements: dict[int, list[int]] = {}
    inner_nodes = set(heads)
    modified_words = set()  # Those with a dependent other than a `det`.
    words = []
    for word, head in enumerate(heads):
        if not head:
            continue
        if tags[word][0] != "l" or functions[word] != "ATR" or word in inner_nodes:
            modified_words.add(head)
        if relations[word]:
            continue
        function = functions[word]
        if function in _LEAF_RELATIONS and word not in inner_nodes:
            relations[word] = _LEAF_RELATIONS[function]
            continue
        words.append(word)
        if function == "SBJ":
            subjects.setdefault(head, []).append(word)
        elif function == "OBJ":
            complements.setdefault(head, []).append(word)
    for word in words:
        relations[word] = _get_relation(tree, word, word in subjects, word in modified_words)
    for head, siblings in subjects.items():
        if len(siblings) > 1:
            _keep_single_subject(tree, head, siblings)
    for siblings in complements.values():
        if len(siblings) > 1:
            _keep_single_object(tree, siblings)
    for word in words:
        if relations[word] == "obl" and tags[head := heads[word]][0] in "np":
            is_clause = head in subjects or head in tree.predicates
            if relations[head] in _NOMINAL_RELATIONS and not is_clause:
                relations[word] = "nmod"


def _get_relation(tree: Tree, word: int, has_subject: bool, has_modifier: bool) -> str:
    function, tag = tree.functions[word], tree.tags[word]
    pos, mood = tag[0], tag[_MOOD]
    if function == "ATR":
        return _get_attribute_relation(tag, word in tree.predicates, has_modifier)
    if function in _RELATIONS_BY_FUNCTION:
        return _RELATIONS_BY_FUNCTION[function]
    if function == "SBJ":
        return "csubj" if pos == "v" and (mood != "p" or word in tree.predicates) else "nsubj"
    marker = tree.markers[word]
    if function == "OBJ":
        if pos != "v":
            return "obl" if marker == "AuxP" else "obj"
        is_open = mood in "np" and not has_subject and word not in tree.predicates
        return "xcomp" if is_open else "ccomp"
    if pos == "i":
        return "discourse"
    if function == "ADV":
        if marker == "AuxC" or word in tree.predicates:
            return "advcl"
        if marker == "AuxP" and pos != "d":
            return "obl"
        return "advcl" if pos == "v" else "advmod" if pos in _ADVERBIAL_POS else "obl"
    if function == "ExD" and pos not in "dgcr":
        return "vocative" if tag[_CASE] in "vn" and word not in tree.predicates else "parataxis"
    if pos == "v":
        is_auxiliary = function == "AuxV" and tree.tokens[word].lemma in _AUXILIARIES
        return "aux" if is_auxiliary and not has_modifier else "parataxis"
    return "advmod" if pos in _ADVERBIAL_POS else "obl" if pos in "np" else "dep"


def _get_attribute_relation(tag: str, is_predicate: bool, has_modifier: bool) -> str:
    """As in UD Perseus, a participle is `nmod`, and so is an adjective without a modifier."""
    pos = tag[0]
    if pos == "l" and not has_modifier:
        return "det"
    if pos == "a":
        return "amod" if has_modifier else "nmod"
    if is_predicate or (pos == "v" and tag[_MOOD] != "p"):
        return "acl"
    return "nummod" if pos == "m" else "nmod"


def _keep_single_subject(tree: Tree, head: int, subjects: list[int]) -> None:
    """UD allows one subject. Keep the one nearest to `head`."""
    nearest = min(subjects, key=lambda word: abs(word - head))
    for word in subjects:
        if word != nearest:
            tree.relations[word] = "dep"


def _keep_single_object(tree: Tree, complements: list[int]) -> None:
    """UD allows one object. Prefer the last accusative, and a clause to a dative."""
    relations, tags = tree.relations, tree.tags
    objects = [word for word in complements if relations[word] == "obj"]
    direct_objects = [word for word in objects if tags[word][_CASE] != "d"]
    if not direct_objects and not any(tags[word][0] == "v" for word in complements):
        direct_objects = objects
    kept = max(direct_objects, key=lambda word: (tags[word][_CASE] == "a", word), default=0)
    for word in objects:
        if word != kept:
            relations[word] = "iobj"
