"""A text as model symbols, with the mapping back to source offsets."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from deltos_services.documentary.alphabet import LETTERS, LOST, normalize_letter

GAP = "?"
SKIPPED = "\0"
ADSCRIPT = "j"
"""The iota of ωι, which another edition would print as ῳ."""
SUBSCRIPTED = dict(zip("αηω", "AHW", strict=True))
UNKNOWN_GAP_LENGTH = 10
"""The number of loss markers for a gap of unknown length, as in I.PHI's derived data."""

_AS_WRITTEN = str.maketrans("AHWj", "αηωι")
_WITH_SUBSCRIPTS = str.maketrans("AHW", "αηω", ADSCRIPT)
_WITH_ADSCRIPTS = str.maketrans({"A": "αι", "H": "ηι", "W": "ωι", ADSCRIPT: "ι"})
_SPACE_BY_LOSS = re.compile(f"[ .](?={LOST})|(?<={LOST})[ .]")
_WORD = re.compile(f"[{LETTERS}AHWj]+")


class Lacuna(NamedTuple):
    """A gap to restore, at `source[start:end]`."""

    start: int
    end: int
    length: int | None
    """None if the length is unknown."""
    tolerance: int = 0
    """The maximum deviation from `length`."""
    counts_spaces: bool = False


@dataclass
class Transcript:
    source: str
    mask: str
    """For each character of the source, its symbol, or GAP where a lacuna begins, or SKIPPED."""
    lacunae: list[Lacuna]

    @cached_property
    def symbols(self) -> str:
        return self.mask.replace(SKIPPED, "")

    @cached_property
    def offsets(self) -> list[int]:
        """The source offset of each symbol."""
        return [offset for offset, symbol in enumerate(self.mask) if symbol != SKIPPED]

    @cached_property
    def words(self) -> list[tuple[int, int]]:
        """The span in `symbols` of each word, or surviving part of one."""
        return [word.span() for word in _WORD.finditer(self.symbols)]

    def get_source_span(self, start: int, stop: int) -> tuple[int, int]:
        """Return the source span of `symbols[start:stop]`, including trailing combining marks."""
        end = self.offsets[stop - 1] + 1
        while "\u0300" <= self.source[end : end + 1] <= "\u036f":
            end += 1
        return self.offsets[start], end

    def to_model_text(self, *, accented: bool = False) -> str:
        """Return the text with a marker for each lost letter.

        `accented` keeps the source's letter forms and sentence punctuation.
        """
        symbols = keep_written_iotas(self.symbols)
        if accented:
            characters = [self.source[offset] for offset in self.offsets]
            symbols = "".join(map(_get_accented_symbol, symbols, characters, strict=True))
        first, *rest = symbols.split(GAP)
        losses = (LOST * (lacuna.length or UNKNOWN_GAP_LENGTH) for lacuna in self.lacunae)
        return _SPACE_BY_LOSS.sub("", first + "".join(map(str.__add__, losses, rest, strict=True)))


@cache
def _get_accented_symbol(symbol: str, character: str) -> str:
    if symbol == " ":
        return "." if character in ".·;" else symbol
    return character if normalize_letter(character) == symbol and character != "µ" else symbol


def keep_written_iotas(symbols: str) -> str:
    return symbols.translate(_AS_WRITTEN)


def drop_mute_iotas(symbols: str) -> str:
    """Remove every mute iota, whether subscript or adscript."""
    return symbols.translate(_WITH_SUBSCRIPTS)


def expand_mute_iotas(symbols: str) -> str:
    return symbols.translate(_WITH_ADSCRIPTS)


def to_aligned_model_text(symbols: str) -> str:
    """Return model text of the same length, with gaps as LOST and adscripts as SKIPPED."""
    return drop_mute_iotas(symbols.replace(ADSCRIPT, SKIPPED)).replace(GAP, LOST)
