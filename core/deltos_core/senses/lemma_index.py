"""The lemma ids of all tokens in a CoNLL-U corpus as one array, cached on disk."""

import hashlib
import io
import re
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from deltos_core.atomic_write import atomic_write
from deltos_core.corpus import index_cache
from deltos_core.formats import conllu
from deltos_core.formats.conllu_misc import SPEAKER_LABEL
from deltos_core.formats.file_input import check_plain_text, open_source
from deltos_core.senses.snippets import get_lemma_key

_CACHE_VERSION = 3
_FORM_SEARCH_CHARACTERS = 5000
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
# Parsing each row into a Token would take ten times as long as this regex.
_LEMMA_COLUMN = re.compile(r"^ *\d+\t[^\t\n]*\t([^\t\n]*)", re.MULTILINE)
_LABEL_LEMMA = re.compile(
    rf"^( *\d+\t[^\t\n]*\t)[^\t\n]*+(?=.*[\t|]{SPEAKER_LABEL}(?:\||\s*$))", re.MULTILINE
)
_TOKEN_ROW = re.compile(r"^ *[^#\s]", re.MULTILINE)
_ROW_WITH_FORM = re.compile(r"^\d+\t(?!_\t)[^\t\n]+\t", re.MULTILINE)
_STRING_FIELDS = ("keys", "spellings")


@dataclass
class LemmaIndex:
    """A block is the text between blank lines. The field names are the cache file's keys."""

    keys: list[str]
    """The lemma key of each lemma id. Id 0 has the empty key, for punctuation, labels and non-Greek."""
    spellings: list[str]
    """The most frequent spelling of each lemma id."""
    lemmas: NDArray[np.int32]
    """The lemma id of each token, with all files concatenated."""
    blocks: NDArray[np.int64]
    """The index of each block's first token."""
    files: NDArray[np.int64]
    """The index of each file's first block."""
    has_forms: NDArray[np.bool_]
    """For each file, False if it is lemma-only, with "_" as each form."""

    @classmethod
    def from_files(
        cls, paths: Sequence[Path], block_filter: Callable[[str], bool] | None = None
    ) -> Self:
        """Index `paths`, skipping the blocks for which `block_filter` returns False."""
        spelling_ids: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, block_starts, file_starts, has_forms = array("i"), array("q"), array("q"), []
        for path in paths:
            file_starts.append(len(block_starts))
            text = _read_validated_text(path)
            has_forms.append(_ROW_WITH_FORM.search(text, 0, _FORM_SEARCH_CHARACTERS) is not None)
            for block in _BLANK_LINE.split(text):
                block_starts.append(len(tokens))
                if block_filter is None or block_filter(block):
                    rows = _LABEL_LEMMA.sub(r"\1_", block) if SPEAKER_LABEL in block else block
                    tokens.extend(map(spelling_ids.__getitem__, _LEMMA_COLUMN.findall(rows)))
        # Lemma-only files are lowercased, so spellings from the other files take precedence.
        file_sizes = np.diff(np.append(np.array(block_starts)[file_starts], len(tokens)))
        counts = np.bincount(tokens, np.repeat(np.where(has_forms, 1, 1e-9), file_sizes))
        spellings, spellings_by_key = list(spelling_ids), {"": ""}
        for spelling in map(spellings.__getitem__, np.argsort(-counts, kind="stable").tolist()):
            spellings_by_key.setdefault(get_lemma_key(spelling), spelling.rstrip("0123456789#"))
        key_ids = {key: lemma_id for lemma_id, key in enumerate(spellings_by_key)}
        lemma_ids = np.array([key_ids[get_lemma_key(spelling)] for spelling in spellings], np.int32)
        return cls(
            list(spellings_by_key),
            list(spellings_by_key.values()),
            lemma_ids[tokens],
            np.array(block_starts),
            np.array(file_starts),
            np.array(has_forms),
        )

    @classmethod
    def load_or_build(cls, directory: Path, paths: Sequence[Path]) -> Self:
        """Load the cached index of `directory`, or rebuild it if any of `paths` has changed."""
        fingerprint = index_cache.compute_fingerprint(_CACHE_VERSION, paths)
        cache_path = index_cache.get_cache_path(directory, ".npz")
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(cache_path) as file:
            arrays: dict[str, Any] = dict(file)
            if arrays.pop("stamp") == fingerprint:
                for name in _STRING_FIELDS:
                    arrays[name] = arrays[name].tobytes().decode().split("\n")
                return cls(**arrays)
        index = cls.from_files(paths)
        arrays = vars(index) | {"stamp": fingerprint}
        for name in _STRING_FIELDS:
            arrays[name] = np.frombuffer("\n".join(arrays[name]).encode(), np.uint8)
        with suppress(OSError):  # Without a writable home directory, each call rebuilds the index.
            index_cache.create_cache_directory()
            with atomic_write(cache_path, permissions=0o600) as cache_file:
                np.savez(cache_file, **arrays)
        return index

    def mask_duplicate_files(
        self, min_word_count: int, file_order: Iterable[int]
    ) -> dict[int, int]:
        """Set the lemma ids of each file to 0 if an earlier one in `file_order` has the same ids.

        Files with fewer than `min_word_count` words are never masked.

        Returns:
            The index of the file that is kept, by the index of each masked file.
        """
        file_lemmas = np.split(self.lemmas, self.blocks[self.files][1:])
        size_counts = Counter(map(len, file_lemmas))
        first_files: dict[bytes, int] = {}
        duplicates = {}
        for file_index in file_order:
            lemmas = file_lemmas[file_index]
            if size_counts[len(lemmas)] > 1 and np.count_nonzero(lemmas) >= min_word_count:
                digest = hashlib.sha256(lemmas.tobytes()).digest()
                if (first_file := first_files.setdefault(digest, file_index)) != file_index:
                    duplicates[file_index] = first_file
                    lemmas[:] = 0
        return duplicates

    def get_file_indices(self, token_indices: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.searchsorted(self.blocks[self.files], token_indices, "right") - 1

    def locate_token(self, token_index: int) -> tuple[int, int, int]:
        """Return a token's file index, its block index in that file, and its index in that block."""
        block_index = int(np.searchsorted(self.blocks, token_index, "right")) - 1
        file_index = int(np.searchsorted(self.files, block_index, "right")) - 1
        return (
            file_index,
            block_index - int(self.files[file_index]),
            token_index - int(self.blocks[block_index]),
        )


def read_blocks(path: Path) -> list[str]:
    """Split an already indexed file into the blocks that `LemmaIndex.locate_token` refers to."""
    return _BLANK_LINE.split(path.read_text("utf-8-sig"))


def _read_validated_text(path: Path) -> str:
    with open_source(path) as file:
        text = io.TextIOWrapper(io.BytesIO(file.read()), "utf-8-sig").read()
        check_plain_text(text)
        if text.count("\t") != 9 * len(_TOKEN_ROW.findall(text)):
            # The full parser raises an error with the line number, if a row is invalid.
            deque(conllu.read_sentences(text.split("\n")), 0)
    return text
