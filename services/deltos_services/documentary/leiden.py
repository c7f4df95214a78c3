"""Parsing the Leiden conventions into gaps, losses and editorial markup."""

import re
from collections.abc import Iterator

from deltos_core.errors import InputError
from deltos_core.text import greek
from deltos_services.documentary.alphabet import LOST
from deltos_services.documentary.transcript import SKIPPED, Lacuna
from deltos_services.documentary.word_edges import WordEdges

LINE_ENDS = "\n\r\v\f\x85\u2028\u2029"
_BRACKET_PAIRS = ("[]", "⟦⟧", "〚〛", "⟨⟩", "〈〉", "\u2329\u232a", "{}", "()")
_GREEK = f"{greek.LETTERS}{greek.MARKS}"
_DASH = "\\-\u2010-\u2015\u2212\u23d1-\u23d6×˘¯∪"  # With the signs for lost syllables of verse.
_RAISED_DOTS = "·\u0387∙⋅"
_DOT = f".\u2024_{_RAISED_DOTS}"
_PADDING = " \t\u00a0?"
_APPROXIMATELY = r"(?<![a-z])(?:circa|ca?)(?![a-z])|[±~]|\+/?-"
_GAP_SIGN = rf"(?:[{_DASH}{_DOT}…\d]|{_APPROXIMATELY})"
_LINE_LABEL = r"(?:(?:[IVX]++|[A-Za-z])\.?)?\d++[a-z]?"
_LINE_NUMBER = rf"(?:\(?(?:{_LINE_LABEL}(?:\.- |\.?\)|[.:])?|[A-Za-z]\))[^\S\n]*)"
_BULLETS = "•●◦∘"
# Matching only at the start of a run keeps a failed search linear.
_FIRST_BAR = r"(?:(?<=[^\s|])|(?<=(?<!\S)\|))"
_FINAL_DOT = rf"(?<=[{_GREEK})])\.(?=\s++(?!\.[\s\]])|[\])]+(?:\s|$)|$)"

# Markup that is never part of a gap: each pattern, with its replacement in model text.
_MARKUP_REPLACEMENTS = [
    (re.compile(pattern), symbol)
    for pattern, symbol in (
        # A word that is broken across lines, a line number, and letters that the editor rejects.
        (
            rf"(?<=[{_GREEK}.\u2024\])⟧⟩>}}])[-\u2010\u2011\u2013\u00ad][\])⟧⟩>}}]*"
            rf"[^\S\n]*(?:\d+[^\S\n]*)?[\n|]\s*(?:{_LINE_NUMBER}\s*)?",
            SKIPPED,
        ),
        (rf"(?<![^\n])[^\S\n]*{_LINE_NUMBER}|{_FIRST_BAR}\|++\d++ ", SKIPPED),
        (r"\{[^{}]*\}|\((?:l|lege|i\.e|sc)\b\.? [^()]*\)|κ\.τ\.λ\.", SKIPPED),
        (rf"\((?:!|sic)\)| (?=  \?\][{_GREEK}])", SKIPPED),
        # Notes in Latin letters.
        (r"(?:ca?\.? ?)?(?<!\d)\d++(?: ?[-–] ?\d++)? (?:lines?|vv?\b|versus)[a-z. ]*", LOST),
        (rf"(?<![A-Za-z{_GREEK}])vac(?:at)?\b\.?(?: ?(?:ca?\.)? ?\d[\d.,]*)?", " "),
        (rf"(?<![A-Za-z{_GREEK}])(?!(?:circa|ca?)\b)[A-Za-z]+\.(?!\.)", " "),
        (r"(?<=\[)(?!(?:circa|ca?)\b)[A-Za-z][A-Za-z ]*(?=\])|#[\d⁷]*", LOST),
        # Restored stops, and an incomplete expansion.
        (_FINAL_DOT, " "),
        (f"(?<![{_RAISED_DOTS}])(?<![{_RAISED_DOTS}] )[{_RAISED_DOTS}](?! ?[{_RAISED_DOTS}])", " "),
        (r"…(?=\??\))|(?<=\()\d+(?=\))", SKIPPED),
    )
]
_DOT_BELOW_SPACE = re.compile(rf"(?:[^\S\n]|(?<=\[)){greek.UNDERDOT}")
_ALTERNATIVES = re.compile(r"(?<=\d)(?: or |/)(?=\d+\])")
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_GAP_SIGNS = re.compile(rf"{_GAP_SIGN}(?:(?:[^\S\n]|\?)*{_GAP_SIGN})*\??", re.IGNORECASE)
_LENGTH_RANGE = re.compile(rf"(\d+)(?:\s*[{_DASH}]+\s*(\d+))?")
_LABEL_END = re.compile(rf"(?:(?<!\S){_LINE_LABEL}\.?|(?<![^\n\r])[^\S\n\r]*+[A-Za-z])\)")
# Within brackets: question marks that follow no other gap sign, and bullets that divide no words.
_DOT_SUBSTITUTES = re.compile(
    rf"(?<![{_DASH}.\d?])(?<![{_DASH}.\d?] )\?(?: ?\?)++"
    rf"|(?<![{_GREEK}] )[{_BULLETS}](?! [{_GREEK}])|[{_BULLETS}](?= ?[{_BULLETS}])"
    rf"|(?<=[{_BULLETS}] )[{_BULLETS}]|(?<=[{_BULLETS}])[{_BULLETS}]"
    rf"|(?P<final_dot>{_FINAL_DOT})"
)
_BULLET_RUN = re.compile("[•●]{2,}+")
_PADDED_SIGN = re.compile(r"-ca\. ?[\d?]++-")  # As papyri.info prints it, between two spaces.
_DOUBT = re.compile(r"(?<!\[)\(\?\)(?= ?\])")
_AMBIGUOUS_SIGN = re.compile(rf"[?{_BULLETS}]|[{_GREEK}]\.")
_ILLEGIBLE = re.compile(rf"[\u2024…]|[{_DASH}.].*[{_DASH}.]")


def check_brackets(text: str) -> None:
    """Raise InputError, with the line and column, if `text` has an unbalanced bracket."""
    label_ends = {match.end() for match in _LABEL_END.finditer(text)}
    for opening, closing in map(tuple, _BRACKET_PAIRS):
        open_offsets: list[int] = []
        for match in re.finditer(f"[{re.escape(opening + closing)}]", text):
            if match[0] == closing:
                if open_offsets:
                    open_offsets.pop()
                elif match.end() not in label_ends:
                    raise _make_bracket_error(text, match.start(), "has no opening bracket")
            elif open_offsets and opening == "[" and open_offsets[-1] != match.start() - 1:
                break  # Square brackets nest only as [[ ]], for an erasure.
            else:
                open_offsets.append(match.start())
        if open_offsets:
            raise _make_bracket_error(text, open_offsets[-1], "has no closing bracket")


def _make_bracket_error(text: str, offset: int, problem: str) -> InputError:
    lines = text[: offset + 1].splitlines()
    line, column = len(lines), len(lines[-1])
    return InputError(
        f"the {text[offset]} at line {line}, column {column} (offset {offset}) {problem}: "
        "add the matching bracket, or write [---] for a broken edge"
    )


def find_lacunae(text: str, mask: list[str]) -> Iterator[Lacuna]:
    """Yield the gaps of `text`, and overwrite losses and editorial markup in `mask`."""
    characters = list(re.sub(f"[{LINE_ENDS}]", "\n", text))
    for match in _DOT_BELOW_SPACE.finditer(
        "".join(characters)
    ):  # As papyri.info prints a lost letter.
        mask[match.start()], characters[match.end() - 1] = SKIPPED, "\u2024"
    text = _ALTERNATIVES.sub(_normalize_range_separator, "".join(characters))
    word_edges = WordEdges(text)
    text = _BRACKETED.sub(lambda bracket: _normalize_gap_signs(bracket, word_edges), text)
    text = _BULLET_RUN.sub(lambda run: "\u2024" * len(run[0]), text)
    for pattern, symbol in _MARKUP_REPLACEMENTS:
        for match in pattern.finditer(text):
            mask[match.start() : match.end()] = symbol.ljust(len(match[0]), SKIPPED)
        text = pattern.sub(lambda match: re.sub(r"[^\[\]]", "|", match[0]), text)
    for match in _GAP_SIGNS.finditer(_BRACKETED.sub(lambda match: "|" * len(match[0]), text)):
        start, end = match.span()
        is_within_word = match[0] == "." and re.fullmatch(
            f"[{_GREEK}].[α-ω]", text[start - 1 : end + 1]
        )
        if is_within_word or _ILLEGIBLE.search(match[0]):
            mask[start:end] = [SKIPPED if sign.isspace() else LOST for sign in match[0]]
    for bracket in _BRACKETED.finditer(text):
        inner_start, inner_end = bracket.start() + 1, bracket.end() - 1
        if inner_start < inner_end and not text[inner_start:inner_end].replace("?", "", 1).strip():
            yield Lacuna(*bracket.span(), None)
        content_start = inner_end - len(text[inner_start:inner_end].lstrip(_PADDING))
        content_end = inner_start + len(text[inner_start:inner_end].rstrip(_PADDING))
        for match in _GAP_SIGNS.finditer(text, inner_start, inner_end):
            start, end = match.span()
            if start <= content_start and end >= content_end:
                yield _parse_lacuna(match[0], *bracket.span())
            elif not match[0].isalnum():  # Among restored words, a bare number is a numeral.
                is_padded = _PADDED_SIGN.fullmatch(match[0]) is not None
                if mask[start - 1] == text[start - 1] == " ":
                    start -= is_padded or word_edges.lacks_word_end(start - 1)
                if mask[end] == text[end] == " ":
                    end += is_padded or word_edges.lacks_word_start(end + 1)
                yield _parse_lacuna(match[0], start, end)


def _normalize_gap_signs(bracket: re.Match[str], word_edges: WordEdges) -> str:
    """Write each sign for one lost letter in `bracket` as U+2024, which is never a full stop."""
    if not _AMBIGUOUS_SIGN.search(bracket[0]):
        return bracket[0]
    text, (start, end) = bracket.string, bracket.span()
    characters = list(_DOUBT.sub("  ?", bracket[0]))
    # The character after the bracket tells whether a dot ends a word.
    for match in _DOT_SUBSTITUTES.finditer(text, start, end + 1):
        if match.end() < end and (
            not match["final_dot"] or word_edges.cannot_end_word(match.start())
        ):
            characters[match.start() - start : match.end() - start] = re.sub(
                r"\S", "\u2024", match[0]
            )
    return "".join(characters)


def _normalize_range_separator(separator: re.Match[str]) -> str:
    """Rewrite the separator of [3 or 4] and [3/4] as in [3-4]. Among restored words, 1/2 stays."""
    prefix = separator.string[max(separator.start() - 12, 0) : separator.start()]
    return "-" * len(separator[0]) if re.search(r"\[(ca?\.? ?)?\d+$", prefix) else separator[0]


def _parse_lacuna(signs: str, start: int, end: int) -> Lacuna:
    if match := _LENGTH_RANGE.search(signs):
        min_length, max_length = sorted(
            int(digits[:9]) for digits in (match[1], match[2] or match[1])
        )
        length = max((min_length + max_length) // 2, 1)
        is_approximate = re.search(_APPROXIMATELY, signs, re.IGNORECASE) is not None
        tolerance = max(max_length - length, 0) or is_approximate * max(2, round(length / 5))
        return Lacuna(start, end, length, tolerance)
    if re.search(rf"[^{_DOT}…\s]", signs):
        return Lacuna(start, end, None)
    return Lacuna(start, end, sum(map(signs.count, _DOT)) + 3 * signs.count("…"))
