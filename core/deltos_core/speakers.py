"""The speaker turns of a dialogue or a play, and their application to tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from deltos_core.document import Document, Sentence
from deltos_core.errors import InputError
from deltos_core.text import greek

MAX_NAME_CHARACTERS = 100
_NAME = re.compile(r"[^\W_](?:.*[^\s.:·\]⟩>})])?")
_get_start = attrgetter("start")


class SpeakerTurn(NamedTuple):
    """A span of a passage with one speaker. It ends where the next turn starts.

    Attributes:
        start: The offset in the passage's text.
        label_end: The end of the label with which the turn begins, or `start` if it has none.
        speaker: The speaker's name. It is empty for narration and stage directions.
    """

    start: int
    label_end: int
    speaker: str


def normalize_name(label: str) -> str:
    """Return `label` without its punctuation, as a value that any output format can hold."""
    printable = "".join(filter(str.isprintable, " ".join(label.split()[:MAX_NAME_CHARACTERS])))
    name = greek.to_nfc(" ".join(printable.replace("|", " ").split()))[:MAX_NAME_CHARACTERS]
    return match[0] if (match := _NAME.search(name)) else ""


def validate_turns(turns: Sequence[SpeakerTurn], text_length: int) -> None:
    """Raise InputError unless `turns` are in order, within the text, and have valid names."""
    offsets = [0, *(offset for turn in turns for offset in turn[:2]), text_length]
    if any(first > second for first, second in pairwise(offsets)):
        raise InputError(
            "the speaker turns overlap or exceed the text: sort them by start, "
            f"with start <= label_end <= {text_length}"
        )
    if any(len(turn.speaker) > MAX_NAME_CHARACTERS for turn in turns):
        raise InputError(f"a speaker has over {MAX_NAME_CHARACTERS} characters: shorten the name")


def slice_turns(turns: Sequence[SpeakerTurn], start: int, end: int) -> list[SpeakerTurn]:
    """Return the turns that cover the offsets from `start` to `end`, relative to `start`."""
    first = max(bisect_right(turns, start, key=_get_start) - 1, 0)
    return [
        SpeakerTurn(
            max(turn.start - start, 0), max(min(turn.label_end, end) - start, 0), turn.speaker
        )
        for turn in turns[first : bisect_left(turns, end, key=_get_start)]
    ]


def apply_turns(document: Document, turns: Sequence[SpeakerTurn]) -> None:
    """Set each token's `speaker` or `is_speaker_label`, and make each label a sentence."""
    tokens = document.tokens
    starts = [token.start - document.offset for token in tokens]
    ends = [*(bisect_left(starts, turn.start) for turn in turns[1:]), len(tokens)]
    for turn, end in zip(turns, ends, strict=True):
        label_end = bisect_left(starts, turn.label_end)
        for token in tokens[bisect_left(starts, turn.start) : label_end]:
            token.is_speaker_label = True
        if turn.speaker:
            for token in tokens[label_end:end]:
                token.speaker = turn.speaker
    document.sentences = [part for s in document.sentences for part in _split_at_labels(s)]


def _split_at_labels(sentence: Sentence) -> Iterator[Sentence]:
    for _, tokens in groupby(sentence.tokens, key=attrgetter("is_speaker_label")):
        yield Sentence(list(tokens))
