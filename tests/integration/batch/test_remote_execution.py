"""The same output from a Ray cluster, through a server, and in an object store."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import botocore.session
import fsspec
import psutil
import pytest
from botocore.exceptions import EndpointConnectionError
from moto.core import enable_iam_authentication
from moto.server import ThreadedMotoServer

import deltos
from deltos_services.batch.storage import StorageDirectory
from deltos_services.serving.ray_compat import ray_isolation
from support import editions
from support.batch_runs import run_batch
from support.editions import read_all_files
from support.processes import get_messages, run_deltos
from support.texts import LONG

OPTIONS = ["--model", "fast", "--to", "conllu,paula,parquet"]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """An input directory, and the files of a local run over it."""
    source = editions.write_files(
        editions.write_sample_editions(tmp_path_factory.mktemp("texts")), {"long[1].txt": LONG}
    )
    output = tmp_path_factory.mktemp("local")
    assert run_deltos("batch", source, output, *OPTIONS)[0] == 0
    return source, read_all_files(output)


def test_batch_through_server_matches_local_output(job, server, tmp_path):
    status, _, errors = run_deltos(
        "batch", job[0], tmp_path, *OPTIONS, "--server", server.address, DELTOS_TOKEN=server.token
    )
    assert status == 0, errors
    assert read_all_files(tmp_path) == job[1]


@pytest.mark.parametrize("module", ["ray", "pyarrow"])
def test_cluster_option_names_missing_extra(module, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(deltos.DeltosError, match=rf"needs {module}.*\[cpu,batch\]"):
        deltos.annotate_corpus(tmp_path, tmp_path / "out", cluster="local")


TWO_NODE_SCRIPT = """
import ray.cluster_utils
cluster = ray.cluster_utils.Cluster()
options = {"node_ip_address": "127.0.0.1", "object_store_memory": 1 << 28}
cluster.add_node(num_cpus=0, include_dashboard=False, **options)
cluster.add_node(num_cpus=2, **options)
print(cluster.address, flush=True)
input()
"""


@pytest.fixture
def cluster():
    """A head node without CPUs and a worker node, both isolated like a private Ray."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        environment = (
            os.environ | ray_isolation.build_ray_environment(Path(home), "") | {"RAY_TMPDIR": home}
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with psutil.Popen(
            [sys.executable, "-c", TWO_NODE_SCRIPT], env=environment, **pipes
        ) as nodes:
            try:
                yield nodes.stdout.readline().strip(), environment, nodes
            finally:
                for process in (*nodes.children(recursive=True), nodes):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def test_two_node_cluster_survives_killed_actor(job, cluster, tmp_path):
    address, environment, nodes = cluster
    command = [
        sys.executable,
        "-m",
        "deltos",
        "batch",
        job[0],
        tmp_path,
        *OPTIONS,
        "--cluster",
        address,
    ]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as driver:
        actors = []
        while not actors:
            assert driver.poll() is None, driver.stderr.read()
            time.sleep(0.05)
            with suppress(psutil.NoSuchProcess):
                actors = [
                    p
                    for p in nodes.children(recursive=True)
                    if "_AnnotatorActor)).submit" in " ".join(p.cmdline())
                ]
        actors[0].kill()
        errors = driver.stderr.read()
    assert driver.returncode == 0, errors
    assert read_all_files(tmp_path) == job[1]


PUBLIC_LISTENER_SCRIPT = """
import contextlib, socket, sys
import deltos
from deltos_services.serving import server
from deltos_services.serving.ray_compat import ray_isolation

start_private_ray = server.start_private_ray

@contextlib.contextmanager
def start_ray_with_public_port(*arguments, **options):
    with start_private_ray(*arguments, **options):
        ray_isolation.check_ports(None)  # The program's earlier listener is accepted.
        with socket.create_server(("0.0.0.0", 0)) as listener:
            print(listener.getsockname()[1], flush=True)
            yield

server.start_private_ray = start_ray_with_public_port
with socket.create_server(("0.0.0.0", 0)):
    deltos.annotate_corpus(*sys.argv[1:], model="fast", cluster="local", workers=1)
"""


def test_local_cluster_stops_only_if_a_public_port_opens_after_ray_starts(tmp_path):
    source = editions.write_files(tmp_path / "in", {"a.txt": "χαῖρε"})
    result = subprocess.run(
        [sys.executable, "-c", PUBLIC_LISTENER_SCRIPT, source, tmp_path / "out"],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert "ServerError" in result.stderr
    assert f"port {int(result.stdout)} opened" in result.stderr
    assert not (tmp_path / "out/a.conllu").exists()


@pytest.fixture
def bucket(monkeypatch):
    store = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    store.start()
    settings = {
        "ACCESS_KEY_ID": "key",
        "SECRET_ACCESS_KEY": "secret",
        "EC2_METADATA_DISABLED": "true",
    }
    settings |= {
        "DEFAULT_REGION": "us-east-1",
        "ENDPOINT_URL": "http://{}:{}".format(*store.get_host_and_port()),
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    s3 = fsspec.filesystem("s3", skip_instance_cache=True, use_listings_cache=False)
    s3.mkdir("corpus")
    yield s3
    s3.rm("corpus", recursive=True)  # The state of moto outlives its server.
    store.stop()


def test_object_store_connection_error_is_one_line(tmp_path, monkeypatch):
    def raise_connection_error(*_):
        raise EndpointConnectionError(endpoint_url="http://127.0.0.1/corpus")

    monkeypatch.setattr(StorageDirectory, "list_file_sizes", raise_connection_error)
    with pytest.raises(deltos.DeltosError, match=r"Could not connect .* run again"):
        deltos.annotate_corpus(tmp_path, tmp_path / "out")


def test_private_ray_reads_and_writes_object_store(job, bucket):
    source, expected = job
    for name, data in read_all_files(source).items():
        bucket.pipe_file(f"corpus/texts/{name}", data)
    status, _, errors = run_deltos(
        "batch", "s3://corpus/texts", "s3://corpus/out", *OPTIONS, "--cluster", "local"
    )
    assert (status, len(get_messages(errors))) == (0, 2), errors
    actual = {
        name.removeprefix("corpus/out/"): bucket.cat_file(name)
        for name in bucket.find("corpus/out")
    }
    assert {n: data for n, data in actual.items() if n[0] != "."} == {
        n: data for n, data in expected.items() if n[0] != "."
    }
    revision = f"{(source / 'pupil.txt').read_text()}\nχαῖρε."
    bucket.pipe_file("corpus/texts/pupil.txt", revision.encode())
    report = deltos.annotate_corpus(
        "s3://corpus/texts",
        "s3://corpus/out",
        model="fast",
        to=["conllu", "paula", "parquet"],
    )
    assert (report.done, report.warnings) == (["pupil.txt"], [])
    # An excerpt may be another work, so the output is backed up.
    previous = bucket.cat_file("corpus/out/pupil.conllu")
    bucket.pipe_file("corpus/texts/pupil.txt", revision[:200].encode())
    report = run_batch("s3://corpus/texts", "s3://corpus/out")
    assert report.done == ["pupil.txt"]
    assert report.warnings == [
        "pupil.txt is treated as a revision of s3://corpus/texts/pupil.txt, "
        "whose output and row are now in replaced/: "
        "if it is another text, correct its row in metadata.tsv"
    ]
    assert bucket.cat_file("corpus/out/replaced/pupil.conllu.1") == previous
    with pytest.raises(deltos.DeltosError, match="does not exist"):
        deltos.annotate_corpus("s3://none/texts", "s3://corpus/out")
    with pytest.raises(deltos.DeltosError, match=r"s3://corpus/none\.csv does not exist"):
        deltos.annotate_corpus(
            "s3://corpus/texts",
            "s3://corpus/out",
            metadata="s3://corpus/none.csv",
        )


def test_batch_creates_missing_bucket(bucket, tmp_path):
    run_batch(editions.write_files(tmp_path, {"a.txt": "χαῖρε"}), "s3://new-bucket/out")
    assert "χαῖρε" in bucket.cat_file("new-bucket/out/a.conllu").decode()


def test_batch_writes_with_credentials_limited_to_a_prefix(bucket, tmp_path, monkeypatch):
    statements = [
        {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::corpus"},
        {"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::corpus/team/*"},
    ]
    iam = botocore.session.Session().create_client(
        "iam", endpoint_url=os.environ["AWS_ENDPOINT_URL"]
    )
    iam.create_user(UserName="team")
    iam.put_user_policy(
        UserName="team",
        PolicyName="prefix",
        PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": statements}),
    )
    key = iam.create_access_key(UserName="team")["AccessKey"]
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", key["SecretAccessKey"])
    source = editions.write_files(tmp_path, {"a.txt": "χαῖρε"})
    with enable_iam_authentication():
        assert run_batch(source, "s3://corpus/team/out").done == ["a.txt"]
        with pytest.raises(deltos.DeltosError, match=r"Forbidden|Access Denied"):
            run_batch(source, "s3://corpus/other/out")
    assert "χαῖρε" in bucket.cat_file("corpus/team/out/a.conllu").decode()
