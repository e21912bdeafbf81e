"""The README and the manual stay true: examples run as shown, and links lead somewhere.

A page's blocks run in order, in an empty folder. The lessons of the first hour share one.

- A block whose first line is a comment with just a file's name, such as `# pet.toml`, is saved
  as that file. A file of tests must then pass under pytest.
- Any other `python` block runs, and all share their variables.
- A `text` block straight after a `python` or `sh` block is what that prints. `...` stands for any
  text. An `sh` block runs only if its output is shown.
"""

import doctest
import inspect
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import types
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pytest
from matplotlib import pyplot, rc_context
from public_api import EXPORTED, LISTED, with_members

import needsim as ns

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LESSONS = sorted((ROOT / "docs/start").glob("*.md"))
FENCE = re.compile(r"^(?P<indent> *)```(?P<language>\S*)[^\n]*\n(?P<code>.*?)^ *```$", re.M | re.S)
LINK = re.compile(r"""\]\(<?([^)\s>]+)|\b(?:src|href)=["']([^"']+)|^\[[^\]]+\]: +(\S+)""", re.M)
FILE_NAME = re.compile(r"# (\w+\.\w+)\n")


class Block(NamedTuple):
    language: str
    code: str
    line: int
    output: str | None


def blocks(page, *languages):
    text = page.read_text(encoding="utf-8")
    fences = list(FENCE.finditer(text))

    def code(fence):
        return re.sub(f"(?m)^{fence['indent']}", "", fence["code"])

    def output(fence, after):
        is_next = after and not text[fence.end() : after.start()].strip()
        return code(after) if is_next and after["language"] == "text" else None

    return [
        Block(fence["language"], code(fence), text.count("\n", 0, fence.end("language")) + 2, shown)
        for fence, shown in zip(fences, map(output, fences, [*fences[1:], None]), strict=False)
        if not languages or fence["language"] in languages
    ]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The fragments that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ +(.+)$", prose(page), re.M)
    slugs = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {*slugs, *(f"{slug}-{n}" for slug in slugs for n in range(1, slugs.count(slug)))}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=name_of)


def is_shown_as(printed, shown):
    """Whether the two agree, but for spaces at the ends of lines and what `...` stands for."""
    printed, shown = (re.sub(r"(?m) +$", "", text).strip("\n") for text in (printed, shown))
    return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)


def output_of(*command):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment = {**os.environ, "PATH": path, "PYTHONUTF8": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def run_block(block, page, script, capsys):
    """Returns what the block prints."""
    if named := FILE_NAME.match(block.code):
        Path(named[1]).write_text(block.code, encoding="utf-8")
        if named[1].startswith("test_"):
            output_of(sys.executable, "-m", "pytest", "-q", named[1])
    elif block.language == "python":
        # The blank lines make a traceback give the page's own line.
        exec(compile("\n" * (block.line - 1) + block.code, str(page), "exec"), vars(script))
    elif block.language == "sh" and block.output is not None:
        if os.name != "posix":
            pytest.skip("The page's commands are for a POSIX shell.")
        return output_of("sh", "-ec", block.code)
    return capsys.readouterr().out


def wrong_outputs(page, monkeypatch, capsys):
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)  # Where pickle looks for its classes.
    for block in blocks(page):
        printed = run_block(block, page, script, capsys)
        is_checked = block.output is not None and block.language in ("python", "sh")
        if is_checked and not is_shown_as(printed, block.output):
            yield f"{page}:{block.line} prints:\n{printed}"


@pytest.mark.filterwarnings("error::needsim.ModelWarning")
@pytest.mark.parametrize(
    "pages",
    [LESSONS, *([page] for page in PAGES if page not in LESSONS and blocks(page, "python", "sh"))],
    ids=lambda pages: name_of(pages[0]),
)
def test_a_pages_examples_run_and_print_what_it_shows(pages, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    pyplot.switch_backend("agg")
    try:
        with rc_context():
            wrong = [text for page in pages for text in wrong_outputs(page, monkeypatch, capsys)]
    finally:
        pyplot.close("all")
        for file in tmp_path.glob("*.py"):
            sys.modules.pop(file.stem, None)
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


def test_an_output_belongs_only_to_the_block_straight_before_it(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\na\n```\n\n```text\n1\n```\n```python\nb\n```\nSo:\n```text\n2\n```\n"
    )
    assert blocks(page, "python") == [("python", "a\n", 2, "1\n"), ("python", "b\n", 9, None)]


def test_an_output_must_match_but_for_its_ellipses():
    assert is_shown_as("mood 0.75  \nfun 0.5\n", "mood 0.75\nfun ...\n")
    assert not is_shown_as("mood 0.76\nfun 0.5\n", "mood 0.75\nfun ...\n")
    assert not is_shown_as("mood 0.75\nfun 0.5\n", "mood 0.75\n")


@each(PAGES)
def test_a_pages_toml_parses_and_its_whole_models_load(page, tmp_path):
    for block in blocks(page, "toml"):
        if {"needs", "drive_types"} & tomllib.loads(block.code).keys():
            (tmp_path / "model.toml").write_text(block.code, encoding="utf-8")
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


def written_docstring(name, thing):
    """The docstring without the signature that a dataclass puts in by itself."""
    text = thing.__doc__ if inspect.isclass(thing) else inspect.getdoc(thing)
    generated = rf"(?m)^{name.rpartition('.')[2]}\(.*$"
    return re.sub(generated, "", text or "").strip()


def test_the_api_page_lists_every_public_name():
    assert {name for name, thing in EXPORTED.items() if callable(thing)} - set(LISTED) == set()


def test_every_public_name_has_a_docstring():
    names = with_members(EXPORTED)
    assert {"Simulation.run", "Agent.mood", "curves.Power.plot"} <= {*names}
    assert [name for name, thing in names.items() if not written_docstring(name, thing)] == []
