"""The `deltos restore` and `deltos attribute` commands."""

import json
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import deltos
from deltos.cli import options, output, tables
from deltos_core import documentary
from deltos_core.formats import jsonl

JsonlPath = Annotated[
    Path | None,
    typer.Option(
        "--jsonl",
        metavar="FILE",
        readable=False,
        help='Read JSON Lines records with "id" and "text", and write one result for each.',
    ),
]
Notation = Annotated[documentary.Notation, typer.Option(help="The notation of the gaps.")]
Saliency = Annotated[
    bool, typer.Option("--saliency", help="Add the words and characters with the highest saliency.")
]


@options.expand_option_groups
def restore_text(
    text: options.TextOrFile = None,
    jsonl_path: JsonlPath = None,
    kind: options.Kind = None,
    notation: Notation = "leiden",
    top: Annotated[
        int, typer.Option(help="The number of candidates per gap.")
    ] = documentary.DEFAULT_CANDIDATE_COUNT,
    readings: Annotated[
        list[str] | None,
        typer.Option(
            "--reading",
            metavar="[GAP:]LETTERS",
            help="Also score this restoration. GAP starts at 1.",
        ),
    ] = None,
    saliency: Saliency = False,
    to: options.To = None,
    model: options.Model = None,
    *,
    backend: options.BackendOptions,
) -> None:
    """Rank restorations for each gap of an inscription or papyrus.

    \b
    deltos restore "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"
    deltos restore decree.txt --kind inscription --reading 2:δήμῳ
    """
    if jsonl_path and (text or readings or to not in (None, "json")):
        raise typer.BadParameter(
            "it takes no text or --reading, and --to must be json.", param_hint="--jsonl"
        )
    sdk_options: dict[str, Any] = {
        "kind": kind,
        "notation": notation,
        "top": top,
        "saliency": saliency,
    }
    with options.create_client(*backend, restorer=model) as client:
        if jsonl_path:
            _process_jsonl(jsonl_path, partial(client.restore_many, **sdk_options))
            return
        restoration = client.restore(
            options.parse_text_or_file(text),
            readings=_parse_readings(readings or ()),
            **sdk_options,
        )
    output.print_result(restoration, to, tables.format_restoration)


@options.expand_option_groups
def attribute_text(
    text: options.TextOrFile = None,
    jsonl_path: JsonlPath = None,
    kind: options.Kind = None,
    notation: Notation = "leiden",
    top: Annotated[
        int, typer.Option(help="The number of places.")
    ] = documentary.DEFAULT_PLACE_COUNT,
    parallels: Annotated[
        int, typer.Option(help="The number of dated parallels.")
    ] = documentary.DEFAULT_PARALLEL_COUNT,
    saliency: Saliency = False,
    to: options.To = None,
    model: options.Model = None,
    *,
    backend: options.BackendOptions,
) -> None:
    """Date and place an inscription or papyrus.

    \b
    deltos attribute letter.txt --kind papyrus --saliency
    deltos attribute --jsonl texts.jsonl > dates.jsonl
    """
    if jsonl_path and (text or to not in (None, "json")):
        raise typer.BadParameter("it takes no text, and --to must be json.", param_hint="--jsonl")
    sdk_options: dict[str, Any] = {
        "kind": kind,
        "notation": notation,
        "top": top,
        "saliency": saliency,
    }
    with options.create_client(*backend, attributor=model) as client:
        if jsonl_path:
            _process_jsonl(
                jsonl_path, partial(client.attribute_many, parallels=parallels, **sdk_options)
            )
            return
        attribution = client.attribute(
            options.parse_text_or_file(text), parallels=parallels, **sdk_options
        )
    for warning in attribution.warnings:
        options.print_diagnostic(warning, "warning")
    output.print_result(attribution, to, tables.format_attribution)


def _parse_readings(readings: Iterable[str]) -> dict[int, list[str]]:
    """Group [GAP:]LETTERS values by 0-based gap index. GAP is 1-based, and defaults to 1."""
    readings_by_gap: dict[int, list[str]] = {}
    for reading in readings:
        match = re.fullmatch("([0-9]{1,9}):(.*)", reading, re.DOTALL)
        gap_number, letters = match.groups() if match else (1, reading)
        readings_by_gap.setdefault(int(gap_number) - 1, []).append(letters)
    return readings_by_gap


def _process_jsonl(
    path: Path, process_texts: Callable[[Iterable[str]], Iterator[documentary.EditionResult]]
) -> None:
    """Write one JSON line per record, in input order. Raise InputError at the end if any failed."""
    pending_records: deque[jsonl.JsonlRecord] = deque()
    failure_count = 0

    def read_texts() -> Iterator[str]:
        for record in jsonl.read_records(sys.stdin.buffer if str(path) == "-" else path):
            pending_records.append(record)
            yield record.text

    def format_lines() -> Iterator[str]:
        nonlocal failure_count
        for result in process_texts(read_texts()):
            record = pending_records.popleft()
            if isinstance(result, deltos.DeltosError):
                failure_count += 1
                body = json.dumps({"error": record.error or str(result)}, ensure_ascii=False)
            else:
                body = result.to_json()
            yield f'{{"id": {record.id_json}, {body.removeprefix("{")}\n'

    output.write_stream(format_lines())
    if failure_count:
        raise deltos.InputError(
            f'{failure_count} of the texts failed: see the "error" key of their output lines'
        )
