"""Selection among the children of TEI's `choice`, `app` and `subst`, for all XML editions."""

from typing import NamedTuple

from lxml import etree

from deltos_core.formats.xml_parsing import get_local_name

CHOICE_TAGS = ("choice", "app", "subst")
_ORIGINAL_TAGS = ("sic", "orig", "abbr")
_EDITED_TAGS = ("corr", "reg", "expan")
_NON_OPTION_TAGS = {"", "note", "certainty", "wit", "witDetail", "lb", "cb", "pb", "milestone"}


class Selection(NamedTuple):
    """The options to read. Both are the same element if the editor changed nothing."""

    original: etree._Element
    """The text as the source has it."""
    edited: etree._Element
    """The text as the editor corrects, regularizes or expands it."""


def is_option(element: etree._Element) -> bool:
    """Return whether this child of a `choice`, `app` or `subst` is one of its alternatives."""
    return get_local_name(element) not in _NON_OPTION_TAGS


def select_options(element: etree._Element) -> Selection | None:
    """Select from a `choice`, `app` or `subst`, or return None if it has no options.

    An `app` gives its `lem`, or else its first complete `rdg`. A `subst` gives the scribe's final
    text. Among equal options, such as `unclear` letters, the first is the editor's preference.
    """
    options = [
        option
        for child in element
        for option in (child if get_local_name(child) == "rdgGrp" else [child])
        if is_option(option)
    ]
    if not options:
        return None
    if (lemma := next((o for o in options if get_local_name(o) == "lem"), None)) is not None:
        return Selection(lemma, lemma)
    default = min(options, key=_rank_option)
    original = _find_option(options, _ORIGINAL_TAGS)
    edited = _find_option(options, _EDITED_TAGS)
    if original is None:
        if edited is not None and _get_role(edited) == "expan":
            edited = None  # Without an `abbr`, it is one of several equal options.
        unedited = [option for option in options if _get_role(option) not in _EDITED_TAGS]
        original = min(unedited, key=_rank_option, default=default)
    return Selection(original, original if edited is None else edited)


def _get_role(option: etree._Element) -> str:
    tag = get_local_name(option)
    return option.get("type", tag) if tag == "rdg" else tag


def _find_option(options: list[etree._Element], roles: tuple[str, ...]) -> etree._Element | None:
    return next((option for option in options if _get_role(option) in roles), None)


def _rank_option(option: etree._Element) -> tuple[bool, bool, bool]:
    """Return a sort key that puts deletions, and a `rdg` that is empty or has a gap, last."""
    tag = get_local_name(option)
    return (
        tag in ("del", "am"),
        tag == "rdg" and not any(text.strip() for text in option.itertext()),
        tag == "rdg" and option.find(".//{*}gap") is not None,
    )
