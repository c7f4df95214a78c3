"""Records of the servers that this user is running on this machine.

A server holds an exclusive lock on an owner-only record for each of its loopback addresses. The
kernel releases the lock when the process exits, so a record left by SIGKILL is ignored.
"""

import ipaddress
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.config_directory import get_config_directory
from deltos_core.errors import AuthenticationError
from deltos_core.transport import auth

_LOOPBACK_ALIASES = {
    "localhost": ("127.0.0.1", "::1"),
    "0.0.0.0": ("127.0.0.1",),
    "::": ("127.0.0.1", "::1"),  # gRPC listens on the IPv6 wildcard with a dual-stack socket.
}


def get_loopback_hosts(host: str) -> tuple[str, ...]:
    """Return the numeric loopback hosts that `host` denotes, without a DNS lookup."""
    if host in _LOOPBACK_ALIASES:
        return _LOOPBACK_ALIASES[host]
    try:
        ip = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return ()
    return (str(ip),) if ip.is_loopback else ()


class ServerRegistry:
    """The records under the home directory that is current at construction."""

    def __init__(self) -> None:
        self._directory = get_config_directory() / "servers"
        # Machines and containers can share a home directory, but each has its own loopback.
        self._network_id = socket.gethostname()
        with suppress(OSError):
            self._network_id += f"-{os.stat('/proc/self/ns/net').st_ino}"

    @contextmanager
    def register_server(self, host: str, port: int, token: str) -> Iterator[None]:
        """Record a server that listens on `host` and `port` for the whole block.

        `token` is empty if clients must supply it. The server then runs even without a record.
        """
        import fcntl  # POSIX only, and the SDK also runs on Windows.

        with ExitStack() as cleanup:
            try:
                for directory in (self._directory.parent, self._directory):
                    directory.mkdir(mode=0o700, exist_ok=True)
                for loopback_host in get_loopback_hosts(host):
                    path = self._get_record_path(loopback_host, port)
                    write_bytes_atomically(path, token.encode(), permissions=0o600)
                    cleanup.callback(path.unlink, missing_ok=True)
                    fcntl.flock(cleanup.enter_context(path.open("r+b")), fcntl.LOCK_EX)
            except OSError as error:
                if token:
                    raise AuthenticationError(
                        f"cannot lock a file in {self._directory} ({error.strerror}): "
                        f"set {auth.TOKEN_ENV_VAR}"
                    ) from None
            yield

    def read_token(self, loopback_host: str, port: int) -> str | None:
        """Return the token recorded for this numeric address, or None if no server is running."""
        with suppress(OSError), self._get_record_path(loopback_host, port).open("rb") as record:
            import fcntl

            try:
                fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return record.read().decode()
        return None

    def _get_record_path(self, loopback_host: str, port: int) -> Path:
        return self._directory / f"{self._network_id}_{loopback_host.replace(':', '-')}_{port}"
