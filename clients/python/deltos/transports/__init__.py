"""The interface between the client and the engines, implemented in process and over gRPC."""

from collections.abc import Generator
from typing import Protocol

from deltos_core.annotation_options import AnnotationOptions
from deltos_core.documentary import Edition, EditionOptions, EditionResult
from deltos_core.model_registry import Model
from deltos_core.passage import AnnotationResult, Passage
from deltos_core.senses.fit import Progress, SenseFit
from deltos_core.senses.snippets import FitConfig, Snippets


class Transport(Protocol):
    """Every method is thread-safe. `timeout` is in seconds."""

    def annotate_passages(
        self, options: AnnotationOptions, passages: list[Passage], timeout: float | None
    ) -> list[AnnotationResult]:
        """Return a document or an error for each passage."""

    def process_editions(
        self, options: EditionOptions, editions: list[Edition], timeout: float | None
    ) -> list[EditionResult]:
        """Return a restoration, an attribution or an error for each edition."""

    def fit_senses(
        self, snippets: Snippets, config: FitConfig, timeout: float | None
    ) -> Generator[Progress | SenseFit]:
        """Yield progress, and then the fit. Closing the generator stops sampling."""

    def disambiguate(
        self, fit: SenseFit, snippets: Snippets, timeout: float | None
    ) -> list[list[float]]:
        """Return probabilities [snippet, sense]."""

    def get_senses(self, lemma: str, timeout: float | None) -> SenseFit:
        """Return a copy of the stored fit of `lemma`, which the caller may mutate."""

    def list_fitted_lemmas(self, timeout: float | None) -> list[str]: ...

    def list_models(self) -> list[Model]: ...

    def close(self) -> None: ...
