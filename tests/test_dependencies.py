"""What the source imports is declared, and the locks lie within the declared ranges."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
PACKAGES = ("core", "dashboard", "db", "jobs", "pomescope")
OPTIONAL = {"tomosipo", "triton"}
"""Only a GPU engine that the user chooses loads these, and it says how to install them."""
LOCKS = {
    "requirements.txt": PROJECT["dependencies"] + EXTRAS["procfile"],
    "requirements-dev.txt": PROJECT["dependencies"] + EXTRAS["procfile"] + EXTRAS["dev"],
}


def names_of(lines):
    return {canonicalize_name(Requirement(line).name) for line in lines}


def locked(file):
    lines = (line.partition("#")[0].strip() for line in (ROOT / file).read_text().splitlines())
    return [Requirement(line) for line in lines if line]


@pytest.fixture(scope="module")
def imported():
    """By third-party module, the distributions that provide it."""
    modules = set()
    for file in (file for package in PACKAGES for file in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    return {
        module: names_of(providers.get(module, ()))
        for module in modules - {*sys.stdlib_module_names, *PACKAGES, *OPTIONAL}
    }


def test_every_import_is_declared(imported):
    declared = names_of(PROJECT["dependencies"])
    missing = sorted(module for module, providers in imported.items() if not providers & declared)
    assert not missing, "Add these to the dependencies in pyproject.toml, and run `make lock`."


def test_every_dependency_is_imported(imported):
    assert not names_of(PROJECT["dependencies"]).difference(*imported.values())


@pytest.mark.parametrize("file", LOCKS)
def test_the_lock_pins_versions_within_the_ranges(file):
    versions = {}
    for pin in locked(file):
        (exact,) = pin.specifier
        assert exact.operator == "==", pin
        versions.setdefault(canonicalize_name(pin.name), []).append(exact.version)
    for wanted in map(Requirement, LOCKS[file]):
        own = versions.get(canonicalize_name(wanted.name))
        assert own and all(map(wanted.specifier.contains, own)), f"{wanted} is not met. Run `make lock`."


@pytest.mark.parametrize("file", LOCKS)
def test_the_lock_names_no_index(file):
    assert "://" not in (ROOT / file).read_text()


def test_the_tests_run_on_the_versions_that_users_get():
    assert set(locked("requirements.txt")) <= set(locked("requirements-dev.txt")), "Run `make lock`."
