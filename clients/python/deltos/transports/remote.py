"""The gRPC transport."""

from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import Any

from google.protobuf.message import Message

from deltos.transports.connection import Connection
from deltos_core import errors, grpc_codec
from deltos_core.annotation_options import AnnotationOptions
from deltos_core.documentary import Edition, EditionOptions, EditionResult
from deltos_core.grpc_codec import documents as document_codec
from deltos_core.grpc_codec import editions as edition_codec
from deltos_core.grpc_codec import senses as sense_codec
from deltos_core.model_registry import Model, Task
from deltos_core.passage import AnnotationResult, Passage
from deltos_core.senses.fit import Assignment, Progress, SenseFit
from deltos_core.senses.snippets import FitConfig, Snippets
from deltos_protos.v1 import (
    attributor_pb2,
    lemmatizer_pb2,
    parser_pb2,
    restorer_pb2,
    sense_model_pb2,
)

_LONG_TIMEOUT_SECONDS = 3600  # The default for a fit or a restoration.


class RemoteTransport:
    """`models` has each task's model name, or None for the server's first."""

    def __init__(self, address: str, token: str | None, models: Mapping[Task, str | None]) -> None:
        self._connection = Connection(address, token)
        self._models = {task: name or "" for task, name in models.items()}

    def annotate_passages(
        self, options: AnnotationOptions, passages: list[Passage], timeout: float | None
    ) -> list[AnnotationResult]:
        messages = [document_codec.encode_passage(passage) for passage in passages]
        request: Message
        if options.operation == "tokenize":
            request = parser_pb2.TokenizeRequest(passages=messages)
            response = self._connection.call_unary("parser", "Tokenize", request, timeout)
        elif options.operation == "lemmatize":
            request = lemmatizer_pb2.LemmatizeRequest(
                passages=messages,
                model=self._models["lemmatizer"],
                alternatives=options.alternatives,
            )
            response = self._connection.call_unary("lemmatizer", "Lemmatize", request, timeout)
        else:
            parse_options = parser_pb2.ParseOptions(
                model=self._models["parser"],
                lemmatize=options.operation == "annotate",
                lemmatizer=self._models["lemmatizer"],
                probabilities=options.probabilities,
                entities=options.entities,
            )
            request = parser_pb2.ParseRequest(passages=messages, options=parse_options)
            response = self._connection.call_unary("parser", "Parse", request, timeout)
        models = () if options.operation == "tokenize" else response.models
        return [
            document_codec.decode_result(result, passage, models)
            for result, passage in zip(response.results, passages, strict=True)
        ]

    def process_editions(
        self, options: EditionOptions, editions: list[Edition], timeout: float | None
    ) -> list[EditionResult]:
        fields: dict[str, Any] = {
            "editions": map(edition_codec.encode_edition, editions),
            "model": self._models[options.task],
            "top": options.top,
            "saliency": options.saliency,
        }
        request: Message
        if options.task == "restorer":
            request = restorer_pb2.RestoreRequest(**fields)
            timeout = _LONG_TIMEOUT_SECONDS if timeout is None else timeout
            response = self._connection.call_unary("restorer", "Restore", request, timeout)
        else:
            request = attributor_pb2.AttributeRequest(**fields, parallels=options.parallels)
            response = self._connection.call_unary("attributor", "Attribute", request, timeout)
        return [
            edition_codec.decode_result(result, edition, response.models)
            for result, edition in zip(response.results, editions, strict=True)
        ]

    def fit_senses(
        self, snippets: Snippets, config: FitConfig, timeout: float | None
    ) -> Generator[Progress | SenseFit]:
        request = sense_model_pb2.FitSensesRequest(
            snippets=sense_codec.encode_snippets(snippets),
            settings=sense_codec.encode_settings(config),
            model=self._models["sense-model"],
        )
        timeout = _LONG_TIMEOUT_SECONDS if timeout is None else timeout
        # A fit whose replica fails is restarted, and its seed gives the same result.
        for response in self._connection.iter_responses(
            "sense-model", "FitSenses", request, timeout
        ):
            if response.HasField("progress"):
                progress = response.progress
                yield Progress(progress.stage, progress.done, progress.total)
            elif response.HasField("fit"):
                fit = _decode_fit_response(response)
                rows = sense_codec.split_rows(response.probabilities, len(fit.senses))
                fit.snippets = [Assignment("", row) for row in rows]
                yield fit

    def disambiguate(
        self, fit: SenseFit, snippets: Snippets, timeout: float | None
    ) -> list[list[float]]:
        request = sense_model_pb2.DisambiguateRequest(
            snippets=sense_codec.encode_snippets(snippets),
            fit=sense_codec.encode_fit(fit),
            model=self._models["sense-model"],
        )
        response = self._connection.call_unary("sense-model", "Disambiguate", request, timeout)
        return sense_codec.split_rows(response.probabilities, len(fit.senses))

    def get_senses(self, lemma: str, timeout: float | None) -> SenseFit:
        request = sense_model_pb2.GetSensesRequest(lemma=lemma, model=self._models["sense-model"])
        response = self._connection.call_unary("sense-model", "GetSenses", request, timeout)
        return _decode_fit_response(response)

    def list_fitted_lemmas(self, timeout: float | None) -> list[str]:
        request = sense_model_pb2.ListFittedLemmasRequest(model=self._models["sense-model"])
        response = self._connection.call_unary("sense-model", "ListFittedLemmas", request, timeout)
        return list(response.lemmas)

    def list_models(self) -> list[Model]:
        # The List requests have no fields, and all empty messages serialize identically.
        request, models = parser_pb2.ListParsersRequest(), []
        for task in self._models:
            method = grpc_codec.SERVICES[task].list_models_method
            with suppress(errors.NotServedError):
                models += self._connection.call_unary(task, method, request, None).models
        if not models:
            raise errors.NotServedError(
                f"the server at {self._connection.address} runs no service: check the address, or wait"
            )
        return list(map(grpc_codec.decode_model, models))

    def close(self) -> None:
        self._connection.close()


def _decode_fit_response(response: Any) -> SenseFit:
    fit = sense_codec.decode_fit(response.fit)
    fit.models = grpc_codec.get_model_labels(response.models)
    return fit
