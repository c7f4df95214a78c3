"""The `deltos search` command, and the corpus option of `deltos web` and `deltos serve`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import deltos
from deltos import progress_bars
from deltos.cli import options, output, tables
from deltos.extras import require_extra
from deltos_core import search
from deltos_core.gc_tuning import reduce_gc_frequency

if TYPE_CHECKING:
    import rich.progress

ServedCorpus = Annotated[
    Path | None,
    typer.Option(metavar="DIRECTORY", help="The one corpus that the HTTP API may search."),
]


def search_corpus(
    corpus: Annotated[
        Path,
        typer.Argument(
            metavar="CORPUS",
            help="The output of `deltos batch`, or any directory of CoNLL-U files.",
        ),
    ],
    pattern: Annotated[
        str, typer.Argument(metavar="PATTERN", help="A pattern in a subset of Grew's language.")
    ],
    to: Annotated[
        Literal["table", "tsv", "json", "html"] | None,
        typer.Option(
            help="The output format. Defaults to table on a terminal, and otherwise to json."
        ),
    ] = None,
    count_by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NODE.FIELD|COLUMN",
            help="Count by a node's feature, such as V.lemma, or by a metadata column, such as "
            "author, century or genre. It may be repeated.",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help=f"List at most N rows: by default {search.DEFAULT_LIMIT:,} matches or "
            f"{search.MAX_GROUPS:,} groups. 0 gives the count alone.",
        ),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time limit, not counting the indexing.")
    ] = search.DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Find words and constructions in a corpus, as a concordance or as counts.

    \b
    deltos search annotated 'pattern { V [lemma="ἀκούω"]; V -[OBJ]-> O; O [Case=Gen] }'
    deltos search annotated 'pattern { V [Mood=Opt] }' --count-by century
    """
    reduce_gc_frequency()
    with _show_indexing_progress() as progress:
        result = deltos.search_corpus(
            corpus,
            pattern,
            count_by=count_by or (),
            limit=limit,
            timeout=timeout,
            progress=progress,
        )
    if to == "tsv":
        output.write_stdout(result.to_tsv().removesuffix("\n"))
    else:
        output.print_result(result, to, _format_result)
    for warning in result.warnings:
        options.print_diagnostic(warning, "warning")


def index_served_corpus(corpus: Path | None) -> None:
    """Index `corpus` before a server starts, so that an invalid one is not reported in a response."""
    if corpus is not None:
        with require_extra("cpu"):
            from deltos_services.search import engine
        with _show_indexing_progress() as progress:
            engine.update_index(corpus, progress)


@contextmanager
def _show_indexing_progress() -> Iterator[Callable[[deltos.Progress], None]]:
    """Yield a progress callback. Its bar is created on first use, since rich is slow to import."""
    with ExitStack() as cleanup:

        @cache
        def start_bar() -> rich.progress.Progress:
            return cleanup.enter_context(output.create_terminal_progress())

        def update_progress(progress: deltos.Progress) -> None:
            if sys.stderr.isatty():
                progress_bars.advance_bar(start_bar(), progress)

        yield update_progress


def _format_result(result: deltos.SearchResult) -> str:
    if result.groups:
        rows = [[*result.count_by, "count", "words", "rate"]] + [
            [value or "(none)" for value in group.values.values()]
            + [f"{group.count:,}", f"{group.words:,}", f"{group.rate:.2f}"]
            for group in result.groups
        ]
        for column in range(len(result.count_by), len(rows[0])):
            width = max(len(row[column]) for row in rows)
            for row in rows:
                row[column] = row[column].rjust(width)
    else:
        rows = [[match.citation, _mark_nodes(match)] for match in result.matches]
    return "\n\n".join(filter(None, (tables.format_table(rows), result.format_summary())))


def _mark_nodes(match: deltos.Match) -> str:
    """Bracket each node. An ellipsis node, or the second word of a crasis, has no text of its own."""
    return "".join(
        f"[{node} {text or f'({match.nodes[node].form or ""})'}]" if node else text
        for text, node in match.split_text()
    )
