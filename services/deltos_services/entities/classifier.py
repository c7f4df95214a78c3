"""Classification of one name by naive Bayes: its counts in the table, weighted by its context."""

import re
from collections.abc import Iterator
from functools import lru_cache
from math import prod

from deltos_core.document import Entity, Token
from deltos_core.text import greek
from deltos_services.entities import table

type Likelihoods = tuple[float, float, float, float, float]
"""The relative likelihood of a feature in each of `table.CLASSES`."""

_SINGULAR = (1, 1, 0.3, 0.6, 0.4)
_MASCULINE_PLURAL = (0.04, 0.3, 2, 1.5, 0.1)
_OTHER_PLURAL = (0.2, 1, 0.5, 1, 1)
_GENDERS = {"m": (1, 0.6, 1, 1, 0.5), "f": (0.7, 1.2, 0.3, 1, 1), "n": (0.1, 1, 0.05, 1, 2)}
_ADJECTIVE_TAG = (0.3, 0.3, 1, 3, 0.5)
_VOCATIVE = (1, 0.1, 1, 1, 0.1)
_AGENT = (1, 0.3, 1, 0.7, 0.3)
_LOCATIVE = (0.1, 2, 0.5, 1, 1)
_GEOGRAPHIC_NOUN = (0.1, 2, 0.2, 1, 0.3)
_ATTRIBUTE = (0.5, 0.5, 1, 2, 0.5)
_LOCATIVE_PREPOSITIONS = {"ἐν", "εἰς", "ἐκ"}
_GEOGRAPHIC_NOUNS = {
    *("ποταμός", "ὄρος", "νῆσος", "κόλπος", "πόντος", "πέλαγος", "θάλασσα", "λίμνη", "πορθμός"),
    *("ἄκρα", "ἀκρωτήριον", "πάγος", "πεδίον", "λιμήν", "κρήνη", "κώμη"),
}
_ADJECTIVE_SUFFIX = re.compile("(?<=...)(?:ικ|ιακ|ει)οσ$")
_BASE_ENDINGS = ("οσ", "ησ", "ασ", "ευσ", "ιοσ", "ια", "α", "η", "οι", "αι", "ον", "ικη", "")
_MIN_BASE_COUNT = 3


def classify_name(tokens: list[Token], index: int, lemma: str) -> Entity | None:
    """Return the class of the name `tokens[index]`, or None if it is no person, place or people."""
    token = tokens[index]
    tag = _get_tag(token)
    head = tokens[token.head - 1] if token.head else None
    noun = (
        head
        if head and token.relation in ("ATR", "ATV") and _agrees_with_noun(token, head)
        else None
    )
    factors = zip(table.estimate_classes(lemma), *_iter_features(tokens, index, noun), strict=True)
    _, name_class = max(zip(map(prod, factors), table.CLASSES, strict=True))
    match name_class:
        case "person":
            return "PER"
        case "place":
            return "LOC"
        case "people":
            return "GRP"
        case "other":
            return None
    if _derives_from_person(lemma):  # οἱ Πλατωνικοί are a school.
        return "GRP" if not noun and tag[2] + tag[6] == "pm" else None
    if noun:
        return "LOC" if noun.lemma in _GEOGRAPHIC_NOUNS else "GRP"
    return "LOC" if tag[2] + tag[6] == "sf" else "GRP"  # ἡ Μεγαρική, without γῆ.


def _iter_features(tokens: list[Token], index: int, noun: Token | None) -> Iterator[Likelihoods]:
    token = tokens[index]
    tag = _get_tag(token)
    part_of_speech, number, gender, case = tag[0], tag[2], tag[6], tag[7]
    if number == "s":
        yield _SINGULAR
    elif number == "p":
        yield _MASCULINE_PLURAL if gender == "m" else _OTHER_PLURAL
    if likelihoods := _GENDERS.get(gender):
        yield likelihoods
    if part_of_speech == "a":
        yield _ADJECTIVE_TAG
    if case == "v":
        yield _VOCATIVE
    elif token.relation == "SBJ":
        yield _AGENT
    # In ἐν Ἅιδου and εἰς Ἀγάθωνος the genitive is that of the owner.
    preposition = tokens[token.head - 1].lemma if token.head else None
    if preposition in _LOCATIVE_PREPOSITIONS and (case == "g") == (preposition == "ἐκ"):
        yield _LOCATIVE
    if any(
        neighbor.lemma in _GEOGRAPHIC_NOUNS and _get_tag(neighbor)[7] == case
        for neighbor in tokens[max(index - 2, 0) : index + 3]
    ):
        yield _GEOGRAPHIC_NOUN
    if noun:
        yield _ATTRIBUTE


def _agrees_with_noun(token: Token, head: Token) -> bool:
    tag, head_tag = _get_tag(token), _get_tag(head)
    return head_tag[0] == "n" and (tag[2], tag[6:8]) == (head_tag[2], head_tag[6:8])


def _get_tag(token: Token) -> str:
    return (token.xpos or "").ljust(9, "-")[:9]


@lru_cache(1 << 12)
def _derives_from_person(lemma: str) -> bool:
    """Return whether the adjective `lemma` derives from a person's name, as Ὁμηρικός does."""
    stem, suffix_count = _ADJECTIVE_SUFFIX.subn("", greek.get_bare_form(lemma))
    entries = (table.get_entry(stem + ending) for ending in _BASE_ENDINGS if suffix_count)
    counts = [entry.counts for entry in entries if entry]
    person_count = sum(person for person, *_ in counts)
    return person_count > max(_MIN_BASE_COUNT, 3 * sum(sum(row[1:4]) for row in counts))
