"""The alphabet of model text: lowercase letters without diacritics, a space and a loss marker."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from deltos_core.text import greek

LETTERS = "αβγδεζηθικλμνξοπρστυφχψωϛϙϡϝ"
LOST = "-"
EDGE = "^"
"""The marker of the start and end of a text."""
SYMBOLS = f" {LETTERS}{LOST}{EDGE}"
SPACE_CODE, LOST_CODE, EDGE_CODE = map(SYMBOLS.index, (" ", LOST, EDGE))

Codes = NDArray[np.uint8]
_LETTER_VARIANTS = str.maketrans("ςϲϐϑϕϖϰϱϵϒϟͳͷµ∆∏∑", "σσβθφπκρευϙϡϝμδπσ")
_LOSS_PATTERN = re.compile(f" ?{LOST}[{LOST} ]*")


@cache
def normalize_letter(character: str) -> str | None:
    """Return the model's letter for `character`, or None if it is not a Greek letter."""
    base = greek.to_nfd(character)[0].lower().translate(_LETTER_VARIANTS)
    return base if base in LETTERS else None


@cache
def _build_code_table() -> Codes:
    table = np.zeros(0x2000, np.uint8)
    for code_point in (*range(0x370, 0x400), *range(0x1F00, 0x2000), ord(LOST), ord(EDGE)):
        table[code_point] = max(
            SYMBOLS.find(normalize_letter(chr(code_point)) or chr(code_point)), 0
        )
    return table


def encode(text: str) -> Codes:
    """Encode model text as indices into SYMBOLS. Its letters may have accents and capitals."""
    codes: Codes = _build_code_table()[np.frombuffer(text.encode("utf-16-le"), "<u2")]
    return codes


def decode(codes: NDArray[np.integer]) -> str:
    return "".join([SYMBOLS[code] for code in codes.tolist()])


def collapse_losses(text: str) -> str:
    """Replace each run of loss markers, with its adjacent spaces, by one marker."""
    return _LOSS_PATTERN.sub(LOST, text)
