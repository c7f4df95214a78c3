"""Direct calls to Ray Serve's controller."""

from typing import Any

import ray
from ray import serve
from ray.serve.context import _get_global_client
from ray.serve.schema import ServeDeploySchema


def get_deployment_statuses() -> dict[str, set[str]]:
    """Return each application's deployment statuses. `serve.status` blocks the proxy for 50 ms."""
    client = _get_global_client(raise_if_no_controller_running=False)
    return {
        application.name: {
            deployment.status.value for deployment in application.deployment_statuses
        }
        for application in (client.list_serve_statuses() if client else ())
    }


def apply_serve_config(config: dict[str, Any]) -> None:
    """Apply a RayService's `serveConfigV2`, like the dashboard endpoint that KubeRay calls."""
    schema = ServeDeploySchema.model_validate(config)
    serve.start(
        proxy_location=schema.proxy_location,
        http_options=schema.http_options.model_dump(),
        grpc_options=schema.grpc_options.model_dump(),
        logging_config=schema.logging_config,
    )
    client: Any = _get_global_client()
    client.deploy_apps(schema)


def get_application_details() -> Any:
    """Return each application's status, configuration and replicas, as the dashboard has them."""
    client: Any = _get_global_client()
    return ray.get(client._controller.get_serve_instance_details.remote())["applications"]
