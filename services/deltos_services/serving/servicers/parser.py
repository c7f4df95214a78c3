"""The parser's gRPC servicer."""

import asyncio
from collections.abc import AsyncIterator

from deltos_core import grpc_codec, passage
from deltos_core.annotation_options import AnnotationOptions
from deltos_core.document import Alternative, Sentence
from deltos_core.grpc_codec import ud_trees
from deltos_core.model_registry import Model
from deltos_protos.v1 import document_pb2
from deltos_protos.v1 import parser_pb2 as pb
from deltos_services.lemmatizer import rankings
from deltos_services.lexical_rules import vocabulary
from deltos_services.lexical_rules.runner import RuleRunner
from deltos_services.orthography import tokenizer
from deltos_services.parser.engine import ParserEngine
from deltos_services.pipeline import LemmatizeStage, ParseStage, plan_stages
from deltos_services.serving.dynamic_batcher import DynamicBatcher
from deltos_services.serving.servicers import base, passages
from deltos_services.serving.servicers.service_handle import ServiceHandle
from deltos_services.serving.settings import ServiceSettings


class ParserServicer(base.Servicer[ParserEngine]):
    """Runs the parse stage in this replica, and the lemmatize stage in the lemmatizer's."""

    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__(settings, ParserEngine)
        # Separate batchers, so that an unavailable lemmatizer delays no request without lemmas.
        self._parse_batcher = DynamicBatcher(self._parse_batch, len, settings)
        self._lemmatize_batcher = DynamicBatcher(self._lemmatize_batch, len, settings)
        self._lemmatizer = ServiceHandle("lemmatizer", "which lemmas need")

    def warm_up(self, engine: ParserEngine, text: str) -> None:
        vocabulary.warm_up()
        ParseStage().annotate_sentences(engine, passage.Passage(text).to_document().sentences)

    async def Tokenize(self, request: pb.TokenizeRequest) -> pb.TokenizeResponse:
        response = pb.TokenizeResponse()
        await passages.add_results(await passages.decode_documents(request.passages), response)
        return response

    async def Parse(self, request: pb.ParseRequest) -> pb.ParseResponse:
        batch = await passages.decode_documents(request.passages)
        models = await self._run_stages(batch.chunks, request.options)
        response = pb.ParseResponse(models=models)
        results = await passages.add_results(batch, response)
        if request.options.universal_dependencies:
            await passages.offload_if_large(
                results, ud_trees.add_to_results, results, response.results
            )
        return response

    async def ParseStream(
        self, request: pb.ParseStreamRequest
    ) -> AsyncIterator[pb.ParseStreamResponse]:
        for chunk in await asyncio.to_thread(passages.decode_stream_chunks, request.passage):
            document = await asyncio.to_thread(chunk.to_document, tokenizer.tokenize)
            models = await self._run_stages([document], request.options)
            response = pb.ParseStreamResponse(models=models)
            is_file = bool(request.passage.format)
            await asyncio.to_thread(
                passages.encode_chunk, chunk, document, is_file, response.document
            )
            if request.options.universal_dependencies:
                await asyncio.to_thread(ud_trees.add_to_document, document, response.document)
            yield response

    async def ListParsers(self, _: pb.ListParsersRequest) -> pb.ListParsersResponse:
        return pb.ListParsersResponse(models=self.list_models())

    async def _run_stages(
        self, results: list[passage.AnnotationResult], message: pb.ParseOptions
    ) -> list[document_pb2.Model]:
        """Submit each stage to its batcher, and return the models that ran."""
        needs_lemmas = message.lemmatize or message.universal_dependencies or message.entities
        options = AnnotationOptions("annotate" if needs_lemmas else "parse", message.probabilities)
        models = []
        sentences = passage.collect_sentences(results)
        rules = await passages.offload_if_large(results, RuleRunner, results)
        for stage in plan_stages(options):
            if isinstance(stage, ParseStage):
                engine, model = self.get_engine(message.model)
                await self._parse_batcher((engine, stage), sentences)
            else:
                *_, model = await self._lemmatize_batcher((message.lemmatizer, stage), sentences)
            await passages.offload_if_large(results, stage.apply_rules, rules, model)
            models.append(grpc_codec.encode_model(model))
        if message.entities:
            await passages.offload_if_large(results, rules.mark_entities)
        rules.restore_forms()
        return models

    async def _parse_batch(
        self, key: tuple[ParserEngine, ParseStage], sentences: list[Sentence]
    ) -> None:
        engine, stage = key
        await asyncio.to_thread(stage.annotate_sentences, engine, sentences)
        self.metrics.record_batch(len(sentences), sum(map(len, sentences)))

    async def _lemmatize_batch(
        self, key: tuple[str, LemmatizeStage], sentences: list[Sentence]
    ) -> Model:
        model_name, stage = key
        queries = rankings.collect_queries(sentences)
        response = await self._lemmatizer.call_method(
            "rank_lemmas", model_name, queries, stage.alternatives
        )
        model: Model = response[0]
        decoded_rankings = (tuple(map(Alternative._make, ranking)) for ranking in response[1])
        rankings_by_query = dict(zip(queries, decoded_rankings, strict=True))
        rankings.assign_lemmas(sentences, rankings_by_query, stage.alternatives)
        return model
