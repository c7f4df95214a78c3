"""One Ray Serve replica of a service: a serialized request in, a serialized response or an error out."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

import ray
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from deltos_core import grpc_codec
from deltos_core.errors import DeltosError, InputError, LimitError, ModelError
from deltos_core.model_registry import Task
from deltos_core.transport import logs
from deltos_services.serving.settings import ServiceSettings


def import_servicer_class(task: Task) -> Callable[[ServiceSettings], Any]:
    """Import only the servicer of `task`, so that a replica imports no other task's engine."""
    match task:
        case "parser":
            from deltos_services.serving.servicers.parser import ParserServicer

            return ParserServicer
        case "lemmatizer":
            from deltos_services.serving.servicers.lemmatizer import LemmatizerServicer

            return LemmatizerServicer
        case "sense-model":
            from deltos_services.serving.servicers.sense_model import SenseModelServicer

            return SenseModelServicer
        case "restorer":
            from deltos_services.serving.servicers.restorer import RestorerServicer

            return RestorerServicer
        case "attributor":
            from deltos_services.serving.servicers.attributor import AttributorServicer

            return AttributorServicer


class Replica:
    """Errors are returned as values: Ray would log a raised one, including the caller's text."""

    def __init__(self, settings: ServiceSettings) -> None:
        task = settings.task
        self._request_classes = {
            method.name: GetMessageClass(method.input_type)
            for method in grpc_codec.get_service_descriptor(task).methods
        }
        try:
            self._servicer = import_servicer_class(task)(settings)
        except ModelError as error:
            if not settings.gpu:
                raise
            context: Any = ray.get_runtime_context()
            raise ModelError(
                f"the {task} was given {context.get_assigned_resources()['GPU']:g} of GPU "
                f"{context.get_accelerator_ids()['GPU'][0]}, and cannot use it: {error}"
            ) from None

    async def handle_unary(
        self, method: str, request: bytes, request_id: str
    ) -> bytes | DeltosError:
        """Handle a unary RPC."""
        try:
            return _serialize_response(await self._dispatch_request(method, request))
        except Exception as error:
            return logs.sanitize_error(error, request_id)

    async def handle_stream(
        self, method: str, request: bytes, request_id: str
    ) -> AsyncIterator[bytes | DeltosError | None]:
        """Handle a server-streaming RPC."""
        yield None  # Ray fails intermittently on an empty stream, such as that of an empty text.
        try:
            async with aclosing(self._dispatch_request(method, request)) as responses:
                async for response in responses:
                    yield _serialize_response(response)
        except Exception as error:
            yield logs.sanitize_error(error, request_id)

    async def call_method(self, method: str, *arguments: object) -> Any:
        """Call a servicer method for another service, with Python values instead of messages."""
        try:
            return await getattr(self._servicer, method)(*arguments)
        except Exception as error:
            return logs.sanitize_error(error, logs.generate_request_id())

    async def check_health(self) -> None:
        """Refresh the model gauges, which Ray otherwise expires. Ray calls this every few seconds."""
        self._servicer.report_models()

    def _dispatch_request(self, method: str, request: bytes) -> Any:
        request_class = self._request_classes[method]
        try:
            message = request_class.FromString(request)
        except DecodeError:
            raise InputError(
                f"the message is not a valid {request_class.DESCRIPTOR.name}"
            ) from None
        return getattr(self._servicer, method)(message)


def _serialize_response(response: Message) -> bytes:
    data = response.SerializeToString()
    if len(data) > grpc_codec.MAX_RESPONSE_BYTES:
        raise LimitError(
            f"the response has {len(data)} bytes, and the limit is {grpc_codec.MAX_RESPONSE_BYTES}: "
            "split the request"
        )
    return data
