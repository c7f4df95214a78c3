"""The meaning of TEI's `num`, `unclear` and word-internal breaks, for all XML editions."""

import re

from lxml import etree

from deltos_core.text import greek
from deltos_core.text.tokenization import numerals

BREAK_TAGS = {"lb", "cb", "pb", "milestone"}
LETTER = re.compile(f"[^\\W\\d_\u02b0-\u02ff\u0374][{greek.MARKS}]*+")
_WHOLE_NUMBER = re.compile(r"\s*0*([0-9]{1,9})(?:\.0*)?\s*")
_GAP = re.compile(r"[\d-]")


def is_within_word(element: etree._Element) -> bool:
    """Return whether the attributes of a break say that it does not end a word."""
    return element.get("break") == "no" or element.get("type") in ("worddiv", "inWord")


def add_underdots(text: str) -> str:
    """Mark each letter of `text` as unclear."""
    return LETTER.sub(lambda m: m[0] if greek.UNDERDOT in m[0] else m[0] + greek.UNDERDOT, text)


def parse_numeral_value(attribute: str | None, text: str) -> int:
    """Return the value of a `num`, or 0 if it is unknown or not a whole number."""
    if attribute is not None:
        return int(match[1]) if (match := _WHOLE_NUMBER.fullmatch(attribute)) else 0
    form = greek.normalize_form(text)
    if form.islower():  # Capitals without a numeral sign may be acrophonic, with other values.
        form = form.rstrip(greek.APOSTROPHE) + greek.KERAIA
    return 0 if _GAP.search(text) else numerals.parse_numeral(form) or 0
