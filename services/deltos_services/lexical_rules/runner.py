"""The order in which the lexical rules run around the engines."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache

from deltos_core import artifact, model_registry
from deltos_core.document import Document
from deltos_core.passage import AnnotationResult, Passage
from deltos_core.text.tokenization.chunking import MAX_CHUNK_CHARACTERS
from deltos_services.entities import recognizer
from deltos_services.lexical_rules import names, substitution
from deltos_services.lexical_rules.capitals import Position


class RuleRunner:
    """Applies the rules to each document of one request, in place.

    Construction replaces forms by the words that the engines should read. Call `revise_tags` after
    the parser, `revise_lemmas` after the lemmatizer, and `restore_forms` last.
    """

    def __init__(self, results: Iterable[AnnotationResult]) -> None:
        self._substitutions: list[substitution.Substitution] = []
        self._capitals_by_chunk: list[list[Position]] = []
        self._chunks: list[Document] = []
        for document in (result for result in results if isinstance(result, Document)):
            for chunk in _iter_chunks(document):
                substitutions, capitals = substitution.substitute_forms(chunk)
                self._substitutions += substitutions
                self._capitals_by_chunk.append(capitals)
                self._chunks.append(chunk)

    def revise_tags(self) -> None:
        substitution.discount_tags(self._substitutions)
        for capitals in self._capitals_by_chunk:
            names.unify_genders(capitals)

    def revise_lemmas(self, model: model_registry.Model, alternatives: int) -> None:
        """Revise the output of the lemmatizer `model`, which ranked up to `alternatives` lemmas."""
        is_custom = model.version != _get_bundled_version()
        for capitals in self._capitals_by_chunk:
            names.unify_lemmas(capitals, alternatives, trusts_predictions=is_custom)
        if alternatives:
            substitution.discount_lemmas(self._substitutions, alternatives)

    def mark_entities(self) -> None:
        """Mark the names, after `revise_lemmas`."""
        for chunk in self._chunks:
            recognizer.mark_entities(chunk.sentences)

    def restore_forms(self) -> None:
        substitution.restore_forms(self._substitutions)


def _iter_chunks(document: Document) -> Iterator[Document]:
    """Yield views of `document` that end where a client would split its text."""
    if len(document.text) <= MAX_CHUNK_CHARACTERS:
        yield document
        return
    passages = Passage(document.text, offset=document.offset).split_into_chunks()
    chunks = [Document(passage.text, offset=passage.offset) for passage in passages]
    boundaries = [chunk.offset for chunk in chunks[1:]]
    for sentence in document.sentences:
        chunks[bisect_right(boundaries, sentence[0].start)].sentences.append(sentence)
    yield from chunks


@cache
def _get_bundled_version() -> str:
    return artifact.read_manifest(model_registry.resolve_model_path("lemmatizer", None)).version
