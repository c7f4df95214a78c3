"""Time `deltos batch` on a corpus of OGA's size.

    python benchmarks/corpus.py DATA SCRATCH [--tokens 40000000] [--model fast] [OPTION...]

The works are the editions in DATA/texts and the running text of DATA/corpus, 8.3M tokens in all,
repeated under other names. That is far more than the lemmatizer's cache holds. SCRATCH needs 6 GB.
"""

import argparse
import json
import re
import resource
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
from measuring import DELTOS, list_process_tree

_FORM = re.compile(r"^\d+\t([^\t]+)(?!.*Artificial)", re.MULTILINE)
_BYTES_PER_TOKEN = 10.9


def iter_works(data: Path) -> Iterator[tuple[str, str]]:
    """Yield each work's name and text."""
    for path in sorted(data.glob("texts/*/data/*/*/tlg*.xml")):
        yield path.name, path.read_text()
    for path in sorted(data.glob("corpus/conllu/*.conllu")):
        forms = _FORM.findall(path.read_text())
        if forms and forms[0] != "_":
            yield f"{path.stem}.txt", re.sub(r" (?=[,.·;])", "", " ".join(forms))


def write_corpus(texts: list[tuple[str, str]], directory: Path, token_count: int) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    byte_count = 0
    for copy_index in count():
        for name, text in texts:
            byte_count += (directory / f"{copy_index}-{name}").write_bytes(text.encode())
            if byte_count > token_count * _BYTES_PER_TOKEN:
                return directory


def measure_command(name: str, *arguments: object) -> float:
    """Run `deltos`, print its time and its process tree's peak PSS, and return its CPU seconds."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with psutil.Popen([*DELTOS, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        memory_mb = []
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory_mb.append(
                    sum(member.memory_full_info().pss for member in list_process_tree(process.pid))
                    >> 20
                )
            time.sleep(0.5)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds, wall_seconds = sum(after[:2]) - sum(before[:2]), time.perf_counter() - start
    early_peak_mb = max(memory_mb[: len(memory_mb) // 10 + 1])
    print(
        f"{name}: {wall_seconds:.0f} s, {cpu_seconds:.0f} CPU s, "
        f"{max(memory_mb)} MB ({early_peak_mb} in the first tenth)"
    )
    return cpu_seconds


def measure_batch(name: str, directory: Path, options: list[str]) -> int:
    output = directory.with_suffix(".out")
    shutil.rmtree(output, ignore_errors=True)
    cpu_seconds = measure_command(name, "batch", directory, output, *options)
    work_reports = json.loads((output / "deltos-run.json").read_text())["works"]
    token_count = sum(work["tokens"] for work in work_reports.values())
    print(
        f"  {len(work_reports)} works, {token_count} tokens, {token_count / cpu_seconds:.0f} a CPU second",
        flush=True,
    )
    shutil.rmtree(output)
    return token_count


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--tokens", type=int, default=40_000_000)
    parser.add_argument("--model", default="default")
    arguments, batch_options = parser.parse_known_args()
    texts, model_options = list(iter_works(arguments.data)), ["--model", arguments.model]
    measure_batch(
        "The corpus",
        write_corpus(texts, arguments.scratch / "corpus", arguments.tokens),
        model_options + batch_options,
    )
    prose = "\n\n".join(text for name, text in texts[::5] if name.endswith(".txt"))[:6_000_000]
    directory = write_corpus([("long.txt", prose)], arguments.scratch / "long", 0)
    token_count = measure_batch("One long work", directory, model_options + batch_options)
    cpu_seconds = measure_command(
        "The same by annotate", "annotate", *directory.iterdir(), *model_options, "--threads", 1
    )
    print(f"  {token_count / cpu_seconds:.0f} a CPU second")


if __name__ == "__main__":
    main()
