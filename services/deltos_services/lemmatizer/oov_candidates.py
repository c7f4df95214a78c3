"""Candidate lemmas for out-of-vocabulary (OOV) forms."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import chain, islice

from deltos_core.text import greek
from deltos_services.inference.lexicon import Lexicon
from deltos_services.lemmatizer import accent_conflicts, accents, endings, morphology
from deltos_services.lemmatizer.headwords import Headwords
from deltos_services.lemmatizer.stems import StemTable

_VERB_ENDINGS = ("ω", "μι", "μαι", "μί")
_MAX_GENERATION_RULES = 3
_MAX_NEIGHBOURS_PER_PREFIX = 8
_MIN_COMPOUND_SCORE = 0.9
_MIN_HEADWORD_SCORE = endings.to_log_scale(0.02)


class CandidateFeature(IntEnum):
    """The column of each feature of an OOV candidate. Each score is between 0 and 1."""

    ENDING = 0
    ENDING_UNAUGMENTED = 1
    ENDING_OF_ANY_TAG = 2
    GENERATED = 3
    RESPELLED = 4
    RESPELLED_SAME_TAG = 5
    COMPOUND = 6
    COMPOUND_SAME_TAG = 7
    NEIGHBOUR = 8
    NEIGHBOUR_SAME_CLASS = 9
    NEIGHBOUR_STEM = 10
    NEIGHBOUR_OVERLAP = 11
    # Only a ranker with a stem table reads these:
    STEM = 12
    STEM_UNAUGMENTED = 13
    STEM_COMPOUND = 14
    STEM_RESPELLED = 15
    ACCENT_CONFLICT = 16
    COMMON_PREFIX = 17
    LENGTH_RATIO = 18


# A candidate is a lemma id, or the text of a new lemma.
OovCandidates = dict[int | str, list[float]]
ScoredCandidate = tuple[int | str, CandidateFeature, float]
ScoredCandidates = Iterator[ScoredCandidate]


class OovCandidateGenerator:
    def __init__(
        self,
        lexicon: Lexicon,
        headwords: Headwords,
        rules: endings.EndingRules,
        stems: StemTable | None,
        is_attested: memoryview,
    ) -> None:
        """`is_attested` holds, for each lemma id, whether it is in a dictionary or the lexicon."""
        self._lexicon, self._headwords = lexicon, headwords
        self._endings, self._is_attested = rules, is_attested
        self._tags: list[str] = lexicon.tags.tolist()
        self._stems, self._preferred_ids = stems, headwords.get_preferred_ids().data
        self._score_analyses = lru_cache(1 << 12)(self._compute_analysis_scores)

    def __call__(self, form: str, tag: str | None) -> OovCandidates:
        """Generate the candidate lemmas of an OOV form.

        Args:
            form: The word form.
            tag: Its tag, or None if that is unknown.

        Returns:
            At least one candidate, each with a score for every `CandidateFeature`.
        """
        folded, letters = greek.get_spellings(form)
        may_be_verb = not tag or tag[0] == "v"
        stems = [letters]
        if may_be_verb:
            stems += morphology.strip_augment(letters, tag[3] if tag else "-")
        scored = self._find_by_stem(stems, tag)
        # The slower search is skipped if a stem and an ending explain both the form and its tag,
        # except for a capitalized form, which may be a new name.
        is_explained = not form[0].isupper() and any(
            score == 1 and feature != CandidateFeature.STEM_RESPELLED and isinstance(lemma, int)
            for lemma, feature, score in scored
        )
        compounds = list(self._iter_by_preverb(letters, tag)) if may_be_verb else []
        candidates: OovCandidates = {}
        for lemma, feature, score in chain(
            scored,
            compounds,
            self._iter_by_respelling(letters, tag),
            () if is_explained else self._iter_by_analogy(form, tag, stems, compounds),
        ):
            if isinstance(lemma, str):
                lemma = self._resolve_lemma(lemma)
            scores = candidates.get(lemma) or candidates.setdefault(
                lemma, [0.0] * len(CandidateFeature)
            )
            if score > scores[feature]:
                scores[feature] = score
        if self._stems:
            self._add_spelling_features(form, stems, candidates)
        return candidates or {folded: [0.0] * len(CandidateFeature)}

    def _add_spelling_features(
        self, form: str, stems: list[str], candidates: OovCandidates
    ) -> None:
        """Score each candidate's spelling. If its accent conflicts, add its homographs that fit."""
        for lemma, scores in list(candidates.items()):
            text = self._headwords[lemma] if isinstance(lemma, int) else lemma
            scores[CandidateFeature.ACCENT_CONFLICT :] = _compare_spellings(form, stems, text)
            if scores[CandidateFeature.ACCENT_CONFLICT] and isinstance(lemma, int):
                for rival_id in self._find_lemma_ids(greek.get_bare_form(text)):
                    if not accent_conflicts.has_conflict(form, self._headwords[rival_id]):
                        rival_scores = candidates.setdefault(rival_id, scores.copy())
                        rival_scores[CandidateFeature.ACCENT_CONFLICT] = 0

    def _iter_by_analogy(
        self, form: str, tag: str | None, stems: list[str], compounds: list[ScoredCandidate]
    ) -> ScoredCandidates:
        """Yield the lemmas that ending rules and similar forms suggest."""
        letters = stems[0]
        rules = self._endings.find_rules(letters, endings.get_tag_class(tag))
        headword_candidates = list(self._iter_by_ending(stems[:1], rules, CandidateFeature.ENDING))
        yield from headword_candidates
        yield from self._iter_by_ending(stems[1:], rules, CandidateFeature.ENDING_UNAUGMENTED)
        any_tag_rules = self._endings.find_rules(letters, endings.ANY_TAG)
        yield from self._iter_by_ending(stems, any_tag_rules, CandidateFeature.ENDING_OF_ANY_TAG)
        # The neighbour search is skipped for a compound of a known form with the same tag.
        if not any(
            feature == CandidateFeature.COMPOUND_SAME_TAG and score > _MIN_COMPOUND_SCORE
            for _, feature, score in compounds
        ):
            yield from self._iter_by_neighbour(letters, tag)
        # No lemma is generated if a probable rule yields a headword, except for a capitalized form.
        if form[0].isupper() or all(
            score <= _MIN_HEADWORD_SCORE for _, _, score in headword_candidates
        ):
            yield from _generate_lemmas(form, tag, stems, rules)

    def _find_by_stem(self, spellings: list[str], tag: str | None) -> list[ScoredCandidate]:
        """Return the lemmas in the stem table. `spellings` has the bare form, then it unaugmented."""
        if self._stems is None:
            return []
        letters, find_lemmas = spellings[0], self._stems.find_lemmas
        is_elided = letters.endswith(greek.APOSTROPHE)
        scored: list[ScoredCandidate] = [
            (lemma_id, CandidateFeature.STEM_UNAUGMENTED if index else CandidateFeature.STEM, score)
            for index, spelling in enumerate(dict.fromkeys(spellings))
            for unelided in (morphology.restore_elision(spelling) if is_elided else (spelling,))
            for lemma_id, score in find_lemmas(unelided, tag)
        ]
        tense = tag[3] if tag else "-"
        may_be_verb = not scored or not tag or tag[0] == "v"
        if may_be_verb and all(score < 1 for _, _, score in scored):
            scored += [
                (compound, CandidateFeature.STEM_COMPOUND, score)
                for preverbs, simplex in morphology.iter_preverb_splits(letters)
                for spelling in dict.fromkeys((simplex, *morphology.strip_augment(simplex, tense)))
                for lemma_id, score in find_lemmas(spelling, tag)
                if (lemma := self._headwords[lemma_id]).endswith(_VERB_ENDINGS)
                for compound in self._find_compounds(preverbs, lemma)
            ]
        return scored or [
            (lemma_id, CandidateFeature.STEM_RESPELLED, score)
            for spelling in (() if is_elided else morphology.generate_respellings(letters))
            for lemma_id, score in find_lemmas(spelling, tag)
        ]

    def _iter_by_ending(
        self, stems: list[str], rules: endings.Rules, feature: CandidateFeature
    ) -> ScoredCandidates:
        bare_forms = self._headwords.letters
        for stem in stems:
            size = len(stem)
            for (strip, add), probability in rules.changes.items():
                if strip < size and (letters := stem[: size - strip] + add) in bare_forms:
                    for lemma_id in self._find_lemma_ids(letters):
                        yield lemma_id, feature, endings.to_log_scale(probability)

    def _iter_by_respelling(self, letters: str, tag: str | None) -> ScoredCandidates:
        for spelling in morphology.generate_respellings(letters):
            for lemma_id, attested_tag, score in self._score_analyses(spelling):
                yield (
                    lemma_id,
                    CandidateFeature.RESPELLED_SAME_TAG
                    if attested_tag == tag
                    else CandidateFeature.RESPELLED,
                    score,
                )

    def _iter_by_preverb(self, letters: str, tag: str | None) -> ScoredCandidates:
        """Yield the compounds of simplex verbs that are in the lexicon."""
        for preverbs, stem in morphology.iter_preverb_splits(letters):
            for lemma_id, attested_tag, score in self._score_analyses(stem):
                if attested_tag[0] == "v":
                    feature = (
                        CandidateFeature.COMPOUND_SAME_TAG
                        if attested_tag == tag
                        else CandidateFeature.COMPOUND
                    )
                    for lemma in self._find_compounds(preverbs, self._headwords[lemma_id]):
                        yield lemma, feature, score

    def _find_compounds(self, preverbs: tuple[str, ...], simplex: str) -> Sequence[int | str]:
        """Return the ids of the known lemmas with a compound's letters, or else its spelling."""
        compound = morphology.build_compound(preverbs, simplex)
        letters = greek.get_bare_form(compound)
        # The compound's headword may be in the other voice.
        other = letters[:-1] + "ομαι" if letters.endswith("ω") else letters.replace("ομαι", "ω")
        return self._find_lemma_ids(letters) or self._find_lemma_ids(other) or [compound]

    def _iter_by_neighbour(self, letters: str, tag: str | None) -> ScoredCandidates:
        """Yield the lemmas of the known forms that have the longest common prefix with `letters`."""
        neighbours: dict[str, int] = {}
        for prefix_length in range(len(letters), max(len(letters) - 8, 2), -1):
            for form in islice(
                self._lexicon.forms.iterkeys(letters[:prefix_length]), _MAX_NEIGHBOURS_PER_PREFIX
            ):
                neighbours.setdefault(form, prefix_length)
            if len(neighbours) > 2:
                break
        tag_class = endings.get_tag_class(tag)
        for neighbour, prefix_length in neighbours.items():
            similarity = (len(letters) + len(neighbour) - 2 * prefix_length + 1) ** -0.5
            for lemma_id, attested_tag, _ in self._score_analyses(neighbour):
                same_class = endings.get_tag_class(attested_tag) == tag_class
                yield (
                    lemma_id,
                    CandidateFeature.NEIGHBOUR_SAME_CLASS
                    if same_class
                    else CandidateFeature.NEIGHBOUR,
                    similarity,
                )
                yield lemma_id, CandidateFeature.NEIGHBOUR_STEM, min(prefix_length / 10, 1)
                yield (
                    lemma_id,
                    CandidateFeature.NEIGHBOUR_OVERLAP,
                    prefix_length / max(len(letters), len(neighbour)),
                )

    def _find_lemma_ids(self, letters: str) -> list[int]:
        return [
            lemma_id
            for headword_id in self._headwords.find_by_letters(letters)
            if self._is_attested[lemma_id := self._preferred_ids[headword_id]]
        ]

    def _resolve_lemma(self, lemma: str) -> int | str:
        """Return the id of a generated lemma if it is known, and otherwise `lemma`."""
        for headword_id in self._headwords.find_by_letters(greek.get_bare_form(lemma)):
            lemma_id: int = self._preferred_ids[headword_id]
            if self._headwords[headword_id] == lemma and self._is_attested[lemma_id]:
                return lemma_id
        return lemma

    def _compute_analysis_scores(self, letters: str) -> list[tuple[int, str, float]]:
        """Return the lemma id, tag and score of each lexicon entry of the bare form `letters`."""
        entries = self._lexicon.get_analyses(letters)
        total = sum(count for _, _, count in entries) + 1
        return [(lemma, self._tags[tag], (count / total) ** 0.5) for lemma, tag, count in entries]


def _compare_spellings(form: str, stems: list[str], lemma: str) -> tuple[float, float, float]:
    """Return the scores for ACCENT_CONFLICT, COMMON_PREFIX and LENGTH_RATIO."""
    letters = greek.get_bare_form(lemma)
    prefix_length = max(morphology.count_common_prefix(stem, letters) for stem in stems)
    has_nominal_stem = prefix_length >= len(letters) - 3 and not lemma.endswith(_VERB_ENDINGS)
    return (
        has_nominal_stem and accent_conflicts.has_conflict(form, lemma),
        prefix_length / (len(letters) or 1),
        len(letters) / (len(letters) + len(stems[0]) + 1),
    )


def _generate_lemmas(
    form: str, tag: str | None, stems: list[str], rules: endings.Rules
) -> ScoredCandidates:
    """Generate new lemmas with the most probable ending rules."""
    folded, letters = greek.get_spellings(form)
    form_accent_index = accents.find_accent(folded)[0]
    rough = accents.is_rough(folded)
    has_augment = tag is not None and tag[0] == "v" and (tag[3] in "rl" or tag[3:5] in ("ai", "ii"))
    is_name = form[0].isupper() and (not tag or tag[0] in "na")
    applicable_rules = (
        (rule, probability)
        for rule, probability in rules.probabilities.items()
        if rule.strip < len(letters) - 1
    )
    for rule, probability in islice(applicable_rules, _MAX_GENERATION_RULES):
        for stem in stems[1:3] if has_augment and stems[1:] else stems[:1]:
            length = max(len(stem) - rule.strip, 1)
            word = (
                accents.get_stem(folded, length) if stem is letters else stem[:length]
            ) + rule.add
            rule_accent_index = accents.count_syllables(word) - (rule.syllable or 2)
            syllable = (
                form_accent_index
                if not rule.syllable and form_accent_index >= 0
                else rule_accent_index
            )
            lemma = accents.add_diacritics(word, syllable, rule.mark, rough=rough)
            yield lemma, CandidateFeature.GENERATED, endings.to_log_scale(probability)
            if is_name:
                yield (
                    greek.to_nfc(greek.to_nfd(lemma).capitalize()),
                    CandidateFeature.GENERATED,
                    endings.to_log_scale(probability),
                )
