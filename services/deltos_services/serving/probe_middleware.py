"""Restricts Ray's HTTP port to KubeRay's health probe, so that no request there reaches a replica."""

from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from deltos_core.transport import keepalive
from deltos_services.serving.ray_compat.ray_proxy_adapter import add_grpc_server_options


def build_middleware() -> list[Middleware]:
    # This is the only hook that Ray's proxy calls before it creates its gRPC server.
    add_grpc_server_options(keepalive.get_server_options())
    return [Middleware(_allow_probes_only)]


def _allow_probes_only(app: ASGIApp) -> ASGIApp:
    async def filter_request(scope: Scope, receive: Receive, send: Send) -> None:
        is_probe = scope["type"] == "lifespan" or scope["path"] == "/-/healthz"
        target = app if is_probe else PlainTextResponse("This server speaks gRPC.", 404)
        await target(scope, receive, send)

    return filter_request
