"""UDPipe's input and output formats (https://ufal.mff.cuni.cz/udpipe/1/users-manual)."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from deltos_core.document import Document, Sentence
from deltos_core.errors import InputError
from deltos_core.formats import conllu, file_input, readers, treebank, writers
from deltos_core.passage import Passage, Tokenizer
from deltos_core.text.tokenization.chunking import MAX_CHUNK_CHARACTERS

INPUT_FORMATS = ("conllu", "generic_tokenizer", "horizontal", "vertical")
OUTPUT_FORMATS = ("conllu", "horizontal", "plaintext", "vertical")
_UPOS_COLUMN, _FEATS_COLUMN = 3, 5
_WORD_PATTERN = re.compile(r"[^ \t\r\n]+")  # A no-break space stands for a space within a word.


def read_passages(data: str, format: str, tokenizer: Tokenizer) -> Iterator[Passage]:
    """Parse `data`, whose `format` is one of INPUT_FORMATS or "presegmented"."""
    file_input.check_plain_text(data)
    if format == "conllu" and data.strip() and "\t" not in data:
        raise InputError("the data is not CoNLL-U: for plain text, add the parameter 'tokenizer'")
    if format in ("conllu", "generic_tokenizer"):
        return readers.read_passages(data, "conllu" if format == "conllu" else "text")
    lines = io.StringIO(data, newline="")
    if format == "presegmented":
        Passage(data).validate()
        return _read_presegmented(lines, tokenizer)
    sentences: Iterable[list[str]] = map(_WORD_PATTERN.findall, lines)
    if format == "vertical":
        blocks = groupby(lines, str.isspace)
        sentences = ([line.partition("\t")[0] for line in block] for _, block in blocks)
    words = ([word for word in sentence if word.strip()] for sentence in sentences)
    return readers.make_pretokenized_passages(map(treebank.make_sentence, filter(None, words)))


def _read_presegmented(lines: Iterable[str], tokenizer: Tokenizer) -> Iterator[Passage]:
    """Read each line as one sentence, regardless of its punctuation."""
    parts: list[str] = []
    sentences: list[Sentence] = []
    start = end = 0
    for line in lines:
        if tokens := Passage(line, offset=end, partial=True).to_document(tokenizer).tokens:
            sentences.append(Sentence(tokens))
        parts.append(line)
        end += len(line)
        if end - start >= MAX_CHUNK_CHARACTERS:
            yield Passage("".join(parts), "text", sentences, start, partial=True)
            parts, sentences, start = [], [], end
    yield Passage("".join(parts), "text", sentences, start, partial=True)


def check_output_format(format: str) -> None:
    if format not in OUTPUT_FORMATS:
        raise InputError(f"there is no output {format[:80]!r}: use {', '.join(OUTPUT_FORMATS)}")


def write_documents(documents: Iterable[Document], format: str) -> Iterator[str]:
    if format == "plaintext":
        return (document.text for document in documents)
    parts = writers.write_documents(documents, "conllu")
    return parts if format == "conllu" else (_format_words(part, format) for part in parts)


def copy_universal_tags(data: str, parts: Iterable[str]) -> Iterator[str]:
    """Copy UPOS and FEATS from the CoNLL-U `data` to `parts`, the CoNLL-U of the same words.

    A token stores only XPOS, so the derived values remain only where `data` has neither column.
    """
    input_lines = io.StringIO(data.removeprefix("\ufeff"), newline="")
    input_rows = filter(_is_word_row, (line.strip().split("\t") for line in input_lines))
    for part in parts:
        rows = [line.split("\t") for line in part.split("\n")]
        for row in filter(_is_word_row, rows):
            input_row = next(input_rows)
            upos, feats = input_row[_UPOS_COLUMN] or "_", input_row[_FEATS_COLUMN] or "_"
            if (upos, feats) != ("_", "_"):
                row[_UPOS_COLUMN], row[_FEATS_COLUMN] = upos, feats
        yield "\n".join(map("\t".join, rows))


def _is_word_row(columns: list[str]) -> bool:
    return columns[0].isdecimal()


def _format_words(text: str, format: str) -> str:
    """Format the FORM column of the CoNLL-U `text`, so that all formats have the same words."""
    sentences = map(conllu.read_forms, text.split("\n\n")[:-1])
    if format == "vertical":
        return "".join("\n".join(words) + "\n\n" for words in sentences)
    return "".join(
        " ".join(word.replace(" ", "\xa0") for word in words) + "\n" for words in sentences
    )
