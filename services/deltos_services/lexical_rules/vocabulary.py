"""Lookup of single forms in the bundled lemmatizer's tables."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deltos_core.text import greek
from deltos_services.inference.lexicon import get_lookup_key
from deltos_services.lemmatizer import accents, endings, morphology
from deltos_services.lemmatizer.tables import load_bundled_tables

_GOLD_WEIGHT = 3  # The weight of a manual analysis, relative to an automatic one.
_MAX_DERIVED_LETTERS = 40
# Automatic annotation invents lemmas for names, so a rarer one is not trusted.
_MIN_ESTABLISHED_WEIGHT = 3 * _GOLD_WEIGHT
get_tables = cache(load_bundled_tables)


class Analysis(NamedTuple):
    lemma: str
    tag: str
    weight: int


class Derivation(NamedTuple):
    """A headword that an ending rule derives from a form."""

    lemma: str
    probability: float


def warm_up() -> None:
    """Load the tables now, so that no request waits for them."""
    _get_lemma_weights()


@lru_cache(1 << 14)
def get_analyses(form: str) -> tuple[Analysis, ...]:
    """Return the lexicon's analyses of `form`, by descending weight.

    Case is ignored. Diacritics must match, unless `form` has none.
    """
    lexicon, headwords = get_tables()[:2]
    letters, marks, has_no_marks = get_lookup_key(form)
    analyses = [
        Analysis(
            lemma,
            lexicon.tags.item(lexicon.tag.item(index)),
            _GOLD_WEIGHT * lexicon.gold.item(index) + lexicon.silver.item(index),
        )
        for index in lexicon.get_entry_indices(letters)
        if (has_no_marks or marks == lexicon.marks.item(index))
        and (lemma := headwords[lexicon.lemma.item(index)])
    ]
    return tuple(sorted(analyses, key=lambda analysis: -analysis.weight))


def measure_known_prefix(form: str) -> int:
    """Return the length of the longest prefix of `form` that begins a form of the lexicon."""
    letters, iter_forms = greek.get_bare_form(form), get_tables().lexicon.forms.iterkeys
    length = 0
    while length < len(letters) and next(iter_forms(letters[: length + 1]), None):
        length += 1
    return length


def is_unmarked(form: str) -> bool:
    """Return whether `form` has no diacritics."""
    return get_lookup_key(form)[2]


def find_headwords(letters: str) -> dict[str, float]:
    """Return the attested lemmas whose bare form is `letters`, each with its weight."""
    headwords = get_tables().headwords
    return {
        headwords[lemma_id]: weight
        for lemma_id in headwords.find_by_letters(letters)
        if (weight := _get_lemma_weights().item(lemma_id))
    }


@lru_cache(1 << 14)
def get_lemma_weight(lemma: str) -> float:
    """Return the weight of `lemma`, which is 0 unless it is attested."""
    return find_headwords(greek.get_bare_form(lemma)).get(lemma, 0)


def is_established(lemma: str) -> bool:
    """Return whether `lemma` is in LSJ, or frequent in the training data."""
    return get_lemma_weight(lemma) >= _MIN_ESTABLISHED_WEIGHT


@lru_cache(1 << 12)
def derive_headwords(form: str) -> tuple[Derivation, ...]:
    """Return the established lemmas that `form` may inflect, by descending probability."""
    letters = greek.get_bare_form(form)
    if len(letters) > _MAX_DERIVED_LETTERS:
        return ()
    changes = get_tables().endings.find_rules(letters, endings.ANY_TAG).changes
    probabilities: dict[str, float] = {}
    for stem in (letters, *morphology.strip_augment(letters)):
        for (strip, add), probability in changes.items():
            if strip >= len(stem) - 1:
                continue
            for lemma, weight in find_headwords(stem[: len(stem) - strip] + add).items():
                if weight >= _MIN_ESTABLISHED_WEIGHT and (stem is letters or is_verb(lemma)):
                    same_breathing = accents.is_rough(lemma) == accents.is_rough(form)
                    score = probability * (1 if same_breathing else 0.1)
                    probabilities[lemma] = max(score, probabilities.get(lemma, 0))
    return tuple(sorted(map(Derivation._make, probabilities.items()), key=lambda d: -d.probability))


def is_verb(lemma: str) -> bool:
    return lemma.islower() and lemma.endswith(("ω", "μι", "μαι"))


@cache
def _get_lemma_weights() -> NDArray[np.float64]:
    """Return each lemma id's weight in the lexicon. A headword of LSJ counts as established."""
    lexicon, headwords = get_tables()[:2]
    gold_counts, silver_counts = lexicon.lemma_counts
    weights = np.where(headwords.in_lsj, float(_MIN_ESTABLISHED_WEIGHT), 0.0)
    weights[: len(gold_counts)] += _GOLD_WEIGHT * gold_counts + silver_counts
    return weights
