"""The `deltos cluster` commands."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

import deltos
from deltos import entrypoint
from deltos.cli import tables
from deltos.cli.options import expand_option_groups
from deltos.extras import require_extra
from deltos_core import model_registry
from deltos_core.errors import UnavailableError, check_choice

if TYPE_CHECKING:
    from deltos.cluster import HelmRelease, Resource

app = typer.Typer(
    help="""Inspect a Kubernetes deployment of Deltos, and run batch jobs on it.

    \b
    deltos cluster status --namespace greek
    deltos cluster submit s3://texts/greek s3://texts/annotated --follow
    """,
    rich_markup_mode=None,
)
ReleaseName = Annotated[str, typer.Option("--release", metavar="NAME", help="The Helm release.")]


class KubernetesOptions(NamedTuple):
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace", "-n", metavar="NAME", help="The namespace. Defaults to the context's."
        ),
    ] = None
    context: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The kubeconfig context. Defaults to the current one."),
    ] = None


@app.command(name="status")
@expand_option_groups
def show_status(*, release_name: ReleaseName = "deltos", kubernetes: KubernetesOptions) -> None:
    """Show the services, workers and jobs. Exit with status 1 unless every service is running.

    \b
    deltos cluster status
    deltos cluster status --release deltos --namespace greek
    """
    release = _connect_to_release(release_name, kubernetes)
    from deltos.cluster import get_job_state

    status = release.get_service().get("status", {})
    active, pending = (status.get(f"{phase}ServiceStatus", {}) for phase in ("active", "pending"))
    rows = [*_make_status_rows(active, ""), *_make_status_rows(pending, "next ")]
    for job in release.list_jobs():
        rows.append((f"job {job['metadata']['name']}", get_job_state(job.get("status", {})), ""))
    if rows:
        print(tables.format_table([("part", "state", "note"), *rows]))
    applications = active.get("applicationStatuses", {}).values()
    if {application.get("status") for application in applications} != {"RUNNING"}:
        raise UnavailableError(
            f"{release_name} is not ready: wait, or see "
            f"`kubectl -n {release.namespace} describe rayservice {release_name}`"
            if status
            else f"{release_name} has no status: check that the KubeRay operator runs"
        )


@app.command(name="submit", context_settings={"ignore_unknown_options": True})
@expand_option_groups
def submit_job(
    *,
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A URL, or a path under /data.")],
    target: Annotated[str, typer.Argument(metavar="OUTPUT", help="A URL, or a path under /data.")],
    batch_options: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BATCH OPTIONS]", help="Options to pass to `deltos batch`."),
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Wait for the job to finish.")] = False,
    release_name: ReleaseName = "deltos",
    kubernetes: KubernetesOptions,
) -> None:
    """Run `deltos batch` as a RayJob, and print the job's name.

    \b
    deltos cluster submit /data/editions /data/annotated
    deltos cluster submit s3://texts/greek s3://texts/annotated --to parquet --follow
    """
    if source.startswith("-") or target.startswith("-"):
        raise typer.BadParameter("INPUT and OUTPUT must precede the batch options.")
    release = _connect_to_release(release_name, kubernetes)
    job_name = release.submit_job(source, target, batch_options or ())
    print(job_name, flush=True)
    if follow:
        _print_job_states(release, job_name)


@app.command(name="follow")
@expand_option_groups
def follow_job(job: str, kubernetes: KubernetesOptions) -> None:
    """Print a job's state changes until it finishes.

    Exit with status 1 if the job fails. Ctrl-C leaves the job running.

    \b
    deltos cluster follow "$(deltos cluster submit /data/editions /data/annotated)"
    """
    _print_job_states(_connect_to_release("", kubernetes), job)


@app.command(name="test")
def check_server(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="The gRPC server.")],
    services: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SERVICE]...", help="The services to call. Defaults to all."),
    ] = None,
    timeout: Annotated[
        int,
        typer.Option(
            min=1, metavar="SECONDS", help="The limit for start-up, and for each request."
        ),
    ] = 600,
) -> None:
    """Send a sample request to each service, as `helm test` does. Exit with status 1 if one fails.

    \b
    deltos cluster test 127.0.0.1:9000
    deltos cluster test https://greek.example.org parser lemmatizer
    """
    from deltos.smoke_test import check_services

    for service in services or ():
        check_choice("service", service, model_registry.TASKS)
    with deltos.connect(address) as client:
        for line in check_services(client, services or model_registry.TASKS, timeout):
            print(line, flush=True)


@app.command(name="run", hidden=True)
def run_job(encoded: str) -> None:
    """Run `deltos batch` with ENCODED as its arguments. This is a RayJob's entrypoint."""
    os.execv(
        sys.executable,
        [sys.executable, "-m", "deltos", "batch", *entrypoint.decode_arguments(encoded)],
    )


def _connect_to_release(release_name: str, kubernetes: KubernetesOptions) -> HelmRelease:
    with require_extra("cluster"):
        from deltos.cluster import HelmRelease
    return HelmRelease(release_name, kubernetes.namespace, kubernetes.context)


def _make_status_rows(status: Resource, prefix: str) -> Iterator[tuple[str, str, str]]:
    """Yield a row for each service of one Ray cluster, and one for its workers."""
    for task, application in sorted(status.get("applicationStatuses", {}).items()):
        components = [application, *application.get("serveDeploymentStatuses", {}).values()]
        messages = "\n".join(component.get("message", "").strip() for component in components)
        state = application.get("status", "unknown").lower()
        yield prefix + task, state, messages.strip().rpartition("\n")[2]
    if cluster_status := status.get("rayClusterStatus"):
        ready_count = cluster_status.get("readyWorkerReplicas", 0)
        desired_count = cluster_status.get("desiredWorkerReplicas", 0)
        gpu_count = cluster_status.get("desiredGPU", 0)
        yield f"{prefix}workers", f"{ready_count} of {desired_count} ready", f"GPUs: {gpu_count}"


def _print_job_states(release: HelmRelease, job_name: str) -> None:
    for state in release.follow_job(job_name):
        print(f"{job_name}: {state}", file=sys.stderr)
