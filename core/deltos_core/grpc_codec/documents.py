"""Conversion between documents and their gRPC messages."""

from collections.abc import Iterable
from functools import lru_cache

from deltos_core import grpc_codec
from deltos_core.document import Alternative, Confidence, Document, Entity, Sentence, Token
from deltos_core.editorial_readings import EditorialReading
from deltos_core.passage import AnnotationResult, Passage
from deltos_core.speakers import SpeakerTurn
from deltos_core.text import greek, tagset
from deltos_protos.v1 import document_pb2 as pb

_get_upos = lru_cache(1 << 16)(tagset.get_upos)
_ENTITIES: dict[int, Entity] = {pb.ENTITY_PER: "PER", pb.ENTITY_LOC: "LOC", pb.ENTITY_GRP: "GRP"}


def encode_passage(passage: Passage) -> pb.Passage:
    notation = pb.NOTATION_LEIDEN if passage.notation == "leiden" else pb.NOTATION_UNSPECIFIED
    message = pb.Passage(notation=notation, offset=passage.offset, partial=passage.partial)
    if passage.sentences is None:
        message.text = passage.text
    for start, end, text, value in passage.readings:
        message.readings.add(start=start, end=end, text=text, value=value)
    if passage.turns is not None:
        message.speakers.SetInParent()
        for start, label_end, speaker in passage.turns:
            message.speakers.turns.add(start=start, label_end=label_end, speaker=speaker)
    for sentence in passage.sentences or ():
        _encode_sentence(sentence, message.sentences.add())
    return message


def decode_passage(message: pb.Passage) -> Passage:
    sentences = [_decode_sentence(sentence) for sentence in message.sentences]
    for token in (token for sentence in sentences for token in sentence.tokens):
        if not token.form:
            token.form = greek.normalize_form(token.surface)
    turns = [SpeakerTurn(t.start, t.label_end, t.speaker) for t in message.speakers.turns]
    is_leiden = message.notation == pb.NOTATION_LEIDEN
    return Passage(
        message.text,
        "leiden" if is_leiden else "text",
        sentences or None,
        message.offset,
        message.partial,
        readings=[_decode_reading(reading) for reading in message.readings],
        turns=turns if message.HasField("speakers") else None,
    )


def _decode_reading(message: pb.EditorialReading) -> EditorialReading:
    return EditorialReading(
        message.start,
        message.end,
        message.text if message.HasField("text") else None,
        message.value if message.HasField("value") else None,
    )


def encode_result(result: AnnotationResult, message: pb.Result) -> None:
    """Fill `message` in place, which avoids copying every token."""
    if isinstance(result, Document):
        encode_document(result, message.document)
    else:
        message.error.CopyFrom(grpc_codec.encode_error(result))


def encode_document(document: Document, message: pb.Document) -> None:
    message.SetInParent()
    message.warnings.extend(document.warnings)
    for sentence in document.sentences:
        _encode_sentence(sentence, message.sentences.add())


def decode_result(
    result: pb.Result, passage: Passage, models: Iterable[pb.Model]
) -> AnnotationResult:
    """Decode `result`, with the text, metadata, citations and `source` of `passage`, which are not sent."""
    if result.HasField("error"):
        return grpc_codec.error_from_status(result.error.code, result.error.message)
    sentences = [_decode_sentence(sentence) for sentence in result.document.sentences]
    for sentence, input_sentence in zip(sentences, passage.sentences or (), strict=False):
        sentence.metadata, sentence.source = input_sentence.metadata, input_sentence.source
        for token, input_token in zip(sentence.tokens, input_sentence.tokens, strict=True):
            token.citation, token.source = input_token.citation, input_token.source
    document = Document(
        passage.text,
        sentences,
        list(result.document.warnings),
        grpc_codec.get_model_labels(models),
        passage.offset,
    )
    if passage.citations:
        passage.citations.apply_to(document)
    return document


def _encode_sentence(sentence: Sentence, message: pb.Sentence) -> None:
    add_token = message.tokens.add
    for token in sentence.tokens:
        tag = token.xpos
        token_message = add_token(
            surface=token.surface,
            form=token.form,
            start=token.start,
            end=token.end,
            lemma=token.lemma,
            xpos=tag,
            upos=tag and _get_upos(tag, token.lemma, token.relation),
            feats=token.feature_string,
            head=token.head,
            relation=token.relation,
        )
        if token.speaker:
            token_message.speaker = token.speaker
        if token.has_details or not token.surface:
            details = pb.TokenDetails(
                ellipsis=token.is_ellipsis,
                restored=token.restored,
                uncertain=token.uncertain,
                value=token.value or 0,
                homograph=token.homograph or 0,
                speaker_label=token.is_speaker_label,
                entity=pb.Entity.Value(f"ENTITY_{token.entity or 'UNSPECIFIED'}"),
                pleiades_id=token.pleiades_id or 0,
                confidence=token.confidence and pb.Confidence(**token.confidence._asdict()),
                alternatives=[pb.Alternative(**other._asdict()) for other in token.alternatives],
            )
            token_message.details.CopyFrom(details)


def _decode_sentence(message: pb.Sentence) -> Sentence:
    tokens = []
    for item in message.tokens:
        head = item.head or (0 if item.HasField("head") else None)
        token = Token(
            item.form,
            item.surface,
            item.start,
            item.end,
            item.lemma or None,
            item.xpos or None,
            head,
            item.relation or None,
        )
        token.speaker = item.speaker or None
        if not token.surface and not item.details.ellipsis:  # The caller set only `form`.
            token.surface, token.form = token.form, greek.normalize_form(token.form)
        if item.HasField("details"):
            details = item.details
            token.restored, token.uncertain = tuple(details.restored), tuple(details.uncertain)
            token.value, token.homograph = details.value or None, details.homograph or None
            token.is_speaker_label = details.speaker_label
            token.entity = _ENTITIES.get(details.entity)
            token.pleiades_id = details.pleiades_id or None
            token.alternatives = tuple(
                Alternative(a.lemma, a.probability) for a in details.alternatives
            )
            if details.HasField("confidence"):
                token.confidence = Confidence(
                    details.confidence.tag, details.confidence.head, details.confidence.relation
                )
        tokens.append(token)
    return Sentence(tokens)
