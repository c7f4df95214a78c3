"""The date parser for tables, options and editions. A year is an integer, negative for BCE.

A date is a sequence of terms (years or centuries) in chronological order. The whole text must match
that grammar, and a text with two possible readings raises `InputError`.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from deltos_core.errors import InputError
from deltos_core.formats.table import parse_integer

MIN_YEAR, MAX_YEAR = -2000, 2100
_MAX_DATE_CHARACTERS = 200
_CIRCA_MARGIN_YEARS = 10
_OPEN_END_YEARS = 50

_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix x".split()  # noqa: SIM905
_CENTURY_ORDINALS = {
    name: ordinal
    for names in (_ORDINAL_WORDS, _ROMAN_NUMERALS)
    for ordinal, name in enumerate(names, 1)
}
# Half-open offsets in years from the start of a century.
_CENTURY_PARTS = {
    r"(?:1st|first) half": (0, 50),
    r"(?:2nd|second) half": (50, 100),
    r"(?:1st|first) quarter": (0, 25),
    r"(?:2nd|second) quarter": (25, 50),
    r"(?:3rd|third) quarter": (50, 75),
    r"(?:4th|fourth|last) quarter": (75, 100),
    r"early|beg(?:inning)?|init": (0, 25),
    r"mid(?:dle)?|med": (35, 65),
    r"late|end|fin": (75, 100),
}
_BCE = r"b\.? ?c\.?(?: ?e\.?)?|[av]\.? ?chr\.?|a\.? ?c\.?|a\."
_CE = r"a\.? ?d\.?|c\.? ?e\.?|[np]\.? ?chr\.?|p\.? ?c\.?|p\."
_CIRCA = r"(?:circa|about|ca\.?|c\.|c(?= |-?\d{3})) ?"  # "C4" is a notation for the 4th century.
_SEPARATOR = r" ?(?:[-/]|to|or) ?"
_TERM = (  # Compiled on first use, since every command imports this module.
    rf"(?P<circa>{_CIRCA})?(?:(?P<prefix_era>{_BCE}|{_CE}) ?)?(?:{_CIRCA})?"
    r"(?:(?P<year>[-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?:/(?P<next_year>\d+))?"
    rf"|(?=[a-z\d])(?:the )?(?:(?P<part>{'|'.join(_CENTURY_PARTS)})\.?(?: of)?(?: the)?)?"
    rf"(?:(?(part)[ -]?)(?:s\. ?)?(?:(?P<ordinal>[1-9]\d?)(?:st|nd|rd|th)"
    rf"|(?P<word>{'|'.join(_CENTURY_ORDINALS)}))(?: ?(?:c|cent|century|centuries)\.?)?)?)"
    rf"(?: ?(?P<suffix_era>{_BCE}|{_CE}))?(?:(?P<separator>{_SEPARATOR})(?!$)|$)"
)
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[12][.,]000")
_EDITORIAL_COMMENT = re.compile(
    r"\([^()]*\)|\?|\b(?:perhaps|(?:most )?(?:probably|likely)|possibly|either|lettering)\b,?"
    r"|, on \w+ grounds"
)
_OPEN_END = re.compile(r"(?:(?P<before>before|bef|ante)|(?P<after>after|aft|post))\b\.? ?")
_ISO_DATE = re.compile(r"(?P<year>-?\d{1,9})(?:-\d\d){0,2}")


class YearRange(NamedTuple):
    """An interval of years that includes both bounds."""

    start: int
    end: int


@dataclass(slots=True)
class _Term:
    value: int
    """The year as written, with its sign, or the century's ordinal."""
    century_part: tuple[int, int] | None
    """None for a year."""
    next_year_digits: str | None
    """The digits after the slash in 446/5."""
    era_sign: int
    """-1 for BCE, 1 for CE, 0 if the term has no era."""
    is_approximate: bool
    separator: str
    """The separator after the term. Empty at the end of a text."""


def parse_date(*texts: str) -> YearRange:
    """Parse a year, a range or a century, such as -350, 400-380 BC or late 5th c. BCE.

    Args:
        texts: One date, or the start and the end of one, as in two columns of a table.

    Raises:
        InputError: The date is invalid, ambiguous, or ends before it starts.
    """
    label = " to ".join(repr(text[:40]) for text in texts)
    return _resolve_terms([term for text in texts for term in _parse_terms(text, label)], label)


def parse_editorial_date(text: str) -> YearRange | None:
    """Parse an edition's date, ignoring its comments and widening "ca.", "before" and "after".

    Returns None if `text` has no era, or if `parse_date` would reject it.
    """
    text = " ".join(_EDITORIAL_COMMENT.sub(" ", text.lower()).split())
    if open_end := _OPEN_END.match(text):
        text = text[open_end.end() :]
    try:
        terms = _parse_terms(re.sub(r"(?<=[\d.]) ?\.$", "", text), "")
        start, end = _resolve_terms(terms, "")
    except InputError:
        return None
    if not any(term.era_sign for term in terms):
        return None
    if open_end and open_end["before"]:
        return YearRange(start - _OPEN_END_YEARS, end)
    if open_end:
        return YearRange(start, end + _OPEN_END_YEARS)
    has_year = any(term.century_part is None for term in terms)
    margin = _CIRCA_MARGIN_YEARS if has_year and terms[0].is_approximate else 0
    return YearRange(start - margin, end + margin)


def parse_year_bounds(not_before: object, not_after: object) -> YearRange:
    """Parse machine-readable bounds: signed integers, or ISO dates as in EpiDoc attributes.

    Raises:
        InputError: A bound is missing or invalid, or `not_before` is above `not_after`.
    """
    matches = [_ISO_DATE.fullmatch(str(bound).strip()) for bound in (not_before, not_after)]
    years = [match["year"] for match in matches if match]
    if len(years) != len(matches):
        raise InputError("not_before or not_after is not a year: give both as integers")
    start, end = map(int, years)
    if start > end:
        raise InputError(
            f"not_before ({start}) is above not_after ({end}): write BCE years as negative "
            "integers, with the earlier year in not_before"
        )
    return parse_date(*years)


def compute_middle_year(years: Sequence[int]) -> int:
    """Return the mean of `years`, rounded up.

    An author whose life spans two centuries wrote most works in the second.
    """
    return -(-sum(years) // len(years))


def _parse_terms(text: str, label: str) -> list[_Term]:
    if len(text) > _MAX_DATE_CHARACTERS:
        raise _make_syntax_error(label)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).lower().split())
    terms: list[_Term] = []
    offset = 0
    while offset < len(text) or not terms:
        match = re.compile(_TERM).match(text, offset)
        if not match or not any(match.group("year", "part", "ordinal", "word")):
            raise _make_syntax_error(label)
        terms.append(_build_term(match, label))
        offset = match.end()
    # In "early-mid 2nd c." the first term takes the century of the second.
    for following, term in pairwise(reversed(terms)):
        if term.century_part and following.century_part and not term.value:
            term.value = following.value
    return terms


def _build_term(match: re.Match[str], label: str) -> _Term:
    era_signs = {
        -1 if re.fullmatch(_BCE, era) else 1
        for era in match.group("prefix_era", "suffix_era")
        if era
    }
    century_part = None
    if year := match["year"]:
        if _THOUSANDS_OR_DECIMALS.fullmatch(year):
            raise InputError(f"the date {label} can be read in two ways: write it in digits alone")
        value = parse_integer(year)
    else:
        value = int(match["ordinal"] or _CENTURY_ORDINALS.get(match["word"], 0))
        part = match["part"] or ""
        century_part = next(
            (offsets for name, offsets in _CENTURY_PARTS.items() if re.fullmatch(name, part)),
            (0, 100),
        )
    if value is None or len(era_signs) > 1 or (value < 0 and 1 in era_signs):
        raise _make_syntax_error(label)
    separator = (match["separator"] or "").strip()
    return _Term(
        value, century_part, match["next_year"], sum(era_signs), bool(match["circa"]), separator
    )


def _resolve_terms(terms: list[_Term], label: str) -> YearRange:
    ranges: list[YearRange] = []
    for index, term in enumerate(terms):
        # An era applies to the terms before it, as in 400-380 BC. CE also applies to later terms.
        era_sign = next((later.era_sign for later in terms[index:] if later.era_sign), 0)
        if not era_sign and any(earlier.era_sign > 0 for earlier in terms[:index]):
            era_sign = 1
        current = _resolve_term(term, era_sign, label)
        if ranges and term.century_part is None and term.value >= 0:
            previous, previous_year = terms[index - 1], ranges[-1].end
            has_dash = previous.separator in ("-", "/")
            # 430 BC-380 and -400-380 may end in either era. Signed -100 to 50 has one reading.
            lacks_era = not era_sign and (previous.era_sign < 0 or has_dash)
            if lacks_era and 0 < term.value < -ranges[-1].start:
                raise _make_ambiguity_error(label)
            if era_sign and has_dash and not previous.century_part and previous.era_sign >= 0:
                current = _expand_range_end(previous_year, current, label)
        if ranges and current.end < ranges[-1].start:
            has_era = any(other.era_sign or other.value < 0 for other in terms)
            raise _make_order_error(label, ranges[0].end, current.start, has_era=has_era)
        ranges.append(current)
    if not all(MIN_YEAR <= year <= MAX_YEAR for bounds in ranges for year in bounds):
        raise _make_syntax_error(label)
    return YearRange(ranges[0].start, ranges[-1].end)


def _resolve_term(term: _Term, era_sign: int, label: str) -> YearRange:
    if term.century_part:
        if not (era_sign and term.value):
            raise _make_syntax_error(label)
        first_year = -100 * term.value if era_sign < 0 else 100 * term.value - 99
        return YearRange(first_year + term.century_part[0], first_year + term.century_part[1] - 1)
    year = -abs(term.value) if era_sign < 0 else term.value
    if (digits := term.next_year_digits) is None:
        return YearRange(year, year)
    if not era_sign:
        raise _make_syntax_error(label)
    if str(abs(year + 1)).endswith(digits):  # A civic year, as in 446/5 or 410/09.
        return YearRange(year, year + 1)
    end = era_sign * int(digits)
    end = _expand_range_end(year, YearRange(end, end), label).end
    if end < year:
        raise _make_order_error(label, year, end, has_era=True)
    return YearRange(year, end)


def _expand_range_end(start_year: int, end: YearRange, label: str) -> YearRange:
    """Complete an abbreviated CE end (AD 53-4), and reject a possibly abbreviated BCE end (430-20 BC)."""
    start_digits, end_digits = str(abs(start_year)), str(abs(end.start))
    if len(end_digits) >= len(start_digits) or (start_year < 0) != (end.start < 0):
        return end
    completed_year = int(start_digits[: -len(end_digits)] + end_digits)
    if start_year > 0:
        return YearRange(completed_year, completed_year) if end.start == end.end else end
    may_be_next_year = start_year + 1 != end.start and str(start_year + 1).endswith(end_digits)
    if completed_year < -start_year or may_be_next_year:
        raise _make_ambiguity_error(label)
    return end


def _make_syntax_error(label: str) -> InputError:
    return InputError(
        f"the date {label} is not a year, a range or a century: write it as -350, "
        "350 BCE, 120, 400-380 BC or 3rd c. BC"
    )


def _make_ambiguity_error(label: str) -> InputError:
    return InputError(
        f"the date {label} can be read in two ways: give each end in full with its era, "
        "as in 430 BC to 420 BC"
    )


def _make_order_error(label: str, later: int, earlier: int, *, has_era: bool) -> InputError:
    """Suggest the date's own years in order. Descending years without an era are usually BCE."""
    suggestion = f"{_format_year(earlier)} to {_format_year(later)}"
    if not has_era and earlier:
        suggestion = f"{_format_year(-later)} to {_format_year(-earlier)}, or as {suggestion}"
    return InputError(f"the date {label} ends before it begins: write it as {suggestion}")


def _format_year(year: int) -> str:
    return f"{-year} BC" if year < 0 else f"AD {year}"
