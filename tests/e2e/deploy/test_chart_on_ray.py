"""The chart's Serve configuration on a real Ray. The tests share it, and the last one breaks it."""

import json
import os
import re
import signal
import urllib.error
import urllib.request

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import deltos
from deltos_core.model_registry import TASKS
from deltos_protos.v1 import parser_pb2, parser_pb2_grpc
from support.chart import CPU_VALUES, ChartOnRay, render_chart
from support.processes import run_deltos, wait_until
from support.texts import ILIAD
from support.traffic import DECREE, SAMPLE_CALLS, copy_model_with_version, generate_load

# The attributor starts at zero replicas, and no service can scale beyond one.
VALUES = [*CPU_VALUES, "--set", "services.attributor.replicas.min=0"] + [
    f"--set=services.{task}.replicas.max=1" for task in TASKS
]


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    with ChartOnRay(tmp_path_factory.mktemp("ray"), gpus=1) as running:
        running.deploy_values(*VALUES)
        yield running


@pytest.fixture(scope="module")
def client(ray):
    with deltos.connect(ray.address, token=ray.token) as connected:
        yield connected


def is_serving(ray, service):
    with grpc.insecure_channel(ray.address) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        return health_pb2_grpc.HealthStub(channel).Check(request).status == 1


def test_unauthenticated_requests_start_no_replica(ray):
    with (
        deltos.connect(ray.address, token="guess") as unauthorized_client,
        pytest.raises(deltos.AuthenticationError),
    ):
        unauthorized_client.attribute(DECREE)
    with pytest.raises(urllib.error.HTTPError, match="404"):
        urllib.request.urlopen(f"http://127.0.0.1:{ray.http_port}/attributor")
    with urllib.request.urlopen(f"http://127.0.0.1:{ray.http_port}/-/healthz") as probe:
        assert probe.status == 200
    assert wait_until(lambda: is_serving(ray, "deltos.v1.AttributorService"))
    assert not ray.get_replica_pids("attributor")


@pytest.mark.parametrize("task", TASKS)
def test_service_matches_the_in_process_engine(task, client, local_client):
    assert SAMPLE_CALLS[task](client) == SAMPLE_CALLS[task](local_client)


def run_helm_test_command(ray, *values):
    """Run the test pod's command against `ray`, and return its exit status and each service's state."""
    _, *arguments = render_chart(*values)["Pod"]["spec"]["containers"][0]["command"]
    arguments[arguments.index("http://deltos-serve-svc:9000")] = f"http://{ray.address}"
    status, stdout, _ = run_deltos(*arguments, DELTOS_TOKEN=ray.token)
    return status, dict(re.findall(r"^([\w-]+): (\w+)", stdout, re.MULTILINE))


def test_helm_test_command_calls_every_service(ray):
    assert run_helm_test_command(ray) == (0, dict.fromkeys(TASKS, "ok"))


def test_replica_kill_and_model_upgrade_lose_no_request(ray, client, tmp_path):
    directory = copy_model_with_version("parser", tmp_path / "next", "next")
    with generate_load(
        lambda: client.annotate(ILIAD), thread_count=4, interval_seconds=0.1
    ) as documents:
        wait_until(lambda: documents)
        (killed_pid,) = ray.get_replica_pids("lemmatizer")
        os.kill(killed_pid, signal.SIGKILL)
        ray.deploy_values(*VALUES, "--set", f"services.parser.model={directory}")
        assert wait_until(lambda: documents[-1].models["parser"] == "default next")
    assert killed_pid not in ray.get_replica_pids("lemmatizer")
    assert documents[0].models["parser"] != "default next"
    assert all(document.tokens == documents[0].tokens for document in documents)


def test_alerts_and_dashboard_use_exported_metrics(ray, client):
    for call in SAMPLE_CALLS.values():
        call(client)
    rendered = render_chart("--set", "monitoring.enabled=true", "-s", "templates/monitoring.yaml")
    panels = json.loads(rendered["ConfigMap"]["data"]["deltos.json"])["panels"]
    queries = [rule["expr"] for rule in rendered["PrometheusRule"]["spec"]["groups"][0]["rules"]]
    queries += [target["expr"] for panel in panels for target in panel["targets"]]
    expected = {
        (name, label)
        for query in queries
        for name in re.findall(r"(\w+)\{", query)
        for label in ["", *re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))]
        if label != "pod"  # Prometheus adds it.
    }
    assert len(expected) > 20
    per_task_metrics = (
        "requests_total",
        "request_seconds_bucket",
        "tokens_total",
        "batch_size_sum",
        "model",
    )
    expected |= {(f"ray_deltos_{name}", task) for name in per_task_metrics for task in TASKS}

    def find_missing():
        samples = ray.scrape_metrics()
        return expected - {
            (sample.name, label)
            for sample in samples
            for label in ("", *sample.labels, sample.labels.get("task"))
        }

    wait_until(lambda: not find_missing(), 60)


def test_parser_runs_alone_and_gpu_fraction_is_assigned(ray, client):
    """The restorer is assigned a fraction of a GPU that is only declared, and fails to start."""
    if "CUDAExecutionProvider" in pytest.importorskip("onnxruntime").get_available_providers():
        pytest.skip("this ONNX Runtime can use a GPU")
    old_pids = ray.get_replica_pids("restorer")
    parser = ray.get_applications()["parser"]["deployed_app_config"]["args"]["model"]
    ray.apply_values(
        *VALUES,
        f"--set=services.parser.model={parser},workers.gpu.max=1",
        "--set=services.lemmatizer.enabled=false,services.sense-model.enabled=false",
        "--set=services.attributor.enabled=false",
        "--set-json=services.restorer.gpu=0.35",
    )
    reason = (
        "the restorer was given 0.35 of GPU 0, and cannot use it: this ONNX Runtime has no CUDA"
    )
    wait_until(lambda: reason in json.dumps(ray.get_applications()["restorer"]))
    assert ray.get_replica_pids("restorer") == old_pids
    assert client.restore(DECREE).gaps
    assert run_helm_test_command(
        ray, "--set=services.lemmatizer.enabled=false,services.sense-model.enabled=false"
    ) == (1, {"attributor": "failed", "parser": "ok", "restorer": "ok"})

    psutil.Process(*old_pids).kill()
    wait_until(lambda: not is_serving(ray, "deltos.v1.RestorerService"))
    assert is_serving(ray, "deltos.v1.ParserService")
    with grpc.insecure_channel(ray.address) as channel:
        response = parser_pb2_grpc.ParserServiceStub(channel).Parse(
            parser_pb2.ParseRequest(passages=[{"text": ILIAD}]),
            metadata=[("authorization", f"Bearer {ray.token}")],
        )
    assert response.results[0].document.sentences[0].tokens[0].xpos == "n-s---fa-"
    for task in ("parser", "attributor"):
        with pytest.raises(deltos.UnavailableError, match="does not run the"):
            SAMPLE_CALLS[task](client)
