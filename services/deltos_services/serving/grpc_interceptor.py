"""Authentication, admission, routing and logging of gRPC requests, inside Ray's proxy.

By default Ray routes by a header, queues an unauthenticated request and starts a GPU replica for
it, and reports a replica's death as INTERNAL with a traceback.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Mapping
from functools import partial
from typing import Any

import grpc
from grpc import StatusCode
from grpc_health.v1 import health, health_pb2_grpc

from deltos_core import grpc_codec
from deltos_core.errors import AuthenticationError, DeltosError, InputError
from deltos_core.model_registry import TASKS
from deltos_core.transport import auth, logs
from deltos_core.transport.admission import (
    NO_RETRY_TRAILER,
    AdmissionController,
    RequestTooLargeError,
)
from deltos_services.serving.health import HealthServicer
from deltos_services.serving.metrics import RequestMetrics
from deltos_services.serving.ray_compat.ray_proxy_adapter import (
    RayProxyAdapter,
    format_queue_full_message,
)

Context = grpc.aio.ServicerContext[bytes, bytes]
type _ReplicaArguments = tuple[str, bytes, str]  # The method, the request and its ID.
_REQUEST_ID_PATTERN = re.compile(r"[A-Za-z0-9-]{8,64}")
_DEADLINE_MARGIN_SECONDS = 0.05  # A client cancels slightly before the server's deadline expires.


def add_services_to_server(_: object, server: grpc.aio.Server) -> None:
    """Register the services' handlers. Ray calls this like a generated `add_..._to_server`."""
    proxy, metrics = RayProxyAdapter(server), RequestMetrics()
    interceptor = GrpcInterceptor(proxy, metrics)
    proxy.remove_method("/ray.serve.RayServeAPIService/ListApplications")  # It checks no token.
    for task in TASKS:
        service = grpc_codec.get_service_descriptor(task)
        # Client streaming is identical on the wire, and runs a handler before its message is read.
        handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes | None]] = {
            method.name: (
                grpc.stream_stream_rpc_method_handler
                if method.server_streaming
                else grpc.stream_unary_rpc_method_handler
            )(partial(interceptor.handle_request, task, method.name, method.server_streaming))
            for method in service.methods
        }
        proxy.add_passthrough_service(service.full_name)
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )
    proxy.add_passthrough_service(health.SERVICE_NAME)
    health_pb2_grpc.add_HealthServicer_to_server(
        HealthServicer(proxy, metrics, interceptor.count_in_flight), server
    )


class GrpcInterceptor:
    def __init__(self, proxy: RayProxyAdapter, metrics: RequestMetrics) -> None:
        self._proxy, self._metrics = proxy, metrics
        if not (token := auth.get_environment_token()):
            raise AuthenticationError(f"a server needs a token: set {auth.TOKEN_ENV_VAR}")
        self._authenticator = auth.Authenticator([token])
        # One for each service, so that large requests to one cannot block the others.
        self._admission = {
            task: AdmissionController(format_queue_full_message(task)) for task in map(str, TASKS)
        }

    def count_in_flight(self, task: str) -> int:
        return self._admission[task].request_counts[task]

    async def handle_request(
        self,
        task: str,
        method: str,
        is_streaming: bool,
        messages: AsyncIterator[bytes],
        context: Context,
    ) -> bytes | None:
        start_time, status = time.perf_counter(), StatusCode.OK
        metadata = {key: str(value) for key, value in context.invocation_metadata() or ()}
        request_id = metadata.get(grpc_codec.REQUEST_ID_KEY, "")
        if not _REQUEST_ID_PATTERN.fullmatch(request_id):
            request_id = logs.generate_request_id()
        request_id_trailer = (grpc_codec.REQUEST_ID_KEY, request_id)
        context.set_trailing_metadata((request_id_trailer,))
        request_bytes = 0
        try:
            self._authenticate_request(metadata)
            # Ray's own queue limit omits requests that a full replica rejected, so a burst exceeds it.
            capacity = self._proxy.get_capacity(task)
            with self._admission[task].admit_request(task, capacity) as reserve_bytes:
                request = await anext(messages, None)
                if request is None:
                    raise InputError("the request has no message: send one")
                reserve_bytes(len(request))
                request_bytes = len(request)
                with self._proxy.acquire_handle(task) as handle:
                    if not is_streaming:
                        return await _forward_unary(handle, (method, request, request_id))
                    await _forward_stream(handle, (method, request, request_id), context)
                    return None
        except asyncio.CancelledError:
            seconds_left = context.time_remaining()
            is_expired = seconds_left is not None and seconds_left < _DEADLINE_MARGIN_SECONDS
            status = StatusCode.DEADLINE_EXCEEDED if is_expired else StatusCode.CANCELLED
            raise
        except Exception as exception:
            error = logs.sanitize_error(exception, request_id)
            status = grpc_codec.get_status_code(error)
            if isinstance(error, RequestTooLargeError):
                context.set_trailing_metadata((request_id_trailer, NO_RETRY_TRAILER))
            await context.abort(status, logs.truncate_message(str(error)))
        finally:
            seconds, tags = time.perf_counter() - start_time, {"task": task, "method": method}
            self._metrics.requests.inc(1, tags | {"status": status.name})
            if status is StatusCode.OK:
                self._metrics.latency_seconds.observe(seconds, tags)
            logs.log_request(
                request_id=request_id,
                **tags,
                status=status.name,
                ms=round(1000 * seconds, 1),
                bytes=request_bytes,
                peer=context.peer(),
            )

    def _authenticate_request(self, metadata: Mapping[str, str]) -> None:
        if not self._authenticator.is_authorized(metadata.get("authorization", "")):
            raise AuthenticationError(
                f"the server's token is missing or wrong: set {auth.TOKEN_ENV_VAR}, or send it as "
                "the metadata 'authorization: Bearer TOKEN'"
            )


async def _forward_unary(handle: Any, arguments: _ReplicaArguments) -> bytes:
    response = handle.options(method_name="handle_unary", stream=False).remote(*arguments)
    try:
        return _unwrap_response(await response)
    except asyncio.CancelledError:
        response.cancel()
        raise


async def _forward_stream(handle: Any, arguments: _ReplicaArguments, context: Context) -> None:
    responses = handle.options(method_name="handle_stream", stream=True).remote(*arguments)
    try:
        async for response in responses:
            if response is not None:
                await context.write(_unwrap_response(response))
    except grpc.aio.InternalError:  # The client disconnected during a write.
        responses.cancel()
        raise asyncio.CancelledError from None
    except asyncio.CancelledError:
        responses.cancel()
        raise


def _unwrap_response(response: bytes | DeltosError) -> bytes:
    if isinstance(response, DeltosError):
        raise response
    return response
