"""A sequence-to-sequence restorer modelled on Pythia (Assael et al. 2019).

A BiLSTM encodes the characters and words around a gap, and an LSTM with attention decodes the fill.
B is the batch size, T the window length, G the gap length and H the encoder's hidden size.
The attribute names of submodules are stored tensor names.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from deltos_core import artifact
from deltos_services.documentary import alphabet
from deltos_training.data.documentary.prepared import PreparedDocuments
from deltos_training.export import artifact_builder
from deltos_training.papers.ithaca import inputs
from deltos_training.papers.ithaca.network import PADDING_ID
from deltos_training.run_identity import Identity
from deltos_training.trainer import loop

SCHEDULE = loop.TrainingConfig(examples=6_000_000, learning_rate=4e-3)
_WINDOW_LENGTH = 48
_MAX_GAP_LENGTH = 10
_HIDDEN_SIZE = 128
_BATCH_SIZE = 96
_CHECKPOINT_INTERVAL_STEPS = 200
_GAP_ID = PADDING_ID + 1
"""Marks each character to restore, and is the decoder's start symbol."""
_OUTPUT_SYMBOL_COUNT = alphabet.LOST_CODE
_WEIGHTS_FILE = "weights.npz"
_VOCABULARY_FILE = "vocabulary.json"

DecoderState = tuple[Tensor, Tensor]
"""The hidden state and the cell state, each [1, B, 2 * H]."""


class PythiaNetwork(nn.Module):
    def __init__(self, vocabulary: list[str]) -> None:
        super().__init__()
        size = _HIDDEN_SIZE
        self._input_encoder = inputs.InputEncoder(vocabulary, _WINDOW_LENGTH)
        self.characters = nn.Embedding(_GAP_ID + 1, size // 2)
        self.words = nn.Embedding(len(vocabulary), size // 4)
        self.words.weight.data.normal_(std=0.1)
        self.encoder = nn.LSTM(size * 3 // 4, size, batch_first=True, bidirectional=True)
        self.bridge = nn.Linear(2 * size, 4 * size)
        self.decoder = nn.LSTM(size // 2 + 2 * size, 2 * size, batch_first=True)
        self.output = nn.Sequential(
            nn.Linear(4 * size, 2 * size), nn.Tanh(), nn.Linear(2 * size, _OUTPUT_SYMBOL_COUNT)
        )

    def encode(
        self, texts: Sequence[str], gaps: Sequence[range]
    ) -> tuple[Tensor, Tensor, DecoderState]:
        """Return the encoder's states, those at the gap's positions, and the decoder's initial state."""
        windows = [
            self._input_encoder.crop_window(
                text[: gap.start] + alphabet.LOST * len(gap) + text[gap.stop :], gap.start, gap.stop
            )
            for text, gap in zip(texts, gaps, strict=True)
        ]
        gap_starts = [start + 1 for _, start in windows]  # The start symbol is at position 0.
        character_ids, word_ids = (  # [B, T] each
            ids.to(self.bridge.weight.device)
            for ids in self._input_encoder([window for window, _ in windows])
        )
        for row, (start, gap) in enumerate(zip(gap_starts, gaps, strict=True)):
            character_ids[row, start : start + len(gap)] = _GAP_ID
        x = torch.cat([self.characters(character_ids), self.words(word_ids)], 2)
        memory = self.encoder(x)[0]  # [B, T, 2 * H]
        positions = torch.tensor(gap_starts)[:, None] + torch.arange(max(map(len, gaps)))  # [B, G]
        rows = torch.arange(len(texts))[:, None]
        gap_states = memory[rows, positions.clamp(max=_WINDOW_LENGTH - 1)]  # [B, G, 2 * H]
        initial_state = self.bridge(gap_states[:, 0])[None]  # [1, B, 4 * H]
        hidden, cell = (half.contiguous() for half in initial_state.chunk(2, 2))
        return memory, gap_states, (hidden.tanh(), cell)

    def decode(
        self, previous_ids: Tensor, memory: Tensor, gap_states: Tensor, state: DecoderState
    ) -> tuple[Tensor, DecoderState]:
        """Return log probabilities [B, G, symbols] after `previous_ids` [B, G], and the new state."""
        x = torch.cat([self.characters(previous_ids), gap_states], 2)
        x, state = self.decoder(x, state)  # [B, G, 2 * H]
        context = (x @ memory.transpose(1, 2) / 4).softmax(2) @ memory  # [B, G, 2 * H]
        return self.output(torch.cat([x, context], 2)).float().log_softmax(2), state

    @torch.no_grad()
    def restore(self, text: str, beam_width: int = 100) -> list[str]:
        """Return the ranked fills of the gap of "?", by beam search."""
        start = text.index("?")
        memory, gap_states, state = self.encode([text], [range(start, start + text.count("?"))])
        scores, fills, codes = torch.zeros(1), [""], torch.tensor([_GAP_ID])
        for step in range(gap_states.size(1)):
            step_states = gap_states[:, step : step + 1].expand(len(fills), -1, -1)
            log_probabilities, state = self.decode(codes[:, None], memory, step_states, state)
            extension_scores = (scores[:, None] + log_probabilities[:, 0]).flatten()
            scores, top_indices = extension_scores.topk(min(beam_width, len(extension_scores)))
            rows, codes = top_indices // _OUTPUT_SYMBOL_COUNT, top_indices % _OUTPUT_SYMBOL_COUNT
            fills = [
                fills[row] + alphabet.SYMBOLS[code] for row, code in zip(rows, codes, strict=True)
            ]
            state = state[0][:, rows], state[1][:, rows]
        return fills


class _PythiaTask:
    """Teacher-forced restoration of one random gap in each text."""

    def __init__(self, network: PythiaNetwork, texts: list[str]) -> None:
        self.network = network
        self._texts = [text for text in texts if len(text) > _MAX_GAP_LENGTH]

    def iter_losses(
        self, rng: np.random.Generator, progress: float, device: torch.device
    ) -> Iterator[tuple[Tensor, int]]:
        batches = rng.integers(len(self._texts), size=(_CHECKPOINT_INTERVAL_STEPS, _BATCH_SIZE))
        for text_indices in batches:
            texts = [self._texts[index] for index in text_indices]
            lengths = rng.integers(1, _MAX_GAP_LENGTH + 1, _BATCH_SIZE)
            starts = rng.integers([len(text) for text in texts] - lengths + 1)
            gaps = [
                range(start, start + length) for start, length in zip(starts, lengths, strict=True)
            ]
            targets = torch.full((_BATCH_SIZE, int(lengths.max()) + 1), alphabet.LOST_CODE)
            targets[:, 0] = _GAP_ID
            for row, (text, gap) in enumerate(zip(texts, gaps, strict=True)):
                targets[row, 1 : len(gap) + 1] = torch.from_numpy(
                    alphabet.encode(text[gap.start : gap.stop])
                )
            targets = targets.to(device)  # [B, 1 + G]
            log_probabilities, _ = self.network.decode(
                targets[:, :-1], *self.network.encode(texts, gaps)
            )
            loss = nn.functional.nll_loss(
                log_probabilities.flatten(0, 1),
                targets[:, 1:].flatten(),
                ignore_index=alphabet.LOST_CODE,
            )
            yield loss, _BATCH_SIZE * _WINDOW_LENGTH

    def validate(self, device: torch.device) -> dict[str, float]:
        return {}


def train(
    data: PreparedDocuments,
    run: artifact_builder.TrainingRun,
    training_config: loop.TrainingConfig = SCHEDULE,
) -> None:
    """Train Pythia. It is never served, so its float weights are saved without an ONNX export."""
    identity: Identity = {
        "command": "pythia",
        "data": data.compute_digest(),
        **training_config.get_identity(),
    }
    if not run.start_or_resume(identity):
        return
    texts = [inputs.to_unaccented_text(record.text) for record in data.records]
    vocabulary = inputs.build_vocabulary(texts)
    torch.manual_seed(training_config.seed)
    network = PythiaNetwork(vocabulary)
    task = _PythiaTask(network, texts)
    training_record = loop.train(task, training_config, run.directory, run.device)
    with run.stage_artifact() as directory:
        np.savez(
            directory / _WEIGHTS_FILE,
            **{name: tensor.numpy() for name, tensor in network.state_dict().items()},
        )
        (directory / _VOCABULARY_FILE).write_text(json.dumps(vocabulary))
        run.write_manifest(directory, "pythia", "baseline", training_record, data.list_datasets())


def load(directory: Path) -> PythiaNetwork:
    artifact.verify_artifact(directory, "pythia", (_WEIGHTS_FILE, _VOCABULARY_FILE))
    network = PythiaNetwork(json.loads((directory / _VOCABULARY_FILE).read_bytes()))
    with np.load(directory / _WEIGHTS_FILE) as arrays:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return network.eval()
