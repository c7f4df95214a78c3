import random
from dataclasses import replace

import pytest
import udapi
from udapi.block.eval.conll18 import Conll18

from deltos_core.document import Document, Sentence
from deltos_core.errors import InputError
from deltos_core.tokenizer import tokenize
from deltos_training.evaluation import conll_metrics, treebank
from support.texts import ANABASIS
from support.treebanks import make_sentence

FEATURES = ("Person", "Number", "Tense", "Mood", "Voice", "Gender", "Case", "Degree")


def test_score_sentences_matches_udapi_conll18_scorer(local_client):
    gold = local_client.annotate(ANABASIS)
    rng = random.Random(0)

    def perturb_token(token, root):
        changes = {
            "lemma": "ὁ",
            "xpos": rng.choice(["i" + token.xpos[1:], token.xpos[:7] + "v-", "i--------"]),
            "relation": "ExD",
            "head": token.head and root,
        }
        return replace(token, **{k: v for k, v in changes.items() if rng.random() < 0.3})

    system = [
        Sentence([perturb_token(t, [t.head for t in s].index(0) + 1) for t in s])
        for s in gold.sentences
    ]
    udapi_gold, udapi_system = udapi.Document(), udapi.Document()
    udapi_gold.from_conllu_string(gold.to_conllu())
    udapi_system.from_conllu_string(Document(gold.text, system).to_conllu())
    # Celano (2024) passes the tag's first letter to the scorer as UPOS, and the others as features.
    for node in (*udapi_gold.nodes, *udapi_system.nodes):
        node.upos, node.feats = node.xpos[0], dict(zip(FEATURES, node.xpos[1:], strict=True))
    scorer = Conll18(gold_zone="gold", print_results=False)
    for gold_bundle, system_bundle in zip(udapi_gold.bundles, udapi_system.bundles, strict=True):
        gold_bundle.trees[0].zone = "gold"
        system_bundle.trees[0].zone = "system"
        gold_bundle.add_tree(system_bundle.trees[0])
        scorer.process_tree(gold_bundle.get_tree("system"))
    counts, scores = scorer.total_count, conll_metrics.score_sentences(gold.sentences, system)
    assert len(conll_metrics.METRICS) == 7
    for metric in conll_metrics.METRICS:
        correct_count = counts[{"POS": "UPOS", "Feats": "UFeats"}.get(metric, metric)]
        assert 20 < scores[metric] < 95
        assert scores[metric] == round(200 * correct_count / (counts["gold"] + counts["pred"]), 2)


def test_score_sentences_penalizes_tokenization_mismatch():
    gold = [make_sentence("οὐ 3 AuxZ", "δὲ 3 AuxY", "λέγει 0 PRED", ". 3 AuxK")]
    system = [make_sentence("οὐδὲ 2 AuxZ", "λέγει 0 PRED"), make_sentence(". 0 AuxK")]
    scores = conll_metrics.score_sentences(gold, system)
    assert (scores["Words"], scores["LAS"], scores["Sentences"]) == (57.14, 28.57, 0)
    with pytest.raises(InputError, match="same text"):
        conll_metrics.score_sentences(
            gold, [make_sentence("οὐδὲ 2 AuxZ", "φέρει 0 PRED", ". 2 AuxK")]
        )


def test_make_evaluation_input_strips_annotation():
    gold = [make_sentence("κ 2 AuxY", "ἀγὼ 4 SBJ", ". 4 AuxK", "[0] 0 PRED", sent_id="gorman/1")]
    assert treebank.make_evaluation_input(gold, "raw")[1].strip() == "κἀγὼ."
    (sentence,) = treebank.make_evaluation_input(gold, "capitals")[1].sentences
    assert [t.form for t in sentence] == ["Κ", "ΑΓΩ", ".", "[0]"]
    assert not sentence.metadata
    assert not any(t.lemma or t.xpos or t.relation or t.head for t in sentence)


def test_restore_surface_forms_aligns_contextual_forms():
    gold = [make_sentence("ἔτη 0 PRED", "ξεʼ 1 ATR", "τό 1 ATR", ", 1 AuxX", "τε 1 AuxY")]
    system = tokenize("ἔτη ξεʼ τό,τε").sentences
    treebank.restore_surface_forms(system)
    assert conll_metrics.score_sentences(gold, system)["Sentences"] == 100
