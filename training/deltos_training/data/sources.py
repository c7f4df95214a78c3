"""Readers of the training sentences in a data directory, whose layout is in docs/training.md."""

import io
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import chain
from pathlib import Path

from deltos_core.corpus.conventions import standardize_sentence
from deltos_core.document import Sentence
from deltos_core.errors import InputError
from deltos_core.formats import agdt, conllu
from deltos_core.formats.file_input import open_source
from deltos_training.data import holdout

TREEBANKS = ("agdt-2.1", "agdt-1.6-homer", "gorman", "pedalion")
DEV_PATH = Path("eval/treebank-dev.conllu")
TEST_PATH = Path("eval/treebank-test.conllu")
_REGULARIZED_LAYER = agdt.Layer("form_reg", "lemma_reg", "postag_reg", "head_reg", "relation_reg")
_ORIGINAL_LAYER = agdt.Layer("orig_form", "lemma_orig", "postag_orig", "head_orig", "relation_orig")


class Source(IntEnum):
    """A sentence's annotation conventions. It is a network input, fixed to TREEBANK at inference."""

    TREEBANK = 0
    PAPYGREEK = 1
    CORPUS = 2


def read_sentences(path: Path, layer: agdt.Layer = agdt.STANDARD_LAYER) -> list[Sentence]:
    """Read the sentences of a CoNLL-U or AGDT file, without standardizing them."""
    return list(_iter_sentences(path, layer))


def _iter_sentences(path: Path, layer: agdt.Layer = agdt.STANDARD_LAYER) -> Iterator[Sentence]:
    with open_source(path) as file:
        if path.suffix.lower() == ".xml":
            yield from agdt.read_sentences(file, layer)
        else:
            with io.TextIOWrapper(file, "utf-8-sig") as lines:
                yield from conllu.read_sentences(lines)


def read_treebank(path: Path) -> list[Sentence]:
    """Read the sentences of a treebank file, and raise InputError if it has none."""
    if not (sentences := read_sentences(path)):
        raise InputError(f"{path} has no sentences: provide a treebank in CoNLL-U or AGDT XML")
    return sentences


def iter_training_sentences(data_directory: Path) -> Iterator[tuple[Source, Sentence]]:
    """Yield the deduplicated, standardized sentences that are not held out."""
    files = [
        path
        for name in TREEBANKS
        for path in sorted((data_directory / "treebanks" / name).glob("*.xml"))
        if path.name != "TAGSETS.xml"
    ]
    if not files:
        raise InputError(
            f"{data_directory} has no treebanks: use the directory layout in docs/training.md"
        )
    dev_and_test = read_sentences(data_directory / DEV_PATH) + read_sentences(
        data_directory / TEST_PATH
    )
    perseus = {
        p.stem: read_sentences(p)
        for p in (data_directory / "treebanks/ud-perseus").glob("*.conllu")
    }
    # Athenaeus is UD Perseus' test set, and stays an unseen author.
    athenaeus_sentences = [
        s for path in files if _is_athenaeus(path.name) for s in read_sentences(path)
    ]
    athenaeus_holdout = holdout.Holdout(
        athenaeus_sentences + perseus.get("grc_perseus-ud-test", [])
    )
    evaluation_holdout = holdout.Holdout(dev_and_test)
    full_holdout = holdout.Holdout(chain(dev_and_test, athenaeus_sentences, *perseus.values()))
    seen_keys: set[str] = set()

    def iter_unique(
        source: Source, sentences: Iterable[Sentence]
    ) -> Iterator[tuple[Source, Sentence]]:
        for sentence in sentences:
            if (key := holdout.get_sentence_key(sentence)) and key not in seen_keys:
                seen_keys.add(key)
                yield source, sentence

    for path in files:
        if not _is_athenaeus(path.name):
            sentences = (
                standardized
                for s in read_sentences(path)
                if not _is_athenaeus(s.metadata.get("document_id", ""))
                and not evaluation_holdout.contains_sentence(s)
                if not evaluation_holdout.contains_sentence(standardized := standardize_sentence(s))
                and not athenaeus_holdout.overlaps_sentence(standardized)
            )
            yield from iter_unique(Source.TREEBANK, sentences)
    for path in sorted((data_directory / "treebanks/papygreek").rglob("*.xml")):
        for layers in zip(
            read_sentences(path, _REGULARIZED_LAYER),
            read_sentences(path, _ORIGINAL_LAYER),
            strict=True,
        ):
            if not any(map(full_holdout.overlaps_sentence, layers)):
                yield from iter_unique(Source.PAPYGREEK, map(standardize_sentence, layers))
    for path in sorted(
        [*data_directory.glob("corpus/conllu/*.conllu"), *data_directory.glob("corpus/xml/*.xml")]
    ):
        if not _is_athenaeus(path.name):
            automatic = map(standardize_sentence, _iter_automatic_sentences(path))
            yield from iter_unique(
                Source.CORPUS, (s for s in automatic if not full_holdout.overlaps_sentence(s))
            )


def _is_athenaeus(name: str) -> bool:
    return name.startswith(("athen", "0008-")) or "tlg0008" in name


def _iter_automatic_sentences(path: Path) -> Iterator[Sentence]:
    """Yield the automatically annotated sentences of a GLAUx file.

    GLAUx marks its copies of the treebanks as `manual`. In a lemma-only file, every form is _.
    """
    for sentence in _iter_sentences(path):
        if len(sentence) > 1 and all(token.form == "_" for token in sentence):
            return
        if sentence.metadata.get("analysis") != "manual" and sentence[0].form != "_":
            yield sentence
