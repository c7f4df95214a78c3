"""The parser engine, which predicts tags and dependency trees for tokenized sentences."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deltos_core import artifact
from deltos_core.document import Confidence, Sentence, Token
from deltos_core.model_registry import Device
from deltos_core.text import greek, signs, tagset
from deltos_services.inference import fixed_tags, lexicon, onnx_session, padding
from deltos_services.inference.character_tokenizer import CharacterTokenizer
from deltos_services.inference.subword_tokenizer import SubwordTokenizer
from deltos_services.parser import decoding
from deltos_services.parser.features import Featurizer

TAGS_FILE = "tags.txt"
"""The tag vocabulary of a model that has no lexicon."""
_FEATURIZERS: dict[str, type[Featurizer | CharacterTokenizer | SubwordTokenizer]] = {
    artifact.DEFAULT_ARCHITECTURE: Featurizer,
    "dithrax": CharacterTokenizer,
    "pretrained": SubwordTokenizer,
}
FILES = {
    architecture: (
        *featurizer.FILES,
        *(() if featurizer is Featurizer else (TAGS_FILE,)),
        *onnx_session.get_graph_files("encoder"),
        *onnx_session.get_graph_files("labeller"),
    )
    for architecture, featurizer in _FEATURIZERS.items()
}
# The maximum tokens and padding fraction of a batch. On a CPU, padding costs more than small
# batches do.
_BATCH_LIMITS = {"cpu": (1024, 0.07), "cuda": (16_384, 0.25)}
_FULL_CONFIDENCE = Confidence(1.0, 1.0, 1.0)


class ParserEngine:
    """The joint tagger and parser. A sentence's analysis is independent of the rest of its batch.

    Args:
        directory: The parser artifact.
        device: The device to run on.

    Raises:
        ModelError: The artifact is missing or corrupt, or `device` is unavailable.
    """

    def __init__(self, directory: Path, device: Device = "cpu") -> None:
        self.manifest = artifact.verify_artifact(directory, "parser", FILES)
        self._featurizer = _FEATURIZERS[self.manifest.architecture].load(directory)
        self._tags = (
            self._featurizer.tags
            if isinstance(self._featurizer, Featurizer)
            else (directory / TAGS_FILE).read_text("utf-8").split("\n")
        )
        self._non_word_tag_ids = [
            i for i, tag in enumerate(self._tags) if tag[:1] in ("", "-", "u")
        ]
        self._encoder = onnx_session.OnnxSession.load(directory, "encoder", device)
        self._relation_classifier = onnx_session.OnnxSession.load(directory, "labeller", device)
        self._batch_limits = _BATCH_LIMITS[device]

    def annotate(self, sentences: Sequence[Sentence], *, probabilities: bool = False) -> None:
        """Set each token's tag, head and relation in place.

        Args:
            sentences: The tokenized sentences.
            probabilities: Whether to set each token's `confidence` too.
        """
        parser_inputs = [_ParserInput(sentence.tokens) for sentence in sentences]
        non_empty = [parser_input for parser_input in parser_inputs if parser_input.forms]
        if non_empty:
            forms, form_indices = padding.index_forms(
                parser_input.forms for parser_input in non_empty
            )
            buckets = padding.bucket_by_length([len(w) for w in form_indices], *self._batch_limits)
            batches = [padding.pad_batch([form_indices[i] for i in bucket]) for bucket in buckets]
            for bucket, inputs in zip(
                buckets, self._featurizer.iter_inputs(forms, batches), strict=True
            ):
                analyses = zip(*self._predict_batch(inputs, probabilities), strict=True)
                for index in bucket:
                    non_empty[index].assign_analyses(analyses)
        for parser_input in parser_inputs:
            parser_input.attach_unparsed_tokens(_FULL_CONFIDENCE if probabilities else None)

    def _predict_batch(
        self, inputs: dict[str, NDArray[Any]], probabilities: bool
    ) -> tuple[list[Any], ...]:
        """Return the tags, heads, relations and confidences of a batch's words, without padding."""
        arc_scores, tag_scores, dependents, governors = self._encoder(**inputs)
        lengths = inputs["lengths"]
        mask = padding.make_padding_mask(lengths)
        sentence_indices, word_indices = np.nonzero(mask)
        heads = decoding.decode_heads(arc_scores, lengths)[mask]
        (relation_scores,) = self._relation_classifier(
            dependent=dependents[mask], head=governors[sentence_indices, heads]
        )
        tag_scores[..., self._non_word_tag_ids] = -np.inf
        tag_ids, relation_ids = tag_scores.argmax(2)[mask], relation_scores.argmax(1)
        confidences: list[Confidence | None] = [None] * len(tag_ids)
        if probabilities:
            columns = (
                _compute_probabilities(tag_scores[mask], tag_ids),
                _compute_probabilities(arc_scores[mask], heads),
                _compute_probabilities(relation_scores, relation_ids),
            )
            confidences = [Confidence(*row) for row in zip(*columns, strict=True)]
        return (
            [self._tags[i] for i in tag_ids.tolist()],
            np.where(heads == word_indices, -1, heads).tolist(),
            [tagset.RELATIONS[i] for i in relation_ids.tolist()],
            confidences,
        )


def _compute_probabilities(scores: NDArray[np.float32], indices: lexicon.Indices) -> list[float]:
    """Return each row's softmax probability at `indices`, rounded to four decimals."""
    exponentials = np.exp(scores - scores.max(1, keepdims=True), dtype=np.float64)
    probabilities: list[float] = (
        (exponentials[np.arange(len(indices)), indices] / exponentials.sum(1)).round(4).tolist()
    )
    return probabilities


class _ParserInput:
    """A sentence as in the training data: Greek words and punctuation, then ellipsis nodes."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._fixed_tags = fixed_tags.get_fixed_tags(tokens)
        self._token_indices = [
            index
            for index, tag in enumerate(self._fixed_tags)
            if tag is None
            or (tag == tagset.PUNCTUATION_TAG and tokens[index].form not in signs.SIGN_FORMS)
            or (tag == tagset.NUMERAL_TAG and greek.is_greek(tokens[index].form))
        ]
        self.forms = [tokens[index].form for index in self._token_indices]
        if len(self._token_indices) < len(tokens):
            ellipsis_indices = [index for index, token in enumerate(tokens) if token.is_ellipsis]
            self._token_indices += ellipsis_indices
            self.forms += [f"[{node_index}]" for node_index in range(len(ellipsis_indices))]
            if not any(map(greek.is_greek, self.forms)):
                self._token_indices, self.forms = [], []

    def assign_analyses(self, analyses: Iterator[tuple[Any, ...]]) -> None:
        """Consume this sentence's items from the batch's `analyses`, and set them on its tokens."""
        token_indices, tokens, rule_tags = self._token_indices, self._tokens, self._fixed_tags
        for index, (tag, head, relation, confidence) in zip(token_indices, analyses, strict=False):
            token = tokens[index]
            token.xpos = rule_tags[index] or tag
            token.head = token_indices[head] + 1 if head >= 0 else 0
            token.relation = relation
            token.confidence = confidence and (
                confidence._replace(tag=1.0) if rule_tags[index] else confidence
            )

    def attach_unparsed_tokens(self, confidence: Confidence | None) -> None:
        """Attach foreign words, abbreviations, Arabic numerals, gaps and signs to the root."""
        if len(self._token_indices) == len(self._tokens):
            return
        word_indices = (
            i for i, tag in enumerate(self._fixed_tags) if tag != tagset.PUNCTUATION_TAG
        )
        root = next(
            (i for i in self._token_indices if self._tokens[i].head == 0), next(word_indices, 0)
        )
        for index in set(range(len(self._tokens))).difference(self._token_indices):
            token = self._tokens[index]
            token.xpos, token.confidence = self._fixed_tags[index], confidence
            token.head = 0 if index == root else root + 1
            token.relation = "AuxG" if token.xpos == tagset.PUNCTUATION_TAG else "ExD"
