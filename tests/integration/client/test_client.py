import asyncio
import inspect
import io
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import deltos
from deltos_protos.v1 import parser_pb2, parser_pb2_grpc
from support.texts import ANABASIS, ILIAD, LONG, MIXED


@pytest.mark.parametrize(
    ("method", "text", "options"),
    [
        ("annotate", MIXED, {}),
        ("annotate", MIXED, {"probabilities": True}),
        ("annotate", LONG, {}),
        ("annotate", "1 τῷ δή-\n2 μ(ῳ)", {"format": "leiden"}),
        ("annotate", "<:εἰς τὴν|reg|ἰστὴν:> πόλιν <#ιβ=12#> <#η=1/8#>", {"format": "leiden"}),
        ("annotate", "o( lo/gos", {"format": "betacode"}),
        ("annotate", [["ὁ", "βίος", "βραχύς", "[0]"], ["χαῖρε"]], {}),
        (
            "annotate",
            "# sent_id = x\n1\tἔδησα\tδέω2\t_\tz\t_\t7\tnsubj\t_\t_\n",
            {"format": "conllu"},
        ),
        (
            "lemmatize",
            "# sent_id = x\n1\tἔδησα\tδέω2\t_\tz\t_\t7\tnsubj\t_\t_\n",
            {"format": "conllu"},
        ),
        ("tokenize", "1\tἔδησα\tδέω2\t_\t_\t_\t_\t_\t_\t_\n", {"format": "conllu"}),
        ("lemmatize", MIXED, {"alternatives": 3}),
        ("tokenize", MIXED, {}),
    ],
    ids=lambda value: str(value)[:12],
)
def test_transports_return_equal_documents(local_client, remote, method, text, options):
    document = getattr(local_client, method)(text, **options)
    assert document.tokens
    assert getattr(remote, method)(text, **options) == document


def test_transports_list_and_select_same_models(local_client, remote, server):
    assert remote.models() == local_client.models()
    with deltos.connect(server.address, "fast", token=server.token) as fast_client:
        assert fast_client.annotate(ANABASIS) == deltos.local("fast").annotate(ANABASIS)


@pytest.mark.parametrize("text", ["", " \n ", []])
def test_annotate_empty_text_returns_empty_document(client, text):
    assert client.annotate(text).sentences == []


def test_stream_keeps_order_and_bounds_read_ahead(client):
    file = io.BytesIO((LONG * 20).encode())
    stream = client.stream(file)
    first, second = next(stream), next(stream)
    assert (first.offset, second.offset) == (0, len(first.text))
    assert LONG[second.tokens[0].start :].startswith(second.tokens[0].surface)
    assert file.tell() < len(file.getvalue()) / 3


def test_annotate_document_keeps_tokens_and_text(client):
    assert client.annotate(client.tokenize(LONG)).sentences == client.annotate(LONG).sentences
    assert client.annotate(client.tokenize(LONG)).text == LONG


def test_annotate_many_isolates_errors_per_text(client, tmp_path):
    results = list(
        client.annotate_many([ILIAD, "no Greek", "", tmp_path / "absent", LONG, 7, ILIAD])
    )
    type_names = [type(result).__name__ for result in results]
    assert type_names == [
        "Document",
        "InputError",
        "Document",
        "InputError",
        "Document",
        "InputError",
        "Document",
    ]
    assert results[0] == results[-1] == client.annotate(ILIAD)
    assert results[4].text == LONG


def test_annotate_timeout_raises_deadline_error(client):
    with pytest.raises(deltos.DeadlineError):
        client.annotate(LONG * 5, timeout=0.001)
    assert client.annotate(ILIAD, timeout=60).tokens


def test_async_client_matches_client_methods_and_results(client):
    async def call_methods():
        async_client = deltos.AsyncClient(client)
        with pytest.raises(deltos.InputError):
            await async_client.annotate("no Greek")
        documents = await asyncio.gather(
            async_client.annotate(ILIAD), async_client.lemmatize(ILIAD)
        )
        return documents, [chunk async for chunk in async_client.stream(LONG)]

    def get_signatures(client_class):
        return {
            name: inspect.signature(m)
            for name, m in inspect.getmembers(client_class)
            if name[0] != "_"
        }

    documents, chunks = asyncio.run(call_methods())
    assert documents == [client.annotate(ILIAD), client.lemmatize(ILIAD)]
    assert chunks == list(client.stream(LONG))
    assert get_signatures(deltos.AsyncClient) == get_signatures(deltos.Client)


class FlakyServicer(parser_pb2_grpc.ParserServiceServicer):
    """Fails once for each item of `failures`, and then responds."""

    def __init__(self, *failures):
        self.failures = list(failures)

    def Tokenize(self, request, context):
        if not self.failures:
            return parser_pb2.TokenizeResponse(results=[{"document": {"warnings": ["responded"]}}])
        failure = self.failures.pop()
        if failure == "hang":
            time.sleep(1)
            failure = grpc.StatusCode.INTERNAL
        context.abort(failure, "failed")


@pytest.fixture
def connect_to_flaky_server():
    server = grpc.server(ThreadPoolExecutor(2))

    def start_and_connect(*failures):
        parser_pb2_grpc.add_ParserServiceServicer_to_server(FlakyServicer(*failures), server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        return deltos.connect(f"127.0.0.1:{port}", token="any")

    yield start_and_connect
    server.stop(0)


def test_connection_retries_busy_or_unavailable_server(connect_to_flaky_server):
    status = grpc.StatusCode
    client = connect_to_flaky_server(
        status.UNAVAILABLE, status.RESOURCE_EXHAUSTED, status.CANCELLED
    )
    assert client.tokenize(LONG[:30_000]).warnings == ["responded"]


@pytest.mark.parametrize(
    ("failures", "error"),
    [
        ([grpc.StatusCode.UNAVAILABLE] * 5, deltos.UnavailableError),
        ([grpc.StatusCode.INTERNAL], deltos.ServerError),
        ([grpc.StatusCode.INVALID_ARGUMENT], deltos.InputError),
        (["hang"], deltos.DeadlineError),
    ],
)
def test_connection_translates_grpc_errors(connect_to_flaky_server, failures, error):
    with pytest.raises(error) as caught:
        connect_to_flaky_server(*failures).tokenize(
            ILIAD, timeout=0.3 if "hang" in failures else None
        )
    assert type(caught.value) is error
