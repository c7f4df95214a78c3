"""ONNX export: a CPU graph and a CUDA graph over one int8 weight file, both verified against torch."""

import copy
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import external_data_helper, numpy_helper
from torch import Tensor, nn

from deltos_core.errors import ModelError
from deltos_services.inference import onnx_session
from deltos_training.export import quantization

OPSET = 18
_CLIPPED_FRACTION = 2e-5
_MAX_INLINE_BYTES = 256
_ALIGNMENT_BYTES = 64
# The maximum RMS difference from torch's output, relative to that output's standard deviation.
_FLOAT_TOLERANCE = 1e-3
_INT8_TOLERANCE = 0.1
_MAX_MASKED_LOGIT = -5e3


class GraphSignature(NamedTuple):
    """A graph's name, its inputs with the names of their dynamic axes, and its outputs."""

    name: str
    inputs: Mapping[str, tuple[str | None, ...]]
    outputs: tuple[str, ...]


@torch.no_grad()
def export_module(
    module: nn.Module,
    signature: GraphSignature,
    examples: Sequence[tuple[Tensor, ...]],
    directory: Path,
    *,
    pretrained: bool = False,
) -> dict[str, float]:
    """Export `module` to `directory`, and verify both graphs against torch.

    Args:
        module: The float network.
        signature: The graph's name, inputs and outputs.
        examples: Input batches that calibrate the activation scales and verify the graphs.
        directory: Where the graphs and their weight file are written.
        pretrained: Whether `module` is a pretrained transformer. Its activations have outliers that
            8 bits cannot represent, so its CPU graph multiplies in floats too.

    Returns:
        The relative error of the "float" graph and of the "int8" graph.

    Raises:
        ModelError: An error exceeds its tolerance.
    """
    module.eval()
    quantized = _quantize_module(module, _calibrate_input_limits(module, examples), pretrained)
    cpu_file, cuda_file, weights_file = onnx_session.get_graph_files(signature.name)
    # torch.export specializes an axis of length 1 to a constant.
    example = min(examples, key=lambda tensors: sum(tensor.shape.count(1) for tensor in tensors))
    cuda_model = _trace_module(quantized, signature, example, use_integer_ops=False)
    cpu_model = (
        copy.deepcopy(cuda_model)
        if pretrained
        else _trace_module(quantized, signature, example, use_integer_ops=True)
    )
    _save_models({cpu_file: cpu_model, cuda_file: cuda_model}, directory, weights_file)
    dequantized = copy.deepcopy(module)
    load_weights(dequantized, directory, signature.name)

    def load_graph(file_name: str) -> Any:
        session = onnx_session.OnnxSession(directory / file_name)
        return lambda *tensors: session(
            **{name: tensor.numpy() for name, tensor in zip(signature.inputs, tensors, strict=True)}
        )

    errors = {}
    for name, graph, reference, tolerance in (
        ("float", load_graph(cuda_file), dequantized, _FLOAT_TOLERANCE),
        ("int8", load_graph(cpu_file), module, _INT8_TOLERANCE),
    ):
        errors[name] = max(
            _compute_relative_error(graph(*inputs), reference(*inputs)) for inputs in examples
        )
        if not errors[name] <= tolerance:
            raise ModelError(
                f"the {name} export of the {signature.name} has a relative error of "
                f"{errors[name]:.2g}, above the tolerance of {tolerance}: "
                "check that training did not diverge"
            )
    return errors


def load_weights(module: nn.Module, directory: Path, name: str) -> None:
    """Load the dequantized weights of the exported graph `name` into `module`."""
    graph = onnx.load(directory / onnx_session.get_graph_files(name)[0]).graph
    tensors = {
        tensor.name: torch.from_numpy(numpy_helper.to_array(tensor).copy())
        for tensor in graph.initializer
    }
    state = {key: tensors[key] for key in module.state_dict() if key in tensors}
    for path, layer in module.named_modules():
        if quantized_class := quantization.QUANTIZED_MODULES.get(type(layer)):
            layer_tensors = {
                key.removeprefix(f"{path}."): tensor
                for key, tensor in tensors.items()
                if key.startswith(f"{path}.")
            }
            layer_state = quantized_class.dequantize_state(layer_tensors)
            state |= {f"{path}.{key}": layer_state[key] for key in layer.state_dict()}
    module.load_state_dict(state)


def _calibrate_input_limits(
    module: nn.Module, examples: Sequence[tuple[Tensor, ...]]
) -> dict[nn.Module, float]:
    """Return, for each quantizable layer, a magnitude that nearly all of its inputs stay below."""
    limits: dict[nn.Module, float] = {}

    def record_limit(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        magnitudes = inputs[0].abs().flatten().float()
        bound = magnitudes.topk(int(len(magnitudes) * _CLIPPED_FRACTION) + 1).values[-1].item()
        limits[layer] = max(limits.get(layer, 1e-6), bound)

    hooks = [
        layer.register_forward_pre_hook(record_limit)
        for layer in module.modules()
        if type(layer) in quantization.QUANTIZED_MODULES
    ]
    for example in examples:
        module(*example)
    for hook in hooks:
        hook.remove()
    return limits


def _quantize_module(
    module: nn.Module, limits: dict[nn.Module, float], use_float_linear: bool
) -> nn.Module:
    quantized_classes = quantization.QUANTIZED_MODULES | (
        {nn.Linear: quantization.FloatLinear} if use_float_linear else {}
    )
    quantized = copy.deepcopy(module)
    for path, layer in module.named_modules():
        if layer in limits:
            quantized.set_submodule(path, quantized_classes[type(layer)](layer, limits[layer]))
    return quantized


def _trace_module(
    module: nn.Module,
    signature: GraphSignature,
    example: tuple[Tensor, ...],
    *,
    use_integer_ops: bool,
) -> onnx.ModelProto:
    for layer in module.modules():
        if isinstance(layer, quantization.QuantizedModule):
            layer.use_integer_ops = use_integer_ops
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            example,
            input_names=list(signature.inputs),
            output_names=list(signature.outputs),
            dynamic_shapes=[
                {axis: name for axis, name in enumerate(axes) if name}
                for axes in signature.inputs.values()
            ],
            opset_version=OPSET,
            optimize=False,  # It would fold the int8 weights into float copies, and rename them.
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # Stack traces would record the paths of the machine that exported.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    return model


def _save_models(models: Mapping[str, onnx.ModelProto], directory: Path, weights_file: str) -> None:
    """Write `models` under their file names, with each large tensor stored once in `weights_file`."""
    weights = bytearray()
    offsets: dict[bytes, int] = {}
    for file_name, model in models.items():
        for tensor in model.graph.initializer:
            if len(data := tensor.raw_data) > _MAX_INLINE_BYTES:
                if data not in offsets:
                    offsets[data] = len(weights)
                    weights += data + bytes(-len(data) % _ALIGNMENT_BYTES)
                external_data_helper.set_external_data(
                    tensor, weights_file, offsets[data], len(data)
                )
                tensor.ClearField("raw_data")
        (directory / file_name).write_bytes(model.SerializeToString())
    (directory / weights_file).write_bytes(weights)


def _compute_relative_error(
    actual_outputs: Sequence[Any], expected_outputs: Tensor | Sequence[Tensor]
) -> float:
    """Return the largest relative RMS error of any output, ignoring masked logits."""
    tensors = [expected_outputs] if isinstance(expected_outputs, Tensor) else expected_outputs
    errors = []
    for actual, tensor in zip(actual_outputs, tensors, strict=True):
        expected = tensor.numpy()
        mask = expected > _MAX_MASKED_LOGIT
        rms_error = np.sqrt(np.mean((actual - expected)[mask] ** 2))
        errors.append(rms_error / (expected[mask].std() + 1e-9))
    return float(np.max(errors))
