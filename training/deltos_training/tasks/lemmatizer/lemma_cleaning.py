"""Application of the lemma convention to the training data, and correction of its lemma errors."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from deltos_core.text import greek
from deltos_services.lemmatizer import accent_conflicts, accents
from deltos_training.data import lexicon
from deltos_training.data.corpus import Corpus
from deltos_training.data.lemma_convention import LemmaConvention
from deltos_training.tasks.lemmatizer import variants

_MIN_RIVAL_WEIGHT = 10  # For a lemma that is in no dictionary.
_RIVAL_RATIO, _MIN_ACCENT_EVIDENCE = 3, 10
_COMMON_RATIO = 10
_NOMINAL_ENDINGS = ("ος", "ός", "ία", "εια")
_RARE_SPELLING_FRACTION, _RARE_LEMMA_FRACTION = 0.05, 0.1
_SPURIOUS_RATIO, _SPURIOUS_FRACTION = 5, 0.9


@dataclass(slots=True)
class _Analysis:
    """The tokens that have one form, lemma, part of speech and kind of source."""

    form: str
    folded: str
    letters: str
    lemma: str
    part_of_speech: str
    is_gold: bool
    weight: int


def clean_lemmas(
    corpus: Corpus, lsj: set[str], morpheus_lemmas: set[str]
) -> tuple[Corpus, dict[str, str]]:
    """Give each word of `corpus` one lemma, which its accent allows.

    Args:
        corpus: The training data.
        lsj: LSJ's headwords.
        morpheus_lemmas: The lemmas of Morpheus' stems.

    Returns:
        The corrected corpus, and the lemma of each variant that it no longer uses.
    """
    parts_of_speech = np.array([ord(tag[:1] or "-") for tag in corpus.tags])[corpus.tag]
    keys, inverse, counts = np.unique(
        corpus.form.astype(np.int64) << 32
        | corpus.lemma.astype(np.int64) << 8
        | parts_of_speech << 1
        | corpus.is_gold,
        return_inverse=True,
        return_counts=True,
    )
    all_analyses = [
        _Analysis(
            corpus.forms[key >> 32],
            *greek.get_spellings(corpus.forms[key >> 32]),
            corpus.lemmas[key >> 8 & 0xFFFFFF],
            chr(key >> 1 & 0x7F),
            bool(key & 1),
            count * (lexicon.GOLD_WEIGHT if key & 1 else 1),
        )
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True)
    ]
    analyses = [a for a in all_analyses if greek.is_greek(a.lemma) and a.letters]
    _apply_convention(analyses, LemmaConvention({}))
    derived_variants = variants.derive_variants(_count_forms(analyses), lsj | morpheus_lemmas, lsj)
    _apply_convention(analyses, LemmaConvention(derived_variants))
    # LSJ's list also has inflected forms, such as πέρι. A lemma of the first two declensions is safe.
    nominals = {w for w in lsj if len(w) > 4 and w.islower() and w.endswith(_NOMINAL_ENDINGS)}
    rivals = _find_rivals(analyses, lsj, (morpheus_lemmas | nominals) - derived_variants.keys())
    _correct_accent_conflicts(analyses, rivals)
    _lower_common_nouns(analyses, lsj | morpheus_lemmas)
    _correct_spelling_outliers(analyses)
    _replace_spurious_lemmas(analyses)
    lemma_ids = {"": 0}
    column = np.array([lemma_ids.setdefault(a.lemma, len(lemma_ids)) for a in all_analyses])
    weight = np.where(corpus.is_gold, lexicon.GOLD_WEIGHT, 1)
    lemmas, lemma = lexicon.reindex_by_frequency(list(lemma_ids), column[inverse], weight, 1)
    return replace(corpus, lemmas=lemmas, lemma=lemma), derived_variants


def _apply_convention(analyses: list[_Analysis], convention: LemmaConvention) -> None:
    for analysis in analyses:
        analysis.lemma = convention.map_lemma(analysis.lemma, analysis.form)


def _count_forms(analyses: list[_Analysis]) -> dict[str, Counter[str]]:
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for analysis in analyses:
        forms[analysis.lemma][analysis.folded] += analysis.weight
    return dict(forms)


def _count_lemmas(analyses: list[_Analysis]) -> Counter[str]:
    weights: Counter[str] = Counter()
    for analysis in analyses:
        weights[analysis.lemma] += analysis.weight
    return weights


def _find_rivals(
    analyses: list[_Analysis], lsj: set[str], others: set[str]
) -> dict[str, list[str]]:
    """Return, for each lemma that has any, the lemmas that differ from it only in diacritics.

    A rival is frequent, or attested and in `lsj`, or in `others`.
    """
    weights = _count_lemmas(analyses)
    by_letters = defaultdict(list)
    for lemma in sorted(others | weights.keys(), key=lambda w: (-weights[w], w)):
        is_headword = lemma in others or lemma in lsj
        if is_headword or (
            weights[lemma] >= _MIN_RIVAL_WEIGHT and greek.strip_marks(lemma) != lemma
        ):
            by_letters[greek.get_bare_form(lemma)].append(lemma)
    return {
        lemma: sorted(rivals, key=lambda rival: rival[0].isupper() != lemma[0].isupper())
        for lemma in weights
        if (
            rivals := [
                rival
                for rival in by_letters[greek.get_bare_form(lemma)]
                if greek.fold_form(rival) != greek.fold_form(lemma)
                and rival[0].isupper() >= lemma[0].isupper()
                and not accents.parse_spelling(rival).has_subscript
            ]
        )
    }


def _correct_accent_conflicts(analyses: list[_Analysis], rivals: dict[str, list[str]]) -> None:
    """Choose by accent between a lemma and its `rivals`.

    Ἀθηναίοις fits both Ἀθηναῖος and Ἀθήναιος, and the annotators chose either. Such a form goes to
    the lemma that the other forms prove to be much the more frequent.
    """
    proven_weights: Counter[str] = Counter()
    proven_forms = defaultdict(set)
    undecided = []
    for analysis in analyses:
        if analysis.lemma in rivals:
            lemmas = [analysis.lemma, *rivals[analysis.lemma]]
            allowed = accent_conflicts.select_by_accent(analysis.form, lemmas)
            analysis.lemma = allowed[0]
            allowed = [w for w in allowed if w[0].isupper() == allowed[0][0].isupper()]
            if len(allowed) == 1 or lemmas[1] not in allowed:
                proven_weights[analysis.lemma] += analysis.weight
                proven_forms[analysis.lemma, analysis.part_of_speech].add(analysis.letters)
            elif _is_regular_nominal(analysis):
                undecided.append((analysis, allowed))
    for analysis, allowed in undecided:
        rival = max(allowed, key=proven_weights.__getitem__)
        min_weight = max(_RIVAL_RATIO * proven_weights[analysis.lemma], _MIN_ACCENT_EVIDENCE)
        is_inflected = len(proven_forms[rival, analysis.part_of_speech]) > 1
        if proven_weights[rival] >= min_weight and is_inflected:
            analysis.lemma = rival


def _is_regular_nominal(analysis: _Analysis) -> bool:
    """Return whether `analysis` is of a noun or adjective that keeps its lemma's stem and accent."""
    letters = greek.get_bare_form(analysis.lemma)
    return (
        analysis.part_of_speech in "na"
        and len(letters) > 3
        and analysis.letters.startswith(letters[:-2])
        # -ῶν is regular for every word of the first declension, and otherwise depends on the word.
        and (not analysis.folded.endswith("ῶν") or letters.endswith(("α", "η")))
    )


def _lower_common_nouns(analyses: list[_Analysis], headwords: set[str]) -> None:
    """Give a frequent word its lower-case lemma where an edition capitalizes it: Πνεῦμα, Κύριος."""
    weights = _count_lemmas(analyses)
    for analysis in analyses:
        lemma = analysis.lemma
        if lemma not in headwords and weights[lemma.lower()] > _COMMON_RATIO * weights[lemma]:
            analysis.lemma = lemma.lower()


def _correct_spelling_outliers(analyses: list[_Analysis]) -> None:
    """Correct a lemma that is rare for a spelling, and has its letters with other diacritics.

    ἡ is not ὅς, and ἐν is not εἷς. ἥ may be ὁ, which is frequent for that spelling.
    """
    by_letters = defaultdict(list)
    for analysis in analyses:
        by_letters[analysis.letters].append(analysis)
    for letters, group in by_letters.items():
        if len(lemma_weights := _count_lemmas(group)) == 1:
            continue
        by_spelling = defaultdict(list)
        for analysis in group:
            by_spelling[analysis.folded].append(analysis)
        for folded, same_spelling in by_spelling.items():
            if folded.replace("ς", "σ") == letters:
                continue
            weights = _count_lemmas(same_spelling)
            # An enclitic or a proclitic may have an acute: τοί is also σύ.
            unaccented = greek.to_nfc(greek.to_nfd(folded).replace("\u0301", ""))
            clitic_weights = _count_lemmas(by_spelling.get(unaccented, []) * (unaccented != folded))
            for analysis in same_spelling:
                weight = weights[analysis.lemma]
                if (
                    weight < _RARE_SPELLING_FRACTION * lemma_weights[analysis.lemma]
                    and weight < _RARE_LEMMA_FRACTION * weights.total()
                    and clitic_weights[analysis.lemma] * 2 < lemma_weights[analysis.lemma]
                ):
                    analysis.lemma = weights.most_common(1)[0][0]


def _replace_spurious_lemmas(analyses: list[_Analysis]) -> None:
    """Replace a lemma that occurs only on the forms of far more frequent lemmas.

    The annotators chose from an analyser's list, which offers ὅλοξ for ὅλην and ποιόω for ποιῶν.
    """
    weights, rivals = _count_lemmas(analyses), {}
    for analysis in sorted((a for a in analyses if not a.is_gold), key=lambda a: a.weight):
        rivals[analysis.folded, analysis.part_of_speech] = analysis.lemma
    by_lemma = defaultdict(list)
    for analysis in analyses:
        by_lemma[analysis.lemma].append(analysis)
    for lemma, group in by_lemma.items():
        replacements = [
            (analysis, rival)
            for analysis in group
            if (rival := rivals.get((analysis.folded, analysis.part_of_speech)))
            and weights[rival] > _SPURIOUS_RATIO * weights[lemma]
            and greek.get_bare_form(rival) != greek.get_bare_form(lemma)
            and rival[0].isupper() >= lemma[0].isupper()
        ]
        is_own_form = any(a.folded == lemma.lower() for a in group)
        replaced_weight = sum(analysis.weight for analysis, _ in replacements)
        if not is_own_form and replaced_weight >= _SPURIOUS_FRACTION * weights[lemma]:
            for analysis, rival in replacements:
                analysis.lemma = rival
