"""Time Deltos through each interface, beside its peers. docs/speed.md says how to run it."""

import argparse
import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from measuring import connect_to_new_server, get_cpu_seconds, measure_median_ms, time_command

import deltos
from deltos_training.data import sources
from deltos_training.evaluation import treebank

MODELS = ("default", "fast")
TOKEN_COUNT = 200_000
SENTENCE = (
    "Δαρείου καὶ Παρυσάτιδος γίγνονται παῖδες δύο, πρεσβύτερος μὲν Ἀρταξέρξης, νεώτερος δὲ Κῦρος."
)


def write_text(treebank_path: Path, path: Path) -> int:
    """Write a treebank's first sentences to `path`, one a line, and return the token count."""
    lines, token_count = [], 0
    for sentence in sources.read_sentences(treebank_path):
        gold, text = treebank.make_evaluation_input([sentence], "raw")
        lines.append(str(text).strip())
        if (token_count := token_count + sum(map(len, gold))) >= TOKEN_COUNT:
            break
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return token_count


def measure_stream_cpu_seconds(client: deltos.Client, text: Path) -> float:
    before = get_cpu_seconds()
    for _ in client.stream(text):
        pass
    return get_cpu_seconds() - before


def time_command_line(model: str, text: Path, token_count: int, repeats: int) -> None:
    annotate = partial(time_command, "annotate", repeats=repeats)
    long_path, short_path = text.with_name("longer.txt"), text.with_name("short.txt")
    long_path.write_bytes(text.read_bytes() * 10)
    short_path.write_text(SENTENCE, encoding="utf-8")
    cpu_seconds, wall_seconds, peak_mb = annotate(text, "--model", model, "--threads", 1)
    print(
        f"{model}: whole command {token_count / cpu_seconds:,.0f} tokens a CPU second, {peak_mb:.0f} MB"
    )
    print(
        f"{model}: two threads "
        f"{wall_seconds / annotate(text, '--model', model, '--threads', 2)[1]:.2f} times one"
    )
    if model == "fast":  # The two differ only in their network.
        peak_mb = annotate(long_path, "--model", model, "--threads", 1, repeats=1)[2]
        print(f"{model}: ten times the text {peak_mb:.0f} MB")
    print(
        f"{model}: one sentence, cold command {annotate(short_path, '--model', model, repeats=5)[1]:.2f} s"
    )


def time_clients(model: str, text: Path, token_count: int, small_path: Path | None) -> None:
    """Time the SDK. Each client starts with empty caches, and its models loaded."""
    sentences = [SENTENCE] * 200
    with deltos.local(model, lemmatizer="default", threads=1) as client:
        seconds = measure_stream_cpu_seconds(client, text)
        print(f"{model}: in-process {token_count / seconds:,.0f} tokens a CPU second")
        print(
            f"{model}: one sentence, in-process {measure_median_ms(client.annotate, sentences):.1f} ms"
        )
    with connect_to_new_server("--model", model) as client:
        print(f"{model}: one sentence, gRPC {measure_median_ms(client.annotate, sentences):.1f} ms")
        if small_path:
            start = time.perf_counter()
            count = len(client.annotate(small_path).tokens)
            rate = count / (time.perf_counter() - start)
            print(f"{model}: {small_path.name}, {count:,} tokens, gRPC {rate:,.0f} tokens a second")
        seconds = measure_stream_cpu_seconds(client, text)
        print(
            f"{model}: gRPC {token_count / seconds:,.0f} tokens a CPU second, client and Ray included"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data directory, for its dev and test sets")
    parser.add_argument("--peers", help="the Python of an environment with spacy and ufal.udpipe")
    parser.add_argument("--small", type=Path, help="a short work to send through the server")
    parser.add_argument("--directory", type=Path, default=Path("runs/benchmark"))
    parser.add_argument("--repeats", type=int, default=3, help="runs of each long command")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)
    text = options.directory / "text.txt"
    token_count = write_text(options.data / sources.TEST_PATH, text)
    print(f"{token_count:,} tokens")
    if options.peers:
        peers = [
            options.peers,
            Path(__file__).with_name("peers.py"),
            options.data / sources.DEV_PATH,
            text,
            options.directory,
        ]
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        for name, seconds in json.loads(
            subprocess.check_output(peers, env=os.environ | one_thread)
        ).items():
            print(f"{name}: annotation loop {token_count / seconds:,.0f} tokens a CPU second")
    for model in MODELS:
        time_command_line(model, text, token_count, options.repeats)
    for model in MODELS:
        time_clients(model, text, token_count, options.small)


if __name__ == "__main__":
    main()
