"""Detection of the unspaced regions of a text, and their segmentation into words.

The input is an outline of the text: its letters as model text, with these symbols between them.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from deltos_core.text import greek
from deltos_core.text.tokenization import orthography_detection as detection
from deltos_services.documentary.alphabet import LETTERS, LOST
from deltos_services.orthography import cues, diacritics, old_attic, viterbi, word_model

SPACE, PUNCTUATION, APOSTROPHE = " ", ".", "'"
LINE_BREAK = "\n"
"""The end of a line, across which a word may continue."""
HARD_LINE_BREAK = "¶"
"""The end of a line after punctuation, or a blank line."""
LINE_BREAK_PATTERN = re.compile(
    rf"(?<![^\S\r\n])[^\S\r\n]*+(?:\r\n?|\n)[^\S\r\n]*+(?:{greek.LINE_NUMBER}[^\S\r\n]*+)?"
)
# The cost that a segmentation must save, against reading each run of letters as one word. An
# unknown name often divides into known words, but seldom into a phrase that the model has counted.
_MIN_GAIN, _MIN_ATTESTED_GAIN = 80, 20
_MIN_GAIN_PER_LETTER, _MIN_GAIN_PER_SEGMENT = 2, 15
_MIN_REGION_LETTERS = 24
_MIN_LINE_LETTERS_PER_RUN = 10
_MAX_IONIC_LETTER_SHARE = 0.015
_WORD_INTERNAL_CHARACTER = re.compile(
    f"[{re.escape(greek.EDITORIAL_SIGNS)}{greek.MARKS}{greek.INVISIBLE}{greek.SPACING_MARKS}hℎͰͱ]"
)
_COMBINING_MARKS = re.compile(f"[{greek.MARKS}]{{0,8}}")
_RUN = re.compile(f"[{LETTERS}]+")
_LONG_RUN = re.compile(f"[{LETTERS}]{{{detection.MIN_LONG_RUN_LETTERS},}}")
_LINE = re.compile(f"[^{LINE_BREAK}{HARD_LINE_BREAK}]+")
_SEGMENT = re.compile(f"[{LETTERS}]++(?:[{LINE_BREAK}{APOSTROPHE}][{LETTERS}]++)*+")

type Span = tuple[int, int]


@dataclass
class Segmentation:
    """The changes that divide an outline into words, as indices into the outline."""

    regions: list[Span] = field(default_factory=list)
    """The spans that are unspaced."""
    word_starts: list[int] = field(default_factory=list)
    """The letters that begin a word and directly follow another letter."""
    joined_line_breaks: list[int] = field(default_factory=list)
    """The line breaks that are inside a word."""
    elisions: list[int] = field(default_factory=list)
    """The last letters of the words that are elided and have no apostrophe."""


def classify_separator(text: str) -> str:
    """Return the outline's symbol for `text`, which stands between two words or gaps."""
    if text == " ":
        return SPACE
    rest, line_break_count = LINE_BREAK_PATTERN.subn("", _WORD_INTERNAL_CHARACTER.sub("", text))
    if line_break_count:
        return HARD_LINE_BREAK if rest or line_break_count > 1 else LINE_BREAK
    if any(map(str.isspace, text)):
        return SPACE
    return APOSTROPHE if not rest.strip(greek.APOSTROPHES) else PUNCTUATION


def segment_outline(outline: str, source: str, offsets: Sequence[int]) -> Segmentation:
    """Segment the unspaced regions of `outline`, whose symbols are at `offsets` in `source`."""
    segmentation = Segmentation()
    for region in _iter_candidate_regions(outline):
        _segment_region(outline, source, offsets, region, segmentation)
        if region not in segmentation.regions[-1:]:  # Its other lines may be ordinary words.
            for run in _LONG_RUN.finditer(outline, *region):
                if run.span() != region:
                    _segment_region(outline, source, offsets, run.span(), segmentation)
    return segmentation


def find_word_ends(letters: str) -> list[int]:
    """Segment `letters`, which are an excerpt of model text that may begin and end inside a word."""
    cue_scorer = cues.CueScorer(letters, letters, [], [])
    decoder = viterbi.Decoder(word_model.load_bundled_model(), letters, cue_scorer.score_spans)
    _, words = decoder.decode_segment(viterbi.Segment(0, len(letters), True, True))
    return [end for end, _ in words]


def _iter_candidate_regions(outline: str) -> Iterator[Span]:
    """Yield each group of lines with hardly any spaces, and each long run in the other lines."""

    total_letter_count = _count_letters(outline)
    is_mostly_unspaced = total_letter_count >= detection.MIN_LETTERS_PER_SPACE * outline.count(
        SPACE
    )

    def lacks_spaces(line: re.Match[str]) -> bool:
        space_count = line[0].strip().count(SPACE)
        min_letter_count = _MIN_LINE_LETTERS_PER_RUN * (space_count + 1)
        # In such a text, one space may follow a speaker's label, or mark a vacat.
        return space_count <= is_mostly_unspaced or _count_letters(line[0]) >= min_letter_count

    for is_unspaced, group in groupby(_LINE.finditer(outline), lacks_spaces):
        lines = list(group)
        start, end = lines[0].start(), lines[-1].end()
        letter_count = _count_letters(outline[start:end])
        is_whole_text = letter_count == total_letter_count
        min_letter_count = detection.MIN_TEXT_LETTERS if is_whole_text else _MIN_REGION_LETTERS
        if is_unspaced and letter_count >= min_letter_count:
            yield start, end
        else:
            yield from (run.span() for run in _LONG_RUN.finditer(outline, start, end))


def _count_letters(outline: str) -> int:
    return sum(map(len, _RUN.findall(outline)))


def _segment_region(
    outline: str, source: str, offsets: Sequence[int], region: Span, segmentation: Segmentation
) -> None:
    """Add the words of `region` to `segmentation`, unless its runs are probably words already."""
    runs = [run.span() for run in _RUN.finditer(outline, *region)]
    indices = [index for run in runs for index in range(*run)]  # Of each letter in `outline`.
    letters = "".join(outline[start:end] for start, end in runs)
    written = [_read_letter(source, offsets[index]) for index in indices]
    if _has_one_accent_per_run(written, [end - start for start, end in runs]):
        return

    def find_letters_after(separator: str) -> list[int]:
        return [
            bisect_left(indices, start) for start, _ in runs[1:] if outline[start - 1] == separator
        ]

    line_starts = find_letters_after(LINE_BREAK)
    cue_scorer = cues.CueScorer(letters, written, line_starts, find_letters_after(APOSTROPHE))
    is_old_attic = letters.count("ω") <= _MAX_IONIC_LETTER_SHARE * len(letters) and (
        detection.may_be_old_attic(
            source[max(offsets[indices[0]] - 1, 0) : offsets[indices[-1]] + 2]
        )
    )
    model = word_model.load_bundled_model()
    find_words = old_attic.find_words if is_old_attic else viterbi.find_known_words
    decoder = viterbi.Decoder(model, letters, cue_scorer.score_spans, find_words)
    gain, words = 0, []
    for match in _SEGMENT.finditer(outline, *region):
        start, end = match.span()
        ends = [bisect_left(indices, run.end()) for run in _RUN.finditer(outline, start, end)]
        segment = viterbi.Segment(
            bisect_left(indices, start),
            ends[-1],
            outline[start - 1 : start] == LOST,
            outline[end : end + 1] == LOST,
        )
        cost, segment_words = decoder.decode_segment(segment)
        gain += decoder.score_words(segment, ends) - cost - _MIN_GAIN_PER_SEGMENT
        words += segment_words
    is_attested = all(
        model.has_bigram(first, second) for (_, first), (_, second) in pairwise(words)
    )
    if gain < (_MIN_ATTESTED_GAIN if is_attested else _MIN_GAIN) + _MIN_GAIN_PER_LETTER * len(
        letters
    ):
        return
    segmentation.regions.append(region)
    word_ends = {end for end, _ in words}
    segmentation.joined_line_breaks += (indices[i] - 1 for i in line_starts if i not in word_ends)
    for (end, word), _ in pairwise(words):
        last, following = indices[end - 1 : end + 1]
        if following == last + 1:
            segmentation.word_starts.append(following)
        if (
            outline[last + 1 : following] in ("", LINE_BREAK)
            and letters[end] in greek.VOWELS
            and model.get_flags(word) & diacritics.ELIDED_FLAG
        ):
            segmentation.elisions.append(last)


def _has_one_accent_per_run(written: Sequence[str], run_lengths: list[int]) -> bool:
    """Return whether the runs are accented as single words, including the longest one."""
    accent_counts = [
        len(diacritics.ACCENT.findall("".join(written[start:end])))
        for start, end in pairwise(accumulate(run_lengths, initial=0))
    ]
    longest_index = run_lengths.index(max(run_lengths))
    return accent_counts[longest_index] == 1 and sum(accent_counts) <= len(run_lengths)


def find_letter_end(source: str, offset: int) -> int:
    """Return the end of the letter at `offset`, with its combining marks."""
    marks = _COMBINING_MARKS.match(source, offset + 1)
    return marks.end() if marks else offset + 1


def _read_letter(source: str, offset: int) -> str:
    return greek.to_nfd(source[offset : find_letter_end(source, offset)])
