"""What `help()` and Shift-Tab show: every argument is explained, and every example is true."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from public_api import LISTED, with_members

import needsim as ns
from needsim.base.docstrings import sharing

PACKAGE = Path(ns.__file__).parent
SOURCES = {path: path.read_text("utf-8") for path in sorted(PACKAGE.rglob("*.py"))}
#: Nobody calls these, or their signatures are Python's own.
NOT_CALLED = (
    *("Agent", "AgentBatch", "DriveTypeEquation", "GameClock", "GameSpeed"),
    *("ModelError", "ModelWarning", "SimulationError"),
)
#: Their examples would need another program's files, or another call's example makes them.
WITHOUT_EXAMPLES = {
    *("examples.time_use.read_atus", "examples.time_use.read_atus_ratings"),
    *("unity.load_curves", "unity.load_drive_type", "curves.Curve", "AgentBatch", "GameSpeed"),
    *("Finding", "Fit", "Mapping", "MoodFit", "Notice", "OutputChange", "Tuning"),
    *("ModelError", "ModelWarning", "SimulationError"),
}
THINGS = with_members(LISTED)
DOCS = {name: inspect.cleandoc(thing.__doc__ or "") for name, thing in THINGS.items()}
CALLS = [name for name, thing in THINGS.items() if callable(thing) and name not in NOT_CALLED]


def entries(docstring, *headings):
    """What the NumPy-style sections of those names say, by the name of each entry."""
    _, *parts = re.split(r"(?m)^([A-Z][\w ]+)\n-{4,}\n", docstring)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    return {
        name.lstrip("*"): text.strip()
        for heading in headings
        for names, text in re.findall(
            r"(?m)^(\S.*?)(?: : .*)?$((?:\n .*)*)", sections.get(heading, "")
        )
        for name in names.split(", ")
    }


def test_entries_are_read_from_their_sections():
    text = "Do.\n\nParameters\n----------\nx, y : int\n    Two.\n**more\n\nReturns\n-------\nint\n"
    assert entries(text, "Parameters") == {"x": "Two.", "y": "Two.", "more": ""}


@pytest.mark.parametrize("name", CALLS)
def test_every_argument_is_explained_and_no_other(name):
    taken = set(inspect.signature(THINGS[name]).parameters) - {"self"}
    explained = entries(DOCS[name], "Parameters", "Other Parameters")
    if taken and not explained:  # A record that needsim hands out.
        explained = entries(DOCS[name], "Attributes")
    assert set(explained) == taken
    assert all(explained.values())


@pytest.mark.parametrize("name", [name for name in CALLS if inspect.isfunction(THINGS[name])])
def test_what_a_call_returns_is_said(name):
    returns = inspect.signature(THINGS[name]).return_annotation not in (None, "None")
    assert bool(entries(DOCS[name], "Returns")) == returns


def test_explore_names_all_that_it_passes_on():
    passed = {*inspect.signature(ns.Simulation).parameters}
    passed |= {*inspect.signature(ns.Simulation.run).parameters} - {"self"}
    explained = entries(DOCS["explore"], "Parameters")
    assert passed - {*explained} == {*re.findall(r"`([a-z_]+)`", explained["run_arguments"])}


def test_no_signature_shows_a_private_name_or_an_alias():
    aliases = {
        ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        for source in SOURCES.values()
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign | ast.AnnAssign)
    }
    assert {"Duration", "Links", "Live"} <= aliases
    shown = {name: str(inspect.signature(THINGS[name])) for name in CALLS}
    private = [
        (name, word)
        for name, signature in shown.items()
        for word in re.findall(r"(?<![\w.])[\w.]+", signature)
        if re.search(r"(^|\.)_", word) or (word in aliases and word[0].isupper())
    ]
    assert private == []


def test_no_docstring_shows_the_bindings_or_a_placeholder():
    shown = re.compile(r"\b_core\b|Overloaded function|\{shared\}")
    assert [name for name, text in DOCS.items() if shown.search(text)] == []


def test_no_docstring_is_in_googles_style():
    heading = re.compile(r"(?m)^ +(Args|Attributes|Returns|Yields|Raises|Examples?):$")
    assert [path.name for path, source in SOURCES.items() if heading.search(source)] == []


def test_every_main_call_has_an_example():
    assert {name for name in LISTED if ">>>" not in DOCS[name]} == WITHOUT_EXAMPLES


@pytest.mark.filterwarnings("error::needsim.ModelWarning")
@pytest.mark.parametrize("name", [name for name, text in DOCS.items() if ">>>" in text])
def test_the_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(DOCS[name], {}, name, None, None)
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    outcome = runner.run(example, out=report.append)
    plt.close("all")
    assert not outcome.failed, "".join(report)


def test_a_call_gets_the_shared_entries_that_it_takes_and_lacks():
    @sharing("\na : int\n    Shared a.\nb : int\n    Shared\n    b.\nc : int\n    Shared c.\n")
    def call(a, b):
        """Do.

        a : int
            Its own.
        {shared}
        """

    assert call.__doc__ == "Do.\n\na : int\n    Its own.\nb : int\n    Shared\n    b."
