"""The asyncio client, which runs the synchronous client's methods on a thread pool."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, Concatenate, Self

from deltos.cancellation import CancelScope, current_scope
from deltos.client import Client

_MAX_CONCURRENT_CALLS = 64


def _wrap_as_coroutine[**P, T](
    method: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call_method(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        scope = CancelScope()
        try:
            return await self._run_in_thread(partial(method, self._client, *args, **kwargs), scope)
        finally:
            scope.cancel()

    return call_method


def _wrap_as_async_iterator[**P, T](
    method: Callable[Concatenate[Client, P], Iterator[T]],
) -> Callable[Concatenate[AsyncClient, P], AsyncIterator[T]]:
    @wraps(method)
    async def iter_results(
        self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs
    ) -> AsyncIterator[T]:
        items, scope = method(self._client, *args, **kwargs), CancelScope()
        try:
            while (item := await self._run_in_thread(lambda: next(items, None), scope)) is not None:
                yield item
        finally:
            scope.cancel()

    return iter_results


class AsyncClient:
    """The methods of `Client` as coroutines and async iterators, with up to 64 concurrent calls.

    Cancelling a task stops its call at the next batch, gap, text or step of a fit.

    Args:
        client: The result of `deltos.local` or `deltos.connect`. `close` closes it.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._executor = ThreadPoolExecutor(_MAX_CONCURRENT_CALLS, "deltos-async")

    annotate = _wrap_as_coroutine(Client.annotate)
    lemmatize = _wrap_as_coroutine(Client.lemmatize)
    tokenize = _wrap_as_coroutine(Client.tokenize)
    restore = _wrap_as_coroutine(Client.restore)
    attribute = _wrap_as_coroutine(Client.attribute)
    senses = _wrap_as_coroutine(Client.senses)
    fit_senses = _wrap_as_coroutine(Client.fit_senses)
    disambiguate = _wrap_as_coroutine(Client.disambiguate)
    fitted_lemmas = _wrap_as_coroutine(Client.fitted_lemmas)
    models = _wrap_as_coroutine(Client.models)
    close = _wrap_as_coroutine(Client.close)
    stream = _wrap_as_async_iterator(Client.stream)
    annotate_many = _wrap_as_async_iterator(Client.annotate_many)
    restore_many = _wrap_as_async_iterator(Client.restore_many)
    attribute_many = _wrap_as_async_iterator(Client.attribute_many)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run_in_thread[T](self, call: Callable[[], T], scope: CancelScope) -> T:
        import asyncio  # Slow to import, but already imported whenever this runs.

        context = copy_context()
        context.run(current_scope.set, scope)
        return await asyncio.get_running_loop().run_in_executor(self._executor, context.run, call)
