"""Options that several commands take, and their conversion to SDK arguments."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

import deltos
from deltos.inputs import EditionSource
from deltos_core import documentary, model_registry
from deltos_core.formats.readers import InputFormat
from deltos_core.text import greek

TextOrFile = Annotated[
    str | None,
    typer.Argument(
        metavar="[TEXT | FILE]", help="A text, or a file path. Defaults to standard input."
    ),
]
Server = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        help="Use a running server. For a remote host, prefix https://, or http:// for plaintext.",
    ),
]
Parser = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME_OR_DIRECTORY",
        help="The parser: default, fast, or an artifact directory.",
    ),
]
Model = Annotated[str | None, typer.Option(metavar="NAME_OR_DIRECTORY", help="The model.")]
Lemmatizer = Annotated[
    str | None, typer.Option(metavar="NAME_OR_DIRECTORY", help="The lemmatizer.")
]
SenseModel = Annotated[
    str | None, typer.Option(metavar="NAME_OR_DIRECTORY", help="The sense model.")
]
Restorer = Annotated[str | None, typer.Option(metavar="NAME_OR_DIRECTORY", help="The restorer.")]
Attributor = Annotated[
    str | None, typer.Option(metavar="NAME_OR_DIRECTORY", help="The attributor.")
]
Kind = Annotated[documentary.Kind | None, typer.Option(help="The document type, if known.")]
Probabilities = Annotated[
    bool, typer.Option("--probabilities", help="Add each tag's, head's and lemma's probability.")
]
Entities = Annotated[
    bool, typer.Option("--entities", help="Mark the names of persons, places and peoples.")
]
From = Annotated[
    InputFormat | None,
    typer.Option("--from", help="The input format. Defaults to the one for the file extension."),
]
To = Annotated[
    Literal["table", "json", "html"] | None,
    typer.Option(help="The output format. Defaults to table on a terminal, and otherwise to json."),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The number of worker threads.")
]
Device = Annotated[model_registry.Device, typer.Option(help="The device that runs the models.")]


class BackendOptions(NamedTuple):
    """Where the models run. The fields are the positional parameters of `create_client`."""

    server: Server = None
    threads: Threads = None
    device: Device = "cpu"


class ModelOptions(NamedTuple):
    """One model per service, in the order of `model_registry.TASKS`."""

    model: Parser = None
    lemmatizer: Lemmatizer = None
    sense_model: SenseModel = None
    restorer: Restorer = None
    attributor: Attributor = None


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Expose each field of a NamedTuple parameter as an option, since Typer has no option groups."""
    groups, parameters = {}, list[inspect.Parameter]()
    for name, parameter in inspect.signature(command).parameters.items():
        if hasattr(parameter.annotation, "_fields"):
            groups[name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def call_with_groups(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(*map(values.pop, group._fields))
        command(**values)

    call_with_groups.__annotations__ = {
        parameter.name: parameter.annotation for parameter in parameters
    }
    call_with_groups.__dict__["__signature__"] = inspect.Signature(
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    return call_with_groups


def create_client(
    server: str | None, threads: int | None, device: Device, **models: str | None
) -> deltos.Client:
    if server is not None:
        return deltos.connect(server, threads=threads, progress=False, **models)
    return deltos.local(threads=threads, device=device, progress=False, **models)


def parse_text_or_file(argument: str | None) -> EditionSource:
    """Return standard input, a path or the text. A mistyped file name is still read as a path."""
    if argument is None or argument == "-":
        return sys.stdin.buffer
    looks_like_path = re.fullmatch(r"[^\[\]\n]*\.[A-Za-z]{2,6}", argument) or (
        argument.split() == [argument] and not greek.is_greek(argument)
    )
    return Path(argument) if looks_like_path or os.path.isfile(argument) else argument


def print_diagnostic(message: object, level: str = "error") -> None:
    print(f"{level}: {' '.join(str(message).splitlines())}", file=sys.stderr)
