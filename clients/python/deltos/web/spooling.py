"""Responses of any length in constant memory.

The body is complete before it is sent, so that an error late in a text still sets the status.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile

from starlette.responses import Response, StreamingResponse

from deltos.cancellation import is_cancelled
from deltos.web.error_handlers import CLIENT_CLOSED_REQUEST

_MAX_MEMORY_BYTES = 8 << 20
_CHUNK_BYTES = 1 << 20


def make_spooled_response(parts: Iterable[str], media_type: str) -> Response:
    """Consume `parts` on the route's thread, stopping early if the client disconnects."""
    with ExitStack() as cleanup:
        file = cleanup.enter_context(SpooledTemporaryFile(_MAX_MEMORY_BYTES))
        for part in parts:
            if is_cancelled():
                return Response(status_code=CLIENT_CLOSED_REQUEST)
            file.write(part.encode(errors="replace"))
        size = file.tell()
        file.seek(0)
        if size <= _CHUNK_BYTES:
            return Response(file.read(), media_type=media_type)
        deferred_cleanup = cleanup.pop_all()

    def iter_chunks() -> Iterator[bytes]:
        with deferred_cleanup:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    return StreamingResponse(iter_chunks(), 200, {"Content-Length": str(size)}, media_type)
