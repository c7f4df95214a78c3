"""Kubernetes API access to a Helm release of Deltos."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import kubernetes
from kubernetes import client
from urllib3.exceptions import HTTPError

from deltos import entrypoint
from deltos_core.errors import InputError, ServerError, UnavailableError

Resource = dict[str, Any]
_RAY_GROUP_VERSION = ("ray.io", "v1")
_REQUEST_TIMEOUT_SECONDS = 30
_POLL_INTERVAL_SECONDS = 2
_MAX_FAILED_POLLS = 150


class HelmRelease:
    """The RayService and the RayJobs of one release.

    Credentials come from the kubeconfig or, in a pod, from the pod's service account.
    """

    def __init__(self, name: str, namespace: str | None, context: str | None) -> None:
        config: Any = kubernetes.config  # Its functions have no type annotations.
        settings = client.Configuration()
        try:
            config.load_kube_config(context=context, client_configuration=settings)
            contexts, current_context = config.list_kube_config_contexts()
            selected_context = next(
                (entry for entry in contexts if entry["name"] == context), current_context
            )
            namespace = namespace or selected_context["context"].get("namespace")
        except config.ConfigException as error:
            try:
                if context:
                    raise
                config.load_incluster_config(settings)
            except config.ConfigException:
                raise InputError(
                    f"cannot find a Kubernetes cluster ({error}): set KUBECONFIG, or check --context"
                ) from None
        settings.retries = 0
        api_client = client.ApiClient(settings)
        self.name, self.namespace, self._host = name, namespace or "default", settings.host
        self._core_api: Any = client.CoreV1Api(api_client)
        self._custom_objects_api: Any = client.CustomObjectsApi(api_client)

    def get_service(self) -> Resource:
        """Return the release's RayService."""
        return self._get_resource("rayservices", self.name, f"release {self.name!r}")

    def list_jobs(self) -> list[Resource]:
        """Return the release's RayJobs, oldest first."""
        with self._translate_api_errors("RayJobs"):
            response = self._custom_objects_api.list_namespaced_custom_object(
                *_RAY_GROUP_VERSION,
                self.namespace,
                "rayjobs",
                label_selector=f"app.kubernetes.io/instance={self.name}",
                _request_timeout=_REQUEST_TIMEOUT_SECONDS,
            )
        return sorted(response["items"], key=lambda job: job["metadata"]["creationTimestamp"])

    def submit_job(self, source: str, target: str, batch_options: Sequence[str]) -> str:
        """Create a `deltos batch` RayJob from the chart's template, and return its name."""
        with self._translate_api_errors(f"release {self.name!r}"):
            template = self._core_api.read_namespaced_config_map(
                f"{self.name}-batch", self.namespace, _request_timeout=_REQUEST_TIMEOUT_SECONDS
            )
        arguments = [*json.loads(template.data["options"]), *batch_options, "--", source, target]
        labels = {"app.kubernetes.io/name": "deltos", "app.kubernetes.io/instance": self.name}
        job = {
            "apiVersion": "/".join(_RAY_GROUP_VERSION),
            "kind": "RayJob",
            "metadata": {"generateName": f"{self.name}-", "labels": labels},
            "spec": json.loads(template.data["spec"])
            | {"entrypoint": entrypoint.encode_entrypoint(arguments)},
        }
        with self._translate_api_errors("RayJobs"):
            created_job = self._custom_objects_api.create_namespaced_custom_object(
                *_RAY_GROUP_VERSION,
                self.namespace,
                "rayjobs",
                job,
                _request_timeout=_REQUEST_TIMEOUT_SECONDS,
            )
        return str(created_job["metadata"]["name"])

    def follow_job(self, job_name: str) -> Iterator[str]:
        """Yield each new state of a job until it finishes. Raise ServerError unless it succeeds."""
        previous_state, failed_poll_count = None, 0
        while True:
            try:
                job = self._get_resource("rayjobs", job_name, f"job {job_name!r}")
                status, failed_poll_count = job.get("status", {}), 0
            except UnavailableError:  # Retry, because a job survives a restart of the API server.
                failed_poll_count += 1
                if previous_state is None or failed_poll_count > _MAX_FAILED_POLLS:
                    raise
            if (state := get_job_state(status)) != previous_state:
                yield (previous_state := state)
            if state == "succeeded":
                return
            if state in ("failed", "stopped", "validationfailed"):
                cause = (status.get("message") or "no status message").strip().splitlines()[-1]
                remedy = self._format_remedy(job_name, status.get("reason"))
                raise ServerError(f"job {job_name} did not succeed ({cause}): {remedy}")
            time.sleep(_POLL_INTERVAL_SECONDS)

    def _format_remedy(self, job_name: str, reason: str | None) -> str:
        """Return the remedy for a RayJob's failure `reason`. A job that never ran has no log."""
        kubectl = f"kubectl -n {self.namespace}"
        match reason:
            case "PreRunningDeadlineExceeded":
                return f"see `{kubectl} get events`, or raise batch.startTimeoutSeconds"
            case "DeadlineExceeded":
                return "submit it again to resume, or raise batch.timeoutSeconds"
            case "ValidationFailed":
                return f"see `{kubectl} describe rayjob {job_name}`"
            case _:
                return f"see `{kubectl} logs job/{job_name}`"

    def _get_resource(self, plural: str, name: str, description: str) -> Resource:
        with self._translate_api_errors(description):
            resource: Resource = self._custom_objects_api.get_namespaced_custom_object(
                *_RAY_GROUP_VERSION,
                self.namespace,
                plural,
                name,
                _request_timeout=_REQUEST_TIMEOUT_SECONDS,
            )
        return resource

    @contextmanager
    def _translate_api_errors(self, description: str) -> Iterator[None]:
        """Re-raise API and connection errors as Deltos errors. `description` names the resource."""
        try:
            yield
        except client.ApiException as error:
            if error.status == 404:
                raise InputError(
                    f"namespace {self.namespace!r} has no {description}: "
                    "check the name and --namespace"
                ) from None
            error_type = ServerError if 400 <= error.status < 500 else UnavailableError
            raise error_type(
                f"the Kubernetes API returned {error.status} {error.reason} for {description}: "
                f"check your credentials and your permissions in namespace {self.namespace!r}"
            ) from None
        except HTTPError:
            raise UnavailableError(
                f"cannot connect to the Kubernetes API at {self._host}: "
                "check the connection with `kubectl cluster-info`"
            ) from None


def get_job_state(status: Resource) -> str:
    """Merge a RayJob's `jobDeploymentStatus` (its cluster) and `jobStatus` (its entrypoint)."""
    deployment_status, job_status = status.get("jobDeploymentStatus"), status.get("jobStatus")
    if deployment_status == "Complete" and job_status:
        return str(job_status).lower()
    return str(deployment_status or "new").lower()
