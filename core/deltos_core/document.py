"""The document model: a text, its sentences and their tokens.

Output methods import `display` and `formats` when called: those packages depend on these types.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from deltos_core import dataframes
from deltos_core.text import tag_names, tagset

if TYPE_CHECKING:
    from deltos_core.formats.writers import OutputFormat

Entity = Literal["PER", "LOC", "GRP"]
_DATAFRAME_COLUMNS = (
    *("citation", "surface", "form", "lemma", "upos", "xpos", "description"),
    *("head", "relation", "start", "end", "speaker", "is_speaker_label", "entity", "pleiades_id"),
)
_MAX_NOTEBOOK_SENTENCES = 10


class Alternative(NamedTuple):
    """A candidate lemma of a token.

    Attributes:
        lemma: The dictionary form.
        probability: Its probability, from 0 to 1.
    """

    lemma: str
    probability: float


class Confidence(NamedTuple):
    """The probability that each part of a token's analysis is correct.

    Attributes:
        tag: The probability of `Token.xpos`.
        head: The probability of `Token.head`.
        relation: The probability of `Token.relation`.
    """

    tag: float
    head: float
    relation: float


class TokenSource(NamedTuple):
    """The fields of a treebank word that no model reads or predicts, kept for the writers.

    Attributes:
        form: The FORM, before normalization, of a word without a surface of its own.
        deps: The DEPS column.
        misc: The MISC entries that no field of `Token` holds, in input order.
        multiword_columns: The ten columns of the multiword token that begins at this word.
        empty_nodes_before: The rows of empty nodes that precede the first word.
        empty_nodes_after: The rows of empty nodes that follow this word.
        attributes: The other attributes of an AGDT `<word>`.
    """

    form: str = ""
    deps: str = "_"
    misc: tuple[str, ...] = ()
    multiword_columns: tuple[str, ...] = ()
    empty_nodes_before: tuple[str, ...] = ()
    empty_nodes_after: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()


class SentenceSource(NamedTuple):
    """A treebank sentence's comment lines or XML attributes, verbatim."""

    comments: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class Token:
    """A word or a punctuation mark.

    The words of a crasis, such as κἀγώ, have the same span and surface, and differ in form.
    An ellipsis node has an empty span. A field that no model has filled is None.

    Attributes:
        form: The normalized spelling, which the models read.
        surface: The spelling in the input: `text[start:end] == surface`.
        start: The start offset in the text, in code points.
        end: The exclusive end offset.
        lemma: The dictionary form.
        xpos: The nine-letter AGDT tag.
        head: The 1-based position of the head in the sentence, or 0 for the root.
        relation: The AGDT dependency relation to the head.
        restored: Indices in `form` of the letters that an editor supplied.
        uncertain: Indices in `form` of the letters with an underdot.
        value: The value of an alphabetic numeral.
        homograph: The lemma's number among dictionary entries of the same spelling.
        confidence: The parser's probabilities, if requested.
        alternatives: Candidate lemmas by descending probability, if requested.
        citation: The reference in a TEI edition, such as 1.23 or 43a.
        source: Treebank fields that are passed through to the output.
        speaker: The speaker of the speech that the token belongs to.
        is_speaker_label: Whether the token is part of a label such as ΣΩ., and so is not a word.
        entity: For a name, if requested: "PER" (person or god), "LOC" (place) or "GRP" (people).
        pleiades_id: The identifier of a place in Pleiades, if its name has just one.
    """

    form: str
    surface: str = ""
    start: int = 0
    end: int = 0
    lemma: str | None = None
    xpos: str | None = None
    head: int | None = None
    relation: str | None = None
    restored: tuple[int, ...] = ()
    uncertain: tuple[int, ...] = ()
    value: int | None = None
    homograph: int | None = None
    confidence: Confidence | None = None
    alternatives: tuple[Alternative, ...] = ()
    citation: str | None = None
    source: TokenSource | None = field(default=None, repr=False)
    speaker: str | None = None
    is_speaker_label: bool = False
    entity: Entity | None = None
    pleiades_id: int | None = None

    @property
    def is_ellipsis(self) -> bool:
        """Whether this is an artificial node that an annotator added for an elided word."""
        return not self.surface

    @property
    def is_foreign(self) -> bool:
        """Whether the form is a word in a script other than Greek."""
        return tagset.is_foreign(self.form)

    @property
    def upos(self) -> str | None:
        """The Universal Dependencies part of speech."""
        return self.xpos and tagset.get_upos(self.xpos, self.lemma, self.relation)

    @property
    def description(self) -> str | None:
        """The tag spelled out, such as "aorist active participle, masculine nominative singular"."""
        return self.xpos and tag_names.describe_tag(self.xpos)

    @property
    def feats(self) -> dict[str, str]:
        """The Universal Dependencies features."""
        pairs = (pair.partition("=") for pair in self.feature_string.split("|") if pair)
        return {name: value for name, _, value in pairs}

    @property
    def feature_string(self) -> str:
        """The features in the syntax of the CoNLL-U FEATS column."""
        if self.xpos == tagset.UNKNOWN_TAG and self.is_foreign:
            return "Foreign=Yes"
        return tagset.format_features(self.xpos or "")

    @property
    def has_details(self) -> bool:
        """Whether any field of the CoNLL-U MISC column is set, besides `citation` and `speaker`."""
        return bool(
            self.restored
            or self.uncertain
            or self.value
            or self.homograph
            or self.confidence
            or self.alternatives
            or self.is_speaker_label
            or self.entity
            or self.pleiades_id
        )


@dataclass(slots=True)
class Sentence:
    """A sequence of tokens, which supports iteration, indexing and `len`.

    Attributes:
        tokens: The tokens in text order.
        metadata: Key-value pairs from a treebank or an edition, such as `sent_id`.
        source: Treebank comments or attributes that are passed through to the output.
    """

    tokens: list[Token]
    metadata: dict[str, str] = field(default_factory=dict)
    source: SentenceSource | None = field(default=None, repr=False)

    def __iter__(self) -> Iterator[Token]:
        return iter(self.tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    def _repr_html_(self) -> str:
        return Document(sentences=[self])._repr_html_()

    def __getitem__(self, index: int) -> Token:
        return self.tokens[index]


@dataclass(slots=True)
class Document:
    """An annotated text, or one chunk of a streamed text.

    Attributes:
        text: The input, unchanged.
        sentences: The sentences in text order.
        warnings: Notes on suspicious input, such as Latin letters in a Greek word.
        models: The name and version of the model used, by task.
        offset: The start of this chunk in the whole text. Token offsets index the whole text.
    """

    text: str = ""
    sentences: list[Sentence] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    offset: int = 0

    @property
    def tokens(self) -> list[Token]:
        """The tokens of all sentences, in order."""
        return [token for sentence in self.sentences for token in sentence.tokens]

    def get_sentence_text(self, sentence: Sentence) -> str:
        """Return the substring of `text` that a sentence spans.

        Args:
            sentence: One of `sentences`.
        """
        return self.text[
            sentence[0].start - self.offset : max(t.end for t in sentence) - self.offset
        ]

    def to_conllu(self) -> str:
        """Return the document as CoNLL-U."""
        return self._write_string("conllu")

    def to_ud(self) -> str:
        """Return the document as CoNLL-U with Universal Dependencies heads and relations."""
        return self._write_string("ud")

    def to_agdt(self) -> str:
        """Return the document as AGDT XML, the format of Arethusa."""
        return self._write_string("agdt")

    def to_oga(self) -> str:
        """Return the document in the CoNLL-U variant of Opera Graeca Adnotata."""
        return self._write_string("oga")

    def to_json(self) -> str:
        """Return the document as one JSON object with `sentences`, `warnings` and `models`."""
        return self._write_string("json")

    def to_html(self) -> str:
        """Return a self-contained HTML page with each sentence's dependency tree."""
        return self._write_string("html")

    def to_pandas(self) -> Any:
        """Convert the tokens to a table.

        Returns:
            A DataFrame with one row per token. Its `sentence` and `id` columns are 1-based.

        Raises:
            DeltosError: pandas is not installed.
        """
        get_columns = attrgetter(*_DATAFRAME_COLUMNS)
        rows = (
            (sentence_id, token_id, *get_columns(token))
            for sentence_id, sentence in enumerate(self.sentences, 1)
            for token_id, token in enumerate(sentence, 1)
        )
        return dataframes.make_dataframe(
            rows, ("sentence", "id", *_DATAFRAME_COLUMNS), {"head": "Int64", "pleiades_id": "Int64"}
        )

    def _repr_html_(self) -> str:
        from deltos_core import display

        return display.render_fragment(
            "sentences", document=self, sentences=self.sentences[:_MAX_NOTEBOOK_SENTENCES]
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Print a summary, so that a notebook does not store the full repr beside the HTML."""
        printer.text(f"<Document of {len(self.sentences)} sentences: {self.text[:60]!r}>")

    def _write_string(self, format: OutputFormat) -> str:
        from deltos_core.formats.writers import write_documents

        return "".join(write_documents([self], format))

    @classmethod
    def concatenate(cls, chunks: Iterable[Document]) -> Document:
        """Join the chunks of a streamed text.

        Args:
            chunks: Consecutive documents, as `Client.stream` yields them.

        Returns:
            One document, which references the sentences of `chunks`.
        """
        documents = list(chunks)
        return cls(
            "".join(document.text for document in documents),
            [sentence for document in documents for sentence in document.sentences],
            [warning for document in documents for warning in document.warnings],
            {task: model for document in documents for task, model in document.models.items()},
            documents[0].offset if documents else 0,
        )
