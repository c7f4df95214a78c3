"""Quantized counterparts of torch's layers, which export as ONNX nodes over int8 weights.

Each holds its weights once, in int8. It emits integer matrix products for the CPU graph, and float
products over the same weights for the CUDA graph. Every activation has a static scale, so a
sentence's result does not depend on its batch.

The buffers' attribute names are stored tensor names. T is the sequence length, B the batch size,
W the input size, H the hidden size, D the direction count and P the range-pinning channel count.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.onnx.ops import symbolic, symbolic_multi_out

from deltos_training.trainer.layers import BiLSTM, StatefulLSTM

# x86 CPUs without VNNI sum pairs of byte products in 16 bits, which 8-bit weights can overflow.
_MATMUL_LEVELS = 63
_FULL_RANGE_LEVELS = 127
_ZERO_POINT = 128
_TORCH_TO_ONNX_GATES = [0, 3, 1, 2]
_ONNX_TO_TORCH_GATES = [0, 2, 3, 1]
_PINNING_CHANNEL_COUNT = 2
_SATURATING_INPUT = 30.0
_INTEGER_LSTM_OPERATOR = "com.microsoft::DynamicQuantizeLSTM"
_DIRECTION_SUFFIXES = ("l0", "l0_reverse")


def _quantize_weight(weight: Tensor, axis: int, levels: int) -> tuple[Tensor, Tensor]:
    """Return `weight` as int8 within ±`levels`, and its symmetric scales, reduced over `axis`."""
    scale = weight.abs().amax(axis, keepdim=True).clamp(min=1e-8) / levels
    return (weight / scale).round().to(torch.int8).contiguous(), scale.squeeze(axis)


@torch.no_grad()
def dither_weights(network: nn.Module) -> None:
    """Add noise of up to half a quantization step, so that rounding cannot undo a short fine-tuning."""
    for layer in network.modules():
        levels = _FULL_RANGE_LEVELS if isinstance(layer, nn.EmbeddingBag) else _MATMUL_LEVELS
        if isinstance(layer, nn.EmbeddingBag | nn.Linear | nn.LSTM):
            for weight in (p for p in layer.parameters() if p.ndim == 2):
                step = weight.abs().amax(1, keepdim=True) / levels
                weight.add_((torch.rand_like(weight) - 0.5) * step)


class QuantizedModule(nn.Module):
    """The export-only replacement of a float layer."""

    use_integer_ops = True
    """Whether `forward` emits integer matrix products or float ones."""

    def __init__(self, layer: nn.Module, input_limit: float) -> None:
        """Quantize `layer`, whose inputs are clipped to ±`input_limit`."""
        super().__init__()

    @staticmethod
    def dequantize_state(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """Convert this module's stored `tensors` to the float layer's state dict."""
        raise NotImplementedError


class QuantizedEmbeddingBag(QuantizedModule):
    def __init__(self, layer: nn.EmbeddingBag, input_limit: float) -> None:
        super().__init__(layer, input_limit)
        self.weight, self.scale = map(
            nn.Buffer, _quantize_weight(layer.weight.detach(), 1, _FULL_RANGE_LEVELS)
        )

    def forward(self, ids: Tensor) -> Tensor:  # [bags, ids per bag] -> [bags, embedding size]
        shape = ids.shape
        quantized = symbolic(
            "Gather", [self.weight, ids], dtype=torch.int8, shape=[*shape, self.weight.size(1)]
        )
        scales = symbolic("Gather", [self.scale, ids], dtype=torch.float32, shape=shape)
        return (scales[:, None] @ quantized.float())[:, 0]

    @staticmethod
    def dequantize_state(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"weight": tensors["weight"] * tensors["scale"][:, None]}


class QuantizedLinear(QuantizedModule):
    levels = _MATMUL_LEVELS

    def __init__(self, layer: nn.Linear, input_limit: float) -> None:
        super().__init__(layer, input_limit)
        self.weight, self.scale = map(
            nn.Buffer, _quantize_weight(layer.weight.detach().T, 0, self.levels)
        )
        bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        self.bias = nn.Buffer(bias.detach().clone())
        self.step = nn.Buffer(torch.tensor(input_limit / (_ZERO_POINT - 1)))
        self.zero = nn.Buffer(torch.tensor(_ZERO_POINT, dtype=torch.uint8))

    def forward(self, x: Tensor) -> Tensor:  # [..., in_features] -> [..., out_features]
        if not self.use_integer_ops:
            return x @ (self.weight.float() * self.scale) + self.bias
        quantized = symbolic(
            "QuantizeLinear", [x, self.step, self.zero], dtype=torch.uint8, shape=x.shape
        )
        return symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            [quantized, self.weight, self.step, self.scale, self.zero, None, self.bias],
            dtype=torch.float32,
            shape=[*x.shape[:-1], len(self.bias)],
            version=1,
        )

    @staticmethod
    def dequantize_state(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"weight": (tensors["weight"] * tensors["scale"]).T, "bias": tensors["bias"]}


class FloatLinear(QuantizedLinear):
    """A linear layer that always multiplies in floats, so its weights can use all 8 bits."""

    levels = _FULL_RANGE_LEVELS


def _get_onnx_gates(lstm: nn.LSTM, name: str) -> Tensor:
    """Return the parameter `name` of every direction, in ONNX's gate order. [D, 4 * H, ...]"""
    stacked = torch.stack(
        [
            getattr(lstm, f"{name}_{suffix}")
            for suffix in _DIRECTION_SUFFIXES[: 1 + lstm.bidirectional]
        ]
    )
    return torch.flatten(stacked.detach().unflatten(1, (4, -1))[:, _TORCH_TO_ONNX_GATES], 1, 2)


def _pad_gates(values: Tensor, fill_value: float = 0) -> Tensor:
    """Append range-pinning units to each gate. [..., 4 * H] -> [..., 4 * (H + P)]"""
    return pad(
        values.unflatten(-1, (4, -1)), (0, _PINNING_CHANNEL_COUNT), value=fill_value
    ).flatten(-2)


def _pad_weight_matrix(weight: Tensor) -> Tensor:
    """[D, 4 * H, W] -> [D, W + P, 4 * (H + P)]"""
    return _pad_gates(pad(weight.transpose(1, 2), (0, 0, 0, _PINNING_CHANNEL_COUNT)))


def _pad_bias(bias: Tensor) -> Tensor:
    """Saturate the range-pinning units' gates, so that they output 1 and -1.

    [D, 4 * H] -> [D, 8 * (H + P)], of which the second half is ONNX's recurrent bias, set to zero.
    """
    padded = _pad_gates(bias, _SATURATING_INPUT)
    return pad(torch.cat([padded[:, :-1], -padded[:, -1:]], 1), (0, padded.size(1)))


def _append_bounds(x: Tensor, bounds: Tensor) -> Tensor:  # [T, B, W], [P] -> [T, B, W + P]
    return torch.cat([x, bounds.expand(*x.shape[:2], _PINNING_CHANNEL_COUNT)], 2)


class QuantizedBiLSTM(QuantizedModule):
    """A `BiLSTM` whose activation scales are static.

    ONNX Runtime's int8 LSTM derives its scales from the minimum and maximum of each batch, so
    range-pinning channels hold those constant. The input is clipped, and gets two channels that
    contain its bounds. The hidden state gets two units with saturated gates, which at each step have
    the largest magnitude that a unit can have. All weights that read these channels are zero.
    """

    def __init__(self, layer: BiLSTM, input_limit: float) -> None:
        super().__init__(layer, input_limit)
        lstm = layer.lstm
        self.hidden_size, self.input_limit = lstm.hidden_size, input_limit

        def quantize_matrix(name: str) -> Iterator[Tensor]:
            weight = _pad_weight_matrix(_get_onnx_gates(lstm, name))
            return map(nn.Buffer, _quantize_weight(weight, 1, _MATMUL_LEVELS))

        self.input, self.input_scale = quantize_matrix("weight_ih")
        self.state, self.state_scale = quantize_matrix("weight_hh")
        self.bias = nn.Buffer(
            _pad_bias(_get_onnx_gates(lstm, "bias_ih") + _get_onnx_gates(lstm, "bias_hh"))
        )
        self.zero = nn.Buffer(torch.zeros_like(self.input_scale, dtype=torch.int8))
        self.bounds = nn.Buffer(torch.tensor([-input_limit, input_limit]))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:  # [T, B, W], [B] -> [T, B, 2 * H]
        length, batch_size = x.shape[:2]
        clipped = x.clamp(-self.input_limit, self.input_limit) if self.use_integer_ops else x
        x = _append_bounds(clipped, self.bounds)
        inputs: list[Tensor | None]
        if self.use_integer_ops:
            operator, version = _INTEGER_LSTM_OPERATOR, 1
            inputs = [x, self.input, self.state, self.bias, lengths, None, None, None]
            inputs += [self.input_scale, self.zero, self.state_scale, self.zero]
        else:
            operator, version = "LSTM", None
            weights_and_scales = (self.input, self.input_scale), (self.state, self.state_scale)
            inputs = [
                x,
                *(
                    (weight.float() * scale[:, None]).transpose(1, 2)
                    for weight, scale in weights_and_scales
                ),
                self.bias,
                lengths,
            ]
        padded_size = self.hidden_size + _PINNING_CHANNEL_COUNT
        attributes: dict[str, Any] = {"direction": "bidirectional", "hidden_size": padded_size}
        states: Tensor = symbolic(
            operator,
            inputs,
            attributes,
            dtype=torch.float32,
            shape=[length, 2, batch_size, padded_size],
            version=version,
        )
        return torch.flatten(states[..., : self.hidden_size].transpose(1, 2), 2)

    @staticmethod
    def dequantize_state(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        def to_torch_gates(values: Tensor) -> Tensor:  # [D, 4 * (H + P), ...] -> [D, 4 * H, ...]
            gates: Tensor = values.unflatten(1, (4, -1))
            return gates[:, _ONNX_TO_TORCH_GATES, :-_PINNING_CHANNEL_COUNT].flatten(1, 2)

        def dequantize_matrix(name: str) -> Tensor:
            weight = tensors[name] * tensors[f"{name}_scale"][:, None]
            return to_torch_gates(weight[:, :-_PINNING_CHANNEL_COUNT].transpose(1, 2))

        input_bias, recurrent_bias = map(to_torch_gates, tensors["bias"].chunk(2, 1))
        state = {
            "weight_ih": dequantize_matrix("input"),
            "weight_hh": dequantize_matrix("state"),
            "bias_ih": input_bias,
            "bias_hh": recurrent_bias,
        }
        return {
            f"lstm.{name}_{suffix}": stacked[direction]
            for name, stacked in state.items()
            for direction, suffix in enumerate(_DIRECTION_SUFFIXES)
        }


class QuantizedStatefulLSTM(QuantizedModule):
    """A `StatefulLSTM` pinned like `QuantizedBiLSTM`, so that a score does not depend on the beam.

    Neither the caller's state nor the stored weights have range-pinning channels. ONNX Runtime adds
    them to the weights when it loads the graph.
    """

    def __init__(self, layer: StatefulLSTM, input_limit: float) -> None:
        super().__init__(layer, input_limit)
        lstm, self.input_limit = layer.lstm, input_limit

        def quantize_matrix(name: str) -> Iterator[Tensor]:
            return map(
                nn.Buffer, _quantize_weight(_get_onnx_gates(lstm, name)[0], 1, _MATMUL_LEVELS)
            )

        self.input, self.input_scale = quantize_matrix("weight_ih")
        self.state, self.state_scale = quantize_matrix("weight_hh")
        self.bias = nn.Buffer(
            torch.cat([_get_onnx_gates(lstm, "bias_ih"), _get_onnx_gates(lstm, "bias_hh")], 1)
        )
        self.zero = nn.Buffer(
            torch.zeros(1, 4 * (lstm.hidden_size + _PINNING_CHANNEL_COUNT), dtype=torch.int8)
        )
        self.signs = nn.Buffer(torch.tensor([1.0, -1.0]))

    def forward(self, x: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[T, B, W], [1, B, H], [1, B, H] -> [T, B, H], [1, B, H], [1, B, H]"""
        size = self.state.size(1)
        weights_and_scales = (self.input, self.input_scale), (self.state, self.state_scale)
        inputs: list[Tensor | None]
        if self.use_integer_ops:
            operator, version = _INTEGER_LSTM_OPERATOR, 1
            x = _append_bounds(
                x.clamp(-self.input_limit, self.input_limit), self.signs * self.input_limit
            )
            hidden = _append_bounds(hidden, self.signs)
            cell = _append_bounds(cell, self.signs * _SATURATING_INPUT)
            weights = [_pad_weight_matrix(weight[None]) for weight, _ in weights_and_scales]
            bias = _pad_bias(self.bias.reshape(2, -1).sum(0, keepdim=True))
            scales = [
                part
                for _, scale in weights_and_scales
                for part in (_pad_gates(scale[None], 1), self.zero)
            ]
            inputs = [x, *weights, bias, None, hidden, cell, None, *scales]
        else:
            operator, version = "LSTM", None
            weights = [
                (weight.float() * scale[:, None])[None] for weight, scale in weights_and_scales
            ]
            inputs = [x, *weights, self.bias, None, hidden, cell]
        states, hidden, cell = symbolic_multi_out(
            operator,
            inputs,
            {"hidden_size": size + _PINNING_CHANNEL_COUNT * self.use_integer_ops},
            dtypes=[torch.float32] * 3,
            shapes=[[x.size(0), *hidden.shape], hidden.shape, cell.shape],
            version=version,
        )
        return states[:, 0, :, :size], hidden[:, :, :size], cell[:, :, :size]

    @staticmethod
    def dequantize_state(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        state = {
            "weight_ih": tensors["input"] * tensors["input_scale"][:, None],
            "weight_hh": tensors["state"] * tensors["state_scale"][:, None],
            **dict(zip(("bias_ih", "bias_hh"), tensors["bias"][0].chunk(2), strict=True)),
        }
        return {
            f"lstm.{name}_l0": value.unflatten(0, (4, -1))[_ONNX_TO_TORCH_GATES].flatten(0, 1)
            for name, value in state.items()
        }


QUANTIZED_MODULES: dict[type[nn.Module], type[QuantizedModule]] = {
    nn.EmbeddingBag: QuantizedEmbeddingBag,
    nn.Linear: QuantizedLinear,
    BiLSTM: QuantizedBiLSTM,
    StatefulLSTM: QuantizedStatefulLSTM,
}
