"""The web server, on a background thread."""

import ipaddress
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import uvicorn

from deltos.client import Client
from deltos.web import app
from deltos.web.client_pool import ClientPool
from deltos_core.transport import ports

_MAX_HEADER_BYTES = 1 << 20  # UDPipe clients may put the text in the query string.


class Site(NamedTuple):
    address: str
    link: str
    """A login URL. Its key expires with this server, so the token is never displayed."""


@contextmanager
def run_server(
    listener: socket.socket,
    token: str,
    create_client: Callable[[str | None], Client],
    corpus: Path | None = None,
) -> Iterator[Site]:
    """Serve on `listener`. `create_client` takes a parser's name, or None for the default.

    `corpus` is the only directory that requests may search.
    """
    key, pool = secrets.token_urlsafe(16), ClientPool(create_client)
    config = uvicorn.Config(
        app.build_app(pool, (token, key), corpus),
        http="h11",
        h11_max_incomplete_event_size=_MAX_HEADER_BYTES,
        ws="none",
        access_log=False,  # A path may hold the token, and a query the text.
        log_config=None,
        log_level="critical",
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    host, port = listener.getsockname()[:2]
    bound_ip = ipaddress.ip_address(host)
    if bound_ip.is_unspecified:
        host = "127.0.0.1" if bound_ip.version == 4 else "::1"
    address = f"http://{ports.format_address(host, port)}"
    thread.start()
    try:
        with closing(pool):
            # Browsers never send a URL fragment, even in Referer.
            yield Site(address, f"{address}/#key={key}")
    finally:
        server.should_exit = True
        thread.join(5)
