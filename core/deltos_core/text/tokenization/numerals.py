"""Alphabetic numerals: ιβʹ is 12, and ͵ασʹ is 1200."""

import re

from deltos_core.text import greek

_UNITS, _TENS, _HUNDREDS = "αβγδεϛζηθ", "ικλμνξοπϟ", "ρστυφχψωϡ"
_LETTER_VALUES: dict[str, int] = {
    letter: digit * 10**power
    for power, letters in enumerate((_UNITS, _TENS, _HUNDREDS))
    for digit, letter in enumerate(letters, 1)
}
_NUMERAL = re.compile(
    f"(?:{greek.LOWER_KERAIA}([{_UNITS}{_TENS}]))?([{_HUNDREDS}]?[{_TENS}]?[{_UNITS}]?)"
)
_TEENS_REVERSED = re.compile(f"()([{_UNITS}][{_TENS}][{_HUNDREDS}]?)")
_VARIANT_TABLE = str.maketrans("ϝϙς", "ϛϟϛ", greek.KERAIA + greek.OVERLINE)


def parse_numeral(form: str) -> int | None:
    """Return the value of `form`, or None unless it is a valid numeral with a numeral sign."""
    if greek.KERAIA not in form and greek.LOWER_KERAIA not in form and greek.OVERLINE not in form:
        return None
    letters = "".join(map(str.lower, form)).translate(_VARIANT_TABLE).replace("στ", "ϛ")
    match = _NUMERAL.fullmatch(letters) or _TEENS_REVERSED.fullmatch(letters)
    if not match or not match[0]:
        return None
    return _LETTER_VALUES.get(match[1], 0) * 1000 + sum(
        _LETTER_VALUES[letter] for letter in match[2]
    )
