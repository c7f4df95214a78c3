"""The `ud` writer."""

from deltos_core.document import Alternative, Confidence
from support.treebanks import make_document, make_sentence

ELLIPTICAL_ROWS = ("[0] 0 PRED ---------", "Δίων 1 SBJ", "σοφός 1 PNOM a-s---mn-", ". 1 AuxK")


def get_rows(output):
    return [line.split("\t") for line in output.splitlines() if line[:1].isdigit()]


def test_to_ud_omits_ellipsis_nodes_and_renumbers_heads():
    output = make_document([make_sentence("[0] 0 PRED"), make_sentence(*ELLIPTICAL_ROWS)]).to_ud()
    assert [(row[0], row[1], row[6], row[7]) for row in get_rows(output)] == [
        ("1", "Δίων", "2", "nsubj"),
        ("2", "σοφός", "0", "root"),
        ("3", ".", "2", "punct"),
    ]


def test_to_ud_writes_only_tag_and_lemma_probabilities():
    document = make_document([make_sentence("Δίων 0 ExD")])
    (token,) = document.tokens
    token.confidence, token.alternatives = Confidence(0.9, 0.8, 0.7), (Alternative("Δίων", 0.6),)
    assert get_rows(document.to_ud())[0][9] == "LemmaProb=0.600|TagProb=0.900|TokenRange=0:4"
    assert "HeadProb=0.800" in document.to_conllu()
