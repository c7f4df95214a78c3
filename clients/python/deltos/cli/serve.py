"""The `deltos serve` command."""

import sys
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import deltos
from deltos.cli import options, search, signals, web
from deltos.extras import require_extra
from deltos_core import model_registry
from deltos_core.errors import InputError, check_choice
from deltos_core.gc_tuning import reduce_gc_frequency
from deltos_core.transport import auth

_WEB_FLAGS = "--web-port or --web-host"


@options.expand_option_groups
def serve(
    *,
    host: Annotated[
        str,
        typer.Option(
            help="The interface to listen on. 0.0.0.0 accepts other machines that have the token."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The gRPC port, or 0 for any free one.")
    ] = 9000,
    models: options.ModelOptions,
    fits: Annotated[
        Path | None, typer.Option(metavar="DIRECTORY", help="Additional saved sense fits to serve.")
    ] = None,
    threads: Annotated[
        int, typer.Option(min=1, metavar="N", help="The number of single-threaded parser replicas.")
    ] = 1,
    device: options.Device = "cpu",
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="SERVICE", help="Run only this service. It may be repeated."),
    ] = None,
    metrics_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Serve Prometheus metrics on this loopback port."),
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append a JSON line for each request.")
    ] = None,
    web_host: web.Host = "127.0.0.1",
    web_port: web.Port = None,
    corpus: search.ServedCorpus = None,
    no_web: Annotated[
        bool, typer.Option("--no-web", help="Disable the web page and its HTTP API.")
    ] = False,
) -> None:
    """Serve every model over gRPC, and a web page, until Ctrl-C.

    The gRPC address goes to standard output once the services are ready.

    \b
    deltos serve
    deltos serve --only parser --only lemmatizer --model fast --port 9001
    """
    with require_extra("cpu,serve"):
        from deltos.web import server as web_server
        from deltos_services.serving import server, settings

    for task in only or ():
        check_choice("service", task, model_registry.TASKS)
    selected_models = {
        task: name
        for task, name in zip(model_registry.TASKS, models, strict=True)
        if not only or task in only
    }
    services = settings.build_local_settings(selected_models, threads, device, fits)
    if no_web and corpus:
        raise InputError(
            "--corpus is searched over HTTP, which --no-web disables: omit one of them"
        )
    if not no_web:
        if web_port and web_port in (port, metrics_port):
            raise InputError(f"port {web_port} is used by two options: choose another --web-port")
        # Report a busy port before the slow start-up.
        web.open_web_listener(web_host, web_port, _WEB_FLAGS).close()
        search.index_served_corpus(corpus)
    token_location = auth.describe_token_location()  # Before Ray changes the environment.
    print("Starting the services...", file=sys.stderr)
    stdout = sys.stdout  # Reserved for the address. Ray prints its errors to `sys.stdout`.
    with signals.suppress_interrupt(), redirect_stdout(sys.stderr), ExitStack() as cleanup:
        address = cleanup.enter_context(server.run_server(services, host, port, metrics_port, log))
        signals.install_stop_handlers()  # Ray has set a handler of its own.
        site = None
        if not no_web:
            # Ray must start before any gRPC channel opens, and must bind its ports first.
            listener = cleanup.enter_context(web.open_web_listener(web_host, web_port, _WEB_FLAGS))
            token = auth.ensure_token()
            # Plaintext stays on this machine, whichever of its interfaces `host` names.
            create_client = partial(deltos.connect, f"http://{address}", token=token)
            site = cleanup.enter_context(
                web_server.run_server(listener, token, create_client, corpus)
            )
            reduce_gc_frequency()
        web.print_ready_message(address, token_location, site)
        print(address, file=stdout, flush=True)
        signals.wait_for_stop()
