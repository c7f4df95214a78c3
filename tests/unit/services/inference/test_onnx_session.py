"""CUDA start-up errors and arena shrinkage, with CPU sessions in place of CUDA ones."""

from types import SimpleNamespace

import numpy as np
import onnx.parser
import pytest

from deltos_core.errors import ModelError
from deltos_services.inference import onnx_session

GRAPH = """<ir_version: 9, opset_import: ["" : 18]> negate (float[N] x) => (float[N] y) { y = Neg(x) }"""
ONES = np.ones(2, np.float32)
SHRINK_KEY = "memory.enable_memory_arena_shrinkage"


@pytest.fixture
def graph_path(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_session, "has_cuda", lambda: True)
    onnx.save(onnx.parser.parse_model(GRAPH), tmp_path / "graph.onnx")
    return tmp_path / "graph.onnx"


@pytest.fixture
def shrunk_arenas(graph_path, monkeypatch):
    """Make a "cuda" session run on the CPU, and record the arena that each run asks to shrink."""
    arenas = []

    class RecordingSession(onnx_session.onnxruntime.InferenceSession):
        def run(self, names, inputs, options=None):
            arenas.append(options and options.get_run_config_entry(SHRINK_KEY))
            return super().run(names, inputs, options)

    session = RecordingSession(graph_path, providers=["CPUExecutionProvider"])
    monkeypatch.setattr(onnx_session, "_create_cuda_session", lambda *_: session)
    return arenas


def run_at_times(graph_path, monkeypatch, times):
    session = onnx_session.OnnxSession(graph_path, "cuda")
    for now in times:
        monkeypatch.setattr(onnx_session, "time", SimpleNamespace(monotonic=lambda now=now: now))
        assert session(x=ONES)[0].tolist() == [-1, -1]


def test_cuda_session_shrinks_its_arena_once_in_each_interval(
    graph_path, shrunk_arenas, monkeypatch
):
    monkeypatch.setattr(onnx_session, "_CUDA_ARENA", "cpu:0")
    run_at_times(graph_path, monkeypatch, [10, 10.5, 11.5])
    assert shrunk_arenas == ["cpu:0", None, "cpu:0"]


def test_cuda_session_without_an_arena_still_runs(graph_path, shrunk_arenas, monkeypatch):
    run_at_times(graph_path, monkeypatch, [10, 20])
    assert shrunk_arenas == ["gpu:0", None, None]


@pytest.mark.parametrize(
    ("preload_output", "failure", "expected_message"),
    [
        ("Failed to load libcublas.so.13: no file", None, r"libcublas.so.13: .*\[cuda,cudnn]"),
        ("Failed to load libcublas.so.13: no file", "failed", r"libcublas.so.13: .*\[cuda,cudnn]"),
        ("", "libcudnn.so: cannot open shared object file", r"CUDA libraries: .*\[cuda,cudnn]"),
        ("", "CUDA failure 2: out of memory ; GPU=0", r"\(out of memory\): .*free memory"),
    ],
)
def test_cuda_start_up_error_names_its_cause(
    preload_output, failure, expected_message, graph_path, monkeypatch, capsys
):
    def create_session(*_, **__):
        if failure:
            raise RuntimeError(failure)
        return SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"])

    monkeypatch.setattr(onnx_session.onnxruntime, "preload_dlls", lambda: print(preload_output))
    monkeypatch.setattr(onnx_session.onnxruntime, "InferenceSession", create_session)
    with pytest.raises(ModelError, match=expected_message):
        onnx_session.OnnxSession(graph_path, "cuda")
    assert not capsys.readouterr().out
