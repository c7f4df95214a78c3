"""Build a sense-model artifact from a dated corpus."""

import json
import logging
import shutil
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from deltos_core.artifact import Dataset
from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.formats import conllu
from deltos_core.senses import lemma_lookup
from deltos_core.senses.corpus import Corpus
from deltos_core.senses.fit import MAX_R_HAT, SenseFit
from deltos_core.senses.snippets import DEFAULT_WINDOW, FitConfig, Snippets
from deltos_services.sense_model import fit_store
from deltos_services.sense_model.engine import SenseModelEngine
from deltos_training.data import holdout, sources
from deltos_training.data.credits import DATASETS
from deltos_training.export import artifact_builder
from deltos_training.output_directory import OutputDirectory, create_staging_directory
from deltos_training.run_identity import compute_files_digest
from deltos_training.tasks.sense_model import vectors

logger = logging.getLogger(__name__)
# Nouns with several well-separated senses in LSJ.
LEMMAS = [
    "κόσμος",
    "μῦς",
    "ἁρμονία",
    "πνεῦμα",
    "κέρας",
    "γλῶσσα",
    "κόρη",
    "ὕλη",
    "ὥρα",
    "χάρις",
    "τόνος",
    "κλῆρος",
    "στοιχεῖον",
    "ἀγών",
    "ἀγορά",
    "ἀκμή",
    "ἀναλογία",
    "ἄρθρον",
    "βάσις",
    "διαθήκη",
    "δίαιτα",
    "ἐκκλησία",
    "ζυγόν",
    "ἦθος",
    "θυμός",
    "καρπός",
    "κέντρον",
    "κρᾶσις",
    "κῶλον",
    "λόχος",
    "μέλος",
    "μοῖρα",
    "μῦθος",
    "νεῦρον",
    "ὄργανον",
    "παραβολή",
    "περίοδος",
    "πίστις",
    "πόρος",
    "ῥυθμός",
    "σάρξ",
    "στάσις",
    "σύμβολον",
    "συμμετρία",
    "σφαῖρα",
    "σχολή",
    "τύπος",
    "ὑπόστασις",
    "χαρακτήρ",
    "χρῶμα",
]
_ITERATIONS = 200
_MIN_RETRY_SENSES = 3
_DATASETS = [
    *(dataset for dataset in DATASETS if dataset.name.startswith("GLAUx")),
    Dataset(
        name="Opera Graeca Adnotata 0.2.0, lemmas",
        licence="CC BY-SA 4.0",
        url="https://doi.org/10.5281/zenodo.14206061",
    ),
]


def train(
    data_directory: Path,
    run: artifact_builder.TrainingRun,
    lemmas: Sequence[str],
    seed: int,
    threads: int,
) -> None:
    """Train lemma vectors and fit `lemmas`. Each result is checkpointed, so that a run can resume."""
    corpus = Corpus(data_directory / "corpus", block_filter=_make_holdout_filter(data_directory))
    is_published = run.claim_directory(
        {"command": "senses", "data": _compute_data_digest(data_directory), "seed": seed}
    )
    counts = corpus.count_lemmas()
    requested_lemmas = [
        lemma_lookup.resolve_lemma(word, counts, lambda _: (), "a lemma of the corpus")[0]
        for word in lemmas
    ]
    if is_published:
        if _read_fit_index(run.model_directory).keys() >= set(requested_lemmas):
            run.log_finished()
            return
        OutputDirectory(run.directory).check_replaceable(run.model_directory.name)
    parts_directory = run.directory / artifact_builder.PARTS_SUBDIRECTORY
    if not parts_directory.exists():
        with create_staging_directory(run.directory) as staging_directory:
            (staged_parts := staging_directory / artifact_builder.PARTS_SUBDIRECTORY).mkdir()
            vectors.train_vectors(corpus.index, seed).save(staged_parts)
            (staged_parts / fit_store.INDEX_FILE).write_text("{}")
            staged_parts.rename(parts_directory)
    run.write_manifest(parts_directory, "sense-model", "default", {}, _DATASETS)
    engine = SenseModelEngine(parts_directory)
    file_names = _read_fit_index(parts_directory)
    for lemma in requested_lemmas:
        if lemma in file_names:
            continue
        source = corpus.extract_snippets(lemma, DEFAULT_WINDOW)
        fit = _fit_with_retries(engine, source.snippets, seed, threads)
        source.attach_to_fit(fit)
        logger.info("%r, %s", fit, fit.diagnostics)
        candidates = (f"fit-{index:02}.json.xz" for index in count(1))
        file_names[lemma] = next(
            name for name in candidates if not (parts_directory / name).exists()
        )
        file_names = dict(sorted(file_names.items(), key=lambda item: item[1]))
        replace(fit, snippets=[], models={}).save(parts_directory / file_names[lemma])
        index_json = json.dumps(file_names, ensure_ascii=False, indent=0)
        write_bytes_atomically(parts_directory / fit_store.INDEX_FILE, index_json.encode())
    with run.stage_artifact() as artifact_directory:
        engine.vectors.save(artifact_directory)
        for name in (fit_store.INDEX_FILE, *file_names.values()):
            shutil.copyfile(parts_directory / name, artifact_directory / name)
        record = {"tokens": len(corpus.index.lemmas), "lemmas": len(engine.vectors.keys)}
        run.write_manifest(artifact_directory, "sense-model", "default", record, _DATASETS)
        r_hats = [
            SenseFit.load(artifact_directory / name).diagnostics.r_hat
            for name in file_names.values()
        ]
        converged_fraction = sum(r_hat <= MAX_R_HAT for r_hat in r_hats) / len(r_hats)
        scores = {
            "median R-hat": statistics.median(r_hats),
            "chains agree": 100 * converged_fraction,
        }
        artifact_builder.save_scores(artifact_directory, {"fits": scores})


def _read_fit_index(directory: Path) -> dict[str, str]:
    file_names: dict[str, str] = json.loads((directory / fit_store.INDEX_FILE).read_bytes())
    return file_names


def _compute_data_digest(data_directory: Path) -> str:
    """Hash the corpus, its metadata table and the held-out sentences."""
    corpus_paths = [
        path
        for path in (data_directory / "corpus").rglob("*")
        if path.suffix.lower() == ".conllu" or path.stem.lower() == "metadata"
    ]
    held_out_paths = [data_directory / name for name in (sources.DEV_PATH, sources.TEST_PATH)]
    return compute_files_digest(data_directory, corpus_paths + held_out_paths)


def _fit_with_retries(
    engine: SenseModelEngine, snippets: Snippets, seed: int, threads: int
) -> SenseFit:
    """Retry with nearby sense counts until the chains converge, and return the lowest R-hat."""

    def run_fit(sense_count: int | None) -> SenseFit:
        config = FitConfig(senses=sense_count, iterations=_ITERATIONS, seed=seed)
        *_, fit = engine.fit(snippets, config, threads)
        assert isinstance(fit, SenseFit)
        return fit

    fits = [run_fit(None)]
    for sense_count in (len(fits[0].senses) + delta for delta in (-1, -2, 1)):
        if fits[-1].diagnostics.r_hat > MAX_R_HAT and sense_count >= _MIN_RETRY_SENSES:
            fits.append(run_fit(sense_count))
    return min(fits, key=lambda fit: fit.diagnostics.r_hat)


def _make_holdout_filter(data_directory: Path) -> Callable[[str], bool]:
    """Return a block filter that excludes the treebanks' dev and test sentences from the corpus."""
    paths = [data_directory / name for name in (sources.DEV_PATH, sources.TEST_PATH)]
    held_out = holdout.Holdout(
        sentence for path in paths if path.exists() for sentence in sources.read_sentences(path)
    )
    return lambda block: not held_out.contains_forms(conllu.read_forms(block))
