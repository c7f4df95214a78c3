"""Conversion of exceptions to HTTP error responses, each with a status and a one-line message."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, PlainTextResponse, Response

from deltos.cancellation import CallCancelledError
from deltos_core import errors
from deltos_core.transport import logs
from deltos_core.transport.admission import RequestTooLargeError

CLIENT_CLOSED_REQUEST = 499  # nginx's status for a client that has disconnected.
# The first matching class determines the status.
_STATUS_BY_ERROR: dict[type[errors.DeltosError], int] = {
    RequestTooLargeError: 413,
    errors.LimitError: 422,
    errors.InputError: 400,
    errors.ModelError: 400,
    errors.AuthenticationError: 502,  # The gRPC server rejected this process's token.
    errors.DeadlineError: 504,
    errors.NotServedError: 501,
    errors.UnavailableError: 503,
    CallCancelledError: CLIENT_CLOSED_REQUEST,
    errors.DeltosError: 500,
}
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
_ROUTING_MESSAGES = {404: "there is no such path", 405: "this path requires another method"}
_UDPIPE_PATH_PREFIXES = ("/process", "/models", "/udpipe/")
_NOT_JSON_MESSAGE = (
    "the body is not a JSON object in UTF-8: send one, with Content-Type: application/json"
)


def make_error_response(path: str, error: Exception) -> Response:
    """Return a JSON error response, or a plain text one if `path` is one of UDPipe's."""
    status, message = _describe_error(error)
    message = logs.truncate_message(" ".join(message.split()))
    headers = _HEADERS_BY_STATUS.get(status, {}) | dict(getattr(error, "headers", None) or {})
    if path.startswith(_UDPIPE_PATH_PREFIXES):
        return PlainTextResponse(message, status, headers)
    return JSONResponse({"error": message}, status, headers)


def _describe_error(error: Exception) -> tuple[int, str]:
    if isinstance(error, RequestValidationError):
        return _describe_validation_error(error)
    if isinstance(error, HTTPException):
        if error.__cause__ is not None:  # FastAPI could not decode the body.
            return 400, _NOT_JSON_MESSAGE
        if message := _ROUTING_MESSAGES.get(error.status_code):
            return error.status_code, f"{message}: see /openapi.json"
        return error.status_code, error.detail
    error = logs.sanitize_error(error, logs.generate_request_id())
    status = next(
        status for error_type, status in _STATUS_BY_ERROR.items() if isinstance(error, error_type)
    )
    return status, str(error)


def _describe_validation_error(error: RequestValidationError) -> tuple[int, str]:
    # A misspelt key is both unknown and missing, and "unknown" is the better hint.
    detail = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    if detail["type"] == "json_invalid":
        return 400, f"the body is not valid JSON: correct it at character {detail['loc'][1]}"
    if len(detail["loc"]) == 1:
        return 400, _NOT_JSON_MESSAGE
    name, message = ".".join(map(str, detail["loc"][1:]))[:80], detail["msg"]
    if detail["type"] == "extra_forbidden":
        return 400, f"there is no field {name!r}: see /openapi.json"
    if detail["type"] == "missing":
        return 400, f"the field {name!r} is missing: add it"
    status = 422 if detail["type"].endswith("too_long") else 400
    return status, f"the field {name!r} is invalid: {message[0].lower()}{message[1:]}"
