"""Augmentation, loading and distillation targets of the parser's training batches."""

import numpy as np
import pytest
import torch

from deltos_core import model_registry
from deltos_core.document import Sentence, Token
from deltos_core.text import tagset
from deltos_training.data.corpus import Corpus
from deltos_training.data.prepared import PreparedDataset
from deltos_training.data.sources import Source
from deltos_training.tasks.parser import packaging
from deltos_training.tasks.parser.augmentation import SentenceAugmenter
from deltos_training.tasks.parser.batches import LexicalCollator
from deltos_training.tasks.parser.distillation import DistillationTask
from deltos_training.tasks.parser.task import ParserTask
from deltos_training.trainer import data_loader
from support.treebanks import make_clauses

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def task_arguments(data_directory):
    """The positional arguments of ParserTask, with a bundled network."""
    data = PreparedDataset.load(data_directory / "prepared")
    bundled_parser, _ = packaging.load_parser(model_registry.resolve_model_path("parser", "fast"))
    collator = LexicalCollator(data.corpus, bundled_parser.lexicon, leave_one_out=False)
    return bundled_parser.network, data.corpus, collator, data.dev


def test_augment_tokens_returns_sampled_length():
    stop = Token(".", ".", xpos=tagset.PUNCTUATION_TAG, head=0, relation="AuxK")
    ellipsis_node = Token("[0]", "", xpos=tagset.ELLIPSIS_TAG, head=1, relation="OBJ")
    sentences = [Sentence([*next(make_clauses()).tokens, ellipsis_node]), Sentence([stop])]
    augmenter = SentenceAugmenter(Corpus.from_sentences((Source.TREEBANK, s) for s in sentences))
    rng, indices = np.random.default_rng(0), np.arange(400) % 2
    omissions, lengths = augmenter.sample_omissions(indices, rng)
    augmented = [
        augmenter.augment_tokens(*pair, rng) for pair in zip(indices, omissions, strict=True)
    ]
    assert list(map(len, augmented)) == lengths
    assert (set(lengths[::2]), set(lengths[1::2])) == ({5, 6, 7}, {1})
    assert any(tokens[1].form.isupper() for tokens in augmented[::2])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_iter_losses_is_independent_of_worker_count(task_arguments, monkeypatch):
    def compute_losses(worker_count):
        monkeypatch.setattr(data_loader, "get_worker_count", lambda _: worker_count)
        task = ParserTask(*task_arguments, step_tokens=300, checkpoint_tokens=6000)
        torch.manual_seed(0)
        return [
            (loss.item(), size)
            for seed in (0, 1)
            for loss, size in task.iter_losses(np.random.default_rng(seed), 0, CPU)
        ]

    assert len(expected := compute_losses(0)) > 4
    assert compute_losses(2) == expected


def test_add_teacher_targets_overrides_automatic_trees_but_not_gold_trees(task_arguments):
    teacher, _, collator, _ = task_arguments
    correct, incorrect = next(make_clauses()).tokens, next(make_clauses()).tokens
    incorrect[4].head, incorrect[4].relation = 2, "ATR"
    sources = [Source.TREEBANK, Source.CORPUS, Source.CORPUS]
    batch = collator([incorrect, incorrect, correct[:3]], sources, None)
    distilled = DistillationTask(teacher, *task_arguments).add_teacher_targets(batch)
    assert (distilled.head[:2, 4].argmax(1) + 1).tolist() == [2, correct[4].head]
    assert tagset.RELATIONS[distilled.relation[1, 4].argmax()] == "OBJ"
    assert distilled.inputs[-1].tolist() == [Source.TREEBANK] * 3
    assert distilled.tag[2].sum(1).tolist() == pytest.approx([1, 1, 1, 0, 0, 0], abs=1e-5)
