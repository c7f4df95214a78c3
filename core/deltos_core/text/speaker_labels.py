"""Detection of speaker labels in plain text, such as ΣΩ. or Κρέων: before a speech.

A false label would attribute the rest of a text to its speaker. Headings, section numbers and the
points of a figure look alike, so most labels need the evidence of the others around them.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from deltos_core.text import greek
from deltos_core.text.tokenization import abbreviations, edits, numerals

_CAPITALS = "Ά-ΫϹἈ-ἏἘ-ἝἨ-ἯἸ-ἿὈ-ὍὙ-ὟὨ-Ὧᾈ-ᾏᾘ-ᾟᾨ-ᾯ"
_WORD = f"[{_CAPITALS}][{greek.LETTERS}{greek.MARKS}]{{0,40}}+"
# A second word, as in ΑΓΓΕΛΟΣ Β or ΝΕ. ΣΩ., and the brackets of the TLG's {ΣΩ.} are optional.
_LABEL = (
    "[\r\n\ufeff.;·\u037e\u0387!?—]"  # The regex engine skips quickly to a leading character class.
    r"(?:(?<=[\r\n\ufeff])[^\S\r\n]{0,40}+(?:\d{1,4}+[a-e]?[^\S\r\n]{1,8}+)?"
    r"|(?P<inline>[\"”’»]?[ \t]{1,8}+))"
    f"(?P<label>[{{<⟨\\[]?(?P<name>{_WORD}(?:(?<![α-ω])(?:(?<=ΝΕ)\\.)? {_WORD}| [ΑΒΓ]ʹ?)?)"
    f"(?:(?=(?P<mark>[.:·\u0387])(?P<bracket>[}}>⟩\\]]?)(?:\\s|\\Z))"
    r"|(?=[^\S\r\n]{0,8}+[\r\n])))"
)
_OPEN_SENTENCE = re.compile(f"[{greek.LETTERS}{greek.MARKS},][ \\t]*+\\r?\\n[ \\t\\d]*+\\Z")
_CONTEXT_CHARACTERS = 40
_MAX_ABBREVIATION_LETTERS = 4
_MAX_UNREPEATED_LABELS = 4
_MAX_SECTION_NUMBER = 199  # ΧΟ, for the chorus, is also 670.
_UTTERANCES = frozenset(("ευ", "εφη", "ζη", "μη", "ναι", "ου", "φευ", "αμην", "χαιρε", "πωσ", "τι"))
_HEADING = re.compile(
    "(?:κεφ|βιβλ|τομ|λογ|ψαλμ|σχολ|προτ|στρ|αντιστρ|επωδ)(?:αλαιον|ιον|οσ|ασισ|οφη)?(?: .*)?"
    "|(?:μαρτυρ|νομ|ψηφισμ|ορκ|επιστολ|γραφ|προκλησ|συνθηκ|διαθηκ|μαντει|χρησμ|επιγραμμ|ελεγει"
    "|υποθεσ|προοιμι|προλογ|επιλογ|πορισμ|λημμ|θεωρημ|ορ|ερωτησ|αποκρισ|λυσ|απορι|πιν|τελ)"
    "(?:οσ|οι|εσ|υσ|ια|ιαι|α|αι|ατα|η|ισ|ον|αξ)(?: .*)?|αλλ(?:ωσ|ο)|(?:περι|του|προσ|εισ|κατα) .*"
)


class Label(NamedTuple):
    start: int
    end: int
    name: str


class _Candidate(NamedTuple):
    label: Label
    value: int | None
    """The value of the name as an alphabetic numeral."""
    is_sufficient: bool
    """Whether this is a label without any other evidence."""
    needs_repetition: bool
    """Whether this is a label only if its name recurs."""
    interrupts_sentence: bool
    """Whether this may be the last word of a wrapped sentence, and so is no evidence."""


class LabelDetector:
    """Finds the labels in the consecutive chunks of one text."""

    def __init__(self) -> None:
        self._known_names: set[str] = set()

    def find_labels(self, text: str) -> list[Label]:
        """Return the labels of the next chunk, in order, with offsets in `text`."""
        candidates = _drop_section_numbers(list(_iter_candidates(text)))
        self._learn_names([c for c in candidates if not c.interrupts_sentence])
        return [c.label for c in candidates if c.label.name in self._known_names]

    def _learn_names(self, candidates: list[_Candidate]) -> None:
        counts = Counter(candidate.label.name for candidate in candidates)
        plausible = [c for c in candidates if not c.needs_repetition or counts[c.label.name] > 1]
        names = {candidate.label.name for candidate in plausible}
        # The speakers of a dialogue recur, and the headwords of a lexicon do not.
        if len(candidates) > _MAX_UNREPEATED_LABELS and 4 * len(counts) > 3 * len(candidates):
            return
        if len(names) > 1:
            # A minor character may speak only once.
            is_dialogue = sum(counts[name] > 2 for name in names) > 1
            self._known_names |= counts.keys() if is_dialogue else names
        else:
            self._known_names |= {c.label.name for c in candidates if c.is_sufficient}


def _iter_candidates(text: str) -> Iterator[_Candidate]:
    text, previous_end = f"\n{text}", -1
    for match in re.finditer(_LABEL, text):
        end = match.end("mark") + len(match["bracket"]) if match["mark"] else match.end()
        # After a label, a word such as ΝΑΙ. is the speech.
        is_speech = match["inline"] and match.start() < previous_end
        if not is_speech and (candidate := _classify_match(match, end)):
            previous_end = end
            yield candidate


def _classify_match(match: re.Match[str], end: int) -> _Candidate | None:
    name = " ".join(map(greek.normalize_form, match["name"].split()))
    letters, mark = greek.get_bare_form(name), match["mark"]
    speech = match.string[end : end + _CONTEXT_CHARACTERS].split()[:2]
    if _HEADING.fullmatch(letters) or (match["inline"] and not mark):
        return None
    if speech and not any(map(greek.is_greek, speech)):
        return None
    is_short = len(letters) <= _MAX_ABBREVIATION_LETTERS
    is_uppercase = name.isupper()
    if not is_uppercase:
        is_abbreviation = mark == "." and not edits.has_accent(name) and len(letters) < 7
        if abbreviations.classify_abbreviation(name) in ("name", "phrase") or not (
            is_abbreviation or (mark in (":", None) and not match["inline"])
        ):
            return None
    value = numerals.parse_numeral(letters + greek.KERAIA) if is_short else None
    is_on_speech_line = "\n" not in match.string[end : end + 2] and bool(speech)
    needs_repetition = (
        len(letters) == 1
        or letters in _UTTERANCES
        or not mark
        or (mark != ":" and not is_short and not (is_uppercase and is_on_speech_line))
        or (is_uppercase and bool(speech) and speech[0].isupper() and len(speech[0]) > 4)
    )
    is_sufficient = (
        is_uppercase
        and not needs_repetition
        and not match["inline"]
        and bool(speech)
        and not speech[0].isupper()
        and (mark == ":" or is_short)
        and not 0 < (value or 0) <= _MAX_SECTION_NUMBER
    )
    start = match.start("label")
    previous_text = match.string[max(start - _CONTEXT_CHARACTERS, 0) : start]
    interrupts_sentence = _OPEN_SENTENCE.search(previous_text) is not None
    label = Label(start - 1, end - 1, name)  # Without the prepended line break.
    return _Candidate(label, value, is_sufficient, needs_repetition, interrupts_sentence)


def _drop_section_numbers(candidates: list[_Candidate]) -> list[_Candidate]:
    """Remove the candidates that count up, as Α. Β. Γ. do, unless just Α and Β alternate."""
    values = [candidate.value for candidate in candidates]
    if len(values) >= 4 and values == [1 + index % 2 for index in range(len(values))]:
        return candidates
    numbers = set(values)
    return [
        candidate
        for candidate in candidates
        if candidate.value is None or numbers.isdisjoint((candidate.value - 1, candidate.value + 1))
    ]
