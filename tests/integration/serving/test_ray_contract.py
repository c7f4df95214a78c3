"""The private members of Ray and grpcio that `ray_compat` uses.

If this fails after an upgrade, adapt `ray_compat`, then update the lists here.
"""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[3]
RAY_COMPAT = ROOT / "services/deltos_services/serving/ray_compat"
SERVE = "ray.serve._private"
MEMBERS = {
    "grpc.aio._server:Server": "add_insecure_port",
    "grpc._utilities:DictionaryGenericHandler": "_method_handlers",
    "ray.serve.context": "_get_global_client",
    "ray.serve.handle:DeploymentHandle": "_router",
    f"{SERVE}.client:ServeControllerClient": "_controller deploy_apps list_serve_statuses",
    f"{SERVE}.common:DeploymentID": "name app_name",
    f"{SERVE}.common:DeploymentStatus": "HEALTHY DOWNSCALING",
    f"{SERVE}.common:DeploymentStatusInfo": "status",
    f"{SERVE}.client:StatusOverview": "name deployment_statuses",
    f"{SERVE}.config:DeploymentConfig": "max_ongoing_requests max_queued_requests",
    f"{SERVE}.constants": "DEFAULT_GRPC_SERVER_OPTIONS",
    f"{SERVE}.controller:ServeController": "get_serve_instance_details",
    f"{SERVE}.grpc_util:gRPCGenericServer": (
        "service_handler_factory add_passthrough_service generic_rpc_handlers"
    ),
    f"{SERVE}.proxy:gRPCProxy": (
        "service_handler_factory proxy_router _ongoing_requests_start _ongoing_requests_end"
    ),
    f"{SERVE}.proxy_router:ProxyRouter": "handles",
    f"{SERVE}.request_router.request_router:RequestRouter": "curr_replicas",
    f"{SERVE}.router:AsyncioRouter": "request_router _metrics_manager",
    f"{SERVE}.router:CurrentLoopRouter": "_asyncio_router",
    f"{SERVE}.router:RouterMetricsManager": "_deployment_config",
}
INIT_KEYWORDS = ("_node_ip_address", "_temp_dir", "_metrics_export_port")


def list_members(owner):
    """Return the attributes of a module or class, including those set on its instances."""
    members = set(dir(owner))
    for base in getattr(owner, "__mro__", ()):
        members.update(getattr(base, "__static_attributes__", ()), inspect.get_annotations(base))
    return members


def find_missing_members():
    missing = [
        f"{path}.{name}"
        for path, names in MEMBERS.items()
        for name in set(names.split()) - list_members(pkgutil.resolve_name(path))
    ]
    init_source = inspect.getsource(pkgutil.resolve_name("ray:init"))
    return missing + [name for name in INIT_KEYWORDS if f'kwargs.pop("{name}"' not in init_source]


def find_missing_server_options():
    """Return the keepalive options that would not reach the gRPC server of Ray's proxy."""
    from deltos_core.transport import keepalive
    from deltos_services.serving import probe_middleware

    source = inspect.getsource(pkgutil.resolve_name(f"{SERVE}.proxy"))
    assert source.index("configure_http_middlewares(") < source.index("start_grpc_server(")
    probe_middleware.build_middleware()
    with mock.patch("grpc.aio._server.Server.__init__", return_value=None) as initialize:
        pkgutil.resolve_name(f"{SERVE}.grpc_util:gRPCGenericServer")(None)
    return list(set(keepalive.get_server_options()) - set(initialize.call_args.kwargs["options"]))


def test_extras_that_use_ray_compat_bound_ray_and_grpcio():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extra in ("serve", "batch"):
        requirements = map(Requirement, project["optional-dependencies"][extra])
        bounded_names = {item.name for item in requirements if "~=" in str(item.specifier)}
        assert bounded_names >= {"ray", "grpcio"}


def test_ray_and_grpcio_have_the_private_members():
    # In a subprocess, since Ray reads its settings once, at import time.
    assert json.loads(subprocess.check_output([sys.executable, __file__])) == []


def test_contract_lists_every_private_attribute_that_ray_compat_reads():
    source = "".join(path.read_text() for path in RAY_COMPAT.glob("*.py"))
    attributes = set(re.findall(r"(?<!self)\.(_[a-z]\w*)", source))
    assert attributes
    assert attributes <= set(re.findall(r"\w+", str(MEMBERS)))


def test_only_ray_compat_uses_private_modules_and_keywords():
    pattern = re.compile(
        rf"\b(ray|grpc)(\.\w+)*(\.| import )_[a-z]|\b({'|'.join(INIT_KEYWORDS)})\b"
    )
    directories = ("clients", "core", "services", "training", "benchmarks", "tests/support")
    paths = [path for directory in directories for path in (ROOT / directory).rglob("*.py")]
    assert {path.parent for path in paths if pattern.search(path.read_text())} == {RAY_COMPAT}


if __name__ == "__main__":
    print(json.dumps(find_missing_members() + find_missing_server_options()))
