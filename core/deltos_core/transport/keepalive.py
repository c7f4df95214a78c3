"""gRPC options for the lifetime of a connection. The client's and the server's must agree."""

PING_INTERVAL_MS = 30_000
PING_TIMEOUT_MS = 10_000
MAX_CONNECTION_AGE_MS = 300_000  # gRPC adds up to 10% of jitter.


def get_client_options() -> list[tuple[str, int]]:
    """Return options that fail a call whose server stops responding without closing the socket."""
    return [
        ("grpc.keepalive_time_ms", PING_INTERVAL_MS),
        ("grpc.keepalive_timeout_ms", PING_TIMEOUT_MS),
        ("grpc.http2.ping_timeout_ms", PING_TIMEOUT_MS),
        ("grpc.http2.max_pings_without_data", 0),  # No limit: a long call sends no data.
    ]


def get_server_options() -> list[tuple[str, int]]:
    """Return options that accept the client's pings, and make clients reconnect periodically."""
    return [
        # By default a server closes a silent connection that is pinged more than once in 5 minutes.
        ("grpc.http2.min_ping_interval_without_data_ms", PING_INTERVAL_MS // 3),
        # Only a new connection reaches a new pod or cluster. Calls in flight finish on the old one.
        ("grpc.max_connection_age_ms", MAX_CONNECTION_AGE_MS),
    ]
