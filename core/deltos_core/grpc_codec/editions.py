"""Conversion between editions and their results and the gRPC messages, by matching field names."""

from collections.abc import Iterable
from typing import Any

from deltos_core import grpc_codec, serialization
from deltos_core.documentary import Attribution, Edition, EditionResult, Kind, Restoration
from deltos_core.errors import DeltosError
from deltos_core.grpc_codec.fields import message_to_dict
from deltos_protos.v1 import document_pb2
from deltos_protos.v1 import edition_pb2 as pb
from deltos_protos.v1.attributor_pb2 import AttributeResult
from deltos_protos.v1.restorer_pb2 import RestoreResult

_KINDS: dict[int, Kind] = {pb.KIND_INSCRIPTION: "inscription", pb.KIND_PAPYRUS: "papyrus"}


def _encode_kind(kind: Kind | None) -> str:
    return f"KIND_{kind or 'unspecified'}".upper()


def encode_edition(edition: Edition) -> pb.Edition:
    return pb.Edition(
        text=edition.text,
        kind=pb.Kind.Value(_encode_kind(edition.kind)),
        notation=pb.GAP_NOTATION_ITHACA
        if edition.notation == "ithaca"
        else pb.GAP_NOTATION_UNSPECIFIED,
        readings=[pb.Reading(gap=gap, text=text) for gap, text in edition.readings],
    )


def decode_edition(message: pb.Edition) -> Edition:
    return Edition(
        message.text,
        _KINDS.get(message.kind),
        "ithaca" if message.notation == pb.GAP_NOTATION_ITHACA else "leiden",
        [(reading.gap, reading.text) for reading in message.readings],
    )


def get_result_fields(result: EditionResult) -> dict[str, Any]:
    """Return the fields of a RestoreResult or an AttributeResult, without the input text."""
    if isinstance(result, DeltosError):
        return {"error": grpc_codec.encode_error(result)}
    fields = serialization.to_dict(result)
    del fields["text"], fields["models"]
    if isinstance(result, Restoration):
        return {"restoration": fields}
    return {"attribution": fields | {"kind": _encode_kind(result.kind)}}


def decode_result(
    result: RestoreResult | AttributeResult, edition: Edition, models: Iterable[document_pb2.Model]
) -> EditionResult:
    if result.HasField("error"):
        return grpc_codec.error_from_status(result.error.code, result.error.message)
    request_fields = {"text": edition.text, "models": grpc_codec.get_model_labels(models)}
    if isinstance(result, RestoreResult):
        return serialization.from_dict(
            Restoration, message_to_dict(result.restoration) | request_fields
        )
    kind = _KINDS[result.attribution.kind]
    return serialization.from_dict(
        Attribution, message_to_dict(result.attribution) | request_fields | {"kind": kind}
    )
