"""The lemmatizer's gRPC servicer."""

import asyncio

from deltos_core import grpc_codec, passage
from deltos_core.model_registry import Model
from deltos_protos.v1 import lemmatizer_pb2 as pb
from deltos_services.lemmatizer import rankings
from deltos_services.lemmatizer.engine import LemmatizerEngine
from deltos_services.lexical_rules import vocabulary
from deltos_services.lexical_rules.runner import RuleRunner
from deltos_services.pipeline import LemmatizeStage
from deltos_services.serving.dynamic_batcher import DynamicBatcher
from deltos_services.serving.servicers import base, passages
from deltos_services.serving.settings import ServiceSettings


class LemmatizerServicer(base.Servicer[LemmatizerEngine]):
    """Batches (form, tag) queries instead of sentences, so that requests share their duplicates."""

    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__(settings, LemmatizerEngine)
        self._batcher = DynamicBatcher(self._rank_batch, lambda _: 1, settings)

    def warm_up(self, engine: LemmatizerEngine, text: str) -> None:
        vocabulary.warm_up()
        LemmatizeStage().annotate_sentences(engine, passage.Passage(text).to_document().sentences)

    async def Lemmatize(self, request: pb.LemmatizeRequest) -> pb.LemmatizeResponse:
        passage.check_alternatives(request.alternatives)
        engine, model = self.get_engine(request.model)
        batch = await passages.decode_documents(request.passages)
        results = batch.chunks
        sentences = passage.collect_sentences(results)
        rules = await passages.offload_if_large(results, RuleRunner, results)
        rankings_by_query = await self._submit_queries(engine, rankings.collect_queries(sentences))
        rankings.assign_lemmas(sentences, rankings_by_query, request.alternatives)
        await passages.offload_if_large(results, rules.revise_lemmas, model, request.alternatives)
        rules.restore_forms()
        response = pb.LemmatizeResponse(models=[grpc_codec.encode_model(model)])
        await passages.add_results(batch, response)
        return response

    async def ListLemmatizers(self, _: pb.ListLemmatizersRequest) -> pb.ListLemmatizersResponse:
        return pb.ListLemmatizersResponse(models=self.list_models())

    async def rank_lemmas(
        self, model_name: str, queries: list[rankings.LemmaQuery], alternatives: int
    ) -> tuple[Model, list[list[tuple[str, float]]]]:
        """Serve the parser's replica through a Ray handle. Plain tuples are the fastest to pickle."""
        engine, model = self.get_engine(model_name)
        rankings_by_query = await self._submit_queries(engine, queries)
        count = alternatives or 1
        return model, [
            [(lemma, probability) for lemma, probability in rankings_by_query[query][:count]]
            for query in queries
        ]

    async def _submit_queries(
        self, engine: LemmatizerEngine, queries: list[rankings.LemmaQuery]
    ) -> dict[rankings.LemmaQuery, rankings.Ranking]:
        batches = await self._batcher(engine, queries)
        if len(batches) == 1:
            return batches[0]
        return {query: ranking for batch in batches for query, ranking in batch.items()}

    async def _rank_batch(
        self, engine: LemmatizerEngine, queries: list[rankings.LemmaQuery]
    ) -> dict[rankings.LemmaQuery, rankings.Ranking]:
        self.metrics.record_batch(len(queries), len(queries))
        return await asyncio.to_thread(engine.rank_lemmas, list(dict.fromkeys(queries)))
