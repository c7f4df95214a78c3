"""Raised dots and colons that divide the words of an inscription, and end no sentence."""

from typing import TYPE_CHECKING

from deltos_core.text import greek, signs

if TYPE_CHECKING:
    from deltos_core.document import Token

DOTS = frozenset(("·", ":", *greek.HIGH_DOTS))
_MAX_WORDS_APART = {False: 2, True: 4}
"""The most tokens between two dividers of one run, in plain text and in Leiden."""


def mark_interpuncts(
    tokens: list[Token], indices: list[int], text: str, offset: int, is_leiden: bool
) -> None:
    """Set the form of each word divider to `signs.INTERPUNCT`.

    A colon follows its word directly and precedes a space. A divider is spaced alike on both sides,
    and recurs after a few words. In Leiden, a long run of dots such as ∙ needs no spacing.
    `indices` are those of all terminators.
    """
    runs: list[list[int]] = []
    last_index = None
    for index in indices:
        token = tokens[index]
        is_substitute = is_leiden and token.form in greek.HIGH_DOTS
        if token.form not in DOTS or not (is_substitute or _is_detached(token, text, offset)):
            last_index = None
            continue
        if last_index is None or index - last_index - 1 > _MAX_WORDS_APART[is_leiden]:
            runs.append([])
        runs[-1].append(last_index := index)
    for run in runs:
        # French typography spaces a colon too, so the usual ones need a longer run.
        min_count = 1 + (not is_leiden) + (tokens[run[0]].form in ("·", ":"))
        dividers = (
            run if len(run) > 2 else [i for i in run if _is_detached(tokens[i], text, offset)]
        )
        if len(dividers) >= min_count:
            for index in dividers:
                tokens[index].form = signs.INTERPUNCT


def _is_detached(token: Token, text: str, offset: int) -> bool:
    """Return whether `token` follows white space, or a letter follows it directly."""
    start, end = token.start - offset, token.end - offset
    return not text[start - 1 : start].strip() or text[end : end + 1].isalpha()
