"""The client's input types, and their conversion to passages and editions."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from deltos_core.document import Document, Sentence
from deltos_core.documentary import Edition, Kind, Notation
from deltos_core.errors import InputError
from deltos_core.formats import readers, treebank
from deltos_core.passage import Passage

TextSource = str | Path | IO[bytes] | Document | Sequence[Sequence[str]]
Location = str | os.PathLike[str]
EditionSource = str | Path | IO[bytes]
Readings = Sequence[str] | Mapping[int, Sequence[str]]


def iter_passages(text: TextSource, format: readers.InputFormat | None) -> Iterator[Passage]:
    if isinstance(text, os.PathLike):
        return readers.read_passages(Path(text), format)
    if isinstance(text, str | io.BufferedIOBase):
        return readers.read_passages(text, format)
    if isinstance(text, Document):
        return _split_document(text)
    if isinstance(text, list | tuple) and all(map(_is_word_list, text)):
        return readers.make_pretokenized_passages(map(treebank.make_sentence, text))
    raise InputError(
        f"cannot annotate this {type(text).__name__}: pass a string, a Path, a file opened with 'rb', "
        "a Document, or a list of lists of words. For a list of texts, use annotate_many"
    )


def _is_word_list(sentence: object) -> bool:
    return isinstance(sentence, list | tuple) and all(isinstance(word, str) for word in sentence)


def _split_document(document: Document) -> Iterator[Passage]:
    """Yield passages with copies of the sentences, so that annotation does not mutate `document`."""
    copies = (
        Sentence([replace(t) for t in s.tokens], dict(s.metadata), s.source)
        for s in document.sentences
    )
    groups = list(readers.group_sentences(copies))
    boundaries = [
        0,
        *(group[0][0].start - document.offset for group in groups[1:]),
        len(document.text),
    ]
    for group, start, end in zip(groups, boundaries, boundaries[1:], strict=False):
        yield Passage(
            document.text[start:end], "text", group, document.offset + start, partial=True
        )


def iter_editions(
    texts: Iterable[EditionSource], kind: Kind | None, notation: Notation, readings: Readings = ()
) -> Iterator[Edition | InputError]:
    """Yield each text's edition, or the error from reading or validating it."""
    if isinstance(texts, str):
        raise InputError("this method takes a list of texts: for one, use restore or attribute")
    readings_by_gap = readings if isinstance(readings, Mapping) else {0: readings}
    indexed_readings = [
        (gap_index, reading)
        for gap_index, gap_readings in readings_by_gap.items()
        for reading in ([gap_readings] if isinstance(gap_readings, str) else gap_readings)
    ]
    for text in texts:
        try:
            if not isinstance(text, str | os.PathLike | io.BufferedIOBase):
                raise InputError(
                    f"cannot read this {type(text).__name__}: pass a string, a Path or a binary file"
                )
            source = Path(text) if isinstance(text, os.PathLike) else text
            edition = Edition(readers.read_edition(source), kind, notation, indexed_readings)
            edition.validate()
            yield edition
        except InputError as error:
            yield error
