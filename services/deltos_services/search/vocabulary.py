"""Evaluation of feature tests on the vocabularies, once per search and per distinct value."""

from collections.abc import Callable

from deltos_core.senses.snippets import get_lemma_key
from deltos_services.search import features
from deltos_services.search.database import Database
from deltos_services.search.index import Index
from deltos_services.search.pattern import FeatureTest
from deltos_services.search.suggestions import format_suggestions

_MAX_LISTED_ENTRIES = 3  # For more entries, a bitmap is faster than comparisons.
_MAX_CANDIDATE_VALUES = 1000
_MAX_REPORTED_SPELLINGS = 5


class Vocabulary:
    """Creates the bitmaps and the lookup tables through which a query reads features."""

    def __init__(self, index: Index, database: Database) -> None:
        self._index, self._database = index, database
        self._bitmap_count = 0
        self._lookup_tables: dict[str, str] = {}
        self._condition_templates: dict[FeatureTest, str] = {}
        self.warnings: list[str] = []

    def has_feature(self, feature: str) -> bool:
        return feature in self._index.manifest.features

    def get_column(self, feature: str) -> str:
        """Return the token column that encodes `feature`, or any column if no token has it."""
        return self._index.manifest.features.get(feature, ("word",))[0]

    def select_feature(self, feature: str) -> tuple[str, dict[str, object]]:
        """Return a subquery of the `entry` and `value` pairs of `feature`, and its parameters."""
        if not self.has_feature(feature):
            return "(SELECT 0 AS entry, '' AS value WHERE false)", {}
        column, name = self._index.manifest.features[feature]
        paths = list(map(self._index.get_path, self._index.manifest.vocabulary_files[column]))
        sql = "(SELECT entry, value FROM read_parquet($paths) WHERE name = $name)"
        return sql, {"paths": paths, "name": name}

    def check_feature(self, feature: str) -> bool:
        """Return whether any token has `feature`, and add a warning if none has."""
        if not self.has_feature(feature):
            suggestions = format_suggestions(feature, filter(None, self._index.manifest.features))
            self.warnings.append(f"no token has the feature {feature}{suggestions}")
        return self.has_feature(feature)

    def create_lookup_table(self, feature: str) -> str:
        """Return the name of a table with the `entry` and `value` pairs of `feature`."""
        if feature not in self._lookup_tables:
            self.check_feature(feature)
            table = self._lookup_tables[feature] = f"lookup_{len(self._lookup_tables)}"
            source, parameters = self.select_feature(feature)
            self._database.run_query(f"CREATE TABLE {table} AS FROM {source}", parameters)
        return self._lookup_tables[feature]

    def compile_test(self, test: FeatureTest, qualify_column: Callable[[str], str]) -> str:
        """Return an SQL condition for `test`. `qualify_column` names a column of the tested token."""
        if test not in self._condition_templates:
            self._condition_templates[test] = self._compile_template(test)
        condition = self._condition_templates[test].format(
            qualify_column(self.get_column(test.name))
        )
        return f"NOT ({condition})" if test.operator == "undefined" else condition

    def compile_work_filter(self, is_selected: list[bool]) -> str:
        """Return an SQL condition that holds for the tokens of the selected works."""
        bits = "".join(str(int(flag)) for flag in is_selected)
        return f"get_bit({self._create_bitmap('SELECT $bits::BIT', {'bits': bits})}, work) = 1"

    def _compile_template(self, test: FeatureTest) -> str:
        """Return a condition that selects the entries that `test` names, with {0} for the column."""
        if not self.check_feature(test.name):
            return "false"
        source, parameters = self.select_feature(test.name)
        condition = "true"
        if test.regex is not None:
            condition = "regexp_full_match(value, $regex)"
            parameters["regex"] = features.normalize_regex(test.name, test.regex)
        elif test.values:
            values = [features.normalize_value(test.name, value) for value in test.values]
            condition, parameters["values"] = "value IN (FROM unnest($values))", values
            self._check_values(test.name, values)
        self._database.run_query(
            f"CREATE OR REPLACE TABLE entries AS SELECT entry FROM {source} "
            f"WHERE {'NOT ' * (test.operator == '<>')}{condition}",
            parameters,
        )
        rows = self._database.run_query(f"FROM entries LIMIT {_MAX_LISTED_ENTRIES + 1}")
        if len(rows) <= _MAX_LISTED_ENTRIES:
            return f"({' OR '.join(f'{{0}} = {entry:d}' for (entry,) in rows) or 'false'})"
        entry_count = self._index.manifest.entry_counts[self.get_column(test.name)]
        sql = f"SELECT bitstring_agg(entry, 0, {entry_count:d}) FROM entries"
        return f"get_bit({self._create_bitmap(sql, {})}, {{0}}) = 1"

    def _create_bitmap(self, sql: str, parameters: dict[str, object]) -> str:
        self._bitmap_count += 1
        self._database.run_query(f"SET VARIABLE bitmap_{self._bitmap_count} = ({sql})", parameters)
        return f"getvariable('bitmap_{self._bitmap_count}')"

    def _check_values(self, feature: str, values: list[str]) -> None:
        """Warn of each of `values` that no token has, and of other spellings of a form or lemma."""
        source, parameters = self.select_feature(feature)
        parameters["values"] = values
        if feature in ("form", "lemma"):
            parameters["bare_name"] = f"bare_{feature}"
            parameters["values"] = [features.normalize_value(f"bare_{feature}", v) for v in values]
            sql = (
                f"SELECT DISTINCT value FROM {source} WHERE entry IN (SELECT entry FROM "
                "read_parquet($paths) WHERE name = $bare_name AND value IN (FROM unnest($values)))"
            )
        else:
            sql = (
                f"SELECT DISTINCT value FROM {source} "
                "ORDER BY value IN (FROM unnest($values)) DESC, value "
                f"LIMIT {len(values) + _MAX_CANDIDATE_VALUES}"
            )
        candidates = {value for (value,) in self._database.run_query(sql, parameters)}
        for value in values:
            if value not in candidates:
                suggestions = format_suggestions(value, candidates)
                self.warnings.append(f"no token has the {feature} {value!r}{suggestions}")
        if feature in ("form", "lemma"):
            keys = {get_lemma_key(value) for value in values if value in candidates} - {""}
            if others := sorted(v for v in candidates - set(values) if get_lemma_key(v) in keys):
                remedy = "use folded_form" if feature == "form" else "add them with |"
                self.warnings.append(
                    f"the corpus also spells this {feature} "
                    f"{', '.join(others[:_MAX_REPORTED_SPELLINGS])}: to match all spellings, {remedy}"
                )
