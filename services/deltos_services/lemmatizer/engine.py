"""The lemmatizer engine, which ranks lemmas for pairs of form and tag."""

from collections.abc import Sequence
from pathlib import Path

from deltos_core import artifact
from deltos_core.document import Alternative, Sentence
from deltos_core.model_registry import Device
from deltos_core.text import tagset
from deltos_services.inference import fixed_tags
from deltos_services.lemmatizer.candidate_ranker import CandidateRanker
from deltos_services.lemmatizer.generative_decoders import CharacterDecoder, SubwordDecoder
from deltos_services.lemmatizer.rankings import LemmaQuery, Ranking, assign_lemmas, collect_queries

_BACKENDS: dict[str, type[CandidateRanker | CharacterDecoder | SubwordDecoder]] = {
    artifact.DEFAULT_ARCHITECTURE: CandidateRanker,
    "dithrax": CharacterDecoder,
    "t5": SubwordDecoder,
}
_FILES = {architecture: backend.FILES for architecture, backend in _BACKENDS.items()}
_CACHE_SIZE = 100_000
_BATCH_QUERY_COUNT = 4096


class LemmatizerEngine:
    """The lemmatizer. It ranks lemmas by form and tag, and `assign_lemmas` applies the context.

    Args:
        directory: The lemmatizer artifact.
        device: The device to run on.

    Raises:
        ModelError: The artifact is missing or corrupt, or `device` is unavailable.
    """

    def __init__(self, directory: Path, device: Device = "cpu") -> None:
        self.manifest = artifact.verify_artifact(directory, "lemmatizer", _FILES)
        self._backend = _BACKENDS[self.manifest.architecture](directory, device)
        self._cache: dict[LemmaQuery, Ranking] = {}

    def annotate(self, sentences: Sequence[Sentence], *, alternatives: int = 0) -> None:
        """Set each token's lemma in place, using its tag if it has one.

        Args:
            sentences: The tokenized sentences.
            alternatives: The maximum number of ranked lemmas to store in `Token.alternatives`.
        """
        assign_lemmas(sentences, self.rank_lemmas(collect_queries(sentences)), alternatives)

    def rank_lemmas(self, queries: Sequence[LemmaQuery]) -> dict[LemmaQuery, Ranking]:
        """Rank the lemmas of each query.

        Args:
            queries: Pairs of a form and its tag. An invalid tag is treated as None.

        Returns:
            Each query's lemmas, in descending order of probability.
        """
        if len(self._cache) > _CACHE_SIZE:
            self._cache = {}  # Not clear(): other threads may be reading the old dict.
        cache = self._cache
        uncached = []
        for query in queries:
            if query not in cache:
                if fixed_tags.is_fixed(*query):
                    cache[query] = (Alternative(query[0], 1.0),)
                else:
                    uncached.append(query)
        for start in range(0, len(uncached), _BATCH_QUERY_COUNT):
            batch = uncached[start : start + _BATCH_QUERY_COUNT]
            valid_queries = [
                (form, tag if tag and tagset.is_tag(tag) else None) for form, tag in batch
            ]
            cache.update(zip(batch, self._backend(valid_queries), strict=True))
        return {query: cache[query] for query in queries}
