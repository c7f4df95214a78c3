"""The local server: a private Ray with the services deployed on it."""

import ipaddress
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from deltos_core.errors import ServerError
from deltos_core.transport import auth, logs, ports
from deltos_core.transport.server_registry import ServerRegistry
from deltos_services.inference import onnx_session
from deltos_services.serving import settings
from deltos_services.serving.ray_compat import ray_isolation

_OBJECT_STORE_BYTES = 256 << 20
_KILL_TIMEOUT_SECONDS = 5
# Ray's default polling intervals suit a cluster, and use a tenth of a core on an idle laptop.
_SLOW_POLLING_ENVIRONMENT = {
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.3",
    "RAY_LOG_MONITOR_MANY_FILES_THRESHOLD": "0",  # Or it scans for new logs ten times a second.
    "LOG_NAME_UPDATE_INTERVAL_S": "2",
    "RAY_task_events_report_interval_ms": "0",  # Only the dashboard reads them, and it is off.
}
# Ray colours the prefix of a forwarded log line, and its count of deduplicated lines.
_PLAIN_LOG_ENVIRONMENT = {"RAY_COLOR_PREFIX": "0", "RAY_DEDUP_LOGS": "0"}


@contextmanager
def run_server(
    services: Sequence[settings.ServiceSettings],
    host: str,
    port: int,
    metrics_port: int | None = None,
    log_path: Path | None = None,
) -> Iterator[str]:
    """Start `services` and yield their address. On exit, end every process and delete every file.

    This changes `os.environ`, so run it in a dedicated process.
    """
    for service in services:  # Report a bad model before the slow Ray start-up.
        onnx_session.check_device(service.device)
        service.verify_models()
    serve_values = settings.load_chart_values()["serve"]
    environment = serve_values["environment"] | _SLOW_POLLING_ENVIRONMENT | _PLAIN_LOG_ENVIRONMENT
    if log_path:
        log_path.open("a").close()
        environment[logs.LOG_ENV_VAR] = str(log_path.resolve())
    if metrics_port:
        environment["RAY_AUTH_SKIP_METRICS"] = "1"
        _, metrics_port = resolve_free_address(ray_isolation.LOOPBACK, metrics_port)
    else:
        environment["RAY_enable_metrics_collection"] = "0"
    host, port = resolve_free_address(host, port)
    address = ports.format_address(host, port)
    # Read these before `start_private_ray` replaces $HOME and sets $DELTOS_TOKEN.
    registry = ServerRegistry()
    file_token = "" if auth.get_environment_token() else auth.ensure_token()
    with start_private_ray(address, environment, metrics_port), ExitStack() as registration:
        _start_proxy(serve_values["config"], port)
        registration.enter_context(registry.register_server(host, port, file_token))
        _deploy_services(services)
        ray_isolation.check_ports(None if ipaddress.ip_address(host).is_loopback else port)
        yield address


@contextmanager
def start_private_ray(
    address: str, environment: Mapping[str, str], metrics_port: int | None = None, **options: Any
) -> Iterator[None]:
    """Run a Ray that exposes only `address` to other machines. `options` go to `ray.init`."""
    token = auth.ensure_token()
    auth.format_authorization(token)  # Reject an invalid token before the slow start-up.
    with ExitStack() as cleanup:
        # Not under TMPDIR, which may be too long for the paths of Ray's Unix sockets.
        temporary_directory = tempfile.TemporaryDirectory(
            prefix="deltos-", dir="/tmp", ignore_cleanup_errors=True
        )
        directory = Path(cleanup.enter_context(temporary_directory))
        os.environ.update(environment)
        os.environ.update(ray_isolation.build_ray_environment(directory, address))
        os.environ.update({auth.TOKEN_ENV_VAR: token, "PYTHONWARNINGS": "ignore"})
        cleanup.callback(_stop_ray, psutil.Process().children())
        # Local replicas reserve no CPU, and Ray would start an idle worker for each declared CPU.
        options = {"num_cpus": 0, "include_dashboard": False, **options}
        ray_isolation.init_loopback_ray(
            directory,
            metrics_port,
            object_store_memory=_OBJECT_STORE_BYTES,
            logging_level=logging.ERROR,
            **options,
        )
        yield


def resolve_free_address(host: str, port: int) -> tuple[str, int]:
    """Check that the address is free, and return it in numeric form. Port 0 selects a free port."""
    with ports.open_listener(host, port) as listener:
        bound_address = listener.getsockname()
        return bound_address[0], bound_address[1]


def _start_proxy(config: Mapping[str, Any], port: int) -> None:
    """Start Ray Serve, and return once its gRPC proxy listens on `port`."""
    from ray import serve

    logging.getLogger("ray.serve").addFilter(lambda record: record.levelno >= logging.ERROR)
    serve.start(
        http_options={
            "host": ray_isolation.LOOPBACK,
            "port": resolve_free_address(ray_isolation.LOOPBACK, 0)[1],
        },
        grpc_options=config["grpc_options"] | {"port": port},
        logging_config=config["logging_config"] | {"log_level": "ERROR"},
    )


def _deploy_services(services: Sequence[settings.ServiceSettings]) -> None:
    from ray import serve

    from deltos_services.serving import applications

    targets = [
        serve.RunTarget(applications.build_application(service), service.task, f"/{service.task}")
        for service in services
    ]
    try:
        serve.run_many(targets)
    except RuntimeError as error:
        raise ServerError(
            f"a service could not start: {str(error).strip().splitlines()[-1]}"
        ) from None


def _stop_ray(preexisting_children: list[psutil.Process]) -> None:
    """Shut Ray down, and kill every descendant process outside `preexisting_children`."""
    import ray

    # List them first: a worker whose parent has exited is no longer a descendant.
    processes = []
    for child in set(psutil.Process().children()).difference(preexisting_children):
        with suppress(psutil.NoSuchProcess):
            processes += [child, *child.children(recursive=True)]
    ray.shutdown()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=_KILL_TIMEOUT_SECONDS)
