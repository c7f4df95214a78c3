"""Run the `deltos` command and a server as subprocesses."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DELTOS = [sys.executable, "-m", "deltos"]


def run_deltos(*arguments, stdin=b"", **environment):
    """Return the exit status, standard output and standard error of one `deltos` command."""
    process = subprocess.run(
        [*DELTOS, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=os.environ | environment,
        timeout=600,
    )
    return process.returncode, process.stdout.decode(), process.stderr.decode()


def get_messages(stderr):
    """Return the lines of a batch's `stderr`, without its periodic progress lines."""
    return [line for line in stderr.splitlines() if not re.fullmatch(r"\d+%: .* min left", line)]


def require_executable(name):
    """Return the path of the executable `name`, or skip the test if it is not installed."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    """Return the first truthy result of `condition`. The timeout only stops a broken test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {seconds} s"
        time.sleep(0.2)
    return result


class Server:
    """A `deltos serve` or `deltos web` process on a free port, with `home` as its HOME."""

    def __init__(self, home, *arguments, wrapper=(), command="serve", environment=None):
        self.home, self._environment = home, environment or {}
        self._command = [*wrapper, *DELTOS, command, "--port", "0", *map(str, arguments)]

    def __enter__(self):
        environment = {k: v for k, v in os.environ.items() if k != "DELTOS_TOKEN"}
        self.log = self.home / "server.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self._command,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=environment | {"HOME": str(self.home)} | self._environment,
                start_new_session=True,
            )
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.log.read_text()
        self.token = (
            self._environment.get("DELTOS_TOKEN") or (self.home / ".deltos/token").read_text()
        )
        self.credentials = [("authorization", f"Bearer {self.token}")]
        site_match = re.search(r"Open (\S+)", self.log.read_text())
        self.site = site_match[1] if site_match else ""
        self.link = f"{self.site}/#key={self.token}"  # The page accepts the token as its key.
        return self

    def send_sigint(self):
        """Signal the whole process group, as Ctrl-C does, and return the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(60)

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.send_sigint()
        self.process.stdout.close()
