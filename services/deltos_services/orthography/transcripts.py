"""Segmentation of an unspaced inscription or papyrus, for the restorer and the attributor."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from deltos_core.text.tokenization.orthography_detection import may_be_unspaced
from deltos_services.documentary import alphabet, transcript
from deltos_services.documentary.transcript import ADSCRIPT, GAP, Transcript
from deltos_services.orthography import segmentation


@dataclass
class SegmentedTranscript(Transcript):
    """A transcript whose symbols have the word breaks that its source lacks."""

    word_starts: frozenset[int] = frozenset()
    """The source offsets of the letters that get a word break before them."""
    joined_line_breaks: frozenset[int] = frozenset()
    """The source offsets of the line breaks that are inside a word."""
    unspaced_sources: dict[int, str] = field(default_factory=dict)
    """For the index of each lacuna in an unspaced region, the source of that region."""

    @cached_property
    def symbols(self) -> str:
        if not self.word_starts and not self.joined_line_breaks:
            return super().symbols
        # An iota that begins a word is not the adscript of the preceding one.
        return "".join(symbol for _, symbol in self._entries).replace(f" {ADSCRIPT}", " ι")

    @cached_property
    def offsets(self) -> list[int]:
        if not self.word_starts and not self.joined_line_breaks:
            return super().offsets
        return [offset for offset, _ in self._entries]

    @cached_property
    def _entries(self) -> list[tuple[int, str]]:
        return [
            (offset, symbol)
            for offset, masked in enumerate(self.mask)
            if masked != transcript.SKIPPED and offset not in self.joined_line_breaks
            for symbol in ((" ", masked) if offset in self.word_starts else masked)
        ]


def segment_transcript(text: Transcript) -> SegmentedTranscript:
    """Return `text` with its unspaced regions divided into words."""
    words = segmentation.Segmentation()
    if may_be_unspaced(text.source):
        words = segmentation.segment_outline(_make_outline(text), text.source, text.offsets)
    if not words.regions:
        return SegmentedTranscript(text.source, text.mask, text.lacunae)
    region_sources = [
        text.source[slice(*text.get_source_span(*region))] for region in words.regions
    ]
    gap_indices = (index for index, symbol in enumerate(text.symbols) if symbol == GAP)
    lacunae, unspaced_sources = list(text.lacunae), {}
    for lacuna_index, index in enumerate(gap_indices):
        region_index = bisect_right(words.regions, index + 1, key=lambda region: region[0]) - 1
        if region_index >= 0 and index <= words.regions[region_index][1]:
            unspaced_sources[lacuna_index] = region_sources[region_index]
            lacunae[lacuna_index] = lacunae[lacuna_index]._replace(counts_spaces=False)
    word_starts, joined_line_breaks = (
        frozenset(text.offsets[index] for index in indices)
        for indices in (words.word_starts, words.joined_line_breaks)
    )
    return SegmentedTranscript(
        text.source, text.mask, lacunae, word_starts, joined_line_breaks, unspaced_sources
    )


def _make_outline(text: Transcript) -> str:
    """Return a symbol of `segmentation` for each of `text.symbols`."""
    outline = list(transcript.keep_written_iotas(text.symbols).replace(GAP, alphabet.LOST))
    lacuna_ends = {lacuna.start: lacuna.end for lacuna in text.lacunae}
    for index in range(1, len(outline) - 1):
        if outline[index] == " ":
            previous, _, following = text.offsets[index - 1 : index + 2]
            start = lacuna_ends.get(previous, previous + 1)
            outline[index] = segmentation.classify_separator(text.source[start:following])
    return "".join(outline)
