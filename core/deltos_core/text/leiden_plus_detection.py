"""Detection of Leiden+, the notation of papyri.info's editor, which is not printed Leiden."""

import re

from deltos_core.errors import InputError
from deltos_core.text import greek

_MARKUP = re.compile(
    r"<[SD]=\.|<=\s*+\d++\.-?\s|<#[^#\n]{0,200}#>|\|(?:reg|corr|subst|alt|ed)\||\$m\d"
    r"|lost\.[ca.\d?-]{1,20}lin|vestig\.[ca.\d?-]{1,20}(?:lin|char)"
)
_WORD_BREAK_LABEL = re.compile(r"(?<!\S)(\d++)\.- ")
_LINE_LABEL = re.compile(r"(?<!\S)\d++\. ")
_BRACKETED = re.compile(r"\[[^\[\]]*+\]")
_LETTER = f"[{greek.LETTERS}{greek.MARKS}]"
_EXTENT = r"(?:[1-9]\d?(?:-\d++|lin)?|\?)"
# Such as .3 for three illegible letters, where it cannot be a full stop and a note's number.
_ILLEGIBLE_LETTERS = (
    rf"\.(?:(?<={_LETTER}\.){_EXTENT}(?={_LETTER}|\])"
    rf"|(?<![^\s\]βγδζθκλμπστφχ{greek.UNDERDOT}]\.)(?<!\. \.){_EXTENT}(?![\da-z,]| ?\.))"
)


def has_markup(text: str) -> bool:
    """Return whether `text` has markup that no notation but Leiden+ uses."""
    return _MARKUP.search(text) is not None


def is_leiden_plus(text: str) -> bool:
    """Return whether `text`, which is in some form of Leiden, is in Leiden+."""
    if has_markup(text) or re.search(_ILLEGIBLE_LETTERS, _BRACKETED.sub("]", text)):
        return True
    label = _WORD_BREAK_LABEL.search(text)
    # Some printed editions label every line as 1.-, 2.- and so on.
    return label is not None and (label[1] != "1" or _LINE_LABEL.search(text) is not None)


def reject_markup(text: str, offset: int = 0) -> None:
    """Raise InputError if `text`, which starts at `offset`, has Leiden+ that no reader converted."""
    if match := _MARKUP.search(text):
        raise InputError(
            f"{match[0][:20]!r} at offset {offset + match.start()} is papyri.info's Leiden+: pass that "
            "document on its own to the command line or the SDK, in the leiden format, which converts it"
        )
