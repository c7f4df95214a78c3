"""Numbering of verse lines, of which many editions label only every fifth."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lxml import etree

from deltos_core.formats.citations.schemes import get_label

_LABEL_INTERVAL = 5
_LINE_LABEL = re.compile(r"([0-9]{1,9})[a-z]?")


def number_lines(
    elements: list[etree._Element], labels: dict[etree._Element, str]
) -> dict[etree._Element, str]:
    """Return the label of each line of one division.

    Args:
        elements: The lines in document order.
        labels: The labels that the edition gives, for some or all of them.
    """
    lines: list[list[etree._Element]] = []  # Each with its parts, if speakers share it.
    for element in elements:
        if lines and element.get("part") in ("M", "F") and not labels.get(element):
            lines[-1].append(element)
        else:
            lines.append([element])
    numbers = [
        (index, int(match[1]))
        for index, parts in enumerate(lines)
        if (match := _LINE_LABEL.fullmatch(labels.get(parts[0], "")))
    ]
    # An extract may begin at any line, so the lines before the first number count back from it.
    first_index, first_number = numbers[0] if numbers else (0, 0)
    number = max(first_number - first_index - 1, 0) if first_number > _LABEL_INTERVAL else 0
    continuations = set(_find_continuations(lines, [(-1, number), *numbers]))
    numbers_by_index = dict(numbers)
    result: dict[etree._Element, str] = {}
    label = ""
    for index, parts in enumerate(lines):
        if labels.get(parts[0]):
            label, number = labels[parts[0]], numbers_by_index.get(index, number)
        elif index not in continuations:
            number += 1
            label = str(number)
        result |= dict.fromkeys(parts, label)
    return result


def find_line_labels(
    elements: list[etree._Element], markers: set[etree._Element]
) -> dict[etree._Element, str]:
    """Return the `n` of each line in `elements`, or else of the card that begins with it."""
    labels, marker_label = {}, ""
    for element in elements:
        if element in markers:
            marker_label = get_label(element)
        else:
            labels[element], marker_label = get_label(element) or marker_label, ""
    return labels


def _find_continuations(
    lines: list[list[etree._Element]], numbers: list[tuple[int, int]]
) -> Iterator[int]:
    """Yield the indices of lines that share the number of the line before.

    The (index, number) pairs give their count. The shortest adjacent pairs are taken, and first
    those that are split between speakers.
    """

    def rank_line(index: int) -> tuple[bool, int]:
        previous, line = lines[index - 1], lines[index]
        return (
            previous[0].getparent() is line[0].getparent(),
            sum(len(part.text or "") for part in previous + line),
        )

    for (first_index, first_number), (last_index, last_number) in pairwise(numbers):
        excess = (last_index - first_index) - (last_number - first_number)
        if excess > 0 and last_number > first_number:
            yield from sorted(range(max(first_index + 1, 1), last_index), key=rank_line)[:excess]
