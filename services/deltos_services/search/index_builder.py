"""Conversion of CoNLL-U files to an index, with memory that does not depend on their size."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deltos_core.formats.conllu_misc import ARTIFICIAL, NO_SPACE_AFTER, SPEAKER_LABEL
from deltos_core.senses.fit import Progress
from deltos_core.text import tagset
from deltos_services.search import database, features
from deltos_services.search.conllu_chunks import Chunk, Column, read_chunks, zip_columns
from deltos_services.search.effective_edges import find_effective_edges
from deltos_services.search.manifest import HEAD_PREFIX, Manifest, Shard, WorkSize

SHARD_TOKENS = 500_000
MAX_VOCABULARY_ENTRIES = 250_000
_CONTEXT_COLUMNS = ("text", "follows_space")  # Only concordances read these.
# GLAUx splits οὔτε into οὔ -τε, and κἀκεῖ into κα- κἀκεῖ. Treebanks also detach punctuation.
_ATTACHED_FORM = re.compile(r"-(?=\w)|(?=[,.·\u0387;\u037e]$)")
_CRASIS_PART = re.compile(r"\w\w-")

type _Table = dict[str, NDArray[Any]]


class _Misc(NamedTuple):
    entries: str
    """The column without its citation."""
    citation: str
    has_space_after: bool
    is_artificial: bool
    is_speaker_label: bool


class _Vocabulary(dict[Hashable, int]):
    """Assigns consecutive entry ids to values. After `clear`, a known value gets a second id."""

    entry_count = 0

    def __missing__(self, value: Hashable) -> int:
        entry = self[value] = self.entry_count
        self.entry_count += 1
        return entry


def build_index(
    paths: Sequence[Path], output_directory: Path, progress: Callable[[Progress], object]
) -> Manifest:
    """Write the Parquet files of the index of `paths`, and return its manifest."""
    sizes = [path.stat().st_size for path in paths]
    done, total = 0, sum(sizes)
    with closing(_IndexWriter(output_directory)) as writer:
        for path, size in zip(paths, sizes, strict=True):
            progress(Progress("Indexing", done, total))
            writer.add_work(path)
            done += size
        return writer.finish_index()


class _IndexWriter:
    def __init__(self, output_directory: Path) -> None:
        self._directory, self._connection = output_directory, database.open_connection()
        self._manifest = Manifest([], [], {}, {}, {})
        self._vocabularies = {column: _Vocabulary() for column in features.FEATURE_EXTRACTORS}
        self._feature_names: dict[str, set[str]] = {column: set() for column in self._vocabularies}
        self._token_tables: list[_Table] = []
        self._edge_arrays: list[NDArray[np.int32]] = []
        self._shard_token_count = 0

    def close(self) -> None:
        self._connection.close()

    def add_work(self, path: Path) -> None:
        sentence_count, word_count, parsed_word_count, has_forms = 0, 0, 0, False
        for chunk in read_chunks(path):
            is_word = self._add_chunk(chunk, sentence_count)
            sentence_count += len(chunk.sentence_lengths)
            word_count += int(is_word.sum())
            parsed_word_count += int((is_word & chunk.is_parsed).sum())
            has_forms = has_forms or chunk.forms.values != ["_"]
            if self._shard_token_count >= SHARD_TOKENS:
                self._write_shard()
            for column, vocabulary in self._vocabularies.items():
                if len(vocabulary) >= MAX_VOCABULARY_ENTRIES:
                    self._write_vocabulary(column)
        self._manifest.works.append(WorkSize(word_count, parsed_word_count, has_forms))

    def finish_index(self) -> Manifest:
        if self._token_tables:
            self._write_shard()
        for column, vocabulary in self._vocabularies.items():
            self._write_vocabulary(column)
            self._manifest.entry_counts[column] = vocabulary.entry_count
            for name in sorted(self._feature_names[column]):
                prefix = features.MISC_PREFIX * (name in self._manifest.features)
                self._manifest.features[prefix + name] = column, name
        return self._manifest

    def _add_chunk(self, chunk: Chunk, first_sentence_index: int) -> NDArray[np.bool_]:
        """Append `chunk` to the current shard, and return which of its tokens are words."""
        misc = Column(list(map(_parse_misc, chunk.misc.values)), chunk.misc.codes)
        upos = _derive_upos(chunk)
        is_ellipsis = chunk.forms.map_values(tagset.is_ellipsis_form, bool)
        is_ellipsis |= misc.map_values(lambda m: m.is_artificial, bool)
        is_word = chunk.forms.map_values(_is_word_form, bool) & ~is_ellipsis
        is_word &= upos.map_values("PUNCT".__ne__, bool)
        is_word &= misc.map_values(lambda m: not m.is_speaker_label, bool)
        token_count, offset = len(is_word), self._shard_token_count
        sentences = np.repeat(np.arange(len(chunk.sentence_lengths)), chunk.sentence_lengths)
        ids = 2 * offset + np.arange(token_count) + sentences  # One is skipped after each sentence.
        columns: dict[str, Column[Any]] = {
            "form": chunk.forms,
            "lemma": chunk.lemmas,
            "upos": upos,
            "relation": chunk.relations,
            "citation": _select_values(
                misc.map_values(lambda m: bool(m.citation), bool),
                Column([m.citation for m in misc.values], misc.codes),
                Column(chunk.sentence_references, sentences),
            ),
            "word": Column([False, True], is_word.astype(np.intp)),
            "tag": chunk.tags,
            "misc": Column([m.entries for m in misc.values], misc.codes),
            "text": _derive_text(chunk, is_ellipsis),
        }
        edges = (
            find_effective_edges(chunk.heads.tolist(), chunk.relations.to_list(), upos.to_list())
            if chunk.is_parsed.any()
            else find_effective_edges([], [], [])
        )
        for column, markers in (
            ("preposition", edges.prepositions),
            ("subordinator", edges.subordinators),
        ):
            codes = np.full(token_count, len(chunk.lemmas.values))
            codes[list(markers)] = chunk.lemmas.codes[list(markers.values())]
            columns[column] = Column([*chunk.lemmas.values, "_"], codes)
        tokens = {name: self._encode_column(name, column) for name, column in columns.items()}
        tokens |= {
            "id": ids,
            "sentence": ids - chunk.positions + 1,
            "sentence_number": first_sentence_index + sentences + 1,
            "work": np.full(token_count, len(self._manifest.works)),
            "follows_space": np.roll(misc.map_values(lambda m: m.has_space_after, bool), 1),
        }
        tokens["head"] = np.where(chunk.heads < 0, -1, offset + chunk.heads)
        self._token_tables.append({name: array.astype(np.int32) for name, array in tokens.items()})
        self._edge_arrays.append(offset + np.array([edges.heads, edges.dependents], np.int32))
        self._shard_token_count += token_count
        is_word_mask: NDArray[np.bool_] = is_word
        return is_word_mask

    def _encode_column(self, name: str, column: Column[Any]) -> NDArray[np.int32]:
        """Return each row's entry id. A value that no row has gets no entry."""
        used_codes = np.flatnonzero(np.bincount(column.codes))
        entries = np.zeros(len(column.values), np.int32)
        values = map(column.values.__getitem__, used_codes.tolist())
        entries[used_codes] = list(map(self._vocabularies[name].__getitem__, values))
        return entries[column.codes]

    def _write_shard(self) -> None:
        number, works = len(self._manifest.shards), [t["work"][0] for t in self._token_tables]
        shard = Shard(
            f"tokens-{number}.parquet", f"edges-{number}.parquet", int(works[0]), int(works[-1])
        )
        tokens = {
            name: np.concatenate([table[name] for table in self._token_tables])
            for name in self._token_tables[0]
        }
        edge_heads, edge_dependents = np.concatenate(self._edge_arrays, axis=1)
        self._token_tables, self._edge_arrays = [], []
        heads = tokens.pop("head")
        self._write_edges(shard.tokens, tokens, heads, np.arange(len(heads), dtype=np.int32))
        for name in _CONTEXT_COLUMNS:
            del tokens[name]
        self._write_edges(shard.effective_edges, tokens, edge_heads, edge_dependents)
        self._manifest.shards.append(shard)
        self._shard_token_count = 0

    def _write_edges(
        self,
        file_name: str,
        tokens: _Table,
        heads: NDArray[np.int32],
        dependents: NDArray[np.int32],
    ) -> None:
        """Write a row for each of `dependents`, with its head's columns. A missing head is -1."""
        table = {name: column[dependents] for name, column in tokens.items()}
        for name in features.FEATURE_EXTRACTORS:
            if name not in _CONTEXT_COLUMNS:
                table[HEAD_PREFIX + name] = tokens[name][heads]
        head_id = f"{HEAD_PREFIX}id"
        table[head_id] = np.where(heads < 0, -1, tokens["id"][heads])
        self._write_table(file_name, table, f"* REPLACE (nullif({head_id}, -1) AS {head_id})")

    def _write_vocabulary(self, column: str) -> None:
        """Write a row for each feature of each entry, grouped by feature, and clear the entries."""
        extract_features = features.FEATURE_EXTRACTORS[column]
        entries, values = defaultdict[str, list[int]](list), defaultdict[str, list[str]](list)
        for key, entry in self._vocabularies[column].items():
            for name, value in extract_features(key).items():
                entries[name].append(entry)
                values[name].append(value)
        self._vocabularies[column].clear()
        if not entries:
            return
        self._feature_names[column].update(entries)
        file_names = self._manifest.vocabulary_files.setdefault(column, [])
        file_names.append(f"{column}-{len(file_names)}.parquet")
        table = {
            "name": np.repeat(np.array(list(entries), object), list(map(len, entries.values()))),
            "entry": np.concatenate(list(entries.values()), dtype=np.int32),
            "value": np.array([value for group in values.values() for value in group], object),
        }
        self._write_table(file_names[-1], table, "name::TEXT AS name, entry, value::TEXT AS value")

    def _write_table(self, file_name: str, table: _Table, select_list: str) -> None:
        self._connection.register("pending", table)
        with database.translate_errors():
            self._connection.execute(
                f"COPY (SELECT {select_list} FROM pending) TO ? (FORMAT parquet)",
                [str(self._directory / file_name)],
            )
        self._connection.unregister("pending")


@lru_cache(1 << 14)
def _parse_misc(column: str) -> _Misc:
    entries = list(filter(None, column.split("|")))
    citations = [entry[4:] for entry in entries if entry.startswith("Ref=")]
    return _Misc(
        "|".join(entry for entry in entries if "=" in entry and not entry.startswith("Ref=")),
        citations[0] if citations else "",
        NO_SPACE_AFTER not in entries,
        ARTIFICIAL in entries,
        SPEAKER_LABEL in entries,
    )


def _is_word_form(form: str) -> bool:
    """Return whether `form` has a letter or a digit, or is withheld, as in a lemma-only file."""
    return form == "_" or any(map(str.isalnum, form))


def _select_values[T](mask: NDArray[np.bool_], first: Column[T], second: Column[T]) -> Column[T]:
    """Take each row from `first` where `mask` is set, and from `second` elsewhere."""
    codes = np.where(mask, first.codes, len(first.values) + second.codes)
    return Column(first.values + second.values, codes)


def _derive_upos(chunk: Chunk) -> Column[str]:
    """Return the UPOS column, with each missing value derived from the AGDT tag."""
    sources = [
        upos if features.has_upos(upos) else (features.get_agdt_tag(xpos) or "_")[0]
        for upos, xpos, _ in chunk.tags.values
    ]
    if not any(map(str.islower, sources)):
        return Column(sources, chunk.tags.codes)
    distinct_sources, codes = np.unique(sources, return_inverse=True)
    source_column = Column(distinct_sources.tolist(), codes[chunk.tags.codes])
    rows = zip_columns(source_column, chunk.lemmas, chunk.relations)
    values = [
        tagset.get_upos(source, lemma, features.get_function(relation))
        if source.islower()
        else source
        for source, lemma, relation in rows.values
    ]
    return Column(values, rows.codes)


def _derive_text(chunk: Chunk, is_ellipsis: NDArray[np.bool_]) -> Column[str]:
    """Return what a concordance prints for each token, with the space that precedes it."""
    column = chunk.forms
    if "_" in column.values:
        column = _select_values(column.map_values("_".__eq__, bool), chunk.lemmas, column)
    values = [*column.values, *chunk.multiword_forms.values(), ""]
    codes = np.where(is_ellipsis, len(values) - 1, column.codes)
    codes[list(chunk.multiword_forms)] = range(len(column.values), len(values) - 1)
    return Column(list(map(_format_text, values)), codes)


def _format_text(form: str) -> str:
    if not form or (form[-1] == "-" and _CRASIS_PART.fullmatch(form)):
        return ""
    return form[match.end() :] if (match := _ATTACHED_FORM.match(form)) else f" {form}"
