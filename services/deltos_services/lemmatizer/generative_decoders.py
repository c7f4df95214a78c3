"""Generative lemmatizers as in Celano (2024), which decode one lemma and its probability."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deltos_core.document import Alternative
from deltos_core.model_registry import Device
from deltos_core.text import greek
from deltos_services.inference import character_tokenizer, onnx_session, padding, subword_tokenizer
from deltos_services.inference.character_tokenizer import CharacterTokenizer
from deltos_services.inference.subword_tokenizer import SubwordTokenizer
from deltos_services.lemmatizer.rankings import LemmaQuery, Ranking

_BATCH_TOKENS = 1024  # Characters or subword tokens.
_MAX_EXTRA_SUBWORDS = 12


def encode_prompt(tokenizer: SubwordTokenizer, form: str, tag: str | None) -> list[int]:
    """Encode T5's input: the part-of-speech letter and the form."""
    return [*tokenizer.encode_word(f"{tag[0] if tag else '-'} {form}"), subword_tokenizer.END]


class CharacterDecoder:
    """Dithrax, which predicts a character or BLANK at each position of the padded form."""

    FILES = (*CharacterTokenizer.FILES, *onnx_session.get_graph_files("speller"))

    def __init__(self, directory: Path, device: Device) -> None:
        self._tokenizer = CharacterTokenizer.load(directory)
        self._session = onnx_session.OnnxSession.load(directory, "speller", device)

    def __call__(self, queries: list[LemmaQuery]) -> Iterable[Ranking]:
        rankings = {}
        for bucket in padding.bucket_by_length([len(form) for form, _ in queries], _BATCH_TOKENS):
            input_ids, sizes = self._tokenizer.encode_words(
                [queries[i][0] for i in bucket], character_tokenizer.EXTRA_POSITIONS
            )
            output_ids, probabilities = _select_top_tokens(
                *self._session(letters=input_ids, sizes=sizes)
            )
            for index, size, ids, probability in zip(
                bucket, sizes, output_ids.T, probabilities.T, strict=True
            ):
                lemma = "".join(self._tokenizer.characters[n] for n in ids[:size])
                rankings[index] = _make_ranking(queries[index][0], lemma, probability[:size].prod())
        return (rankings[index] for index in range(len(queries)))


class SubwordDecoder:
    """T5 with greedy decoding."""

    FILES = (
        *SubwordTokenizer.FILES,
        *onnx_session.get_graph_files("encoder"),
        *onnx_session.get_graph_files("decoder"),
    )

    def __init__(self, directory: Path, device: Device) -> None:
        self._tokenizer = SubwordTokenizer.load(directory)
        self._encoder = onnx_session.OnnxSession.load(directory, "encoder", device)
        self._decoder = onnx_session.OnnxSession.load(directory, "decoder", device)

    def __call__(self, queries: list[LemmaQuery]) -> Iterable[Ranking]:
        prompts = [
            encode_prompt(self._tokenizer, form[: character_tokenizer.MAX_WORD_LENGTH], tag)
            for form, tag in queries
        ]
        rankings = {}
        for bucket in padding.bucket_by_length(list(map(len, prompts)), _BATCH_TOKENS):
            for row, lemma, probability in self._decode_greedily(
                *subword_tokenizer.pad_sequences([prompts[i] for i in bucket])
            ):
                rankings[bucket[row]] = _make_ranking(queries[bucket[row]][0], lemma, probability)
        return (rankings[index] for index in range(len(queries)))

    def _decode_greedily(
        self, input_ids: NDArray[np.int32], sizes: NDArray[np.int32]
    ) -> Iterator[tuple[int, str, float]]:
        """Yield the row, lemma and probability of each sequence as it finishes.

        A sequence that exceeds the length limit yields an empty lemma. The keywords passed to the
        sessions are ONNX input names stored in the artifact.
        """
        (memory,) = self._encoder(pieces=input_ids, sizes=sizes)
        rows, probabilities = np.arange(len(sizes)), np.ones(len(sizes))
        decoded_ids = np.full((len(rows), 1), subword_tokenizer.START, np.int32)
        while len(rows):
            output_ids, probability = _select_top_tokens(
                *self._decoder(memory=memory[rows], sizes=sizes[rows], written=decoded_ids)
            )
            probabilities[rows] *= probability
            is_finished = output_ids == subword_tokenizer.END
            is_active = ~is_finished & (decoded_ids.shape[1] < sizes[rows] + _MAX_EXTRA_SUBWORDS)
            for index in np.flatnonzero(~is_active):
                lemma = (
                    self._tokenizer.decode_ids(decoded_ids[index, 1:].tolist())
                    if is_finished[index]
                    else ""
                )
                yield rows[index], lemma, probabilities[rows[index]]
            rows, decoded_ids = (
                rows[is_active],
                np.column_stack([decoded_ids, output_ids.astype(np.int32)])[is_active],
            )


def _select_top_tokens(scores: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the argmax id at each position, and its probability."""
    return scores.argmax(-1), 1 / np.exp(scores - scores.max(-1, keepdims=True)).sum(-1)


def _make_ranking(form: str, lemma: str, probability: float) -> Ranking:
    """Return `lemma`, or `form` with probability 0 if `lemma` is empty or `form` is too long."""
    if len(form) > character_tokenizer.MAX_WORD_LENGTH or not lemma:
        return (Alternative(form, 0.0),)
    return (Alternative(greek.to_nfc(lemma), round(float(probability), 4)),)
