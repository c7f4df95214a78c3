"""Annotated sentences as compact arrays."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deltos_core.atomic_write import atomic_write
from deltos_core.document import Sentence, Token
from deltos_core.text import tagset
from deltos_training.data.sources import Source
from deltos_training.run_identity import compute_digest

_VOCABULARIES = ("forms", "lemmas", "tags")
RELATIONS = ("", *tagset.RELATIONS)


@dataclass
class Corpus:
    """Vocabularies and columns of their indices. Index 0 is "", which means unknown.

    The field names are stored keys of `corpus.npz`.
    """

    forms: list[str]
    lemmas: list[str]
    tags: list[str]
    # One value for each token:
    form: NDArray[np.int32]
    lemma: NDArray[np.int32]
    tag: NDArray[np.int16]
    head: NDArray[np.int16]
    """-1 where unknown."""
    relation: NDArray[np.int8]
    # One value for each sentence:
    length: NDArray[np.int16]
    source: NDArray[np.int8]

    def __post_init__(self) -> None:
        self.start = np.cumsum(self.length, dtype=np.intp) - self.length

    @classmethod
    def from_sentences(cls, sentences: Iterable[tuple[Source, Sentence]]) -> Self:
        forms, lemmas, tags = {"": 0}, {"": 0}, {"": 0}
        relations: dict[str | None, int] = {name: i for i, name in enumerate(RELATIONS)}
        form, lemma, tag, head, relation, length, source = (array(code) for code in "iihhbhb")
        for sentence_source, sentence in sentences:
            source.append(sentence_source)
            length.append(len(sentence))
            for token in sentence.tokens:
                form.append(forms.setdefault(token.form, len(forms)))
                lemma.append(lemmas.setdefault(token.lemma or "", len(lemmas)))
                tag.append(tags.setdefault(token.xpos or "", len(tags)))
                head.append(-1 if token.head is None else token.head)
                relation.append(relations.get(token.relation, 0))
        columns = map(np.array, (form, lemma, tag, head, relation, length, source))
        return cls(list(forms), list(lemmas), list(tags), *columns)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays: dict[str, Any] = dict(file)
        return cls(**arrays | {n: arrays[n].tobytes().decode().split("\n") for n in _VOCABULARIES})

    def save(self, path: Path) -> None:
        arrays = {name: value for name, value in vars(self).items() if name != "start"}
        for name in _VOCABULARIES:
            arrays[name] = np.frombuffer("\n".join(arrays[name]).encode(), np.uint8)
        with atomic_write(path) as file:
            np.savez_compressed(file, **arrays)

    def compute_digest(self) -> str:
        """Hash the vocabularies and the columns."""
        return compute_digest(*(getattr(self, field.name) for field in fields(self)))

    @property
    def is_gold(self) -> NDArray[np.bool_]:
        """For each token, whether it was annotated manually."""
        return np.repeat(self.source != Source.CORPUS, self.length)

    def get_tokens(self, sentence_index: int) -> list[Token]:
        span = slice(
            self.start[sentence_index], self.start[sentence_index] + self.length[sentence_index]
        )
        columns = (self.form, self.lemma, self.tag, self.head, self.relation)
        return [
            Token(
                self.forms[form],
                "" if self.tags[tag] == tagset.ELLIPSIS_TAG else self.forms[form],
                0,
                0,
                self.lemmas[lemma] or None,
                self.tags[tag] or None,
                head if head >= 0 else None,
                RELATIONS[relation] or None,
            )
            for form, lemma, tag, head, relation in zip(
                *(c[span].tolist() for c in columns), strict=True
            )
        ]
