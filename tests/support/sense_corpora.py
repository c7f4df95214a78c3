"""Synthetic snippets and corpora, in which κόρη has two well-separated senses: girl and eye."""

import random

from support.processes import ROOT

GIRL = [
    "παρθένος",
    "μήτηρ",
    "γάμος",
    "θυγάτηρ",
    "νύμφη",
    "πατήρ",
    "ἐράω",
    "γυνή",
    "νυμφίος",
    "κάλλος",
]
EYE = [
    "ὀφθαλμός",
    "ὑγρός",
    "χιτών",
    "ὄψις",
    "βλέφαρον",
    "νεῦρον",
    "ὑμήν",
    "κρυσταλλοειδής",
    "ὑπόχυμα",
    "κερατοειδής",
]
HEADER = ["snippet_id", "time", "genre_group", "context_lemmas", "sense"]
EYE_SENTENCE = "ἡ κόρη τοῦ ὀφθαλμοῦ ὑγρὰν ἔχει τὴν οὐσίαν καὶ λεπτοὺς χιτῶνας."
GIRL_SENTENCE = "ὁ πατὴρ ἐξέδωκε τὴν κόρην τῷ νυμφίῳ πρὸς γάμον."
FAST_FIT_OPTIONS = {"senses": 2, "iterations": 60, "chains": 2}
FORMAT_1_FIT_PATH = ROOT / "tests/integration/client/kore-format-1.json.xz"
"""A fit of `make_snippet_rows` in saved-fit format 1."""


def find_eye_sense(fit):
    return next(index for index, sense in enumerate(fit.senses) if sense.words[0].lemma in EYE)


def make_snippet_rows(count=80):
    """Yield rows in which the eye sense is 90% of medicine and 10% of poetry. Period 3 is empty."""
    rng = random.Random(0)
    for index in range(count):
        genre = ("poetry", "medicine")[index % 2]
        is_eye = (genre == "medicine") == (rng.random() < 0.9)
        words = [*rng.sample(EYE if is_eye else GIRL, 5), "_", "καί", "_"]
        rng.shuffle(words)
        yield [
            f"s{index}",
            str(rng.choice((1, 2, 4))),
            genre,
            " ".join(words),
            "eye" if is_eye else "girl",
        ]


def write_snippet_table(path, records=None):
    path.write_text(
        "".join("\t".join(row) + "\n" for row in records or [HEADER, *make_snippet_rows()])
    )
    return path


def write_corpus(directory):
    """Write `make_snippet_rows` as a corpus, with one work per genre and period."""
    works = {}
    for _, time, genre, context, _ in make_snippet_rows():
        words = context.replace("_", "δέ").split()
        words = ["ὁ"] * 3 + words[:4] + ["κόρη"] + words[4:] + ["γε"] * 3 + ["."]
        lines = (
            f"{token_id}\t{word}\t{word}" + "\t_" * 7 + "\n"
            for token_id, word in enumerate(words, 1)
        )
        sentences = works.setdefault((genre, int(time)), [])
        sentences.append(f"# subdoc = {len(sentences) + 1}\n{''.join(lines)}\n")
    directory.mkdir()
    for (genre, time), sentences in works.items():
        (directory / f"{genre}{time}.conllu").write_text("".join(sentences))
    records = [
        [f"{genre}{time}", f"{650 - 100 * time} BC", genre, f"Author {time}"]
        for genre, time in works
    ]
    write_snippet_table(directory / "metadata.tsv", [["id", "date", "genre", "author"], *records])
    return directory
