import pytest

from deltos_services.search.effective_edges import find_effective_edges


def find_edges(tree, upos="X"):
    """`tree` has NAME:HEAD:RELATION for each token. An edge is returned as HEAD>DEPENDENT."""
    names, heads, relations = zip(*(token.split(":") for token in tree.split()), strict=True)
    head_indices = [names.index(head) if head else -1 for head in heads]
    edges = find_effective_edges(head_indices, relations, [upos] * len(names))
    pairs = zip(edges.heads, edges.dependents, strict=True)
    return sorted(f"{names[head]}>{names[dependent]}" for head, dependent in pairs)


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("v::PRED p:v:AuxP n:p:ADV z:p:AuxZ", "n>z v>n"),
        ("v::PRED c:v:AuxC w:c:ADV x:c:AuxX", "v>w"),
        ("v::PRED p:v:AuxP a:k:ADV k:p:COORD b:k:ADV", "v>a v>b"),
        ("v::PRED p:k:AuxP a:p:ADV k:v:COORD b:k:ADV", "v>a v>b"),
        ("v::PRED a:x:OBJ x:v:APOS b:x:OBJ", "v>a v>b"),
        ("s:k:SBJ v:k:PRED k::COORD w:k:PRED", "v>s w>s"),
        ("a:k:ADV b:k:ADV k::COORD v:k:PRED", "v>a v>b"),
        ("v::PRED t:k:ATR u:k:ATR a:k:SBJ k:v:COORD b:k:SBJ", "a>t a>u b>t b>u v>a v>b"),
        ("v::PRED a:k:ADV_CO k:v:COORD b:k:ADV_CO c:k:ADV", "a>c b>c v>a v>b"),
        (
            "a:j:SBJ_CO j:k:COORD b:j:SBJ_CO v:k:PRED_CO k::COORD w:k:PRED_CO",
            "v>a v>b w>a w>b",
        ),
        ("v::PRED p:v:AuxP", "v>p"),
        ("a:b:COORD b:a:COORD c:a:OBJ", "a>b a>c b>a"),
    ],
)
def test_find_effective_edges_passes_through_bridges(tree, expected):
    assert find_edges(tree) == expected.split()


def test_find_effective_edges_keeps_noun_labelled_apos():
    assert find_edges("n::SBJ a:n:APOS t:a:ATR u:a:ATR", "NOUN") == ["a>t", "a>u", "n>a"]


def test_find_effective_edges_handles_deep_chain():
    depth = 5000
    relations = ["PRED", *["AuxP"] * depth, "ADV"]
    edges = find_effective_edges(range(-1, depth + 1), relations, ["X"] * len(relations))
    assert edges == ([0], [depth + 1], {depth + 1: depth}, {})
