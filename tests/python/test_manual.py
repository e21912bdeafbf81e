"""The README and the manual stay true: their code runs, their links lead somewhere."""

import inspect
import re
import subprocess
import sys
import tomllib
import types
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from matplotlib import pyplot, rc_context

import needsim as ns

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?P<indent> *)```(?P<language>\S*)[^\n]*\n(?P<code>.*?)^ *```$", re.M | re.S)
LINK = re.compile(r"""\]\(<?([^)\s>]+)|\b(?:src|href)=["']([^"']+)|^\[[^\]]+\]: +(\S+)""", re.M)


def blocks(page, language):
    """Each block's code, after enough blank lines that a traceback gives the page's own line."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start("code"))
        + re.sub(f"(?m)^{block['indent']}", "", block["code"])
        for block in FENCE.finditer(text)
        if block["language"] == language
    ]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The fragments that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ +(.+)$", prose(page), re.M)
    slugs = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {*slugs, *(f"{slug}-{n}" for slug in slugs for n in range(1, slugs.count(slug)))}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.mark.filterwarnings("error::needsim.ModelWarning")
@each([page for page in PAGES if blocks(page, "python")])
def test_a_pages_python_runs_in_order_as_a_script(page, tmp_path, monkeypatch):
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)  # Where pickle looks for its classes.
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    try:
        with rc_context():
            for code in blocks(page, "python"):
                exec(compile(code, str(page), "exec"), vars(script))
    finally:
        pyplot.close("all")


def test_the_test_file_in_the_manual_passes_under_pytest(tmp_path):
    (code,) = [code for code in blocks(ROOT / "docs/testing.md", "python") if "def test_" in code]
    (tmp_path / "test_household.py").write_text(code, encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr


@each(PAGES)
def test_a_pages_toml_parses_and_its_whole_models_load(page, tmp_path):
    for code in blocks(page, "toml"):
        if {"needs", "drive_types"} & tomllib.loads(code).keys():
            (tmp_path / "model.toml").write_text(code, encoding="utf-8")
            model = ns.Model.load(tmp_path / "model.toml")
            assert model.drive_names
            assert model.warnings == []


@each(PAGES)
def test_a_pages_relative_links_and_images_resolve(page):
    broken = []
    for groups in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        link = urlsplit("".join(groups))
        if link.scheme or link.netloc:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        has_heading = link.fragment and target.suffix == ".md"
        if not target.exists() or (has_heading and link.fragment not in anchors(target)):
            broken.append(link.geturl())
    assert broken == []


def public_names():
    """Each public function, class and module, and what the package's classes give a class."""
    for module in (ns, ns.curves, ns.unity, ns.testing):
        for name in module.__all__:
            if name == "__version__":
                continue
            thing = getattr(module, name)
            yield f"{module.__name__}.{name}", thing
            for owner in thing.__mro__ if inspect.isclass(thing) else ():
                if owner.__module__.startswith("needsim"):
                    for member, value in vars(owner).items():
                        is_code = inspect.isroutine(value) or isinstance(
                            value, (property, cached_property)
                        )
                        if is_code and not member.startswith("_"):
                            yield f"{module.__name__}.{name}.{member}", getattr(thing, member)


def written_docstring(name, thing):
    """The docstring without the signatures that dataclasses and pybind11 put in by themselves."""
    text = thing.__doc__ if inspect.isclass(thing) else inspect.getdoc(thing)
    generated = rf"(?m)^((\d+\. )?{name.rpartition('.')[2]}\(.*|Overloaded function\.)$"
    return re.sub(generated, "", text or "").strip()


def test_every_public_name_has_a_docstring():
    names = dict(public_names())
    assert {"needsim.Simulation.run", "needsim.Agent.mood", "needsim.curves.Power.plot"} <= {*names}
    assert [name for name, thing in names.items() if not written_docstring(name, thing)] == []
