"""The JSON objects that the writers build and the OpenAPI schema describes.

They are TypedDicts, so that writing needs no pydantic. Class names are OpenAPI schema names.
Restorations, attributions and fits are serialized from their dataclasses instead.
"""

from typing import Any, Literal, NotRequired, TypedDict


class Confidence(TypedDict):
    tag: float
    head: float
    relation: float


class Alternative(TypedDict):
    lemma: str
    probability: float


class Token(TypedDict):
    id: int
    surface: str
    """The input from `start` to `end`, in code points."""
    form: str
    start: int
    end: int
    lemma: str | None
    upos: str | None
    xpos: str | None
    """The nine-letter AGDT tag."""
    feats: dict[str, str]
    head: int | None
    """The head's `id`, or 0 for the root."""
    relation: str | None
    citation: NotRequired[str]
    speaker: NotRequired[str]
    is_speaker_label: NotRequired[bool]
    entity: NotRequired[Literal["PER", "LOC", "GRP"]]
    pleiades_id: NotRequired[int]
    restored: NotRequired[tuple[int, ...]]
    uncertain: NotRequired[tuple[int, ...]]
    value: NotRequired[int]
    homograph: NotRequired[int]
    confidence: NotRequired[Confidence]
    alternatives: NotRequired[list[Alternative]]
    source: NotRequired[dict[str, Any]]
    """The non-empty fields that are passed through from treebank input."""


class Sentence(TypedDict):
    text: str
    start: int
    end: int
    metadata: dict[str, str]
    tokens: list[Token]
    comments: NotRequired[tuple[str, ...]]


class Document(TypedDict):
    sentences: list[Sentence]
    warnings: list[str]
    models: dict[str, str]


class Usage(TypedDict):
    start: int
    end: int
    context: str
    probabilities: list[float]
    sense: int
    """The index of the most probable sense."""


class Usages(TypedDict):
    lemma: str
    senses: list[str]
    usages: list[Usage]
