"""The internals of Ray's gRPC proxy that the interceptor uses."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ray.exceptions import RayError, RayTaskError
from ray.serve._private.common import DeploymentID
from ray.serve._private.constants import DEFAULT_GRPC_SERVER_OPTIONS
from ray.serve.exceptions import BackPressureError, RayServeException

from deltos_core.errors import BusyError, NotServedError, UnavailableError


class RayProxyAdapter:
    def __init__(self, server: Any) -> None:
        self._server = server
        self._proxy = server.service_handler_factory.__self__

    def add_passthrough_service(self, service: str) -> None:
        """Run the handlers of `service` in the proxy. By default Ray forwards to a replica."""
        self._server.add_passthrough_service(service)

    def remove_method(self, path: str) -> None:
        """Unregister one of Ray's own gRPC methods, so that it returns UNIMPLEMENTED."""
        for (handler,) in self._server.generic_rpc_handlers:
            handler._method_handlers.pop(path, None)

    def has_deployment(self, task: str) -> bool:
        return DeploymentID(task, task) in self._proxy.proxy_router.handles

    def count_replicas(self, task: str) -> int:
        """Return the number of replicas that this proxy can route to."""
        router = self._get_router(task).request_router if self.has_deployment(task) else None
        return len(router.curr_replicas) if router else 0

    def get_capacity(self, task: str) -> float:
        """Return the maximum number of running and queued requests for `task`."""
        if not self.has_deployment(task):
            return math.inf
        router = self._get_router(task)
        config = router._metrics_manager._deployment_config
        if not (config and router.request_router):
            return math.inf
        return float(
            self.count_replicas(task) * config.max_ongoing_requests + config.max_queued_requests
        )

    @contextmanager
    def acquire_handle(self, task: str) -> Iterator[Any]:
        """Yield the deployment handle of `task`. A draining proxy waits until it is released."""
        if not self.has_deployment(task):
            raise NotServedError(f"this server does not run the {task}")
        self._proxy._ongoing_requests_start()
        try:
            with translate_ray_errors(task):
                yield self._get_handle(task)
        finally:
            self._proxy._ongoing_requests_end()

    def _get_handle(self, task: str) -> Any:
        return self._proxy.proxy_router.handles[DeploymentID(task, task)]

    def _get_router(self, task: str) -> Any:
        return self._get_handle(task)._router._asyncio_router


def add_grpc_server_options(options: Iterable[tuple[str, int]]) -> None:
    """Add `options` to the gRPC server that this proxy creates later. Ray has no setting for them."""
    DEFAULT_GRPC_SERVER_OPTIONS.extend(options)


def format_queue_full_message(task: str) -> str:
    return f"the {task}'s queue is full: try again later"


@contextmanager
def translate_ray_errors(task: str) -> Iterator[None]:
    """Convert Ray's failure to reach a service into a retryable error."""
    try:
        yield
    except BackPressureError:
        raise BusyError(format_queue_full_message(task)) from None
    except RayTaskError:
        raise
    except RayError, RayServeException:
        raise UnavailableError(f"the {task} is restarting or down: try again") from None
