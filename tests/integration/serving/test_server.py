"""A real `deltos serve`, called by external gRPC clients."""

import ipaddress
import json
import os
import re
import select
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import httpx
import psutil
import pytest

import deltos
from deltos_core import grpc_codec, model_registry
from deltos_core.ud import conversion
from deltos_protos.v1 import document_pb2 as pb
from deltos_protos.v1 import lemmatizer_pb2, lemmatizer_pb2_grpc, parser_pb2, parser_pb2_grpc
from support.processes import ROOT, Server, require_executable, run_deltos, wait_until
from support.texts import ANABASIS, DECREE, ILIAD, LONG, MIXED


@pytest.fixture(scope="module")
def parser(channel):
    return parser_pb2_grpc.ParserServiceStub(channel)


def get_error_status(call):
    with pytest.raises(grpc.RpcError) as exception_info:
        call()
    assert "Traceback" not in exception_info.value.details()
    assert "File " not in exception_info.value.details()
    return exception_info.value.code()


def test_parse_reports_errors_per_passage(server, parser):
    pretokenized = pb.Sentence(tokens=[pb.Token(surface="καλὸϲ"), pb.Token(form="λόγος")])
    too_long = pb.Sentence(tokens=[pb.Token(surface="καί")] * 2001)
    passages = [
        pb.Passage(text=ILIAD),
        pb.Passage(text="no Greek"),
        pb.Passage(),
        pb.Passage(sentences=[too_long]),
        pb.Passage(sentences=[pb.Sentence(tokens=[pb.Token(), pb.Token(surface="καί")])]),
        pb.Passage(text="καί", offset=2**32 - 1),
        pb.Passage(text=f"<TEI><text><p>{ILIAD}</p></text></TEI>"),
        pb.Passage(text=ILIAD.encode().decode("cp1253", "replace")),
        pb.Passage(sentences=[pretokenized]),
    ]
    response = parser.Parse(parser_pb2.ParseRequest(passages=passages), metadata=server.credentials)
    assert [result.error.code for result in response.results] == [0, 3, 0, 11, 3, 11, 3, 3, 0]
    assert "XML" in response.results[-3].error.message
    assert "Windows-1253" in response.results[-2].error.message
    assert response.results[2].HasField("document")
    tokens = response.results[-1].document.sentences[0].tokens
    assert [(t.form, t.xpos, t.lemma) for t in tokens] == [
        ("καλὸς", "a-s---mn-", ""),
        ("λόγος", "n-s---mn-", ""),
    ]
    assert [(model.task, model.name) for model in response.models] == [("parser", "default")]


def test_parse_stream_returns_a_long_text_in_order(server, parser, local_client):
    request = parser_pb2.ParseStreamRequest(
        passage=pb.Passage(text=LONG), options={"lemmatize": True}
    )
    responses = list(parser.ParseStream(request, metadata=server.credentials))
    assert len(responses) > 2
    tokens = [t for response in responses for s in response.document.sentences for t in s.tokens]
    assert [(t.start, t.lemma, t.head) for t in tokens] == [
        (t.start, t.lemma, t.head) for t in local_client.annotate(LONG).tokens
    ]


def test_parse_adds_ud_trees_on_request(server, parser, local_client):
    text, options = "ὁ λόγος καλός ἐστιν. " + MIXED, {"universal_dependencies": True}
    request = parser_pb2.ParseRequest(passages=[{"text": "none"}, {"text": text}], options=options)
    document = parser.Parse(request, metadata=server.credentials).results[1].document
    stream_request = parser_pb2.ParseStreamRequest(passage={"text": text}, options=options)
    (response,) = parser.ParseStream(stream_request, metadata=server.credentials)
    assert response.document == document
    tokens = [token for sentence in document.sentences for token in sentence.tokens]
    expected = local_client.annotate(text)
    assert [(t.head, t.relation) for t in tokens] == [(t.head, t.relation) for t in expected.tokens]
    assert [(t.ud.head, t.ud.relation, t.ud.upos) for t in tokens] == [
        (t.head, t.relation, t.upos) for t in conversion.convert_document(expected).tokens
    ]
    assert tokens[3].ud.relation == "cop"


def test_annotation_is_independent_of_concurrent_requests(server, local_client):
    texts = [ILIAD, MIXED, ANABASIS, "χαῖρε", ANABASIS.upper(), ILIAD * 9] * 10
    with (
        deltos.connect(server.address, token=server.token, threads=30) as remote,
        ThreadPoolExecutor(30) as pool,
    ):
        documents = list(pool.map(lambda text: remote.annotate(text, probabilities=True), texts))
    assert documents == [local_client.annotate(text, probabilities=True) for text in texts]


@pytest.mark.parametrize("credentials", [[], [("authorization", "Bearer guess")]])
def test_every_method_requires_the_token(channel, credentials):
    for name in model_registry.TASKS:
        service = grpc_codec.get_service_descriptor(name)
        for method in service.methods:
            call = channel.unary_stream(f"/{service.full_name}/{method.name}")
            responses = call(b"", metadata=credentials)
            assert (
                get_error_status(lambda responses=responses: list(responses))
                == grpc.StatusCode.UNAUTHENTICATED
            )


def test_ray_list_applications_is_unimplemented(channel):
    call = channel.unary_unary("/ray.serve.RayServeAPIService/ListApplications")
    assert get_error_status(lambda: call(b"")) == grpc.StatusCode.UNIMPLEMENTED


def test_serve_writes_ray_errors_to_stderr_without_colour(tmp_path):
    with Server(tmp_path, "--only", "lemmatizer", "--no-web") as private_server:
        processes = psutil.Process(private_server.process.pid).children(recursive=True)
        (replica,) = (p for p in processes if "ServeReplica" in " ".join(p.cmdline()))
        replica.kill()
        wait_until(
            lambda: (
                "(raylet)" in private_server.log.read_text()
                or select.select([private_server.process.stdout], [], [], 0)[0]
            )
        )
        private_server.send_sigint()
        assert private_server.process.stdout.read() == ""
    assert "\x1b" not in private_server.log.read_text()


def test_invalid_requests_get_their_status_without_a_traceback(server, channel, parser):
    def bind_parse(**fields):
        return lambda: parser.Parse(parser_pb2.ParseRequest(**fields), metadata=server.credentials)

    def parse_stream():
        request = parser_pb2.ParseStreamRequest(passage={"text": "no Greek"})
        return list(parser.ParseStream(request, metadata=server.credentials))

    def lemmatize_too_many():
        stub = lemmatizer_pb2_grpc.LemmatizerServiceStub(channel)
        request = lemmatizer_pb2.LemmatizeRequest(alternatives=11)
        return stub.Lemmatize(request, metadata=server.credentials)

    status = grpc.StatusCode
    directory = str(ROOT / "models/deltos_models/parser-fast")
    assert get_error_status(bind_parse(options={"model": directory})) == status.FAILED_PRECONDITION
    assert (
        get_error_status(bind_parse(options={"lemmatize": True, "lemmatizer": "x"}))
        == status.FAILED_PRECONDITION
    )
    assert (
        get_error_status(bind_parse(passages=[{"text": "α" * 9_000_000}]))
        == status.RESOURCE_EXHAUSTED
    )
    assert get_error_status(parse_stream) == status.INVALID_ARGUMENT
    assert get_error_status(lemmatize_too_many) == status.OUT_OF_RANGE
    assert (
        get_error_status(bind_parse(passages=[{"text": "α" * 35_000_000}]))
        == status.RESOURCE_EXHAUSTED
    )
    assert get_error_status(bind_parse(passages=[{"text": "α" * 1_000_001}])) == status.OUT_OF_RANGE
    assert get_error_status(bind_parse(passages=[{}] * 10_001)) == status.OUT_OF_RANGE
    large_passages = [{"sentences": [{"tokens": [{}] * 200_001}]}]
    assert get_error_status(bind_parse(passages=large_passages)) == status.OUT_OF_RANGE
    raw = channel.unary_unary("/deltos.v1.ParserService/Parse")
    assert (
        get_error_status(lambda: raw(b"\xff\xff", metadata=server.credentials))
        == status.INVALID_ARGUMENT
    )


def test_server_ports_are_on_loopback_and_token_file_is_private(server):
    parent = psutil.Process(server.process.pid)
    sockets = [s for p in [parent, *parent.children(recursive=True)] for s in p.net_connections()]
    hosts = [s.laddr.ip.removeprefix("::ffff:") for s in sockets]
    assert len(hosts) > 5
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts)
    assert (server.home / ".deltos/token").stat().st_mode & 0o077 == 0


def test_documented_grpcurl_commands_work(server):
    require_executable("grpcurl")
    blocks = re.findall(r"```sh\n(grpcurl.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)
    listed, parsed = (
        subprocess.check_output(
            block.replace("127.0.0.1:9000", server.address),
            shell=True,
            text=True,
            env=os.environ | {"HOME": str(server.home)},
        )
        for block in blocks
    )
    assert {"deltos.v1.ParserService", "deltos.v1.LemmatizerService"} <= set(listed.split())
    tokens = json.loads(parsed)["results"][0]["document"]["sentences"][0]["tokens"]
    assert [token["lemma"] for token in tokens] == ["μῆνις", "ἀείδω", "θεά"]


def test_documented_javascript_client_works(server, tmp_path):
    packages = ROOT / ".tools/node/node_modules"
    if not (require_executable("node") and packages.is_dir()):
        pytest.skip("the npm packages that .ci/run installs are missing")
    page = (ROOT / "docs/server.md").read_text()
    (tmp_path / "node_modules").symlink_to(packages)
    (tmp_path / "parse.js").write_text(re.search(r"```js\n(.*?)```", page, re.DOTALL)[1])
    steps = re.search(r"```sh\nnpm install .*?\n(.*?)```", page, re.DOTALL)[1]
    output = subprocess.check_output(
        ["sh", "-ec", steps.replace("127.0.0.1:9000", server.address)],
        cwd=tmp_path,
        text=True,
        env=os.environ | {"HOME": str(server.home), "DELTOS_SOURCE": str(ROOT)},
    )
    assert [line.split()[1] for line in output.splitlines()[-3:]] == ["μῆνις", "ἀείδω", "θεά"]


def test_sigint_removes_all_processes_and_files(tmp_path):
    with Server(
        tmp_path, "--model", "fast", "--only", "parser", "--only", "lemmatizer"
    ) as private_server:
        with deltos.connect(private_server.address, token=private_server.token) as client:
            assert {model.task for model in client.models()} == {"parser", "lemmatizer"}
            assert client.annotate(ILIAD).models["parser"].startswith("fast ")
        headers = dict(private_server.credentials)
        response = httpx.post(
            f"{private_server.site}/v1/restore", json={"text": DECREE}, headers=headers
        )
        assert response.status_code == 501
        assert response.json() == {"error": "this server does not run the restorer"}
        processes = psutil.Process(private_server.process.pid).children(recursive=True)
        directory = Path(processes[0].environ()["HOME"])
        assert directory.is_dir()
        replicas = [p for p in processes if "ServeReplica" in " ".join(p.cmdline())]
        assert {p.nice() for p in replicas} == {os.nice(0)}
        assert private_server.send_sigint() == 0
    assert len(processes) > 3
    assert not [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    assert not directory.exists()
    assert [line.split()[0] for line in private_server.log.read_text().splitlines()] == [
        "Starting",
        "Ready",
        "Open",
        "Stopped.",
    ]


def test_server_connects_only_to_loopback(tmp_path):
    trace = tmp_path / "trace"
    strace = [
        require_executable("strace"),
        "--seccomp-bpf",
        "-f",
        "-qq",
        "-e",
        "trace=connect,sendto",
        "-e",
        "signal=none",
        "-o",
        trace,
    ]
    with (
        Server(tmp_path, wrapper=strace) as private_server,
        deltos.connect(private_server.address, token=private_server.token) as client,
    ):
        client.annotate(ILIAD)
        options = {"json": {"text": ILIAD}, "headers": dict(private_server.credentials)}
        httpx.post(f"{private_server.site}/v1/annotate", **options).raise_for_status()
    peers = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text()))
    assert peers
    assert all(ipaddress.ip_address(peer.removeprefix("::ffff:")).is_loopback for peer in peers)


def test_serve_reports_a_busy_port_in_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        status, _, errors = run_deltos(
            "serve", "--port", listener.getsockname()[1], HOME=str(tmp_path)
        )
    assert status == 1
    assert re.fullmatch(r"Starting.*\nerror: cannot listen .* --port.*\n", errors)
