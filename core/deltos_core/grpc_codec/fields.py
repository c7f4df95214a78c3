"""Conversion of a message to built-in types, the input of `serialization.from_dict`."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, cast

from google.protobuf.message import Message

_Converter = Callable[[Any], Any] | None


def message_to_dict(message: Message) -> dict[str, Any]:
    """Return the fields of `message`, without unset optional ones. MessageToDict is much slower."""
    return {
        name: convert(getattr(message, name)) if convert else getattr(message, name)
        for name, is_optional, convert in _get_field_converters(cast(Any, type(message)))
        if not is_optional or message.HasField(name)
    }


def _convert_messages(messages: Iterable[Message]) -> list[dict[str, Any]]:
    return list(map(message_to_dict, messages))


def _copy_scalars(values: Any) -> Any:
    return values[:]  # Slicing returns a list, faster than `list(values)`.


@cache
def _get_field_converters(message_class: type[Message]) -> list[tuple[str, bool, _Converter]]:
    """Return each field's name, whether it can be unset, and the converter of its value."""
    empty_message, converters = message_class(), []
    for field in message_class.DESCRIPTOR.fields:
        convert: _Converter = message_to_dict if field.message_type else None
        # The descriptor's API for repeated fields differs between protobuf versions.
        if hasattr(getattr(empty_message, field.name), "extend"):
            convert = _convert_messages if field.message_type else _copy_scalars
        converters.append((field.name, field.has_presence, convert))
    return converters
