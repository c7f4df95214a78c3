"""The request and response schemas of the JSON API.

Requests are validated against these. Responses are written by `deltos_core`, whose definitions
this module exposes to OpenAPI. The names of public classes are the OpenAPI schema names.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, with_config

from deltos_core import documentary, grpc_codec, json_schemas
from deltos_core.formats.readers import InputFormat
from deltos_core.formats.writers import OutputFormat

To = Literal["json", "html"]
_EXAMPLE_DECREE = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"
_CONFIG = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class _Message(BaseModel):
    model_config = _CONFIG


class AnnotateRequest(_Message):
    text: str = Field(examples=["μῆνιν ἄειδε θεά"])
    format: InputFormat | None = None
    """The input format, if the text is not plain Greek."""
    to: OutputFormat = "json"
    model: str | None = None
    """The name of the parser. Defaults to the server's first."""
    probabilities: bool = False
    """Whether to add the probability of each tag, head, relation and lemma."""
    entities: bool = False
    """Whether to mark the names of persons, places and peoples."""
    sentences: Annotated[int, Field(ge=1)] | None = None
    """The maximum number of sentences to return."""


class _SingleTextRequest(_Message):
    text: str = Field(examples=[_EXAMPLE_DECREE])
    """An inscription or papyrus, as text or EpiDoc."""
    to: To = "json"


class _BatchRequest(_Message):
    texts: list[str] = Field(max_length=grpc_codec.MAX_TEXTS, examples=[[_EXAMPLE_DECREE]])
    """Inscriptions or papyri, as text or EpiDoc."""


class _EditionOptions(_Message):
    kind: documentary.Kind | None = None
    notation: documentary.Notation = "leiden"
    saliency: bool = False
    """Whether to add the weights of the words and characters that a prediction depends on."""


class _RestoreOptions(_EditionOptions):
    top: int = documentary.DEFAULT_CANDIDATE_COUNT
    """The number of candidates per gap."""


class _AttributeOptions(_EditionOptions):
    top: int = documentary.DEFAULT_PLACE_COUNT
    """The number of findspots."""
    parallels: int = documentary.DEFAULT_PARALLEL_COUNT


class RestoreRequest(_RestoreOptions, _SingleTextRequest):
    readings: dict[int, list[str]] | list[str] = Field(default={}, examples=[{"0": ["υλῇ"]}])
    """Restorations to score: a list for the first gap, or lists by 0-based gap index."""


class RestoreManyRequest(_RestoreOptions, _BatchRequest):
    pass


class AttributeRequest(_AttributeOptions, _SingleTextRequest):
    pass


class AttributeManyRequest(_AttributeOptions, _BatchRequest):
    pass


class DisambiguateRequest(_Message):
    lemma: str = Field(examples=["κόσμος"])
    """One of the fitted lemmas."""
    text: str = Field(max_length=documentary.MAX_CHARACTERS, examples=["ὁ κόσμος ἐξ οὐρανοῦ"])
    format: InputFormat | None = None
    date: int | None = None
    """The year of writing, negative for BCE."""
    genre: str | None = None
    """One of the fit's genres."""
    to: To = "json"


Document = json_schemas.Document
Usages = json_schemas.Usages
# Configured here, because `json_schemas` must not import pydantic.
for _schema in (Document, json_schemas.Sentence, json_schemas.Token, Usages, json_schemas.Usage):
    with_config(_CONFIG)(_schema)


@dataclass
class Restoration(documentary.Restoration):
    """The restorer's result. `restored` is the text with each gap's first candidate in brackets."""

    restored: str = field(default="")


class Lemmas(_Message):
    lemmas: list[str]


class Model(_Message):
    task: str
    name: str
    version: str


class Models(_Message):
    models: list[Model]


class Refusal(_Message):
    error: str
    """A one-line message with the cause and the remedy."""
