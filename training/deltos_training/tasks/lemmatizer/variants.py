"""Detection of lemmas that are spellings of one word, from the forms that they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from deltos_core.text import greek
from deltos_services.lemmatizer import accent_conflicts, accents
from deltos_training.data import lemma_convention

FormWeights = Mapping[str, Counter[str]]
"""For each lemma, the weighted count of each of its folded forms."""

_MIN_SHARED_FRACTION = 0.3
_MIN_PLURAL_FRACTION = 0.15
_MIN_UNAMBIGUOUS_LENGTH = 7
_MAX_RARE_ADVERB_WEIGHT = 10
_LSJ_WEIGHT = 3
_DIAERESIS_WEIGHT = 4
_SPLIT_DIPHTHONG = re.compile("[αάεέοό][ϊϋΐΰ]")
_IONIC_WEIGHT = 0.01
_IONIC_ENDING = re.compile("(?:[ίέύ]ης?|[τδθ]ρη|ερή)$|^ξ[υύ][νμγλσ]")
_SHORT_DIPHTHONG_WORD = re.compile("[^αεηιουω]{1,2}[αεο][ιυ].{,3}")
# Diacritics in which editions differ, in NFD.
_OPTIONAL_MARKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("\u0308", ""),  # ἀΐσσω
        ("([ηω]\\W*)\u0345(?=.)", "\\1"),  # θνῄσκω. A final iota subscript is a case ending.
        ("^ε\u0313υ", "ευ\u0313"),  # ἐϋπλόκαμος
        ("(?<=...υ)\u0342(?=ς$)|\u0342(?=.+[ιυ]γ?ξ$)", "\u0301"),  # ἰχθῦς, κῆρυξ
        ("(?<=[αιυ])(\\W?)\u0342(?=[γσθ]*μα$|[ξψ]ις$)", "\\1\u0301"),  # κρῖμα, μῖξις
        ("^([Α-Ω][ιυ]?)\u0314(?=.{6})", "\\1\u0313"),  # Ἁβραάμ
    )
]
_DIALECT_CHANGES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        *(("ττ", "σσ"), ("ρρ", "ρσ"), ("^ξυ(?=[νμγλσ])", "συ"), ("γιγν", "γιν"), ("μειγν", "μιγν")),
        *(
            ("κλεησ$", "κλησ"),
            ("(?<=..)η$|(?<=[ειυ])η(?=σ$)", "α"),
            ("(?<=θε|σι)ν$", ""),
            ("[εο]οσ$", "ουσ"),
        ),
        *(("(?<=..)ομαι$", "ω"), ("(?<=..)(?:[αε]μαι|ημι)$", "ημι"), ("υμαι$", "υμι")),
    )
]
_PLURAL_ENDINGS = {"οι": ("οσ",), "αι": ("ασ", "ησ"), "εισ": ("ευσ",), "εσ": ("",)}
_LEXICALIZED_ADVERBS = {"ὅμως", "οὕτως", "ὄντως", "ἕως", "τέως"} | lemma_convention.SEPARATE_LEMMAS


def derive_variants(forms: FormWeights, headwords: set[str], lsj: set[str]) -> dict[str, str]:
    """Map each variant lemma to the preferred lemma of its word.

    Args:
        forms: The forms of the training data's lemmas.
        headwords: The dictionaries' lemmas.
        lsj: Those of `headwords` that are in LSJ, which are preferred at similar frequencies.
    """
    weights = {lemma: counts.total() for lemma, counts in forms.items()}
    lemmas = sorted(
        (w for w in headwords | forms.keys() if lemma_convention.find_listed_variant(w) == w),
        key=lambda w: (-_compute_preference(w, weights.get(w, 0), w in lsj), w),
    )
    variants = {w: lemma_convention.find_listed_variant(w) for w in headwords | forms.keys()}
    preferred_by_spelling: dict[str, str] = {}
    preferred_by_key: dict[tuple[str, int, bool, bool], list[str]] = defaultdict(list)
    for lemma in lemmas:
        match: str | None = preferred_by_spelling.setdefault(_get_spelling_key(lemma), lemma)
        # δαίς and δαΐς are two words.
        is_minimal_pair = {lemma, match} <= lsj and _SHORT_DIPHTHONG_WORD.fullmatch(
            greek.get_bare_form(lemma)
        )
        variants[lemma] = variants[match] if match and not is_minimal_pair else lemma
        if variants[lemma] == lemma:
            others = preferred_by_key[_get_dialect_key(lemma)]
            match = next((w for w in others if _is_dialect_variant(lemma, w, forms)), None)
            variants[lemma] = match or lemma
            others += [] if match else [lemma]
    attested = [lemma for lemma in lemmas if lemma in forms and variants[lemma] == lemma]
    variants |= _find_rare_adverbs([w for w in lemmas if variants[w] == w], weights)
    variants |= _find_plural_names(attested, forms) | _find_adverbs(attested, forms)
    for lemma, preferred in variants.items():
        while (following := variants.get(preferred, preferred)) != preferred:
            variants[lemma] = preferred = following
    return {lemma: preferred for lemma, preferred in variants.items() if lemma != preferred}


def _compute_preference(lemma: str, weight: int, is_in_lsj: bool) -> float:
    """Score a spelling by its frequency, in favour of LSJ, a needed diaeresis and Attic."""
    return (
        (weight + 0.1)
        * (_LSJ_WEIGHT if is_in_lsj else 1)
        * (_DIAERESIS_WEIGHT if _SPLIT_DIPHTHONG.search(lemma) else 1)
        * (_IONIC_WEIGHT if _IONIC_ENDING.search(lemma) else 1)
    )


def _get_spelling_key(lemma: str) -> str:
    spelling = greek.to_nfd(lemma)
    for pattern, replacement in _OPTIONAL_MARKS:
        spelling = pattern.sub(replacement, spelling)
    return spelling


def _get_dialect_key(lemma: str) -> tuple[str, int, bool, bool]:
    letters = greek.get_bare_form(lemma)
    for pattern, replacement in _DIALECT_CHANGES:
        letters = pattern.sub(replacement, letters)
    is_contract = letters.endswith("ουσ")  # χάλκεος and χαλκοῦς differ in accent.
    accent_index = -1 if is_contract else accents.find_accent(lemma.lower())[0]
    return letters, accent_index, accents.is_rough(lemma), lemma[0].isupper()


def _is_dialect_variant(lemma: str, preferred: str, forms: FormWeights) -> bool:
    """Return whether two lemmas with the same dialect key are one word."""
    letters, preferred_letters = greek.get_bare_form(lemma), greek.get_bare_form(preferred)
    if letters == preferred_letters and _has_circumflex(lemma) != _has_circumflex(preferred):
        return lemma not in forms  # Μᾶρκος is Μάρκος, but Χῖος is not Χίος.
    if {letters[-3:], preferred_letters[-3:]} == {"εοσ", "οοσ"}:
        return False
    if letters != preferred_letters and letters.replace("ττ", "σσ") == preferred_letters.replace(
        "ττ", "σσ"
    ):
        return True
    # Long words do not coincide by chance, unless they differ only in their last vowel.
    is_long = min(len(letters), len(preferred_letters)) >= _MIN_UNAMBIGUOUS_LENGTH
    if is_long and (letters[:-1] != preferred_letters[:-1] or letters[-2] == "ι"):
        return True
    return (
        lemma in forms
        and preferred in forms
        and _compute_shared_fraction(forms[lemma], forms[preferred]) >= _MIN_SHARED_FRACTION
    )


def _has_circumflex(word: str) -> bool:
    return "\u0342" in greek.to_nfd(word)


def _compute_shared_fraction(forms: Counter[str], other_forms: Counter[str]) -> float:
    return sum(count for form, count in forms.items() if form in other_forms) / forms.total()


def _find_plural_names(lemmas: Iterable[str], forms: FormWeights) -> dict[str, str]:
    """Map the plural of a people to its singular. Φίλιπποι stays, as Φίλιππος is seldom plural."""
    names = {greek.get_bare_form(w): w for w in reversed(list(lemmas)) if w[0].isupper()}
    return {
        plural: singular
        for letters, plural in names.items()
        for ending, singular_endings in _PLURAL_ENDINGS.items()
        if letters.endswith(ending)
        for singular_ending in singular_endings
        if (singular := names.get(letters.removesuffix(ending) + singular_ending))
        and plural.lower() in forms[singular]
        and _compute_shared_fraction(forms[singular], forms[plural]) >= _MIN_PLURAL_FRACTION
    }


def _find_adverbs(lemmas: list[str], forms: FormWeights) -> dict[str, str]:
    """Map an adverb in -ως to the adjective that the training data also gives its form."""
    adverbs = {
        lemma
        for lemma in lemmas
        if lemma.endswith(("ως", "ῶς"))
        and len(lemma) > 4
        and lemma not in _LEXICALIZED_ADVERBS
        and forms[lemma][lemma] * 2 > forms[lemma].total()
    }
    return {
        adverb: lemma
        for lemma in reversed(lemmas)
        if greek.get_bare_form(lemma).endswith(("οσ", "ησ", "υσ", "ων"))
        for adverb in adverbs.intersection(forms[lemma])
        if greek.get_bare_form(lemma).startswith(greek.get_bare_form(adverb)[:-3])
        and forms[adverb][adverb] / 10 <= forms[lemma][adverb] < 0.8 * forms[lemma].total()
        and not accent_conflicts.has_conflict(adverb, lemma)
    }


def _find_rare_adverbs(lemmas: list[str], weights: Mapping[str, int]) -> dict[str, str]:
    """Map a rare adverb in -ως to the most frequent adjective that has its stem and accent."""
    adjectives = {
        greek.get_bare_form(lemma)[:-2]: lemma
        for lemma in reversed(lemmas)
        if lemma.endswith(("ος", "ός", "ής")) and lemma.islower()
    }
    return {
        adverb: adjective
        for adverb in lemmas
        if adverb.endswith(("ως", "ῶς"))
        and adverb.islower()
        and not adverb.endswith(("ερως", "ελως"))  # Compounds of ἔρως, κέρας and γέλως.
        and len(adverb) >= _MIN_UNAMBIGUOUS_LENGTH
        and weights.get(adverb, 0) <= _MAX_RARE_ADVERB_WEIGHT
        and (adjective := adjectives.get(greek.get_bare_form(adverb)[:-2]))
        and not accent_conflicts.has_conflict(adverb, adjective)
    }
