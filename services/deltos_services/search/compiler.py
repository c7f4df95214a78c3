"""Compilation of a pattern to the FROM and WHERE clauses of a query on one shard.

A row of the index has the columns of a token and of its head, so each edge is one filtered scan,
as is each node without an edge. Scans are joined on their shared nodes, in order of size.

The SQL has the parameters $tokens and $edges for the shard's files. It contains no text from the
pattern: aliases are numbered, and values are bound as parameters of `Vocabulary`'s queries.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, count
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

from deltos_services.search.features import SPEAKER_LABEL
from deltos_services.search.manifest import HEAD_PREFIX
from deltos_services.search.pattern import (
    WILDCARD,
    Distance,
    FeatureTest,
    Field,
    Item,
    NodeClause,
    Pattern,
    Position,
)
from deltos_services.search.vocabulary import Vocabulary

_IS_NO_SPEAKER_LABEL = FeatureTest(SPEAKER_LABEL, "undefined", Position(1, 1))
_HAS_RELATION = FeatureTest("deprel", "defined", Position(1, 1))
_COMPARATORS = {"=": eq, "<": lt, "<=": le, ">": gt, ">=": ge}
_JOIN_GROWTH = 4  # A high estimate of the rows that a join by node or distance gives for one row.


class Binding(NamedTuple):
    """The columns that hold a node: those of the scan `alias` that start with `prefix`."""

    alias: str
    prefix: str = ""

    def get_column(self, name: str) -> str:
        return f"{self.alias}.{self.prefix}{name}"


class CompiledQuery(NamedTuple):
    clauses: str
    """The FROM and WHERE clauses, which give a row for each match."""
    bindings: dict[str, Binding]
    """The nodes of the main item, in the pattern's order."""

    def get_sentence_column(self, name: str) -> str:
        return f"{next(iter(self.bindings.values())).alias}.{name}"


class _Scan(NamedTuple):
    sql: str
    alias: str
    bindings: dict[str, Binding]


class _Join:
    """A tree of joined scans."""

    def __init__(self, scan: _Scan) -> None:
        self.sql, self.alias, self.bindings = scan.sql, scan.alias, dict(scan.bindings)

    def get_join_keys(self, other: _Scan | _Join, item: Item) -> tuple[int, list[str]]:
        """Return a cost rank and the equalities that join `other`: by node, distance or sentence."""
        if keys := [
            f"{binding.get_column('id')} = {other.bindings[node].get_column('id')}"
            for node, binding in self.bindings.items()
            if node in other.bindings
        ]:
            return 0, keys
        offsets = {
            f"{left.bindings[first].get_column('id')} + {value:d} = "
            f"{right.bindings[second].get_column('id')}": abs(value)
            for first, second, operator, value, is_absolute in item.distances
            for left, right in ((self, other), (other, self))
            if operator == "=" and not is_absolute
            if first in left.bindings and second in right.bindings
        }
        if 1 in offsets.values():  # Consecutive ids are in the same sentence.
            return 1, list(offsets)
        return 1 if offsets else 2, [*offsets, f"{self.alias}.sentence = {other.alias}.sentence"]


def compile_pattern(
    pattern: Pattern,
    vocabulary: Vocabulary,
    is_work_selected: list[bool],
    estimate_rows: Callable[[str], int],
) -> CompiledQuery:
    """Compile `pattern` for the works that `is_work_selected` marks.

    `estimate_rows` receives a scan's SQL, and returns its number of rows in a sample.
    """
    work_filter = (
        "true" if all(is_work_selected) else vocabulary.compile_work_filter(is_work_selected)
    )
    main_item, *filters = _rewrite_wildcards(pattern)
    compiler = _Compiler(vocabulary, work_filter, estimate_rows)
    main = compiler.join_scans(main_item)
    conditions = list(compiler.compile_constraints(main_item, [main]))
    for item in filters:
        if not (item.nodes or item.edges):
            condition = " AND ".join(compiler.compile_constraints(item, [main]))
            conditions.append(f"{'NOT ' * item.is_negative}coalesce({condition}, false)")
            continue
        inner = compiler.join_scans(item)
        keys = [
            *main.get_join_keys(inner, item)[1],
            *compiler.compile_constraints(item, [main, inner]),
        ]
        join_type = "ANTI" if item.is_negative else "SEMI"
        main.sql = f"({main.sql} {join_type} JOIN {inner.sql} ON {' AND '.join(keys)})"
    bindings = {node: main.bindings[node] for node in main_item.nodes}
    return CompiledQuery(f"FROM {main.sql} WHERE {' AND '.join(conditions)}", bindings)


def _rewrite_wildcards(pattern: Pattern) -> list[Item]:
    """Return the items, with each wildcard replaced by a test, or by a node that no item lists.

    Such a node is not injective. It must not multiply the matches, so it occurs only in filters.
    """
    items = [replace(item, edges=[], node_clauses=[*item.node_clauses]) for item in pattern.items]
    anonymous_nodes = (f"{WILDCARD}{index}" for index in count())
    for original, item in zip(pattern.items, list(items), strict=True):
        for edge in original.edges:
            if WILDCARD not in (edge.head, edge.dependent):
                item.edges.append(edge)
            elif edge.head == WILDCARD and not edge.is_effective:  # As in Grew, a root has an edge.
                item.node_clauses.append(
                    NodeClause(edge.dependent, [[edge.label or _HAS_RELATION]])
                )
            else:
                if edge.head == WILDCARD:
                    edge = edge._replace(head=next(anonymous_nodes))
                else:
                    edge = edge._replace(dependent=next(anonymous_nodes))
                if original is pattern.main:
                    items.append(Item(edges=[edge]))
                else:
                    item.edges.append(edge)
    return items


def _compile_distance(distance: Distance, get_id: Callable[[str], str]) -> str:
    """Return the condition for `distance`, with one node in each operand where that is possible.

    DuckDB evaluates such a comparison in the hash table probe. An expression of both nodes is a
    residual predicate, which takes twice as long for each pair of tokens.
    """
    first, second = get_id(distance.first), get_id(distance.second)
    operator, value = distance.operator, distance.value
    condition = f"{second} {operator} {first} + {value:d}"
    if not distance.is_absolute:
        return condition
    if operator in ("<", "<="):
        return f"{condition} AND {first} {operator} {second} + {value:d}"
    return f"abs({second} - {first}) {operator} {value:d}"


class _Compiler:
    def __init__(
        self, vocabulary: Vocabulary, work_filter: str, estimate_rows: Callable[[str], int]
    ) -> None:
        self._vocabulary, self._work_filter = vocabulary, work_filter
        self._estimate_rows = estimate_rows
        self._aliases = (f"t{index}" for index in count())

    def join_scans(self, item: Item) -> _Join:
        """Join the scans of `item`, starting with the smallest."""
        scans = self._create_scans(item)
        sizes = {scan.alias: self._estimate_rows(scan.sql) if scans[1:] else 0 for scan in scans}
        scans.sort(key=lambda scan: sizes[scan.alias])
        join = _Join(scans.pop(0))
        join_size: float = sizes[join.alias]
        while scans:
            scan = min(scans, key=lambda scan: join.get_join_keys(scan, item)[0])
            scans.remove(scan)
            rank, keys = join.get_join_keys(scan, item)
            is_join_hashed = join_size <= sizes[scan.alias]
            probe, build = (scan, join) if is_join_hashed else (join, scan)
            join.sql = f"({probe.sql} JOIN {build.sql} ON {' AND '.join(keys)})"
            join.bindings = scan.bindings | join.bindings
            # Each row may pair with many of its sentence, so the result is never hashed again.
            join_size = float("inf") if rank == 2 else join_size * _JOIN_GROWTH
        return join

    def compile_constraints(self, item: Item, joins: list[_Join]) -> Iterator[str]:
        """Yield the conditions of `item` that its scans lack. `joins` are the main one and its own."""

        def find_join(node: str) -> _Join:
            return next(join for join in joins if node in join.bindings)

        def get_id(node: str) -> str:
            return find_join(node).bindings[node].get_column("id")

        def join_value(field: Field) -> str:
            join, alias = find_join(field.node), next(self._aliases)
            entry = join.bindings[field.node].get_column(self._vocabulary.get_column(field.feature))
            table = self._vocabulary.create_lookup_table(field.feature)
            join.sql = f"({join.sql} LEFT JOIN {table} AS {alias} ON {alias}.entry = {entry})"
            return f"{alias}.value"

        yield "true"
        linked_pairs = {frozenset((edge.head, edge.dependent)) for edge in item.edges}
        scanned_nodes = set(item.nodes).union(*linked_pairs)
        for clause in item.node_clauses:
            if clause.node not in scanned_nodes:
                yield self._compile_clause(clause, joins[0].bindings[clause.node])
        yield from ("false" for pair in linked_pairs if len(pair) == 1)
        # Matching is injective. An edge implies that, as does a distance constraint that excludes 0.
        distinct_pairs = linked_pairs | {
            frozenset((distance.first, distance.second))
            for distance in item.distances
            if not _COMPARATORS[distance.operator](0, distance.value)
        }
        for pair in combinations(dict.fromkeys([*joins[0].bindings, *item.nodes]), 2):
            if pair[1] in item.nodes and frozenset(pair) not in distinct_pairs:
                yield f"{get_id(pair[0])} <> {get_id(pair[1])}"
        yield from (_compile_distance(distance, get_id) for distance in item.distances)
        for left, operator, right in item.comparisons:
            yield f"{join_value(left)} {operator} {join_value(right)}"

    def _create_scans(self, item: Item) -> list[_Scan]:
        scans = []
        for head, dependent, label, is_effective in item.edges:
            alias = next(self._aliases)
            bindings = {head: Binding(alias, HEAD_PREFIX), dependent: Binding(alias)}
            conditions = [f"{HEAD_PREFIX}id IS NOT NULL"]
            if label:
                conditions.append(self._vocabulary.compile_test(label, Binding(alias).get_column))
            table = "$edges" if is_effective else "$tokens"
            scans.append(self._create_scan(item, table, alias, bindings, conditions))
        for node in item.nodes:
            if not any(node in scan.bindings for scan in scans):
                alias = next(self._aliases)
                scans.append(self._create_scan(item, "$tokens", alias, {node: Binding(alias)}, []))
        return scans

    def _create_scan(
        self,
        item: Item,
        table: str,
        alias: str,
        bindings: dict[str, Binding],
        conditions: list[str],
    ) -> _Scan:
        for node, binding in bindings.items():
            clauses = [clause for clause in item.node_clauses if clause.node == node]
            conditions += (self._compile_clause(clause, binding) for clause in clauses)
            names = {test.name for c in clauses for tests in c.alternatives for test in tests}
            excludes_labels = node in item.nodes and SPEAKER_LABEL not in names
            if excludes_labels and self._vocabulary.has_feature(SPEAKER_LABEL):
                conditions.append(
                    self._vocabulary.compile_test(_IS_NO_SPEAKER_LABEL, binding.get_column)
                )
        condition = " AND ".join([*conditions, self._work_filter])
        sql = f"(FROM read_parquet({table}) AS {alias} WHERE {condition}) AS {alias}"
        return _Scan(sql, alias, bindings)

    def _compile_clause(self, clause: NodeClause, binding: Binding) -> str:
        conjunctions = (
            " AND ".join(self._vocabulary.compile_test(test, binding.get_column) for test in tests)
            or "true"
            for tests in clause.alternatives
        )
        return f"({' OR '.join(conjunctions)})"
