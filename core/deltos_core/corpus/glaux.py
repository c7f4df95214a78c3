"""Conversion of GLAUx's XML and metadata to a corpus in the form that `deltos batch` writes."""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import batched, pairwise
from typing import IO

from deltos_core import speakers
from deltos_core.corpus import conventions
from deltos_core.document import Document, Sentence, Token
from deltos_core.formats import agdt, conllu, table, treebank
from deltos_core.text import greek
from deltos_core.text.tokenization.compounds import split_compound

METADATA_FILE = "metadata.txt"
_COLUMNS_BY_UPSTREAM_NAME = {
    "author_standard": "author",
    "title_standard": "title",
    "startdate": "start_date",
    "enddate": "end_date",
    "genre_standard": "genre",
    "dialect": "dialect",
    "source_license": "licence",
}
_TEXT_ID = re.compile(r"(\d{4})-(\d{3}[a-z]?)")
_SENTENCES_PER_CHUNK = 256
_CANONICAL_CITATIONS = ("line", "div_stephanus_section", "div_bekker_page")
_SECONDARY_CITATION = re.compile("page|folio|alt|perseus|volume|work")
_LEFT_ATTACHED_PUNCTUATION = frozenset(",.·;:)]")
_RIGHT_ATTACHED_PUNCTUATION = frozenset("([")
_UNASPIRATED_LETTERS = str.maketrans("χθ", "κτ")


def get_work_id(text_id: str) -> str:
    """Convert GLAUx's 0059-003 to tlg0059.tlg003. Return "" for any other form of `text_id`."""
    return f"tlg{match[1]}.tlg{match[2]}" if (match := _TEXT_ID.fullmatch(text_id)) else ""


def read_metadata(file: IO[bytes]) -> list[dict[str, str]]:
    """Read GLAUx's metadata.txt as the rows of a corpus' metadata table."""
    upstream_table = table.read_table(file, METADATA_FILE)
    upstream_table.require_column("tlg")
    rows = []
    for upstream_row in upstream_table.rows.values():
        work_id = get_work_id(upstream_row["tlg"])
        row = {
            "file": f"{upstream_row['tlg']}.conllu",
            "urn": work_id and f"urn:cts:greekLit:{work_id}",
        }
        for upstream_name, column in _COLUMNS_BY_UPSTREAM_NAME.items():
            cell = upstream_row.get(upstream_name, "")
            row[column] = "" if cell in table.MISSING_VALUES else cell
        rows.append(row)
    return rows


def convert_metadata(content: bytes) -> bytes:
    """Convert the content of metadata.txt to that of metadata.tsv."""
    columns = ["file", "urn", *_COLUMNS_BY_UPSTREAM_NAME.values()]
    return table.format_table(columns, read_metadata(io.BytesIO(content))).encode()


def convert_work(content: bytes) -> bytes:
    """Convert one work's XML to CoNLL-U in the AGDT's conventions, with citations.

    Raises:
        InputError: The XML is malformed, or is not a treebank.
    """
    return b"".join(map(str.encode, conllu.assemble(_render_chunks(io.BytesIO(content)))))


def _render_chunks(file: IO[bytes]) -> Iterator[list[treebank.SentenceBlock]]:
    sentences = map(_convert_sentence, agdt.read_sentences(file, keep_attributes=True))
    offset = 0
    for chunk in batched(sentences, _SENTENCES_PER_CHUNK, strict=False):
        text = treebank.assign_offsets(chunk, offset)
        yield conllu.render(Document(text, list(chunk), offset=offset))
        offset += len(text)


def _convert_sentence(sentence: Sentence) -> Sentence:
    for token in sentence.tokens:
        if token.source:
            token.citation, token.speaker = _parse_word_attributes(token.source.attributes)
            token.source = None
    metadata = {"analysis": analysis} if (analysis := sentence.metadata.get("analysis")) else {}
    if citation := sentence[0].citation:
        metadata["subdoc"] = citation
    tokens = conventions.standardize_sentence(sentence, convert_appositions=True).tokens
    _restore_spacing(tokens)
    return Sentence(tokens, metadata)


@lru_cache(4096)
def _parse_word_attributes(
    attributes: tuple[tuple[str, str], ...],
) -> tuple[str | None, str | None]:
    """Return a word's citation and speaker.

    A division's value includes those of its ancestors, so the one with the most levels is cited.
    """
    values = {name: value for name, value in attributes if value.strip()}
    name = next((name for name in _CANONICAL_CITATIONS if name in values), None) or max(
        (name for name in reversed(values) if name.startswith("div_")),
        key=lambda name: (not _SECONDARY_CITATION.search(name), values[name].count(".")),
        default=None,
    )
    citation = name and greek.to_nfc(" ".join(values[name].replace("|", "/").split()))
    return citation, speakers.normalize_name(values.get("speaker", "")) or None


def _restore_spacing(tokens: list[Token]) -> None:
    """Mark the spaces for `assign_offsets`, and join each split word as a multiword token.

    GLAUx writes οὔτε as οὔ -τε, and κἀγώ as κα- κἀγώ.
    """
    words = [token for token in tokens if token.surface]
    for token in tokens:
        token.start = 0
    for previous, token in pairwise(words):
        if previous.start >= 0 and _join_split_word(previous, token):
            token.start = -1
        elif (
            token.form not in _LEFT_ATTACHED_PUNCTUATION
            and previous.form not in _RIGHT_ATTACHED_PUNCTUATION
        ):
            token.start = 1


def _join_split_word(first: Token, second: Token) -> bool:
    """Give both tokens the surface of their word and return True, if they are parts of one."""
    is_crasis = first.surface[-1] == "-"
    if not (
        (is_crasis or second.surface[0] == "-")
        and greek.is_greek(first.form)
        and greek.is_greek(second.form)
    ):
        return False
    if not is_crasis:
        surface = first.surface + second.surface[1:]
    elif _get_initial_letter(first.form) == _get_initial_letter(second.form):
        surface = second.surface
        if len(forms := split_compound(second.form)) == 2:
            first.form, second.form = forms
    else:
        return False
    first.surface = second.surface = surface
    return True


def _get_initial_letter(form: str) -> str:
    """Return the first letter without its aspiration, so that κα- matches χὠ."""
    return greek.get_bare_form(form)[:1].translate(_UNASPIRATED_LETTERS)
