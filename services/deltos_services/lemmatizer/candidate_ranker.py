"""The default lemmatizer, which ranks candidates from the lexicon and the ending rules."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from deltos_core import artifact
from deltos_core.document import Alternative
from deltos_core.model_registry import Device
from deltos_core.passage import MAX_ALTERNATIVES
from deltos_services.inference import lexicon, onnx_session
from deltos_services.lemmatizer import endings, headwords, stems
from deltos_services.lemmatizer.candidates import CandidateGenerator
from deltos_services.lemmatizer.rankings import LemmaQuery, Ranking
from deltos_services.lemmatizer.tables import load_tables


class CandidateRanker:
    FILES = (
        *lexicon.FILES,
        *headwords.FILES,
        endings.FILE,
        *onnx_session.get_graph_files("ranker"),
    )

    def __init__(self, directory: Path, device: Device) -> None:
        has_stems = stems.FILE in artifact.read_manifest(directory).files
        self._generate_candidates = CandidateGenerator(
            *load_tables(directory), stems.StemTable.load(directory) if has_stems else None
        )
        self._ranker = onnx_session.OnnxSession.load(directory, "ranker", device)

    def __call__(self, queries: list[LemmaQuery]) -> Iterable[Ranking]:
        """Return the ranked lemmas of each query, in the order of `queries`."""
        candidates = self._generate_candidates(queries)
        # A score is the log odds against "no candidate is correct", whose score is 0.
        odds = np.full(len(candidates.query_indices), np.inf)
        if len(candidates.ambiguous_indices):
            (scores,) = self._ranker(rows=candidates.rows, measures=candidates.dense_features)
            odds[candidates.ambiguous_indices] = np.exp(scores[:, 0].astype(np.float64))
        total = np.bincount(candidates.query_indices, odds)[candidates.query_indices] + 1
        probabilities = np.divide(odds, total, out=np.ones_like(odds), where=np.isfinite(odds))
        order = np.lexsort((-probabilities, candidates.query_indices))
        rankings: list[list[Alternative]] = [[] for _ in queries]
        for row, query_index, probability in zip(
            order.tolist(),
            candidates.query_indices.tolist(),
            probabilities[order].round(4).tolist(),
            strict=True,
        ):
            ranking = rankings[query_index]
            if not ranking or (probability and len(ranking) < MAX_ALTERNATIVES):
                ranking.append(Alternative(candidates.lemmas[row], probability))
        return map(tuple, rankings)
