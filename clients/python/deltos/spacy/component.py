"""The pipeline component that `nlp.add_pipe("deltos")` creates."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, tee
from typing import Any, Literal

from spacy.language import Language
from spacy.tokens import Doc

import deltos
from deltos.spacy import layers, tokenizer, words
from deltos_core.formats import treebank
from deltos_core.model_registry import Device
from deltos_core.text.tokenization import sentences
from deltos_core.ud import conversion

Scheme = Literal["agdt", "ud"]
_ATTRIBUTES = ["LEMMA", "TAG", "POS", "MORPH", "HEAD", "DEP"]


@dataclass
class Component:
    """Sets lemmas, tags, trees and sentences. It never changes a Doc's tokens."""

    server: str | None
    model: str | None
    lemmatizer: str | None
    threads: int | None
    device: Device
    scheme: Scheme = "agdt"
    entities: bool = False
    _clients: dict[int, deltos.Client] = field(default_factory=dict, repr=False)

    @property
    def client(self) -> deltos.Client:
        """This process's client. `n_process` forks, and a client's threads do not survive a fork."""
        if (pid := os.getpid()) not in self._clients:
            options: dict[str, Any] = {"lemmatizer": self.lemmatizer, "threads": self.threads}
            self._clients[pid] = (
                deltos.local(self.model, device=self.device, **options)
                if self.server is None
                else deltos.connect(self.server, self.model, **options)
            )
        return self._clients[pid]

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, _clients={}))

    def __call__(self, doc: Doc) -> Doc:
        (annotated,) = self.pipe([doc])
        return annotated

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Annotate `docs` in order. `batch_size` is ignored: the client batches by text length."""
        requests, pending = tee((doc, *_convert_doc(doc, self.client)) for doc in docs)
        documents = (document for _, document, _ in requests)
        results = self.client.annotate_many(documents, entities=self.entities)
        for result, (doc, _, doc_indices) in zip(results, pending, strict=True):
            if isinstance(result, deltos.DeltosError):
                raise result
            if self.scheme == "ud":
                result = conversion.convert_document(result)
            _set_annotations(doc, result, doc_indices)
            layers.set_speakers(doc, result, doc_indices)
            if self.entities:
                layers.set_entities(doc, result, doc_indices)
            yield doc


def create_component(
    nlp: Language,
    name: str,
    server: str | None,
    model: str | None,
    lemmatizer: str | None,
    threads: int | None,
    device: Device,
    tokenize: bool,
    scheme: Scheme,
    entities: bool,
) -> Component:
    """Create the component. This is the `spacy_factories` entry point.

    If `tokenize`, also install Deltos' tokenizer, which follows the treebanks' conventions.
    `scheme` selects the AGDT's trees or Universal Dependencies. `entities` sets `doc.ents`.
    """
    component = Component(server, model, lemmatizer, threads, device, scheme, entities)
    component.client  # noqa: B018 (Report an invalid local model or address now.)
    if tokenize:
        nlp.tokenizer = tokenizer.Tokenizer(nlp.vocab, component)
        nlp.config["nlp"]["tokenizer"] = {"@tokenizers": tokenizer.NAME}
    return component


Language.factory(
    "deltos",
    default_config={
        **dict.fromkeys(("server", "model", "lemmatizer", "threads")),
        **{"device": "cpu", "tokenize": True, "scheme": "agdt", "entities": False},
    },
    assigns=[
        *("token.lemma", "token.tag", "token.pos", "token.morph", "token.norm"),
        *("token.head", "token.dep", "token.is_sent_start", "doc.sents"),
    ],
    func=create_component,
)


def _convert_doc(doc: Doc, client: deltos.Client) -> tuple[deltos.Document, list[int]]:
    """Return `doc` as a Document, and the index in `doc` of each of its tokens."""
    text = doc.text
    tokenized = words.tokenize_text(text, client)
    if [word.text for word in doc] == words.get_words_and_spaces(tokenized)[0]:
        index_by_offset = {word.idx: word.i for word in doc}
        doc_indices = [index_by_offset[start] for start, _ in words.iter_token_spans(tokenized)]
        tokens = tokenized.tokens
        groups = [sentence.tokens for sentence in tokenized.sentences]
    else:
        doc_indices = [word.i for word in doc if not word.is_space]
        tokens = [_make_token(doc[index].text, doc[index].idx) for index in doc_indices]
        groups = list(sentences.split_sentences(tokens, text, 0))
    if doc.has_annotation("SENT_START"):
        sentence_indices = [index for index, sentence in enumerate(doc.sents) for _ in sentence]
        groups = [
            [token for _, token in group]
            for _, group in groupby(
                zip(doc_indices, tokens, strict=True), lambda pair: sentence_indices[pair[0]]
            )
        ]
    return deltos.Document(text, [deltos.Sentence(group) for group in groups]), doc_indices


def _make_token(word: str, start: int) -> deltos.Token:
    token = treebank.make_token(" ".join(word.split()))
    token.start, token.end = start, start + len(token.surface)
    return token


def _set_annotations(doc: Doc, document: deltos.Document, doc_indices: list[int]) -> None:
    analyses: dict[int, tuple[object, ...]] = {}
    sentence_start = 0
    for sentence in document.sentences:
        for index, token in zip(
            doc_indices[sentence_start : sentence_start + len(sentence)], sentence, strict=True
        ):
            head = doc_indices[sentence_start + token.head - 1] if token.head else index
            features = token.feature_string
            analyses[index] = token.lemma, token.xpos, token.upos, features, head, token.relation
            doc[index].norm_ = token.form
        sentence_start += len(sentence)
    # As in spaCy's pipelines, a whitespace token depends on the preceding word.
    rows, word_index = [], doc_indices[0] if doc_indices else 0
    for index in range(len(doc)):
        word_index = index if index in analyses else word_index
        rows.append(analyses.get(index) or (doc[index].text, "_SP", "SPACE", "", word_index, "dep"))
    if rows:
        # Setting heads one by one would take quadratic time. This also sets the sentences.
        names = "lemmas", "tags", "pos", "morphs", "heads", "deps"
        columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
        annotated_doc = Doc(doc.vocab, [token.text for token in doc], **columns)
        doc.from_array(_ATTRIBUTES, annotated_doc.to_array(_ATTRIBUTES))
