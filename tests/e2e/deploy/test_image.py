"""The Dockerfile and the kind script, as far as they can be checked without a container engine."""

import json
import os
import re
import shlex
import subprocess

import pytest
import typer

from deltos.cli.app import create_app
from support.chart import render_chart
from support.processes import ROOT

DOCKERFILE = (ROOT / "deploy/docker/Dockerfile").read_text()
STUB = """#!/bin/sh
echo "${0##*/} $*" >> "$CALL_LOG"
case "${0##*/} $1" in
  "docker build") ;;
  "$FAILING_COMMAND") exit 3 ;;
  *) test "$KUBECONFIG" != /user/kubeconfig -a -z "$HELM_KUBECONTEXT" ;;
esac
"""


@pytest.mark.parametrize("command", re.findall(r"^CMD (.*)", DOCKERFILE, re.MULTILINE))
def test_image_command_listens_on_every_interface(command):
    _, name, *arguments = json.loads(command)
    options = (
        typer.main.get_command(create_app()).commands[name].make_context(name, arguments).params
    )
    assert (options["host"], options["web_host"]) == ("0.0.0.0", "0.0.0.0")


@pytest.mark.parametrize(("failing_command", "expected_status"), [("", 0), ("helm test", 3)])
def test_kind_script_uses_and_deletes_its_own_cluster(failing_command, expected_status, tmp_path):
    """Stubs replace the four programs, so this checks the script's control flow and values only."""
    for program in ("docker", "kind", "kubectl", "helm"):
        (tmp_path / program).write_text(STUB)
        (tmp_path / program).chmod(0o755)
    environment = {
        "PATH": f"{tmp_path}:{os.defpath}",
        "CALL_LOG": str(tmp_path / "calls"),
        "FAILING_COMMAND": failing_command,
        "KUBECONFIG": "/user/kubeconfig",
        "HELM_KUBECONTEXT": "user",
    }
    status = subprocess.run([ROOT / "scripts/e2e_kind.sh"], env=environment).returncode
    calls = (tmp_path / "calls").read_text()
    assert status == expected_status
    (cluster_name,) = re.findall(r"kind create cluster --name (\S+)", calls)
    assert calls.endswith(f"kind delete cluster --name {cluster_name}\n")
    (values,) = re.findall(r"helm install deltos \S+ (.*)", calls)
    pod = render_chart(*shlex.split(values.replace("deploy/", f"{ROOT}/deploy/")))["Pod"]
    assert f"kind load docker-image {pod['spec']['containers'][0]['image']} " in calls
