"""A reader of Morpheus' tables of stems and endings, which are in Beta Code."""

import lzma
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from deltos_core.formats import betacode
from deltos_core.text import greek
from deltos_services.lemmatizer.stems import ANY_LETTER, ENDING_PREFIX

DIRECTORY = Path("lexica/morpheus")
_WHOLE_WORD = "word"  # The inflection class of a form that is listed with its ending.
_NON_LETTER = re.compile(r"[_^#\d]|-pl$|-")
# The index of each feature in a tag, and its letter. Morpheus' voices are not those of the AGDT.
_FEATURES = {
    name: (index, letter)
    for index, names in {
        1: "1st:1 2nd:2 3rd:3",
        2: "sg:s pl:p dual:d",
        3: "pres:p imperf:i fut:f aor:a perf:r plup:l futperf:t",
        4: "ind:i subj:s opt:o imperat:m inf:n part:p",
        6: "masc:m fem:f neut:n",
        7: "nom:n gen:g dat:d acc:a voc:v",
    }.items()
    for name, letter in (pair.split(":") for pair in names.split())
}


class Morph(NamedTuple):
    """A stem, or an ending, whose `letters` begin with ENDING_PREFIX and which has no lemma."""

    letters: str
    inflection: str
    pattern: str
    lemma: str


def read_morphs(directory: Path) -> list[Morph]:
    """Read the stems and endings in `directory`, which is Morpheus' `stemlib/Greek`."""
    endings = {*_iter_endings(directory), Morph(ENDING_PREFIX, _WHOLE_WORD, ANY_LETTER * 9, "")}
    inflections = {ending.inflection for ending in endings}
    return sorted({*endings, *(s for s in _iter_stems(directory) if s.inflection in inflections)})


def encode_morphs(morphs: list[Morph]) -> bytes:
    return lzma.compress("\n".join(map("\t".join, morphs)).encode(), preset=1)


def decode_morphs(data: bytes) -> list[Morph]:
    return (
        [Morph(*line.split("\t")) for line in lzma.decompress(data).decode().splitlines()]
        if data
        else []
    )


def _iter_endings(directory: Path) -> Iterator[Morph]:
    for path in (directory / "endtables/ascii").glob("*.asc"):
        for ending, *features in _read_rows(path):
            letters = _convert_letters(re.sub("</?G>", "", ending))
            for pattern in _build_patterns(features):
                yield Morph(ENDING_PREFIX + letters, path.stem, pattern, "")


def _iter_stems(directory: Path) -> Iterator[Morph]:
    suffixes = defaultdict(set)
    for path in (directory / "derivs/ascii").glob("*.asc"):
        for suffix, inflection, *features in _read_rows(path):
            # A perfect stem is reduplicated, and its form is looked up without the reduplication.
            if not {"comp_only", "boeotia", "laconia"} & set(features):
                suffixes[path.stem].add((_convert_letters(suffix), inflection))
    for name in ("nomind", "vbind"):
        for key, *entries in _read_rows(directory / "steminds" / name):
            letters = _convert_letters(key)
            for _, lemma_code, inflection, *features in (
                entry.split(":") for entry in entries if entry.count(":") > 1
            ):
                lemma = _convert_word(lemma_code)
                genders = [_FEATURES[f][1] for f in features if f in ("masc", "fem", "neut")]
                pattern = f"{genders[0] if len(genders) == 1 else '':*>7}**"
                if key[0] in "12":
                    yield Morph(letters, _WHOLE_WORD, pattern, lemma)
                elif key[0] == "3":  # A verb's root, which a table of suffixes turns into stems.
                    for suffix, stem_inflection in suffixes[inflection]:
                        yield Morph(letters + suffix, stem_inflection, pattern, lemma)
                else:
                    yield Morph(letters, inflection, pattern, lemma)


def _build_patterns(features: list[str]) -> Iterator[str]:
    """Yield a tag pattern for each combination of alternatives such as nom/voc."""
    alternatives = [
        [_FEATURES[name] for name in names]
        for names in (feature.split("/") for feature in features)
        if all(name in _FEATURES for name in names)
    ]
    for combination in product(*alternatives):
        letters = dict(combination)
        letters[0] = "v" if 3 in letters else ANY_LETTER
        letters.setdefault(3, "-")
        yield "".join(letters.get(index, ANY_LETTER) for index in range(9))


def _read_rows(path: Path) -> Iterator[list[str]]:
    return (row for line in path.read_text("latin-1").splitlines() if len(row := line.split()) > 1)


@cache
def _convert_word(code: str) -> str:
    code = _NON_LETTER.sub("", code).replace("\\", "/")  # A lemma has no grave accent.
    return greek.normalize_form("".join(betacode.convert_lines([code])))


def _convert_letters(code: str) -> str:
    return greek.get_bare_form(_convert_word(re.sub("[^a-z]", "", code)))
