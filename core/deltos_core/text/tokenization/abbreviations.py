"""Full stops that belong to an abbreviation, as in Μ. Αὐρ. and κτλ., and end no sentence."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from deltos_core.text import greek
from deltos_core.text.tokenization import edits, neighbors, numerals

if TYPE_CHECKING:
    from deltos_core.document import Token


def _split_words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Bare forms. The ambiguous names are also speaker labels, points of a figure, or words.
_NAMES = _split_words(
    "αυρ αυρηλ αιλ φλ φλα φλαβ φλαου ιουλ ουλπ τιβ γν σεπτ σεπτιμ ουαλ ουαλερ κορν κλαυδ ποπλ"
)
_AMBIGUOUS_NAMES = _split_words("α γ δ κ λ μ ν π σ τ κλ τι αντ μαρ λουκ σεξ σερ κο πο λευ")
_NOMEN = (
    "(?:αυρηλ|αιλ|φλαβ|φλαου|ιουλ|ουλπ|κλαυδ|σεπτιμ|ουαλερ|κορνηλ|αντων|αιμιλ|λικινν?|πομπη|δομ[ιε]τ"
    "|καικιλ|κασσ|σεμπρων|τυλλ|ιουν|ανν|φαβ|σερουιλ|σουλπικ|καλπουρν|τερεντ)ι(?:ο[σνυ]|ω|α[σν]?)"
)
_PHRASES = _split_words("κτλ κτε κτεξ κλπ πρβλ πρβ βλ δηλ γρ")
_REFERENCES = _split_words(
    "κεφ στιχ σελ αριθ αριθμ αρ βιβλ τομ παρ αποσπ στ σ γεν εξ εξοδ λευιτ δευτ ψαλμ ψ παροιμ ησ "
    "ιερ ιεζ δαν ματθ μτ μαρκ μκ λουκ λκ ιω ιωαν πραξ ρωμ κορ γαλ εφ εφεσ φιλ κολ θεσσ τιμ εβρ "
    "ιακ πετρ αποκ ιλ οδ ομ ηροδ θουκ ξεν πλατ αριστοτ σοφ ευρ αισχ δημ πλουτ"
)
_DOTTED_PHRASE = re.compile(
    r"κ\. ?τ\. ?(?:λ|[εἑ]|ἑξ)\.|κ\.(?:λ\.?π|ο\.κ|[αἄά]|[εἑ]ξ?)\.|[πμ]\. ?Χ\.|[πλ]\.χ\."
)
_POINT_PREFIXES = neighbors.ARTICLES | neighbors.PREPOSITIONS
# The endings of a name that agrees with an article, as in τὸν Μ. Κάτωνα.
_NAME_ENDINGS = {
    "ο": ("οσ", "ησ", "ων", "ασ"),
    "τον": ("ον", "ην", "να", "αν"),
    "του": ("ου", "νοσ", "ουσ"),
    "τω": ("ιω", "νι", "λλω"),
}
# Capitalized words that start a sentence, and are no names.
_SENTENCE_OPENERS = _POINT_PREFIXES | _split_words(
    "οι αι και αλλα αλλʼ επει επειδη εαν ει οτι ωσ ωστε ου ουκ ουχ μη τι τισ πωσ "
    "εστω εστι εστιν λεγω παλιν ομοιωσ ουτωσ ταυτα τουτο ναι ω"
)
type _Kind = Literal["name", "ambiguous name", "phrase", "reference", "truncation"]


@lru_cache(1 << 14)
def classify_abbreviation(form: str) -> _Kind | None:
    """Return the kind of abbreviation that `form` may be before a full stop, or None."""
    letters = greek.get_bare_form(form)
    if letters in _PHRASES and not form.isupper():
        return "phrase"
    if letters == "αγ" and not form.isupper():  # The title ἅγιος.
        return "name"
    if form[:1].isupper() and (letters in _NAMES or letters in _AMBIGUOUS_NAMES):
        if letters in _NAMES:
            return "name"
        return None if edits.has_accent(form) else "ambiguous name"
    if letters in _REFERENCES and not form.isupper():
        return "reference"
    return "truncation" if len(letters) == 1 or edits.is_truncated(form) else None


def join_abbreviations(
    tokens: list[Token], stop_indices: list[int], text: str, offset: int, is_leiden: bool
) -> list[Token]:
    """Return `tokens` with each abbreviation and its full stop as one token.

    `stop_indices` are the indices of all full stops, and `offset` is the start of `text`.
    """
    joined: list[Token] = []
    start = 0
    for stop_index in stop_indices:
        index = stop_index - 1
        word = tokens[index]
        if index < start or word.end != tokens[stop_index].start:
            continue
        if not classify_abbreviation(word.form) or not greek.is_greek(word.form):
            continue
        end = _find_end(tokens, index, text, offset, is_leiden, is_chained=0 < start == index)
        if end > stop_index:
            word.form = "".join(token.form for token in tokens[index:end]).rstrip("]")
            word.end = tokens[end - 1].end
            word.surface = text[word.start - offset : word.end - offset]
            joined += tokens[start:stop_index]
            start = end
    return joined + tokens[start:] if joined else tokens


def _find_end(
    tokens: list[Token], index: int, text: str, offset: int, is_leiden: bool, is_chained: bool
) -> int:
    """Return the index after the abbreviation that starts at `index`, or `index` if none does."""
    word, stop_index = tokens[index], index + 1
    if phrase := _DOTTED_PHRASE.match(text, word.start - offset):
        stop_index = index + 2 * phrase[0].count(".") - 1
        return stop_index + _continues_sentence(tokens, stop_index, text, offset)
    if index and tokens[index - 1].start == word.start:  # The second word of a crasis.
        return index
    has_bracket = text.startswith("]", tokens[stop_index].end - offset)
    if has_bracket and is_leiden and _lacks_letter(word.form):
        return stop_index + 2
    stop_index += has_bracket
    if _is_abbreviation(tokens, index, stop_index, text, offset, is_chained):
        return stop_index + 1
    return index


def _lacks_letter(form: str) -> bool:
    """Return whether the dot of [δήμ.] is a lost letter. A numeral or a foreign name is complete."""
    return (
        edits.is_truncated(form)
        and numerals.parse_numeral(form + greek.KERAIA) is None
        and not (form[0].isupper() and edits.has_accent(form[-3:]))
    )


def _is_abbreviation(
    tokens: list[Token], index: int, stop_index: int, text: str, offset: int, is_chained: bool
) -> bool:
    form = tokens[index].form
    kind = classify_abbreviation(form)
    if kind == "phrase":
        return _continues_sentence(tokens, stop_index, text, offset)
    previous, _ = neighbors.get_neighbor_forms(tokens, index, -1)
    first, second = neighbors.get_neighbor_forms(tokens, stop_index, 1)
    if _is_paragraph_end(tokens, stop_index, text, offset):
        return False
    # The points of a figure follow these words, and end a sentence with a real full stop.
    may_be_points = greek.get_bare_form(previous) in _POINT_PREFIXES
    if kind in ("name", "ambiguous name") and first[:1].isupper():
        letters = greek.get_bare_form(first)
        if kind == "name" or letters in _NAMES or re.fullmatch(_NOMEN, letters):
            return letters not in _SENTENCE_OPENERS
        # A speaker label starts a line or a sentence.
        is_label = _is_line_start(tokens, index, text, offset) or not previous[-1:].isalpha()
        is_point = len(form) == 1 and (may_be_points or previous.isupper())
        is_point &= not letters.endswith(_NAME_ENDINGS.get(greek.get_bare_form(previous), ()))
        return (
            (is_chained or not (is_label or is_point))
            and letters not in _SENTENCE_OPENERS
            and greek.get_bare_form(second) not in neighbors.POSTPOSITIVES | {"αρα", "δη", "μεν"}
            and (not first.isupper() or letters in _AMBIGUOUS_NAMES or form.isupper())
        )
    if kind == "name":
        return _continues_sentence(tokens, stop_index, text, offset)
    if greek.get_bare_form(form) in _REFERENCES and not form.isupper():
        is_numbered = first[:1].isdigit() or numerals.parse_numeral(first) is not None
        is_title = second == "." and greek.get_bare_form(first) in _REFERENCES
        is_same_line = not _is_line_start(tokens, stop_index + 1, text, offset)
        if (is_numbered or is_title) and is_same_line:
            return True
    # Any other word without an accent or an ending, in an accented text. The Septuagint's
    # names have no accent either, but they have no breathing.
    return (
        edits.is_truncated(form)
        and not edits.has_accent(form)
        and (edits.has_initial_breathing(form) or (form.islower() and not may_be_points))
        and not form.isupper()
        and numerals.parse_numeral(form + greek.KERAIA) is None
        and tokens[index].surface.isalpha()
        and not previous.endswith("]")
        and (is_chained or previous not in ("", *neighbors.TERMINATORS))
        and edits.has_accent(previous + first)
        and (form[0].isupper() or _continues_sentence(tokens, stop_index, text, offset))
        and greek.get_bare_form(second) not in neighbors.POSTPOSITIVES
    )


def _continues_sentence(tokens: list[Token], stop_index: int, text: str, offset: int) -> bool:
    """Return whether the words after a full stop show that it ends no sentence."""
    first, second = neighbors.get_neighbor_forms(tokens, stop_index, 1)
    if _is_paragraph_end(tokens, stop_index, text, offset):
        return False
    return first in (",", "·", ";", ":", ")") or (
        (first[:1].islower() or first[:1].isdigit())
        and greek.get_bare_form(second) not in neighbors.POSTPOSITIVES
    )


def _is_paragraph_end(tokens: list[Token], index: int, text: str, offset: int) -> bool:
    return index + 1 >= len(tokens) or _count_line_breaks(tokens, index + 1, text, offset) > 1


def _is_line_start(tokens: list[Token], index: int, text: str, offset: int) -> bool:
    return index == 0 or _count_line_breaks(tokens, index, text, offset) > 0


def _count_line_breaks(tokens: list[Token], index: int, text: str, offset: int) -> int:
    """Count the line breaks between the token at `index` and the previous one."""
    return (
        len(f"{text[tokens[index - 1].end - offset : tokens[index].start - offset]}.".splitlines())
        - 1
    )
