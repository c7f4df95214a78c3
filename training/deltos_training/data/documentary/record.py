"""The record of one training text, and its split."""

from typing import Any, Literal, NamedTuple

from deltos_core.documentary import Kind
from deltos_core.text import greek
from deltos_services.documentary import notation

Item = dict[str, Any]
"""A line of a dev or test set."""
Split = Literal["train", "dev", "test"]
_SPLIT_BY_LAST_DIGIT: dict[int, Split] = {3: "test", 4: "dev"}


class Record(NamedTuple):
    id: str
    kind: Kind
    text: str
    """Model text that keeps its accents, with a full stop for the space after a sentence."""
    split: Split = "train"
    years: tuple[int, int] | None = None
    place: str | None = None
    url: str = ""
    source: str = ""


def assign_split(text_id: int) -> Split:
    """Split as Ithaca does: a `text_id` that ends in 3 is test, and one that ends in 4 is dev."""
    return _SPLIT_BY_LAST_DIGIT.get(text_id % 10, "train")


def to_model_text(leiden: str) -> str:
    return notation.parse_notation(greek.to_nfc(leiden)).to_model_text(accented=True)
