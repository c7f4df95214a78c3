"""Conversion of Beta Code to Unicode, in Perseus' (lower-case) and the TLG's (upper-case) variant."""

import re
from collections.abc import Iterable, Iterator

from deltos_core.formats.betacode_escapes import convert_escape
from deltos_core.text import greek, nomina_sacra

_LETTERS = dict(zip("abgdezhqiklmncoprstufxywvj", "αβγδεζηθικλμνξοπρστυφχψωϝς", strict=True))
# In the order in which NFC composes them.
_MARKS = dict(zip(")(+/\\=|?", "\u0313\u0314\u0308\u0301\u0300\u0342\u0345\u0323", strict=True))
_SIGMAS = {"1": "σ", "2": "ς", "3": "ϲ"}
_SIGNS = {":": "·", "'": "’", "_": "—"}
_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_MARK = r"[)(+/\\=|?]"
# A number in square brackets, as in [12], is literal.
_ESCAPE = r"""
    (?P<number>\[\d++\](?!\d)) | (?P<escape> \*?\#\d* | [%@^"]\d* | [\[\]{}<>]\d+ | ` )
"""
_LATIN_ESCAPE = re.compile(_ESCAPE + r"| &\d*", _FLAGS)
# Only a vowel or rho has a breathing, so any other parenthesis is literal.
_CODE = re.compile(
    rf"""
    (?P<latin> &\d* (?P<words>[^$]*) ) | \$\d*
    | \{{(?=\*[^{{}}]{{1,24}}\.\}})(?P<speaker>[^}}]*)\}}
    | <(?P<overlined>(?:\*?[a-z]3?|\*?\#[1-5]){{1,6}})>(?!\d)
    | (?P<capital>\*)? (?(capital)(?P<before>{_MARK}*))
      (?P<letter>[a-z]) (?P<variant>(?<=s)[123])? (?P<after>(?<=[aehiouwr]){_MARK}*|\?*)
    | (?P<sign>[:'_]) | {_ESCAPE}
    """,
    _FLAGS,
)
_WORD_CONTINUATION = re.compile(
    r"""
    \?? (?: [\[\]<>]\d*+ | [{}](?!\d) | \$\d*+ | %(?:15|2\d)(?!\d) | ` )*+
    (?: [a-z'] | -(?:[\[\]@]\d*+)*+ (?:\s*$|\ [a-z]) )
    """,
    _FLAGS,
)
# A literal opening parenthesis, a word that ends in ), or ) between a consonant and a vowel.
_PARENTHESIS = re.compile(
    r"""
    (?<![a-z*)(+/\\=|?\]])
      (?: (?P<opening>\(?) (?P<word>[a-z*][a-z*)(+/\\=|?]{0,60}?) \) (?![a-z)(+/\\=|?]) | \( )
    | (?<=[bgdzqklmptfx]) \) (?=[aehiouw*])
    | &[^$]*
    """,
    _FLAGS,
)
# Words whose final parenthesis is a breathing or, after conversion, an apostrophe.
_BREATHING_WORD = re.compile(r"[kxtq]?\*?(?:[aehow]|[aeo][iu])|di|par", _FLAGS)
_BEFORE_VOWEL = re.compile(r"[,.:;]?\s*(?:$|[\[<]?\d*[*aehiouw])", _FLAGS)


def convert_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yield each line in Unicode Greek. Text between & and $ stays in Latin letters."""
    in_latin, parentheses = False, _ParenthesisResolver()
    for line in lines:
        prefixed_line = "&" + line if in_latin else line
        in_latin = prefixed_line.rfind("&") > prefixed_line.rfind("$")
        yield _CODE.sub(_convert_code, parentheses.resolve_line(prefixed_line))


class _ParenthesisResolver:
    """Decides whether each `)` that ends a word is a breathing, an apostrophe or a parenthesis."""

    def __init__(self) -> None:
        self._is_open = False

    def resolve_line(self, line: str) -> str:
        """Return `line` with `'` for each apostrophe, and `]1` for each closing parenthesis."""
        self._is_open &= not line.isspace()
        return _PARENTHESIS.sub(self._resolve_match, line)

    def _resolve_match(self, match: re.Match[str]) -> str:
        word = match["word"]
        if word is None:
            self._is_open |= match[0] == "("
            return "'" if match[0] == ")" else match[0]
        opening, last_letter = match["opening"], word[-1].lower()
        self._is_open |= bool(opening)
        precedes_vowel = _BEFORE_VOWEL.match(match.string, match.end()) is not None
        if last_letter in "bgdzqklmptfx" and (precedes_vowel or not self._is_open):
            if not (self._is_open and word.lower() in ("ou)k", "ou)x", "e)k")):
                return f"{opening}{word}'"
        elif _BREATHING_WORD.fullmatch(word.rstrip("/\\=")) and not (
            self._is_open and word[-1] in "/\\="
        ):
            return match[0]
        if self._is_open:
            self._is_open = False
            return f"{opening}{word}]1`"
        return word + "'" if precedes_vowel and last_letter in "nscy/" else match[0]


def _convert_code(match: re.Match[str]) -> str:
    if not match["letter"]:
        if match["latin"]:
            return _LATIN_ESCAPE.sub(_convert_escape_match, match["words"])
        if match["speaker"]:
            return _CODE.sub(_convert_code, match["speaker"])
        if match["overlined"]:
            return _convert_overlined(match["overlined"])
        return _SIGNS[match["sign"]] if match["sign"] else _convert_escape_match(match)
    letter = _LETTERS[match["letter"].lower()]
    if match["variant"]:
        letter = _SIGMAS[match["variant"]]
    elif letter == "σ" and not _WORD_CONTINUATION.match(match.string, match.end()):
        letter = "ς"
    if match["capital"]:
        letter = letter.upper()
    if not (mark_codes := (match["before"] or "") + match["after"]):
        return letter
    return greek.to_nfc(letter + "".join(m for code, m in _MARKS.items() if code in mark_codes))


def _convert_escape_match(match: re.Match[str]) -> str:
    return convert_escape(match["escape"]) if match["escape"] else match["number"] or ""


def _convert_overlined(code: str) -> str:
    """Convert the letters in < >, which are an overline for the TLG and an insertion for Perseus."""
    letters = _CODE.sub(_convert_code, code)
    is_insertion = code.islower() and not (
        len(letters) > 1 and letters[0] in "θχ" and nomina_sacra.get_expansion(letters)
    )
    return f"<{letters}>" if is_insertion else "".join(c + greek.OVERLINE for c in letters)
