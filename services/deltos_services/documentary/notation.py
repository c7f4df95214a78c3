"""Parsing Leiden or Ithaca notation into a transcript, for both training and serving.

Every step preserves the text's length, so an index into the mask is an offset in the source.
"""

import re
import unicodedata
from collections.abc import Iterator

from deltos_core.documentary import Edition, Notation
from deltos_core.errors import InputError
from deltos_core.text import greek, leiden_plus_detection
from deltos_services.documentary import leiden
from deltos_services.documentary.alphabet import LOST, normalize_letter
from deltos_services.documentary.transcript import (
    ADSCRIPT,
    GAP,
    SKIPPED,
    SUBSCRIPTED,
    Lacuna,
    Transcript,
)

_IGNORED_CHARACTERS = (
    f"{greek.EDITORIAL_SIGNS}{greek.INVISIBLE}\u0374\u02b9\u0375\u0384\u00b4\u2032`?│‖¦‹›«»⌜⌝⸌⸍"
)
_GREEK_CHARACTER = f"[{greek.LETTERS}{greek.MARKS}]"
_LATIN_IN_GREEK_WORD = re.compile(
    f"(?<![A-Za-z])(?:(?<={_GREEK_CHARACTER})(?:v+|[A-Za-z]{{1,2}})(?![A-Za-z])|[A-Za-z]{{1,2}}(?={_GREEK_CHARACTER}))"
)
_UNDERDOT_AFTER_LATIN = re.compile(f"(?<=[A-Za-z]){greek.UNDERDOT}")
_LOOKALIKES = greek.LOOKALIKES | {"v": "v"}  # In an edition, v is an empty space on the stone.
_COMBINED_SUBSCRIPT = re.compile(f"[{greek.LETTERS}][{greek.MARKS}]*\u0345")
_MUTE_IOTA = re.compile(f"[αηω]{SKIPPED}*ι")
_BLANK = f"[{SKIPPED} \n]"
_BLANKS_BESIDE_GAP = re.compile(rf"(?<=\{GAP}){_BLANK}++|(?<!{_BLANK}){_BLANK}++(?=\{GAP})")
_SPACES = re.compile(f"[ \n](?:{SKIPPED}*[ \n])+|\n")
_MARGINS = re.compile(f"^[ {SKIPPED}]+|(?<![ {SKIPPED}])[ {SKIPPED}]+$")
_ITHACA_GAP = re.compile(r"\?+|#")


class _SymbolTable(dict[int, str]):
    """A lazily filled `str.translate` table from code points to symbols."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        if symbol := normalize_letter(character):
            if "\u0345" in greek.to_nfd(character):
                symbol = SUBSCRIPTED[symbol]
        elif (
            character in _IGNORED_CHARACTERS
            or character.isdigit()
            or unicodedata.combining(character)
        ):
            symbol = SKIPPED
        else:
            symbol = (
                "\n" if character in leiden.LINE_ENDS else SKIPPED if character in "hℎͰͱ" else " "
            )
        return self.setdefault(code_point, symbol)


_SYMBOL_TABLE = _SymbolTable()


def transcribe_edition(edition: Edition) -> Transcript:
    """Validate and parse `edition`. Raise InputError if it is malformed or has no Greek words."""
    edition.validate()
    if edition.notation == "leiden":
        leiden_plus_detection.reject_markup(edition.text)
        leiden.check_brackets(edition.text)
    text = parse_notation(edition.text, edition.notation)
    if not text.words:
        raise InputError(
            "the text has no Greek letters outside editorial markup: provide Greek text"
        )
    return text


def parse_notation(text: str, notation: Notation = "leiden") -> Transcript:
    mask = list(text.translate(_SYMBOL_TABLE))
    # A mark counts as Greek, so a Latin letter's underdot is replaced by a letter with no look-alike.
    for word in _LATIN_IN_GREEK_WORD.finditer(_UNDERDOT_AFTER_LATIN.sub("z", text)):
        for offset, latin in enumerate(word[0], word.start()):
            mask[offset] = normalize_letter(_LOOKALIKES.get(latin, latin)) or SKIPPED
    lacunae = list(
        (leiden.find_lacunae if notation == "leiden" else _find_ithaca_lacunae)(text, mask)
    )
    for lacuna in lacunae:
        mask[lacuna.start : lacuna.end] = GAP.ljust(lacuna.end - lacuna.start, SKIPPED)
    symbols = "".join(mask)
    if notation == "leiden":
        symbols = _BLANKS_BESIDE_GAP.sub(_drop_line_break, _mark_mute_iotas(text, symbols))
    else:
        symbols = symbols.translate({ord(marked): vowel for vowel, marked in SUBSCRIPTED.items()})
    symbols = _SPACES.sub(lambda match: " ".ljust(len(match[0]), SKIPPED), symbols)
    return Transcript(text, _MARGINS.sub(lambda match: SKIPPED * len(match[0]), symbols), lacunae)


def _drop_line_break(blank: re.Match[str]) -> str:
    """Drop a line break beside a gap, since a word may continue across it."""
    return SKIPPED * len(blank[0]) if "\n" in blank[0] else blank[0]


def _find_ithaca_lacunae(text: str, mask: list[str]) -> Iterator[Lacuna]:
    for match in re.finditer(LOST, text):
        mask[match.start()] = LOST
    for gap in _ITHACA_GAP.finditer(text):
        yield Lacuna(*gap.span(), None if gap[0] == "#" else len(gap[0]), counts_spaces=True)


def _mark_mute_iotas(text: str, symbols: str) -> str:
    """Mark each iota that an edition could print as either subscript or adscript."""
    marked = list(symbols)
    for match in _COMBINED_SUBSCRIPT.finditer(text):
        marked[match.start()] = SUBSCRIPTED.get(marked[match.start()], marked[match.start()])
    for match in _MUTE_IOTA.finditer(symbols):
        vowel, iota = match.start(), match.end() - 1
        vowel_marks, iota_marks = (
            greek.to_nfd(text[vowel:iota]),
            greek.to_nfd(text[iota : iota + 3]).replace(greek.UNDERDOT, ""),
        )
        is_long = match[0][0] != "α" or re.search(
            "[\u0300\u0301\u0304\u0313\u0314\u0342]", vowel_marks
        )
        if is_long and not re.match(f".[{greek.MARKS}]", iota_marks):
            marked[iota] = ADSCRIPT
    return "".join(marked)
