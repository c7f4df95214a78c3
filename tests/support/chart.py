"""The chart as Helm renders it, and its Serve configuration on a real Ray on this machine.

Run as a program, this module is that Ray's driver.
"""

import json
import os
import secrets
import subprocess
import sys
import urllib.request
from contextlib import ExitStack

import yaml
from prometheus_client.parser import text_string_to_metric_families

from support.processes import ROOT, find_free_port, require_executable, wait_until

CHART = ROOT / "deploy/helm/deltos"
CPU_VALUES, SCALE_TO_ZERO_VALUES = (
    ["-f", str(CHART / f"values-{name}.yaml")] for name in ("cpu", "zero")
)


def run_helm(*arguments, **environment):
    return subprocess.run(
        [require_executable("helm"), *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )


def render_resources(*values):
    result = run_helm("template", "deltos", CHART, *values)
    assert result.returncode == 0, result.stderr
    return [resource for resource in yaml.load_all(result.stdout, yaml.CSafeLoader) if resource]


def render_chart(*values):
    """Return the last rendered resource of each kind."""
    return {resource["kind"]: resource for resource in render_resources(*values)}


class ChartOnRay:
    """A fake KubeRay: a local Ray with the pods' environment, declared resources and free ports."""

    def __init__(self, directory, gpus=0):
        self.port, self.http_port, self.metrics_port = (
            find_free_port(),
            find_free_port(),
            find_free_port(),
        )
        self.address, self.token = f"127.0.0.1:{self.port}", secrets.token_hex()
        self.log, self._ray_log, self._gpus = directory / "calls.log", directory / "ray.log", gpus

    def __enter__(self):
        head = render_chart()["RayService"]["spec"]["rayClusterConfig"]["headGroupSpec"]
        variables = head["template"]["spec"]["containers"][0]["env"]
        environment = {entry["name"]: entry["value"] for entry in variables if "value" in entry}
        with self._ray_log.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=ROOT / "tests",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=os.environ | {"DELTOS_TOKEN": self.token},
            )
        options = {"num_cpus": 16, "num_gpus": self._gpus, "log_to_driver": False}
        self._send_command(
            "start",
            address=self.address,
            environment=environment | {"DELTOS_LOG": str(self.log)},
            options=options | {"metrics_port": self.metrics_port},
        )
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=120)

    def apply_values(self, *values):
        config = yaml.safe_load(render_chart(*values)["RayService"]["spec"]["serveConfigV2"])
        config["grpc_options"]["port"] = self.port
        config["http_options"] = {"host": "127.0.0.1", "port": self.http_port}
        self._send_command("apply", config=config)

    def deploy_values(self, *values):
        self.apply_values(*values)

        def is_running():
            applications = self.get_applications().values()
            assert not [app["message"] for app in applications if app["status"] == "DEPLOY_FAILED"]
            return all(application["status"] == "RUNNING" for application in applications)

        wait_until(is_running, 300)

    def get_applications(self):
        return self._send_command("applications")

    def get_replica_pids(self, task):
        """Return the process IDs of the running replicas of `task`."""
        replicas = self.get_applications()[task]["deployments"][task]["replicas"]
        return {replica["pid"] for replica in replicas if replica["state"] == "RUNNING"}

    def scrape_metrics(self):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
            return [sample for family in families for sample in family.samples]

    def _send_command(self, command, **fields):
        print(json.dumps({"command": command, **fields}), file=self.process.stdin, flush=True)
        response = self.process.stdout.readline()
        assert response, self._ray_log.read_text()
        return json.loads(response)


def _run_ray_driver():
    """Execute the JSON commands on standard input, writing a JSON response for each."""
    from deltos_services.serving import server

    responses = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Ray prints to standard output.
    with ExitStack() as cleanup:
        for request in map(json.loads, sys.stdin):
            response = None
            if request["command"] == "start":
                # Ray would start an idle worker for each declared CPU.
                environment = request["environment"] | {
                    "RAY_prestart_worker_first_driver": "0",
                    "RAY_enable_worker_prestart": "0",
                }
                cleanup.enter_context(
                    server.start_private_ray(request["address"], environment, **request["options"])
                )
                # This imports Ray, which must happen after its environment is set.
                from deltos_services.serving.ray_compat import serve_controller
            elif request["command"] == "apply":
                serve_controller.apply_serve_config(request["config"])
            else:
                response = serve_controller.get_application_details()
            print(json.dumps(response, default=str), file=responses, flush=True)


if __name__ == "__main__":
    _run_ray_driver()
