"""Citations in a TEI edition: from its declared scheme, or its divisions, milestones and lines."""

import re
from collections import defaultdict
from typing import NamedTuple

from lxml import etree

from deltos_core.errors import LimitError
from deltos_core.formats.citations.lines import find_line_labels, number_lines
from deltos_core.formats.citations.pages import PageIndex
from deltos_core.formats.citations.schemes import find_scheme, get_label
from deltos_core.formats.xml_parsing import get_local_name

_DIVISION_TAGS = ("div", *(f"div{depth}" for depth in range(8)))
# From the largest to the smallest. Milestones of these units are cited without a declaration.
_DEFAULT_UNITS = ("book", "poem", "chapter", "fragment", "sententia", "section", "verse")
_UNCITED_DIVISION_UNITS = ("edition", "translation", "card")
_LABEL_SEPARATORS = (".", ":")
_MAX_DECLARED_UNITS = 16
_MAX_REFERENCE_CHARACTERS = 1000
_LINE_RANK = 1 << 30


class _Part(NamedTuple):
    """One component of a reference. It ends where a part of the same or a lower `rank` begins."""

    rank: int
    label: str
    unit: str = ""
    division: etree._Element | None = None
    """The element at whose end the part ends, or None for a milestone or a line."""


class CitationTracker:
    """Tracks the current reference during a depth-first traversal of the text.

    Attributes:
        reference: The citation of text at the current position, or "".
    """

    def __init__(self, root: etree._Element) -> None:
        self.reference = ""
        self._parts: list[_Part] = []
        self._page = ""
        self._page_parent: etree._Element | None = None
        """The open element whose children are page divisions, if any."""
        self._scheme = find_scheme(root)
        self._declared_units = _find_declared_units(root)
        notes = {e for note in root.iter("{*}note") for e in note.iterdescendants()}
        milestones = [m for m in root.iter("{*}milestone") if m not in notes and get_label(m)]
        self._divisions = self._find_divisions(root)
        self._pages = PageIndex(milestones, self._divisions.__contains__)
        self._ranks = _rank_units(self._declared_units)
        self._milestones = self._find_cited_milestones(milestones)
        self._has_pages = self._is_cited_by_page()
        self._lines = self._find_lines(root, notes, milestones)

    def enter_element(self, element: etree._Element) -> None:
        if element in self._lines:
            level = self._scheme.get(element)
            rank = level.depth if level else _LINE_RANK
            self._add_part(_Part(rank, self._lines[element], get_local_name(element)))
        elif element in self._pages.divisions:
            parent = element.getparent()
            self._set_page(
                self._pages.resolve_division(
                    get_label(element), self._page, is_first_child=parent is not self._page_parent
                )
            )
            self._page_parent = parent
        elif self._has_pages and element in self._pages.labels:
            self._set_page(self._pages.resolve_milestone(element, self._page))
        elif (level := self._scheme.get(element)) and level.label:
            division = element if element in self._divisions else None
            self._add_part(_Part(level.depth, level.label, division=division))
        elif element in self._divisions:
            self._enter_division(element)
        elif element in self._milestones:
            self._enter_milestone(element)
        elif self._is_prose_after_verse(element):
            self._parts.pop()
        else:
            return
        self._update_reference()

    def exit_element(self, element: etree._Element) -> None:
        if element is self._page_parent:
            self._page_parent = None
            self._update_reference()
        if element in self._divisions:
            for index, part in enumerate(self._parts):
                if part.division is element:
                    del self._parts[index:]
                    self._update_reference()
                    break

    def skip_element(self, element: etree._Element) -> None:
        """Count the lines and milestones in an element whose text is not extracted."""
        for descendant in element.iter("{*}l", "{*}lb", "{*}milestone"):
            self.enter_element(descendant)

    def _is_prose_after_verse(self, element: etree._Element) -> bool:
        return (
            bool(self._parts)
            and _is_line_part(self._parts[-1])
            and self._parts[-1].unit == "l"
            and "line" not in self._declared_units
            and get_local_name(element) == "p"
        )

    def _enter_division(self, element: etree._Element) -> None:
        unit = _get_unit(element)
        parent_rank = max((p.rank for p in self._parts if p.division is not None), default=-1)
        rank = max(self._ranks.get(unit, 0), parent_rank + 1)
        self._add_part(_Part(rank, get_label(element), unit, element))

    def _enter_milestone(self, element: etree._Element) -> None:
        unit, label = _get_unit(element), get_label(element)
        for index, part in enumerate(self._parts):
            if part.unit == unit:  # It also overrides a division that does not coincide with it.
                self._parts[index:] = [part._replace(label=label)]
                return
        parent_rank = max((p.rank for p in self._parts if p.division is not None), default=-1)
        self._add_part(_Part(max(self._ranks[unit], parent_rank + 1), label, unit))

    def _add_part(self, part: _Part) -> None:
        while self._parts and self._parts[-1].rank >= part.rank:
            self._parts.pop()
        self._parts.append(part)

    def _set_page(self, label: str) -> None:
        if label != self._page:
            self._page = label
            self._parts = [part for part in self._parts if not _is_line_part(part)]

    def _update_reference(self) -> None:
        labels = [part.label for part in self._parts]
        if self._page and (self._page_parent is not None or not self._pages.divisions):
            labels.insert(len(labels) - any(map(_is_line_part, self._parts[-1:])), self._page)
        reference = ""
        for label in filter(None, labels):
            is_complete = label.startswith(tuple(reference + s for s in _LABEL_SEPARATORS))
            reference = f"{reference}.{label}" if reference and not is_complete else label
        if len(reference) > _MAX_REFERENCE_CHARACTERS:
            raise LimitError(
                f"a citation has over {_MAX_REFERENCE_CHARACTERS} characters: shorten the divisions' n"
            )
        self.reference = reference

    def _find_divisions(self, root: etree._Element) -> set[etree._Element]:
        """Return the cited elements that contain the text which they number."""
        if self._scheme:
            return {e for e in self._scheme if get_local_name(e) in _DIVISION_TAGS}
        numbered_divisions = [
            division
            for division in root.iter(*(f"{{*}}{tag}" for tag in _DIVISION_TAGS))
            if _get_unit(division) not in _UNCITED_DIVISION_UNITS
            and (label := get_label(division))
            and not label.startswith("urn:")
        ]
        declared = {d for d in numbered_divisions if _get_unit(d) in self._declared_units}
        # A play that declares only lines numbers its odes too, but is not cited by them.
        return declared if declared or "line" in self._declared_units else set(numbered_divisions)

    def _find_cited_milestones(self, milestones: list[etree._Element]) -> set[etree._Element]:
        """Return the milestones that are a level of the citation, other than pages and cards."""
        units = set(self._declared_units) - {"card"}
        if self._scheme:
            units = {unit for unit in (*units, "verse") if "page" not in unit}
            units -= set(map(_get_unit, self._scheme))
            if any(get_local_name(element) == "l" for element in self._scheme):
                return set()
        elif not any(_get_unit(m) in units for m in milestones):
            units |= set(_DEFAULT_UNITS)
        return {
            m
            for m in milestones
            if (unit := _get_unit(m)) in units and unit != "line" and m not in self._pages.labels
        }

    def _is_cited_by_page(self) -> bool:
        """Return whether the pages are the edition's citation, and not only a second one."""
        if self._pages.divisions:
            return True
        division_units = set(map(_get_unit, self._divisions))
        if self._pages.units & (set(self._declared_units) - division_units):
            return not self._scheme or division_units <= {"book"}
        has_finer_level = self._milestones or self._scheme or division_units - {"book"}
        return not has_finer_level and (self._pages.is_canonical or "section" in self._pages.units)

    def _find_lines(
        self, root: etree._Element, notes: set[etree._Element], milestones: list[etree._Element]
    ) -> dict[etree._Element, str]:
        """Return the label of each cited line. Without lines, the markers of lines stand in."""
        markers = {
            e
            for e in (*milestones, *root.iter(*(f"{{*}}{tag}" for tag in _DIVISION_TAGS)))
            if _get_unit(e) == "card" and get_label(e).isdecimal()
        }
        lines = self._find_line_elements(root, notes)
        if not lines:
            if self._scheme or self._has_pages or self._milestones:
                is_cited = "line" in self._declared_units and not self._scheme
                markers = set()
            else:
                is_cited = True
            markers |= {m for m in milestones if is_cited and _get_unit(m) == "line"}
            return {marker: get_label(marker) for marker in markers}
        groups: defaultdict[etree._Element | None, list[etree._Element]] = defaultdict(list)
        outer_milestone = None
        for element in root.iter(etree.Element):
            if element in lines or element in markers:
                division = next((e for e in element.iterancestors() if e in self._divisions), None)
                groups[division if outer_milestone is None else outer_milestone].append(element)
            elif element in self._milestones or element in self._divisions:
                outer_milestone = element if element in self._milestones else None
        result: dict[etree._Element, str] = {}
        for elements in groups.values():
            labels = find_line_labels(elements, markers)
            labels |= {e: s.label for e in labels if (s := self._scheme.get(e)) and s.label}
            result |= number_lines(list(labels), labels)
        return result

    def _find_line_elements(
        self, root: etree._Element, notes: set[etree._Element]
    ) -> set[etree._Element]:
        """Return the `l` or `lb` elements that are cited. Those in a quotation or a heading are not."""
        quoted = {
            e for q in root.iter("{*}quote", "{*}rdg", "{*}head") for e in q.iter("{*}l", "{*}lb")
        }
        verses, breaks = (
            {
                e
                for e in root.iter(tag)
                if e not in notes and (e not in quoted or (e in self._scheme and get_label(e)))
            }
            for tag in ("{*}l", "{*}lb")
        )
        if self._scheme:
            return (verses | breaks) & self._scheme.keys()
        if "line" in self._declared_units:
            return max(verses, breaks, key=len)
        is_verse = any(map(get_label, verses)) or 2 * sum(map(_count_characters, verses)) > sum(
            map(_count_characters, root.iterchildren("{*}text"))
        )
        return verses if is_verse else set()


def _is_line_part(part: _Part) -> bool:
    return part.rank == _LINE_RANK


def _count_characters(element: etree._Element) -> int:
    return sum(len(text.strip()) for text in element.itertext())


def _get_unit(element: etree._Element) -> str:
    """Return the unit of a division, a milestone or a declaration. A Bekker line is a line."""
    names = (element.get(name) for name in ("unit", "refunit", "subtype", "type"))
    unit = next(filter(None, names), "").lower()
    return "line" if re.search(r"[ _]line$", unit) else unit


def _find_declared_units(root: etree._Element) -> list[str]:
    """Return the units of P5's `refState`, and of P4's `state` and `step`, from the largest."""
    declarations = sorted(root.iter("{*}refsDecl"), key=len, reverse=True)
    states = (s for d in declarations for s in d.iterchildren("{*}refState", "{*}state", "{*}step"))
    return list(dict.fromkeys(filter(None, map(_get_unit, states))))[:_MAX_DECLARED_UNITS]


def _rank_units(declared_units: list[str]) -> dict[str, int]:
    """Map units to ranks above any depth of nesting. An undeclared unit keeps its usual order."""
    units = list(declared_units)
    for index, unit in enumerate(_DEFAULT_UNITS):
        if unit not in units:
            smaller = (units.index(u) for u in _DEFAULT_UNITS[index:] if u in units)
            units.insert(min(smaller, default=len(units)), unit)
    return {unit: 256 * position for position, unit in enumerate(units, 1)}
