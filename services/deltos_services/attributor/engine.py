"""The attributor engine: predicts the date and findspot of an inscription or papyrus."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from deltos_core import artifact
from deltos_core.documentary import (
    Attribution,
    Date,
    Decade,
    Edition,
    EditionOptions,
    Kind,
    Parallel,
    Place,
    Saliency,
)
from deltos_core.errors import LimitError
from deltos_core.model_registry import Device
from deltos_services.attributor import ensemble, features, retrieval_index, saliency
from deltos_services.attributor.ensemble import Floats, Neighbors
from deltos_services.documentary import alphabet, date_bins, notation, transcript
from deltos_services.inference import onnx_session
from deltos_services.inference.lexicon import Indices
from deltos_services.orthography.transcripts import segment_transcript

FILES = (
    *retrieval_index.FILES,
    ensemble.CALIBRATION_FILE,
    *onnx_session.get_graph_files("table"),
    *onnx_session.get_graph_files("heads"),
)
KINDS: tuple[Kind, ...] = get_args(Kind)
MIN_RELIABLE_LETTERS = 50
MAX_SALIENCY_CHARACTERS = 50_000
_MASKED_LOGIT = -1e4


class TextEvidence(NamedTuple):
    """The network input and nearest neighbors of one text, before ensembling."""

    kind: Kind
    is_literary: bool
    letter_count: int
    bag: retrieval_index.FeatureBag
    vector: Floats
    """The network input. [1, embedding]"""
    similarities: Floats
    """The locality-weighted cosine similarity to each indexed text. [texts]"""
    date_neighbor_ids: Indices
    """The indices of the nearest indexed texts of this `kind` that have a date."""
    date_neighbors: Neighbors
    place_neighbor_ids: Indices
    place_neighbors: Neighbors


class AttributorEngine:
    """Attribute texts with an ensemble of a network and nearest-neighbor votes.

    The engine is stateless: a result depends only on its input text.

    Args:
        directory: The directory of an attributor artifact.
        device: The device that runs the ONNX sessions.

    Raises:
        ModelError: If the artifact is missing, corrupt or for another task.
    """

    def __init__(self, directory: Path, device: Device = "cpu") -> None:
        self.manifest = artifact.verify_artifact(directory, "attributor", FILES)
        self._calibrations = ensemble.Calibration.model_validate_json(
            (directory / ensemble.CALIBRATION_FILE).read_bytes()
        ).kinds
        self.retrieval_index = retrieval_index.RetrievalIndex.load(directory)
        self._table = onnx_session.OnnxSession.load(directory, "table", device)
        self._heads = onnx_session.OnnxSession.load(directory, "heads", device)
        self._findspot_kinds = np.array(
            [findspot.kind for findspot in self.retrieval_index.findspots]
        )

    def attribute(self, edition: Edition, options: EditionOptions) -> Attribution:
        """Predict the date and findspot of `edition`.

        Args:
            edition: The text, with its notation and optional kind.
            options: The number of places and parallels to return, and whether to add saliency.

        Returns:
            The date distribution, ranked places, dated parallels and warnings.

        Raises:
            InputError: If the text has no Greek letters or has unbalanced brackets.
            LimitError: If the text is too long, or too long for saliency.
        """
        if options.saliency and len(edition.text) > MAX_SALIENCY_CHARACTERS:
            raise LimitError(
                f"the text exceeds the saliency limit of {MAX_SALIENCY_CHARACTERS} characters: "
                "disable saliency, or split the text"
            )
        text = segment_transcript(notation.transcribe_edition(edition))
        evidence = self.compute_evidence(text, edition.kind)
        calibration = self._calibrations[evidence.kind]
        decade_logits, findspot_logits = self.compute_logits(evidence.vector, evidence.kind)
        year_probabilities = ensemble.predict_year_probabilities(
            decade_logits, evidence.date_neighbors, calibration.date
        )[0]
        (place_probabilities,) = ensemble.predict_place_probabilities(
            findspot_logits, evidence.place_neighbors, calibration.place
        )
        ood_odds = np.exp(
            ensemble.compute_ood_features(
                evidence.place_neighbors, np.array([evidence.letter_count])
            )
            @ calibration.ood_coefficients
        )[0]
        is_of_kind = self._findspot_kinds == KINDS.index(evidence.kind)
        elsewhere = float(ood_odds / (1 + ood_odds)) if is_of_kind.any() else 1.0
        ranked_findspots = [
            i for i in np.argsort(-place_probabilities, kind="stable").tolist() if is_of_kind[i]
        ]
        parallels = zip(
            evidence.date_neighbor_ids[: options.parallels],
            evidence.date_neighbors.similarity[0],
            strict=False,
        )
        result = Attribution(
            edition.text,
            evidence.kind,
            _make_date(year_probabilities),
            [
                self._make_place(index, place_probabilities[index] * (1 - elsewhere))
                for index in ranked_findspots[: options.top]
            ],
            round(elsewhere, 4),
            [
                self._make_parallel(index, similarity)
                for index, similarity in parallels
                if similarity
            ],
            list(_iter_warnings(evidence, calibration, elsewhere)),
            models={"attributor": self.manifest.model.label},
        )
        if options.saliency:
            result.date.saliency = self._compute_date_saliency(
                text, evidence, *result.date.interval
            )
            result.place_saliency = self._compute_place_saliency(
                text, evidence, int(place_probabilities.argmax())
            )
        return result

    def compute_evidence(self, text: transcript.Transcript, kind: Kind | None) -> TextEvidence:
        """Embed `text` and retrieve its nearest neighbors.

        Args:
            text: The parsed text.
            kind: The document kind, or None to predict it.

        Returns:
            The inputs of the ensemble.
        """
        symbols = transcript.to_aligned_model_text(text.symbols)
        index = self.retrieval_index
        bag = index.make_bag(features.extract_features(symbols))
        vectors, inverse, weights = self._embed_features(bag)
        vector = (vectors * np.bincount(inverse, weights, len(vectors))[:, None]).sum(0)[None]
        kind_logits = self._heads(vector=vector.astype(np.float32))[2][0]
        kind = kind or KINDS[kind_logits[: len(KINDS)].argmax()]
        similarities, is_same_kind = index.locality_similarity(bag), index.kind == KINDS.index(kind)
        date_neighbor_ids, date_similarities = retrieval_index.find_nearest(
            index.idf_similarity(bag), is_same_kind & (index.years[:, 0] <= index.years[:, 1])
        )
        place_neighbor_ids, place_similarities = retrieval_index.find_nearest(
            similarities, is_same_kind & (index.place >= 0)
        )
        return TextEvidence(
            kind,
            bool(kind_logits.argmax() == len(KINDS)),
            sum(map(symbols.count, alphabet.LETTERS)),
            bag,
            vector,
            similarities,
            date_neighbor_ids,
            Neighbors(date_similarities[None], index.years[date_neighbor_ids][None]),
            place_neighbor_ids,
            Neighbors(place_similarities[None], index.place[place_neighbor_ids][None]),
        )

    def _embed_features(self, bag: retrieval_index.FeatureBag) -> tuple[Floats, Indices, Floats]:
        """Return the distinct embeddings, and each occurrence's index into them and its weight."""
        rows = self.retrieval_index.rows[bag.feature_id]
        distinct_rows, inverse = np.unique(np.append(rows, 0), return_inverse=True)  # Never empty.
        weights = bag.weight * (rows > 0)
        (vectors,) = self._table(rows=distinct_rows[:, None].astype(np.int32))
        return vectors, inverse[:-1], weights / np.sqrt(weights.sum() + 1)

    def compute_logits(self, vectors: Floats, kind: Kind) -> tuple[Floats, Floats]:
        """Run the network heads.

        Args:
            vectors: Text embeddings. [texts, embedding]
            kind: The document kind. Findspots of the other kind are masked.

        Returns:
            The decade logits [texts, DECADE_COUNT] and findspot logits [texts, findspots].
        """
        decade_logits, findspot_logits, _ = self._heads(vector=vectors.astype(np.float32))
        return decade_logits, np.where(
            self._findspot_kinds == KINDS.index(kind), findspot_logits, _MASKED_LOGIT
        )

    def _compute_date_saliency(
        self, text: transcript.Transcript, evidence: TextEvidence, first_year: int, last_year: int
    ) -> Saliency:
        """Compute saliency for the total probability of `first_year` to `last_year`, inclusive."""
        year_slice = slice(first_year - date_bins.FIRST_YEAR, last_year - date_bins.FIRST_YEAR + 1)
        weights = self._calibrations[evidence.kind].date
        return self._compute_saliency(
            text,
            evidence,
            self.retrieval_index.idf_similarity.compute_contributions(
                evidence.bag, evidence.date_neighbor_ids
            ),
            evidence.date_neighbors,
            lambda logits, neighbors: ensemble.predict_year_probabilities(
                logits[0], neighbors, weights
            )[:, year_slice].sum(1),
        )

    def _compute_place_saliency(
        self, text: transcript.Transcript, evidence: TextEvidence, findspot: int
    ) -> Saliency:
        weights = self._calibrations[evidence.kind].place
        return self._compute_saliency(
            text,
            evidence,
            self.retrieval_index.locality_similarity.compute_contributions(
                evidence.bag, evidence.place_neighbor_ids
            ),
            evidence.place_neighbors,
            lambda logits, neighbors: ensemble.predict_place_probabilities(
                logits[1], neighbors, weights
            )[:, findspot],
        )

    def _compute_saliency(
        self,
        text: transcript.Transcript,
        evidence: TextEvidence,
        similarity_terms: Floats,
        neighbors: Neighbors,
        predict_probability: Callable[[tuple[Floats, Floats], Neighbors], Floats],
    ) -> Saliency:
        """Occlude by subtraction: the network input and the similarities are sums over features."""
        vectors, inverse, weights = self._embed_features(evidence.bag)
        feature_terms = np.hstack(
            [vectors[inverse] * weights[:, None], similarity_terms * (neighbors.similarity > 0)]
        )

        def predict_from_sums(sums: Floats) -> Floats:
            vectors, similarities = np.split(sums, [evidence.vector.shape[1]], 1)
            return predict_probability(
                self.compute_logits(vectors, evidence.kind),
                neighbors._replace(similarity=similarities),
            )

        return saliency.compute_occlusion_saliency(
            text, evidence.bag, feature_terms, predict_from_sums
        )

    def _make_place(self, index: int, probability: float) -> Place:
        name, _, latitude, longitude = self.retrieval_index.findspots[index]
        return Place(name, round(float(probability), 4), latitude, longitude)

    def _make_parallel(self, text_index: int, similarity: float) -> Parallel:
        index = self.retrieval_index
        place = (
            index.findspots[index.place[text_index]].name if index.place[text_index] >= 0 else None
        )
        not_before, not_after = index.years[text_index].tolist()
        return Parallel(
            index.ids[text_index],
            index.urls[text_index],
            not_before,
            not_after,
            round(float(similarity), 4),
            place,
        )


def _make_date(year_probabilities: Floats) -> Date:
    estimate, first_year, last_year = ensemble.get_median_and_interval(year_probabilities)
    decade_probabilities = (
        year_probabilities.reshape(-1, date_bins.YEARS_PER_DECADE).sum(1).round(4).tolist()
    )
    decade_starts = range(
        date_bins.FIRST_YEAR,
        date_bins.FIRST_YEAR + date_bins.YEAR_COUNT,
        date_bins.YEARS_PER_DECADE,
    )
    return Date(
        estimate,
        (first_year, last_year),
        [
            Decade(*pair)
            for pair in zip(decade_starts, decade_probabilities, strict=True)
            if pair[1]
        ],
    )


def _iter_warnings(
    evidence: TextEvidence, calibration: ensemble.KindCalibration, elsewhere: float
) -> Iterator[str]:
    if evidence.letter_count < MIN_RELIABLE_LETTERS:
        yield (
            f"the text has only {evidence.letter_count} letters: "
            f"under {MIN_RELIABLE_LETTERS}, its date and place are guesses"
        )
    if (
        evidence.is_literary
        or evidence.date_neighbors.similarity[0, 0] <= calibration.min_familiar_similarity
    ):
        yield f"the text is unlike any {evidence.kind} that the model knows: doubt its date and its place"
    if elsewhere > 0.5:
        yield "the text is probably from a place that the model has not learned"
