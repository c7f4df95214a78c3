"""The recipe of the word model, which is counted and needs no network."""

from collections.abc import Sequence
from pathlib import Path

from deltos_core import artifact
from deltos_core.document import Sentence
from deltos_services.orthography import word_model
from deltos_training.data import credits, sources
from deltos_training.data.corpus import Corpus
from deltos_training.data.documentary import corpora, duplicates
from deltos_training.data.documentary.record import Record
from deltos_training.data.documentary.sources import read_papyri
from deltos_training.data.prepared import PreparedDataset
from deltos_training.data.written_words import SENTENCE_BOUNDARY, join_compounds
from deltos_training.export.artifact_builder import TrainingRun
from deltos_training.run_identity import compute_digest
from deltos_training.tasks.word_model import estimation, streams
from deltos_training.tasks.word_model.estimation import Stream

# Tuned on the dev sets. Manually checked text weighs most, and uncorrected editions least.
WEIGHTS = {"treebanks": 16, "corpus": 2, "papyri": 4, "editions": 1}
EDITIONS = [
    artifact.Dataset(name=name, licence="CC BY-SA 4.0", url=credits.GITHUB + repository)
    for name, repository in (
        ("Perseus Digital Library", "PerseusDL/canonical-greekLit"),
        ("First1KGreek", "OpenGreekAndLatin/First1KGreek"),
    )
]


def train(data: Path, prepared: Path, run: TrainingRun, editions: Path | None = None) -> None:
    """Count the `prepared` corpus, the papyri in `data` and the optional file `editions`."""
    corpus = PreparedDataset.load(prepared).corpus
    papyri = duplicates.remove_duplicates(list(read_papyri(data / "papyri/papyri.jsonl")))
    held_out_sentences = [
        sentence
        for path in (sources.DEV_PATH, sources.TEST_PATH)
        for sentence in sources.read_sentences(data / path)
    ]
    edition_words = streams.read_unlabelled(editions) if editions else []
    training_streams = build_streams(corpus, papyri, edition_words, held_out_sentences)
    digest = compute_digest(*(" ".join(stream.words) for stream in training_streams))
    if not run.start_or_resume({"command": word_model.TASK, "data": digest}):
        return
    model = estimation.estimate_model(training_streams)
    training = {
        "weights": WEIGHTS,
        "words": sum(len(stream.words) for stream in training_streams),
        "spellings": len(model.spellings),
        "bigrams": len(model.tables.bigram_costs),
    }
    datasets = [*credits.LITERATURE, corpora.DATASETS["papyri"], *(EDITIONS if editions else ())]
    with run.stage_artifact() as directory:
        model.save(directory)
        run.write_manifest(directory, word_model.TASK, run.name, training, datasets)


def build_streams(
    corpus: Corpus,
    papyri: Sequence[Record],
    edition_words: Sequence[str],
    held_out_sentences: Sequence[Sentence],
) -> list[Stream]:
    """Return the weighted training text, without the dev and test text of either kind.

    `corpus` already lacks `held_out_sentences`, but some of those are from papyri, and some of its
    own sentences are from held-out papyri. PapyGreek is omitted, since it has only papyri.
    """
    papyrus_ngrams = streams.collect_ngrams(
        streams.read_papyri(record.text for record in papyri if record.split != "train")
    )
    sentence_ngrams = streams.collect_ngrams(
        join_compounds(
            form
            for sentence in held_out_sentences
            for form in (*(token.form for token in sentence), SENTENCE_BOUNDARY)
        )
    )
    training_papyri = streams.read_papyri(r.text for r in papyri if r.split == "train")
    parts = {
        "treebanks": (streams.read_corpus(corpus, sources.Source.TREEBANK), papyrus_ngrams),
        "corpus": (streams.read_corpus(corpus, sources.Source.CORPUS), papyrus_ngrams),
        "papyri": (training_papyri, sentence_ngrams),
        "editions": (edition_words, papyrus_ngrams | sentence_ngrams),
    }
    return [Stream(streams.mask_ngrams(*part), WEIGHTS[name]) for name, part in parts.items()]
