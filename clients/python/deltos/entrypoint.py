"""Encode and decode the arguments of a RayJob's entrypoint.

Two shells parse the entrypoint, so its arguments are base64-encoded JSON. The chart's
templates/batch.yaml uses the same encoding.
"""

import base64
import json
from collections.abc import Sequence

from deltos_core.errors import InputError


def encode_entrypoint(arguments: Sequence[str]) -> str:
    return f"deltos cluster run {base64.b64encode(json.dumps(arguments).encode()).decode()}"


def decode_arguments(encoded: str) -> list[str]:
    try:
        return [str(argument) for argument in json.loads(base64.b64decode(encoded))]
    except ValueError, TypeError:
        raise InputError(
            "the job arguments are not base64-encoded JSON: use `deltos cluster submit`"
        ) from None
