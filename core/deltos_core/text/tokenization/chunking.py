"""Splitting of a long text into chunks that are annotated independently.

Every interface splits at the same offsets, so all give the same result for a text of any length.
"""

import re
from collections.abc import Iterable, Iterator

from deltos_core.text import greek, signs
from deltos_core.text.tokenization import abbreviations, edits, hyphens, quotations
from deltos_core.text.tokenization.orthography_detection import MIN_LETTERS_PER_SPACE
from deltos_core.text.tokenization.scanner import RESTORATION

MAX_CHUNK_CHARACTERS = 32_000
_OPENING_MARKS = f"{signs.CRITICAL_SIGNS}‘«{quotations.BREATHING_QUOTES}"
_BEFORE_WORD = f"\\s++(?=[{_OPENING_MARKS}]?[{greek.LETTERS}A-Za-z]|{greek.LINE_TAG})"
# In order of preference: after a paragraph, after a sentence, between words.
_BOUNDARY_PATTERNS = [
    (f"[.;\u037e][^\\S\\n]*+\\n{_BEFORE_WORD}"),
    (f"[.;\u037e·\u0387:](?<!\\s[·\u0387:]){_BEFORE_WORD}"),
    (f"[·\u0387:]{_BEFORE_WORD}"),
    # Not after a tick, which the next word makes an apostrophe or a numeral sign.
    (f"[^{hyphens.CHARACTERS}{greek.APOSTROPHES}{greek.NUMBER_SIGNS}\\s\\d.)\\]]{_BEFORE_WORD}"),
    (r"\s"),
]
# Without spaces, a line may end inside a word. Letters that meet only between two words are safer.
_UNSPACED_BOUNDARY_PATTERNS = [
    *_BOUNDARY_PATTERNS[:2],
    f"[.;·\u0387ς](?=[{greek.LETTERS}])|[οωόὸῶΟΩ][νΝ](?=[κχφβΚΧΦΒ][αεηοωΑΕΗΟΩ])",
    "[νΝ](?=[κχφβπμλρΚΧΦΒΠΜΛΡ])",
    _BOUNDARY_PATTERNS[-1],
]
_QUOTATION = (
    "‘[^‘]{1,2000}’|"
    f"[{quotations.BREATHING_QUOTES}](?![ΑΕΗΙΟΥΩΡ])"
    f"[^{quotations.BREATHING_QUOTES}]{{1,2000}}[’\u02bc\u1fbf]"
)


def split_into_chunks(fragments: Iterable[str]) -> Iterator[str]:
    """Concatenate `fragments` and yield chunks of at most MAX_CHUNK_CHARACTERS."""
    buffer = ""
    for fragment in fragments:
        buffer += fragment
        start = 0
        while len(buffer) - start > MAX_CHUNK_CHARACTERS:
            end = start + _find_boundary(buffer[start : start + MAX_CHUNK_CHARACTERS])
            yield buffer[start:end]
            start = end
        buffer = buffer[start:]
    if buffer:
        yield buffer


def _find_boundary(window: str) -> int:
    """Return an offset near the end of `window` that is outside brackets and single quotes."""
    min_offset, max_offset = len(window) * 3 // 4, len(window) - 2000
    enclosed_spans = [
        span_match.span()
        for span_pattern in (RESTORATION, re.compile(_QUOTATION))
        for span_match in span_pattern.finditer(window, min_offset - 2000)
    ]
    is_unspaced = len(window[min_offset:].split()) * MIN_LETTERS_PER_SPACE < len(window) // 4
    for pattern in _UNSPACED_BOUNDARY_PATTERNS if is_unspaced else _BOUNDARY_PATTERNS:
        for match in reversed(list(re.compile(pattern).finditer(window, min_offset, max_offset))):
            offset = match.end()
            if pattern is _BOUNDARY_PATTERNS[-1] or not (
                _may_end_abbreviation(window, match.start())
                or any(start < offset < end for start, end in enclosed_spans)
            ):
                return offset
    return len(window)


def _may_end_abbreviation(window: str, offset: int) -> bool:
    word = greek.normalize_form(edits.get_word_before(window, offset))
    return window[offset] == "." and abbreviations.classify_abbreviation(word) is not None
