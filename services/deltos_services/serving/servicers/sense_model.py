"""The sense model's gRPC servicer."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from deltos_core import grpc_codec
from deltos_core.errors import BusyError, DeltosError, InputError
from deltos_core.grpc_codec import documents, senses
from deltos_core.passage import Passage
from deltos_core.senses import occurrences
from deltos_core.senses.fit import Progress, SenseFit
from deltos_core.senses.snippets import check_snippet_limits
from deltos_protos.v1 import document_pb2, parser_pb2, senses_pb2
from deltos_protos.v1 import sense_model_pb2 as pb
from deltos_services import pipeline
from deltos_services.sense_model.engine import SenseModelEngine
from deltos_services.serving.servicers import base
from deltos_services.serving.servicers.service_handle import ServiceHandle
from deltos_services.serving.settings import ServiceSettings

_MAX_CONCURRENT_FITS = 4


class SenseModelServicer(base.Servicer[SenseModelEngine]):
    """Schedules fits round-robin by step on a dedicated thread, so that no other RPC waits for one."""

    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__(settings, SenseModelEngine)
        if settings.fits:
            for engine in self.engines.values():
                engine.fit_store.add_directory(Path(settings.fits))
        self._fit_executor = ThreadPoolExecutor(1)
        self._disambiguation_executor = ThreadPoolExecutor(1)
        self._fit_slots = asyncio.Semaphore(_MAX_CONCURRENT_FITS)
        self._parser = ServiceHandle("parser", "which disambiguation of a text needs")

    async def FitSenses(self, request: pb.FitSensesRequest) -> AsyncIterator[pb.FitSensesResponse]:
        engine, model = self.get_engine(request.model)
        if self._fit_slots.locked():
            raise BusyError(f"the server has {_MAX_CONCURRENT_FITS} fits in flight: retry later")
        async with self._fit_slots:
            self._admit_snippets(request.snippets)
            snippets = await asyncio.to_thread(senses.decode_snippets, request.snippets)
            steps = pipeline.fit_senses(engine, snippets, senses.decode_settings(request.settings))
            try:
                while isinstance(
                    event := await asyncio.wrap_future(self._fit_executor.submit(next, steps)),
                    Progress,
                ):
                    yield pb.FitSensesResponse(progress=pb.FitProgress(**event._asdict()))
            finally:
                self._fit_executor.submit(steps.close)
            response = await asyncio.to_thread(_encode_fit_response, event)
            response.models.append(grpc_codec.encode_model(model))
            yield response

    async def Disambiguate(self, request: pb.DisambiguateRequest) -> pb.DisambiguateResponse:
        engine, model = self.get_engine(request.model)
        if request.HasField("text"):
            return await self._disambiguate_text(engine, grpc_codec.encode_model(model), request)
        self._admit_snippets(request.snippets)
        probabilities = await asyncio.wrap_future(
            self._disambiguation_executor.submit(_disambiguate_request, engine, request)
        )
        return pb.DisambiguateResponse(
            probabilities=probabilities, models=[grpc_codec.encode_model(model)]
        )

    async def GetSenses(self, request: pb.GetSensesRequest) -> pb.GetSensesResponse:
        engine, model = self.get_engine(request.model)
        fit = await asyncio.to_thread(pipeline.get_stored_fit, engine, request.lemma)
        return pb.GetSensesResponse(
            fit=senses.encode_fit(fit), models=[grpc_codec.encode_model(model)]
        )

    async def ListFittedLemmas(
        self, request: pb.ListFittedLemmasRequest
    ) -> pb.ListFittedLemmasResponse:
        engine, model = self.get_engine(request.model)
        return pb.ListFittedLemmasResponse(
            lemmas=pipeline.list_fitted_lemmas(engine), models=[grpc_codec.encode_model(model)]
        )

    async def ListSenseModels(self, _: pb.ListSenseModelsRequest) -> pb.ListSenseModelsResponse:
        return pb.ListSenseModelsResponse(models=self.list_models())

    async def _disambiguate_text(
        self, engine: SenseModelEngine, model: document_pb2.Model, request: pb.DisambiguateRequest
    ) -> pb.DisambiguateResponse:
        """Annotate the text in the parser's replica, which also applies the limits on its size."""
        query = request.text
        if request.HasField("snippets") or query.passage.sentences:
            raise InputError("a request with a text has no snippets and no sentences: remove them")
        fit = await asyncio.to_thread(_get_query_fit, engine, request)
        if query.lemmatized:
            tokenize_request = parser_pb2.TokenizeRequest(passages=[query.passage])
            annotation = await self._parser.call_method("Tokenize", tokenize_request)
        else:
            options = parser_pb2.ParseOptions(lemmatize=True)
            parse_request = parser_pb2.ParseRequest(passages=[query.passage], options=options)
            annotation = await self._parser.call_method("Parse", parse_request)
        (result,) = annotation.results
        response = await asyncio.wrap_future(
            self._disambiguation_executor.submit(_disambiguate_result, engine, fit, query, result)
        )
        response.models.extend([model, *(() if query.lemmatized else annotation.models)])
        return response

    def _admit_snippets(self, snippets: senses_pb2.Snippets) -> None:
        """Check the size before decoding, which takes far more memory than the message does."""
        check_snippet_limits(snippets.lemma, len(snippets.genres), snippets.window)
        self.metrics.record_batch(len(snippets.genres), len(snippets.contexts))


def _encode_fit_response(fit: SenseFit) -> pb.FitSensesResponse:
    probabilities = senses.flatten_rows(snippet.probabilities for snippet in fit.snippets)
    return pb.FitSensesResponse(fit=senses.encode_fit(fit), probabilities=probabilities)


def _get_query_fit(engine: SenseModelEngine, request: pb.DisambiguateRequest) -> SenseFit:
    if not request.HasField("fit"):
        return pipeline.get_stored_fit(engine, request.text.lemma)
    fit = senses.decode_fit(request.fit)
    fit.validate()
    fit.settings.validate()  # Its window bounds the size of the usages' contexts.
    return fit


def _disambiguate_result(
    engine: SenseModelEngine, fit: SenseFit, query: pb.TextQuery, result: document_pb2.Result
) -> pb.DisambiguateResponse:
    """Find and classify the usages in `result`, which is the parser's for the passage of `query`."""
    text = result.document.text if query.passage.format else query.passage.text
    document = documents.decode_result(result, Passage(text, offset=query.passage.offset), ())
    if isinstance(document, DeltosError):
        raise document
    date = query.date if query.HasField("date") else None
    snippets, usages = occurrences.make_query(document, fit, date, query.genre)
    rows = pipeline.disambiguate_snippets(engine, fit, snippets) if usages else []
    response = pb.DisambiguateResponse(
        probabilities=senses.flatten_rows(rows), text=result.document.text
    )
    for usage, row in zip(usages, rows, strict=True):
        usage.probabilities = row
        response.usages.add(**asdict(usage), sense=usage.sense)
    return response


def _disambiguate_request(engine: SenseModelEngine, request: pb.DisambiguateRequest) -> list[float]:
    snippets = senses.decode_snippets(request.snippets)
    fit = senses.decode_fit(request.fit) if request.HasField("fit") else None
    return senses.flatten_rows(pipeline.disambiguate_snippets(engine, fit, snippets))
