"""The `deltos` entry point: registers the commands, and prints each error as one line."""

import os
import sys
from collections.abc import Iterable
from pkgutil import resolve_name

import typer

from deltos.cli.options import print_diagnostic
from deltos_core.errors import DeltosError

# Each command's function or group. Only the one that runs is imported, and has its options built.
_COMMANDS = {
    "annotate": "deltos.cli.annotate:annotate_files",
    "restore": "deltos.cli.documentary:restore_text",
    "attribute": "deltos.cli.documentary:attribute_text",
    "batch": "deltos.cli.batch:run_batch",
    "search": "deltos.cli.search:search_corpus",
    "models": "deltos.cli.models:list_models",
    "serve": "deltos.cli.serve:serve",
    "web": "deltos.cli.web:web",
    "evaluate": "deltos.cli.evaluate:evaluate_models",
    "corpus": "deltos.cli.corpus:app",
    "senses": "deltos.cli.senses:app",
    "cluster": "deltos.cli.cluster:app",
    "train": "deltos.cli.train:app",
}


def create_app(command_names: Iterable[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Annotate, restore, date and place Ancient Greek, and trace its words' senses.\n\n"
        '\b\ndeltos annotate crito.txt\ndeltos restore "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"\ndeltos web',
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=lambda: None,  # Keeps this a group when it has only one command.
    )
    for name in command_names:
        command = resolve_name(_COMMANDS[name])
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name=name)(command)
    return app


def main() -> None:
    # The engines do not use BLAS threads, which busy-wait when idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would read the metadata of every installed package, to find its plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    arguments = sys.argv[1:] or ["--help"]
    app = create_app(arguments[:1] if arguments[0] in _COMMANDS else _COMMANDS)
    try:
        sys.exit(app(arguments, prog_name="deltos", standalone_mode=False))
    except typer.TyperException as error:
        print_diagnostic(
            f"{error.format_message().replace('Value error, ', '').rstrip('.')}. See --help."
        )
        sys.exit(2)
    except DeltosError as error:
        print_diagnostic(error)
        sys.exit(1)
    except OSError as error:
        print_diagnostic(f"{error.filename or 'the output'}: {error.strerror}")
        sys.exit(1)
