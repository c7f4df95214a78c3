"""The `deltos web` command, and the web options that `deltos serve` also uses."""

import os
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

import deltos
from deltos.cli import options, search, signals
from deltos.extras import require_extra
from deltos_core import model_registry
from deltos_core.errors import ServerError
from deltos_core.gc_tuning import reduce_gc_frequency
from deltos_core.transport import auth, ports

if TYPE_CHECKING:
    from deltos.web.server import Site

DEFAULT_PORT = 8590
Host = Annotated[
    str,
    typer.Option(help="The page's interface. 0.0.0.0 accepts other machines that have the token."),
]
Port = Annotated[
    int | None,
    typer.Option(
        min=0, max=65535, help=f"The page's port: by default {DEFAULT_PORT}, or else any free one."
    ),
]


@options.expand_option_groups
def web(
    *,
    host: Host = "127.0.0.1",
    port: Port = None,
    corpus: search.ServedCorpus = None,
    models: options.ModelOptions,
    backend: options.BackendOptions,
) -> None:
    """Serve the web page and its HTTP API alone, until Ctrl-C.

    The models run in this process, or on --server. The address goes to standard output.

    \b
    deltos web
    deltos web --server 127.0.0.1:9000 --port 8080
    """
    with require_extra("web"):
        from deltos.web.server import run_server
    from deltos_core.artifact import read_manifest  # pydantic is slow to import.

    # Clients refer to a parser that was given as a directory by its manifest's name.
    default_parser = (
        None
        if backend.server
        else read_manifest(model_registry.resolve_model_path("parser", models.model)).name
    )

    def create_client(parser: str | None) -> deltos.Client:
        selected_models = (
            models if parser in (None, default_parser) else models._replace(model=parser)
        )
        return options.create_client(*backend, **selected_models._asdict())

    create_client(None).close()  # Report a bad model or address now, not in a response.
    search.index_served_corpus(corpus)
    token = auth.ensure_token()
    with (
        signals.suppress_interrupt(),
        open_web_listener(host, port, "--port or --host") as listener,
        run_server(listener, token, create_client, corpus) as site,
    ):
        reduce_gc_frequency()
        print_ready_message(site.address, auth.describe_token_location(), site)
        print(site.address, flush=True)
        signals.wait_for_stop()


def open_web_listener(host: str, port: int | None, flags: str) -> socket.socket:
    if port is None:
        with suppress(ServerError):
            return ports.open_listener(host, DEFAULT_PORT)
    return ports.open_listener(host, port or 0, flags)


def print_ready_message(address: str, token_location: str, site: Site | None) -> None:
    print(
        f"Ready at {address}, with the token in {token_location}. Ctrl-C stops it.", file=sys.stderr
    )
    if not site:
        return
    link_message = f"Open {site.link} for the web page."
    if sys.stderr.isatty():
        print(link_message, file=sys.stderr)
        return
    # The link's key is a credential, so it goes to the controlling terminal and never to a log.
    print(
        f"Open {site.address} for the web page, and enter the token in {token_location}.",
        file=sys.stderr,
    )
    with suppress(OSError), open(os.open("/dev/tty", os.O_WRONLY), "w") as terminal:
        print(link_message, file=terminal)
