"""The `deltos annotate` command."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from deltos.cli import options, output
from deltos_core.errors import InputError
from deltos_core.formats import dropped_fields, readers, writers
from deltos_core.gc_tuning import reduce_gc_frequency
from deltos_core.rendered_chunks import Chunk, RenderedChunk, make_chunks
from deltos_core.text import greek


@options.expand_option_groups
def annotate_files(
    *,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Files to read, or - for standard input.", readable=False
        ),
    ] = None,
    format: options.From = None,
    to: Annotated[writers.OutputFormat, typer.Option(help="The output format.")] = "conllu",
    probabilities: options.Probabilities = False,
    entities: options.Entities = False,
    model: options.Parser = None,
    lemmatizer: options.Lemmatizer = None,
    backend: options.BackendOptions,
) -> None:
    """Tag, lemmatize and parse Greek.

    \b
    echo "μῆνιν ἄειδε θεά" | deltos annotate
    deltos annotate crito.txt --to agdt > trees.xml
    """
    from deltos import parallel_annotation

    paths = files or [Path("-")]
    if len(paths) == 1 and greek.is_greek(str(paths[0])) and not os.path.exists(paths[0]):
        raise InputError(
            f"{str(paths[0])[:80]}: no such file: check the path, or pass the text on standard input"
        )
    annotator = parallel_annotation.create_annotator(
        model, lemmatizer, backend.device, backend.server, probabilities, entities
    )
    failed_indices: set[int] = set()
    written_indices: set[int] = set()
    dropped_field_names: set[str] = set()

    def read_chunks() -> Iterator[Chunk]:
        for file_index, path in enumerate(paths):
            source = sys.stdin.buffer if str(path) == "-" else path
            label = str(path) if len(paths) > 1 else ""
            yield from make_chunks(file_index, readers.read_passages(source, format), (to,), label)

    def render_chunks() -> Iterator[object]:
        for chunk in parallel_annotation.annotate_chunks(annotator, read_chunks(), backend.threads):
            if isinstance(chunk, RenderedChunk):
                for warning in chunk.warnings:
                    options.print_diagnostic(f"{paths[chunk.text_index]}: {warning}", "warning")
                dropped_field_names.update(chunk.dropped_field_names)
                if chunk.token_count:
                    written_indices.add(chunk.text_index)
                yield chunk.get_rendering(to)
            elif len(paths) == 1:
                raise chunk.error
            else:
                options.print_diagnostic(chunk.error)
                failed_indices.add(chunk.text_index)
        if truncated_indices := failed_indices & written_indices:
            raise InputError(
                f"the output has only part of {paths[min(truncated_indices)]}, and is marked incomplete: "
                "correct or omit that file, and run again"
            )

    reduce_gc_frequency()
    output.write_stream(writers.join_renderings(render_chunks(), to), "replace")
    if dropped_field_names:
        options.print_diagnostic(
            dropped_fields.format_warning(dropped_field_names, [to]), "warning"
        )
    if failed_indices:
        raise typer.Exit(1)
