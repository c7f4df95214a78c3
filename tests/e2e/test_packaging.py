"""The package metadata, the pinned versions and the wheel."""

import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.processes import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
EXTRAS = PROJECT["project"]["optional-dependencies"]


def select_requirements(lines, python_version):
    environment = {"python_version": python_version}
    return [
        requirement
        for requirement in map(Requirement, lines)
        if requirement.name != "deltos"
        and (not requirement.marker or requirement.marker.evaluate(environment))
    ]


def test_python_version_is_consistent():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["project"]["requires-python"] == f">={version}"
    assert PROJECT["tool"]["mypy"]["python_version"] == version
    assert PROJECT["tool"]["ruff"]["target-version"] == f"py{version.replace('.', '')}"
    assert f"FROM python:{version}-" in (ROOT / "deploy/docker/Dockerfile").read_text()


def test_constraints_pin_every_dependency_by_name_and_version():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"[a-z0-9-]+==[\w.]+", line)] == []
    versions = dict(line.split("==") for line in lines)
    for group in (PROJECT["project"]["dependencies"], *EXTRAS.values()):
        for requirement in select_requirements(group, "3.14"):
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize("extra", ["cpu", "gpu", "serve", "batch"])
def test_extra_names_required_python_on_newer_version(extra):
    specifiers = [str(r.specifier) for r in select_requirements(EXTRAS[extra], "3.15")]
    assert "==0+deltos.needs.python.3.14" in specifiers


def test_wheel_annotates_outside_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    code = (
        "import deltos, sys; print(deltos.local().annotate('λόγους').tokens[0].lemma);"
        "print(*(m.__file__ for name, m in sys.modules.items() if name.startswith('deltos')))"
    )
    lemma, *files = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path / "site", text=True
    ).split()
    assert lemma == "λόγος"
    assert all(file.startswith(str(tmp_path)) for file in files)
