"""The speaker turns of a TEI edition, from `sp`, `said`, their labels and `who`."""

from functools import cached_property

from lxml import etree

from deltos_core.formats import xml_parsing
from deltos_core.formats.leiden_builder import LeidenBuilder
from deltos_core.speakers import SpeakerTurn, normalize_name
from deltos_core.text import greek

_SPEECH_TAGS = {"sp", "said"}
_UNSPOKEN_TAGS = {"stage", "head"}
TAGS = _SPEECH_TAGS | _UNSPOKEN_TAGS | {"q"}
"""The elements that may change the speaker."""
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_MAX_NAMES = 10


class SpeakerTracker:
    """Records the turns of the text in `builder`, during a depth-first traversal of `root`."""

    def __init__(self, root: etree._Element, builder: LeidenBuilder) -> None:
        self._root, self._builder = root, builder
        self._turns: list[SpeakerTurn] = []
        self._speaker = ""
        self._has_who = False
        self._outer_states: list[tuple[str, bool]] = []
        self._last_speaker = ""

    def get_turns(self) -> list[SpeakerTurn] | None:
        """Return the turns, or None if the markup names no speaker."""
        return self._turns or None

    def enter_element(self, element: etree._Element, tag: str) -> None:
        """Start the turn of an element whose `tag` is in TAGS."""
        self._outer_states.append((self._speaker, self._has_who))
        name, is_readable = self._resolve_who(element.get("who", ""))
        if name or tag in _UNSPOKEN_TAGS:
            self._has_who = is_readable
            self._start_turn(name)
        elif tag in _SPEECH_TAGS:
            self._has_who = False
            # Perseus divides a speech at each section, and marks the continuations.
            if element.get("rend") == "merge" or element.get("part") in ("M", "F"):
                self._start_turn(self._speaker or self._last_speaker)

    def exit_element(self) -> None:
        self._last_speaker = self._speaker or self._last_speaker
        speaker, self._has_who = self._outer_states.pop()
        self._start_turn(speaker)

    def add_label(self, start: int) -> None:
        """Mark the text from the offset `start` as a label. It names the speaker if `who` does not."""
        if start == self._builder.length:
            return
        if not self._has_who:
            self._speaker = normalize_name(self._builder.get_text(start)) or self._speaker
        while self._turns and self._turns[-1].start >= start:
            self._turns.pop()
        self._turns.append(SpeakerTurn(start, self._builder.length, self._speaker))

    def _start_turn(self, speaker: str) -> None:
        if speaker != self._speaker:
            offset, self._speaker = self._builder.length, speaker
            if self._turns and self._turns[-1].start == offset:
                self._turns.pop()
            self._turns.append(SpeakerTurn(offset, offset, speaker))

    def _resolve_who(self, who: str) -> tuple[str, bool]:
        """Return the names that `who` points to, and whether they are more than identifiers."""
        identifiers = [pointer.rpartition("#")[2] for pointer in who.split()[:_MAX_NAMES]]
        if not identifiers:
            return "", False
        names = [self._names.get(key) or key.replace("_", " ") for key in identifiers]
        name = normalize_name((", " if who.count("#") > 1 else " ").join(names))
        return name, greek.is_greek(name)

    @cached_property
    def _names(self) -> dict[str, str]:
        """The name of each declared character, by its identifier."""
        names = {}
        for element in self._root.iter("{*}person", "{*}personGrp", "{*}role", "{*}castItem"):
            if identifier := element.get(_XML_ID) or element.get("id"):
                name = next(element.iterchildren("{*}persName", "{*}name", "{*}role"), element)
                names[identifier] = normalize_name(xml_parsing.get_normalized_text(name))
        return names
