"""The sense model's engine, which fits senses to snippets and disambiguates new ones."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from deltos_core import artifact
from deltos_core.errors import LimitError
from deltos_core.senses.fit import Progress, SenseFit
from deltos_core.senses.snippets import MAX_SNIPPETS, FitConfig, Snippets
from deltos_services.sense_model import fit_store, vectors

FILES = (*vectors.FILES, fit_store.INDEX_FILE)
_MAX_PROBABILITIES = 20 * MAX_SNIPPETS


class SenseModelEngine:
    """Lemma vectors and stored fits from one artifact. SciPy is imported on first use."""

    def __init__(self, directory: Path, device: str = "cpu") -> None:
        """Verify the artifact and read its index of fits.

        Args:
            directory: A sense-model artifact directory.
            device: Ignored. This engine always runs on the CPU.

        Raises:
            ModelError: The artifact is missing, corrupt, or belongs to another task.
        """
        self.manifest = artifact.verify_artifact(directory, "sense-model", FILES)
        self.fit_store = fit_store.FitStore(directory)
        self._directory = directory

    @cached_property
    def vectors(self) -> vectors.LemmaVectors:
        return vectors.LemmaVectors.load(self._directory)

    def fit(
        self, snippets: Snippets, settings: FitConfig, threads: int = 1
    ) -> Generator[Progress | SenseFit]:
        """Fit senses to `snippets`. Closing the generator cancels the fit.

        Args:
            snippets: The lemma's occurrences, each with a period.
            settings: The model, sense count and sampler options.
            threads: The worker thread count, which does not affect the result.

        Yields:
            Progress updates, and then the fit, without snippet ids or passages.

        Raises:
            InputError: The snippets are inconsistent or too few, or the model is unknown.
            LimitError: An option or the problem size exceeds a limit.
        """
        settings.validate()
        snippets.validate_for_fitting()
        from deltos_services.sense_model import fitting

        with ExitStack() as stack:
            stack.enter_context(_limit_blas_threads())
            pool = ThreadPoolExecutor(threads, "deltos-chain")
            stack.callback(pool.shutdown, cancel_futures=True)
            fit = yield from fitting.fit_senses(snippets, settings, self.vectors, pool.map)
        yield replace(fit, models={"sense-model": self.manifest.model.label})

    def disambiguate(self, fit: SenseFit, snippets: Snippets) -> list[list[float]]:
        """Classify new snippets with an existing fit.

        Args:
            fit: A fit of the snippets' lemma.
            snippets: The occurrences to classify. Periods and genres are optional.

        Returns:
            For each snippet, the probability of each sense in `fit.senses`.

        Raises:
            InputError: An argument is inconsistent, a genre is not in `fit`, or the snippets are
                dated and the fit's periods are not centuries.
            LimitError: The snippet count times the sense count exceeds the limit.
        """
        fit.validate()
        snippets.validate()
        if (size := max(len(snippets), len(snippets.words)) * len(fit.senses)) > _MAX_PROBABILITIES:
            raise LimitError(
                f"snippets × senses is {size}, and the limit is {_MAX_PROBABILITIES}: split the text"
            )
        from deltos_services.sense_model import evidence

        with _limit_blas_threads():
            return evidence.disambiguate(fit, snippets, self.vectors)


def _limit_blas_threads() -> Any:
    """Use one BLAS thread: on small matrices more add contention, and can change the rounding."""
    return _get_threadpool_controller().limit(limits=1, user_api="blas")


@cache
def _get_threadpool_controller() -> Any:
    import scipy.linalg  # noqa: F401 (The controller only detects loaded libraries.)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
