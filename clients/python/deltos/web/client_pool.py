"""The SDK clients that handle HTTP requests."""

import threading
from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from deltos.client import Client
from deltos_core.errors import ModelError, NotServedError
from deltos_core.model_registry import Task


class ClientPool:
    """One client for each service and each parser, so that slow requests block no other.

    `create_client` takes a parser's name, or None for the default.
    """

    def __init__(self, create_client: Callable[[str | None], Client]) -> None:
        self._create_client, self._lock = create_client, threading.Lock()
        self._clients: dict[tuple[Task, str | None], Client] = {}
        self.is_closed = False

    def get_client(self, task: Task) -> Client:
        return self._get_or_create_client(task, None)

    def get_parser_client(self, name: str | None) -> Client:
        """Validate a new `name` first, since an in-process client would treat it as a path."""
        is_new = name is not None and ("parser", name) not in self._clients
        if is_new and name not in (names := self.list_parsers()):
            raise ModelError(f"there is no parser {name!r:.80}: name one of {', '.join(names)}")
        return self._get_or_create_client("parser", name)

    def list_parsers(self) -> list[str]:
        """Return the parsers' names, the default first."""
        names = [
            model.name for model in self.get_client("parser").models() if model.task == "parser"
        ]
        if not names:
            raise NotServedError("this server does not run the parser")
        return names

    def close(self) -> None:
        self.is_closed = True
        with self._lock:
            for client in self._clients.values():
                client.close()

    def _get_or_create_client(self, task: Task, parser: str | None) -> Client:
        with self._lock:
            if (task, parser) not in self._clients:
                self._clients[task, parser] = self._create_client(parser)
            return self._clients[task, parser]


async def _get_client_pool(request: Request) -> ClientPool:
    pool: ClientPool = request.app.state.pool
    return pool


ClientPoolDependency = Annotated[ClientPool, Depends(_get_client_pool)]
