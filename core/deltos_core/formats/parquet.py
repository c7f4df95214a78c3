"""Parquet output, with one row per token."""

from collections.abc import Iterable
from operator import attrgetter
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from deltos_core.document import Document

_STRING, _INTEGER, _FLOAT = pa.string(), pa.int64(), pa.float32()
_TOKEN_FIELDS = {
    **dict.fromkeys(("citation", "surface", "form", "lemma", "upos", "xpos", "feats"), _STRING),
    "head": _INTEGER,
    "relation": _STRING,
    "start": _INTEGER,
    "end": _INTEGER,
}
_PROBABILITY_FIELDS = (
    "tag_probability",
    "head_probability",
    "relation_probability",
    "lemma_probability",
)
_LAYER_FIELDS = {
    "speaker": _STRING,
    "is_speaker_label": pa.bool_(),
    "entity": _STRING,
    "pleiades_id": _INTEGER,
}
_CHUNK_SCHEMA = pa.schema(
    {
        "sentence": _INTEGER,
        "id": _INTEGER,
        **_TOKEN_FIELDS,
        **dict.fromkeys(_PROBABILITY_FIELDS, _FLOAT),
        **_LAYER_FIELDS,
    }
)
SCHEMA = _CHUNK_SCHEMA.insert(0, pa.field("work", _STRING))
_ROW_GROUP_SIZE = 100_000


def render(document: Document) -> pa.Table:
    tokens = document.tokens
    columns: dict[str, list[object]] = {
        "sentence": [n for n, sentence in enumerate(document.sentences, 1) for _ in sentence],
        "id": [n for sentence in document.sentences for n in range(1, len(sentence) + 1)],
    }
    for field in _TOKEN_FIELDS | _LAYER_FIELDS:
        columns[field] = list(
            map(attrgetter("feature_string" if field == "feats" else field), tokens)
        )
    for index, field in enumerate(_PROBABILITY_FIELDS[:3]):
        columns[field] = [token.confidence and token.confidence[index] for token in tokens]
    columns["lemma_probability"] = [
        t.alternatives[0][1] if t.alternatives else None for t in tokens
    ]
    return pa.table(columns, _CHUNK_SCHEMA)


def write(file: IO[bytes], work: str, tables: Iterable[pa.Table]) -> None:
    """Write the `tables` of one work to `file`, numbering its sentences consecutively."""
    with pq.ParquetWriter(file, SCHEMA, compression="zstd") as writer:
        row_group, sentence_count = [], 0
        for table in tables:
            sentence_ids = table["sentence"].to_numpy() + sentence_count
            sentence_count = sentence_ids[-1] if len(sentence_ids) else sentence_count
            columns = [pa.repeat(work, len(table)), sentence_ids, *table.columns[1:]]
            row_group.append(pa.table(columns, schema=SCHEMA))
            if sum(map(len, row_group)) >= _ROW_GROUP_SIZE:
                writer.write_table(pa.concat_tables(row_group))
                row_group = []
        if row_group:
            writer.write_table(pa.concat_tables(row_group))
