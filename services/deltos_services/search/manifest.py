"""The description of an index. Its field names are the keys of manifest.json.

An index is a directory of Parquet files:

- A shard's token table has a row for each token of consecutive whole sentences. `id` ascends in the
  shard, and is consecutive only within a sentence. `sentence` is the `id` of its first token. Each
  column in `features.FEATURE_EXTRACTORS` has entry ids. The head's columns are repeated with
  `HEAD_PREFIX`. Without a head, `head_id` is null.
- A shard's table of effective edges has the same columns, with a row for each edge.
- A column's vocabulary has `name`, `entry` and `value`, with a row for each feature of each entry.
"""

import json
from typing import NamedTuple, Self

HEAD_PREFIX = "head_"


class WorkSize(NamedTuple):
    word_count: int
    parsed_word_count: int
    has_forms: bool


class Shard(NamedTuple):
    tokens: str
    effective_edges: str
    first_work: int
    last_work: int


class Manifest(NamedTuple):
    works: list[WorkSize]
    shards: list[Shard]
    vocabulary_files: dict[str, list[str]]
    entry_counts: dict[str, int]
    features: dict[str, tuple[str, str]]
    """A feature's column, and its name in that column's vocabulary."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        manifest = cls(**json.loads(text))
        return manifest._replace(
            works=[WorkSize(*work) for work in manifest.works],
            shards=[Shard(*shard) for shard in manifest.shards],
        )

    def to_json(self) -> str:
        return json.dumps(self._asdict())
