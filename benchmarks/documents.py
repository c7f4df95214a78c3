"""Time restoration and attribution through each interface. docs/speed.md says how to run it."""

import argparse
from functools import partial
from pathlib import Path

from measuring import (
    connect_to_new_server,
    list_process_tree,
    measure_median_ms,
    read_test_texts,
    time_command,
)

import deltos

TEXT_COUNT = 30


def build_cases(data: Path) -> dict[str, tuple[str, list[str], dict[str, object]]]:
    """Return each case's SDK method name, texts and options."""
    gaps, papyri = (
        read_test_texts(data, "restore-papyri"),
        read_test_texts(data, "attribute-papyri"),
    )
    ten_character_gaps = [text for text in gaps if text.count("?") == 10][:TEXT_COUNT]
    typical_papyri, ithaca = papyri[:TEXT_COUNT], {"notation": "ithaca"}
    long_papyri = sorted(papyri, key=len)[-TEXT_COUNT:]
    return {
        "gap of ten": ("restore", ten_character_gaps, ithaca),
        "gap of ten, in Leiden with a mute iota": (
            "restore",
            [t.replace("?" * 10, "[.10]") + " τῷ" for t in ten_character_gaps],
            {},
        ),
        "gap of ten, with saliency": ("restore", ten_character_gaps, ithaca | {"saliency": True}),
        "gap of unknown length": (
            "restore",
            [t.replace("?" * 10, "#") for t in ten_character_gaps],
            ithaca,
        ),
        "attribution": ("attribute", typical_papyri, ithaca),
        "attribution, 3,000 characters": ("attribute", long_papyri, ithaca),
        "attribution, 3,000 characters, with saliency": (
            "attribute",
            long_papyri,
            ithaca | {"saliency": True},
        ),
        "attribution, 30,000 characters": (
            "attribute",
            [" ".join(long_papyri[i::3]) for i in range(3)],
            ithaca,
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data directory, for its test sets")
    cases = build_cases(parser.parse_args().data)
    with deltos.local(threads=1) as local, connect_to_new_server() as remote:
        for name, (method, texts, options) in cases.items():
            local_ms, remote_ms = (
                measure_median_ms(partial(getattr(client, method), **options), [texts[0], *texts])
                for client in (local, remote)
            )
            print(f"{name}: in-process {local_ms:.0f} ms, gRPC {remote_ms:.0f} ms")
        for process in list_process_tree():
            if "ServeReplica" in (title := process.cmdline()[0]):
                print(f"{title}: {process.memory_info().rss / 2**20:.0f} MB")
    for name in ("gap of ten, with saliency", "attribution"):
        method, texts, _ = cases[name]
        _, wall_seconds, peak_mb = time_command(method, "--notation", "ithaca", "--", texts[0])
        print(f"{method}, cold command: {wall_seconds:.1f} s, {peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
