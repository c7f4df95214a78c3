"""ONNX Runtime sessions for an artifact's graphs."""

import io
import os
import re
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from deltos_core.errors import ModelError
from deltos_core.model_registry import Device

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.

import onnxruntime

_CUDA_PROVIDER = "CUDAExecutionProvider"
_INSTALL_REMEDY = (
    "install deltos[gpu] instead of deltos[cpu] on a machine with CUDA, or use the CPU"
)
_GPU_REMEDY = "check that nvidia-smi shows a GPU with free memory, or use the CPU"
_LIBRARY_REMEDY = "install deltos[gpu], which includes onnxruntime-gpu[cuda,cudnn], or use the CPU"
# Replicas use the same GPU, so the memory arena must not double when it grows. Batch shapes vary,
# so an exhaustive convolution search would be repeated for each shape.
_CUDA_OPTIONS = {"arena_extend_strategy": "kSameAsRequested", "cudnn_conv_algo_search": "HEURISTIC"}
_CUDA_ARENA = "gpu:0"  # Ray sets CUDA_VISIBLE_DEVICES, so a replica's GPU has the index 0.
# Shrinking calls cudaFree, which synchronizes the device, so it does not follow every run.
_SHRINK_INTERVAL_SECONDS = 1.0


def get_graph_files(name: str) -> tuple[str, str, str]:
    """Return the filenames of the int8 graph (CPU), the float graph (CUDA) and their int8 weights."""
    return f"{name}.int8.onnx", f"{name}.float.onnx", f"{name}.weights"


def has_cuda() -> bool:
    return _CUDA_PROVIDER in onnxruntime.get_available_providers()


def check_device(device: Device) -> str:
    """Return the name of the execution provider for `device`.

    Raises:
        ModelError: `device` is "cuda" and this build of ONNX Runtime has no CUDA support.
    """
    if device == "cuda" and not has_cuda():
        raise ModelError(f"this ONNX Runtime has no CUDA support: {_INSTALL_REMEDY}")
    return _CUDA_PROVIDER if device == "cuda" else "CPUExecutionProvider"


class OnnxSession:
    """A thread-safe session for one graph. Each call uses one thread.

    Args:
        path: The ONNX file.
        device: The device to run on.

    Raises:
        ModelError: `device` is "cuda" and CUDA cannot be initialized.
    """

    def __init__(self, path: Path, device: Device = "cpu") -> None:
        provider = check_device(device)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # A pattern is kept for each input shape, without limit.
        options.log_severity_level = 3
        self._session = (
            _create_cuda_session(path, options, provider)
            if device == "cuda"
            else onnxruntime.InferenceSession(str(path), options, [provider])
        )
        self._session.disable_fallback()
        self._next_shrink_time = 0.0 if device == "cuda" else None

    @classmethod
    def load(cls, directory: Path, name: str, device: Device) -> OnnxSession:
        """Load the variant of the graph `name` in `directory` that suits `device`."""
        int8_file, float_file, _ = get_graph_files(name)
        return cls(directory / (float_file if device == "cuda" else int8_file), device)

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        if self._next_shrink_time is not None and time.monotonic() >= self._next_shrink_time:
            return self._run_and_shrink_arena(inputs)
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs

    def _run_and_shrink_arena(self, inputs: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """Run, and then free the arena's unused regions. By default an arena only grows."""
        self._next_shrink_time = time.monotonic() + _SHRINK_INTERVAL_SECONDS
        options = onnxruntime.RunOptions()
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", _CUDA_ARENA)
        try:
            outputs: list[NDArray[Any]] = self._session.run(None, inputs, options)
        except Exception as error:
            # ONNX Runtime rejects the run if the provider's allocator is not one of its arenas.
            if "arena based allocator" not in str(error):
                raise
            self._next_shrink_time = None
            return self(**inputs)
        return outputs


def _create_cuda_session(path: Path, options: Any, provider: str) -> Any:
    with redirect_stdout(io.StringIO()) as preload_output:  # It prints its failures.
        onnxruntime.preload_dlls()  # Loads the CUDA and cuDNN libraries that pip installed.
    missing_libraries = re.findall(r"Failed to load (\S+):", preload_output.getvalue())
    library_error = ModelError(
        f"ONNX Runtime could not load {', '.join(missing_libraries) or 'the CUDA libraries'}: "
        f"{_LIBRARY_REMEDY}"
    )
    try:
        session = onnxruntime.InferenceSession(
            str(path), options, [(provider, _CUDA_OPTIONS)], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's exceptions have no common base class.
        if missing_libraries or "cannot open shared object file" in str(error):
            raise library_error from None
        match = re.search(r"CUDA failure \d+: ([^;]+)", str(error))
        cause = match[1].strip() if match else str(error).strip().splitlines()[-1]
        raise ModelError(f"ONNX Runtime could not start on CUDA ({cause}): {_GPU_REMEDY}") from None
    # If the libraries are missing, ONNX Runtime falls back to the CPU and only logs a warning.
    if provider not in session.get_providers():
        raise library_error
    return session
