"""The AGDT's tags and relations, and the Universal Dependencies values derived from them."""

import re

from deltos_core.memoization import memoize
from deltos_core.text import greek

# The valid letters at each position of a tag.
TAG_LETTERS = ("nvadlgcrpmiux", "123", "spd", "pirltfa", "isonmp", "apme", "mfnc", "ngdav", "pcs")
TAG_POSITIONS = ("pos", "person", "number", "tense", "mood", "voice", "gender", "case", "degree")
TAG_VALUES = [
    (position, letter) for position, letters in enumerate(TAG_LETTERS) for letter in letters
]
RELATIONS = (
    *("PRED", "SBJ", "OBJ", "ATR", "ADV", "PNOM", "OCOMP", "ATV", "AtvV", "COORD", "APOS", "ExD"),
    *("AuxP", "AuxC", "AuxV", "AuxX", "AuxG", "AuxK", "AuxY", "AuxZ"),
)
ELLIPSIS_TAG = "---------"
PUNCTUATION_TAG = "u--------"
NUMERAL_TAG = "m--------"
UNKNOWN_TAG = "x--------"

_ELLIPSIS_FORM = re.compile(r"\[\d+\]")
_UPOS_BY_LETTER = {
    **{"n": "NOUN", "v": "VERB", "a": "ADJ", "d": "ADV", "l": "DET", "g": "PART", "c": "SCONJ"},
    **{"r": "ADP", "p": "PRON", "m": "NUM", "i": "INTJ", "u": "PUNCT"},
}
_UPOS_BY_UD_RELATION = {"aux": "AUX", "cop": "AUX", "case": "ADP", "cc": "CCONJ", "mark": "SCONJ"}
# The treebanks tag these inconsistently as g, d or c, so the lemma determines the UPOS.
_PARTICLES = {
    *("ἄν", "ἄρα", "ἆρα", "αὖ", "γάρ", "γε", "γοῦν", "δαί", "δέ", "δή", "δήπου", "δῆτα", "ἦ"),
    *("θην", "καίτοι", "κε", "μά", "μέν", "μέντοι", "μή", "μήν", "νή", "νυ", "οὐ", "οὐκοῦν"),
    *("οὔκουν", "οὖν", "περ", "τοι", "τοιγάρ", "τοιγαροῦν", "τοίνυν"),
}
_COORDINATORS = {"ἀλλά", "ἀτάρ", "αὐτάρ", "εἴτε", "ἠδέ", "ἤ", "ἰδέ", "καί", "μηδέ", "μήτε", "τε"}
_COORDINATORS |= {"οὐδέ", "οὔτε"}
_FEATURES_BY_POSITION: tuple[dict[str, str], ...] = (
    {},
    {"1": "Person=1", "2": "Person=2", "3": "Person=3"},
    {"s": "Number=Sing", "p": "Number=Plur", "d": "Number=Dual"},
    {
        "p": "Tense=Pres",
        "i": "Aspect=Imp|Tense=Past",
        "a": "Tense=Past",
        "r": "Aspect=Perf|Tense=Past",
        "l": "Tense=Pqp",
        "f": "Tense=Fut",
        "t": "Aspect=Perf|Tense=Fut",
    },
    {
        "i": "Mood=Ind|VerbForm=Fin",
        "s": "Mood=Sub|VerbForm=Fin",
        "o": "Mood=Opt|VerbForm=Fin",
        "m": "Mood=Imp|VerbForm=Fin",
        "n": "VerbForm=Inf",
        "p": "VerbForm=Part",
    },
    {"a": "Voice=Act", "p": "Voice=Pass", "m": "Voice=Mid", "e": "Voice=Mid,Pass"},
    {"m": "Gender=Masc", "f": "Gender=Fem", "n": "Gender=Neut"},
    {"n": "Case=Nom", "g": "Case=Gen", "d": "Case=Dat", "a": "Case=Acc", "v": "Case=Voc"},
    {"c": "Degree=Cmp", "s": "Degree=Sup"},
)


@memoize
def is_tag(tag: str) -> bool:
    """Return whether `tag` is a well-formed AGDT tag."""
    return len(tag) == len(TAG_LETTERS) and all(
        letter == "-" or letter in letters for letter, letters in zip(tag, TAG_LETTERS, strict=True)
    )


def is_ellipsis_form(form: str) -> bool:
    """Return whether `form` is the placeholder of an ellipsis node, such as [0]."""
    return _ELLIPSIS_FORM.fullmatch(form) is not None


def is_foreign(form: str) -> bool:
    """Return whether `form` is a word in a script other than Greek. Modifier letters are signs."""
    return not greek.is_greek(form) and any(
        letter.isalpha() and not "\u02b0" <= letter <= "\u02ff" for letter in form
    )


def get_upos(tag: str, lemma: str | None, relation: str | None) -> str:
    """Derive the Universal Dependencies part of speech. `relation` is the AGDT's or UD's."""
    if relation in _UPOS_BY_UD_RELATION:
        return _UPOS_BY_UD_RELATION[relation]
    pos = tag[0]
    if pos in "gdc" and lemma in _PARTICLES:
        return "PART"
    if pos in "gdcr" and relation == "advmod":
        return "ADV"
    if pos in "gdc":
        if lemma in _COORDINATORS:
            return "ADV" if lemma == "καί" and relation == "AuxZ" else "CCONJ"
        if relation == "COORD":
            return "CCONJ"
        if pos == "g" and lemma:
            return "SCONJ" if relation == "AuxC" else "ADV"
    if pos == "n" and lemma and lemma[0].isupper():
        return "PROPN"
    return _UPOS_BY_LETTER.get(pos, "X")


@memoize
def format_features(tag: str) -> str:
    """Format the Universal Dependencies features of `tag` for the FEATS column."""
    features = [
        values[letter]
        for values, letter in zip(_FEATURES_BY_POSITION, tag, strict=False)
        if letter in values
    ]
    return "|".join(sorted("|".join(features).split("|")))
