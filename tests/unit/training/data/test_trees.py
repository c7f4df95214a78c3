from deltos_training.data import trees
from support.treebanks import format_tokens, make_sentence


def test_remove_nodes_promotes_dependent_of_ellipsis_node():
    tokens = make_sentence("βίος 4 SBJ", "βραχύς 4 PNOM", ". 4 AuxK", "[0] 0 PRED").tokens
    assert format_tokens(trees.remove_nodes(tokens, [t.is_ellipsis for t in tokens])) == [
        "βίος 2 SBJ",
        "βραχύς 0 PRED",
        ". 2 AuxK",
    ]
    assert tokens[0].head == 4
