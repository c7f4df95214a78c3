"""Network isolation for a local Ray.

By default Ray queries cloud metadata addresses, and its gRPC proxy and each replica listen on
every interface. A replica's port accepts pickles, so Ray's token alone is not enough protection.
"""

import ipaddress
import os
import secrets
from pathlib import Path
from typing import Any

import grpc
import psutil

from deltos_core.errors import ServerError

LOOPBACK = "127.0.0.1"
_PUBLIC_ADDRESS_ENV_VAR = "DELTOS_PUBLIC_ADDRESS"
_preexisting_listeners: set[tuple[str, int]] = set()


def build_ray_environment(directory: Path, public_address: str) -> dict[str, str]:
    """Return the variables to set before importing Ray. The private `directory` becomes $HOME."""
    # Ray skips its cloud metadata queries if this file exists.
    (directory / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(directory),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Or 127.0.0.1 is rewritten to a routable address.
        "RAY_AUTH_MODE": "token",  # Denies this machine's other users access to Ray itself.
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_worker_niceness": "0",  # At Ray's default of 15, any busy process starves the models.
        _PUBLIC_ADDRESS_ENV_VAR: public_address,
    }


def init_loopback_ray(directory: Path, metrics_port: int | None, **options: Any) -> None:
    """Start Ray on loopback, with its files in `directory`. `options` go to `ray.init`."""
    import ray  # Ray reads `build_ray_environment`'s variables at import time.

    record_existing_listeners()
    ray.init(
        **options,
        address="local",
        runtime_env={"worker_process_setup_hook": f"{__name__}.patch_grpc_bind_address"},
        _node_ip_address=LOOPBACK,
        _temp_dir=str(directory),
        _metrics_export_port=metrics_port,
    )


def patch_grpc_bind_address() -> None:
    """Bind a Ray worker's gRPC servers to loopback, except on the public address's port.

    Ray has no setting for their interface.
    """
    public_address = os.environ[_PUBLIC_ADDRESS_ENV_VAR]
    server_class = grpc.aio._server.Server  # type: ignore[attr-defined]
    add_insecure_port = server_class.add_insecure_port

    def add_isolated_port(self: grpc.aio.Server, address: str) -> int:
        port = address.rpartition(":")[2]
        is_public = port == public_address.rpartition(":")[2]
        bound_port: int = add_insecure_port(
            self, public_address if is_public else f"{LOOPBACK}:{port}"
        )
        return bound_port

    server_class.add_insecure_port = add_isolated_port


def record_existing_listeners() -> None:
    """Exempt the sockets that are listening now from `check_ports`, since they are not Ray's."""
    _preexisting_listeners.clear()
    _preexisting_listeners.update(_list_listeners())


def check_ports(public_port: int | None) -> None:
    """Raise ServerError if a non-loopback port other than `public_port` opened since Ray started."""
    for host, port in sorted(_list_listeners() - _preexisting_listeners):
        is_loopback = ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
        if not is_loopback and port != public_port:
            raise ServerError(
                f"port {port} opened on a non-loopback interface after Ray started, so Ray was "
                "stopped: install the Ray version that Deltos requires"
            )


def _list_listeners() -> set[tuple[str, int]]:
    """Return the host and port of each TCP listener of this process and its descendants."""
    listeners = set()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        try:
            connections = process.net_connections("tcp")
        except psutil.NoSuchProcess:
            continue
        listeners |= {
            (connection.laddr.ip, connection.laddr.port)
            for connection in connections
            if connection.status == psutil.CONN_LISTEN
        }
    return listeners
