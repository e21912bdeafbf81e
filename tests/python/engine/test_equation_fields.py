"""A dataclass equation's numbers are paths, whether it is compiled or not."""

import dataclasses
import functools
import math

import numpy as np
import pandas as pd
import pytest
from comparing import Pantry
from engine.compiling import larder

import needsim as ns


@dataclasses.dataclass
class Store(Pantry):
    plenty: float = 20
    Low: int = 0
    level: str = "food"

    def get_equation_min(self, agent):
        return self.Low

    def get_equation_max(self, agent):
        return self.plenty

    def get_equation_raw_level(self, agent):
        return agent[self.level]


@dataclasses.dataclass
class Derived(Store):
    def __post_init__(self):
        if not isinstance(self.plenty, float | int) or self.plenty <= 0:
            raise ValueError("plenty must be above 0")
        self.half = self.plenty / 2
        self.twice = lambda: 2 * self.half

    @functools.cached_property
    def top(self):
        return self.twice()

    def get_equation_max(self, agent):
        return self.top


class ThroughItsDrive(Store):
    compiled = True

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return drive_type.equation.plenty / 10


def twin(base, **members):
    return type(base.__name__, (base,), members)


COMPILED = [twin(Store, compiled=True), twin(Derived, compiled=True)]
FORMS = pytest.mark.parametrize("form", [Store, Derived, twin(Store, vectorized=True), *COMPILED])


def worry(plenty, low=0):
    """With the 5 food of the start."""
    return pytest.approx(100 - 100 * (5 - np.array(low)) / (np.array(plenty) - low))


@FORMS
def test_every_kind_of_override_reaches_a_field(form):
    model, path = larder(form()), "worry.equation.plenty"
    sim = ns.Simulation(model, 3, overrides={path: [10, 20, 50], "worry.equation.Low": 1})
    assert sim["worry"] == worry([10, 20, 50], 1)
    assert sim[path].tolist() == [10, 20, 50]
    assert sim.explain(agent=2).set_index("action").loc["shop", "relief"] == pytest.approx(3 / 49)
    assert sim.fork({path: 8})["worry"] == worry([8] * 3, 1)
    assert sim["worry"] == worry([10, 20, 50], 1)

    drawn = ns.Simulation(model, 3, overrides={path: "10 + 10 * thrift"})
    assert drawn["worry"] == worry(10 + 10 * drawn["thrift"])
    people = ns.Population(pd.DataFrame({path: [6, 7]}))
    assert ns.Simulation(model, people)["worry"] == worry([6, 7])
    typed = model.replace({f"child:{path}": 10, "child:worry.equation.Low": 2})
    assert ns.Simulation(typed, {None: 1, "child": 1})["worry"] == worry([20, 10], [0, 2])
    assert ns.Simulation(model.replace({path: 25}))["worry"] == worry([25])
    assert model.get(path) == 20


@FORMS
def test_a_field_takes_only_what_is_a_number_for_life(form):
    model = larder(form())
    with pytest.raises(ns.ModelError, match="did you mean 'worry.equation.plenty'"):
        ns.Simulation(model, overrides={"worry.equation.plentty": 1})
    with pytest.raises(ns.ModelError, match="plenty: may read only what does not change"):
        ns.Simulation(model, overrides={"worry.equation.plenty": "hour"})


def reloaded(model):
    return ns.Model.from_dict(model.to_dict())


MODELS = pytest.mark.parametrize(
    "model",
    [*(larder(form()) for form in (Store, Derived, *COMPILED)), reloaded(larder(COMPILED[0]()))],
)


@MODELS
def test_replace_and_sweeps_take_only_a_number_for_a_number(model):
    path = "worry.equation.plenty"
    assert ns.Simulation(model.replace({path: "25"}))["worry"] == worry([25])
    assert repr(model.replace({"worry.equation.Low": 2.0}).get("worry.equation.Low")) == "2"
    with pytest.raises(ns.ModelError, match=f"{path}: .*expression for it goes in.*overrides"):
        model.replace({path: "uniform(10,20)"})
    with pytest.raises(ns.ModelError, match=f"{path}: .*expression for it goes in.*at the point"):
        ns.sweep(model, {path: [10, "2 * thrift"]}, "worry.mean", days=0.1)
    for wrong in (None, True, [1, 2], np.ones(2), math.nan):
        with pytest.raises(ns.ModelError, match=path):
            model.replace({path: wrong})


@MODELS
def test_a_type_that_gives_a_field_an_expression_can_be_read_and_changed(model):
    path = "child:worry.equation.plenty"
    typed = model.replace({path: "2 * 5", "child:worry.equation.Low": 2})
    assert typed.get(path) == "2 * 5"
    whole = model.replace({"worry.equation.Low": 2}).get("worry.equation")
    assert typed.get("child:worry.equation") == whole
    for value, plenty in (("2 * 5", 10), (8, 8), (None, 20)):
        sim = ns.Simulation(typed.replace({path: value}), {"child": 1})
        assert sim["worry"] == worry([plenty], 2)


def test_a_field_that_is_annotated_to_take_more_than_numbers_does():
    @dataclasses.dataclass
    class Loose(Store):
        plenty: float | str = 20
        extra: "float | None" = 5

        def get_equation_max(self, agent):
            return agent.evaluate(self.plenty) + (self.extra or 0)

    model = larder(Loose())
    changes = {"worry.equation.plenty": "2 * food", "worry.equation.extra": None}
    assert ns.Simulation(model.replace(changes))["worry"] == worry([10])
    with pytest.raises(ns.ModelError, match="extra: expected a plain number"):
        model.replace({"worry.equation.extra": "food"})


@pytest.mark.parametrize("form", [Derived, COMPILED[1]])
def test_the_constructors_checks_hold_for_an_override(form):
    with pytest.raises((ValueError, ns.SimulationError), match="plenty must be above 0"):
        ns.Simulation(larder(form()), 2, overrides={"worry.equation.plenty": [9, -1]})["worry"]


def test_a_field_that_is_read_through_the_drive_type_follows_an_override():
    sim = ns.Simulation(larder(ThroughItsDrive()), overrides={"worry.equation.plenty": 40})
    assert sim.explain().set_index("action").loc["shop", "relief"] == pytest.approx(2 * 4 / 40)


@pytest.fixture
def batches(monkeypatch):
    """The number of worlds in each simulation that an experiment builds."""
    sizes, build = [], ns.Simulation._from_setup
    monkeypatch.setattr(
        ns.Simulation, "_from_setup", lambda setup: sizes.append(setup.worlds) or build(setup)
    )
    return sizes


def still(equation):
    return larder(equation, stocks=[ns.Stock("food", start=5)], actions=[], agent_types=[])


@FORMS
def test_a_sweep_reaches_a_field_in_one_batch_where_it_is_compiled(form, batches):
    grid = {"worry.equation.plenty": [10, 20, 50]}
    swept = ns.sweep(still(form()), grid, days=0.1, metrics=["worry.mean"], worlds=2)
    assert swept["worry.mean"].to_numpy().reshape(3, -1)[:, 0] == worry([10, 20, 50])
    assert batches == [6] if form.compiled else set(batches) == {2}


@pytest.mark.parametrize("saved", [False, True])
def test_tuning_finds_a_field_and_keeps_an_int_whole(saved):
    model = still(COMPILED[0]())
    model = ns.Model.from_dict(model.to_dict()) if saved else model
    targets = {"worry.mean": 60}
    tuned = ns.tune(model, {"worry.equation.plenty": (6, 40)}, targets, days=0.05)
    assert tuned.model.get("worry.equation.plenty") == pytest.approx(12.5, rel=0.02)
    tuned = ns.tune(model, {"worry.equation.Low": (-9, 4)}, {"worry.mean": 62.5}, days=0.05)
    assert repr(tuned.model.get("worry.equation.Low")) == "-4"


@dataclasses.dataclass
class Fussy(Store):
    compiled = True
    shelves: int = 2
    steepness: float = 0

    def get_equation_max(self, agent):
        return sum(self.plenty for _ in range(self.shelves)) * math.exp(self.steepness)


def test_a_field_that_must_be_a_plain_number_is_traced_anew_and_never_left_stale(batches):
    model = still(Fussy())
    assert ns.Simulation(model, overrides={"worry.equation.plenty": 5})["worry"] == worry([10])
    for name in ("shelves", "steepness"):
        with pytest.raises(ns.ModelError, match=f"{name}: is fixed.*plain number.*Model.replace"):
            ns.Simulation(model, overrides={f"worry.equation.{name}": 1})
    grid = {"worry.equation.shelves": [1, 3], "worry.equation.plenty": [10, 20]}
    swept = ns.sweep(model, grid, days=0.1, metrics=["worry.mean"])
    assert swept["worry.mean"].to_numpy().ravel() == worry([10, 20, 30, 60])
    assert set(batches) == {2}
    with pytest.raises(ns.ModelError, match="shelves: was worked into.*equations="):
        ns.Model.from_dict(model.to_dict()).replace({"worry.equation.shelves": 3})


def test_what_was_changed_since_the_constructor_is_traced_as_it_stands():
    equation = COMPILED[1]()
    equation.half = 25
    model = larder(equation)
    assert ns.Simulation(model)["worry"] == worry([50])
    with pytest.raises(ns.ModelError, match="plenty: is fixed"):
        ns.Simulation(model, overrides={"worry.equation.plenty": 10})


@pytest.mark.parametrize("compiled", [False, True])
def test_a_new_field_is_refused_where_the_constructor_would_change_another_number(compiled):
    @dataclasses.dataclass
    class InHours(Store):
        minutes: float = 120

        def __post_init__(self):
            self.minutes /= 60

    converted, altered = twin(InHours, compiled=compiled)(), twin(Derived, compiled=compiled)()
    altered.half = 25
    for equation, problem in [(converted, "minutes = 2.0, but"), (altered, "half = 25, but")]:
        with pytest.raises(ns.ModelError, match=f"worry.equation.plenty: .*{problem}"):
            ns.sweep(larder(equation), {"worry.equation.plenty": [10, 20]}, "worry.mean", days=1)
    changed = larder(converted).replace({"worry.equation.minutes": 180})
    assert changed.drive_types[0].equation.minutes == 3


def test_compiled_may_be_set_on_one_instance():
    equation = Store()
    equation.compiled = True
    described = larder(equation).replace({"worry.equation.plenty": 9}).to_dict()
    assert described["drive_types"]["worry"]["equation"]["fields"] == {"plenty": 9, "Low": 0}


def test_a_sweep_of_a_weight_that_a_compiled_equation_reads_takes_no_shortcut():
    reader = twin(Store, compiled=True, get_equation_max=lambda _, a: 10 * a["worry.weight"])
    grid = {"worry.weight": [1, 2]}
    swept = ns.sweep(still(reader()), grid, days=0.1, metrics=["mood.mean"])
    assert swept["mood.mean"].to_numpy().ravel() == pytest.approx([0.5, 0.25])


def test_a_fit_finds_a_field():
    observed = pd.DataFrame({"hour": np.arange(24.0), "unease": 0.6})
    bounds, measures = {"worry.equation.plenty": (6, 40)}, {"unease": "worry / 100"}
    fit = ns.fit(still(COMPILED[0]()), bounds, observed, measures=measures, days=1, agents=1)
    assert fit.model.get("worry.equation.plenty") == pytest.approx(12.5, rel=0.01)
