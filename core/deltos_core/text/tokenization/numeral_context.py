"""Disambiguation of numerals from elided words (δ΄) and from nomina sacra (κ̅ε̅), by context."""

import re
from typing import TYPE_CHECKING

from deltos_core.text import greek
from deltos_core.text.tokenization import edits, neighbors, numerals

if TYPE_CHECKING:
    from deltos_core.document import Token

# Numerals that are also elided words or, before a closing quote, complete ones.
_ENCLITICS = frozenset("γθκμρστχ")
_ELIDED_WORDS = _ENCLITICS | {"δ", "δι", "απ", "επ", "υπ", "αμ", "αν", "στ", "σθ"}
_COMPLETE_WORDS = frozenset(("τε", "σε", "τι", "με", "το", "τα", "τη", "τω", "μη"))
_PRODELIDED_WORDS = frozenset("νξπ")  # Some editions print μὴ ʼν as μὴ νʼ.
_COUNTED_NOUN = (
    "ετ(?:η|ων|οσ|ουσ|ει|εσιν?)|(?:ημερ|δραχμ|αρταβ|αρουρ|ωρ|μοιρ|επιστολ|ραψωδι)(?:αι?[σν]?|η[σν]?|ων)"
    "|μην(?:εσ|ασ|ων|οσ|α|ι)|(?:ενιαυτ|οβολ|στιχ|ψαλμ|αριθμ|τομ)(?:ο[σνυι]|ουσ|ων?)|ινδικτ.*"
    "|(?:βιβλι|κεφαλαι|σταδι|ταλαντ|δηναρι|μιλι)(?:α|ο[νυι]|ουσ|ων?)|(?:θεωρημ|ολυμπιαδ|μοναδ).*"
    "|θωθ|φαωφι|αθυρ|χοιακ|τυβι|μεχε?ιρ|φαμενωθ|φαρμουθι|παχων|παυνι|επε?ιφ|μεσορη"
)
_COMMON_ELISIONS = {
    word + mark: word + greek.APOSTROPHE for word in ("δ", "τ", "δι") for mark in greek.APOSTROPHES
}
_INITIAL_VOWELS = frozenset((*"αεο", *map(chr, range(ord("ἀ"), ord("ὰ")))))
_VOWELS = frozenset(greek.VOWELS)
_VARIANT_TABLE = str.maketrans("ϲϹ", "σΣ")


def is_ambiguous(form: str, surface: str) -> bool:
    """Return whether `resolve_numerals` must decide if a token is a numeral."""
    if form[-1] in (greek.KERAIA, greek.APOSTROPHE):
        return numerals.parse_numeral(form[:-1] + greek.KERAIA) is not None
    return _get_overlined_numeral(form, surface) is not None


def get_common_elision(spellings: list[str], index: int) -> str | None:
    """Return the form of δʼ, τʼ or διʼ before a vowel, which needs no other context, or None."""
    form = _COMMON_ELISIONS.get(spellings[index])
    is_elided = (
        form
        and index + 1 < len(spellings)
        and spellings[index + 1][0] in _INITIAL_VOWELS
        and spellings[index - 1] not in ("ἔτη", "ἐτῶν")
    )
    return form if is_elided else None


def resolve_numerals(tokens: list[Token], indices: list[int], is_leiden: bool) -> None:
    """Set the form and value of the ambiguous tokens at `indices`."""
    # All are decided first, so that no decision is evidence for another.
    forms = {index: _choose_form(tokens, index, is_leiden) for index in indices}
    for index, form in forms.items():
        tokens[index].form, tokens[index].value = form, numerals.parse_numeral(form)


def _choose_form(tokens: list[Token], index: int, is_leiden: bool) -> str:
    token = tokens[index]
    if token.form[-1] in (greek.KERAIA, greek.APOSTROPHE):
        is_numeral = _is_ticked_numeral(tokens, index, is_leiden)
        return token.form[:-1] + (greek.KERAIA if is_numeral else greek.APOSTROPHE)
    before, after = (neighbors.get_sentence_neighbors(tokens, index, step) for step in (-1, 1))
    # A vocative has no article. Otherwise only a counted noun outweighs the nomen sacrum.
    is_numeral = _has_counted_noun(before[:1]) or (
        token.form in ("κύριε", "Χριστέ", "υἱέ")
        and (_has_counted_noun(after[:1]) or _get_letters(before[:1]) in neighbors.ARTICLES)
    )
    numeral = _get_overlined_numeral(token.form, token.surface)
    return numeral if numeral and is_numeral else token.form


def _get_overlined_numeral(form: str, surface: str) -> str | None:
    """Return the numeral that `surface` spells, if `form` is its expansion as a nomen sacrum."""
    if len(surface) > 8 or len(form) < 3 or surface.isalpha():
        return None
    letters = "".join(filter(str.isalpha, greek.to_nfd(surface))).translate(_VARIANT_TABLE)
    if len(letters) != 2 or letters.lower().replace("ς", "σ") == greek.get_bare_form(form):
        return None
    numeral = "".join(letter + greek.OVERLINE for letter in letters.lower())
    is_expansion = greek.normalize_form(numeral) == form
    return numeral if is_expansion and numerals.parse_numeral(numeral) else None


def _is_ticked_numeral(tokens: list[Token], index: int, is_leiden: bool) -> bool:
    """Return whether the letters of a numeral, with an apostrophe or a numeral sign, are one."""
    token = tokens[index]
    letters, tick = greek.get_bare_form(token.form[:-1]), _get_tick(token)
    is_apostrophe, is_keraia = token.form[-1] == greek.APOSTROPHE, tick == greek.KERAIA
    if is_keraia and is_leiden:
        return True
    first, second = neighbors.get_neighbor_forms(tokens, index, 1)
    # Verse elides a word even before punctuation.
    following = first if first[:1].isalpha() else second if first in (",", "·", ";") else ""
    precedes_vowel = greek.get_bare_form(following)[:1] in _VOWELS
    before, after = (neighbors.get_sentence_neighbors(tokens, index, step) for step in (-1, 1))
    is_counted = _has_counted_noun(before[:1])
    if letters not in _ELIDED_WORDS:
        if not is_apostrophe or is_counted:
            return True
        is_unaccented = not any(edits.has_accent(t.form) for t in before[:3] + after[:3])
        is_fragment = bool(before) and before[0].end == token.start and before[0].form[-1] == "]"
        if is_fragment or (is_unaccented and precedes_vowel and len(letters) > 1):
            return False
        if letters in _PRODELIDED_WORDS and _get_letters(before[:1])[-1:] in _VOWELS:
            return _follows_article(before)
        return letters not in _COMPLETE_WORDS or _follows_article(before)
    # The same tick on a nearby word that is certainly a numeral, or certainly elided.
    evidence = {_classify_form(t.form) for t in before + after if _get_tick(t) == tick}
    if not precedes_vowel:
        if not is_apostrophe or is_counted:
            return True
        before_letter = _get_letters(before[:1])[-1:]  # Prodelision follows a long vowel.
        is_followed = first[:1] in ("[", "ϝ", "h", greek.APOSTROPHE) or not _is_known_context(first)
        return not is_followed and (
            _has_counted_noun(after[:1])
            or "numeral" in evidence
            or (letters in "κμρσχ" and first == following != "" and before_letter not in "ηωα")
            or (_follows_article(before) and letters != "δ" and len(letters) == 1)
        )
    if is_apostrophe:
        is_age = is_counted and _get_letters(before[:1]).startswith("ετ")
        return is_age and (letters in "κμρσχ" or _has_counted_noun(after[:1]))
    if is_counted or (before and _is_number(before[0].form)):  # A fraction follows its integer.
        return True
    if len(letters) > 1:
        return is_keraia and "elided" not in evidence
    return _is_single_letter_numeral(
        letters, following, before, after, evidence, is_keraia or is_leiden
    )


def _is_single_letter_numeral(
    letter: str,
    following: str,
    before: list[Token],
    after: list[Token],
    evidence: set[str | None],
    is_keraia: bool,
) -> bool:
    """Decide a letter with a numeral sign that precedes a vowel, as an elided word would."""
    if not before:  # An elided letter is postpositive.
        return True
    following = greek.to_nfd(following)
    if letter in _ENCLITICS and (
        "\u0300" in greek.to_nfd(before[0].form) or (letter in "θχ" and "\u0313" in following[:3])
    ):
        return True  # No grave precedes an enclitic, and no aspirate a smooth breathing.
    if _follows_article(before) and (
        _has_counted_noun(after[:1]) or _get_letters(before[1:2]) in neighbors.PREPOSITIONS
    ):
        return True
    if "elided" in evidence or "numeral" in evidence:
        return "elided" not in evidence
    if letter == "δ" and len(before) == 1:
        return False
    return is_keraia or (letter in "γθ" and _follows_article(before))


def _is_number(form: str) -> bool:
    """Return whether `form` is a number without a numeral sign, as papyri write it."""
    return form.isnumeric() or (
        form not in _COMPLETE_WORDS
        and form not in neighbors.ARTICLES
        and numerals.parse_numeral(form + greek.KERAIA) is not None
    )


def _classify_form(form: str) -> str | None:
    """Return "numeral" or "elided" for a ticked form that can be only one of them."""
    if numerals.parse_numeral(form[:-1] + greek.KERAIA) is None:
        return "elided"
    return None if greek.get_bare_form(form[:-1]) in _ELIDED_WORDS else "numeral"


def _is_known_context(form: str) -> bool:
    """Return whether `form` shows that no vowel follows: a word, punctuation or the text's end."""
    return not form or form in (".", ",", "·", ":", ";") or greek.is_greek(form)


def _get_tick(token: Token) -> str:
    if token.form[-1] not in (greek.KERAIA, greek.APOSTROPHE):
        return ""
    return greek.to_nfc(token.surface.rstrip(greek.EDITORIAL_SIGNS)[-1:])


def _get_letters(tokens: list[Token]) -> str:
    return "".join(greek.get_bare_form(token.form) for token in tokens)


def _has_counted_noun(tokens: list[Token]) -> bool:
    return re.fullmatch(_COUNTED_NOUN, _get_letters(tokens)) is not None


def _follows_article(before: list[Token]) -> bool:
    """Return whether `before` starts with an article that has no accent from an enclitic."""
    return (
        _get_letters(before[:1]) in neighbors.ARTICLES
        and "\u0301" not in greek.to_nfd(before[0].form)
        and before[0].form != "τὼ"
    )
