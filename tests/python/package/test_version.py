"""Every file that states the version states the one in pyproject.toml."""

import re
import tomllib
from pathlib import Path

import pytest

import needsim as ns

ROOT = Path(__file__).parents[3]
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        ("CITATION.cff", r"^version: (.+)"),
        ("CHANGELOG.md", r"^## (.+)"),
        ("cpp/bindings/unity/package.json", r'^  "version": "(.+)"'),
        ("cpp/bindings/unity/CHANGELOG.md", r"^## (.+)"),
    ],
)
def test_the_first_version_in_a_file_is_the_projects(file, pattern):
    assert re.search(pattern, (ROOT / file).read_text("utf-8"), re.M)[1] == VERSION


def test_the_package_has_the_projects_version():
    assert ns.__version__ == VERSION
