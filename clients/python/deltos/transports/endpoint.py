"""A server's address, and the policy for which token may be sent to it."""

from urllib.parse import urlsplit

from deltos_core.errors import InputError
from deltos_core.transport import auth, ports
from deltos_core.transport.server_registry import ServerRegistry, get_loopback_hosts

_DEFAULT_PORT, _DEFAULT_TLS_PORT = 9000, 443
_TLS_SCHEMES, _PLAINTEXT_SCHEMES = ("https", "grpcs"), ("http", "grpc")

type Metadata = tuple[tuple[str, str], ...]


class Endpoint:
    """Parse `address`, and choose between `token`, $DELTOS_TOKEN and a local server's token.

    Raises:
        InputError: `address` is invalid, or would carry a token to another machine in plaintext
            without an `http://` scheme.
    """

    def __init__(self, address: str, token: str | None) -> None:
        scheme, host, self._port = _parse_address(address)
        self.address = ports.format_address(host, self._port)
        self._loopback_hosts = get_loopback_hosts(host)
        self._registry = ServerRegistry()
        self.uses_tls = scheme in _TLS_SCHEMES
        # An HTTP proxy can read a plaintext tunnel, and its loopback is another machine's.
        self.allows_proxy = self.uses_tls and not self._loopback_hosts
        token = token or auth.get_environment_token()
        if token and not (scheme or self._loopback_hosts):
            raise InputError(
                f"the token would be sent unencrypted to {self.address}: use https://{self.address} "
                f"for TLS, or http://{self.address} to allow plaintext on a trusted network"
            )
        self._metadata = _make_metadata(token)

    def resolve_target(self) -> tuple[str, Metadata]:
        """Return the gRPC target and the metadata for one attempt of a call.

        The registry is read for each attempt, since another program can take a stopped server's
        port. A registered server is called by its numeric address, since `localhost` can be two
        different listeners.
        """
        for host in self._loopback_hosts:
            if (token := self._registry.read_token(host, self._port)) is not None:
                return ports.format_address(host, self._port), self._metadata or _make_metadata(
                    token
                )
        return self.address, self._metadata


def _make_metadata(token: str) -> Metadata:
    return (("authorization", auth.format_authorization(token)),) if token else ()


def _parse_address(address: str) -> tuple[str, str, int]:
    """Return the scheme, which may be empty, the host and the port."""
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        port = url.port or (_DEFAULT_TLS_PORT if url.scheme in _TLS_SCHEMES else _DEFAULT_PORT)
        if url.hostname and url.scheme in ("", *_TLS_SCHEMES, *_PLAINTEXT_SCHEMES):
            return url.scheme, url.hostname, port
    except ValueError:
        pass
    raise InputError(
        f"{address!r} is not a server's address: write HOST:PORT, https://HOST:PORT or http://HOST:PORT"
    )
