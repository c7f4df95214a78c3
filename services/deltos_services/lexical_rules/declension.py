"""The nominatives that a name's singular form can have, by its ending and its accent."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from deltos_core.text import greek
from deltos_services.lemmatizer import accents

_ACUTE, _CIRCUMFLEX = "\u0301", "\u0342"
# Columns: the nominative, as spelled when its last syllable is accented; that syllable's length;
# genders; log prior; the bare genitive, dative, accusative and vocative. A nominative that starts
# with * is always accented on its last syllable, and one that starts with ! never is.
_PARADIGMS = """
    ός    short  mf  0.0   ου,οιο     ω     ον       ε
    όν    short  nf  -1.0  ου         ω     ον       -
    ής    long   m   -0.7  ου,εω,αο   η     ην       η,α
    *ῆς   long   m   -1.2  ου,εω      η     ην       η
    ᾶς    long   m   -0.7  ου,α,εω,αο α     αν       α
    ή     long   f   0.0   ησ         η     ην       η
    ά     long   f   0.0   ασ         α     αν       α
    !α    short  f   -0.5  ασ,ησ      α,η   αν       α
    !ης   long   m   -1.0  ουσ,εοσ    ει    η,ην,εα  εσ
    *κλῆς long   m   0.5   κλεουσ,κλεοσ,κληοσ  κλει  κλεα,κληα,κλην  κλεισ
    ῆς    long   m   -1.5  ητοσ       ητι   ητα,ην   -
    ᾶς    long   m   -1.5  ατοσ       ατι   αν       α
    !ας   long   m   -1.0  αντοσ      αντι  αντα     -
    *άς   short  f   -0.5  αδοσ       αδι   αδα      -
    ίς    short  fm  -0.5  ιδοσ       ιδι   ιδα,ιν   ι
    ίς    short  mf  -0.7  ιοσ,εωσ    ει,ι  ιν       ι
    ύς    short  mf  -1.5  υοσ        υι    υν       υ
    ών    long   mf  0.0   ωνοσ,ονοσ  ωνι,ονι  ωνα,ονα  -
    ῶν    long   m   -0.5  ωντοσ,οντοσ  ωντι,οντι  ωντα,οντα  -
    !ωρ   long   m   0.0   οροσ       ορι   ορα      ορ
    *εύς  long   m   -0.5  εωσ,εοσ,ηοσ  ει  εα,ηα    ευ
    *ώ    long   f   -1.0  ουσ        οι    ω        οι
    *οῦς  long   fm  -1.5  ουτοσ,ουντοσ  ουτι,ουντι  ουτα,ουντα,ουν  -
    άξ    short  m   -1.5  ακοσ,ακτοσ,αγοσ  ακι,ακτι,αγι  ακα,ακτα,αγα    -
    ίξ    short  mf  -1.5  ικοσ       ικι   ικα      -
    !οψ   short  m   -1.5  οποσ       οπι   οπα      -
"""
_LONG_ENDING = re.compile("[ηω]|ου|ει|^ασ$")
_LONG_VOWEL = re.compile("([ηω]|[αεου]ι|[αεηο]υ)$")
# Suffixes that carry the accent. Other names in -ος are mostly compounds, whose accent recedes.
_PENULT_SUFFIX = re.compile("(αῖ|ῷ|ῖν|(?<![ρφβ])ᾶτ|ίσκ|ύλ|ίλ)ο[ςν]$|εῖον$")
_RECESSIVE_FEMININE = re.compile("(ει|σσ|ιν|νν|λλ|ουσ|τρι|ειρ)α$")
_ACCENTED_CONSONANT = re.compile("οὔ[αεηιοω]")  # This ου is the Latin v, as in Οὐῆρος.
_UNLIKELY_ACCENT = -1.5
_VOWEL_GROUP = re.compile(f"[{greek.VOWELS}]+(?=[^{greek.VOWELS}]*$)")


class Nominative(NamedTuple):
    """A lemma that a form can inflect."""

    lemma: str
    genders: str
    """The possible genders, the most frequent first."""
    cases: str
    """The cases that the form then has."""
    log_prior: float


class _Paradigm(NamedTuple):
    nominative: str
    """The ending of the nominative, without its accent."""
    final_mark: str
    accent_rule: str
    is_short: bool
    genders: str
    log_prior: float


def _index_paradigms() -> dict[str, dict[_Paradigm, str]]:
    """Return the paradigms of each ending, with the cases that the ending has in them."""
    index: dict[str, dict[_Paradigm, str]] = {}
    for row in _PARADIGMS.strip().splitlines():
        nominative, length, genders, log_prior, *oblique = row.split()
        ending = greek.get_bare_form(nominative.lstrip("*!"))
        mark = _CIRCUMFLEX if _CIRCUMFLEX in greek.to_nfd(nominative) else _ACUTE
        paradigm = _Paradigm(
            ending, mark, nominative[0], length == "short", genders, float(log_prior)
        )
        for case, endings in zip("ngdav", [ending, *oblique], strict=True):
            for case_ending in endings.split(","):
                cases = index.setdefault(case_ending, {})
                cases[paradigm] = cases.get(paradigm, "") + case
    return index


_PARADIGMS_BY_ENDING = _index_paradigms()


@lru_cache(1 << 13)
def list_nominatives(form: str) -> tuple[Nominative, ...]:
    """Return the capitalized nominatives of the accented singular `form`."""
    folded, letters = greek.get_spellings(form)
    accent_index, _, mark = accents.find_accent(folded)
    has_subscript = greek.to_nfd(folded).endswith("\u0345")
    nominatives = []
    for stem_length in range(max(len(letters) - 6, 2), len(letters) if mark else 0):
        ending = letters[stem_length:]
        if ending not in _PARADIGMS_BY_ENDING:
            continue
        stem = accents.get_stem(folded, stem_length)
        syllable_count = accents.count_syllables(stem)
        if not syllable_count or accents.count_syllables(stem + ending) != (
            syllable_count + accents.count_syllables(ending)
        ):
            continue  # The ending would split a diphthong.
        for paradigm, all_cases in _PARADIGMS_BY_ENDING[ending].items():
            cases = "".join(case for case in all_cases if case == "d" or not has_subscript)
            for index, new_mark in _iter_accents(paradigm, stem, ending, cases, accent_index, mark):
                lemma = accents.add_diacritics(
                    stem + paradigm.nominative, index, new_mark, rough=accents.is_rough(folded)
                )
                log_prior = paradigm.log_prior + _score_accent(
                    paradigm, lemma, syllable_count - index
                )
                nominatives.append(
                    Nominative(capitalize_word(lemma), paradigm.genders, cases, log_prior)
                )
    return tuple(nominative for nominative in nominatives if nominative.cases)


def capitalize_word(word: str) -> str:
    return greek.to_nfc(greek.to_nfd(word).capitalize())


def _iter_accents(
    paradigm: _Paradigm, stem: str, ending: str, cases: str, index: int, mark: str
) -> Iterator[tuple[int, str]]:
    """Yield the nominative's possible accented syllables and marks, from the form's."""
    ultima = accents.count_syllables(stem)
    is_monosyllabic = accents.count_syllables(ending) == 1
    if index >= ultima:
        # An accented ultima has a circumflex in the genitive and dative, else the nominative's mark.
        marks = {_CIRCUMFLEX if case in "gd" else paradigm.final_mark for case in cases}
        is_possible = not is_monosyllabic or mark in marks or cases == "v"
        if is_possible and index == ultima and paradigm.accent_rule != "!":
            yield index, paradigm.final_mark
        return
    if paradigm.accent_rule == "*":
        return
    if not paradigm.is_short:
        if (index == ultima - 1 and mark == _ACUTE) or (
            cases == "v" and ending in ("α", "εσ", "ορ")
        ):
            yield ultima - 1, _ACUTE
        return
    if is_monosyllabic and not _LONG_ENDING.search(ending) and cases != "d":
        if index >= ultima - 2 and (index < ultima - 1 or mark in _list_penult_marks(stem)):
            yield index, mark
        return
    if index == ultima - 1:  # A long or an added syllable may have drawn the accent forward.
        yield from ((index, penult_mark) for penult_mark in _list_penult_marks(stem))
        if index:
            yield index - 1, _ACUTE


def _list_penult_marks(stem: str) -> str:
    """Return the marks that the last vowel of `stem` can have before a short syllable."""
    vowels = "".join(_VOWEL_GROUP.findall(greek.strip_marks(stem.replace("\u0308", "|"))))
    if _LONG_VOWEL.search(vowels) and "\u0308" not in stem[-3:]:
        return _CIRCUMFLEX
    return _ACUTE if vowels.endswith(("ε", "ο")) else _ACUTE + _CIRCUMFLEX


def _score_accent(paradigm: _Paradigm, lemma: str, distance: int) -> float:
    """Return the log prior of an accent that is `distance` syllables before the last."""
    if _ACCENTED_CONSONANT.match(lemma):
        return 2 * _UNLIKELY_ACCENT
    if paradigm.nominative == "α":
        is_expected = paradigm.is_short == bool(
            _RECESSIVE_FEMININE.search(greek.get_bare_form(lemma))
        )
        return 0.5 * paradigm.is_short if is_expected else _UNLIKELY_ACCENT
    if (
        paradigm.nominative not in ("οσ", "ον", "ισ")
        or distance != 1
        or accents.count_syllables(greek.to_nfd(lemma)) < 3
    ):
        return 0.0
    return -_UNLIKELY_ACCENT if _PENULT_SUFFIX.search(lemma) else _UNLIKELY_ACCENT
