"""Conversion between a trainable parser and its artifact."""

import lzma
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from deltos_core import artifact
from deltos_services.inference.lexicon import Lexicon
from deltos_services.parser import engine, features
from deltos_training.data.sources import Source
from deltos_training.export import onnx_export
from deltos_training.tasks.parser import artifact_export
from deltos_training.tasks.parser.network import BiLstmEncoder, ParserConfig, ParserNetwork

ENCODER_SIGNATURE = artifact_export.make_encoder_signature(
    {"rows": ("words", "sentences"), "priors": ("words", "sentences"), "lengths": ("sentences",)}
)
_LEMMAS_FILE = "lemmas.txt.xz"


class TrainableParser(NamedTuple):
    network: ParserNetwork
    lexicon: Lexicon
    lemmas: list[str]
    """The lexicon's lemmas by id, including at least those that have an embedding."""


class ServedEncoder(nn.Module):
    """The encoder for export: the source is Source.TREEBANK, and auxiliary outputs are dropped."""

    def __init__(self, encoder: BiLstmEncoder) -> None:
        super().__init__()
        self.encoder, self.source = encoder, int(Source.TREEBANK)

    def forward(
        self, rows: Tensor, priors: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        source = torch.full([lengths.size(0)], self.source, device=lengths.device)
        arcs, tags, dependents, heads, _ = self.encoder(rows, priors, lengths, source)
        return arcs, tags, dependents, heads


def make_export_spec(parser: TrainableParser) -> artifact_export.ExportSpec:
    def save(directory: Path) -> None:
        parser.lexicon.save(directory)
        lemmas = "\n".join(parser.lemmas[: features.LEMMA_ROW_COUNT - 1])
        (directory / _LEMMAS_FILE).write_bytes(lzma.compress(lemmas.encode()))

    return artifact_export.ExportSpec(
        artifact.DEFAULT_ARCHITECTURE,
        ServedEncoder(parser.network.encoder),
        ENCODER_SIGNATURE,
        save,
    )


def load_parser(directory: Path) -> tuple[TrainableParser, artifact.Manifest]:
    manifest = artifact.verify_artifact(
        directory,
        "parser",
        {
            artifact.DEFAULT_ARCHITECTURE: (
                *engine.FILES[artifact.DEFAULT_ARCHITECTURE],
                _LEMMAS_FILE,
            )
        },
    )
    lexicon = Lexicon.load(directory)
    network = ParserNetwork(ParserConfig(**manifest.training["shape"]), lexicon.tags.tolist())
    onnx_export.load_weights(ServedEncoder(network.encoder), directory, ENCODER_SIGNATURE.name)
    onnx_export.load_weights(network.labeller, directory, artifact_export.LABELLER_SIGNATURE.name)
    lemmas = lzma.decompress((directory / _LEMMAS_FILE).read_bytes()).decode().split("\n")
    return TrainableParser(network, lexicon, lemmas), manifest


@torch.no_grad()
def remap_to_lexicon(
    parser: TrainableParser, lexicon: Lexicon, lemmas: list[str], min_dropout: float = 0
) -> TrainableParser:
    """Return a copy of `parser` for `lexicon`, whose lemma ids and tag ids may differ."""
    config = parser.network.config
    config = config.model_copy(update={"dropout": max(config.dropout, min_dropout)})
    network = ParserNetwork(config, lexicon.tags.tolist())
    state, initial_state = parser.network.state_dict(), network.state_dict()

    def reorder_rows(
        name: str,
        old_vocabulary: list[str],
        new_vocabulary: list[str],
        rows: Tensor,
        first_row: int = 0,
    ) -> None:
        old_rows = {word: row for row, word in enumerate(old_vocabulary, first_row)}
        for row, word in enumerate(new_vocabulary, first_row):
            rows[row] = (
                state[name][old_rows[word]] if word in old_rows else initial_state[name][row]
            )
        state[name] = rows

    table_name = "encoder.table.weight"
    reorder_rows(
        table_name,
        parser.lemmas,
        lemmas[: features.LEMMA_ROW_COUNT - 1],
        state[table_name].clone(),
        first_row=1,
    )
    for name in ("encoder.tags.weight", "encoder.tags.bias"):
        reorder_rows(
            name, parser.lexicon.tags.tolist(), lexicon.tags.tolist(), initial_state[name].clone()
        )
    network.load_state_dict(state)
    return TrainableParser(network, lexicon, lemmas)
