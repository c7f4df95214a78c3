"""A search of a corpus directory: parsing, indexing, and one query for each shard."""

from collections.abc import Callable, Sequence
from pathlib import Path

from deltos_core import search
from deltos_core.errors import InputError, LimitError
from deltos_core.search import SearchResult
from deltos_core.senses.fit import Progress
from deltos_services.search import features, groups
from deltos_services.search.compiler import compile_pattern
from deltos_services.search.concordance import Concordance
from deltos_services.search.database import open_database
from deltos_services.search.index import Index, open_index
from deltos_services.search.pattern import WILDCARD, Field, Pattern, parse_pattern
from deltos_services.search.vocabulary import Vocabulary
from deltos_services.search.works import Works

_MAX_COUNT_KEYS = 4


def update_index(directory: Path, progress: Callable[[Progress], object]) -> None:
    """Build the index of the corpus in `directory`, unless it is current.

    Raises:
        InputError: `directory` is not a corpus, or one of its files is malformed.
    """
    with open_index(directory, Works(directory).paths, progress):
        pass


def search_corpus(
    directory: Path,
    pattern_text: str,
    *,
    count_by: Sequence[str],
    limit: int | None,
    timeout: float,
    progress: Callable[[Progress], object],
    raise_if_cancelled: Callable[[], None],
) -> SearchResult:
    """Search the corpus in `directory`. `deltos.search_corpus` documents the arguments and errors."""
    _check_options(count_by, limit, timeout)
    pattern, works = parse_pattern(pattern_text), Works(directory)
    keys = groups.parse_keys(count_by, pattern.main.nodes, works)
    if limit is None:
        limit = search.MAX_GROUPS if keys else search.DEFAULT_LIMIT
    # All errors in the pattern are reported before an index is built.
    selected_works = _select_works(pattern, works, timeout, raise_if_cancelled)

    with (
        open_index(directory, works.paths, progress) as index,
        open_database(timeout, raise_if_cancelled) as database,
    ):
        fields = [key for key in keys.values() if isinstance(key, Field)]
        word_counts, warnings = _count_searchable_words(pattern, fields, index, selected_works)
        if empty_works := [w for w in selected_works if not index.manifest.works[w].word_count]:
            warnings.append(
                f"{len(empty_works):,} of {len(selected_works):,} works, such as "
                f"{works.names[empty_works[0]]}, have no words"
            )
        vocabulary = Vocabulary(index, database)
        shards = [
            {"tokens": index.get_path(shard.tokens), "edges": index.get_path(shard.effective_edges)}
            for shard in index.manifest.shards
            if any(work in word_counts for work in range(shard.first_work, shard.last_work + 1))
        ]

        def estimate_rows(scan: str) -> int:
            sample = shards[len(shards) // 2 :][:1]
            return sum(database.run_query(f"SELECT count(*) FROM {scan}", s)[0][0] for s in sample)

        # A work without trees matches no edge, and so needs no filter.
        has_edge = any(WILDCARD not in (edge.head, edge.dependent) for edge in pattern.main.edges)
        is_work_selected = [
            work in word_counts or (has_edge and size.word_count > size.parsed_word_count == 0)
            for work, size in enumerate(index.manifest.works)
        ]
        query = compile_pattern(pattern, vocabulary, is_work_selected, estimate_rows)
        result = SearchResult(
            pattern_text, 0, sum(word_counts.values()), pattern.main.nodes, list(keys)
        )
        if keys:
            counter = groups.GroupCounter(keys, query, vocabulary, database)
            for shard_paths in shards:
                counter.add_shard(shard_paths)
            result.count = counter.count_matches()
            result.groups = counter.get_groups(works, word_counts, limit + 1)
            if len(result.groups) > limit:
                result.groups.pop()
                warnings.append(f"only the first {limit:,} groups are listed, which is the limit")
        else:
            concordance = Concordance(query, vocabulary, database)
            for shard_paths in shards:
                remaining = limit - len(concordance)
                match_count = concordance.add_shard(shard_paths, remaining) if remaining else 0
                if match_count == remaining:
                    sql = f"SELECT count(*) {query.clauses}"
                    ((match_count,),) = database.run_query(sql, shard_paths)
                result.count += match_count
            result.matches = concordance.decode_matches(works)
            if 0 < limit < result.count:
                warnings.append(
                    f"only the first {limit:,} of {result.count:,} matches are listed: "
                    "raise the limit for more"
                )
    result.warnings = list(dict.fromkeys(works.warnings + vocabulary.warnings + warnings))
    return result


def _check_options(count_by: Sequence[str], limit: int | None, timeout: float) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"the limit is {limit}: use 0 or more")
    max_limit = search.MAX_GROUPS if count_by else search.MAX_MATCHES
    if limit is not None and limit > max_limit:
        raise LimitError(
            f"the limit is {limit:,}: use at most {max_limit:,}, and search parts of the "
            "corpus with global { ... }"
        )
    if not timeout > 0:
        raise InputError(f"the timeout is {timeout}: use a positive number of seconds")
    if len(count_by) > _MAX_COUNT_KEYS:
        raise LimitError(
            f"there are {len(count_by)} keys to count by: use at most {_MAX_COUNT_KEYS}"
        )


def _select_works(
    pattern: Pattern, works: Works, timeout: float, raise_if_cancelled: Callable[[], None]
) -> list[int]:
    """Validate the regular expressions, and return the works that pass the metadata tests."""
    regex_tests = [t for t in (*pattern.iter_feature_tests(), *pattern.metadata_tests) if t.regex]
    results = []
    if regex_tests or pattern.metadata_tests:
        with open_database(timeout, raise_if_cancelled) as database:
            for test in regex_tests:
                if error := database.get_regex_error(test.regex or ""):
                    raise test.position.make_error(f"the regular expression is malformed ({error})")
            results = [works.evaluate_test(test, database) for test in pattern.metadata_tests]
    return [work for work in range(len(works.paths)) if all(passed[work] for passed in results)]


def _count_searchable_words(
    pattern: Pattern, fields: list[Field], index: Index, selected_works: list[int]
) -> tuple[dict[int, int], list[str]]:
    """Return the word count of each selected work that has the layers the search reads, and warnings.

    A work without trees cannot match an edge, so its words would lower each rate.
    """
    names = pattern.get_feature_names() | {field.feature for field in fields}
    needs_trees = bool(names & features.TREE_FEATURES) or any(item.edges for item in pattern.items)
    needs_forms = bool(names & features.FORM_FEATURES)
    word_counts, missing_layers = {}, set()
    for work in selected_works:
        size = index.manifest.works[work]
        if needs_trees and size.word_count and not size.parsed_word_count:
            missing_layers.add("trees")
        elif needs_forms and size.word_count and not size.has_forms:
            missing_layers.add("forms")
        else:
            word_counts[work] = size.parsed_word_count if needs_trees else size.word_count
    warning = (
        f"{len(selected_works) - len(word_counts):,} of {len(selected_works):,} works are not "
        f"searched, since they have no {' or no '.join(sorted(missing_layers))}"
    )
    return word_counts, [warning] if missing_layers else []
