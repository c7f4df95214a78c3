"""A baseline server: the engines behind plain grpc.aio, without Ray, authentication, limits or logs."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass
from measuring import load_engines

from deltos_core import documentary, grpc_codec, passage
from deltos_core.grpc_codec import documents, editions, senses

parser, lemmatizer, sense_model, restorer, attributor = load_engines()
ResponseFiller = Callable[[Any, Any], None]
"""A function that takes a request message and fills the response message."""


def make_annotation_filler(*engines: Any) -> ResponseFiller:
    def annotate(request: Any, response: Any) -> None:
        results = passage.tokenize_passages(map(documents.decode_passage, request.passages))
        for engine in engines:
            engine.annotate(passage.collect_sentences(results))
        for result in results:
            documents.encode_result(result, response.results.add())

    return annotate


def disambiguate(request: Any, response: Any) -> None:
    snippets = senses.decode_snippets(request.snippets)
    probabilities = sense_model.disambiguate(sense_model.fit_store[snippets.lemma], snippets)
    response.probabilities.extend(senses.flatten_rows(probabilities))


def restore(request: Any, response: Any) -> None:
    options = documentary.EditionOptions("restorer", documentary.DEFAULT_CANDIDATE_COUNT)
    for edition in map(editions.decode_edition, request.editions):
        restoration = documentary.Restoration(
            edition.text, list(restorer.iter_restored_gaps(edition, options))
        )
        response.results.add(**editions.get_result_fields(restoration))


def attribute(request: Any, response: Any) -> None:
    options = documentary.EditionOptions(
        "attributor", documentary.DEFAULT_PLACE_COUNT, documentary.DEFAULT_PARALLEL_COUNT
    )
    for edition in map(editions.decode_edition, request.editions):
        response.results.add(**editions.get_result_fields(attributor.attribute(edition, options)))


METHODS = {
    "parser": ("Parse", make_annotation_filler(parser, lemmatizer)),
    "lemmatizer": ("Lemmatize", make_annotation_filler(lemmatizer)),
    "sense-model": ("Disambiguate", disambiguate),
    "restorer": ("Restore", restore),
    "attributor": ("Attribute", attribute),
}


def make_rpc_handler(task: str, name: str, fill_response: ResponseFiller) -> grpc.GenericRpcHandler:
    """Create the handler of the RPC `name`. Like a replica, it runs on one thread."""
    method, executor = (
        grpc_codec.get_service_descriptor(task).methods_by_name[name],
        ThreadPoolExecutor(1),
    )

    def process_request(data: bytes) -> bytes:
        response = GetMessageClass(method.output_type)()
        fill_response(GetMessageClass(method.input_type).FromString(data), response)
        return response.SerializeToString()

    async def handle_rpc(data: bytes, _: object) -> bytes:
        return await asyncio.wrap_future(executor.submit(process_request, data))

    return grpc.method_handlers_generic_handler(
        method.containing_service.full_name, {name: grpc.unary_unary_rpc_method_handler(handle_rpc)}
    )


async def main() -> None:
    server = grpc.aio.server(
        handlers=[make_rpc_handler(task, *method) for task, method in METHODS.items()]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(main())
