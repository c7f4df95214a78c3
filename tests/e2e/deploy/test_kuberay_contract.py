"""What the KubeRay operator does with the rendered chart.

Each rule was read in KubeRay 1.7.1, in the function of `ray-operator/controllers/ray` that its
docstring names. Read them again when the supported release changes.
"""

import copy
import json
from importlib import metadata

import pytest
import yaml
from packaging.version import Version

from deltos_core.transport import keepalive
from support.chart import CHART, render_chart, render_resources, run_helm

FEATURES = (
    "--set=monitoring.enabled=true,web.enabled=true,models.claim=models",
    "--set=gateway.enabled=true,gateway.className=a,gateway.host=a.test,gateway.tlsSecret=a",
    "--set=batch.input=a,batch.output=b,batch.claim=corpus,batch.envSecret=s3",
)
NAME, COMPONENT, INSTANCE = (
    f"app.kubernetes.io/{key}" for key in ("name", "component", "instance")
)
OPERATOR_LABELS = {
    "helm": {NAME: "kuberay-operator", COMPONENT: "kuberay-operator"},
    "kustomize": {NAME: "kuberay", COMPONENT: "kuberay-operator"},
}
RELEASED_OPERATOR_PEERS = [
    {"namespaceSelector": {}, "podSelector": {"matchLabels": {NAME: "kuberay-operator"}}}
]


@pytest.fixture(scope="module")
def resources():
    return {(item["kind"], item["metadata"]["name"]): item for item in render_resources(*FEATURES)}


@pytest.fixture(scope="module")
def service(resources):
    return resources["RayService", "deltos"]["spec"]


@pytest.fixture(scope="module")
def job(resources):
    return next(item["spec"] for (kind, _), item in resources.items() if kind == "RayJob")


@pytest.fixture(scope="module")
def pod_labels(resources, service, job):
    """The labels of each pod of the release, by a name such as "serve head"."""
    clusters = {"serve": service["rayClusterConfig"], "batch": job["rayClusterSpec"]}
    return {
        f"{role} {group}": get_ray_pod_labels(template, "head" if group == "head" else "worker")
        for role, cluster in clusters.items()
        for group, template in get_templates(cluster).items()
    } | {
        "submitter": job["submitterPodTemplate"]["metadata"]["labels"],
        "test": resources["Pod", "deltos-test"]["metadata"]["labels"],
        "web": resources["Deployment", "deltos-web"]["spec"]["template"]["metadata"]["labels"],
    }


def get_templates(cluster):
    workers = {group["groupName"]: group["template"] for group in cluster["workerGroupSpecs"]}
    return {"head": cluster["headGroupSpec"]["template"]} | workers


def get_container(template):
    return template["spec"]["containers"][0]


def get_ports(template):
    return {port["name"]: port["containerPort"] for port in get_container(template)["ports"]}


def get_ray_pod_labels(template, node_type):
    """`labelPod`: a template overrides the default labels, except the node type."""
    defaults = {
        NAME: "kuberay",
        "app.kubernetes.io/created-by": "kuberay-operator",
        "ray.io/is-ray-node": "yes",
    }
    return defaults | template["metadata"]["labels"] | {"ray.io/node-type": node_type}


def get_hashed_fields(cluster):
    """`GenerateHashWithoutReplicasAndWorkersToDelete`: only these fields start a new cluster."""
    cluster = copy.deepcopy(cluster)
    for group in cluster["workerGroupSpecs"]:
        del group["replicas"], group["minReplicas"], group["maxReplicas"]
    for template in get_templates(cluster).values():
        del template["spec"]["tolerations"]
    return cluster


def is_selected(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(expression["operator"] == "In" for expression in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(expression["key"]) in expression["values"] for expression in expressions
    )


def select_pods(selector, pod_labels):
    return {name for name, labels in pod_labels.items() if is_selected(selector, labels)}


def get_allowed_ports(policy, labels, *, is_same_namespace):
    """Return the ports that `policy` opens to a pod outside `monitoring`. "all" is every port."""
    return {
        port["port"]
        for rule in policy["spec"]["ingress"]
        for peer in rule["from"]
        if (peer["namespaceSelector"] == {} if "namespaceSelector" in peer else is_same_namespace)
        and is_selected(peer.get("podSelector", {}), labels)
        for port in rule.get("ports", [{"port": "all"}])
    }


@pytest.mark.parametrize(
    ("value", "is_new_cluster"),
    [
        ("workers.cpu.min=2", True),
        ("workers.gpu.max=9", True),
        ("workers.gpu.tolerations[0].key=spot", True),
        ("head.tolerations[0].key=spot", True),
        # Ray Serve reads its proxy options only when it starts.
        ("serve.config.grpc_options.request_timeout_s=9", True),
        ("services.parser.replicas.max=9,upgrade.deletionDelaySeconds=9,batch.maxPods=9", False),
    ],
)
def test_upgrade_changes_the_hash_only_when_a_new_cluster_is_needed(value, is_new_cluster, service):
    upgraded = render_chart(*FEATURES, "--set", value)["RayService"]["spec"]
    old, new = (get_hashed_fields(spec["rayClusterConfig"]) for spec in (service, upgraded))
    assert (old != new) == is_new_cluster


def test_head_service_selects_the_head_pod(pod_labels):
    """`BuildHeadServiceForRayService` selects the default labels, whatever the template sets."""
    labels = {
        NAME: "kuberay",
        "app.kubernetes.io/created-by": "kuberay-operator",
        "ray.io/node-type": "head",
    }
    assert is_selected({"matchLabels": labels}, pod_labels["serve head"])


def test_selectors_match_the_pods_that_the_operator_creates(resources, pod_labels):
    metrics = {"matchLabels": resources["Service", "deltos-metrics"]["spec"]["selector"]}
    budget = resources["PodDisruptionBudget", "deltos-workers"]["spec"]["selector"]
    policy = resources["NetworkPolicy", "deltos"]["spec"]["podSelector"]
    assert select_pods(metrics, pod_labels) == {"serve head", "serve cpu", "serve gpu"}
    assert select_pods(budget, pod_labels) == {"serve cpu", "serve gpu"}
    assert select_pods(policy, pod_labels) == set(pod_labels) - {"web"}
    # The first release's pods serve until the cluster switch.
    released_labels = pod_labels["serve cpu"] | {NAME: "deltos"}
    assert all(is_selected(selector, released_labels) for selector in (metrics, budget, policy))


def test_network_policy_opens_ray_ports_to_the_release_only(resources, pod_labels):
    policy = resources["NetworkPolicy", "deltos"]
    peers = pod_labels | {
        "other release": pod_labels["serve cpu"] | {INSTANCE: "other"},
        "sibling chart": {NAME: "kuberay", INSTANCE: "deltos"},
    }
    trusted_peers = {
        name
        for name, labels in peers.items()
        if get_allowed_ports(policy, labels, is_same_namespace=True) != {9000}
    }
    assert trusted_peers == set(pod_labels) - {"web"}


@pytest.mark.parametrize(
    "values", [[], [f"--set-json=networkPolicy.operator={json.dumps(RELEASED_OPERATOR_PEERS)}"]]
)
def test_network_policy_admits_the_operator_of_either_installation(values, service):
    """`reconcileServe` calls the port "dashboard", and `updateHeadPodServeLabel` "serve"."""
    policy = render_chart(*values)["NetworkPolicy"]
    ports = get_ports(service["rayClusterConfig"]["headGroupSpec"]["template"])
    for labels in OPERATOR_LABELS.values():
        allowed_ports = get_allowed_ports(policy, labels, is_same_namespace=False)
        assert allowed_ports >= {ports["dashboard"], ports["serve"]}


def test_network_policy_keeps_custom_operator_peers():
    peers = [{"podSelector": {"matchLabels": {NAME: "kuberay-operator"}}}]
    policy = render_chart(f"--set-json=networkPolicy.operator={json.dumps(peers)}")["NetworkPolicy"]
    assert {"from": peers, "ports": [{"port": 8000}, {"port": 8265}]} in policy["spec"]["ingress"]


def test_serve_service_exposes_grpc_as_h2c(resources, service):
    """`BuildServeService` takes the head's ports named serve or serve-*, and overrides by name."""
    head_ports = get_ports(service["rayClusterConfig"]["headGroupSpec"]["template"])
    overrides = {port["name"]: port for port in service["serveService"]["spec"]["ports"]}
    protocols = {
        port["port"]: port.get("appProtocol")
        for name, number in head_ports.items()
        if name.partition("-")[0] == "serve"
        for port in [overrides.get(name, {"port": number})]
    }
    config = yaml.safe_load(service["serveConfigV2"])
    grpc_port, http_port = config["grpc_options"]["port"], config["http_options"]["port"]
    assert protocols == {grpc_port: "kubernetes.io/h2c", http_port: None}
    (rule,) = resources["GRPCRoute", "deltos"]["spec"]["rules"]
    assert rule["backendRefs"] == [{"name": "deltos-serve-svc", "port": grpc_port}]


def test_old_cluster_outlives_connections_and_long_requests(service):
    """`cleanUpRayClusterInstance` deletes the old cluster after the delay, with requests in flight."""
    reconnect_seconds = 1.1 * keepalive.MAX_CONNECTION_AGE_MS / 1000
    assert service["rayClusterDeletionDelaySeconds"] - reconnect_seconds >= 600


def test_autoscaler_is_v2_and_uses_the_image_pull_policy():
    """`BuildAutoscalerContainer` has its own pull policy. `ValidateRayClusterSpec` bans the variable."""
    cluster = render_chart("--set=images.pullPolicy=Never")["RayService"]["spec"][
        "rayClusterConfig"
    ]
    options = cluster["autoscalerOptions"]
    assert (options["version"], options["imagePullPolicy"]) == ("v2", "Never")
    assert "RAY_enable_autoscaler_v2" not in json.dumps(cluster)


def test_probes_need_no_program_in_the_image(service, job):
    """`initLivenessAndReadinessProbe` runs wget before Ray 2.53, and for a serve worker's readiness."""
    assert job["rayClusterSpec"]["rayVersion"] == metadata.version("ray")
    assert Version(job["rayClusterSpec"]["rayVersion"]) >= Version("2.53")
    for group, template in get_templates(service["rayClusterConfig"]).items():
        # `reconcileServe` waits for the head, so its readiness cannot depend on Serve's proxy.
        expected = (
            {"path": "/api/healthz", "port": 52365}
            if group == "head"
            else {"path": "/-/healthz", "port": get_ports(template)["serve"]}
        )
        assert get_container(template)["readinessProbe"]["httpGet"] == expected


def test_startup_probe_outlasts_the_redis_cleanup_job(service):
    """`buildRedisCleanupJob` copies the head with its startup probe, and allows it 300 s."""
    probe = get_container(service["rayClusterConfig"]["headGroupSpec"]["template"])["startupProbe"]
    assert probe["periodSeconds"] * probe["failureThreshold"] >= 300


def test_batch_claim_and_credentials_are_on_the_head_only(job):
    templates = get_templates(job["rayClusterSpec"]) | {"submitter": job["submitterPodTemplate"]}
    claims = {
        group: {
            volume["persistentVolumeClaim"]["claimName"]
            for volume in template["spec"]["volumes"]
            if "persistentVolumeClaim" in volume
        }
        for group, template in templates.items()
    }
    assert claims == {"head": {"corpus", "models"}, "gpu": {"models"}, "submitter": set()}
    assert [group for group in templates if "envFrom" in get_container(templates[group])] == [
        "head"
    ]


def test_batch_job_has_deadlines_unless_they_are_disabled(resources, job):
    """`ValidateRayJobSpec` rejects a deadline of 0."""
    submitted_job = json.loads(resources["ConfigMap", "deltos-batch"]["data"]["spec"])
    for spec in (job, submitted_job):
        assert 0 < spec["preRunningDeadlineSeconds"] < spec["activeDeadlineSeconds"]
    disabled = render_chart(*FEATURES, "--set=batch.startTimeoutSeconds=0,batch.timeoutSeconds=0")
    assert "Deadline" not in json.dumps(disabled["RayJob"])


def test_longest_release_name_gives_a_valid_job_name():
    """`ValidateRayJobMetadata` allows 47 characters."""
    result = run_helm("template", "a" * 36, CHART, *FEATURES, "-s", "templates/batch.yaml")
    assert len(list(yaml.safe_load_all(result.stdout))[-1]["metadata"]["name"]) <= 47
