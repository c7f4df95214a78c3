"""Reading of a file or string, in any input format, as passages."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Literal, get_args

from deltos_core.document import Sentence
from deltos_core.errors import InputError, LimitError, check_choice
from deltos_core.formats import betacode, conllu, line_tags, treebank
from deltos_core.formats.file_input import check_plain_text, open_source
from deltos_core.passage import NO_GREEK_MESSAGE, Citations, Passage, split_passages
from deltos_core.text import greek, leiden_plus_detection, mojibake
from deltos_core.text.tokenization.chunking import MAX_CHUNK_CHARACTERS

InputFormat = Literal["text", "betacode", "leiden", "tei", "epidoc", "conllu", "agdt"]
_FORMATS_BY_SUFFIX: dict[str, InputFormat] = {
    **{".conllu": "conllu", ".conll": "conllu", ".tei": "tei"},
    **{".beta": "betacode", ".betacode": "betacode", ".leiden": "leiden", ".tess": "text"},
}
SUFFIXES = (".xml", ".txt", *_FORMATS_BY_SUFFIX)
_CHUNK_TOKENS = 5000
_MAX_EDITION_BYTES = 50 << 20
_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!|TEI|div)")


def read_passages(
    source: str | Path | IO[bytes], format: InputFormat | None = None, suffix: str = ""
) -> Iterator[Passage]:
    """Yield the passages of a text, reading it incrementally where the format allows.

    Args:
        source: The text itself, its path, or a binary file.
        format: The input format. By default it is inferred from the extension and the XML root.
        suffix: The extension of a source that is not a path.

    Raises:
        InputError: The source is unreadable or malformed, or has no Greek.
    """
    if format is not None:
        check_choice("format", format, get_args(InputFormat))
    suffix = (source.suffix if isinstance(source, Path) else suffix).lower()
    format = format or _FORMATS_BY_SUFFIX.get(suffix)
    with open_source(source) as file:
        if format in ("agdt", "tei", "epidoc") or (format is None and suffix == ".xml"):
            yield from _require_greek(_read_xml(file, format))
            return
        # A string keeps a byte-order mark, since its offsets must index it.
        encoding = "utf-8" if isinstance(source, str) and format != "conllu" else "utf-8-sig"
        text = io.TextIOWrapper(file, encoding, newline="")
        try:
            if format == "conllu":
                yield from make_pretokenized_passages(
                    conllu.read_sentences(map(check_plain_text, text))
                )
            else:
                passages = (
                    _read_leiden(text) if format == "leiden" else _read_raw_text(text, format)
                )
                yield from _require_greek(line_tags.add_citations(passages))
        finally:
            if not file.closed:
                text.detach()


def read_edition(source: str | Path | IO[bytes]) -> str:
    """Return the whole text of one inscription or papyrus. EpiDoc and Leiden+ become Leiden."""
    with open_source(source) as file:
        data = file.read(_MAX_EDITION_BYTES + 1)
        if len(data) > _MAX_EDITION_BYTES:
            raise LimitError(f"the text exceeds the limit of {_MAX_EDITION_BYTES} bytes: split it")
        if not _XML_START.match(data):
            text = check_plain_text(source if isinstance(source, str) else data.decode("utf-8-sig"))
            is_leiden_plus = leiden_plus_detection.is_leiden_plus(text)
            return _convert_leiden_plus(text).text if is_leiden_plus else text
        from deltos_core.formats import epidoc  # lxml is slow to import.

        return epidoc.convert_to_leiden(epidoc.parse_xml(io.BytesIO(data)))


def _read_leiden(text: IO[str]) -> Iterator[Passage]:
    """Stream printed Leiden. Leiden+, which the first chunk identifies, is converted whole."""
    first_fragment = text.read(MAX_CHUNK_CHARACTERS)
    if leiden_plus_detection.is_leiden_plus(first_fragment):
        content = check_plain_text(first_fragment + text.read())
        yield from _convert_leiden_plus(content).split_into_chunks()
        return
    fragments = chain([first_fragment], iter(partial(text.read, MAX_CHUNK_CHARACTERS), ""))
    for passage in split_passages(fragments, "leiden"):
        check_plain_text(passage.text)
        yield passage


def _convert_leiden_plus(text: str) -> Passage:
    from deltos_core.formats import epidoc, leiden_plus  # lxml is slow to import.

    leiden = epidoc.convert_edition(leiden_plus.parse_edition(text))
    return Passage(leiden.text, "leiden", readings=leiden.readings)


def _read_raw_text(text: IO[str], format: InputFormat | None) -> Iterator[Passage]:
    fragments = (
        betacode.convert_lines(text)
        if format == "betacode"
        else iter(partial(text.read, MAX_CHUNK_CHARACTERS), "")
    )
    for passage in split_passages(fragments, "text"):
        check_plain_text(passage.text)
        if passage.offset == 0 and format is None and passage.is_markup:
            raise InputError(
                "this is XML, HTML or CoNLL-U: specify its format, or the format text to annotate it verbatim"
            )
        if (
            passage.offset == 0
            and format is None
            and leiden_plus_detection.has_markup(passage.text)
        ):
            raise InputError(
                "this is papyri.info's Leiden+: specify the format leiden, or text to annotate it verbatim"
            )
        yield passage


def _read_xml(file: IO[bytes], format: InputFormat | None) -> Iterator[Passage]:
    from deltos_core.formats import agdt, epidoc, tei, xml_parsing  # lxml is slow to import.

    if format == "agdt" or (format is None and xml_parsing.peek_root_name(file) == "treebank"):
        yield from _make_sentence_passages(agdt.read_sentences(file, keep_attributes=True))
        return
    root = epidoc.parse_xml(file)
    # Perseus' editions follow EpiDoc too, so the root alone does not distinguish them from inscriptions.
    if format == "epidoc" or (format is None and epidoc.is_document(root)):
        leiden = epidoc.convert_edition(root)
        yield from Passage(leiden.text, "leiden", readings=leiden.readings).split_into_chunks()
        return
    text, citations, work, readings, turns = tei.read_text(root)
    for passage in Passage(text, readings=readings, turns=turns).split_into_chunks():
        passage.citations = Citations(citations, work).slice_range(
            passage.offset, passage.offset + len(passage.text)
        )
        yield passage


def make_pretokenized_passages(sentences: Iterable[Sentence]) -> Iterator[Passage]:
    """Group `sentences`, which must be ready for `treebank.assign_offsets`, into passages."""
    return _require_greek(_make_sentence_passages(sentences))


def _make_sentence_passages(sentences: Iterable[Sentence]) -> Iterator[Passage]:
    offset = 0
    for group in group_sentences(sentences):
        passage = Passage(
            treebank.assign_offsets(group, offset), "text", group, offset, partial=True
        )
        passage.validate()
        yield passage
        offset += len(passage.text)


def group_sentences(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Yield groups of sentences with about as many tokens as a chunk of raw text."""
    group, token_count = [], 0
    for sentence in sentences:
        group.append(sentence)
        token_count += len(sentence)
        if token_count >= _CHUNK_TOKENS:
            yield group
            group, token_count = [], 0
    if group:
        yield group


def _check_encoding(passage: Passage) -> Passage:
    mojibake.check_encoding(passage.text)
    return passage


def _require_greek(passages: Iterator[Passage]) -> Iterator[Passage]:
    """Buffer `passages` until one has Greek, so that a text without any fails before any output."""
    buffered = []
    passages = map(_check_encoding, passages)
    for passage in passages:
        buffered.append(passage)
        if greek.is_greek(passage.text):
            break
    else:
        if any(passage.text.strip("\ufeff").strip() for passage in buffered):
            raise InputError(NO_GREEK_MESSAGE)
    yield from buffered
    yield from passages
