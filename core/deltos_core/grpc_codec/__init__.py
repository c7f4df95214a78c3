"""The gRPC services, status codes, size limits and common messages, for the server and the SDK."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from google.protobuf.descriptor import ServiceDescriptor
from grpc import Channel, StatusCode

from deltos_core import errors
from deltos_core.model_registry import Model, Task
from deltos_protos.v1 import (
    attributor_pb2,
    attributor_pb2_grpc,
    lemmatizer_pb2,
    lemmatizer_pb2_grpc,
    parser_pb2,
    parser_pb2_grpc,
    restorer_pb2,
    restorer_pb2_grpc,
    sense_model_pb2,
    sense_model_pb2_grpc,
)
from deltos_protos.v1 import document_pb2 as pb


class GrpcService(NamedTuple):
    descriptor: ServiceDescriptor
    create_stub: Callable[[Channel], Any]
    list_models_method: str


SERVICES: dict[Task, GrpcService] = {
    "parser": GrpcService(
        parser_pb2.DESCRIPTOR.services_by_name["ParserService"],
        parser_pb2_grpc.ParserServiceStub,
        "ListParsers",
    ),
    "lemmatizer": GrpcService(
        lemmatizer_pb2.DESCRIPTOR.services_by_name["LemmatizerService"],
        lemmatizer_pb2_grpc.LemmatizerServiceStub,
        "ListLemmatizers",
    ),
    "sense-model": GrpcService(
        sense_model_pb2.DESCRIPTOR.services_by_name["SenseModelService"],
        sense_model_pb2_grpc.SenseModelServiceStub,
        "ListSenseModels",
    ),
    "restorer": GrpcService(
        restorer_pb2.DESCRIPTOR.services_by_name["RestorerService"],
        restorer_pb2_grpc.RestorerServiceStub,
        "ListRestorers",
    ),
    "attributor": GrpcService(
        attributor_pb2.DESCRIPTOR.services_by_name["AttributorService"],
        attributor_pb2_grpc.AttributorServiceStub,
        "ListAttributors",
    ),
}
# An error has the status of the first class here that it is an instance of.
STATUSES: dict[type[errors.DeltosError], StatusCode] = {
    errors.LimitError: StatusCode.OUT_OF_RANGE,
    errors.InputError: StatusCode.INVALID_ARGUMENT,
    errors.ModelError: StatusCode.FAILED_PRECONDITION,
    errors.AuthenticationError: StatusCode.UNAUTHENTICATED,
    errors.DeadlineError: StatusCode.DEADLINE_EXCEEDED,
    errors.BusyError: StatusCode.RESOURCE_EXHAUSTED,
    errors.NotServedError: StatusCode.UNIMPLEMENTED,
    errors.UnavailableError: StatusCode.UNAVAILABLE,
    errors.DeltosError: StatusCode.INTERNAL,
}
MAX_TEXTS = 10_000
MAX_REQUEST_BYTES = 16 << 20
MAX_RESPONSE_BYTES = 64 << 20
REQUEST_ID_KEY = "x-request-id"


def get_service_descriptor(task: Task) -> ServiceDescriptor:
    return SERVICES[task].descriptor


def format_too_large_message(size: int) -> str:
    return f"a request of {size} bytes exceeds the limit of {MAX_REQUEST_BYTES}: split its text"


def get_status_code(error: errors.DeltosError) -> StatusCode:
    return next(code for error_class, code in STATUSES.items() if isinstance(error, error_class))


def error_from_status(code: int, message: str) -> errors.DeltosError:
    error_classes = {
        status.value[0]: error_class
        for error_class, status in STATUSES.items()
        if error_class is not errors.DeltosError
    }
    return error_classes.get(code, errors.ServerError)(message)


def encode_model(model: Model) -> pb.Model:
    return pb.Model(task=model.task, name=model.name, version=model.version)


def decode_model(message: pb.Model) -> Model:
    return Model(message.task, message.name, message.version)


def encode_error(error: errors.DeltosError) -> pb.Error:
    return pb.Error(code=get_status_code(error).value[0], message=str(error))


def get_model_labels(models: Iterable[pb.Model]) -> dict[str, str]:
    return {model.task: decode_model(model).label for model in models}
