"""The SDK entry point of corpus search."""

from collections.abc import Callable, Sequence
from pathlib import Path

from deltos import cancellation, progress_bars
from deltos.extras import require_extra
from deltos.inputs import Location
from deltos_core.search import DEFAULT_TIMEOUT_SECONDS, SearchResult
from deltos_core.senses.fit import Progress


def search_corpus(
    corpus: Location,
    pattern: str,
    *,
    count_by: str | Sequence[str] = (),
    limit: int | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    progress: Callable[[Progress], object] | None = None,
) -> SearchResult:
    """Find the matches of `pattern`. The first search of a corpus builds and caches its index.

    Args:
        corpus: The output of `annotate_corpus`, or any local directory of CoNLL-U files.
        pattern: A pattern in a subset of Grew's language, such as `pattern { V -[OBJ]-> O }`.
        count_by: Node features, such as "V.lemma", or metadata columns, such as "century". The
            result then has groups instead of matches.
        limit: The maximum number of matches or groups to list: by default 10,000 matches or
            250,000 groups. It does not affect the count.
        timeout: The time limit in seconds, not counting the indexing.
        progress: Called during indexing. Replaces a notebook's progress bar.

    Returns:
        The count, and the matches or the groups.

    Raises:
        InputError: The pattern, an argument or a file of the corpus is invalid.
        LimitError: The pattern is too large, or the search exceeded its time or memory limit.
    """
    with require_extra("cpu"):
        from deltos_services.search import engine

    with progress_bars.show_progress(Progress("Searching", 0, 0), progress is None) as update_bar:
        return engine.search_corpus(
            Path(corpus).expanduser(),
            pattern,
            count_by=[count_by] if isinstance(count_by, str) else count_by,
            limit=limit,
            timeout=timeout,
            progress=progress or update_bar,
            raise_if_cancelled=cancellation.raise_if_cancelled,
        )
