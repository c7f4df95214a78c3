"""Time each feature through each interface, against its engine. benchmarks/README.md has the table.

    python benchmarks/interfaces.py DATA SCRATCH [--interface NAME]... [--feature NAME]...

Each interface gets a new process, and a new server, so that none starts with warm caches.
"""

import argparse
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from callers import CALLERS
from measuring import get_cpu_seconds, measure_median_ms, read_test_texts

import deltos

SMALL_INPUT_COUNT = 5
FEATURES = ("annotate", "restore", "attribute", "disambiguate", "fit")
Cases = dict[str, tuple[list[list[str]], list[str]]]


def build_cases(data: Path) -> Cases:
    """Return each feature's small inputs and its large input. An input is a list of texts."""
    with deltos.local() as client:
        editions = sorted(data.glob("texts/*/data/*/*/tlg*.xml"))
        works = {path.name[:14]: client.tokenize(path) for path in editions}
    odyssey = works.pop("tlg0012.tlg002").text
    crito = works.pop("tlg0059.tlg003")
    spans = ((s.tokens[0].start, s.tokens[-1].end) for s in crito.sentences if 15 < len(s) < 25)
    sentences = [[crito.text[start:end]] for start, end in spans][: SMALL_INPUT_COUNT + 1]
    gaps, papyri = (
        read_test_texts(data, "restore-inscriptions")[-120:],
        read_test_texts(data, "attribute-papyri"),
    )
    senses_directory = data / "senses/edisc"
    return {
        "annotate": (sentences, ["\n\n".join(work.text for work in works.values())]),
        "restore": (
            [[text] for text in gaps[: SMALL_INPUT_COUNT + 1]],
            gaps[SMALL_INPUT_COUNT + 1 :],
        ),
        "attribute": (
            [[text] for text in papyri[: SMALL_INPUT_COUNT + 1]],
            papyri[SMALL_INPUT_COUNT + 1 :] + read_test_texts(data, "attribute-inscriptions"),
        ),
        "disambiguate": ([[f"ὁ θυμός, {text}"] for (text,) in sentences], [odyssey]),
        "fit": (
            [[str(senses_directory / "mus.tsv")]] * 2,
            [str(senses_directory / "harmonia.tsv")],
        ),
    }


def measure_interface(
    interface: str, cases: Cases, scratch_directory: Path
) -> dict[str, tuple[float, float]]:
    """Return each feature's wall milliseconds on a small input and CPU seconds on the large one."""
    timings = {}
    with CALLERS[interface](scratch_directory) as caller:
        for feature, (small, large) in cases.items():
            if call := getattr(caller, feature, None):
                wall_ms = measure_median_ms(call, small)
                before = get_cpu_seconds()
                call(large)
                timings[feature] = wall_ms, get_cpu_seconds() - before
    return timings


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--interface", action="append", choices=CALLERS)
    parser.add_argument("--feature", action="append", choices=FEATURES)
    arguments = parser.parse_args()
    features = arguments.feature or FEATURES
    cases = {name: case for name, case in build_cases(arguments.data).items() if name in features}
    print(f"| | {' | '.join(cases)} |\n|---|{'--:|' * len(cases)}")
    baseline = None
    for interface in dict.fromkeys(["Engine", *(arguments.interface or CALLERS)]):
        scratch_directory = arguments.scratch / "interfaces"
        shutil.rmtree(scratch_directory, ignore_errors=True)
        scratch_directory.mkdir(parents=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            timings = executor.submit(
                measure_interface, interface, cases, scratch_directory
            ).result()
        baseline = baseline or timings
        cells = (
            f"{timings[feature][0]:,.0f} ms; {timings[feature][1]:.1f} s "
            f"(**{timings[feature][1] / baseline[feature][1]:.2f}**)"
            if feature in timings
            else ""
            for feature in cases
        )
        print(f"| {interface} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
