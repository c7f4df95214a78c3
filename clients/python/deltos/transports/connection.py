"""A gRPC connection with retries. gRPC errors are translated to Deltos errors here alone."""

import threading
import time
from collections.abc import Generator
from contextlib import nullcontext
from typing import Any, cast

import grpc
import tenacity

from deltos import cancellation
from deltos.transports.endpoint import Endpoint, Metadata
from deltos_core import errors, grpc_codec
from deltos_core.model_registry import Task
from deltos_core.transport import admission, auth, keepalive

# gRPC itself cancels the calls that an overloaded server is too slow even to reject.
_BUSY_CODES = (grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.CANCELLED)
_DEFAULT_TIMEOUT_SECONDS = 300  # Per request, so that a hung server is detected.
_MAX_CONNECT_ATTEMPTS = 5  # For a server that has never responded, and probably does not exist.
_RECONNECT_TIMEOUT_SECONDS = 30  # For a server that has responded before.
_INITIAL_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.2, 2.0
# Equal jitter: half of each backoff is random, so that rejected clients do not retry together.
_BACKOFF = tenacity.wait_combine(
    tenacity.wait_exponential(_INITIAL_BACKOFF_SECONDS / 2, _MAX_BACKOFF_SECONDS / 2),
    tenacity.wait_random_exponential(_INITIAL_BACKOFF_SECONDS / 2, _MAX_BACKOFF_SECONDS / 2),
)
_CHANNEL_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.max_receive_message_length", grpc_codec.MAX_RESPONSE_BYTES),
]


class Connection:
    def __init__(self, address: str, token: str | None) -> None:
        self._endpoint = Endpoint(address, token)
        self.address = self._endpoint.address
        self._channels: list[grpc.Channel] = []
        self._stubs_by_target: dict[str, dict[Task, Any]] = {}
        self._channel_lock = threading.Lock()
        self._has_responded, self._closed = False, threading.Event()

    def close(self) -> None:
        with self._channel_lock:
            self._closed.set()
        for channel in self._channels:
            channel.close()

    def call_unary(self, task: Task, method: str, request: Any, timeout: float | None) -> Any:
        timeout = _DEFAULT_TIMEOUT_SECONDS if timeout is None else timeout
        (response,) = self.iter_responses(task, method, request, timeout)
        return response

    def iter_responses(
        self, task: Task, method: str, request: Any, timeout: float
    ) -> Generator[Any]:
        """Call `method` and yield its responses. Every RPC is idempotent, so any can be retried.

        gRPC's built-in retries stop at five attempts, too few for a busy server, and never restart
        a stream.
        """
        if (size := request.ByteSize()) > grpc_codec.MAX_REQUEST_BYTES:
            raise errors.LimitError(grpc_codec.format_too_large_message(size))
        deadline = time.monotonic() + timeout
        metadata: Metadata = ()
        try:
            for attempt in self._create_retry_policy(deadline):
                with attempt:
                    cancellation.raise_if_cancelled()
                    target, metadata = self._endpoint.resolve_target()
                    call = getattr(self._get_stubs(target)[task], method)
                    yield from self._invoke_rpc(
                        call, request, deadline - time.monotonic(), metadata
                    )
        except grpc.FutureCancelledError:  # Only the cancel scope cancels a future.
            cancellation.raise_if_cancelled()
            raise
        except grpc.RpcError as error:
            cancellation.raise_if_cancelled()
            raise self._translate_error(error, has_token=bool(metadata)) from None

    def _create_retry_policy(self, deadline: float) -> tenacity.Retrying:
        """Retry a busy server until `deadline`, and an unreachable one within the limits above."""
        unavailable_since: float | None = None
        attempt_start_time = time.monotonic()

        def should_stop(state: tenacity.RetryCallState) -> bool:
            nonlocal unavailable_since, attempt_start_time
            assert state.outcome is not None
            error, now = cast(grpc.RpcError, state.outcome.exception()), time.monotonic()
            if now - attempt_start_time > _RECONNECT_TIMEOUT_SECONDS:
                unavailable_since = None  # The attempt had a connection, so this is a new outage.
            attempt_start_time = now + state.upcoming_sleep
            if error.code() in _BUSY_CODES:
                self._has_responded, unavailable_since = True, None
                return now + state.upcoming_sleep > deadline
            unavailable_since = unavailable_since or now
            self._has_responded |= _is_from_deltos(error)
            if not self._has_responded and state.attempt_number >= _MAX_CONNECT_ATTEMPTS:
                return True
            reconnect_deadline = unavailable_since + _RECONNECT_TIMEOUT_SECONDS
            return now + state.upcoming_sleep > min(deadline, reconnect_deadline)

        def sleep_unless_closed(seconds: float) -> None:
            self._closed.wait(seconds)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_retryable),
            wait=_BACKOFF,
            stop=should_stop,
            sleep=sleep_unless_closed,
            reraise=True,
        )

    def _get_stubs(self, target: str) -> dict[Task, Any]:
        """Return each task's stub for `target`, opening its channel on first use."""
        with self._channel_lock:
            if self._closed.is_set():
                raise errors.DeltosError("this client is closed: create a new one")
            if target not in self._stubs_by_target:
                proxy_option = ("grpc.enable_http_proxy", int(self._endpoint.allows_proxy))
                options = [*_CHANNEL_OPTIONS, *keepalive.get_client_options(), proxy_option]
                channel = (
                    grpc.secure_channel(target, grpc.ssl_channel_credentials(), options)
                    if self._endpoint.uses_tls
                    else grpc.insecure_channel(target, options)
                )
                self._channels.append(channel)
                self._stubs_by_target[target] = {
                    task: service.create_stub(channel)
                    for task, service in grpc_codec.SERVICES.items()
                }
            return self._stubs_by_target[target]

    def _invoke_rpc(
        self, call: Any, request: Any, timeout: float, metadata: Metadata
    ) -> Generator[Any]:
        """Yield the responses of one attempt. The current cancel scope, if any, can cancel it."""
        scope = cancellation.current_scope.get()
        is_unary = isinstance(call, grpc.UnaryUnaryMultiCallable)
        if is_unary and not scope:  # A blocking call avoids the polling thread of a future.
            response = call(request, timeout, metadata)
            self._has_responded = True
            yield response
            return
        rpc = (call.future if is_unary else call)(request, timeout, metadata)
        try:
            with scope.call_on_cancel(rpc.cancel) if scope else nullcontext():
                for response in [rpc.result()] if is_unary else rpc:
                    self._has_responded = True
                    yield response
        finally:
            rpc.cancel()

    def _translate_error(self, error: grpc.RpcError, *, has_token: bool) -> errors.DeltosError:
        code, details = error.code(), " ".join((error.details() or "").split())
        server = f"the server at {self.address}"
        if code == grpc.StatusCode.UNAUTHENTICATED and not has_token:
            return errors.AuthenticationError(
                f"{server} requires a token: set {auth.TOKEN_ENV_VAR}. The token file is used only "
                "for a running `deltos serve` that you started here"
            )
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return errors.DeadlineError(f"{server} did not respond in time: allow a longer timeout")
        if _is_too_large(error):
            return errors.LimitError(f"the message is too large for {server}: {details}")
        if not _is_from_deltos(error):
            if code == grpc.StatusCode.UNAVAILABLE:
                return errors.UnavailableError(
                    f"{server} is not available ({details.rpartition(': ')[2]}): check the address, "
                    "which is not the web page's, or start one with `deltos serve`"
                )
            if code in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.UNIMPLEMENTED):
                return errors.NotServedError(f"{server} is not Deltos: check the address")
        return grpc_codec.error_from_status(code.value[0], details)


def _is_retryable(error: BaseException) -> bool:
    return (
        isinstance(error, grpc.RpcError)
        and error.code() in (grpc.StatusCode.UNAVAILABLE, *_BUSY_CODES)
        and not _is_too_large(error)
        and not cancellation.is_cancelled()
    )


def _is_too_large(error: grpc.RpcError) -> bool:
    """Return whether RESOURCE_EXHAUSTED reports a size limit, of Deltos or of gRPC itself."""
    trailers = [(item.key, str(item.value)) for item in error.trailing_metadata() or ()]
    return error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and (
        admission.NO_RETRY_TRAILER in trailers or "larger than max" in (error.details() or "")
    )


def _is_from_deltos(error: grpc.RpcError) -> bool:
    """Return whether the status came from the server, as opposed to gRPC or a gateway."""
    return any(item.key == grpc_codec.REQUEST_ID_KEY for item in error.trailing_metadata() or ())
