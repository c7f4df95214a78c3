"""A tagger and parser over a pretrained encoder (Celano 2024, sections 4.3 and 4.4).

N is the window count, P the window length in subwords, T the sentence length, B the batch size and
W the encoder's hidden size. The attribute names of submodules are stored tensor names.
"""

import torch
from torch import Tensor, nn

from deltos_training.papers.output_heads import EncoderOutputs, HeadType, OutputHeads
from deltos_training.papers.pretrained.checkpoints import Checkpoint, make_attention_mask
from deltos_training.trainer.layers import EmbeddingTable

_ADAPTER_REDUCTION_FACTOR = 6  # As in Trankit.
_OUTPUT_HEAD_SIZE = 256


class AdapterLayer(nn.Module):
    """A frozen layer's output block, followed by a residual bottleneck (Pfeiffer et al. 2020)."""

    def __init__(self, output_block: nn.Module, width: int) -> None:
        super().__init__()
        self.output = output_block
        self.down = nn.Linear(width, width // _ADAPTER_REDUCTION_FACTOR)
        self.up = nn.Linear(width // _ADAPTER_REDUCTION_FACTOR, width)
        for parameter in self.up.parameters():
            nn.init.zeros_(parameter)

    def forward(self, hidden: Tensor, residual: Tensor) -> Tensor:
        x: Tensor = self.output(hidden, residual)  # [N, P, W]
        update: Tensor = self.up(torch.relu(self.down(x)))  # [N, P, W]
        return x + update


class PretrainedEncoder(OutputHeads):
    def __init__(
        self, checkpoint: Checkpoint, tags: list[str], head_type: HeadType, use_adapters: bool
    ) -> None:
        transformer = checkpoint.model
        width = transformer.config.hidden_size
        super().__init__(2 * width, _OUTPUT_HEAD_SIZE, tags, head_type)
        self.table = EmbeddingTable(
            checkpoint.select_embedding_rows(transformer.get_input_embeddings().weight)
        )
        transformer.set_input_embeddings(None)
        transformer.pooler = None
        self.body, self.dropout = transformer, nn.Dropout(0.1)
        self.pretrained_parameters = [*self.table.parameters(), *transformer.parameters()]
        if use_adapters:
            for parameter in self.pretrained_parameters:
                parameter.requires_grad_(False)
            for layer in transformer.encoder.layer:
                layer.output = AdapterLayer(layer.output, width)

    def forward(
        self,
        subword_ids: Tensor,  # [N, P]
        window_lengths: Tensor,  # [N]
        first_indices: Tensor,  # [T, B], each word's first subword among the N * P
        last_indices: Tensor,  # [T, B], and its last
        sentence_lengths: Tensor,  # [B]
    ) -> EncoderOutputs:
        states = self.body(
            inputs_embeds=self.table(subword_ids),
            attention_mask=make_attention_mask(window_lengths, subword_ids.size(1)),
        ).last_hidden_state.flatten(0, 1)  # [N * P, W]
        # A Greek word's first subword carries its stem, and its last the inflection.
        words = torch.cat([states[first_indices], states[last_indices]], 2)  # [T, B, 2 * W]
        return self.compute_outputs(self.dropout(words).transpose(0, 1), sentence_lengths)
