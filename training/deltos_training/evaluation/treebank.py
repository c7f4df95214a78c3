"""Evaluation inputs from a gold treebank, and accuracy breakdowns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal

from deltos_core.document import Document, Sentence, Token
from deltos_core.formats import treebank
from deltos_core.text import greek
from deltos_core.text.tokenization import compounds
from deltos_core.ud import conversion
from deltos_services.inference.lexicon import FILES, Lexicon
from deltos_services.lemmatizer.tables import load_bundled_tables
from deltos_training.data import spellings, trees
from deltos_training.data.lemma_convention import LemmaConvention
from deltos_training.evaluation import conll_metrics

Variant = Literal["tokens", "raw", "unaccented", "capitals"]
CONVENTION_METRIC = "LemmasConv"
_NO_SPACE_BEFORE = re.compile(r"[,.;:·?!)\]”»’]")
_WORD_JOINING_CHARACTERS = greek.APOSTROPHES + re.sub("[()]", "", greek.EDITORIAL_SIGNS)
_CALIBRATION_BIN_COUNT = 15


def make_evaluation_input(
    gold: Sequence[Sentence], variant: Variant
) -> tuple[list[Sentence], str | Document]:
    """Return the reference sentences and the unannotated model input for `variant`."""
    if variant == "raw":
        return _make_raw_input(gold)
    respell = {"unaccented": spellings.strip_accents, "capitals": spellings.to_capitals}.get(
        variant, str
    )
    reference = [Sentence([replace(t, form=respell(t.form)) for t in s], s.metadata) for s in gold]
    return reference, strip_annotation(reference)


def convert_to_gold_scheme(gold: Sequence[Sentence], system: list[Sentence]) -> list[Sentence]:
    """Return `system`, with its AGDT trees converted to UD if the trees of `gold` are UD's."""
    if not any(map(conversion.has_ud_tree, gold)):
        return system
    converted = list(map(conversion.convert_sentence, system))
    if any(token.is_ellipsis for sentence in gold for token in sentence):
        return converted
    return list(filter(None, map(conversion.remove_ellipsis_nodes, converted)))


def strip_annotation(gold: Sequence[Sentence]) -> Document:
    sentences = [
        Sentence(treebank.mark_spaces([Token(t.form, t.surface and t.form) for t in s]))
        for s in gold
    ]
    return Document(treebank.assign_offsets(sentences), sentences)


def _make_raw_input(gold: Sequence[Sentence]) -> tuple[list[Sentence], str]:
    """Build one paragraph of raw text, with split words rejoined and no ellipsis nodes."""
    reference, parts = [], []
    for sentence in gold:
        # In running text, a token that is only a breathing, apostrophe or editorial sign would
        # merge with the adjacent word.
        removal_mask = [
            t.is_ellipsis or not greek.strip_marks(t.form).strip(_WORD_JOINING_CHARACTERS)
            for t in sentence
        ]
        if tokens := trees.remove_nodes(sentence.tokens, removal_mask):
            reference.append(Sentence(tokens, sentence.metadata))
            for previous, token in zip([Token(""), *tokens], tokens, strict=False):
                pair = (previous.form, token.form)
                is_joined = (
                    _NO_SPACE_BEFORE.fullmatch(token.form)
                    or compounds.split_compound("".join(pair)) == pair
                )
                parts.append(token.form if is_joined else " " + token.form)
    return reference, "".join(parts)


def restore_surface_forms(sentences: Sequence[Sentence]) -> None:
    """Reset each form that the tokenizer derived from context, so that the text aligns with gold."""
    for sentence in sentences:
        for _, group in groupby(sentence, lambda token: token.start):
            words = list(group)
            surface = words[0].surface
            if "".join(word.form for word in words) != surface:
                for word in words[:-1]:
                    word.form, surface = surface[: len(word.form)], surface[len(word.form) :]
                words[-1].form = surface


def score_annotation(gold: Sequence[Sentence], system: Sequence[Sentence]) -> dict[str, float]:
    """Return the CoNLL 2018 scores, and the lemma score with the convention applied to `gold`."""
    scores = conll_metrics.score_sentences(gold, system)
    mapped_scores = conll_metrics.score_sentences(apply_convention(gold), system)
    return _add_convention_score(scores, mapped_scores)


def _add_convention_score(
    scores: dict[str, float], mapped_scores: dict[str, float]
) -> dict[str, float]:
    """Insert the lemma score of `mapped_scores` after that of `scores`."""
    items = list(scores.items())
    items.insert(list(scores).index("Lemmas") + 1, (CONVENTION_METRIC, mapped_scores["Lemmas"]))
    return dict(items)


def apply_convention(
    sentences: Sequence[Sentence], convention: LemmaConvention | None = None
) -> list[Sentence]:
    """Copy `sentences` with the lemmas of `convention` (default: the bundled lemmatizer's)."""
    convention = convention or _load_bundled_convention()
    return [convention.map_sentence(sentence) for sentence in sentences]


@cache
def _load_bundled_convention() -> LemmaConvention:
    return LemmaConvention.from_headwords(load_bundled_tables().headwords)


def compute_breakdown(
    gold: Sequence[Sentence], system: Sequence[Sentence], model_directory: Path | None
) -> dict[str, dict[str, float]]:
    """Compute the accuracy on groups of gold words, and the expected calibration error.

    A word's source is the part of its `sent_id` before the last slash. A form is unseen if its bare
    form is not in the lexicon in `model_directory`.
    """
    scores, mapped_scores = (
        _score_groups(reference, system, model_directory)
        for reference in (gold, apply_convention(gold))
    )
    return {name: _add_convention_score(scores[name], mapped_scores[name]) for name in scores}


def _score_groups(
    gold: Sequence[Sentence], system: Sequence[Sentence], model_directory: Path | None
) -> dict[str, dict[str, float]]:
    matches = conll_metrics.Alignment(gold, system).matches
    known_forms = (
        Lexicon.load(model_directory).forms
        if model_directory and (model_directory / FILES[0]).exists()
        else None
    )
    source_names = (s.metadata.get("sent_id", "").rpartition("/")[0] for s in gold for _ in s)
    groups = defaultdict(list)
    for match, source in zip(matches, source_names, strict=True):
        groups[f"relation {match.gold.relation}"].append(match)
        if source:
            groups[f"source {source}"].append(match)
        if known_forms and greek.is_greek(match.gold.form):
            groups[
                "forms seen"
                if greek.get_bare_form(match.gold.form) in known_forms
                else "forms unseen"
            ].append(match)
    scores = {
        name: {**conll_metrics.compute_percentages(group, len(group)), "Tokens": len(group)}
        for name, group in sorted(groups.items())
    }
    if any(match.system and match.system.confidence for match in matches):  # UD trees have none.
        scores["calibration error"] = _compute_calibration_errors(matches)
    return scores


def _compute_calibration_errors(matches: Sequence[conll_metrics.Match]) -> dict[str, float]:
    rows = [
        (
            (
                confidence.tag,
                confidence.head,
                confidence.head * confidence.relation,
                token.alternatives[0].probability,
            ),
            match.correct,
        )
        for match in matches
        if (token := match.system) and (confidence := token.confidence)
    ]
    return {
        metric: conll_metrics.compute_calibration_error(
            [probabilities[column] for probabilities, _ in rows],
            [metric in correct_metrics for _, correct_metrics in rows],
            _CALIBRATION_BIN_COUNT,
        )
        for column, metric in enumerate(("XPOS", "UAS", "LAS", "Lemmas"))
    }
