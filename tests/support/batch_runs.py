"""Running a batch in process, and reading and editing its table."""

import random

import deltos
from deltos_core.formats import table


def run_batch(source, output, **options):
    return deltos.annotate_corpus(source, output, **{"model": "fast", "workers": 1} | options)


def generate_text(seed, word_count=60):
    """Return pseudo-Greek. Texts with different seeds have no bigram in common."""
    generator = random.Random(seed)
    words = ("".join(generator.choices("αβγδεηικλμνοπρτω", k=6)) for _ in range(word_count))
    return " ".join(words) + "."


def read_rows(output):
    return {row["file"]: row for row in table.read_table(output / "metadata.tsv").rows.values()}


def edit_row(output, file, **cells):
    rows = read_rows(output)
    rows[file] |= cells
    (output / "metadata.tsv").write_text(table.format_table(list(rows[file]), rows.values()))


def list_works(output):
    return sorted(path.stem for path in output.glob("*.conllu"))
