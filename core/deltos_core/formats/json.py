"""JSON output: one `json_schemas.Document`, with one sentence per line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from deltos_core import json_schemas
from deltos_core.document import Document, Sentence, Token, TokenSource

Rendering = tuple[str, list[str], dict[str, str]]
"""The encoded sentences, the warnings and the models of one document."""
_encode = json.JSONEncoder(ensure_ascii=False).encode
_HEADER = '{"sentences": ['


def render(document: Document) -> Rendering:
    lines = (_encode(_convert_sentence(sentence, document)) for sentence in document.sentences)
    return ",\n".join(lines), document.warnings, document.models


def assemble(renderings: Iterable[Rendering]) -> Iterator[str]:
    """Stream the sentences, then write the other fields, which accumulate until the end."""
    header, separator = _HEADER, "\n"
    fields: json_schemas.Document = {"sentences": [], "warnings": [], "models": {}}
    for lines, warnings, models in renderings:
        fields["warnings"] += warnings
        fields["models"] |= models
        if lines:
            yield header + separator + lines
            header, separator = "", ",\n"
    yield f"{header}\n{_encode(fields).removeprefix(_HEADER)}\n"


def _convert_sentence(sentence: Sentence, document: Document) -> json_schemas.Sentence:
    fields: json_schemas.Sentence = {
        "text": document.get_sentence_text(sentence),
        "start": sentence[0].start,
        "end": max(token.end for token in sentence),
        "metadata": sentence.metadata,
        "tokens": [_convert_token(token, token_id) for token_id, token in enumerate(sentence, 1)],
    }
    if sentence.source and sentence.source.comments:
        fields["comments"] = sentence.source.comments
    return fields


def _convert_token(token: Token, token_id: int) -> json_schemas.Token:
    fields: json_schemas.Token = {
        "id": token_id,
        "surface": token.surface,
        "form": token.form,
        "start": token.start,
        "end": token.end,
        "lemma": token.lemma,
        "upos": token.upos,
        "xpos": token.xpos,
        "feats": token.feats,
        "head": token.head,
        "relation": token.relation,
    }
    if token.citation:
        fields["citation"] = token.citation
    if token.speaker:
        fields["speaker"] = token.speaker
    if token.is_speaker_label:
        fields["is_speaker_label"] = True
    if token.entity:
        fields["entity"] = token.entity
    if token.pleiades_id:
        fields["pleiades_id"] = token.pleiades_id
    if token.restored:
        fields["restored"] = token.restored
    if token.uncertain:
        fields["uncertain"] = token.uncertain
    if token.value:
        fields["value"] = token.value
    if token.homograph:
        fields["homograph"] = token.homograph
    if token.confidence:
        tag, head, relation = token.confidence
        fields["confidence"] = {"tag": tag, "head": head, "relation": relation}
    if token.alternatives:
        fields["alternatives"] = [
            {"lemma": lemma, "probability": probability}
            for lemma, probability in token.alternatives
        ]
    if token.source and (source := _convert_source(token.source)):
        fields["source"] = source
    return fields


def _convert_source(source: TokenSource) -> dict[str, Any]:
    fields = source._asdict() | {"attributes": dict(source.attributes)}
    return {name: value for name, value in fields.items() if value and value != "_"}
