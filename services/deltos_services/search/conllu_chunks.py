"""A columnar CoNLL-U reader with bounded memory. It builds no object for a token."""

import io
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from deltos_core.corpus import conllu_files
from deltos_core.errors import InputError
from deltos_core.formats import conllu
from deltos_core.formats.conllu_misc import NO_SPACE_AFTER
from deltos_core.formats.file_input import check_plain_text, open_source

NO_HEAD = -1
_CHUNK_CHARACTERS = 1 << 21
_COLUMN_COUNT = 10
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_COMMENTS = re.compile(r"(?:#.*\n)*")
_IRREGULAR_ROW = re.compile(r"\n(?![0-9]+\t)")
_COMMENT = re.compile(r"^# *([^=\n]*[^=\s]) *= *(.*)", re.MULTILINE)
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
# These differ for almost every token, and are of no use in a query.
_UNINDEXED_MISC = re.compile(
    r"(?:TokenRange|(?:Tag|Head|Deprel|Lemma)Prob)=[0-9:.]*|t_[0-9]+$", re.M
)


class Column[T](NamedTuple):
    """A dictionary-encoded column: row i has the value `values[codes[i]]`."""

    values: list[T]
    codes: NDArray[np.intp]

    def map_values(self, function: Callable[[T], object], dtype: DTypeLike) -> NDArray[Any]:
        """Return the result of `function` for each row, with one call per distinct value."""
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def to_list(self) -> list[T]:
        rows: list[T] = self.map_values(lambda value: value, object).tolist()
        return rows


class Chunk(NamedTuple):
    """Consecutive sentences of one file, without multiword ranges and empty nodes."""

    sentence_lengths: NDArray[np.intp]
    sentence_references: list[str]
    positions: NDArray[np.intp]
    """Each token's ID in its sentence."""
    heads: NDArray[np.intp]
    """The index in the chunk of each token's head, or NO_HEAD."""
    is_parsed: NDArray[np.bool_]
    forms: Column[str]
    lemmas: Column[str]
    tags: Column[tuple[str, str, str]]
    """UPOS, XPOS and FEATS."""
    relations: Column[str]
    misc: Column[str]
    multiword_forms: dict[int, str]
    """By token index: a multiword token's form for its first word, and "" for the others."""


def encode_column[T: Hashable](rows: Iterable[T]) -> Column[T]:
    codes_by_value: defaultdict[T, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(codes_by_value.__getitem__, rows), np.intp)
    return Column(list(codes_by_value), codes)


def zip_columns(*columns: Column[Any]) -> Column[tuple[Any, ...]]:
    """Return the column of the tuples of the values of `columns`."""
    sizes = [len(column.values) for column in columns]
    keys, codes = np.unique(
        np.ravel_multi_index([column.codes for column in columns], sizes), return_inverse=True
    )
    parts = (
        map(column.values.__getitem__, column_codes.tolist())
        for column, column_codes in zip(columns, np.unravel_index(keys, sizes), strict=True)
    )
    return Column(list(zip(*parts, strict=True)), codes)


def read_chunks(path: Path) -> Iterator[Chunk]:
    """Yield the sentences of a CoNLL-U file in chunks.

    Raises:
        InputError: The file is unreadable or malformed. The message names the file and the line.
    """
    with open_source(path) as file:
        text_file = io.TextIOWrapper(file, "utf-8-sig")
        try:
            for blocks in _read_block_lists(text_file):
                if chunk := _parse_blocks(blocks):
                    yield chunk
        except _MalformedChunkError:
            text_file.seek(0)
            deque(conllu.read_sentences(text_file), 0)  # The full parser names the line.
            raise InputError("the CoNLL-U is malformed: check it with UD's validator") from None


class _MalformedChunkError(Exception):
    pass


def _read_block_lists(file: IO[str]) -> Iterator[list[str]]:
    while text := file.read(_CHUNK_CHARACTERS):
        parts = [text, file.readline()]
        while (line := file.readline()).strip():
            parts.append(line)
        yield _BLANK_LINE.split(check_plain_text("".join(parts)))


def _parse_blocks(blocks: list[str]) -> Chunk | None:
    bodies, lengths, references = [], [], []
    multiword_forms: dict[int, str] = {}
    token_count, comments = 0, ""
    for block in blocks:
        block = block.strip()
        body_start = match.end() if (match := _COMMENTS.match(block)) else 0
        comments, body = comments + block[:body_start], block[body_start:]
        if _IRREGULAR_ROW.search(f"\n{body}"):
            body, other_comments = _normalize_rows(body, token_count, multiword_forms)
            comments += other_comments
        if body:
            bodies.append(body)
            lengths.append(body.count("\n") + 1)
            token_count += lengths[-1]
            references.append(
                conllu_files.format_sentence_reference(dict(_COMMENT.findall(comments))).strip()
            )
            comments = ""
    if re.search(r"^# *(?:sent_id|text) *=", comments, re.MULTILINE):  # The file is truncated.
        raise _MalformedChunkError
    if not bodies:
        return None
    cells = "\t".join(bodies).replace("\n", "\t").split("\t")
    ids, forms, lemmas, upos, xpos, features, heads, relations, _, misc = (
        cells[index::_COLUMN_COUNT] for index in range(_COLUMN_COUNT)
    )
    sentence_lengths = np.array(lengths)
    sentence_starts = np.repeat(np.cumsum(sentence_lengths) - sentence_lengths, sentence_lengths)
    positions = np.arange(token_count) - sentence_starts + 1
    if len(cells) != _COLUMN_COUNT * token_count or (_parse_integers(ids) != positions).any():
        raise _MalformedChunkError
    head_positions = _parse_integers(heads)
    # As in the full parser, a head that is not in the sentence is left unset.
    has_head = (head_positions > 0) & (head_positions != positions)
    has_head &= head_positions <= np.repeat(sentence_lengths, sentence_lengths)
    return Chunk(
        sentence_lengths,
        references,
        positions,
        np.where(has_head, sentence_starts + head_positions - 1, NO_HEAD),
        head_positions >= 0,
        encode_column(forms),
        encode_column(lemmas),
        encode_column(zip(upos, xpos, features, strict=True)),
        encode_column(relations),
        encode_column(_UNINDEXED_MISC.sub("", "\n".join(misc)).split("\n")),
        multiword_forms,
    )


def _parse_integers(cells: list[str]) -> NDArray[np.intp]:
    """Parse `cells`, with -1 for each that is not a number."""
    return encode_column(cells).map_values(
        lambda cell: int(cell) if cell.isdecimal() and len(cell) < 10 else -1, np.intp
    )


def _normalize_rows(
    body: str, first_index: int, multiword_forms: dict[int, str]
) -> tuple[str, str]:
    """Return the word rows and the comments of `body`, and add to `multiword_forms`."""
    rows: list[str] = []
    comments = ""
    range_start, range_end, range_form, has_space_after = 0, 0, "", True
    for line in filter(None, map(str.strip, body.split("\n"))):
        columns = line.split("\t")
        if line[0] == "#":
            comments += f"{line}\n"
        elif len(columns) != _COLUMN_COUNT:
            raise _MalformedChunkError
        elif word_range := _RANGE.fullmatch(columns[0]):
            range_start, range_end = map(int, word_range.groups())
            range_form, has_space_after = columns[1], NO_SPACE_AFTER not in columns[-1]
        elif not _EMPTY_NODE.fullmatch(columns[0]):
            position = len(rows) + 1
            if range_start <= position <= range_end:
                multiword_forms[first_index + len(rows)] = range_form * (position == range_start)
            if position == range_end and not has_space_after:
                line += f"|{NO_SPACE_AFTER}"
            rows.append(line)
    if len(rows) < range_end:
        raise _MalformedChunkError
    return "\n".join(rows), comments
