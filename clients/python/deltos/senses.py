"""The client's sense-model methods. The client reads corpora and tables, and a server never does."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from deltos import inputs, progress_bars
from deltos.extras import require_extra
from deltos.inputs import Location, TextSource
from deltos.transports import Transport
from deltos.workers import RequestPool
from deltos_core.document import Document
from deltos_core.errors import DeadlineError, InputError
from deltos_core.formats.readers import InputFormat
from deltos_core.senses import occurrences
from deltos_core.senses.fit import Progress, SenseFit, Usage
from deltos_core.senses.snippet_source import SnippetSource
from deltos_core.senses.snippets import (
    DEFAULT_WINDOW,
    MIN_SNIPPETS,
    PAPER_WINDOW,
    FitConfig,
    Method,
)
from deltos_core.text import greek

_MIN_LEMMA_PROBABILITY = 0.05


class SenseMethods:
    """A mixin of `Client`."""

    _transport: Transport
    _workers: RequestPool
    _progress: bool
    annotate: Callable[..., Document]
    lemmatize: Callable[..., Document]

    def fitted_lemmas(self, *, timeout: float | None = None) -> list[str]:
        """List the lemmas that have a precomputed fit.

        Args:
            timeout: The time limit in seconds.

        Returns:
            The lemmas that `senses` accepts.

        Raises:
            DeadlineError: `timeout` expired.
        """
        self._workers.check_open()
        return self._transport.list_fitted_lemmas(timeout)

    def senses(self, lemma: str, *, timeout: float | None = None) -> SenseFit:
        """Get a precomputed fit.

        Args:
            lemma: One of `fitted_lemmas`. It may be inflected, unaccented or in Beta Code.
            timeout: The time limit in seconds.

        Returns:
            The fit. Its first warning names the resolved lemma, if that differs from `lemma`.

        Raises:
            InputError: `lemma` has no precomputed fit.
            DeadlineError: `timeout` expired.
        """
        from deltos_core.senses import lemma_lookup

        deadline = _Deadline(timeout)
        counts = dict.fromkeys(self.fitted_lemmas(timeout=deadline.check_remaining()), MIN_SNIPPETS)
        resolved_lemma, warnings = lemma_lookup.resolve_lemma(
            lemma,
            counts,
            self._iter_candidate_lemmas,
            "among the fitted lemmas",
            "fit it to a corpus",
        )
        fit = self._transport.get_senses(resolved_lemma, deadline.check_remaining())
        fit.warnings[:0] = warnings
        return fit

    def fit_senses(
        self,
        lemma: str,
        *,
        corpus: Location | None = None,
        snippets: Location | None = None,
        senses: int | None = None,
        by: str | None = None,
        model: Method = "default",
        window: int | None = None,
        setting: int = 3,
        chains: int = 4,
        iterations: int | None = None,
        seed: int = 0,
        progress: Callable[[Progress], object] | None = None,
        on_lemma: Callable[[str], object] | None = None,
        timeout: float | None = None,
    ) -> SenseFit:
        """Fit a lemma's senses to a corpus or a snippet table.

        Args:
            lemma: The target lemma. With `corpus`, it may be inflected, unaccented or in Beta Code.
            corpus: A local directory of CoNLL-U files with a metadata table.
            snippets: A local snippet table. Pass exactly one of `corpus` and `snippets`.
            senses: The sense count, from 1 to 20. None selects it by held-out likelihood.
            by: The column to use as the genre, such as "author".
            model: "default", "gasc", "scan" or "gasc-independent".
            window: Context words per side. Defaults to 7 for a corpus and to all words for a
                table, or to 5 if `model` is not "default".
            setting: The hyperparameter setting, 1, 2 or 3, if `model` is not "default".
            chains: The Markov chain count, from 2 to 8.
            iterations: Iterations per chain, including warm-up. Defaults to 300, or to 1,000 if
                `model` is not "default".
            seed: The random seed.
            progress: Receives each progress update, and replaces the notebook progress bar.
            on_lemma: Receives the resolved lemma before sampling, and may raise to cancel the fit.
            timeout: The time limit in seconds.

        Returns:
            The fit, with snippet ids and example passages.

        Raises:
            InputError: The corpus or table is invalid, or has fewer than 20 snippets of `lemma`.
            LimitError: An option or the problem size exceeds a limit.
            DeadlineError: `timeout` expired.
        """
        self._workers.check_open()
        config = FitConfig(model, senses, window, setting, chains, iterations, seed)
        config.validate()
        deadline, first_update = _Deadline(timeout), Progress("reading", 0, 1)
        show_bar = self._progress and not progress
        with progress_bars.show_progress(first_update, show_bar) as update_bar:
            if progress:
                progress(first_update)
            source = self._load_snippets(lemma, corpus, snippets, by, config)
            source.snippets.validate_for_fitting()
            if on_lemma:
                on_lemma(source.snippets.lemma)
            events = self._transport.fit_senses(source.snippets, config, deadline.check_remaining())
            with closing(events):
                while isinstance(event := next(events), Progress):
                    self._workers.check_open()
                    deadline.check_remaining()
                    (progress or update_bar)(event)
        source.attach_to_fit(event)
        return event

    def disambiguate(
        self,
        fit: SenseFit | str,
        text: TextSource,
        *,
        date: int | None = None,
        genre: str | None = None,
        lemmatized: bool = False,
        format: InputFormat | None = None,
        timeout: float | None = None,
    ) -> list[Usage]:
        """Compute sense probabilities for each occurrence of a lemma in a text.

        Args:
            fit: A fit, or a lemma that `senses` accepts.
            text: Any input of `annotate`. A `Document` that has lemmas is not annotated again.
            date: The text's year, negative for BCE.
            genre: The text's genre, one of `fit.genres`.
            lemmatized: Skip annotation, and use the input's lemmas, or else its forms as lemmas.
            format: The input format. None detects it.
            timeout: The time limit in seconds.

        Returns:
            One usage per occurrence, in text order.

        Raises:
            InputError: The lemma, `genre` or `date` is invalid, or `date` is set and the fit's
                periods are not centuries.
            LimitError: The text has too many occurrences.
            DeadlineError: `timeout` expired.
        """
        deadline = _Deadline(timeout)
        if not isinstance(fit, SenseFit):
            fit = self.senses(fit, timeout=deadline.check_remaining())
        if lemmatized or (isinstance(text, Document) and any(token.lemma for token in text.tokens)):
            chunks = (passage.to_document() for passage in inputs.iter_passages(text, format))
            document = Document.concatenate(chunks)
        else:
            document = self.annotate(text, format=format, timeout=deadline.check_remaining())
        snippets, usages = occurrences.make_query(document, fit, date, genre)
        if usages:
            rows = self._transport.disambiguate(fit, snippets, deadline.check_remaining())
            for usage, probabilities in zip(usages, rows, strict=True):
                usage.probabilities = probabilities
        return usages

    def _load_snippets(
        self,
        lemma: str,
        corpus_directory: Location | None,
        table_path: Location | None,
        genre_column: str | None,
        config: FitConfig,
    ) -> SnippetSource:
        from deltos_core.senses import lemma_lookup, snippet_table

        if table_path is not None and corpus_directory is None:
            table = snippet_table.read_snippet_table(Path(table_path))
            return snippet_table.extract_snippets(table, greek.to_nfc(lemma.strip()), genre_column)
        if table_path is not None or corpus_directory is None:
            raise InputError("a fit needs one data source: pass either corpus or snippets")
        with require_extra("cpu"):
            from deltos_core.senses.corpus import Corpus
        corpus = Corpus(Path(corpus_directory), genre_column)
        resolved_lemma, warnings = lemma_lookup.resolve_lemma(
            lemma, corpus.count_lemmas(), self._iter_candidate_lemmas, "a lemma of the corpus"
        )
        window = config.window or (DEFAULT_WINDOW if config.model == "default" else PAPER_WINDOW)
        source = corpus.extract_snippets(resolved_lemma, window)
        source.snippets.warnings[:0] = warnings
        return source

    def _iter_candidate_lemmas(self, form: str) -> Iterator[str]:
        for token in self.lemmatize([[form]], alternatives=3).tokens:
            for lemma, probability in token.alternatives:
                if probability >= _MIN_LEMMA_PROBABILITY:
                    yield lemma


class _Deadline:
    """One timeout that spans several requests."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout, self._start_time = timeout, time.monotonic()

    def check_remaining(self) -> float | None:
        """Return the remaining seconds, or None without a timeout. Raise once it has expired."""
        if self._timeout is None:
            return None
        if (seconds := self._start_time + self._timeout - time.monotonic()) <= 0:
            raise DeadlineError(f"the timeout of {self._timeout} s expired: pass a longer timeout")
        return seconds
