"""The restorer engine: ranks candidate restorations for each gap of a text."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from deltos_core import artifact
from deltos_core.documentary import Edition, EditionOptions, Gap
from deltos_core.errors import InputError, LimitError
from deltos_core.model_registry import Device
from deltos_services.documentary import alphabet, notation, transcript
from deltos_services.inference import onnx_session
from deltos_services.orthography.transcripts import segment_transcript
from deltos_services.restorer import (
    accents,
    contexts,
    gap_group,
    ngrams,
    ranking,
    saliency,
    unspaced,
)
from deltos_services.restorer.beam_search import BeamSearch
from deltos_services.restorer.cache_lm import CacheLanguageModel
from deltos_services.restorer.language_model import CharLanguageModel

GRAPH_NAMES = ("forward", "backward")
FILES = (
    *ngrams.FILES,
    accents.FILE,
    ranking.CALIBRATION_FILE,
    *(file for name in GRAPH_NAMES for file in onnx_session.get_graph_files(name)),
)
MAX_GAP_LENGTH = 200
MAX_GAP_COUNT = 1000
MAX_MISSING_LETTERS = 20_000


class RestorerEngine:
    """Restore gaps by beam search with a forward and a backward character language model.

    The engine is stateless: a result depends only on its input text.

    Args:
        directory: The directory of a restorer artifact.
        device: The device that runs the ONNX sessions.

    Raises:
        ModelError: If the artifact is missing, corrupt or for another task.
    """

    def __init__(self, directory: Path, device: Device = "cpu") -> None:
        self.manifest = artifact.verify_artifact(directory, "restorer", FILES)
        self._calibration = ranking.Calibration.model_validate_json(
            (directory / ranking.CALIBRATION_FILE).read_bytes()
        )
        tables = ngrams.Ngrams.load(directory)
        letters = tables.letters

        def load_direction(direction: int) -> tuple[onnx_session.OnnxSession, ngrams.NgramIndex]:
            index = ngrams.NgramIndex(tables, ngrams.Trie(letters, backward=bool(direction)))
            return onnx_session.OnnxSession.load(directory, GRAPH_NAMES[direction], device), index

        with ThreadPoolExecutor() as executor:  # Sorting the tables is most of a cold start.
            directions = executor.map(load_direction, range(len(GRAPH_NAMES)))
            self._accents = accents.AccentRestorer(directory, tables)
            self._directions = list(directions)

    def iter_restored_gaps(self, edition: Edition, options: EditionOptions) -> Iterator[Gap]:
        """Restore the gaps of `edition` lazily, so that a caller can cancel between them.

        Args:
            edition: The text, with its notation, optional kind and readings to score.
            options: The number of candidates for each gap, and whether to add saliency.

        Yields:
            Each gap in text order, with its ranked candidates and scored readings.

        Raises:
            InputError: If the text is malformed or has no gap, or a reading does not fit its gap.
            LimitError: If the text, a gap or the number of gaps exceeds its limit.
        """
        text = segment_transcript(notation.transcribe_edition(edition))
        _check_gaps(text, edition)
        readings = _parse_readings(text, edition)
        make_model = partial(self._make_language_model, contexts.KINDS.index(edition.kind))
        positions = [
            match.start() for match in re.finditer(re.escape(transcript.GAP), text.symbols)
        ]

        @lru_cache(2)
        def search_group(
            members: range,
        ) -> tuple[list[ranking.BidirectionalSearch], list[ranking.Hypothesis]]:
            searches = self.build_searches(text, members, positions, edition.kind)
            return searches, [
                hypothesis
                for search in searches
                for hypothesis in search.propose_hypotheses(options.top, len(searches))
            ]

        # The other gaps of a group get provisional fills, each fixed when its own gap is yielded.
        planned_fills: dict[int, str] = {}
        for index, (lacuna, position) in enumerate(zip(text.lacunae, positions, strict=True)):
            members = gap_group.find_group_members(index, text.lacunae, positions)
            searches, hypotheses = search_group(members)
            member_index = members.index(index)
            # If the group excludes the previous gap, its first gap keeps its provisional fill.
            fixed_fills = tuple(
                planned_fills[i] for i in members[: member_index or 1] if i in planned_fills
            )
            joint_fills = ranking.select_joint_reading(
                searches, hypotheses, fixed_fills, self._calibration
            )
            unspaced_source = text.unspaced_sources.get(index)
            reading_variants = [
                _list_word_break_variants(
                    unspaced.insert_word_breaks(fill, text, position) if unspaced_source else fill,
                    text,
                    index,
                    position,
                )
                for fill in readings.get(index, [])
            ]
            extra_fills = [*chain(*reading_variants)]
            if all(
                hypothesis.fills[member_index] != joint_fills[member_index]
                for hypothesis in hypotheses
            ):
                extra_fills.append(joint_fills[member_index])
            probabilities = self._compute_probabilities(
                searches, hypotheses, member_index, extra_fills
            )
            if unspaced_source:
                searched_fills = {hypothesis.fills[member_index] for hypothesis in hypotheses}
                probabilities = unspaced.merge_probabilities(probabilities, searched_fills)
            ranked = list(probabilities)
            if fixed_fills or len(members) > 1:
                ranked.sort(key=joint_fills[member_index].__ne__)
            if unspaced_source:
                ranked = unspaced.drop_duplicates(ranked)
            planned_fills |= dict(zip(members, joint_fills, strict=True)) | {index: ranked[0]}
            before, after = accents.get_word_context(
                text, position, {positions[i]: planned_fills[i] for i in members}
            )
            reading_fills = [
                max(fills, key=probabilities.__getitem__) for fills in reading_variants
            ]
            candidate_lists = [
                [
                    self._accents.make_candidate(before, fill, after, probabilities[fill])
                    for fill in fills
                ]
                for fills in (ranked[: options.top], reading_fills)
            ]
            if unspaced_source:
                unspaced.match_spelling(chain(*candidate_lists), unspaced_source)
            gap_saliency = (
                saliency.compute_saliency(text, position, ranked[0], make_model)
                if options.saliency
                else None
            )
            yield Gap(
                lacuna.start, lacuna.end, candidate_lists[0], candidate_lists[1], gap_saliency
            )

    def build_searches(
        self, text: transcript.Transcript, members: range, positions: list[int], kind: str | None
    ) -> list[ranking.BidirectionalSearch]:
        """Build the searches of a gap group, one for each spelling of its mute iotas.

        The training data has both subscripts and adscripts, and the result must not depend on which
        the input uses.

        Args:
            text: The parsed text.
            members: The indices in `text.lacunae` of the group's gaps.
            positions: The index in `text.symbols` of every gap.
            kind: The document kind, or None if it is unknown.

        Returns:
            A search without mute iotas and, if the context has any, a second one with adscripts.
        """
        first, last = positions[members[0]], positions[members[-1]]
        context = text.symbols[
            max(first - gap_group.CONTEXT_LENGTH, 0) : last + gap_group.CONTEXT_LENGTH
        ]
        spellings = [transcript.drop_mute_iotas]
        if transcript.expand_mute_iotas(context) != transcript.drop_mute_iotas(context):
            spellings.append(transcript.expand_mute_iotas)
        searches = []
        for spell in spellings:
            group = gap_group.GapGroup.from_symbols(
                text.symbols, first, last, [text.lacunae[i] for i in members], spell
            )
            beam_searches = (
                BeamSearch(
                    self._make_language_model(
                        contexts.KINDS.index(kind), direction, directed_group.get_cache_text()
                    ),
                    directed_group,
                )
                for direction, directed_group in enumerate((group, group.reverse_direction()))
            )
            searches.append(ranking.BidirectionalSearch(group, *beam_searches))
        return searches

    def _compute_probabilities(
        self,
        searches: list[ranking.BidirectionalSearch],
        hypotheses: list[ranking.Hypothesis],
        member_index: int,
        extra_fills: list[str],
    ) -> dict[str, float]:
        """Return the probability of each fill of gap `member_index`, including `extra_fills`.

        An extra fill is scored with the best hypothesis' fills in the group's other gaps.
        """
        best_fills = max(hypotheses, key=lambda hypothesis: hypothesis.score).fills
        candidates = [
            (*best_fills[:member_index], fill, *best_fills[member_index + 1 :])
            for fill in extra_fills
        ]
        extra_hypotheses = [
            hypothesis for search in searches for hypothesis in search.score_fills(candidates)
        ]
        return ranking.compute_fill_probabilities(
            hypotheses, member_index, self._calibration, extra_hypotheses
        )

    def _make_language_model(self, kind: int, direction: int, text: str) -> CharLanguageModel:
        width = self.manifest.training["shape"]["hidden"]
        return CharLanguageModel(
            *self._directions[direction], width, kind, CacheLanguageModel(alphabet.encode(text))
        )


def _check_gaps(text: transcript.Transcript, edition: Edition) -> None:
    if not text.lacunae:
        gap_syntax = (
            "? for each lost character, or #"
            if edition.notation == "ithaca"
            else "[...], [.5], [ca.5] or [---]. For ???, use the ithaca notation"
        )
        raise InputError(f"the text has no gap: in {edition.notation} notation, write {gap_syntax}")
    for lacuna in text.lacunae:
        if (lacuna.length or 0) > MAX_GAP_LENGTH:
            raise LimitError(
                f"the gap at offset {lacuna.start} has {lacuna.length} letters, and the limit is "
                f"{MAX_GAP_LENGTH}: write --- without brackets to skip it"
            )
    missing_count = sum(gap_group.get_allowed_lengths(lacuna)[-1] for lacuna in text.lacunae)
    if len(text.lacunae) > MAX_GAP_COUNT or missing_count > MAX_MISSING_LETTERS:
        raise LimitError(
            f"the text has {len(text.lacunae)} gaps of up to {missing_count} letters in all, and the limits "
            f"are {MAX_GAP_COUNT} and {MAX_MISSING_LETTERS}: split the text"
        )


def _list_word_break_variants(
    fill: str, text: transcript.Transcript, index: int, position: int
) -> list[str]:
    """Return `fill` with and without a word break at each end that touches a letter."""
    if text.lacunae[index].counts_spaces:
        return [fill]
    ends = (
        (text.symbols[position - 1 : position], fill[0]),
        (text.symbols[position + 1 : position + 2], fill[-1]),
    )
    prefixes, suffixes = (
        ("", " ") if neighbor.isalpha() and end != " " else ("",) for neighbor, end in ends
    )
    return [before + fill + after for before in prefixes for after in suffixes]


def _parse_readings(text: transcript.Transcript, edition: Edition) -> dict[int, list[str]]:
    """Validate `edition.readings` and return them as model text, by gap index."""
    readings: dict[int, list[str]] = {}
    for index, reading in edition.readings:
        if not 0 <= index < len(text.lacunae):
            raise InputError(
                f"a reading's gap index is out of range: the text has {len(text.lacunae)} gap(s)"
            )
        lacuna = text.lacunae[index]
        letters = transcript.keep_written_iotas(
            notation.parse_notation(reading[: 10 * MAX_GAP_LENGTH]).symbols
        )
        fill = (
            " " * reading[:1].isspace() + letters + " " * (bool(letters) and reading[-1].isspace())
        )
        if not re.fullmatch(f"[{alphabet.LETTERS} ]+", fill):
            raise InputError(f"the reading {reading[:40]!r} must be Greek letters and spaces")
        length = gap_group.measure_fill(lacuna, fill)
        allowed_lengths = (
            gap_group.get_allowed_lengths(lacuna) if lacuna.length else range(1, MAX_GAP_LENGTH + 1)
        )
        if length not in allowed_lengths:
            expected = (
                f"{allowed_lengths[0]} to {allowed_lengths[-1]}"
                if len(allowed_lengths) > 1
                else allowed_lengths[0]
            )
            raise InputError(
                f"the reading {reading[:40]!r} has a length of {length}, but its gap requires {expected}: "
                "change the reading or the gap"
            )
        readings.setdefault(index, []).append(fill)
    return readings
