"""The orchestration of engines, for the servicers, the batch job and the in-process transport.

Engines are arguments, typed as protocols, so importing this module imports none of them. Batching,
scheduling, deadlines and cancellation are the caller's: it regains control between the stages of an
annotation and between the steps of a restoration or a fit.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, runtime_checkable

from deltos_core.annotation_options import AnnotationOptions
from deltos_core.artifact import Manifest
from deltos_core.document import Document, Sentence
from deltos_core.documentary import (
    Attribution,
    Edition,
    EditionOptions,
    EditionResult,
    Gap,
    Restoration,
)
from deltos_core.errors import InputError
from deltos_core.model_registry import Model, Task
from deltos_core.passage import (
    MAX_ALTERNATIVES,
    AnnotationResult,
    Passage,
    collect_sentences,
    tokenize_passages,
)
from deltos_core.senses.fit import Progress, SenseFit
from deltos_core.senses.snippets import FitConfig, Snippets
from deltos_services.lexical_rules.runner import RuleRunner
from deltos_services.orthography import tokenizer


class Engine(Protocol):
    manifest: Manifest


class Parser(Engine, Protocol):
    def annotate(self, sentences: Sequence[Sentence], /, *, probabilities: bool) -> None: ...


class Lemmatizer(Engine, Protocol):
    def annotate(self, sentences: Sequence[Sentence], /, *, alternatives: int) -> None: ...


class Restorer(Engine, Protocol):
    def iter_restored_gaps(self, edition: Edition, options: EditionOptions, /) -> Iterator[Gap]: ...


@runtime_checkable
class Attributor(Engine, Protocol):
    def attribute(self, edition: Edition, options: EditionOptions, /) -> Attribution: ...


class StoredFits(Protocol):
    def __getitem__(self, lemma: str, /) -> SenseFit: ...

    def list_lemmas(self) -> list[str]: ...


class SenseModel(Engine, Protocol):
    @property
    def fit_store(self) -> StoredFits: ...

    def fit(
        self, snippets: Snippets, config: FitConfig, threads: int, /
    ) -> Generator[Progress | SenseFit]: ...

    def disambiguate(self, fit: SenseFit, snippets: Snippets, /) -> list[list[float]]: ...


@dataclass(frozen=True)
class ParseStage:
    """Sets each token's tag, head and relation. Requests with equal stages can share a batch."""

    task: ClassVar[Task] = "parser"
    probabilities: bool = False

    def annotate_sentences(self, engine: Parser, sentences: Sequence[Sentence]) -> None:
        engine.annotate(sentences, probabilities=self.probabilities)

    def apply_rules(self, rules: RuleRunner, _: Model) -> None:
        rules.revise_tags()


@dataclass(frozen=True)
class LemmatizeStage:
    """Sets each token's lemma, using its tag if it has one."""

    task: ClassVar[Task] = "lemmatizer"
    alternatives: int = 0

    def annotate_sentences(self, engine: Lemmatizer, sentences: Sequence[Sentence]) -> None:
        engine.annotate(sentences, alternatives=self.alternatives)

    def apply_rules(self, rules: RuleRunner, model: Model) -> None:
        rules.revise_lemmas(model, self.alternatives)


def plan_stages(options: AnnotationOptions) -> list[ParseStage | LemmatizeStage]:
    """Return the stages that follow tokenization, in execution order."""
    stages: list[ParseStage | LemmatizeStage] = []
    if options.operation in ("parse", "annotate"):
        stages.append(ParseStage(options.probabilities))
    if options.operation in ("lemmatize", "annotate"):
        alternatives = MAX_ALTERNATIVES if options.probabilities else options.alternatives
        stages.append(LemmatizeStage(alternatives))
    return stages


def annotate_passages(
    get_engine: Callable[[Task], Any], options: AnnotationOptions, passages: Sequence[Passage]
) -> list[AnnotationResult]:
    """Tokenize `passages` and run the planned stages on them as one batch, on the calling thread.

    Args:
        get_engine: Returns a task's engine. It is called only for the planned stages.
        options: What to compute.
        passages: The input.

    Returns:
        For each passage, its document or the `InputError` that rejects it.
    """
    results = tokenize_passages(passages, tokenizer.tokenize)
    sentences = collect_sentences(results)
    model_labels: dict[str, str] = {}
    # Engines load first, since the rules share the bundled lemmatizer's tables.
    stages = [(stage, get_engine(stage.task)) for stage in plan_stages(options)]
    rules = RuleRunner(results if stages else ())
    for stage, engine in stages:
        stage.annotate_sentences(engine, sentences)
        stage.apply_rules(rules, engine.manifest.model)
        model_labels |= _get_model_labels(engine)
    if options.entities:
        rules.mark_entities()
    rules.restore_forms()
    for passage, result in zip(passages, results, strict=True):
        if isinstance(result, Document):
            result.models = dict(model_labels)
            if passage.citations:
                passage.citations.apply_to(result)
    return results


def process_edition(
    engine: Restorer | Attributor, edition: Edition, options: EditionOptions
) -> Generator[None, None, EditionResult]:
    """Restore or attribute `edition`, yielding after each gap. An attribution is a single step.

    Returns:
        The result, or the `InputError` that rejects this edition, so that the others in its request
        are unaffected.
    """
    try:
        if isinstance(engine, Attributor):
            return engine.attribute(edition, options)
        gaps = []
        for gap in engine.iter_restored_gaps(edition, options):
            gaps.append(gap)
            yield
        return Restoration(edition.text, gaps, _get_model_labels(engine))
    except InputError as error:
        return error


def fit_senses(
    engine: SenseModel, snippets: Snippets, config: FitConfig, threads: int = 1
) -> Generator[Progress | SenseFit]:
    """Yield the progress of each step, and then the fit. Closing the generator stops sampling."""
    return engine.fit(snippets, config, threads)


def disambiguate_snippets(
    engine: SenseModel, fit: SenseFit | None, snippets: Snippets
) -> list[list[float]]:
    """Return probabilities [snippet, sense] under `fit`, or the lemma's stored fit if it is None."""
    return engine.disambiguate(engine.fit_store[snippets.lemma] if fit is None else fit, snippets)


def get_stored_fit(engine: SenseModel, lemma: str) -> SenseFit:
    """Return a shallow copy of the stored fit of `lemma`. Its contents must not be mutated."""
    return replace(engine.fit_store[lemma], models=_get_model_labels(engine))


def list_fitted_lemmas(engine: SenseModel) -> list[str]:
    return engine.fit_store.list_lemmas()


def _get_model_labels(engine: Engine) -> dict[str, str]:
    model = engine.manifest.model
    return {model.task: model.label}
