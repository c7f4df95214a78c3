"""`deltos web`, and the web options of `deltos serve`."""

import os
import pty
import re
import socket
import subprocess
from contextlib import suppress
from itertools import takewhile

import httpx
import pytest

from deltos.cli import web
from support.chart import render_chart
from support.processes import DELTOS, ROOT, Server, require_executable, run_deltos
from support.texts import ILIAD


def post_annotate(site, token, **fields):
    headers = {"Authorization": f"Bearer {token}"}
    body = {"text": ILIAD, **fields}
    return httpx.post(f"{site}/v1/annotate", json=body, headers=headers, timeout=120).json()


def test_web_runs_models_in_process_and_logs_no_token(tmp_path):
    directory = str(ROOT / "models/deltos_models/parser-fast")
    with Server(tmp_path, "--model", directory, command="web") as web_server:
        assert post_annotate(web_server.address, web_server.token)["models"]["parser"].startswith(
            "fast "
        )
        assert (
            "there is no parser"
            in post_annotate(web_server.address, web_server.token, model=directory)["error"]
        )
        assert httpx.get(f"{web_server.address}/udpipe/{web_server.token}/models").is_success
        assert web_server.send_sigint() == 0
    log = web_server.log.read_text()
    assert [line.split()[0] for line in log.splitlines()] == ["Ready", "Open", "Stopped."]
    assert web_server.token not in log
    assert "key=" not in log
    assert f"Open {web_server.address} for the web page, and enter the token in {tmp_path}" in log


def test_serve_logs_no_key_or_token(server):
    assert httpx.get(f"{server.site}/udpipe/{server.token}/models", timeout=120).is_success
    logs = server.log.read_text() + (server.home / "calls.log").read_text()
    assert "key=" not in logs
    assert server.token not in logs


@pytest.mark.parametrize("is_redirected", [False, True])
def test_web_prints_the_key_to_the_terminal_only(tmp_path, is_redirected):
    primary, secondary = pty.openpty()
    log_path = tmp_path / "log"
    with (
        open(primary) as terminal,
        log_path.open("w") as log,
        subprocess.Popen(
            [require_executable("setsid"), "--ctty", *DELTOS, "web", "--port", "0"],
            stdin=secondary,
            stdout=secondary,
            stderr=log if is_redirected else secondary,
            env=os.environ | {"HOME": str(tmp_path)},
        ) as process,
    ):
        os.close(secondary)
        try:
            output = "".join(takewhile(lambda line: not line.startswith("http"), terminal))
            ((address, key),) = re.findall(r"Open (\S+)/#key=(\S+)", output)
            response = httpx.get(f"{address}/v1/models", headers={"Authorization": f"Bearer {key}"})
        finally:
            process.terminate()
    assert response.is_success
    assert key not in log_path.read_text()


def test_chart_web_command_forwards_to_a_server(server, tmp_path):
    values = "--set=web.enabled=true,web.host=b.test,gateway.enabled=true,gateway.host=a.test"
    chart = render_chart(values, "--set=gateway.className=a,gateway.tlsSecret=a")
    pod = chart["Deployment"]["spec"]["template"]
    assert chart["Service"]["spec"]["selector"] == pod["metadata"]["labels"]
    backend = chart["HTTPRoute"]["spec"]["rules"][0]["backendRefs"][0]
    assert backend == {"name": chart["Service"]["metadata"]["name"], "port": web.DEFAULT_PORT}
    _, name, *options = pod["spec"]["containers"][0]["command"]
    assert "--server=http://deltos-serve-svc:9000" in options
    (tmp_path / ".deltos").symlink_to(server.home / ".deltos")
    local_options = "--host=127.0.0.1", "--port=0", f"--server={server.address}"
    with Server(tmp_path, *options, *local_options, command=name) as web_server:
        assert (
            post_annotate(web_server.address, server.token)["sentences"][0]["tokens"][0]["lemma"]
            == "μῆνις"
        )


def test_web_listener_falls_back_if_the_default_port_is_busy():
    with socket.socket() as busy_socket:
        with suppress(OSError):  # Another program holding the port has the same effect.
            busy_socket.bind(("127.0.0.1", web.DEFAULT_PORT))
            busy_socket.listen()
        with web.open_web_listener("127.0.0.1", None, "--port") as listener:
            assert listener.getsockname()[1] != web.DEFAULT_PORT


@pytest.mark.parametrize("command_line", ["web --port", "serve --port 0 --web-port"])
def test_explicit_busy_web_port_is_reported_in_one_line(tmp_path, command_line):
    with socket.create_server(("127.0.0.1", 0)) as busy_socket:
        status, _, errors = run_deltos(
            *command_line.split(), busy_socket.getsockname()[1], HOME=str(tmp_path)
        )
    assert status == 1
    assert re.fullmatch(f"error: cannot listen .* {command_line.split()[-1]} .*\n", errors)
