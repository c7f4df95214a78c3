"""Train and time spaCy and UDPipe 1. This runs in a separate environment, without Deltos.

They are trained only briefly, on the dev set, since their speed is all that is measured.
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import spacy
from spacy.tokens import Doc, DocBin
from ufal import udpipe


def train_spacy(treebank: Path, directory: Path) -> None:
    """Train the efficiency preset, with a tagger, a parser and the trainable lemmatizer."""
    vocab, docs = spacy.blank("grc").vocab, DocBin()
    for block in treebank.read_text(encoding="utf-8").strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if line[0] != "#"]
        _, words, lemmas, _, tags, _, heads, relations, *_ = map(list, zip(*rows, strict=True))
        head_indices = [int(head) - 1 if head != "0" else i for i, head in enumerate(heads)]
        labels = ["ROOT" if head == "0" else r for head, r in zip(heads, relations, strict=True)]
        docs.add(Doc(vocab, words, lemmas=lemmas, tags=tags, heads=head_indices, deps=labels))
    data, config = directory / "train.spacy", directory / "spacy.cfg"
    docs.to_disk(data)
    for arguments in (
        f"init config {config} -F -l grc -o efficiency -p tagger,parser,trainable_lemmatizer",
        f"train {config} -o {directory / 'spacy'} --paths.train {data} --paths.dev {data} "
        "--training.max_steps 200",
    ):
        subprocess.run(
            [sys.executable, "-m", "spacy", *arguments.split()], check=True, stdout=sys.stderr
        )


def train_udpipe(treebank: Path, path: Path) -> None:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(re.sub(r"\t0\t\w+\t", "\t0\troot\t", treebank.read_text(encoding="utf-8")))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    error = udpipe.ProcessingError()
    one_epoch_options = ("epochs=1", "iterations=1", "iterations=1")
    model = udpipe.Trainer.train(
        "morphodita_parsito", sentences, udpipe.Sentences(), *one_epoch_options, error
    )
    if error.occurred():
        sys.exit(error.message)
    path.write_bytes(model)


def main(treebank: Path, text: Path, directory: Path) -> None:
    """Print the CPU seconds of each peer's annotation loop, with its model already loaded."""
    if not (directory / "spacy/model-last").exists():
        train_spacy(treebank, directory)
    if not (directory / "udpipe").exists():
        train_udpipe(treebank, directory / "udpipe")
    lines = text.read_text(encoding="utf-8").splitlines()

    nlp = spacy.load(directory / "spacy/model-last")
    start = time.process_time()
    for _ in nlp.pipe(lines, batch_size=256):
        pass
    seconds = {f"spaCy {spacy.__version__}": time.process_time() - start}

    model = udpipe.Model.load(str(directory / "udpipe"))
    pipeline = udpipe.Pipeline(model, "tokenize", "", "", "conllu")
    start = time.process_time()
    pipeline.process("\n".join(lines))
    print(json.dumps(seconds | {"UDPipe 1": time.process_time() - start}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
