"""The citation scheme that an edition declares with paths: `cRefPattern` or `citeStructure`.

Paths are evaluated here, in linear time, and not by libxml2, whose XPath takes quadratic time to
merge the node sets of a descendant step. Only predicates on attribute values are applied.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from deltos_core.formats.xml_parsing import get_local_name

_STEP = re.compile(r"(/{0,2}+)(?:\w++:)?([\w*]++|\.)((?:\[[^\[\]]*+\])*+)")
_ATTRIBUTE_TEST = re.compile(r"""@(\w++)\s*+=\s*+\\?['"]([^'"\\$]*+)\\?['"]""")
_LABEL_ATTRIBUTE = re.compile(r"@(xml:)?(\w+)")
_NOT_CONJUNCTION = re.compile(r"\bor\b|\bnot\(")
_LAYOUT_PATH = re.compile(r"\bpb\b|\bcard\b")
_XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"
_MAX_PATH_STEPS = 12
_MAX_PATH_CHARACTERS = 1000
_MAX_LABEL_CHARACTERS = 200  # Each token repeats its labels.
_MAX_CITE_STRUCTURES = 50


class Level(NamedTuple):
    depth: int
    label: str


Scheme = dict[etree._Element, Level]


class _UnsupportedSchemeError(Exception):
    """The `citeStructure` cites cards, or computes its labels with an XPath expression."""


def find_scheme(root: etree._Element) -> Scheme:
    """Return the cited elements of the deepest scheme, or of the CTS pattern in a tie."""
    schemes = [_match_cts_pattern(root)]
    structures = list(root.iter("{*}citeStructure"))[:_MAX_CITE_STRUCTURES]
    for declaration in dict.fromkeys(structure.getparent() for structure in structures):
        if declaration is not None and get_local_name(declaration) == "refsDecl":
            try:
                schemes.append(dict(_match_structures(declaration, [root], 0, structures)))
            except _UnsupportedSchemeError:
                continue
    return max(schemes, key=lambda scheme: len({level.depth for level in scheme.values()}))


def get_label(element: etree._Element, attribute: str = "n") -> str:
    """Return the value of `attribute` without the characters that CoNLL-U's MISC reserves."""
    label = element.get(attribute, "")[:_MAX_LABEL_CHARACTERS]
    return label if label.isalnum() else re.sub(r"[\s|]+", "_", label.strip())


def _match_cts_pattern(root: etree._Element) -> Scheme:
    patterns = (p.get("replacementPattern", "") for p in root.iter("{*}cRefPattern"))
    path = max(patterns, key=lambda pattern: pattern.count("$"), default="")
    scheme: Scheme = {}
    depth = 0
    for matches, predicates in _iter_steps(path[max(path.find("/"), 0) :], [root], root):
        if "$" in predicates:
            scheme |= {element: Level(depth, get_label(element)) for element in matches}
            depth += 1
    return scheme if any(level.label for level in scheme.values()) else {}


def _match_structures(
    parent: etree._Element,
    context: list[etree._Element],
    depth: int,
    allowed_structures: list[etree._Element],
) -> Iterator[tuple[etree._Element, Level]]:
    """Yield the elements that the `citeStructure` children of `parent` cite, recursively."""
    root = parent.getroottree().getroot()
    structures = [s for s in allowed_structures if s.getparent() is parent]
    # Perseus lists cards and printed pages as alternatives to lines.
    for structure in [
        s for s in structures if not _LAYOUT_PATH.search(s.get("match", ""))
    ] or structures:
        path, expression = structure.get("match", ""), structure.get("use", "@n").strip()
        if structure.get("unit") == "card" or "::" in path:
            raise _UnsupportedSchemeError
        matches = []
        for alternative in path.split("|")[:_MAX_PATH_STEPS]:
            steps = list(_iter_steps(alternative, context, root))
            matches += steps[-1][0] if steps else []
        matches = list(dict.fromkeys(matches))
        labels = [] if expression == "@xml:base" else list(_iter_labels(matches, expression))
        is_level = any(label and not label.startswith("urn:") for label in labels)
        if is_level:
            yield from zip(matches, (Level(depth, label) for label in labels), strict=True)
        yield from _match_structures(structure, matches, depth + is_level, allowed_structures)


def _iter_labels(elements: Iterable[etree._Element], expression: str) -> Iterator[str]:
    """Evaluate the `use` of a `citeStructure`: an attribute, or position()."""
    attribute = _LABEL_ATTRIBUTE.fullmatch(expression)
    if attribute is None and expression != "position()":
        raise _UnsupportedSchemeError
    child_counts: Counter[etree._Element | None] = Counter()
    for element in elements:
        if attribute:
            yield get_label(element, _XML_NAMESPACE * bool(attribute[1]) + attribute[2])
        else:
            child_counts[element.getparent()] += 1
            yield str(child_counts[element.getparent()])


def _iter_steps(
    path: str, context: list[etree._Element], root: etree._Element
) -> Iterator[tuple[list[etree._Element], str]]:
    """Yield the elements that each step of `path` matches, with the step's predicates."""
    matches = context
    steps = _STEP.findall(path[:_MAX_PATH_CHARACTERS])[:_MAX_PATH_STEPS]
    for index, (slashes, tag, predicates) in enumerate(steps):
        pattern = f"{{*}}{tag}"
        if index == 0 and slashes:
            matches = [e for e in root.iter(pattern) if slashes == "//" or e is root]
        elif tag != "." and slashes == "//":
            matches = _find_descendants(matches, pattern)
        elif tag != ".":
            matches = [child for parent in matches for child in parent.iterchildren(pattern)]
        if not _NOT_CONJUNCTION.search(predicates):
            for name, value in _ATTRIBUTE_TEST.findall(predicates):
                # Editions misdeclare values such as subtype='Book', so an empty result is ignored.
                matches = [e for e in matches if e.get(name) == value] or matches
        yield matches, predicates


def _find_descendants(parents: list[etree._Element], pattern: str) -> list[etree._Element]:
    """Search each subtree once, although `parents` may be nested."""
    parent_set = set(parents)
    return [
        descendant
        for parent in parents
        if parent_set.isdisjoint(parent.iterancestors())
        for descendant in parent.iterdescendants(pattern)
    ]
