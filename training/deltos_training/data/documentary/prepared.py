"""The prepared inscriptions, papyri and literature, without the test texts."""

import json
import logging
import lzma
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self, get_args

import numpy as np

from deltos_core.artifact import Dataset
from deltos_core.documentary import Kind
from deltos_core.errors import InputError
from deltos_core.text import greek
from deltos_services.documentary import alphabet
from deltos_training.data.corpus import Corpus
from deltos_training.data.credits import LITERATURE
from deltos_training.data.documentary import corpora, duplicates, sources
from deltos_training.data.documentary.record import Item, Record
from deltos_training.data.prepared import CORPUS_FILE
from deltos_training.data.sources import Source
from deltos_training.output_directory import claim_prepared_directory
from deltos_training.run_identity import compute_digest

logger = logging.getLogger(__name__)
PLURALS: dict[Kind, str] = {"inscription": "inscriptions", "papyrus": "papyri"}
_DOCUMENTS_FILE = "documents.json.xz"
_PASSAGE_WORDS = 150
_MIN_LETTERS = 8
REGIONS_DATASET = Dataset(
    name="I.PHI's region names and coordinates",
    licence="CC BY 4.0",
    url="https://github.com/google-deepmind/predictingthepast",
)


@dataclass
class PreparedDocuments:
    records: list[Record]
    literature: list[str]
    """Passages of the treebanks and the corpus."""
    # The names of the fields below are stored keys.
    gaps: list[Item]
    """The restorer's dev set, with each item's `kind`."""
    dated: list[Item]
    """The attributor's dev set."""
    coordinates: dict[str, tuple[float, float]]

    @classmethod
    def load(cls, directory: Path, *, literature: bool = True) -> Self:
        if not (directory / _DOCUMENTS_FILE).is_file():
            raise InputError(
                f"{directory} has no documents: run `deltos train prepare-documents` first"
            )
        fields = json.loads(lzma.decompress((directory / _DOCUMENTS_FILE).read_bytes()))
        records = [Record(*row) for row in fields.pop("records")]
        return cls(
            records,
            list(_iter_literature_passages(directory / CORPUS_FILE)) if literature else [],
            **fields,
        )

    def compute_digest(self) -> str:
        """Hash the content of every field."""
        return compute_digest(*vars(self).values())

    def list_datasets(self) -> list[Dataset]:
        datasets = [
            corpora.DATASETS[key] for key in dict.fromkeys(record.source for record in self.records)
        ]
        return datasets + (LITERATURE if self.literature else [])


def prepare_documents(
    data: Path,
    directory: Path,
    *,
    iphi: Path | None = None,
    open_only: bool = False,
    without: Collection[str] = (),
) -> None:
    """Write the records of the corpora in `data`, and of the `iphi` JSON, to `directory`."""
    if unknown := set(without) - set(corpora.DATASETS):
        raise InputError(
            f"unknown source {unknown.pop()!r}: use one of {', '.join(corpora.DATASETS)}"
        )
    source_records = [
        *sources.read_inscriptions(data / "inscriptions"),
        *(sources.read_iphi(iphi) if iphi else ()),
    ]
    if (data / "papyri/papyri.jsonl").is_file():
        source_records += sources.read_papyri(data / "papyri/papyri.jsonl")
    source_records = [
        record
        for record in source_records
        if len(re.findall(r"\w", record.text[:2000])) >= _MIN_LETTERS
    ]
    if not source_records:
        raise InputError(
            f"{data} has no inscriptions or papyri: use the layout in docs/training.md"
        )
    output = claim_prepared_directory(directory, "prepare-documents", data, [_DOCUMENTS_FILE])
    distinct_records = duplicates.remove_duplicates(source_records)
    logger.info("Removed %d duplicates", len(source_records) - len(distinct_records))
    selected_records = [
        record
        for record in distinct_records
        if record.source not in without
        and (corpora.DATASETS[record.source].is_open or not open_only)
    ]
    records = [record for record in selected_records if record.split == "train"]
    logger.info("Texts: %s", dict(Counter(record.source for record in records)))
    dev_records = [record for record in selected_records if record.split == "dev"]
    regions_path = data / "inscriptions/iphi-region-sub-loc.json"
    regions = json.loads(regions_path.read_bytes()) if regions_path.is_file() else []
    fields = {
        "records": records,
        "gaps": _read_frozen_gaps(data) or _make_gap_items(dev_records),
        "dated": _make_dated_items(dev_records),
        "coordinates": {region["name"]: (region["lat"], region["lng"]) for region in regions},
    }
    with output.publish_files() as staging_directory:
        content = json.dumps(fields, ensure_ascii=False).encode()
        (staging_directory / _DOCUMENTS_FILE).write_bytes(lzma.compress(content, preset=2))


def _read_frozen_gaps(data: Path) -> list[Item]:
    return [
        json.loads(line) | {"kind": kind}
        for kind in get_args(Kind)
        if (path := data / f"eval/restore-{PLURALS[kind]}-dev.jsonl").is_file()
        for line in path.read_bytes().splitlines()
    ]


def _iter_scorable_texts(records: list[Record], max_length: int) -> Iterator[tuple[Record, str]]:
    """Yield each record with enough letters to score, and its text in the test sets' form."""
    for record in records:
        text = alphabet.decode(alphabet.encode(record.text[:max_length]))
        if len(re.findall(r"\w", text)) >= 50:
            yield record, text


def _make_gap_items(records: list[Record], max_count: int = 1000) -> list[Item]:
    """Mask one gap of one to ten characters in each text, for data without a frozen dev set."""
    rng, items = np.random.default_rng(0), list[Item]()
    for record, text in _iter_scorable_texts(records[:max_count], 750):
        length = len(items) % 10 + 1
        if starts := [match.start() for match in re.finditer(f"(?=[^-]{{{length}}})", text)]:
            start = rng.choice(starts)
            gapped = text[:start] + "?" * length + text[start + length :]
            items.append(
                {"text": gapped, "answer": text[start : start + length], "kind": record.kind}
            )
    return items


def _make_dated_items(records: list[Record]) -> list[Item]:
    return [
        {"id": record.id, "text": text, "kind": record.kind, "place": record.place}
        | dict(zip(("not_before", "not_after"), record.years, strict=True))
        for record, text in _iter_scorable_texts(records, 3000)
        if record.years
    ]


def _iter_literature_passages(path: Path) -> Iterator[str]:
    """Yield passages of the parser's prepared corpus, which excludes its dev and test sentences."""
    if path.is_file():
        corpus = Corpus.load(path)
        words = [re.sub(f"[^{greek.LETTERS}]", "", form) for form in corpus.forms]
        is_word = np.array([bool(word) for word in words])
        # PapyGreek's texts are papyri, and some are test texts here.
        forms = corpus.form[
            is_word[corpus.form] & np.repeat(corpus.source != Source.PAPYGREEK, corpus.length)
        ]
        for start in range(0, len(forms), _PASSAGE_WORDS):
            yield " ".join([words[form] for form in forms[start : start + _PASSAGE_WORDS].tolist()])
