"""The chart's rendered manifests and its value checks, without a cluster."""

import json
import subprocess

import pytest
import yaml

from support.chart import CHART, render_chart, run_helm
from support.processes import ROOT, require_executable

# The import paths in the values of the first release.
RELEASED_VALUES = """
serve:
  builder: deltos_services.serving.applications:build
  config:
    grpc_options:
      grpc_servicer_functions: [deltos_services.serving.gate.install]
  environment:
    RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH: deltos_services.serving.http_port.middleware
"""


def test_chart_maps_released_import_paths_to_the_current_ones(tmp_path):
    (tmp_path / "values.yaml").write_text(RELEASED_VALUES)
    assert (
        render_chart("-f", tmp_path / "values.yaml")["RayService"] == render_chart()["RayService"]
    )


def test_chart_keeps_a_custom_import_path():
    service = render_chart("--set=serve.config.grpc_options.grpc_servicer_functions={custom.add}")
    config = yaml.safe_load(service["RayService"]["spec"]["serveConfigV2"])
    assert config["grpc_options"] == {"port": 9000, "grpc_servicer_functions": ["custom.add"]}


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [
        ("services.parser.replica.min=2", "replica"),
        ("services.parser.replicas.min=9", "above its max"),
        ("services.sense-model.gpu=1", "sense-model/gpu"),
        ("workers.gpu.min=0,workers.gpu.max=0", "needs a gpu worker"),
        ("services.parser.replicas.min=8", "do not fit on the gpu workers"),
        ("services.restorer.model=/models/next", "set models.claim"),
        ("gateway.enabled=true", "set gateway."),
        ("batch.input=a", "batch.output"),
    ],
)
def test_chart_rejects_invalid_values(value, expected_message):
    result = run_helm("template", CHART, "--set", value)
    assert result.returncode
    assert expected_message in result.stderr


@pytest.mark.parametrize("name", ["1deltos", "deltos.greek"])
def test_chart_rejects_a_release_name_that_is_no_dns_1035_label(name):
    assert "KubeRay rejects this release name" in run_helm("template", name, CHART).stderr


def test_chart_defaults_the_values_that_the_first_release_lacks():
    job = "--set=batch.input=a,batch.output=b"
    unset = "--set=upgrade=null,batch.startTimeoutSeconds=null,batch.timeoutSeconds=null"
    actual, expected = render_chart(job, unset), render_chart(job)
    assert all(actual[kind] == expected[kind] for kind in ("RayService", "RayJob"))


def test_model_change_keeps_the_pod_templates():
    """KubeRay makes a new cluster when their templates change."""
    old, new = (
        render_chart(*v)["RayService"]["spec"] for v in ([], ["--set=services.parser.model=fast"])
    )
    assert old["rayClusterConfig"] == new["rayClusterConfig"]
    assert old["serveConfigV2"] != new["serveConfigV2"]


def test_network_policy_denies_all_for_an_empty_peer_list():
    rules = render_chart("--set-json=networkPolicy.clients=[]")["NetworkPolicy"]["spec"]["ingress"]
    assert all(rule["from"] for rule in rules)
    assert "9000" not in json.dumps(rules)


def test_alert_rules_are_valid_fire_and_are_documented(tmp_path):
    rules = render_chart("--set=monitoring.enabled=true")["PrometheusRule"]["spec"]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    selector = 'namespace="default", job="deltos-metrics"'
    series = {
        f'ray_deltos_serving{{{selector}, task="restorer"}}': "0x30",
        f'ray_deltos_serving{{{selector}, task="parser"}}': "1x30",
        f'ray_deltos_requests_total{{{selector}, task="parser", status="OK"}}': "0+100x30",
        f'ray_deltos_requests_total{{{selector}, task="parser", status="INTERNAL"}}': "_x20 1x10",
        f'ray_deltos_requests_total{{{selector}, task="restorer", status="UNAVAILABLE"}}': "0+9x30",
    }
    firing = {
        "DeltosServiceDown": "restorer",
        "DeltosRefusing": "restorer",
        "DeltosFaults": "parser",
    }
    check = {
        "expr": 'count by (alertname, task) (ALERTS{alertstate="firing"})',
        "eval_time": "25m",
        "exp_samples": [
            {"labels": f'{{alertname="{name}", task="{task}"}}', "value": 1}
            for name, task in firing.items()
        ],
    }
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": ["rules.yaml"], "tests": [case]}))
    for arguments in ("check rules rules.yaml", "test rules test.yaml"):
        subprocess.run(
            [require_executable("promtool"), *arguments.split()], cwd=tmp_path, check=True
        )
    page = (ROOT / "docs/operations.md").read_text()
    assert all(f"`{rule['alert']}`" in page for rule in rules["groups"][0]["rules"])
