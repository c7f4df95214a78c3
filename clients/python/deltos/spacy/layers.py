"""Speakers and names, as spaCy's token extensions and entity spans."""

from spacy.tokens import Doc, Span
from spacy.tokens import Token as SpacyToken

from deltos_core.document import Document, Token

for _name, _default in (("speaker", None), ("is_speaker_label", False)):
    if not SpacyToken.has_extension(_name):
        SpacyToken.set_extension(_name, default=_default)


def set_speakers(doc: Doc, document: Document, doc_indices: list[int]) -> None:
    for index, token in zip(doc_indices, document.tokens, strict=True):
        if token.speaker:
            doc[index]._.speaker = token.speaker
        if token.is_speaker_label:
            doc[index]._.is_speaker_label = True


def set_entities(doc: Doc, document: Document, doc_indices: list[int]) -> None:
    """Replace `doc.ents`. Adjacent names that agree, such as Γάιος Μάριος, are one span."""
    spans: list[Span] = []
    previous_key = None
    for index, token in zip(doc_indices, document.tokens, strict=True):
        key = token.entity and _get_span_key(token)
        if token.entity:
            start = spans.pop().start if key == previous_key else index
            spans.append(
                Span(doc, start, index + 1, token.entity, kb_id=f"{token.pleiades_id or ''}")
            )
        previous_key = key
    doc.ents = spans


def _get_span_key(token: Token) -> tuple[object, ...]:
    features = token.feats
    return token.entity, token.pleiades_id, features.get("Case"), features.get("Number")
