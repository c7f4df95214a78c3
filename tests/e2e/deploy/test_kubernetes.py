"""The chart and `deltos cluster`, against a real kube-apiserver with KubeRay's CRDs and no operator."""

import json
import secrets
import subprocess
import sys
from contextlib import ExitStack

import pytest
import yaml
from kubernetes import client, config
from typer.testing import CliRunner

from deltos import entrypoint
from deltos.cli import cluster
from deltos_core.errors import DeltosError
from support.chart import CHART, CPU_VALUES, SCALE_TO_ZERO_VALUES, render_chart, run_helm
from support.processes import find_free_port, require_executable, wait_until

SHELL_SPECIAL_URL = 's3://corpus/it\'s $(id) `id`; "Ἰλιάς" #1'
ALL_FEATURES = [
    "--set=monitoring.enabled=true,models.claim=models,services.parser.model=/models/next",
    "--set=gateway.enabled=true,gateway.className=a,gateway.host=a.test,gateway.tlsSecret=a",
    "--set=batch.output=/data/out,batch.claim=data,batch.envSecret=s3",
    f"--set-literal=batch.input={SHELL_SPECIAL_URL}",
]
PROFILES = {
    "gpu": [],
    "cpu": CPU_VALUES,
    "zero": SCALE_TO_ZERO_VALUES,
    "cpu-zero": CPU_VALUES + SCALE_TO_ZERO_VALUES,
}
THIRD_PARTY_KINDS = {
    "monitoring.coreos.com": ("ServiceMonitor", "PrometheusRule"),
    "gateway.networking.k8s.io": ("Gateway", "GRPCRoute"),
}


def make_stub_crd(group, kind):
    """Return a CRD that accepts any fields, for a project whose real CRDs are unavailable."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{kind.lower()}s.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def kubeconfig(data, tmp_path_factory):
    if not (data / "kuberay").is_dir():
        pytest.skip("DELTOS_DATA has no kuberay/, with KubeRay's CRDs")
    directory, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    store, peers, api = (f"127.0.0.1:{find_free_port()}" for _ in range(3))
    (directory / "tokens").write_text(f"{token},admin,1,system:masters\n")
    key = [
        require_executable("openssl"),
        "ecparam",
        "-genkey",
        "-name",
        "prime256v1",
        "-noout",
        "-out",
        "key",
    ]
    subprocess.run(key, cwd=directory, check=True)
    path = directory / "kubeconfig"
    cluster_entry = {
        "server": f"https://{api}",
        "certificate-authority": f"{directory}/apiserver.crt",
    }
    settings = {
        "clusters": [{"name": "a", "cluster": cluster_entry}],
        "users": [{"name": "a", "user": {"token": token}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a", "namespace": "greek"}}],
        "current-context": "a",
    }
    path.write_text(json.dumps(settings))
    path.chmod(0o600)
    commands = {
        "etcd": f"--unsafe-no-fsync --listen-client-urls=http://{store} "
        f"--advertise-client-urls=http://{store} --listen-peer-urls=http://{peers}",
        "kube-apiserver": f"--etcd-servers=http://{store} --bind-address=127.0.0.1 --cert-dir=. "
        f"--advertise-address=127.0.0.1 --secure-port={api.partition(':')[2]} "
        "--token-auth-file=tokens --authorization-mode=RBAC --endpoint-reconciler-type=none "
        "--service-account-key-file=key --service-account-signing-key-file=key "
        "--service-account-issuer=https://localhost --service-cluster-ip-range=10.0.0.0/24",
    }
    with ExitStack() as cleanup:
        log = cleanup.enter_context((directory / "log").open("w"))
        for name, options in commands.items():
            process = subprocess.Popen(
                [require_executable(name), *options.split()], cwd=directory, stderr=log
            )
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
        wait_until(lambda: run_kubectl(path, "get", "--raw=/readyz", check=False) == "ok")
        stub_crds = [
            make_stub_crd(group, kind)
            for group, kinds in THIRD_PARTY_KINDS.items()
            for kind in kinds
        ]
        crds = [f"--filename={data}/kuberay/ray.io_ray{kind}.yaml" for kind in ("services", "jobs")]
        run_kubectl(path, "create", "--validate=false", *crds, "-f-", stdin=stub_crds)
        run_kubectl(path, "wait", "--for=condition=Established", "crd", "--all")
        run_kubectl(path, "create", "namespace", "greek")
        run_kubectl(
            path,
            "label",
            "namespace",
            "greek",
            "pod-security.kubernetes.io/enforce=restricted",
        )
        run_kubectl(path, "create", "serviceaccount", "default")
        yield path


def run_kubectl(kubeconfig, *arguments, stdin=(), check=True):
    result = subprocess.run(
        [require_executable("kubectl"), f"--kubeconfig={kubeconfig}", *arguments],
        input=yaml.safe_dump_all(stdin),
        capture_output=True,
        text=True,
        env={"HOME": str(kubeconfig.parent)},
    )
    assert not (check and result.returncode), result.stderr
    return result.stdout


def run_helm_on_cluster(kubeconfig, *arguments):
    result = run_helm(*arguments, KUBECONFIG=str(kubeconfig), HOME=str(kubeconfig.parent))
    assert result.returncode == 0, result.stderr
    assert "unknown field" not in result.stderr


def get_installed_resources(kubeconfig):
    kinds = "rayservices,rayjobs,secrets,configmaps,services,pdb,networkpolicies,"
    kinds += ",".join(
        kind.lower() for group_kinds in THIRD_PARTY_KINDS.values() for kind in group_kinds
    )
    output = run_kubectl(kubeconfig, "get", kinds, "-l=app.kubernetes.io/name=deltos", "-o=json")
    return {item["kind"]: item for item in json.loads(output)["items"]}


@pytest.mark.parametrize("profile", PROFILES)
def test_chart_passes_helm_lint(profile):
    result = run_helm("lint", "--strict", CHART, *PROFILES[profile], *ALL_FEATURES)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("profile", ["gpu", "cpu", "zero"])
def test_chart_installs_upgrades_rolls_back_and_uninstalls(profile, kubeconfig):
    run_helm_on_cluster(kubeconfig, "install", "deltos", CHART, *PROFILES[profile])
    first = get_installed_resources(kubeconfig)
    run_helm_on_cluster(kubeconfig, "upgrade", "deltos", CHART, *PROFILES[profile], *ALL_FEATURES)
    second = get_installed_resources(kubeconfig)
    assert second["Secret"]["data"] == first["Secret"]["data"]
    assert "/models/next" in second["RayService"]["spec"]["serveConfigV2"]
    job = second["RayJob"]["spec"]
    assert entrypoint.decode_arguments(job["entrypoint"].split()[-1])[-2:] == [
        SHELL_SPECIAL_URL,
        "/data/out",
    ]

    # As Pods, the templates meet the API server's own checks and the restricted security standard.
    test_pod = render_chart(*PROFILES[profile])["Pod"]
    templates = [job["submitterPodTemplate"], test_pod]
    for ray in (second["RayService"]["spec"]["rayClusterConfig"], job["rayClusterSpec"]):
        templates += [
            group["template"] for group in (ray["headGroupSpec"], *ray["workerGroupSpecs"])
        ]
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "spec": template["spec"]}
        | {"metadata": template["metadata"] | {"generateName": "a"}}
        for template in templates
    ]
    run_kubectl(kubeconfig, "create", "--dry-run=server", "-f-", stdin=pods)
    assert ("nvidia.com/gpu" in json.dumps(pods)) == (profile != "cpu")

    run_helm_on_cluster(kubeconfig, "rollback", "deltos")
    assert get_installed_resources(kubeconfig)["RayService"]["spec"] == first["RayService"]["spec"]
    run_helm_on_cluster(kubeconfig, "uninstall", "deltos")
    assert not get_installed_resources(kubeconfig)


def test_cluster_commands_report_submit_and_follow(kubeconfig, monkeypatch):
    monkeypatch.setattr(config.kube_config, "KUBE_CONFIG_DEFAULT_LOCATION", str(kubeconfig))
    api = client.CustomObjectsApi(config.new_client_from_config())

    def run_command(*arguments):
        result = CliRunner().invoke(cluster.app, arguments)
        assert result.exception is None or isinstance(result.exception, DeltosError)
        return result.output, str(result.exception or "")

    def patch_status(kind, name, **status):
        """Write a status like the operator. The API server validates it against KubeRay's schema."""
        api.patch_namespaced_custom_object_status(
            "ray.io",
            "v1",
            "greek",
            kind,
            name,
            {"status": status},
            field_validation="Strict",
        )

    assert "namespace 'greek' has no release 'deltos'" in run_command("status")[1]
    run_helm_on_cluster(kubeconfig, "install", "deltos", CHART, *CPU_VALUES)
    assert "check that the KubeRay operator runs" in run_command("status")[1]
    pods = {"readyWorkerReplicas": 2, "desiredWorkerReplicas": 3}
    for state, error in (("UNHEALTHY", "not ready"), ("RUNNING", "")):
        parser = {"status": state, "message": "Traceback\nthe cause"}
        active = {"applicationStatuses": {"parser": parser}, "rayClusterStatus": pods}
        patch_status("rayservices", "deltos", activeServiceStatus=active)
        table, error_message = run_command("status")
        assert table.splitlines()[1].split() == ["parser", state.lower(), "the", "cause"]
        assert "2 of 3 ready" in table
        assert error in error_message if error else not error_message

    name = run_command("submit", SHELL_SPECIAL_URL, "/data/out", "--to", "oga")[0].strip()
    job = api.get_namespaced_custom_object("ray.io", "v1", "greek", "rayjobs", name)["spec"]
    monkeypatch.setattr("os.execv", lambda _, arguments: print(json.dumps(arguments)))
    shell_output = subprocess.getoutput(f'sh -c "$(echo echo {job["entrypoint"]})"')
    assert json.loads(run_command(*shell_output.split()[2:])[0]) == [
        *(sys.executable, "-m", "deltos", "batch", "--cluster", "auto", "--device", "cpu"),
        *("--to", "oga", "--", SHELL_SPECIAL_URL, "/data/out"),
    ]
    patch_status("rayjobs", name, jobDeploymentStatus="Failed", message="no such bucket")
    assert "no such bucket" in run_command("follow", name)[1]
    patch_status("rayjobs", name, reason="PreRunningDeadlineExceeded")
    assert "batch.startTimeoutSeconds" in run_command("follow", name)[1]
    patch_status("rayjobs", name, jobDeploymentStatus="Complete", jobStatus="SUCCEEDED")
    assert run_command("follow", name) == (f"{name}: succeeded\n", "")
    assert f"job {name}" in run_command("status")[0]
    api.delete_namespaced_custom_object("ray.io", "v1", "greek", "rayjobs", name)
    run_helm_on_cluster(kubeconfig, "uninstall", "deltos")
