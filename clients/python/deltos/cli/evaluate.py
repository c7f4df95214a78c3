"""The `deltos evaluate` command."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

import deltos
from deltos.cli import options, tables
from deltos.extras import require_extra
from deltos_core import model_registry
from deltos_core.documentary import Kind

Scores = dict[str, dict[str, float]]
InputVariant = Literal["tokens", "raw", "unaccented", "capitals"]


@options.expand_option_groups
def evaluate_models(
    *,
    gold: Annotated[
        Path,
        typer.Argument(
            help="A treebank in CoNLL-U or AGDT XML, or a .jsonl file of gaps or dated texts.",
            readable=False,
        ),
    ],
    system: Annotated[
        Path | None,
        typer.Argument(
            help="A system's annotation of the same treebank, to score instead of the models.",
            readable=False,
        ),
    ] = None,
    variant: Annotated[
        InputVariant,
        typer.Option(
            "--input",
            help="Treebanks: use gold tokens, raw text or respelled gold tokens as input.",
        ),
    ] = "tokens",
    breakdown: Annotated[
        bool,
        typer.Option(
            "--breakdown",
            help="Treebanks: also score by source and by relation, on unseen forms, and for calibration.",
        ),
    ] = False,
    unspaced: Annotated[
        bool,
        typer.Option(
            "--unspaced",
            help="Score only word segmentation, on the texts in capitals without spaces or punctuation.",
        ),
    ] = False,
    kind: options.Kind = None,
    unknown_length: Annotated[
        bool, typer.Option("--unknown-length", help="Gaps: hide their lengths from the restorer.")
    ] = False,
    baselines: Annotated[
        Path | None,
        typer.Option(
            metavar="PREPARED",
            help="Gaps and dates: also score count-based baselines built from this prepared directory.",
        ),
    ] = None,
    against: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIRECTORY", help="Gaps and dates: also score a trained Ithaca or Pythia."
        ),
    ] = None,
    to: Annotated[Literal["table", "json"], typer.Option(help="The output format.")] = "table",
    model: options.Model = None,
    lemmatizer: options.Lemmatizer = None,
    backend: options.BackendOptions,
) -> None:
    """Score the models on a treebank (CoNLL 2018 metrics), or on gaps or dates (Ithaca's metrics).

    Lemmas is the exact match. LemmasConv first maps the gold lemmas to Deltos' convention, in which
    εἶπον is λέγω.

    \b
    deltos evaluate test.conllu --model fast --input raw
    deltos evaluate gaps.jsonl --kind papyrus --baselines runs/prepared
    """
    if unspaced:
        if system or variant != "tokens" or breakdown or unknown_length or baselines or against:
            raise typer.BadParameter(
                "--unspaced scores only word segmentation: remove the other options."
            )
        scores = _score_segmentation(gold, backend)
    elif gold.suffix.lower() != ".jsonl":
        if kind or unknown_length or baselines or against:
            raise typer.BadParameter(
                "--kind, --unknown-length, --baselines and --against apply only to a .jsonl file."
            )
        if system is None:
            scores = _score_models_on_treebank(gold, variant, breakdown, backend, model, lemmatizer)
        else:
            if variant != "tokens" or breakdown:
                _print_warning("--input and --breakdown are ignored when scoring a SYSTEM file")
            scores = _score_system_file(gold, system)
    else:
        if system or variant != "tokens" or breakdown or lemmatizer:
            raise typer.BadParameter(
                "SYSTEM, --input, --breakdown and --lemmatizer apply only to a treebank."
            )
        scores = _score_documents(
            gold, kind, unknown_length, baselines, against or [], backend, model
        )
    _print_scores(scores, to)


def _score_system_file(gold: Path, system: Path) -> Scores:
    with require_extra("cpu"):
        from deltos_training.data import sources
        from deltos_training.evaluation import treebank
    expected = sources.read_treebank(gold)
    predicted = treebank.convert_to_gold_scheme(expected, sources.read_treebank(system))
    return {"all": treebank.score_annotation(expected, predicted)}


def _score_models_on_treebank(
    gold: Path,
    variant: InputVariant,
    breakdown: bool,
    backend: options.BackendOptions,
    model: str | None,
    lemmatizer: str | None,
) -> Scores:
    with require_extra("cpu"):
        from deltos_training.data import sources
        from deltos_training.evaluation import treebank

    with options.create_client(*backend, model=model, lemmatizer=lemmatizer) as client:
        expected, text = treebank.make_evaluation_input(sources.read_treebank(gold), variant)
        predicted = client.annotate(text, probabilities=breakdown).sentences
    if variant == "raw":
        treebank.restore_surface_forms(predicted)
    predicted = treebank.convert_to_gold_scheme(expected, predicted)
    scores = {"all": treebank.score_annotation(expected, predicted)}
    if breakdown:
        parser_directory = (
            None if backend.server else model_registry.resolve_model_path("parser", model)
        )
        scores |= treebank.compute_breakdown(expected, predicted, parser_directory)
    return scores


def _score_segmentation(gold: Path, backend: options.BackendOptions) -> Scores:
    with require_extra("cpu"):
        from deltos_training.data import sources
        from deltos_training.evaluation import documentary, segmentation

    if gold.suffix.lower() == ".jsonl":
        texts = [
            segmentation.list_text_words(re.sub(r"\?+", item.get("answer", "-"), item["text"]))
            for item in documentary.read_items(gold)
        ]
    else:
        texts = list(map(segmentation.list_sentence_words, sources.read_treebank(gold)))
    texts = [words for words in texts if any(map(str.isalpha, words))]
    with options.create_client(*backend) as client:
        documents = map(client.tokenize, map(segmentation.make_unspaced_text, texts))
        return {"all": segmentation.score_segmentation(texts, documents)}


def _score_documents(
    gold: Path,
    kind: Kind | None,
    unknown_length: bool,
    baselines: Path | None,
    against: list[Path],
    backend: options.BackendOptions,
    model: str | None,
) -> Scores:
    with require_extra("cpu"):
        from deltos_training.evaluation import documentary
    if baselines or against:
        with require_extra("cpu,train"):
            from deltos_training.papers.baselines import comparison

    items = documentary.read_items(gold)
    texts = [item["text"] for item in items]
    candidates = []
    if "answer" in items[0]:
        if unknown_length:
            texts = [item["text"].replace("?" * len(item["answer"]), "#") for item in items]
        with options.create_client(*backend, restorer=model) as client:
            restorations = _unwrap_results(client.restore_many(texts, kind=kind, notation="ithaca"))
        scores = {"Deltos": documentary.score_restorations(items, restorations)}
        candidates = [restoration.gaps[0].candidates for restoration in restorations]
    else:
        if unknown_length:
            _print_warning(
                "--unknown-length is ignored, because the file has dated texts, not gaps"
            )
        with options.create_client(*backend, attributor=model) as client:
            attributions = _unwrap_results(
                client.attribute_many(texts, kind=kind, notation="ithaca")
            )
        scores = {"Deltos": documentary.score_attributions(items, attributions)}
    if baselines:
        scores.update(comparison.score_count_baselines(items, baselines, kind))
    for model_directory in against:
        baseline_scores = dict(comparison.score_neural_baseline(items, model_directory, candidates))
        if not baseline_scores:
            _print_warning(
                f"{model_directory} is skipped: it only restores, and the file has dated texts"
            )
        scores |= baseline_scores
    return scores


def _print_warning(message: str) -> None:
    options.print_diagnostic(message, "warning")


def _unwrap_results[T](results: Iterable[T | deltos.DeltosError]) -> list[T]:
    """Collect `results`, raising the first error with its text's 1-based position."""
    values = []
    for position, result in enumerate(results, 1):
        if isinstance(result, deltos.DeltosError):
            raise type(result)(f"text {position}: {result}")
        values.append(result)
    return values


def _print_scores(scores: Scores, output_format: str) -> None:
    if output_format == "json":
        print(json.dumps(scores, indent=2))
        return
    metrics = list(dict.fromkeys(metric for row in scores.values() for metric in row))
    rows = [
        (
            name,
            *(
                f"{row[metric]:.2f}".removesuffix(".00") if metric in row else ""
                for metric in metrics
            ),
        )
        for name, row in scores.items()
    ]
    print(tables.format_table([("", *metrics), *rows]))
