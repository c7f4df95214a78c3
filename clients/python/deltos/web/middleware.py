"""Authentication, admission and cancellation of HTTP requests.

The token and the Content-Length are checked before the body is read.
"""

import asyncio
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deltos.cancellation import CancelScope, current_scope
from deltos.web import error_handlers
from deltos_core.errors import BusyError
from deltos_core.transport import admission, auth

MAX_CONCURRENT_REQUESTS = 64  # For each route.
_DRAIN_TIMEOUT_SECONDS = 5
# UDPipe clients send no header, and append their method to the configured base URL.
_TOKEN_PATH_PATTERN = re.compile(r"/udpipe/(.+?)/+(process|models)")
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _BodyReader:
    def __init__(self, receive: Receive) -> None:
        self.receive, self.has_more, self.is_disconnected = receive, True, False

    async def read_chunk(self) -> bytes:
        message = await self.receive()
        self.has_more = message.get("more_body", False)
        self.is_disconnected = message["type"] == "http.disconnect"
        return bytes(message.get("body", b""))


class AuthAndLimitsMiddleware:
    """Accepts any of `tokens`. GET and HEAD requests for `public_paths` need none."""

    def __init__(self, app: ASGIApp, tokens: Sequence[str], public_paths: Collection[str]) -> None:
        self._app, self._public_paths = app, public_paths
        self._authenticator = auth.Authenticator(tokens)
        self._admission = admission.AdmissionController(
            "the server has too many requests in flight: try again later"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        if scope["path"] in self._public_paths and scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send_with_headers)
            return
        reader = _BodyReader(receive)
        try:
            await self._admit_request(self._authenticate_request(scope), reader, send_with_headers)
        except (HTTPException, BusyError) as error:
            response = error_handlers.make_error_response(scope["path"], error)
            await _reject_request(response, reader, send_with_headers)

    def _authenticate_request(self, scope: Scope) -> Scope:
        """Check the origin and the token, and return `scope` without any token in its path."""
        headers = Headers(scope=scope)
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "cross-origin requests are forbidden: use this server's page")
        authorization = headers.get("authorization", "")
        if match := _TOKEN_PATH_PATTERN.fullmatch(scope["path"]):
            authorization, path = f"Bearer {match[1]}", f"/{match[2]}"
            scope = {**scope, "path": path, "raw_path": path.encode()}
        if not self._authenticator.is_authorized(authorization):
            raise HTTPException(
                401,
                "the server's token is missing or wrong: send the header 'Authorization: Bearer "
                "TOKEN', or give a UDPipe client a URL that ends in /udpipe/TOKEN",
            )
        return scope

    async def _admit_request(self, scope: Scope, reader: _BodyReader, send: Send) -> None:
        admission.check_request_size(int(Headers(scope=scope).get("content-length", 0)))
        route, body = "/".join(scope["path"].split("/")[:3]), bytearray()
        with self._admission.admit_request(route, MAX_CONCURRENT_REQUESTS) as reserve_bytes:
            while reader.has_more:
                chunk = await reader.read_chunk()
                reserve_bytes(len(chunk))  # A chunked body has no Content-Length.
                body += chunk
            if not reader.is_disconnected:
                await self._call_until_disconnect(scope, bytes(body), reader.receive, send)

    async def _call_until_disconnect(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        """Run the application in a cancel scope that ends with the response or the connection."""
        cancel_scope = CancelScope()
        unread_messages = [{"type": "http.request", "body": body}]

        async def wait_for_disconnect() -> Message:
            while (message := await receive())["type"] != "http.disconnect":
                pass
            cancel_scope.cancel()
            return message

        async def replay_messages() -> Message:
            return unread_messages.pop() if unread_messages else await asyncio.shield(disconnect)

        disconnect = asyncio.create_task(wait_for_disconnect())
        try:
            with current_scope.set(cancel_scope):
                await self._app(scope, replay_messages, send)
        finally:
            disconnect.cancel()
            cancel_scope.cancel()


async def _reject_request(response: Response, reader: _BodyReader, send: Send) -> None:
    """Send `response` now, then drain the body, or a client still sending sees a broken pipe."""
    status, headers = response.status_code, response.raw_headers
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_TIMEOUT_SECONDS):
            while reader.has_more:
                await reader.read_chunk()
    await send({"type": "http.response.body"})
