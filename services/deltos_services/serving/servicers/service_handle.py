"""Calls from one service's replica to another service."""

import asyncio
from typing import Any

from ray import serve
from ray.serve.exceptions import RayServeException

from deltos_core.errors import BusyError, DeltosError, NotServedError, UnavailableError
from deltos_core.model_registry import Task
from deltos_services.serving.ray_compat import ray_proxy_adapter


class ServiceHandle:
    """A lazy Ray handle of `task`. `purpose` completes the error message if no replica runs it."""

    def __init__(self, task: Task, purpose: str) -> None:
        self._task, self._purpose = task, purpose
        self._handle: Any = None

    async def call_method(self, method: str, *arguments: object) -> Any:
        """Return the result of the servicer's `method`, or raise its `DeltosError`."""
        if self._handle is None:
            self._handle = (await asyncio.to_thread(self._get_app_handle)).call_method
        try:
            with ray_proxy_adapter.translate_ray_errors(self._task):
                response = await self._handle.remote(method, *arguments)
        except UnavailableError as error:
            if not isinstance(error, BusyError):
                self._handle = None  # The next lookup detects a deleted deployment.
            raise
        if isinstance(response, DeltosError):
            raise response
        return response

    def _get_app_handle(self) -> Any:
        try:
            return serve.get_app_handle(self._task)
        except RayServeException:
            raise NotServedError(
                f"this server does not run the {self._task}, {self._purpose}"
            ) from None
