"""The MISC column of CoNLL-U: Deltos' own keys map to token fields, and other entries pass through."""

import heapq
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import get_args

from deltos_core import speakers
from deltos_core.document import Entity, Token
from deltos_core.text import greek, signs

NO_SPACE_AFTER = "SpaceAfter=No"
ARTIFICIAL = "Artificial=Yes"
SPEAKER_LABEL = "SpeakerLabel=Yes"
_ENTITIES: dict[str, Entity] = {entity: entity for entity in get_args(Entity)}
_SOURCE_KEYS = ("TokenRange=", "Entity=")
_PROBABILITY_KEYS = ("TagProb", "HeadProb", "DeprelProb", "LemmaProb")
_POSITIVE_INTEGER = re.compile(r"[1-9][0-9]{0,8}")  # Within the protocol's 32-bit fields.
_INDEX_LIST = re.compile(r"[0-9]{1,9}(?:,[0-9]{1,9})*")
_ESCAPES = str.maketrans({"\\": r"\\", "|": r"\p", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
_INVALID_SPACE = re.compile(r"\s(?!\S)")  # A column has no trailing or repeated white space.


def split_entries(column: str) -> list[str]:
    return [] if column in ("_", "") else column.split("|")


def apply_entries(token: Token, entries: Iterable[str]) -> tuple[str, ...]:
    """Set the fields of `token` from Deltos' own entries, and return the other entries.

    A repeated key or an unexpected value is returned too. Probabilities belong to the annotation
    that is being replaced, so they are discarded.
    """
    remaining = []
    for entry in entries:
        key, _, value = entry.partition("=")
        match key:
            case "Ref" if value and not token.citation:
                token.citation = value
            case "Speaker" if value and not token.speaker and entry == format_speaker(value):
                token.speaker = value
            case "SpeakerLabel" if entry == SPEAKER_LABEL and not token.is_speaker_label:
                token.is_speaker_label = True
            case "Entity" if value in _ENTITIES and not token.entity:
                token.entity = _ENTITIES[value]
            case "Pleiades" if _POSITIVE_INTEGER.fullmatch(value) and not token.pleiades_id:
                token.pleiades_id = int(value)
            case "Restored" | "Uncertain" if _INDEX_LIST.fullmatch(value) and not getattr(
                token, key.lower()
            ):
                setattr(token, key.lower(), tuple(map(int, value.split(","))))
            case "Value" | "Homograph" if _POSITIVE_INTEGER.fullmatch(value) and not getattr(
                token, key.lower()
            ):
                setattr(token, key.lower(), int(value))
            case "NormalizedForm" if greek.is_greek(value) or value in signs.CONTEXTUAL_FORMS:
                token.form = value
            case _ if key not in _PROBABILITY_KEYS:
                remaining.append(entry)
    return tuple(remaining)


def merge_entries(generated: Iterable[str], source_entries: tuple[str, ...]) -> str:
    """Join `source_entries`, in their order, with the `generated` ones.

    A TokenRange from the source takes precedence, because it indexes the user's original text. So
    does an Entity in another scheme, such as CorefUD's.
    """
    keys = tuple(key for e in source_entries for key in _SOURCE_KEYS if e.startswith(key))
    added = (e for e in generated if e not in source_entries and not e.startswith(keys))
    return "|".join(heapq.merge(sorted(added), source_entries))


def format_attributes(attributes: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """Convert XML attributes to entries, escaped as in UD's SpacesAfter."""
    return tuple(
        f"{name}={_INVALID_SPACE.sub(r'\\s', value.translate(_ESCAPES))}"
        for name, value in attributes
        if value
    )


@lru_cache(1 << 10)
def format_speaker(speaker: str) -> str:
    return f"Speaker={speakers.normalize_name(speaker) or '_'}"


def format_details(token: Token) -> Iterator[str]:
    """Yield the entries for the fields that `Token.has_details` tests."""
    if token.restored:
        yield "Restored=" + ",".join(map(str, token.restored))
    if token.uncertain:
        yield "Uncertain=" + ",".join(map(str, token.uncertain))
    if token.value:
        yield f"Value={token.value}"
    if token.homograph:
        yield f"Homograph={token.homograph}"
    if token.is_speaker_label:
        yield SPEAKER_LABEL
    if token.entity:
        yield f"Entity={token.entity}"
    if token.pleiades_id:
        yield f"Pleiades={token.pleiades_id}"
    if token.confidence:
        for key, probability in zip(_PROBABILITY_KEYS, token.confidence, strict=False):
            yield f"{key}={probability:.3f}"
    if token.alternatives:
        yield f"LemmaProb={token.alternatives[0].probability:.3f}"
