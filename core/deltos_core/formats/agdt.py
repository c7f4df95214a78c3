"""The XML of the Ancient Greek Dependency Treebank, as Arethusa and GLAUx write it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import IO, NamedTuple

from lxml import etree

from deltos_core.document import Document, Sentence, SentenceSource, TokenSource
from deltos_core.errors import InputError
from deltos_core.formats import xml_parsing
from deltos_core.formats.treebank import (
    SentenceBlock,
    link_heads,
    make_token,
    mark_spaces,
    number_sentences,
    strip_invalid_xml_characters,
)
from deltos_core.text import greek


class Layer(NamedTuple):
    """The names of the `<word>` attributes that hold one annotation layer."""

    form: str = "form"
    lemma: str = "lemma"
    postag: str = "postag"
    head: str = "head"
    relation: str = "relation"


STANDARD_LAYER = Layer()
_HEADER = """\
<?xml version="1.0" encoding="UTF-8"?>
<treebank xml:lang="grc" format="aldt" version="1.5" direction="ltr">
"""
_SENTENCE_PREFIX = '<sentence id="'
_GENERATED_ATTRIBUTES = {"id", "insertion_id", "artificial", *STANDARD_LAYER}


def read_sentences(
    file: IO[bytes], layer: Layer = STANDARD_LAYER, *, keep_attributes: bool = False
) -> Iterator[Sentence]:
    """Yield a file's sentences, ready for `treebank.assign_offsets`. No external entity is loaded.

    `keep_attributes` stores the attributes that no model predicts in each `source`.
    """
    elements = etree.iterparse(file, tag="{*}sentence", **xml_parsing.SAFE_PARSER_OPTIONS)
    sentence_numbers = count(1)
    with xml_parsing.translate_xml_errors():
        for _, element in elements:
            if words := element.findall("{*}word"):
                sentence = _parse_sentence(element, words, layer)
                if keep_attributes:
                    _store_attributes(sentence, element, next(sentence_numbers))
                yield sentence
            element.clear()
    if (root := xml_parsing.get_local_name(elements.root)) != "treebank":
        raise InputError(f"the XML's root is <{root}>: pass an AGDT <treebank>, or plain text")


def _store_attributes(sentence: Sentence, element: etree._Element, sentence_number: int) -> None:
    """Fill each `source`. An `id` other than `sentence_number` is stored as `sent_id`."""
    attributes = dict(_get_extra_attributes(element))
    if (sentence_id := element.get("id")) and sentence_id != str(sentence_number):
        attributes.setdefault("sent_id", sentence_id)
    sentence.source = SentenceSource(attributes=tuple(attributes.items()))
    for token, word in zip(sentence, element.iterfind("{*}word"), strict=True):
        if word_attributes := _get_extra_attributes(word):
            token.source = TokenSource(attributes=word_attributes)


def _get_extra_attributes(element: etree._Element) -> tuple[tuple[str, str], ...]:
    return tuple((str(k), str(v)) for k, v in element.items() if k not in _GENERATED_ATTRIBUTES)


def _parse_sentence(element: etree._Element, words: list[etree._Element], layer: Layer) -> Sentence:
    tokens = []
    for word in words:
        is_ellipsis = bool(word.get("artificial") or word.get("insertion_id"))
        form = word.get(layer.form)
        if form is None and not is_ellipsis:
            raise InputError(
                f"the <word> on line {word.sourceline} has no {layer.form}: add the attribute"
            )
        token = make_token(
            " ".join((form or "").split()) or "[0]",
            word.get(layer.lemma),
            word.get(layer.postag),
            word.get(layer.relation),
            ellipsis=is_ellipsis,
        )
        tokens.append(token)
    link_heads(tokens, (w.get("id", "") for w in words), (w.get(layer.head, "?") for w in words))
    metadata = {
        "sent_id" if key == "id" else str(key): str(value)
        for key, value in element.items()
        if value
    }
    return Sentence(mark_spaces(tokens), metadata)


def render(document: Document) -> list[SentenceBlock]:
    blocks = []
    for element in map(_build_sentence_element, document.sentences):
        etree.indent(element, level=1)
        blocks.append(
            (
                f"  {_SENTENCE_PREFIX}",
                f"{etree.tostring(element, encoding='unicode')[len(_SENTENCE_PREFIX) :]}\n",
            )
        )
    return blocks


def assemble(documents: Iterable[list[SentenceBlock]]) -> Iterator[str]:
    """Yield one treebank file. Sentences are numbered from 1, since Arethusa pages by number."""
    header = _HEADER
    for part in number_sentences(documents):
        yield header + part
        header = ""
    yield header + "</treebank>\n"


def _build_sentence_element(sentence: Sentence) -> etree._Element:
    reference = {
        name: strip_invalid_xml_characters(sentence.metadata.get(name, ""))
        for name in ("document_id", "subdoc")
    }
    source_attributes = dict(sentence.source.attributes) if sentence.source else {}
    element = etree.Element("sentence", {"id": "", **reference})
    element.attrib.update(
        {name: value for name, value in source_attributes.items() if name not in reference}
    )
    span_counts = Counter((token.start, token.end) for token in sentence.tokens)
    last_word_position = 0
    for position, token in enumerate(sentence.tokens, 1):
        word = {
            "id": str(position),
            "form": strip_invalid_xml_characters(
                token.form
                if span_counts[token.start, token.end] > 1
                else greek.join_lines(token.surface or token.form)
            ),
            "lemma": strip_invalid_xml_characters(token.lemma or "") + str(token.homograph or ""),
            "postag": _format_tag(token.xpos or ""),
            "relation": token.relation or "",
            "head": "" if token.head is None else str(token.head),
        }
        if token.is_ellipsis:
            letter = chr(ord("e") + min(position - last_word_position - 1, 21))
            word |= {"insertion_id": f"{last_word_position:04}{letter}", "artificial": "elliptic"}
        else:
            last_word_position = position
        if token.source:
            word |= token.source.attributes
        etree.SubElement(element, "word", word)
    return element


def _format_tag(tag: str) -> str:
    """Restrict `tag` to Arethusa's gr_attributes2.json: no particle, and no common gender."""
    if tag[:1] == "g":
        tag = "d" + tag[1:]  # As in the `mappings` of that file.
    return f"{tag[:6]}-{tag[7:]}" if tag[6:7] == "c" else tag
