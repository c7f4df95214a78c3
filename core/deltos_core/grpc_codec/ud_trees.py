"""The Universal Dependencies fields of an encoded document."""

from collections.abc import Iterable

from deltos_core.document import Document
from deltos_core.passage import AnnotationResult
from deltos_core.ud import conversion
from deltos_protos.v1 import document_pb2 as pb


def add_to_results(results: Iterable[AnnotationResult], messages: Iterable[pb.Result]) -> None:
    """Call `add_to_document` for each of `results` that is not an error."""
    for result, message in zip(results, messages, strict=True):
        if isinstance(result, Document):
            add_to_document(result, message.document)


def add_to_document(document: Document, message: pb.Document) -> None:
    """Set `ud` on each token of `message`, which is the encoding of the parsed `document`."""
    for sentence, sentence_message in zip(document.sentences, message.sentences, strict=True):
        tokens = conversion.convert_sentence(sentence).tokens
        for token, token_message in zip(tokens, sentence_message.tokens, strict=True):
            ud = token_message.ud
            ud.head, ud.relation, ud.upos = token.head or 0, token.relation or "", token.upos or ""
