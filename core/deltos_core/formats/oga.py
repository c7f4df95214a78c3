"""The CoNLL-U variant of Opera Graeca Adnotata 0.2.0, with AGDT tag letters and no comments."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from deltos_core.document import Document, Token
from deltos_core.text import tagset

SUFFIX = ".tok01_sentence-seg01_annotated_lemma.conllu"


class Word(NamedTuple):
    form: str
    lemma: str
    tag: str
    head: int
    relation: str
    is_ellipsis: bool
    citation: str


Rendering = list[list[Word]]


def render(document: Document) -> Rendering:
    return [[_make_word(token) for token in sentence] for sentence in document.sentences]


def assemble(renderings: Iterable[Rendering]) -> Iterator[str]:
    for rendering in assign_word_ids(renderings):
        yield "".join(
            "".join(
                f"{position}\t{w.form}\t{w.lemma}\t{w.tag[0]}\t{w.tag}\t{_format_features(w.tag)}\t{w.head}\t"
                f"{w.relation}\t_\t{word_id}\n"
                for position, (word_id, w) in enumerate(sentence, 1)
            )
            + "\n"
            for sentence in rendering
        )


def assign_word_ids(renderings: Iterable[Rendering]) -> Iterator[list[list[tuple[str, Word]]]]:
    """Pair each word with its work-wide id in the PAULA layers: t_N, or e_N for an ellipsis node."""
    id_generators = {False: map("t_{}".format, count(1)), True: map("e_{}".format, count(1))}
    for rendering in renderings:
        yield [
            [(next(id_generators[word.is_ellipsis]), word) for word in sentence]
            for sentence in rendering
        ]


def get_tag_values(tag: str) -> list[tuple[str, str]]:
    """Return (category, letter) for the part of speech and each other filled position of `tag`."""
    pairs = zip(tagset.TAG_POSITIONS, tag, strict=False)
    return [(category, letter) for category, letter in pairs if letter != "-" or category == "pos"]


@lru_cache(4096)
def _format_features(tag: str) -> str:
    return (
        "|".join(
            sorted(f"{category.title()}={letter}" for category, letter in get_tag_values(tag)[1:])
        )
        or "_"
    )


def _make_word(token: Token) -> Word:
    form, lemma = (" ".join(text.split()) for text in (token.form, token.lemma or "_"))
    return Word(
        form,
        lemma.lower() + str(token.homograph or ""),
        token.xpos or tagset.UNKNOWN_TAG,
        token.head or 0,
        token.relation or "_",
        token.is_ellipsis,
        token.citation or "",
    )
