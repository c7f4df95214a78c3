"""Dynamic batching: merge short requests into one engine call, and split long ones."""

import logging
from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ray import serve

from deltos_core.errors import DeltosError
from deltos_services.serving.settings import ServiceSettings

# Ray reads `max_batch_size` as a request count, and warns that it is unreachable. It counts tokens.
logging.getLogger("ray.serve").addFilter(
    lambda record: not str(record.msg).startswith("`max_batch_size`")
)


class _SubBatch(NamedTuple):
    key: Any
    items: list[Any]
    token_count: int


class DynamicBatcher[Key: Hashable, Item, Result]:
    """Calls `run_batch` on the items of all requests with one key, such as an engine and options."""

    def __init__(
        self,
        run_batch: Callable[[Key, list[Item]], Awaitable[Result]],
        count_tokens: Callable[[Item], int],
        settings: ServiceSettings,
    ) -> None:
        assert settings.batch
        self._run_batch, self._count_tokens = run_batch, count_tokens
        self._max_tokens = settings.batch.gpu_tokens if settings.gpu else settings.batch.cpu_tokens

        async def run_by_key(sub_batches: list[_SubBatch]) -> list[Result | Exception]:
            results = {}
            for key in dict.fromkeys(sub_batch.key for sub_batch in sub_batches):
                group = [sub_batch for sub_batch in sub_batches if sub_batch.key == key]
                results[key] = iter(await self._run_merged(group))
            return [next(results[sub_batch.key]) for sub_batch in sub_batches]

        self._submit: Any = serve.batch(
            max_batch_size=self._max_tokens,
            batch_wait_timeout_s=settings.batch.wait_ms / 1000,
            batch_size_fn=lambda sub_batches: sum(
                min(sub_batch.token_count, self._max_tokens) for sub_batch in sub_batches
            ),
        )(run_by_key)

    async def __call__(self, key: Key, items: Sequence[Item]) -> list[Result]:
        """Return the result of each batch that held some of `items`. Cancellation acts between them."""
        results = []
        for sub_batch in self._split_items(key, items):
            result = await self._submit(sub_batch)
            if isinstance(result, Exception):
                raise result
            results.append(result)
        return results

    def _split_items(self, key: Key, items: Sequence[Item]) -> Iterator[_SubBatch]:
        start = total_tokens = 0
        for index, token_count in enumerate(map(self._count_tokens, items)):
            if total_tokens and total_tokens + token_count > self._max_tokens:
                yield _SubBatch(key, list(items[start:index]), total_tokens)
                start, total_tokens = index, 0
            total_tokens += token_count
        yield _SubBatch(key, list(items[start:]), total_tokens or 1)

    async def _run_merged(self, sub_batches: list[_SubBatch]) -> list[Result | Exception]:
        items = [item for sub_batch in sub_batches for item in sub_batch.items]
        try:
            return [await self._run_batch(sub_batches[0].key, items)] * len(sub_batches)
        except Exception as error:
            if isinstance(error, DeltosError) or len(sub_batches) == 1:
                return [error] * len(sub_batches)
        # Retry each separately, so that only the request that caused the exception fails.
        return [
            result for sub_batch in sub_batches for result in await self._run_merged([sub_batch])
        ]
