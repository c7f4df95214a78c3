"""Stephanus and Bekker pages, whose milestones need not coincide with the divisions."""

import re
from collections.abc import Callable

from lxml import etree

from deltos_core.formats.citations.schemes import get_label

_PAGE_LABEL = re.compile(r"([0-9]{1,9})([a-f]?)")
_PAGE_UNIT = re.compile(r"page|section|column|steph|bekker")
_CANONICAL_SYSTEM = re.compile(r"steph|bekker")


class PageIndex:
    """The milestones that are labelled with a page and a letter, as 43a and 1094b are.

    Attributes:
        labels: The label of each such milestone, and of the bare pages between them.
        units: Their `unit` attributes, in lower case.
        divisions: The divisions that stand for these pages, if the edition has such divisions.
        is_canonical: Whether the milestones name Stephanus or Bekker.
    """

    def __init__(
        self, milestones: list[etree._Element], is_division: Callable[[etree._Element], bool]
    ) -> None:
        self.labels = _find_page_labels(milestones)
        self.units = {milestone.get("unit", "").lower() for milestone in self.labels}
        self.is_canonical = any(
            _CANONICAL_SYSTEM.search(" ".join(map(str, m.values())).lower()) for m in self.labels
        )
        self._label_set = set(self.labels.values())
        self.divisions = _find_page_divisions(self.labels, is_division)

    def resolve_milestone(self, milestone: etree._Element, current_label: str) -> str:
        """Return the page label that holds after `milestone`."""
        label = self.labels[milestone]
        return current_label if label == current_label[:-1] else self._add_first_letter(label)

    def resolve_division(self, page: str, current_label: str, *, is_first_child: bool) -> str:
        """Return the page label that holds at the start of the division for `page`.

        A division begins at a sentence or a speech, so the milestone overrides it if there is one.
        """
        label = self._add_first_letter(page)
        is_marked = label in self._label_set and bool(current_label) and not is_first_child
        is_current = page == current_label or (page.isdecimal() and page == current_label[:-1])
        return current_label if is_marked or is_current else label

    def _add_first_letter(self, page: str) -> str:
        return page + "a" if page + "a" in self._label_set else page


def _find_page_labels(milestones: list[etree._Element]) -> dict[etree._Element, str]:
    labels: dict[etree._Element, str] = {}
    page = ""
    for milestone in milestones:
        unit, label = milestone.get("unit", "").lower(), get_label(milestone)
        if "line" in unit or not _PAGE_UNIT.search(unit):
            continue
        if match := _PAGE_LABEL.fullmatch(page + label if label.isalpha() else label):
            page = match[1]
            if match[2] or "page" in unit:
                labels[milestone] = match[0]
    lettered = [label for label in labels.values() if not label.isdecimal()]
    # A lone 3a among numbered sections is an insertion, and not a part of a page.
    if 3 * len(lettered) < sum(
        "section" in m.get("unit", "").lower() for m in milestones
    ) and not any(
        "page" in m.get("unit", "").lower() for m, label in labels.items() if not label.isdecimal()
    ):
        return {}
    pages = {label[:-1] for label in lettered}
    return {m: label for m, label in labels.items() if not label.isdecimal() or label in pages}


def _find_page_divisions(
    labels: dict[etree._Element, str], is_division: Callable[[etree._Element], bool]
) -> set[etree._Element]:
    """Return the divisions whose numbers are pages. Plutarch's section 1 is on page 1a by chance."""
    distances, divisions = [], set()
    for milestone, label in labels.items():
        division = next(filter(is_division, milestone.iterancestors()), None)
        if division is None or division in divisions:
            continue
        if match := _PAGE_LABEL.fullmatch(get_label(division)):
            distances.append(abs(int(match[1]) - int(label.rstrip("abcdef"))))
            divisions.add(division)
    if not distances or (2 * distances.count(0) <= len(distances) and max(distances) > 1):
        return set()
    parents = {division.getparent() for division in divisions}
    return {
        sibling
        for parent in parents
        if parent is not None
        for sibling in parent
        if is_division(sibling) and _PAGE_LABEL.fullmatch(get_label(sibling))
    }
