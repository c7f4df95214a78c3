"""Each entry point works without the modules that it must not import."""

import os
import subprocess
import sys

from support.texts import ILIAD, LONG

ENGINE_DEPENDENCIES = ["numpy", "scipy", "numba", "onnxruntime", "fsspec", "ray"]


def run_python(code, *arguments, blocked_modules, stdin="", **environment):
    prelude = f"import sys; sys.modules.update(dict.fromkeys({blocked_modules!r}))\n"
    return subprocess.run(
        [sys.executable, "-c", prelude + code, *arguments],
        input=stdin,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | environment,
        check=True,
    ).stdout


def run_annotate(*arguments, **options):
    return run_python("from deltos.cli.app import main; main()", "annotate", *arguments, **options)


def test_annotate_command_imports_no_grpc_or_sampler():
    blocked_modules = ["grpc", "tenacity", "scipy", "numba", "ray"]
    assert "μῆνις" in run_annotate("--model", "fast", blocked_modules=blocked_modules, stdin=ILIAD)


def test_annotate_command_with_server_needs_only_base_install(server):
    options = {"blocked_modules": ENGINE_DEPENDENCIES, "DELTOS_TOKEN": server.token}
    output = run_annotate("--model", "fast", "--server", server.address, stdin=LONG, **options)
    assert output == run_annotate("--model", "fast", blocked_modules=[], stdin=LONG)


def test_chunk_annotator_imports_no_client_code():
    code = (
        "import pickle; from deltos_services.batch.annotator import ChunkAnnotator\n"
        "annotator = ChunkAnnotator({'parser': 'fast', 'lemmatizer': None})\n"
        "labels = annotator.get_model_labels()\n"
        "assert pickle.loads(pickle.dumps(annotator)).get_model_labels() == labels; print(*labels)"
    )
    assert run_python(code, blocked_modules=["deltos"]).split() == ["parser", "lemmatizer"]
