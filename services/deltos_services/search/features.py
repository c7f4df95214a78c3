"""The searchable features of a token, as functions of its CoNLL-U columns."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from deltos_core.text import greek, tag_names, tagset

TREE_FEATURES = {"deprel", "function", "preposition", "subordinator"}
FORM_FEATURES = {"form", "folded_form", "bare_form"}
MISC_PREFIX = "MISC_"
"""Is added to a MISC key that is also the name of another feature."""
SPEAKER_LABEL = "SpeakerLabel"

_MISSING = ("", "_")
# FEATS has no value of its own for the aorist, and two for the middle or passive.
_TAG_FEATURES = ("pos", "tense", "mood", "voice")
_GLAUX_POS_LETTERS = {"b": "c", "e": "i", "z": "-"}
_APOSTROPHES = str.maketrans(dict.fromkeys(greek.APOSTROPHES, greek.APOSTROPHE))


def normalize_value(feature: str, value: str) -> str:
    """Normalize a value of `feature`, in the index and in a pattern alike."""
    match feature:
        case "form":
            return greek.normalize_form(value)
        case "folded_form":
            return greek.fold_form(greek.normalize_form(value))
        case "bare_form" | "bare_lemma":
            return greek.get_bare_form(greek.normalize_form(value))
        case "lemma" | "preposition" | "subordinator":
            word, homograph = greek.split_homograph(value)
            return f"{greek.normalize_form(word)}{homograph or ''}"
    return greek.to_nfc(value)


def normalize_regex(feature: str, regex: str) -> str:
    """Spell the letters of `regex` as `normalize_value` spells the values of `feature`."""
    if feature.startswith("bare_"):
        regex = greek.strip_marks(regex).replace("ς", "σ")
    return regex.translate(_APOSTROPHES) if feature in FORM_FEATURES else regex


@lru_cache(1024)
def get_function(relation: str) -> str:
    """Return `relation` without the AGDT's suffixes _CO and _AP."""
    while relation.endswith(("_CO", "_AP")):
        relation = relation[:-3]
    return relation


@lru_cache(4096)
def get_agdt_tag(xpos: str) -> str | None:
    """Return `xpos` as a tag of Deltos' tag set, or None if it is of another one."""
    tag = _GLAUX_POS_LETTERS.get(xpos[:1], xpos[:1]) + xpos[1:]
    return (
        tag if len(tag) == len(tagset.TAG_POSITIONS) and tag[0] in tagset.TAG_LETTERS[0] else None
    )


def has_upos(upos: str) -> bool:
    """Return False for an empty UPOS column, and for OGA's, which has the tag's first letter."""
    return upos.isupper()


def _extract_word_features(*features: str) -> Callable[[str], dict[str, str]]:
    return lambda word: (
        {} if word in _MISSING else {name: normalize_value(name, word) for name in features}
    )


def _extract_tag_features(columns: tuple[str, str, str]) -> dict[str, str]:
    upos, xpos, feature_column = columns
    features = {} if xpos in _MISSING else {"xpos": xpos}
    if tag := get_agdt_tag(xpos):
        names = tag_names.get_value_names(tag)
        features |= {category: names[category] for category in _TAG_FEATURES if category in names}
        if feature_column in _MISSING or upos.islower():
            feature_column = tagset.format_features(tag)
    return _parse_entries(feature_column) | features


def _extract_relation_features(relation: str) -> dict[str, str]:
    return {} if relation in _MISSING else {"deprel": relation, "function": get_function(relation)}


def _parse_entries(column: str) -> dict[str, str]:
    """Parse FEATS or MISC. As in Grew, Number[psor] becomes Number__psor."""
    entries = (entry.partition("=") for entry in greek.to_nfc(column).split("|"))
    return {key.replace("[", "__").rstrip("]"): value for key, _, value in entries if key and value}


# The token table has an integer column for each key. Its function receives the value that an
# integer encodes. If two columns have a feature of the same name, the first takes precedence.
FEATURE_EXTRACTORS: dict[str, Callable[[Any], dict[str, str]]] = {
    "form": _extract_word_features("form", "folded_form", "bare_form"),
    "lemma": _extract_word_features("lemma", "bare_lemma"),
    "upos": _extract_word_features("upos"),
    "relation": _extract_relation_features,
    "preposition": _extract_word_features("preposition"),
    "subordinator": _extract_word_features("subordinator"),
    "citation": _extract_word_features("citation"),
    "word": lambda is_word: {"Word": "Yes"} if is_word else {},
    "tag": _extract_tag_features,
    "misc": _parse_entries,
    "text": lambda text: {"": text},  # For concordances. A pattern cannot name it.
}
