"""Conversion between result dataclasses and the dicts behind JSON and gRPC messages."""

from functools import cache
from typing import Any, cast


def to_dict(record: object) -> dict[str, Any]:
    """Convert a dataclass recursively, like `dataclasses.asdict` but many times faster."""
    fields: dict[str, Any] = _get_type_adapter(cast(Any, type(record))).dump_python(record)
    return fields


def from_dict[T](record_type: type[T], fields: object) -> T:
    """Validate `fields` and build a `record_type` from them.

    Raises:
        ValueError: `fields` does not match `record_type`.
    """
    record: T = _get_type_adapter(cast(Any, record_type)).validate_python(fields)
    return record


def format_validation_error(error: Exception) -> str | None:
    """Return "field: reason" for a pydantic ValidationError, and None for any other error."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return None
    first_error = error.errors()[0]
    field = ".".join(map(str, first_error["loc"]))
    return f"{field}: {first_error['msg']}" if field else first_error["msg"]


@cache
def _get_type_adapter(record_type: Any) -> Any:
    from pydantic import TypeAdapter  # Deferred: pydantic is slow to import.

    return TypeAdapter(record_type)
