"""Suggestions for a name or a value that a corpus does not have."""

import difflib
from collections.abc import Iterable

_MAX_LISTED_VALUES = 25
_MAX_SIMILAR_VALUES = 5
_MAX_COMPARED_CHARACTERS = 60


def format_suggestions(value: str, candidates: Iterable[str]) -> str:
    """Return a message's suffix with the `candidates` that resemble `value`, or all if they are few."""
    by_key = {candidate.casefold(): candidate for candidate in sorted(set(candidates))}
    keys = difflib.get_close_matches(
        value[:_MAX_COMPARED_CHARACTERS].casefold(), by_key, _MAX_SIMILAR_VALUES
    )
    if not keys and len(by_key) <= _MAX_LISTED_VALUES:
        keys = list(by_key)
    return f": the corpus has {', '.join(map(by_key.__getitem__, keys))}" if keys else ""
