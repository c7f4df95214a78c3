"""Relabelling of the automatically annotated corpus by a teacher model, for training a student."""

import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.document import Sentence, Token
from deltos_core.model_registry import Device
from deltos_services.lemmatizer.engine import LemmatizerEngine
from deltos_services.parser.engine import ParserEngine
from deltos_training.data import lexicon
from deltos_training.data.corpus import RELATIONS, Corpus
from deltos_training.data.prepared import CORPUS_FILE, FILES, PreparedDataset
from deltos_training.data.sources import Source
from deltos_training.output_directory import OutputDirectory
from deltos_training.run_identity import read_model_label

logger = logging.getLogger(__name__)
_PROGRESS_FILE = "relabelled.txt"
_BATCH_SENTENCE_COUNT = 200
_SAVE_INTERVAL_SECONDS = 600


def relabel_corpus(
    input_directory: Path,
    output_directory: Path,
    parser_directory: Path,
    lemmatizer_directory: Path | None,
    device: Device,
    max_minutes: float | None,
) -> None:
    """Write a relabelled prepared dataset, or resume writing it. Gold annotation is unchanged.

    Args:
        input_directory: The prepared dataset to relabel.
        output_directory: The directory for the result.
        parser_directory: The teacher's parser artifact.
        lemmatizer_directory: The teacher's lemmatizer artifact. None keeps the lemmas.
        device: The device to run on.
        max_minutes: The time limit of this call, after which the progress is saved.

    Raises:
        InputError: `output_directory` holds other data or a run with other inputs.
    """
    engines: list[ParserEngine | LemmatizerEngine] = [
        ParserEngine(parser_directory, device),
        *([LemmatizerEngine(lemmatizer_directory, device)] if lemmatizer_directory else []),
    ]
    dataset, output = PreparedDataset.load(input_directory), OutputDirectory(output_directory)
    identity = {
        "command": "relabel",
        "data": dataset.compute_digest(),
        "teacher": read_model_label(parser_directory),
        "lemmatizer": read_model_label(lemmatizer_directory),
    }
    output.claim_ownership(identity, state=[_PROGRESS_FILE], outputs=FILES)
    completed_count = _read_progress(output_directory)
    corpus = Corpus.load(output_directory / CORPUS_FILE) if completed_count else dataset.corpus
    automatic_indices = np.flatnonzero(corpus.source == Source.CORPUS)
    if completed_count == len(automatic_indices) and all(
        (output_directory / name).exists() for name in FILES
    ):
        logger.info("%s is already finished, so nothing was relabelled", output_directory)
        return
    writer = _CorpusWriter(corpus)
    saved_at = started_at = time.monotonic()
    while True:
        indices = automatic_indices[completed_count : completed_count + _BATCH_SENTENCE_COUNT]
        sentences = [
            Sentence([Token(t.form, t.surface) for t in corpus.get_tokens(n)]) for n in indices
        ]
        for engine in engines:
            engine.annotate(sentences)
        for index, sentence in zip(indices, sentences, strict=True):
            writer.write(index, sentence)
        completed_count += len(indices)
        now = time.monotonic()
        should_stop = completed_count == len(automatic_indices) or (
            max_minutes is not None and now > started_at + 60 * max_minutes
        )
        if should_stop or now > saved_at + _SAVE_INTERVAL_SECONDS:
            unified = lexicon.unify_lemmas(corpus, dataset.lsj)
            replace(dataset, corpus=unified, lexicon=lexicon.build_lexicon(unified)).publish_files(
                output
            )
            write_bytes_atomically(
                output_directory / _PROGRESS_FILE, f"{completed_count}\n".encode()
            )
            logger.info(
                "%d of %d sentences are relabelled, in %s",
                completed_count,
                len(automatic_indices),
                output_directory,
            )
            saved_at = time.monotonic()
        if should_stop:
            return


def _read_progress(directory: Path) -> int:
    """Return the number of relabelled sentences that are saved in `directory`."""
    if not all((directory / name).exists() for name in (_PROGRESS_FILE, CORPUS_FILE)):
        return 0
    return int((directory / _PROGRESS_FILE).read_text("utf-8").partition("\n")[0])


class _CorpusWriter:
    """Overwrites the annotation in a corpus' columns, extending its vocabularies as needed."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._columns = [
            (field, column, vocabulary, {name: index for index, name in enumerate(vocabulary)})
            for field, column, vocabulary in (
                ("xpos", corpus.tag, corpus.tags),
                ("lemma", corpus.lemma, corpus.lemmas),
                ("relation", corpus.relation, list(RELATIONS)),
            )
        ]

    def write(self, sentence_index: int, sentence: Sentence) -> None:
        for token_index, token in enumerate(sentence, self._corpus.start[sentence_index]):
            self._corpus.head[token_index] = token.head or 0
            for field, column, vocabulary, id_by_value in self._columns:
                if value := getattr(token, field):
                    column[token_index] = id_by_value.setdefault(value, len(vocabulary))
                    if column[token_index] == len(vocabulary):
                        vocabulary.append(value)
