"""Admission control: limits on the number and the size of the requests in flight."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from deltos_core import grpc_codec
from deltos_core.errors import BusyError

MAX_BYTES_IN_FLIGHT = 8 * grpc_codec.MAX_REQUEST_BYTES
# The trailer by which gRPC's retry design (gRFC A6) tells a client not to retry.
NO_RETRY_TRAILER = ("grpc-retry-pushback-ms", "-1")


class RequestTooLargeError(BusyError):
    """A request exceeds MAX_REQUEST_BYTES. gRPC reports that with the status of a busy server."""


def check_request_size(byte_count: int) -> None:
    if byte_count > grpc_codec.MAX_REQUEST_BYTES:
        raise RequestTooLargeError(grpc_codec.format_too_large_message(byte_count))


class AdmissionController:
    """Limits the requests in flight for each key, and their bytes across all keys.

    It is not thread-safe: use it from one event loop.
    """

    def __init__(self, busy_message: str) -> None:
        self._busy_message = busy_message
        self.request_counts: Counter[str] = Counter()
        self.bytes_in_flight = 0

    @contextmanager
    def admit_request(self, key: str, max_requests: float) -> Iterator[Callable[[int], None]]:
        """Count a request until the block exits, and yield a function that reserves bytes for it.

        Raises:
            BusyError: `key` already has `max_requests` requests, or a reservation would take the
                total above MAX_BYTES_IN_FLIGHT.
            RequestTooLargeError: The request's reservations exceed MAX_REQUEST_BYTES.
        """
        if self.request_counts[key] >= max_requests:
            raise BusyError(self._busy_message)
        reserved_bytes = 0

        def reserve_bytes(byte_count: int) -> None:
            nonlocal reserved_bytes
            check_request_size(reserved_bytes + byte_count)
            if self.bytes_in_flight + byte_count > MAX_BYTES_IN_FLIGHT:
                raise BusyError(self._busy_message)
            reserved_bytes += byte_count
            self.bytes_in_flight += byte_count

        self.request_counts[key] += 1
        try:
            yield reserve_bytes
        finally:
            self.bytes_in_flight -= reserved_bytes
            self.request_counts[key] -= 1
            if not self.request_counts[key]:  # HTTP clients choose the keys, so none may linger.
                del self.request_counts[key]
