"""The ASGI application: static files and both APIs, behind the authentication middleware."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from importlib import resources
from pathlib import Path

from anyio import to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from deltos.web import api, error_handlers, middleware, search, udpipe
from deltos.web.client_pool import ClientPool
from deltos_core import display
from deltos_core.errors import UnavailableError

_STATIC_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_ROUTERS = (api.router, search.router, udpipe.router)
_SHUTDOWN_MESSAGE = "the server is stopping: retry after it restarts"
_DESCRIPTION = """Annotate, restore, date and place Ancient Greek, and trace its words' senses.

A UDPipe client that cannot send a header calls `/udpipe/TOKEN/process` and `/udpipe/TOKEN/models`."""


def build_app(pool: ClientPool, tokens: Sequence[str], corpus: Path | None) -> ASGIApp:
    app = FastAPI(
        title="Deltos",
        version="1",
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError), _handle_request_error
        ),
        lifespan=_size_thread_pool,
    )
    app.state.pool = pool
    app.state.corpus = corpus and corpus.resolve()
    app.add_middleware(_catch_exceptions)
    security = [
        Depends(HTTPBearer(auto_error=False))
    ]  # For OpenAPI only: the middleware checks it.
    for router in _ROUTERS:
        app.include_router(router, dependencies=security)
    directory = resources.files(__package__) / "static"
    files = {
        path: ((directory / name).read_bytes(), media_type)
        for path, (name, media_type) in _STATIC_FILES.items()
    }
    files["/drawings.css"] = display.render_styles().encode(), "text/css"
    for path, file in files.items():
        app.add_route(path, _make_file_endpoint(*file), include_in_schema=False)
    return middleware.AuthAndLimitsMiddleware(app, tokens, {*files, "/openapi.json"})


def _make_file_endpoint(
    content: bytes, media_type: str
) -> Callable[[Request], Awaitable[Response]]:
    async def serve_file(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return serve_file


async def _handle_request_error(request: Request, error: Exception) -> Response:
    return error_handlers.make_error_response(request.scope["path"], error)


def _catch_exceptions(app: ASGIApp) -> ASGIApp:
    """Catch every exception, or Starlette would re-raise it and uvicorn would log its message."""

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            cause = (
                UnavailableError(_SHUTDOWN_MESSAGE) if scope["app"].state.pool.is_closed else error
            )
            await error_handlers.make_error_response(scope["path"], cause)(scope, receive, send)

    return handle_request


@asynccontextmanager
async def _size_thread_pool(_: FastAPI) -> AsyncIterator[None]:
    """Allow a thread for every admitted request, so that one full route cannot block the others."""
    route_count = sum(len(router.routes) for router in _ROUTERS)
    to_thread.current_default_thread_limiter().total_tokens = (
        middleware.MAX_CONCURRENT_REQUESTS * route_count
    )
    yield
