"""Batch construction in worker processes, because one process cannot saturate a GPU."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset


class BatchLoader[Spec, Batch](Dataset[Batch]):
    """Builds a batch from each spec.

    `build_batch` must depend only on its spec, so that every process builds the same batch.
    """

    def __init__(self, build_batch: Callable[[Spec], Batch]) -> None:
        self._build_batch = build_batch
        self._specs: list[Spec] = []
        self._get_data_loader = cache(self._create_data_loader)

    def __getitem__(self, spec: Spec) -> Batch:
        return self._build_batch(spec)

    def __call__(self, specs: Sequence[Spec], device: torch.device) -> Iterator[Batch]:
        """Yield the batches of `specs` in order. The caller moves them to `device`."""
        if not (worker_count := get_worker_count(device)):
            return map(self._build_batch, specs)
        self._specs[:] = specs
        return iter(self._get_data_loader(worker_count, device.type == "cuda"))

    def _create_data_loader(self, worker_count: int, pin_memory: bool) -> DataLoader[Any]:
        return DataLoader(
            self,
            batch_size=None,
            sampler=self._specs,
            num_workers=worker_count,
            pin_memory=pin_memory,
            multiprocessing_context="fork",  # The workers share the corpus and its tables.
            generator=torch.Generator(),  # Seeding the workers must not advance dropout's RNG.
            prefetch_factor=4,
            persistent_workers=True,
        )


def get_worker_count(device: torch.device) -> int:
    """Return the worker count: all threads but one on CUDA, and 0 where the network needs them."""
    return torch.get_num_threads() - 1 if device.type == "cuda" else 0
