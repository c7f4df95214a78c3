"""The unit of work of the parser and the lemmatizer, and its limits."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from deltos_core import editorial_readings, speakers
from deltos_core.document import Document, Sentence
from deltos_core.editorial_readings import EditorialReading
from deltos_core.errors import DeltosError, InputError, LimitError
from deltos_core.speakers import SpeakerTurn
from deltos_core.text import greek, leiden_plus_detection, mojibake
from deltos_core.text.speaker_labels import LabelDetector
from deltos_core.text.tokenization.chunking import split_into_chunks
from deltos_core.text.tokenization.scanner import Notation
from deltos_core.tokenizer import tokenize

type Tokenizer = Callable[[str, Notation, int], Document]
"""Takes a text, its notation and its offset."""
MAX_SENTENCE_TOKENS = 2000
MAX_OFFSET = 4_000_000_000  # Offsets are 32-bit fields in the protocol.
MAX_ALTERNATIVES = 10
NO_GREEK_MESSAGE = (
    "the text has no Greek letters: pass plain Unicode Greek (in Python, a file as a Path), "
    "or specify its format, such as betacode"
)
_MARKUP_START = re.compile(
    r"\ufeff?(?:\s*<(?:\?xml|!--|treebank|TEI|tei[:C]|(?i:!doctype|html)|(?:div|text|body)\b[^<>]*>\s*<)"
    r"|(?:#.*\r?\n)*1(?:-2)?(?:\t[^\t\n]+){9}\r?\n)"
)


class Citations(NamedTuple):
    """The references of an edition. They are not sent to the server."""

    starts: list[tuple[int, str]]
    """Each reference with the offset at which it begins, in ascending order."""
    work: dict[str, str]
    """The urn, author and title, where the edition has them."""

    def slice_range(self, start: int, end: int) -> Citations:
        """Return the references that apply to the offsets from `start` to `end`."""
        first, last = (
            bisect_right(self.starts, offset, key=itemgetter(0)) for offset in (start, end)
        )
        return Citations(self.starts[max(first - 1, 0) : last], self.work)

    def apply_to(self, document: Document) -> None:
        """Set each token's citation, and each sentence's `document_id` and `subdoc`."""
        offsets = [offset for offset, _ in self.starts]
        for sentence in document.sentences:
            for token in sentence.tokens:
                token.citation = self.starts[bisect_right(offsets, token.start) - 1][1] or None
            references = [token.citation for token in sentence.tokens if token.citation]
            subdoc = "-".join(dict.fromkeys(references[:1] + references[-1:]))
            sentence.metadata = {
                k: v for k, v in (("document_id", self.work.get("urn")), ("subdoc", subdoc)) if v
            }


@dataclass(slots=True)
class Passage:
    """A raw text, or pretokenized sentences."""

    text: str = ""
    notation: Notation = "text"
    sentences: list[Sentence] | None = None
    offset: int = 0
    partial: bool = False
    """Whether this is one chunk of a longer text, and so may contain no Greek."""
    citations: Citations | None = None
    readings: Sequence[EditorialReading] = ()
    """An editor's readings of parts of a raw text, sorted by start."""
    turns: Sequence[SpeakerTurn] | None = None
    """The speaker turns of a raw text, sorted by start. If None, its labels determine them."""

    @property
    def is_markup(self) -> bool:
        """Whether `text` starts as XML, HTML or CoNLL-U does."""
        return _MARKUP_START.match(self.text) is not None

    def validate(self) -> None:
        """Raise InputError, or its subclass LimitError, if the passage cannot be annotated."""
        if self.offset > MAX_OFFSET:
            raise LimitError(f"the text exceeds the limit of {MAX_OFFSET} characters: split it")
        mojibake.check_encoding(
            self.text or " ".join([token.surface for s in self.sentences or () for token in s])
        )
        if self.sentences is None:
            if not self.partial and self.is_markup:
                raise InputError(
                    "this is XML, HTML or CoNLL-U, and text must be plain: read it with the SDK or "
                    "the HTTP API, or set partial to annotate it verbatim"
                )
            is_empty, has_greek = not self.text.strip(), greek.is_greek(self.text)
        else:
            is_empty = not self.sentences
            has_greek = any(greek.is_greek(token.form) for s in self.sentences for token in s)
        if not (has_greek or is_empty or self.partial):
            raise InputError(NO_GREEK_MESSAGE)
        if self.notation == "leiden" and self.sentences is None:
            leiden_plus_detection.reject_markup(self.text, self.offset)
        if self.readings and self.sentences is not None:
            raise InputError("readings apply only to raw text: set each token's form instead")
        editorial_readings.validate_readings(self.readings, len(self.text))
        if self.turns:
            if self.sentences is not None:
                raise InputError("turns apply only to raw text: set each token's speaker instead")
            speakers.validate_turns(self.turns, len(self.text))
        for sentence in self.sentences or ():
            if not sentence.tokens or not all(token.form for token in sentence.tokens):
                raise InputError("a sentence has no tokens, or an empty token: remove it")
            _check_sentence_length(sentence, "split it, or pass it as plain text")

    def split_into_chunks(self) -> list[Passage]:
        """Split a raw text into chunks. A pretokenized passage is returned whole."""
        if self.sentences is not None:
            return [self]
        masked_text = editorial_readings.mask_spaces(self.text, self.readings)
        chunks = list(split_passages([masked_text], self.notation, self.offset, self.turns))
        for chunk in chunks if self.readings else ():
            start = chunk.offset - self.offset
            end = start + len(chunk.text)
            chunk.text = self.text[start:end]
            chunk.readings = editorial_readings.slice_readings(self.readings, start, end)
        return chunks

    def to_document(self, tokenizer: Tokenizer = tokenize) -> Document:
        """Validate the passage, and tokenize it unless it is pretokenized."""
        self.validate()
        if self.sentences is not None:
            return Document(self.text, self.sentences, offset=self.offset)
        documents = [_tokenize_chunk(chunk, tokenizer) for chunk in self.split_into_chunks()]
        return Document.concatenate(documents) if documents else Document(offset=self.offset)


AnnotationResult = Document | DeltosError


def _tokenize_chunk(chunk: Passage, tokenizer: Tokenizer) -> Document:
    document = tokenizer(chunk.text, chunk.notation, chunk.offset)
    if chunk.readings:
        tokenize_reading = partial(tokenize, notation=chunk.notation)
        editorial_readings.apply_readings(document, chunk.readings, tokenize_reading)
        for sentence in document.sentences:
            _check_sentence_length(sentence, "shorten its readings")
    if chunk.turns:
        speakers.apply_turns(document, chunk.turns)
    return document


def _check_sentence_length(sentence: Sentence, remedy: str) -> None:
    if len(sentence) > MAX_SENTENCE_TOKENS:
        raise LimitError(
            f"a sentence has {len(sentence)} tokens, and the limit is {MAX_SENTENCE_TOKENS}: {remedy}"
        )


def split_passages(
    fragments: Iterable[str],
    notation: Notation,
    offset: int = 0,
    turns: Sequence[SpeakerTurn] | None = None,
) -> Iterator[Passage]:
    """Yield one passage per chunk of the concatenation of `fragments`, starting at `offset`.

    Each passage gets its part of `turns`, or else the turns that its labels show, so that a speech
    continues across chunks that are annotated independently.
    """
    detector, start, speaker = LabelDetector(), 0, ""
    for text in split_into_chunks(fragments):
        if turns is not None or notation == "leiden":
            chunk_turns = speakers.slice_turns(turns or (), start, start + len(text))
        else:
            chunk_turns = [SpeakerTurn(0, 0, speaker)] if speaker else []
            chunk_turns += map(SpeakerTurn._make, detector.find_labels(text))
            speaker = chunk_turns[-1].speaker if chunk_turns else ""
        yield Passage(text, notation, None, offset + start, partial=True, turns=chunk_turns)
        start += len(text)


def tokenize_passages(
    passages: Iterable[Passage], tokenizer: Tokenizer = tokenize
) -> list[AnnotationResult]:
    """Return each passage's document, or its InputError."""
    results: list[AnnotationResult] = []
    for passage in passages:
        try:
            results.append(passage.to_document(tokenizer))
        except InputError as error:
            results.append(error)
    return results


def collect_sentences(results: Iterable[AnnotationResult]) -> list[Sentence]:
    """Return the sentences of all results that are not errors."""
    return [s for result in results if isinstance(result, Document) for s in result.sentences]


def check_alternatives(count: int) -> None:
    if not 0 <= count <= MAX_ALTERNATIVES:
        raise LimitError(f"alternatives is {count}: use a value from 0 to {MAX_ALTERNATIVES}")
