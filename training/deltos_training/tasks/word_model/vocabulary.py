"""The word model's spellings: words, their adscript variants, and affixes."""

from collections import Counter, defaultdict

from deltos_core.text import greek
from deltos_services.documentary import alphabet
from deltos_services.orthography import diacritics
from deltos_training.data.written_words import get_letters

_MAX_AFFIX_LETTERS = 6
_MIN_AFFIX_PROBABILITY = 1e-5
_MIN_FLAG_SHARE = 0.02
_ADSCRIPT_SHARE = 0.3


def find_adscript_spellings(form_counts: Counter[str], word_counts: Counter[str]) -> dict[str, str]:
    """Map each spelling with an iota adscript to its word, unless it is more often another word."""
    counts = Counter[tuple[str, str]]()
    for form, count in form_counts.items():
        if diacritics.SUBSCRIPT in (folded := greek.to_nfd(greek.fold_form(form))):
            letters = map(alphabet.normalize_letter, folded.replace(diacritics.SUBSCRIPT, "ι"))
            counts["".join(filter(None, letters)), get_letters(form)] += count
    return {
        spelling: word
        for (spelling, word), count in counts.items()
        if count * _ADSCRIPT_SHARE > word_counts[spelling]
    }


def estimate_affixes(word_counts: Counter[str]) -> dict[str, float]:
    """Return the probability of each frequent prefix and suffix, for the letters beside a gap."""
    counts = Counter[str]()
    for word, count in word_counts.items():
        for length in range(1, min(len(word), _MAX_AFFIX_LETTERS + 1)):
            counts[word[:length] + alphabet.LOST] += count
            counts[alphabet.LOST + word[-length:]] += count
    total = word_counts.total()
    return {affix: n / total for affix, n in counts.items() if n > _MIN_AFFIX_PROBABILITY * total}


def collect_flags(form_counts: Counter[str]) -> dict[str, int]:
    """Return the flags of each word's usual spellings. ELIDED_FLAG needs a majority of them."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for form, count in form_counts.items():
        counts[get_letters(form)][diacritics.compute_flags(form)] += count
    word_flags = dict.fromkeys(counts, 0)
    for word, flag_counts in counts.items():
        total = flag_counts.total()
        for flags, count in flag_counts.items():
            if count >= _MIN_FLAG_SHARE * total:
                word_flags[word] |= flags & ~diacritics.ELIDED_FLAG
        if 2 * sum(n for flags, n in flag_counts.items() if flags & diacritics.ELIDED_FLAG) > total:
            word_flags[word] |= diacritics.ELIDED_FLAG
    return word_flags
