"""Snippet extraction from a directory of CoNLL-U files with a metadata table."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deltos_core.corpus import conllu_files, metadata
from deltos_core.errors import InputError
from deltos_core.formats import conllu, oga, treebank
from deltos_core.senses import centuries
from deltos_core.senses.lemma_index import LemmaIndex, read_blocks
from deltos_core.senses.paths import check_local_path
from deltos_core.senses.snippet_source import SnippetSource, unify_spellings
from deltos_core.senses.snippets import Snippets, check_snippet_limits, get_lemma_key

_EXCERPT_TOKENS_PER_SIDE = 12
_MIN_DUPLICATE_WORDS = 32  # Shorter texts, such as epitaphs, can be equal and still distinct works.
# GLAUx splits οὔτε into οὔ -τε, and κἀκεῖ into κα- κἀκεῖ. Treebanks also detach punctuation.
_TOKEN_SPLIT_MARKS = re.compile(r" -(?=\w)|(?<!\S)\w\w- | (?=[,.·;])")


class Corpus:
    """The CoNLL-U files of a directory, each joined with its metadata row."""

    def __init__(
        self,
        directory: Path,
        genre_column: str | None = None,
        block_filter: Callable[[str], bool] | None = None,
    ) -> None:
        """Read the metadata table. The CoNLL-U files are indexed on first use.

        Args:
            directory: The corpus directory.
            genre_column: The metadata column to use as the genre. Defaults to "genre".
            block_filter: Receives each sentence's CoNLL-U block, and returns False to skip it.
        """
        self._directory, self._block_filter = directory, block_filter
        check_local_path(directory)
        all_files = conllu_files.find_conllu_files(directory)
        table = conllu_files.read_metadata_table(directory)
        table.require_column("date", "start_date")
        genre_column = table.require_column(genre_column or "genre")
        row_indices = conllu_files.match_rows(table, all_files.values())
        if not row_indices:
            raise InputError(
                f"no row of {table.name} matches a corpus file, such as {min(all_files.values())}: "
                "write the files' paths in the column 'file'"
            )
        row_years = metadata.parse_row_dates(table, row_indices.values())
        years = {
            name: year
            for name, row_index in row_indices.items()
            if (year := row_years[row_index]) is not None
        }
        files = {path: name for path, name in all_files.items() if name in (years or row_indices)}
        self._paths = list(files)
        self._work_names = [name.rpartition(".")[0] for name in files.values()]
        self._rows = [table.rows[row_indices[name]] for name in files.values()]
        self._genres = unify_spellings([row[genre_column] for row in self._rows])
        self._centuries = np.array(
            [centuries.get_century(years.get(name, 1)) for name in files.values()]
        )
        self._epoch = 0 if years else None
        self._warnings = [] if years else [f"{table.name} has no dates, so there is one period"]
        # A file in OGA's format without a row is a second copy that `deltos batch` wrote.
        excluded = [
            name
            for path, name in all_files.items()
            if path not in files and (name in row_indices or not name.endswith(oga.SUFFIX))
        ]
        if excluded:
            self._warnings.append(
                f"{len(excluded)} of {len(files) + len(excluded)} works, such as {excluded[0]}, "
                f"are left out, since they have no row or no date in {table.name}"
            )

    @cached_property
    def index(self) -> LemmaIndex:
        """The index, in which all copies of a text but one have no words."""
        if self._block_filter:
            index = LemmaIndex.from_files(self._paths, self._block_filter)
        else:
            index = LemmaIndex.load_or_build(self._directory, self._paths)
        # The copy with a genre, and then with the most metadata, is kept.
        file_order = sorted(
            range(len(self._paths)),
            key=lambda i: (not self._genres[i], -sum(map(bool, self._rows[i].values()))),
        )
        if duplicates := index.mask_duplicate_files(_MIN_DUPLICATE_WORDS, file_order):
            copy, original = (self._work_names[i] for i in min(duplicates.items()))
            suffix = f" ({len(duplicates)} copies are left out)" if len(duplicates) > 1 else ""
            self._warnings.append(
                f"{copy} is left out, since it has the text of {original}{suffix}"
            )
        return index

    def count_lemmas(self) -> dict[str, int]:
        """Map each lemma's most frequent spelling to its occurrence count."""
        counts = np.bincount(self.index.lemmas, minlength=1)[1:].tolist()
        return dict(zip(self.index.spellings[1:], counts, strict=True))

    def extract_snippets(self, lemma: str, window: int) -> SnippetSource:
        """Extract one snippet per occurrence of `lemma`, which must be a key of `count_lemmas`.

        `window` counts words on each side, ignoring punctuation. It crosses sentence boundaries,
        but not file boundaries.
        """
        index = self.index
        word_tokens = np.flatnonzero(index.lemmas)
        target_tokens = np.flatnonzero(index.lemmas == index.keys.index(get_lemma_key(lemma)))
        check_snippet_limits(lemma, len(target_tokens), window)
        target_files = index.get_file_indices(target_tokens)
        offsets = np.r_[-window:0, 1 : window + 1]
        word_indices = np.searchsorted(word_tokens, target_tokens)[:, None] + offsets
        context_tokens = word_tokens[word_indices.clip(0, len(word_tokens) - 1)]
        mask = (
            (word_indices >= 0)
            & (word_indices < len(word_tokens))
            & (index.get_file_indices(context_tokens) == target_files[:, None])
        )
        lemma_ids, slots = np.unique(
            np.r_[0, (index.lemmas[context_tokens] * mask).ravel()], return_inverse=True
        )
        file_indices = target_files.tolist()
        snippets = Snippets(
            lemma,
            [index.spellings[lemma_id] for lemma_id in lemma_ids.tolist()],
            window,
            slots[1:].tolist(),
            self._centuries[target_files].tolist(),
            [self._genres[file_index] for file_index in file_indices],
            self._epoch,
            list(self._warnings),
        )
        positions = target_tokens - index.blocks[index.files[target_files]] + 1
        authors = [
            row.get("author") or name if has_forms else None
            for row, name, has_forms in zip(
                self._rows, self._work_names, index.has_forms, strict=True
            )
        ]
        return SnippetSource(
            snippets,
            [
                f"{self._work_names[file_index]}:{position}"
                for file_index, position in zip(file_indices, positions.tolist(), strict=True)
            ],
            [authors[file_index] for file_index in file_indices],
            lambda snippet_indices: self._quote_tokens(target_tokens[snippet_indices]),
        )

    def _quote_tokens(self, token_indices: NDArray[np.intp]) -> list[tuple[str, str]]:
        """Return an excerpt and a citation for each token, reading each file once."""
        locations = [self.index.locate_token(index) for index in token_indices.tolist()]
        quotations = {}
        for file_index, file_locations in groupby(sorted(locations), key=itemgetter(0)):
            blocks, row = read_blocks(self._paths[file_index]), self._rows[file_index]
            title = conllu_files.format_work_title(row, self._work_names[file_index])
            for _, block_index, position in file_locations:
                text, reference = _extract_excerpt(blocks[block_index], position)
                citation = f"{title} {reference}".strip()
                quotations[file_index, block_index, position] = text, citation
        return [quotations[location] for location in locations]


def _extract_excerpt(block: str, position: int) -> tuple[str, str]:
    """Return the text around the token at `position` of a CoNLL-U block, and its reference."""
    (sentence,) = conllu.read_sentences(block.split("\n"))
    text = treebank.assign_offsets([sentence])
    start = max(position - _EXCERPT_TOKENS_PER_SIDE, 0)
    end = position + _EXCERPT_TOKENS_PER_SIDE + 1
    excerpt = text[sentence[start].start : max(token.end for token in sentence.tokens[start:end])]
    prefix = "… " if start else ""
    suffix = " …" if any(token.surface for token in sentence.tokens[end:]) else ""
    reference = conllu_files.format_sentence_reference(sentence.metadata)
    return prefix + _TOKEN_SPLIT_MARKS.sub("", excerpt).strip() + suffix, reference
