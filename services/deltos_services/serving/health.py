"""The standard gRPC health service, and the matching Prometheus gauges."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from grpc_health.v1 import health, health_pb2
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException

from deltos_core import grpc_codec
from deltos_core.model_registry import TASKS
from deltos_services.serving.metrics import RequestMetrics
from deltos_services.serving.ray_compat import serve_controller
from deltos_services.serving.ray_compat.ray_proxy_adapter import RayProxyAdapter

_POLL_INTERVAL_SECONDS = 5
_CACHE_TTL_SECONDS = 1
_HEALTH_TIMEOUT_SECONDS = 2
_Status = health_pb2.HealthCheckResponse


class HealthServicer(health.aio.HealthServicer):  # type: ignore[misc]
    """Reports on a service by its full name, or on all deployed ones for "". Starts no replica."""

    def __init__(
        self, proxy: RayProxyAdapter, metrics: RequestMetrics, count_in_flight: Callable[[str], int]
    ) -> None:
        super().__init__()
        self._proxy, self._metrics, self._count_in_flight = proxy, metrics, count_in_flight
        self._last_update_time = 0.0
        self._update_task: asyncio.Task[None] | None = None
        self._poll_task = asyncio.create_task(self._poll_statuses())

    async def Check(self, request: Any, context: Any) -> Any:
        await self._refresh_if_stale()
        return await super().Check(request, context)

    async def _poll_statuses(self) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            for task in TASKS:
                self._metrics.in_flight.set(self._count_in_flight(task), {"task": task})
            await self._refresh_if_stale()

    async def _refresh_if_stale(self) -> None:
        """Query the controller at most once per _CACHE_TTL_SECONDS, since checks need no token."""
        is_stale = time.monotonic() - self._last_update_time > _CACHE_TTL_SECONDS
        if not self._update_task or (self._update_task.done() and is_stale):
            self._last_update_time = time.monotonic()
            self._update_task = asyncio.create_task(self._update_statuses())
        await asyncio.wait([self._update_task], timeout=_HEALTH_TIMEOUT_SECONDS)

    async def _update_statuses(self) -> None:
        try:
            statuses = await asyncio.to_thread(serve_controller.get_deployment_statuses)
        except RayError, RayServeException:
            return  # Replicas keep serving without their controller, so keep the last statuses.
        serving = {
            task: self._is_serving(task, statuses[task]) for task in TASKS if task in statuses
        }
        for task in TASKS:
            service_name = grpc_codec.get_service_descriptor(task).full_name
            await self._set_status(service_name, serving.get(task, False))
        await self._set_status("", bool(serving) and all(serving.values()))
        for task, is_serving in serving.items():
            self._metrics.serving.set(is_serving, {"task": task})

    async def _set_status(self, service_name: str, is_serving: bool) -> None:
        await self.set(service_name, _Status.SERVING if is_serving else _Status.NOT_SERVING)

    def _is_serving(self, task: str, statuses: set[str]) -> bool:
        """Return whether `task` has a replica, or is scaled to zero and can scale up."""
        is_healthy = bool(statuses & {"HEALTHY", "DOWNSCALING"})
        can_scale_up = is_healthy and self._proxy.has_deployment(task)
        return can_scale_up or self._proxy.count_replicas(task) > 0
