"""Greek verb prefixes: preverbs, augment and reduplication.

The functions take and return bare forms, unless they say otherwise.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from deltos_core.text import greek
from deltos_core.text.greek import VOWELS
from deltos_services.lemmatizer import accents

# Each preverb, and its other spellings in a compound.
_PREVERBS = {
    "αμφι": "αμφ",
    "ανα": "αν",
    "αντι": "αντ ανθ",
    "απο": "απ αφ",
    "δια": "δι",
    "εισ": "εσ",
    "εκ": "εξ",
    "εν": "εμ εγ ελ ενι",
    "επι": "επ εφ",
    "κατα": "κατ καθ",
    "μετα": "μετ μεθ",
    "παρα": "παρ",
    "περι": "",
    "προ": "",
    "προσ": "ποτι",
    "συν": "συμ συγ συλ συσ συρ συ ξυν ξυμ ξυγ ξυλ ξυσ ξυ",
    "υπερ": "",
    "υπο": "υπ υφ",
}
PREVERB_BY_SPELLING = {
    s: preverb for preverb, variants in _PREVERBS.items() for s in (preverb, *variants.split())
}
_ELIDED = {p: p[:-1] for p in _PREVERBS if p[-1] in VOWELS and p not in ("περι", "προ")} | {
    "εκ": "εξ"
}
_UNASPIRATED = str.maketrans("θφχ", "τπκ")
_NASALS = {**dict.fromkeys("βπφψμ", "μ"), **dict.fromkeys("γκχξ", "γ"), "λ": "λ"}
_AUGMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("^ε(?:ρ(?=ρ))?(?=[^ιυ])", ""),
        *(("^η", vowel) for vowel in ("α", "ε", "αι")),
        *(("^ω", vowel) for vowel in ("ο", "οι")),
        ("^ει", "ε"),
    )
]
_REDUPLICATION = (re.compile("^ε?[βγδκλμνπστ]ε(?=[βγδθκλμνπστφχ])"), "")
# Crasis, dialect, and the spelling of the papyri.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        *(("^(?:ʼ|α|ου|η)", "ε"), ("^(?:ου|ω)", "ο"), ("^ω", "α"), ("^[αη]", "ει"), ("^ʼ", "α")),
        *(("^ξυ", "συ"), ("^εσ", "εισ"), ("ττ", "σσ"), ("σσ", "ττ"), ("σσ", "σ"), ("ρσ", "ρρ")),
        *(("η(?=[νσ]?$)", "α"), ("(?<=.)α", "η"), ("ει", "ι"), ("(?<![αεου])ι", "ει")),
        *(("(?<=[ει])$", "ν"), ("(?<=[ει])ν$", ""), ("θʼ", "τʼ"), ("φʼ", "πʼ"), ("χʼ", "κʼ")),
        *(("ʼ", vowel) for vowel in ("α", "ε", "ι", "ο", "αι")),
    )
]


def iter_preverb_splits(letters: str, max_depth: int = 2) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each split of `letters` into up to `max_depth` preverbs and a stem."""
    for size in range(2, min(5, len(letters) - 1)):
        if preverb := PREVERB_BY_SPELLING.get(letters[:size]):
            stems = [letters[size:]]
            if preverb == "προ" and stems[0][0] == "υ":  # προύλεγε is προ-έλεγε.
                stems.append("ε" + stems[0][1:])
            for stem in stems:
                yield (preverb,), stem
                if max_depth > 1:
                    for inner, inner_stem in iter_preverb_splits(stem, max_depth - 1):
                        yield (preverb, *inner), inner_stem


def join_preverbs(preverbs: tuple[str, ...], stem: str, rough: bool) -> str:
    """Spell `preverbs` as assimilated to `stem`, which has a rough breathing if `rough`."""
    prefix = ""
    for preverb in reversed(preverbs):
        following = (prefix + stem)[:2]
        spelling = preverb
        if following[0] in VOWELS:
            spelling = _ELIDED.get(preverb, preverb)
            if rough and spelling[-1] in "πτ":
                spelling = spelling[:-1] + {"π": "φ", "τ": "θ"}[spelling[-1]]
        elif preverb == "συν" and following[0] in "σζρ":
            spelling = "συ" + (
                following[0] if following[0] != "ζ" and following[-1] in VOWELS else ""
            )
        elif preverb[-1] == "ν":
            spelling = preverb[:-1] + _NASALS.get(following[0], "ν")
        elif following[0] == "ρ" and preverb[-1] in VOWELS:
            spelling += "ρ"
        prefix, rough = spelling + prefix, preverb[0] == "υ"
    return prefix


@lru_cache(1 << 12)
def build_compound(preverbs: tuple[str, ...], simplex: str) -> str:
    """Return the lemma of a compound. `simplex` and the result have their diacritics."""
    prefix = join_preverbs(preverbs, greek.get_bare_form(simplex), accents.is_rough(simplex))
    return accents.add_diacritics(
        prefix + greek.to_nfd(accents.strip_breathing(simplex)), None, "", rough=False
    )


def strip_augment(letters: str, tense: str = "-") -> list[str]:
    """Return the possible spellings of a verb form without its augment or reduplication."""
    changes = [_AUGMENTS[0], _REDUPLICATION, *_AUGMENTS[1:]] if tense in "rlt-" else _AUGMENTS
    spellings = []
    for preverbs, stem in (((), letters), *iter_preverb_splits(letters)):
        rough = letters[len(letters) - len(stem) - 1] in "φθ"
        for pattern, replacement in changes:
            if len(unaugmented := pattern.sub(replacement, stem, 1)) > 1 and unaugmented != stem:
                spellings.append(join_preverbs(preverbs, unaugmented, rough) + unaugmented)
    return spellings


def count_common_prefix(a: str, b: str) -> int:
    """Return the number of initial letters that `a` and `b` share."""
    count = 0
    for letter, other in zip(a, b, strict=False):
        if letter != other:
            break
        count += 1
    return count


def restore_elision(letters: str) -> list[str]:
    """Return the spellings that an elided form may have in full: ἔλεγʼ, or ἔφαθʼ for ἔφατο."""
    stem = letters[:-1]
    stems = dict.fromkeys((stem, stem[:-2] + stem[-2:].translate(_UNASPIRATED)))
    return [stem + vowel for stem in stems for vowel in ("α", "ε", "ι", "ο", "αι")]


def generate_respellings(letters: str) -> list[str]:
    """Return the dialectal and orthographic variants of `letters`."""
    return [
        pattern.sub(replacement, letters, 1)
        for pattern, replacement in _RESPELLINGS
        if pattern.search(letters)
    ]
