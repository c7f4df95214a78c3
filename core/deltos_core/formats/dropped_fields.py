"""The fields of treebank input that an output format cannot hold."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from deltos_core.document import Sentence
from deltos_core.formats.conllu_misc import ARTIFICIAL

_LOSSLESS_FORMATS = {"conllu", "json"}
_CITATION_FORMATS = {"paula", "parquet"}
_AGDT_METADATA_KEYS = {"document_id", "subdoc"}
_DERIVABLE_ENTRIES = {"_", ARTIFICIAL}
_OFFSET_ENTRIES = ("TokenRange=", "SpaceAfter=")


def find_dropped_fields(
    sentences: Sequence[Sentence], first_sentence_number: int, formats: Collection[str]
) -> frozenset[str]:
    """Name the input fields of `sentences` that none of `formats` holds.

    Offsets, the comment `text` and a `sent_id` that equals the sentence's number are derivable
    from any output, so they do not count.
    """
    if not _LOSSLESS_FORMATS.isdisjoint(formats):
        return frozenset()
    if "ud" in formats:
        return frozenset(name for s in sentences for name in _iter_dropped_ud_fields(s, formats))
    return frozenset(
        name
        for sentence_number, sentence in enumerate(sentences, first_sentence_number)
        for name in _iter_dropped_fields(sentence, sentence_number, formats)
    )


def format_warning(field_names: Iterable[str], formats: Iterable[str]) -> str:
    return (
        f"{' and '.join(formats)} output omits the input's {', '.join(sorted(field_names))}: "
        "use the output format conllu or json to keep every field"
    )


def _iter_dropped_ud_fields(sentence: Sentence, formats: Collection[str]) -> Iterator[str]:
    """`ud` is CoNLL-U without the ellipsis nodes, and so without the references to their positions."""
    if any(token.is_ellipsis for token in sentence.tokens):
        if set(formats) == {"ud"}:
            yield "ellipsis nodes"
        for source in filter(None, (token.source for token in sentence.tokens)):
            if source.deps != "_":
                yield "DEPS"
            if source.empty_nodes_before or source.empty_nodes_after:
                yield "empty nodes"


def _iter_dropped_fields(
    sentence: Sentence, sentence_number: int, formats: Collection[str]
) -> Iterator[str]:
    has_agdt, has_citations = "agdt" in formats, not _CITATION_FORMATS.isdisjoint(formats)
    if sentence.source and sentence.source.comments:
        if sentence.metadata.get("sent_id", str(sentence_number)) != str(sentence_number):
            yield "sent_id"
        if sentence.metadata.keys() - {
            "sent_id",
            "text",
            *(_AGDT_METADATA_KEYS if has_agdt else ()),
        }:
            yield "comments"
    if not has_agdt and sentence.source and any(value for _, value in sentence.source.attributes):
        yield "attributes"
    for token in sentence.tokens:
        if token.restored or token.uncertain or (token.citation and not has_citations):
            yield "MISC"
        if (token.speaker or token.is_speaker_label or token.entity) and "parquet" not in formats:
            yield "MISC"
        if source := token.source:
            multiword_misc = source.multiword_columns[-1] if source.multiword_columns else "_"
            entries = (*source.misc, *multiword_misc.split("|"))
            if any(
                e not in _DERIVABLE_ENTRIES and not e.startswith(_OFFSET_ENTRIES) for e in entries
            ):
                yield "MISC"
            if source.deps != "_":
                yield "DEPS"
            if source.empty_nodes_before or source.empty_nodes_after:
                yield "empty nodes"
            if source.attributes and not has_agdt:
                yield "attributes"
