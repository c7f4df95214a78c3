"""Resolution of a crasis into the words that it contracts (Smyth, sections 62-69).

Each way to undo the contraction is weighted by the second word's frequency in the lexicon, and by
its agreement with the first word.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from deltos_core.text import greek
from deltos_core.text.tokenization import compounds
from deltos_services.lemmatizer import accents
from deltos_services.lexical_rules import vocabulary

_SMOOTH, _ROUGH, _ACUTE, _CIRCUMFLEX, _SUBSCRIPT = "\u0313", "\u0314", "\u0301", "\u0342", "\u0345"
_DEASPIRATE = str.maketrans("θφχ", "τπκ")
_ONSET = re.compile(f"([αεοηω]υ|[αεου]ι|[{greek.VOWELS}])(?![ιυ]\u0308|\u0308)([{greek.MARKS}]*)")


def _parse_contractions(rules: str) -> dict[str, dict[str, float]]:
    """Parse `result=initial,initial` rules. A question mark follows a dialectal or rare initial."""
    pairs = (greek.to_nfd(rule).split("=") for rule in rules.split())
    return {
        result: {i.rstrip("?"): 0.03 if "?" in i else 1.0 for i in initials.split(",")}
        for result, initials in pairs
    }


class _FirstWord(NamedTuple):
    form: str
    contractions: dict[str, dict[str, float]]
    """For each contracted vowel, the second word's possible initial vowels and their weights."""
    agreement: str = ""
    """A pattern of the tags that agree with this article or interjection."""
    unagreeing_weight: float = 1.0
    """The weight of a second word that is undeclined, or in the genitive."""


def _make_first_word(form: str, rules: str, agreement: str = "", weight: float = 1.0) -> _FirstWord:
    return _FirstWord(form, _parse_contractions(rules), agreement, weight)


_KAI = _make_first_word(
    "καὶ",
    "α=α,ε,η?,ει?,αι? ᾳ=ει,αι,ᾳ,ε?,α? αι=αι,ει? αυ=αυ,ευ? ε=ε ει=ει ευ=ευ η=η,ε?,ει? ῃ=ῃ,ει,η?,ε? "
    "ηυ=ηυ,ευ ι=ι ο=ο οι=οι ου=ου υ=υ υι=υι ω=ο,ω,α? ῳ=οι,ῳ,ο?,ω? ωυ=αυ,ωυ,ου",
)
_GENITIVE_RULES = "ου=ε,ο,ου,υ α=α αυ=αυ ω=ω,α?,ε?,ο? η=η ωυ=αυ ῳ=οι"
_ARTICLES = (
    _make_first_word(
        "τὸ",
        "ου=ε,ο,ου,υ α=α,ε? ᾳ=αι,α? αυ=αυ αι=αι οι=ι,οι ω=ω,α?,ο?,ε? ῳ=οι,ῳ ωυ=αυ η=η ε=ε ο=ο ι=ι",
        "..s...[nm][na]",
        0.3,
    ),
    _make_first_word(
        "τὰ", "α=α,ε,ο?,ει? ᾳ=ει,αι,ε?,α? αυ=αυ αι=ι,αι ω=ο,ω η=η ε=ε", "..p...n[na]", 0.3
    ),
    _make_first_word("τοῦ", _GENITIVE_RULES, "..s...[mnc-]g", 0.01),
    _make_first_word(
        "τῷ", "ω=ε,ο,ω,α? ῳ=ε,ο,ι,οι α=α ᾳ=α αυ=αυ ωυ=αυ ου=ου,ο?,ε?", "..s...[mnc-]d", 0.01
    ),
    _make_first_word("τῇ", "η=ε,η ῃ=ε,η α=α,ε? ᾳ=α αυ=αυ", "..s...[fc]d", 0.01),
    _make_first_word("τὼ", "ω=ε,ο α=α", "..d....[na]", 0.001),
)
_TOI_RULES = "α=α ου=ε"
_VOCATIVE = _make_first_word("ὦ", "ω=α,ε,ο,ω ῳ=οι", ".......v", 0.0)
_FIRST_WORDS = {
    "κ": (_KAI,),
    "χ": (_KAI,),
    "τ": (*_ARTICLES, _make_first_word("τοι", "α=α")),
    "θ": _ARTICLES,
    "μ": (_make_first_word("μοι", "ου=ε,ο"),),
    "σ": (_make_first_word("σοι", "ου=ε,ο"),),
    "μεντ": (_make_first_word("μέντοι", _TOI_RULES),),
    "καιτ": (_make_first_word("καίτοι", _TOI_RULES),),
    "ουτ": (_make_first_word("οὔτοι", _TOI_RULES),),
    "εγ": (_make_first_word("ἐγὼ", "ῳ=οι ω=οι"),),
}
# These first words absorb the vowel of the second: οὑ-μός, ὦ-ναξ.
_ABSORBING_WORDS = {"ου": ("ὁ", "ἐ"), "ω": ("ὦ", "ἀ")}
# First words that leave no letter of their own, by the breathing of the crasis.
_VOWEL_WORDS = {
    _ROUGH: (
        _make_first_word(
            "ὁ", "α=α,ε? αυ=αυ ου=ε,ο,υ ω=α,ο,ε? ωυ=αυ ῳ=οι οι=οι", "..s...[mc]n", 0.01
        ),
        _make_first_word("ἡ", "α=α η=ε αυ=αυ", "..s...[fc]n", 0.0),
        _make_first_word("οἱ", "α=α ου=ε ω=α αυ=αυ ωυ=αυ", "..p...[mc]n", 0.0),
        _make_first_word("ἃ", "α=ε", "p", 0.0),
    ),
    _SMOOTH: (_VOCATIVE,),
}
HEADS = {*_FIRST_WORDS, *_ABSORBING_WORDS}
"""The bare forms of the first token of a split crasis."""
_TOI_PARTNERS = ("ἄν", "ἄρα", "ἆρα")
_DISAGREEMENT_WEIGHT = 0.002
_UNKNOWN_WEIGHT = 0.02  # The weight of a form that is neither attested nor derivable.
_PREFIX_BASE = 2.0  # That weight is divided by this for each letter after its longest known prefix.
_UNELIDED_WEIGHT = 0.05  # About the share of a word's occurrences that are elided.
_MIN_DECISIVE_WEIGHT = 10  # Attested readings of this weight make the others negligible.
_NESTED_WEIGHT = 0.01  # The weight of a second word that is itself a crasis, as in χὠνήρ.
_PRIOR_COUNT = 2  # The weight of the rules, relative to one attestation of the whole crasis.


class Reading(NamedTuple):
    """One way to resolve a crasis."""

    first: str
    second: str
    lemma: str | None
    """The second word's most frequent lemma."""
    tag: str | None
    """The second word's most frequent tag."""
    probability: float


@lru_cache(1 << 12)
def resolve_split_crasis(head: str, tail: str) -> tuple[Reading, ...]:
    """Return the readings of the tokens `head` and `tail`, by descending probability.

    The result is empty if they are not the parts of a crasis.
    """
    head_letters = greek.get_bare_form(head)
    if head_letters in _ABSORBING_WORDS:
        return _resolve_absorbed_vowel(head_letters, tail)
    # An aspirated head takes its aspiration from the second word.
    breathings = {_ROUGH: 1, _SMOOTH: 1e-4} if head_letters in "χθ" else {_SMOOTH: 1, _ROUGH: 1e-3}
    if _ROUGH in greek.to_nfd(tail[:2]):
        breathings[_ROUGH] = 1
    first_words = _FIRST_WORDS.get(head_letters, ())
    readings = [r for word in first_words for r in _iter_attested_readings(word, tail, breathings)]
    if sum(reading.probability for reading in readings) < _MIN_DECISIVE_WEIGHT:
        readings += [r for word in first_words for r in _iter_new_readings(word, tail, breathings)]
    if head_letters == "χ":
        readings += [
            reading._replace(first=_KAI.form, probability=reading.probability * _NESTED_WEIGHT)
            for reading in _list_vowel_readings(tail, _ROUGH)
        ]
    if vocabulary.is_unmarked(tail):
        return _apply_attestations(normalize_readings(readings), head + tail)
    return normalize_readings(readings)


@lru_cache(1 << 12)
def resolve_whole_crasis(form: str) -> tuple[Reading, ...]:
    """Return the readings of a crasis that is one token, such as ἁνήρ, or none for another word."""
    if any(vocabulary.is_established(a.lemma) for a in vocabulary.get_analyses(form)):
        return ()
    if len(parts := compounds.split_compound(form)) == 2:  # Only in pretokenized input.
        return resolve_split_crasis(*parts)
    onset = _match_onset(form)
    breathing = onset[2][:1] if onset else ""
    if breathing not in _VOWEL_WORDS:
        return ()
    readings = _list_vowel_readings(form, breathing)
    if not readings or any(
        derivation.probability > 0.1 for derivation in vocabulary.derive_headwords(form)[:1]
    ):
        return ()
    return normalize_readings(readings)


def _list_vowel_readings(form: str, breathing: str) -> list[Reading]:
    """Return the attested readings of `form` whose first word is only a vowel."""
    return [
        reading
        for first_word in _VOWEL_WORDS[breathing]
        for reading in _iter_attested_readings(
            first_word, form, {_SMOOTH: 1, _ROUGH: 1}, is_strict=True
        )
    ]


def _resolve_absorbed_vowel(head_letters: str, tail: str) -> tuple[Reading, ...]:
    first, vowel = _ABSORBING_WORDS[head_letters]
    if accents.find_accent(greek.fold_form(tail))[0] < 0:
        if first == "ὁ":  # οὔτʼ and οὐδʼ are split at the same index.
            return ()
        vowel = greek.to_nfc(vowel + _ACUTE)
    analyses = vocabulary.get_analyses(vowel + tail)
    return tuple(Reading(first, vowel + tail, a.lemma, a.tag, 1.0) for a in analyses[:1])


def _match_onset(form: str) -> re.Match[str] | None:
    return _ONSET.match(greek.to_nfd(form.lower()))


def _iter_attested_readings(
    first_word: _FirstWord, tail: str, breathings: dict[str, float], *, is_strict: bool = False
) -> Iterator[Reading]:
    """Yield unnormalized readings. With `is_strict`, the second word must agree with the first."""
    seconds = list(_iter_second_words(first_word, tail, breathings))
    seconds += [
        (word, weight * _UNELIDED_WEIGHT)
        for form, weight in seconds
        for word in _list_unelided(form)
    ]
    for second, weight in seconds:
        analyses = vocabulary.get_analyses(second)
        scores = [a.weight * _score_agreement(first_word, a, is_strict) for a in analyses]
        if any(scores):
            best = analyses[scores.index(max(scores))]
            yield Reading(first_word.form, second, best.lemma, best.tag, weight * sum(scores))


def _iter_new_readings(
    first_word: _FirstWord, tail: str, breathings: dict[str, float]
) -> Iterator[Reading]:
    """Yield the unnormalized readings whose second word the lexicon lacks."""
    for second, weight in _iter_second_words(first_word, tail, breathings):
        if first_word.form == "τοι" or vocabulary.get_analyses(second):
            continue
        lemma, probability = next(iter(vocabulary.derive_headwords(second)), (None, 0.0))
        prefix_weight = _PREFIX_BASE ** (vocabulary.measure_known_prefix(second) - len(second))
        weight *= first_word.unagreeing_weight * (_UNKNOWN_WEIGHT * prefix_weight + probability / 2)
        yield Reading(first_word.form, second, lemma, None, weight)


def _iter_second_words(
    first_word: _FirstWord, tail: str, breathings: dict[str, float]
) -> Iterator[tuple[str, float]]:
    """Yield each spelling that contracts with `first_word` to `tail`, with its weight."""
    if not (onset := _match_onset(tail)):
        return
    vowel, marks, rest = onset[1], onset[2], onset.string[onset.end() :]
    if vowel in "ηω" and (adscript := re.match(f"ι([{greek.MARKS}]*)", rest)):
        marks, rest = marks + adscript[1] + _SUBSCRIPT, rest[adscript.end() :]
    elif vowel in "αω" and (upsilon := re.match(f"υ\u0308?([{greek.MARKS}]*)", rest)):  # τὠυτό
        vowel, marks, rest = vowel + "υ", marks + upsilon[1], rest[upsilon.end() :]
    accent = next((mark for mark in marks if mark in "\u0300\u0301\u0342"), "")
    initials = first_word.contractions.get(vowel + _SUBSCRIPT * (_SUBSCRIPT in marks), {})
    for initial, weight in initials.items():
        letters, subscript = initial.removesuffix(_SUBSCRIPT), _SUBSCRIPT * (_SUBSCRIPT in initial)
        if vocabulary.is_unmarked(tail):
            yield greek.to_nfc(letters + rest), weight
            continue
        for breathing, breathing_weight in breathings.items():
            if letters[0] == "υ" and breathing == _SMOOTH:
                continue
            for new_accent, accent_weight in _list_accents(accent, letters, rest):
                second = greek.to_nfc(letters + breathing + new_accent + subscript + rest)
                yield second, weight * breathing_weight * accent_weight


def _list_unelided(form: str) -> list[str]:
    """Return the attested words that the elided `form` may stand for: ἔμʼ gives ἐμά and ἐμέ."""
    stem = form.removesuffix(greek.APOSTROPHE)
    if stem == form:
        return []
    stems = dict.fromkeys([stem, stem[:-1] + stem[-1].translate(_DEASPIRATE)])
    words = [stem + vowel for stem in stems for vowel in ("α", "ε", "ι", "ο", "αι")]
    # Elision moves an accent from the last syllable to the one before.
    unaccented = (greek.to_nfd(word).replace(_ACUTE, "") for word in words)
    oxytones = [greek.to_nfc(word + _ACUTE) for word in unaccented]
    return [word for word in dict.fromkeys(words + oxytones) if vocabulary.get_analyses(word)]


def _list_accents(accent: str, initial: str, rest: str) -> list[tuple[str, float]]:
    """Return the accents that the second word's `initial` vowel may have, with their weights."""
    if accent == _CIRCUMFLEX:  # Contraction lengthens the vowel: τοὖργον, τἆλλα.
        return [(_ACUTE, 1.0)] if initial in ("ε", "ο") else [(accent, 1.0), (_ACUTE, 0.5)]
    if accents.find_accent(rest.replace("\u0300", _ACUTE))[0] >= 0:
        return [(accent, 1.0)]
    if accent:  # A proclitic is accented before an enclitic, and in some editions always.
        return [(accent, 1.0), ("", 0.002), *[(_CIRCUMFLEX, 0.05)] * (initial not in ("ε", "ο"))]
    return [("", 1.0), (_ACUTE, 0.01)]


def _score_agreement(
    first_word: _FirstWord, analysis: vocabulary.Analysis, is_strict: bool
) -> float:
    tag = analysis.tag
    if first_word.form == "τοι":
        return float(analysis.lemma in _TOI_PARTNERS)
    if re.match(first_word.agreement, tag):
        return 1.0
    if tag[:1] == "r" or (not is_strict and (tag[7:8] == "g" or re.match("d|v...n", tag))):
        return first_word.unagreeing_weight * (0.01 if analysis.lemma in _TOI_PARTNERS else 1)
    return 0.0 if is_strict else _DISAGREEMENT_WEIGHT * first_word.unagreeing_weight


def normalize_readings(weighted: Iterable[Reading]) -> tuple[Reading, ...]:
    """Scale the probabilities to a sum of 1, and sort by them."""
    readings = list(weighted)
    total = sum(reading.probability for reading in readings)
    normalized = (r._replace(probability=r.probability / total) for r in readings if r.probability)
    return tuple(sorted(normalized, key=lambda reading: -reading.probability))


def _apply_attestations(readings: tuple[Reading, ...], crasis: str) -> tuple[Reading, ...]:
    """Update `readings` with the lemmas that the lexicon has for the unsplit `crasis`.

    Without accents, the second word's frequency misleads: καν is κἄν more often than κἀν.
    """
    analyses = vocabulary.get_analyses(crasis)
    updated = []
    for reading in readings:
        count = sum(a.weight for a in analyses if a.lemma == reading.lemma)
        share = reading.probability / sum(
            r.probability for r in readings if r.lemma == reading.lemma
        )
        updated.append(
            reading._replace(probability=_PRIOR_COUNT * reading.probability + count * share)
        )
    return normalize_readings(updated)
