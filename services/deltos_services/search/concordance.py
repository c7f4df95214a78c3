"""The matches of a query in corpus order, each with its context and citation."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from deltos_core.search import Match, MatchedToken
from deltos_services.search.compiler import CompiledQuery
from deltos_services.search.database import Database
from deltos_services.search.vocabulary import Vocabulary
from deltos_services.search.works import Works

CONTEXT_TOKENS = 8
_TOKEN_FEATURES = ("form", "lemma", "xpos", "deprel", "citation")
_PAGE_ROWS = 5000  # For a higher LIMIT, DuckDB may sort all rows in place of keeping the first.
# A row has the shard, the sentence, the work and the sentence's number, and then each node's columns.
_FIRST_NODE_COLUMN, _NODE_COLUMNS = 4, 1 + len(_TOKEN_FEATURES)
_OMISSION = " …"

type _Row = tuple[int, ...]


class Concordance:
    """Collects matches as entry ids, shard by shard, and decodes them all at the end."""

    def __init__(self, query: CompiledQuery, vocabulary: Vocabulary, database: Database) -> None:
        self._query, self._vocabulary, self._database = query, vocabulary, database
        self._matches: list[_Row] = []
        self._shard_count = 0
        database.run_query(
            "CREATE TABLE context (shard INT, sentence INT, id INT, text INT, follows_space INT)"
        )

    def __len__(self) -> int:
        return len(self._matches)

    def add_shard(self, shard_paths: Mapping[str, str], limit: int) -> int:
        """Collect the first `limit` matches of a shard, and return their number."""
        bindings = self._query.bindings.values()
        columns = [*map(self._query.get_sentence_column, ("sentence", "work", "sentence_number"))]
        columns += (
            binding.get_column(column)
            for binding in bindings
            for column in ("id", *map(self._vocabulary.get_column, _TOKEN_FEATURES))
        )
        order = ", ".join(binding.get_column("id") for binding in bindings)
        self._shard_count += 1
        sql = (
            f"SELECT {self._shard_count:d} AS shard, "
            f"{', '.join(f'{column} AS c{index}' for index, column in enumerate(columns))} "
            f"{self._query.clauses} "
        )
        rows: list[_Row] = []
        while page_size := min(_PAGE_ROWS, limit - len(rows)):
            last_ids = rows[-1][_FIRST_NODE_COLUMN::_NODE_COLUMNS] if rows else ()
            resumption = f"AND [{order}] > {list(last_ids)}" if rows else ""
            page = self._database.run_query(
                f"{sql}{resumption} ORDER BY {order} LIMIT {page_size:d}", shard_paths
            )
            rows += page
            if len(page) < page_size:
                break
        if rows:
            self._database.run_query(
                f"INSERT INTO context SELECT {self._shard_count:d}, sentence, id, text, follows_space "
                "FROM read_parquet($tokens) WHERE sentence IN (FROM unnest($sentences::INT[]))",
                {**shard_paths, "sentences": str(list({row[1] for row in rows}))},
            )
            self._matches += rows
        return len(rows)

    def decode_matches(self, works: Works) -> list[Match]:
        if not self._matches:
            return []
        sentences = self._read_sentences()
        node_offsets = range(_FIRST_NODE_COLUMN, len(self._matches[0]), _NODE_COLUMNS)
        forms, lemmas, tags, relations, citations = (
            self._read_values(
                feature, {row[i + index] for row in self._matches for i in node_offsets}
            )
            for index, feature in enumerate(_TOKEN_FEATURES, 1)
        )
        titles = {work: works.get_title(work) for work in {row[2] for row in self._matches}}
        matches = []
        for row in self._matches:
            shard, sentence, work, sentence_number = row[:_FIRST_NODE_COLUMN]
            nodes = [row[offset : offset + _NODE_COLUMNS] for offset in node_offsets]
            text, spans = _format_excerpt(
                sentences[shard, sentence], [node[0] - sentence for node in nodes]
            )
            tokens = {
                name: MatchedToken(
                    token - sentence + 1,
                    forms.get(form),
                    lemmas.get(lemma),
                    tags.get(tag),
                    relations.get(relation),
                    *spans[token - sentence],
                )
                for name, (token, form, lemma, tag, relation, _) in zip(
                    self._query.bindings, nodes, strict=True
                )
            }
            reference = citations.get(min(nodes)[-1]) or f"sentence {sentence_number}"
            citation = f"{titles[work]} {reference}"
            matches.append(Match(works.names[work], citation, sentence_number, text, tokens))
        return matches

    def _read_sentences(self) -> dict[tuple[int, int], list[str]]:
        """Return the text of each token of each matched sentence, by shard and sentence."""
        source, parameters = self._vocabulary.select_feature("")
        rows = self._database.run_query(
            "SELECT shard, sentence, string_agg("
            "CASE follows_space WHEN 1 THEN value ELSE ltrim(value) END, chr(9) ORDER BY id) "
            f"FROM {source} JOIN context ON entry = text GROUP BY ALL",
            parameters,
        )
        return {(shard, sentence): text.split("\t") for shard, sentence, text in rows}

    def _read_values(self, feature: str, entries: Iterable[int]) -> dict[int, str]:
        source, parameters = self._vocabulary.select_feature(feature)
        sql = f"FROM {source} WHERE entry IN (FROM unnest($entries::INT[]))"
        return dict(self._database.run_query(sql, parameters | {"entries": str(list(entries))}))


def _format_excerpt(
    texts: Sequence[str], indices: Sequence[int]
) -> tuple[str, dict[int, tuple[int, int]]]:
    """Join the `texts` near each of `indices`, and return each index's span in the result."""
    excerpt, position = "", 0
    spans: dict[int, tuple[int, int]] = {}
    ordered = sorted(indices)
    while len(spans) < len(ordered):
        pending = ordered[len(spans) :]
        start, end = max(pending[0] - CONTEXT_TOKENS, 0), pending[0] + CONTEXT_TOKENS + 1
        for index in pending:
            if index - CONTEXT_TOKENS <= end:
                end = index + CONTEXT_TOKENS + 1
        window = list(texts[start:end])
        excerpt += _OMISSION * (start > position)
        if not excerpt:  # The result omits its first character, which is then always a space.
            window[0] = " " + window[0].lstrip()
        offsets = list(accumulate(map(len, window), initial=len(excerpt) - 1))
        for index in pending:
            if index < end:
                span_end = max(offsets[index - start + 1], 0)
                spans[index] = span_end - len(window[index - start].lstrip()), span_end
        excerpt, position = excerpt + "".join(window), end
    return excerpt[1:] + _OMISSION * any(texts[position : position + CONTEXT_TOKENS]), spans
