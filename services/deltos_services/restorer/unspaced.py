"""The candidates for a gap in unspaced text, where fills that differ in word breaks are one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from deltos_core.documentary import Candidate
from deltos_core.text import greek
from deltos_services.documentary import alphabet, transcript
from deltos_services.orthography import diacritics, segmentation

_BRACKETED = re.compile(r"(?<=\[).*(?=\])")
_NON_LETTER = re.compile(f"[^{alphabet.LETTERS}]")
_CONTEXT_LENGTH = 30
_SAMPLE_LENGTH = 2000


def insert_word_breaks(fill: str, text: transcript.Transcript, position: int) -> str:
    """Divide a caller's `fill` of the gap at `position` into words, unless it has word breaks."""
    if " " in fill:
        return fill
    before, after = (
        transcript.keep_written_iotas(symbols).replace(" ", "")
        for symbols in (
            text.symbols[max(position - _CONTEXT_LENGTH, 0) : position],
            text.symbols[position + 1 : position + _CONTEXT_LENGTH],
        )
    )
    before, after = _NON_LETTER.split(before)[-1], _NON_LETTER.split(after)[0]
    ends = {end - len(before) for end in segmentation.find_word_ends(before + fill + after)}
    return fill[0] + "".join(" " * (i in ends) + letter for i, letter in enumerate(fill[1:], 1))


def merge_probabilities(
    probabilities: Mapping[str, float], searched_fills: Collection[str]
) -> dict[str, float]:
    """Give each fill the total probability of its letters, and sort the fills by that.

    Only `searched_fills` are summed, so that a caller's reading changes no other probability.
    """
    totals: dict[str, float] = defaultdict(float)
    for fill, probability in probabilities.items():
        if fill in searched_fills:
            totals[_remove_spaces(fill)] += probability
    merged = {fill: totals.get(_remove_spaces(fill), p) for fill, p in probabilities.items()}
    return dict(sorted(merged.items(), key=lambda item: -item[1]))


def drop_duplicates(fills: Iterable[str]) -> list[str]:
    """Return the first of `fills` with each sequence of letters."""
    first_fills: dict[str, str] = {}
    for fill in fills:
        first_fills.setdefault(_remove_spaces(fill), fill)
    return list(first_fills.values())


def match_spelling(candidates: Iterable[Candidate], source: str) -> None:
    """Spell `candidates` as the unspaced `source` is spelled. Only `words` keeps word breaks."""
    sample = greek.to_nfd(
        "".join(re.findall(f"[{greek.LETTERS}{greek.MARKS}]", source[:_SAMPLE_LENGTH]))
    )

    is_accented = diacritics.ACCENT.search(sample) is not None
    is_lower, is_upper = sample.islower(), greek.strip_marks(sample).isupper()
    final_sigma = "σ" if "σ" in sample and "ς" not in sample and not is_accented else "ς"
    sigmas = str.maketrans("σςΣ", "ϲϲϹ" if "ϲ" in sample.lower() else f"σ{final_sigma}Σ")

    def respell_letters(letters: str) -> str:
        if not is_accented:
            letters = greek.strip_marks(letters.lower() if is_lower else letters)
        letters = letters.translate(sigmas)
        return letters.upper() if is_upper else letters

    for candidate in candidates:
        candidate.text = _remove_spaces(candidate.text)
        candidate.accented = _remove_spaces(respell_letters(candidate.accented))
        candidate.words = _BRACKETED.sub(lambda fill: respell_letters(fill[0]), candidate.words)


def _remove_spaces(text: str) -> str:
    return text.replace(" ", "")
