"""The prepared dataset: a directory of about 50 MB with all the data that training needs."""

import logging
import lzma
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from deltos_core.document import Document, Sentence
from deltos_core.errors import InputError
from deltos_core.formats import conllu, treebank
from deltos_services.inference.lexicon import FILES as LEXICON_FILES
from deltos_services.inference.lexicon import Lexicon
from deltos_training.data import lexicon, morpheus, sources
from deltos_training.data.corpus import Corpus
from deltos_training.output_directory import OutputDirectory, claim_prepared_directory
from deltos_training.run_identity import compute_digest, compute_sentences_digest

logger = logging.getLogger(__name__)
CORPUS_FILE, _HEADWORDS_FILE, _DEV_FILE = "corpus.npz", "lsj.txt.xz", "dev.conllu.xz"
_MORPHS_FILE = "morphs.tsv.xz"
FILES = (CORPUS_FILE, *LEXICON_FILES, _HEADWORDS_FILE, _MORPHS_FILE, _DEV_FILE)


@dataclass
class PreparedDataset:
    corpus: Corpus
    lexicon: Lexicon
    lsj: set[str]
    dev: list[Sentence]
    morphs: bytes = b""
    """The result of `morpheus.encode_morphs`, or empty without Morpheus' tables."""

    @classmethod
    def load(cls, directory: Path) -> Self:
        if not (directory / _DEV_FILE).is_file():
            raise InputError(f"{directory} has no prepared data: run `deltos train prepare` first")
        with lzma.open(directory / _DEV_FILE, "rt", encoding="utf-8") as lines:
            dev = list(conllu.read_sentences(lines))
        lsj = set(lzma.decompress((directory / _HEADWORDS_FILE).read_bytes()).decode().split())
        morphs_path = directory / _MORPHS_FILE
        morphs = morphs_path.read_bytes() if morphs_path.is_file() else b""
        return cls(Corpus.load(directory / CORPUS_FILE), Lexicon.load(directory), lsj, dev, morphs)

    def sample_treebank(self, limit: int | None = None) -> list[Sentence]:
        """Return at most `limit` shuffled sentences of the AGDT, Gorman and Pedalion."""
        treebank_indices = np.flatnonzero(self.corpus.source == sources.Source.TREEBANK)
        sampled_indices = np.random.default_rng(0).permutation(treebank_indices)[:limit]
        return [Sentence(self.corpus.get_tokens(index)) for index in sampled_indices]

    def restrict_to(self, sentences: Iterable[Sentence], dev: list[Sentence] | None = None) -> Self:
        """Return a dataset built only from `sentences` and LSJ's headwords."""
        raw_corpus = Corpus.from_sentences((sources.Source.TREEBANK, s) for s in sentences)
        corpus = lexicon.unify_lemmas(raw_corpus, self.lsj)
        return type(self)(corpus, lexicon.build_lexicon(corpus), self.lsj, dev or self.dev)

    def compute_digest(self) -> str:
        """Hash the content. The lexicon is left out, because it is derived from the corpus."""
        return compute_digest(
            self.corpus.compute_digest(),
            sorted(self.lsj),
            compute_sentences_digest(self.dev),
            *([np.frombuffer(self.morphs, np.uint8)] if self.morphs else []),
        )

    def publish_files(self, directory: OutputDirectory) -> None:
        """Replace the prepared files in `directory`. `load` never reads a partial replacement."""
        with directory.publish_files(commit_name=_DEV_FILE) as staging_directory:
            self.save(staging_directory)

    def save(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.corpus.save(directory / CORPUS_FILE)
        self.lexicon.save(directory)
        (directory / _HEADWORDS_FILE).write_bytes(
            lzma.compress("\n".join(sorted(self.lsj)).encode())
        )
        (directory / _MORPHS_FILE).write_bytes(self.morphs)
        dev = Document(treebank.assign_offsets(self.dev), self.dev)
        (directory / _DEV_FILE).write_bytes(lzma.compress(dev.to_conllu().encode()))


def prepare_dataset(data_directory: Path, output_directory: Path) -> None:
    """Read the published data in `data_directory`, and write the dataset to `output_directory`."""
    lsj = lexicon.read_headwords(data_directory)
    output = claim_prepared_directory(output_directory, "prepare", data_directory, FILES)
    corpus = lexicon.unify_lemmas(
        Corpus.from_sentences(sources.iter_training_sentences(data_directory)), lsj
    )
    for source in sources.Source:
        logger.info(
            "%s: %d tokens", source.name.lower(), corpus.length[corpus.source == source].sum()
        )
    PreparedDataset(
        corpus,
        lexicon.build_lexicon(corpus),
        lsj,
        sources.read_sentences(data_directory / sources.DEV_PATH),
        _read_morphs(data_directory / morpheus.DIRECTORY),
    ).publish_files(output)


def _read_morphs(directory: Path) -> bytes:
    if directory.is_dir():
        return morpheus.encode_morphs(morpheus.read_morphs(directory))
    logger.info("%s is missing, so the lemmatizer will have no table of stems", directory)
    return b""
