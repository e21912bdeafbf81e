"""Tab completion offers only what the manual names."""

import dataclasses
import re
from pathlib import Path

import pandas as pd
import pytest

import needsim as ns

DOCS = Path(__file__).parents[3] / "docs"
#: The pages on Python. The others name things of C++, of the command line or of the source.
#: A guide and a reference page of one name count as one.
PAGES = {
    page.stem: "\n".join(each.read_text(encoding="utf-8") for each in DOCS.rglob(page.name))
    for page in DOCS.rglob("*.md")
    if page.stem not in ("architecture", "command-line", "cpp", "speed")
}
FENCE = re.compile(r"```.*?```", re.S)

MODEL = ns.example("household")
PEOPLE = ns.Population(pd.DataFrame({"home": [1, 1, 2]}), household="home")
SIMULATION = ns.Simulation(MODEL, PEOPLE)
DECLARATIONS = [ns.Action, ns.AgentType, ns.Attribute, ns.Decider, ns.DriveType, ns.Event]
DECLARATIONS += [ns.Life, ns.Need, ns.Place, ns.Stock, ns.TimeOfDay]
CURVES = [getattr(ns.curves, name) for name in ns.curves.__all__]
EQUATIONS = [ns.DriveTypeEquation, ns.ExpressionEquation, ns.Mapping, ns.OutputChange]

#: Each public thing, what the manual's code calls it, and the pages that list its members bare.
THINGS = [
    (ns, r"ns|needsim", " ".join(PAGES)),
    (ns.curves, "curves", "expressions"),
    (ns.examples, "examples|ns", "diaries"),
    (ns.examples.time_use, "time_use", ""),
    (ns.testing, "testing", "testing"),
    (ns.unity, "unity", "unity-files"),
    (MODEL, "model|Model", "fields saving file-formats"),
    (PEOPLE, "people", ""),
    *((kind, kind.__name__, "town-tables") for kind in (ns.Map, ns.Venues)),
    (SIMULATION, "sim|Simulation", ""),
    (SIMULATION.run(hours=1), "result", "results"),
    (SIMULATION.clock, "clock", "simulation"),
    (SIMULATION.agent(0), "agent", "simulation equation-classes"),
    (ns.AgentBatch, "agent", "equation-classes"),
    (ns.GameSpeed, "GameSpeed", "simulation"),
    (ns.Finding, "finding", "diagnosis"),
    (ns.Notice, "notice", "games"),
    (ns.Diaries, "diaries", "diaries"),
    (ns.MoodFit, "learned", "mood-ratings"),
    (ns.Fit, "fit", "fitting"),
    (ns.Tuning, "tuning", "experiments"),
    (ns.log(1, 2), "log", "experiments"),
    *((kind, "error", "limits") for kind in (ns.ModelError, ns.SimulationError)),
    (ns.ModelWarning, "warning", "fields"),
    *((kind, kind.__name__, "fields expressions") for kind in DECLARATIONS),
    *((kind, "curve", "expressions unity-files") for kind in CURVES),
    *((kind, "mapping|output_change", "equation-classes") for kind in EQUATIONS),
]


def offered(thing: object) -> set[str]:
    """What a tab offers, with an instance's fields, and without what other libraries give it."""
    kind = thing if isinstance(thing, type) else type(thing)
    foreign = [base for base in kind.__mro__ if not base.__module__.startswith("needsim")]
    fields = (
        [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    names = {*dir(thing), *fields}.difference(*map(dir, foreign))
    return {name for name in names if not name.startswith("_")}


def named(owner: str, pages: str) -> set[str]:
    """Each `owner.name` in the manual, and each word in the code spans of those pages' prose."""
    names = set(re.findall(rf"\b(?:{owner})\.(\w+)", "\n".join(PAGES.values())))
    for page in pages.split():
        for span in re.findall(r"`([^`]+)`", FENCE.sub("", PAGES[page])):
            names.update(re.findall(r"\w+", span))
    return names


def title(thing: object) -> str:
    return getattr(thing, "__name__", type(thing).__name__)


@pytest.mark.parametrize(("thing", "owner", "pages"), THINGS, ids=[title(t[0]) for t in THINGS])
def test_the_manual_names_all_that_is_offered(thing: object, owner: str, pages: str) -> None:
    assert offered(thing) - named(owner, pages) == set()


def test_the_explorer_adds_to_its_widget_only_what_the_manual_names() -> None:
    explorer = ns.explore(MODEL, {"hunger.decay": (0.05, 0.2)}, hours=1)
    added = offered(explorer) - set(dir(type(explorer).__base__()))
    assert "sliders" in added
    assert added - named("explorer", "explore") == set()


def test_every_public_class_and_module_is_checked() -> None:
    public = [getattr(ns, name) for name in dir(ns)]
    wanted = {title(each) for each in public if isinstance(each, type | type(ns))}
    assert wanted <= {title(thing) for thing, _, _ in THINGS}


def test_the_package_offers_no_inner_package() -> None:
    modules = {name for name in dir(ns) if isinstance(getattr(ns, name), type(ns))}
    assert modules == {"curves", "examples", "testing", "unity"}
