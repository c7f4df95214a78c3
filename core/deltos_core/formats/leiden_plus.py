"""Parsing of papyri.info's Leiden+ (https://papyri.info/docs/leiden_plus) into EpiDoc.

The signs of printed Leiden pass through as text, so a text may mix the two.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from deltos_core.errors import InputError
from deltos_core.text import greek

_LINE_NUMBER = r"\d[/,a-zA-Z\d]{0,15}"
_DIACRITICS = r"\((?: ?[¨`´^\u1fef\u1ffd\u1ffe\u1fbf]){1,2}\)"
_EXTENT = r"(?:\?|\d{1,9}(?:-\d{1,9})?)"
_CHOICE_KIND = "(?:reg|corr|subst|alt|ed)"
_TOKEN_PATTERNS = {
    "ignored": (
        r"/\*(?s:(?!/\*).){0,2000}?\*/|\$m\d\w*+(?:\(\?\))? ?|\(\?\)|\?(?=\))"
        # An ancient diacritic follows its letter, and the space before that letter is syntax.
        rf"| (?=(?:\S[{greek.MARKS}]{{0,4}}|\[?\.\d{{1,3}}\]?){_DIACRITICS})|{_DIACRITICS}"
        r"|<----(?:\(\?\))?>|>---|(?<![^\s>])(?:-{8}|-{4})(?![^\s=])|~{8}|###|-\$\$-"
        r"|\*[a-zA-Z][^*,\n]{0,60}+[*,]|\*|#[a-zA-Z][^\s<>=]*+ ?"
        # Formatting, and the position of an addition.
        r"|\|\|(?:interlin|bottom|left|right|top|margin):|~\|\||\|\|~tall|~\||\|~[a-zA-Z-]++ ?"
        r"|\(\||\|\)|\\\||\|/|\|\^|\^\||<\|(?!\|)|\|>|<_|_>|¯_|_¯|[¯\\\ufeff]|(?<!\d)/"
    ),
    "space": (
        rf"<[SD]=\.[^\s<]*+|=D>|<=|=>|<\.{_EXTENT}>|vac\.(?:ca\.)?{_EXTENT}(?:lin)?(?:\(\?\) ?)?"
        r"|\((?:Lang|Chars): [^()]{1,60}(?:\(\?\))?\)"
    ),
    "lost_lines": (
        rf"(?:(?:lost|vestig)\.(?:ca\.)?|ca\.|\.){_EXTENT}lin"
        r"|\((?:Lines|Column): [^()]{1,60}(?:\(\?\))?\)"
    ),
    "printed_gap": r"\[(?=[^\]]{0,60}(?:\. ?\.|[-–—]\D|±|\. \d))[-–—.…±?\d ca]{1,60}+\]",
    "gap": (
        rf"(?:vestig\.(?:ca\.)?{_EXTENT}char|vestig\b ?|(?:ca\. ?|(?<!\.)\.){_EXTENT})(?:\(\?\) ?)?"
    ),
    "line_break": rf"{_LINE_NUMBER}\.-?(?!\S)|\({_LINE_NUMBER}(?:\.-)?, [\w-]++\)|\r\n?|\n",
    "choice_kind": rf"\|\|{_CHOICE_KIND}\|\||\|{_CHOICE_KIND}\|",
    "numeral_end": r"(?: ')?=[^#<>\n]{0,40}+#>",
    "attribution": r"=(?:[^|<>:]|:(?!>)){0,200}+(?=\||:>)",
    "opening": r"<:|<#|_\[|\|_|〚[X/]?|[\[(<{]",
    "closing": rf":>|\]_(?!\|(?!{_CHOICE_KIND}\|))|_\||[\])>}}〛]",
    "bar": r"\|\|?",
    "unknown": r"[=#$~^@\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]",
}
_TOKEN = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _TOKEN_PATTERNS.items()))
_ELEMENTS_BY_OPENING = {
    "<:": ("choice", ":>"),
    "<#": ("num", "#>"),
    "[": ("supplied", "]"),
    "_[": ("supplied", "]_"),
    "|_": ("supplied", "_|"),
    "<": ("supplied", ">"),
    "(": ("ex", ")"),
    "{": ("surplus", "}"),
    **dict.fromkeys(("〚", "〚X", "〚/"), ("del", "〛")),
}
# The tags of the choice, of the options before its separator, and of those after it.
_TAGS_BY_CHOICE_KIND = {
    "reg": ("choice", "reg", "orig"),
    "corr": ("choice", "corr", "sic"),
    "subst": ("subst", "add", "del"),
    "alt": ("app", "lem", "rdg"),
    "ed": ("app", "lem", "rdg"),
}
_MAX_DEPTH = 30


@dataclass(slots=True)
class _OpenElement:
    element: etree._Element
    opening: re.Match[str]
    options: list[etree._Element] = field(default_factory=list)
    option_tag: str = "seg"
    """The tag of a choice's next option, which is known after its separator."""


def parse_edition(text: str) -> etree._Element:
    """Return the EpiDoc edition of `text`. Raise InputError, with the position, if it is malformed."""
    return _Parser().parse_text(text)


class _Parser:
    def __init__(self) -> None:
        self._builder: Any = etree.TreeBuilder()  # The stubs omit that start() returns its element.
        self._stack: list[_OpenElement] = []

    def parse_text(self, text: str) -> etree._Element:
        root: etree._Element = self._builder.start("div", {"type": "edition"})
        offset = 0
        for token in _TOKEN.finditer(text):
            self._builder.data(text[offset : token.start()])
            self._handle_token(token)
            offset = token.end()
        if self._stack:
            opening = self._stack[-1].opening
            raise _make_error(opening, f"is not closed: add {_ELEMENTS_BY_OPENING[opening[0]][1]}")
        self._builder.data(text[offset:])
        self._builder.end("div")
        return root

    def _handle_token(self, token: re.Match[str]) -> None:
        is_in_choice = bool(self._stack and self._stack[-1].options)
        match token.lastgroup:
            case "space":
                self._builder.data(" ")
            case "lost_lines":
                self._add_empty_element("gap", {"unit": "line"})
            case "gap":
                self._add_empty_element("gap", _parse_extent(token[0]))
            case "line_break":
                self._add_empty_element("lb", {"break": "no"} if ".-" in token[0] else {})
            case "opening":
                self._open_element(token)
            case "closing":
                self._close_element(token, token[0])
            case "numeral_end":
                if value := token[0].partition("=")[2].removesuffix("#>").removesuffix("(?)"):
                    self._close_element(token, "#>").set("value", value)
                else:
                    self._close_element(token, "#>")
            case "choice_kind" if is_in_choice:
                self._start_second_part(token)
            case "bar" if token[0] == "||":  # The end of a marginal addition.
                pass
            case "bar" if is_in_choice:
                self._start_option()
            case "printed_gap" | "bar":
                self._builder.data(token[0])
            case "attribution" if is_in_choice:
                pass
            case "choice_kind" | "attribution" | "unknown":
                raise _make_error(token, "is not valid there: correct it, or pass the EpiDoc XML")

    def _add_empty_element(self, tag: str, attributes: dict[str, str]) -> None:
        self._builder.start(tag, attributes)
        self._builder.end(tag)

    def _open_element(self, token: re.Match[str]) -> None:
        if len(self._stack) == _MAX_DEPTH:
            raise _make_error(
                token, f"is nested more than {_MAX_DEPTH} deep: close earlier brackets"
            )
        tag = _ELEMENTS_BY_OPENING[token[0]][0]
        for outer in self._stack if tag == "ex" else ():
            if outer.element.tag == "ex":  # The outer pair of (ἀρτ(άβας)) only delimits the word.
                outer.element.tag = "seg"
        element = self._builder.start(tag, {"reason": "omitted"} if token[0] == "<" else {})
        self._stack.append(_OpenElement(element, token))
        if tag == "choice":
            self._start_option()

    def _close_element(self, token: re.Match[str], closing: str) -> etree._Element:
        if not self._stack:
            raise _make_error(token, "has no opening bracket: add it")
        current = self._stack.pop()
        if closing != (expected := _ELEMENTS_BY_OPENING[current.opening[0]][1]):
            raise _make_error(current.opening, f"is not closed before {closing}: add {expected}")
        if current.options:
            if current.option_tag == "seg":
                raise _make_error(current.opening, "needs |reg|, |corr|, |subst|, |alt| or |ed|")
            self._builder.end(current.options[-1].tag)
        self._builder.end(current.element.tag)
        return current.element

    def _start_option(self) -> None:
        choice = self._stack[-1]
        if choice.options:
            self._builder.end(choice.options[-1].tag)
        choice.options.append(self._builder.start(choice.option_tag, {}))

    def _start_second_part(self, token: re.Match[str]) -> None:
        choice = self._stack[-1]
        if choice.option_tag != "seg":
            raise _make_error(token, "is a second separator: enclose one choice in another <: :>")
        choice.element.tag, first_tag, choice.option_tag = _TAGS_BY_CHOICE_KIND[token[0].strip("|")]
        for option in choice.options:
            option.tag = first_tag
        self._start_option()


def _parse_extent(gap: str) -> dict[str, str]:
    """Return the attributes of a gap such as .3, .3-5, ca.3 or .?"""
    match re.findall(r"\d+", gap):
        case [length]:
            return {"quantity": length} | ({"precision": "low"} if "ca." in gap else {})
        case [min_length, max_length]:
            return {"atLeast": min_length, "atMost": max_length}
    return {}


def _make_error(token: re.Match[str], problem: str) -> InputError:
    lines = (token.string[: token.start()] + "x").splitlines()
    return InputError(
        f"in this Leiden+, the {token[0][:20]!r} at line {len(lines)}, column {len(lines[-1])} {problem}"
    )
