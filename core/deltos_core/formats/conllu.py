"""CoNLL-U (https://universaldependencies.org/format.html)."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from deltos_core.document import Document, Sentence, SentenceSource, Token, TokenSource
from deltos_core.errors import InputError
from deltos_core.formats import conllu_misc
from deltos_core.formats.conllu_misc import ARTIFICIAL, NO_SPACE_AFTER
from deltos_core.formats.file_input import INCOMPLETE_INPUT_MESSAGE, INCOMPLETE_MARKER
from deltos_core.formats.treebank import (
    SentenceBlock,
    link_heads,
    make_token,
    number_sentences,
)
from deltos_core.memoization import memoize
from deltos_core.text import greek, signs

_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")
_FORM = re.compile(r"^\d+\t([^\t]*)", re.MULTILINE)
_EMPTY_NODE = re.compile(r"\d+\.\d+")
_NO_SOURCE = TokenSource()
_CACHE_SIZE = 1 << 16


def read_sentences(lines: Iterable[str]) -> Iterator[Sentence]:
    """Yield a file's sentences, ready for `treebank.assign_offsets`."""
    previous_block: list[tuple[int, str]] = []
    block: list[tuple[int, str]] = []
    has_rows = False
    for line_number, line in enumerate(chain(lines, [""]), 1):
        if line := line.strip():
            block.append((line_number, line))
            has_rows = has_rows or line[0] != "#"
        elif has_rows:
            if previous_block:
                yield _parse_sentence(previous_block)
            previous_block, block, has_rows = block, [], False
    # Comments after the last sentence join it, unless they begin a truncated sentence.
    for line_number, line in block:
        if not previous_block or _parse_comment(line)[0] in ("sent_id", "text"):
            raise InputError(
                f"the comment on line {line_number} of the CoNLL-U has no sentence after it: "
                "add the missing words, or delete the comment"
            )
    if previous_block:
        yield _parse_sentence(previous_block + block)


def _parse_sentence(block: list[tuple[int, str]]) -> Sentence:
    tokens: list[Token] = []
    heads: list[str] = []
    comments: list[str] = []
    empty_nodes: dict[int, list[str]] = {}
    multiword_columns: tuple[str, ...] = ()
    space_count, multiword_form, multiword_start, multiword_end = 0, "", 0, 0
    for line_number, line in block:
        if line[0] == "#":
            comments.append(line)
            continue
        columns = line.split("\t")
        if len(columns) != 10:
            if line == INCOMPLETE_MARKER:
                raise InputError(INCOMPLETE_INPUT_MESSAGE)
            raise InputError(
                f"line {line_number} of the CoNLL-U has {len(columns)} tab-separated columns: "
                "use 10, with _ for an empty one"
            )
        word_id, form, lemma, _, xpos, _, head, relation, deps, misc = columns
        position = len(tokens) + 1
        if not (form := form.strip()):
            raise InputError(f"line {line_number} of the CoNLL-U has an empty FORM: add the word")
        entries = conllu_misc.split_entries(misc)
        if word_id != str(position):
            range_match = _RANGE.fullmatch(word_id)
            if range_match and multiword_end < int(range_match[1]) == position < int(
                range_match[2]
            ):
                multiword_form, multiword_start, multiword_end = form, position, int(range_match[2])
                space_after = NO_SPACE_AFTER not in entries
                multiword_columns = tuple(columns)
            elif _EMPTY_NODE.fullmatch(word_id):
                empty_nodes.setdefault(len(tokens), []).append(line)
            else:
                raise InputError(
                    f"line {line_number} of the CoNLL-U has the ID {word_id!r} "
                    f"where {position} is expected: "
                    "number the words from 1, with a blank line between sentences"
                )
            continue
        token = make_token(
            form,
            None if lemma == "_" else lemma,
            None if xpos == "_" else xpos,
            None if relation == "_" else relation,
            ellipsis=ARTIFICIAL in entries,
        )
        if position <= multiword_end:
            token.surface = multiword_form
        elif token.surface and not (space_after := NO_SPACE_AFTER not in entries):
            entries.remove(NO_SPACE_AFTER)  # The offsets encode it.
        if token.surface:
            token.start = -1 if multiword_start < position <= multiword_end else space_count
            space_count = int(space_after)
        kept_form = "" if form in (token.surface, token.form) else form
        if entries or kept_form or multiword_columns or deps != "_":
            remaining = conllu_misc.apply_entries(token, entries)
            token.source = TokenSource(kept_form, deps or "_", remaining, multiword_columns)
            multiword_columns = ()
        tokens.append(token)
        heads.append(head)
    if len(tokens) < max(multiword_end, 1):
        raise InputError(
            f"the sentence that ends at line {line_number} of the CoNLL-U is missing a word: add it"
        )
    link_heads(tokens, map(str, range(1, len(tokens) + 1)), heads)
    _attach_empty_nodes(tokens, empty_nodes)
    if not space_count:
        _keep_final_spacing(tokens, multiword_end)
    return Sentence(tokens, dict(map(_parse_comment, comments)), SentenceSource(tuple(comments)))


def _attach_empty_nodes(tokens: list[Token], empty_nodes: dict[int, list[str]]) -> None:
    """Attach rows to tokens. A key of `empty_nodes` is the number of words before its rows."""
    for word_count, rows in empty_nodes.items():
        token = tokens[max(word_count - 1, 0)]
        source = token.source or _NO_SOURCE
        if word_count:
            token.source = source._replace(empty_nodes_after=tuple(rows))
        else:
            token.source = source._replace(empty_nodes_before=tuple(rows))


def _keep_final_spacing(tokens: list[Token], multiword_end: int) -> None:
    """Keep the last word's SpaceAfter=No as an entry, since `assign_offsets` ends a line there."""
    if token := next((t for t in reversed(tokens[multiword_end:]) if t.surface), None):
        source = token.source or _NO_SOURCE
        misc = conllu_misc.merge_entries([NO_SPACE_AFTER], source.misc)
        token.source = source._replace(misc=tuple(misc.split("|")))


def _parse_comment(line: str) -> tuple[str, str]:
    key, _, value = line[1:].partition("=")
    return key.strip(), " ".join(value.split())


def read_forms(text: str) -> list[str]:
    """Return the FORM column of all words, without building tokens."""
    return _FORM.findall(text)


def render(document: Document) -> list[SentenceBlock]:
    return [_format_sentence(sentence, document) for sentence in document.sentences]


assemble = number_sentences


def _format_sentence(sentence: Sentence, document: Document) -> SentenceBlock:
    """Format a sentence. Without a `sent_id`, the block leaves a slot for its sequence number."""
    tokens, text, offset = sentence.tokens, document.text, document.offset
    rows: list[str] = []
    words = []
    token_count, multiword_end = len(tokens), 0
    for position, token in enumerate(tokens, 1):
        surface, end, source = token.surface, token.end, token.source
        if surface == token.form and " " not in surface and surface.isprintable():
            form, form_entry = surface, ""  # The usual case. `Token.form` is in NFC.
        else:
            form, form_entry = _format_form(surface, token.form)
        misc = f"TokenRange={token.start}:{end}"
        if source:
            rows += (f"{row}\n" for row in source.empty_nodes_before)
        if surface and position > multiword_end:
            if text[end - offset : end - offset + 1].strip():
                words.append(form)
                misc_with_spacing = "SpaceAfter=No|" + misc
            else:
                words.append(form + " ")
                misc_with_spacing = misc
            multiword_end = position
            while (
                multiword_end < token_count
                and tokens[multiword_end].end == end
                and tokens[multiword_end].surface
            ):
                multiword_end += 1
            if multiword_end > position:
                word_range = f"{position}-{multiword_end}"
                rows.append(_format_multiword_row(word_range, form, misc_with_spacing, source))
            else:
                misc, multiword_end = misc_with_spacing, 0
        if not surface:
            misc = ARTIFICIAL
        if not surface or position <= multiword_end:
            form, form_entry = _format_form(source.form if source else "", token.form)
        if token.speaker:  # The keys are sorted.
            spacing, key, token_range = misc.rpartition("TokenRange=")
            speaker = conllu_misc.format_speaker(token.speaker)
            misc = f"{spacing}{speaker}|{key}{token_range}"
        if token.citation:
            misc = f"{form_entry}Ref={token.citation}|{misc}"
        elif form_entry:
            misc = form_entry + misc
        if source or token.has_details or not surface:
            source_misc = (
                source.misc + conllu_misc.format_attributes(source.attributes) if source else ()
            )
            generated = [*misc.split("|"), *conllu_misc.format_details(token)]
            misc = conllu_misc.merge_entries(generated, source_misc)
        head = "_" if token.head is None else token.head
        rows.append(
            f"{position}\t{form}\t{_format_lemma(token.lemma)}\t{token.upos or '_'}\t"
            f"{token.xpos or '_'}\t{token.feature_string or '_'}\t{head}\t{token.relation or '_'}\t"
            f"{source.deps if source else '_'}\t{misc}\n"
        )
        if source:
            rows += (f"{row}\n" for row in source.empty_nodes_after)
    comments = _format_comments(sentence)
    comment_text = greek.to_nfc("".join([line for _, line in comments]))
    body = "".join(rows) + "\n"
    if sentence.source:  # Only the fields that are passed through can still be outside NFC.
        body = greek.to_nfc(body)
    if not (sentence.source and any(key == "text" for key, _ in comments)):
        body = greek.to_nfc(f"# text = {''.join(words)}".rstrip()) + "\n" + body
    if "sent_id" in sentence.metadata:
        return comment_text + body, ""
    return f"{comment_text}# sent_id = ", f"\n{body}"


@lru_cache(_CACHE_SIZE)
def _format_form(surface: str, normalized_form: str) -> tuple[str, str]:
    """Return FORM in NFC, and a prefix for MISC if FORM does not determine `normalized_form`."""
    form = greek.to_nfc(greek.join_lines(surface or normalized_form))
    if form != normalized_form != greek.normalize_form(form) and (
        _is_greek_word(normalized_form) or normalized_form in signs.CONTEXTUAL_FORMS
    ):
        return form, f"NormalizedForm={normalized_form}|"
    return form, ""


@memoize
def _format_lemma(lemma: str | None) -> str:
    return greek.to_nfc(" ".join((lemma or "").split())) or "_"


def _is_greek_word(form: str) -> bool:
    # NFC would compose a leading U+0338 with the entry's equals sign.
    return greek.is_greek(form) and form.isprintable() and "|" not in form and form[0] != "\u0338"


def _format_multiword_row(word_range: str, form: str, misc: str, source: TokenSource | None) -> str:
    middle_columns = ["_"] * 7
    if source and source.multiword_columns:
        _, _, *middle_columns, source_misc = source.multiword_columns
        misc = conllu_misc.merge_entries(
            misc.split("|"), tuple(conllu_misc.split_entries(source_misc))
        )
    return "\t".join([word_range, form, *middle_columns, misc]) + "\n"


def _format_comments(sentence: Sentence) -> list[tuple[str, str]]:
    """Return each comment's key and line: verbatim, unless its value in `metadata` has changed."""
    if not sentence.source:
        return [(k, _format_comment(k, v)) for k, v in sentence.metadata.items() if k != "text"]
    lines = sentence.source.comments
    pairs = list(map(_parse_comment, lines))
    original_values = dict(pairs)
    changed_comments = [
        (key, _format_comment(key, value))
        for key, value in sentence.metadata.items()
        if key != "text" and original_values.get(key) != value
    ]
    return changed_comments + [
        (key, f"{line}\n")
        for (key, _), line in zip(pairs, lines, strict=True)
        if sentence.metadata.get(key) == original_values[key]
    ]


def _format_comment(key: str, value: str) -> str:
    return " ".join(f"# {key} {'=' if value else ''} {value}".split()) + "\n"
