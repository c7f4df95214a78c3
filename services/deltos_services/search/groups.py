"""Counts of a query's matches by node features and metadata columns."""

from collections import Counter
from collections.abc import Mapping, Sequence

from deltos_core.errors import InputError
from deltos_core.search import Group, compute_rate
from deltos_services.search.compiler import CompiledQuery
from deltos_services.search.database import Database
from deltos_services.search.pattern import Field
from deltos_services.search.vocabulary import Vocabulary
from deltos_services.search.works import Works


def parse_keys(keys: Sequence[str], nodes: Sequence[str], works: Works) -> dict[str, Field | str]:
    """Map each of `keys` to a node's field or a metadata column, or raise InputError."""
    parsed: dict[str, Field | str] = {}
    for key in keys:
        node, _, feature = key.partition(".")
        if node in nodes and feature:
            parsed[key] = Field(node, feature)
        elif key.lower() in works.columns:
            parsed[key] = key.lower()
        elif feature:
            raise InputError(f"cannot count by {key!r}: the pattern's nodes are {', '.join(nodes)}")
        else:
            raise InputError(
                f"{works.describe_missing_column(key)}. For a feature, write {nodes[0]}.{key}"
            )
    return parsed


class GroupCounter:
    """Counts matches by entry ids, shard by shard, and merges equal values at the end."""

    def __init__(
        self,
        keys: dict[str, Field | str],
        query: CompiledQuery,
        vocabulary: Vocabulary,
        database: Database,
    ) -> None:
        self._keys, self._query = keys, query
        self._vocabulary, self._database = vocabulary, database
        self._fields = {key: field for key, field in keys.items() if isinstance(field, Field)}
        self._columns = {key: column for key, column in keys.items() if isinstance(column, str)}
        entry_columns = "".join(f"e{index} INT, " for index in range(len(self._fields)))
        database.run_query(f"CREATE TABLE counts (work INT, {entry_columns}match_count BIGINT)")

    def add_shard(self, shard_paths: Mapping[str, str]) -> None:
        work = self._query.get_sentence_column("work") if self._columns else "0"
        entries = "".join(
            f"{self._query.bindings[node].get_column(self._vocabulary.get_column(feature))}, "
            for node, feature in self._fields.values()
        )
        self._database.run_query(
            f"INSERT INTO counts SELECT {work}, {entries}count(*) "
            f"{self._query.clauses} GROUP BY ALL HAVING count(*) > 0",
            shard_paths,
        )

    def count_matches(self) -> int:
        return int(self._database.run_query("SELECT sum(match_count) FROM counts")[0][0] or 0)

    def get_groups(self, works: Works, word_counts: Mapping[int, int], limit: int) -> list[Group]:
        """Return the first `limit` groups: in order of date if a key is one, then by count.

        `word_counts` has the number of searched words of each selected work.
        """
        columns = [works.get_values(column) for column in self._columns.values()]
        numbers = next(filter(None, map(works.get_numbers, self._columns.values())), None)
        # A partition is the set of works with the same values in the metadata columns.
        partition_words: Counter[tuple[str, ...]] = Counter()
        partition_dates: dict[tuple[str, ...], int | None] = {}
        work_values = {work: tuple(column[work] for column in columns) for work in word_counts}
        for work, values in work_values.items():
            partition_words[values] += word_counts[work]
            partition_dates[values] = numbers[work] if numbers else None
        partitions = sorted(partition_words)
        partition_ids = {values: index for index, values in enumerate(partitions)}
        parameters = {
            "works": list(work_values) if columns else [0],
            "partitions": [partition_ids[v] for v in work_values.values()] if columns else [0],
            "dates": [partition_dates[v] for v in work_values.values()] if columns else [None],
        }
        field_indices = range(len(self._fields))
        lookups = "".join(
            f"LEFT JOIN {self._vocabulary.create_lookup_table(field.feature)} AS v{index} "
            f"ON v{index}.entry = e{index} "
            for index, field in enumerate(self._fields.values())
        )
        value_columns = "".join(f", v{index}.value" for index in field_indices)
        # Without fields, a partition with no match is a group too.
        rows = self._database.run_query(
            f"SELECT coalesce(sum(match_count), 0) AS total, partition{value_columns} FROM "
            "(SELECT unnest($works::INT[]) AS work, unnest($partitions::INT[]) AS partition, "
            f"unnest($dates::INT[]) AS date) {'JOIN' if self._fields else 'LEFT JOIN'} counts "
            f"USING (work) {lookups} GROUP BY date, partition{value_columns} "
            f"ORDER BY date NULLS LAST, total DESC, partition{value_columns} LIMIT {limit:d}",
            parameters,
        )
        groups = []
        for match_count, partition, *field_values in rows if partitions else ():
            row = dict(zip(self._columns, partitions[partition], strict=True))
            row.update(zip(self._fields, field_values, strict=True))
            word_count = partition_words[partitions[partition]]
            key_values = {key: row[key] or None for key in self._keys}
            rate = compute_rate(match_count, word_count)
            groups.append(Group(key_values, match_count, word_count, rate))
        return groups
