import copy
import dataclasses
import gc
import importlib
import os
import pickle
import subprocess
import sys
import traceback
import weakref
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from comparing import FAMILY, Pantry, VectorizedPantry, assert_same_future, farm, readings

import needsim as ns

BOTH = pytest.mark.parametrize("base", [Pantry, VectorizedPantry])


@dataclasses.dataclass(frozen=True)
class Larder(ns.DriveTypeEquation):
    low: float = 2
    high: float = 20

    def get_equation_min(self, agent):
        return self.low

    def get_equation_max(self, agent):
        return self.high

    def get_equation_raw_level(self, agent):
        return agent["food"]

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return output_change.amount * (output_change.target == "food")


class Shelf(Pantry):
    def __init__(self, high=20):
        self.high = high

    def get_equation_max(self, agent):
        return self.high


class Deferring(Pantry):
    def get_equation_min(self, agent):
        return super(Pantry, self).get_equation_min(agent) + 2

    def get_equation_level(self, agent):
        return super().get_equation_level(agent)

    def calculate_equation_drive_level_change(self, agent, drive_type, mapping, output_change):
        return super().calculate_equation_drive_level_change(
            agent, drive_type, mapping, output_change
        )


class VectorizedDeferring(Deferring):
    vectorized = True


class CompiledPantry(Pantry):
    compiled = True


class CompiledLarder(Larder):
    compiled = True


class CompiledDeferring(Deferring):
    compiled = True


def saved():
    """A compiled equation as its file holds it."""
    loaded = ns.Model.from_dict(worried(CompiledDeferring()).to_dict())
    return loaded.drive_types[0].equation


def native():
    return ns.ExpressionEquation(raw="food", min=2, max=20)


def in_cpp():
    """The C++ subclass that `tests/run` builds from tests/cpp/pantry.hpp."""
    build = os.environ.get("NEEDSIM_BUILD_DIR", Path(__file__).parents[3] / "build/dev")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(build, "tests/cpp"))
        return importlib.import_module("needsim_pantry").Pantry()


FORMS = [in_cpp, Pantry, VectorizedPantry, Larder, native, Deferring, VectorizedDeferring]
FORMS += [CompiledPantry, CompiledLarder, CompiledDeferring, saved]


def worried(equation, *actions, food=11):
    return ns.Model(
        drive_types=[ns.DriveType("worry", equation=equation)],
        stocks=[ns.Stock("food", start=food)],
        actions=actions,
    )


def shopping(name="shop", food=4.5):
    return ns.Action(name, on_finish={"food": food}, minutes=60)


def subclass(base, **methods):
    return type("Mine", (base,), methods)()


@pytest.mark.parametrize("form", FORMS)
def test_the_level_falls_from_100_at_the_minimum_to_0_at_the_maximum(form):
    sim = ns.Simulation(worried(form()), worlds=5)
    sim["food"] = [0, 2, 11, 20, 50]
    assert sim["worry"][:, 0].tolist() == [100, 100, 50, 0, 0]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("food", "expected"), [(11, -25), (19, -100 / 18), (0, -25)])
def test_an_output_change_moves_the_level_within_its_range(form, food, expected):
    equation = form()
    model = worried(equation, shopping(), food=food)
    sim, change = ns.Simulation(model), ns.OutputChange("food", 4.5, "on_finish")
    assert sim.explain()["relief"].item() == pytest.approx(-expected / 100)
    if form is not saved and not getattr(equation, "vectorized", False):
        asked = sim.agent(0), model.drive_types[0], ns.Mapping("shop", (change,))
        for one in (change, None):
            calculated = equation.calculate_equation_drive_level_change(*asked, one)
            assert calculated == pytest.approx(expected)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_equation_gives_the_same_history(form):
    def run(equation):
        return ns.Simulation(farm(equation), FAMILY, worlds=15, threads=4).run(days=1, record="all")

    result, expected = run(form()), run(native())
    assert (expected.episodes["drive"] == "worry").any()
    assert result.episodes.equals(expected.episodes)
    for name in [*farm().level_names, "mood"]:
        np.testing.assert_allclose(result.history[name], expected.history[name], rtol=0, atol=1e-10)


@pytest.mark.parametrize("form", [in_cpp, Pantry, VectorizedPantry, native, CompiledPantry])
def test_an_equation_serves_thousands_of_worlds_on_many_threads(form):
    sim = ns.Simulation(
        worried(form(), shopping()).replace({"step_minutes": 60}), 3, worlds=1500, threads=8
    )
    sim["food"] = food = np.linspace(0, 20, 1500)
    sim.run(hours=1)
    # All three go shopping where the utility, (20 - food) / 18, is above the threshold of 0.2.
    food = np.where(food < 16.4, food + 13.5, food)
    assert sim["worry"][:, 2] == pytest.approx(np.clip(20 - food, 0, 18) / 18 * 100)


@BOTH
def test_the_decider_asks_the_equation_which_action_is_best(base):
    def by_output(self, agent, drive_type, output_change, mapping):
        return output_change.amount * (3 if mapping.name == "forage" else 1)

    def by_action(self, agent, drive_type, mapping, output_change):
        return -1 if mapping.name == "pray" else 0

    def choice(**methods):
        actions = shopping("forage", 2), shopping("shop", 3), ns.Action("pray", minutes=60)
        sim = ns.Simulation(worried(subclass(base, **methods), *actions))
        sim.tick(1)
        return sim.action.item()

    assert choice() == "shop"
    assert choice(change_in_output_change=by_output) == "forage"
    assert choice(calculate_equation_drive_level_change=by_action) == "pray"


@BOTH
def test_a_mapping_is_the_action_as_this_agent_would_run_it(base):
    seen = {}

    def note(self, agent, drive_type, output_change, mapping):
        changes = {
            (c.target, float(np.squeeze(c.amount)), c.timing) for c in mapping.output_changes
        }
        seen[drive_type.name, mapping.name] = changes
        return 0

    model = farm(subclass(base, change_in_output_change=note))
    ns.Simulation(model, {"child": 1}, overrides={"shop.on_finish.food": 7}).explain()
    assert seen["worry", "shop"] == {("money", -5, "on_start"), ("food", 7, "on_finish")}
    assert seen["worry", "play"] == {("fun", 0.4 * 0.75, "rates")}


@BOTH
@pytest.mark.parametrize(("level", "expected"), [(-5, 0), (np.float32(30), 30), (500, 100)])
def test_an_own_level_is_used_and_clamped(base, level, expected):
    equation = subclass(base, get_equation_level=lambda self, agent: level)
    assert ns.Simulation(worried(equation), 2)["worry"].tolist() == [expected] * 2


@BOTH
@pytest.mark.parametrize("name", ["first", "worry", "last", "mood"])
def test_an_equation_reads_only_earlier_equation_drives(base, name):
    equation = subclass(base, get_equation_level=lambda self, agent: agent[name])
    equations = {"first": native(), "worry": equation, "last": native()}
    model = ns.Model(
        drive_types=[ns.DriveType(drive, equation=one) for drive, one in equations.items()],
        stocks=[ns.Stock("food", start=11)],
    )
    if name == "first":
        assert ns.Simulation(model)["worry"].item() == 50
    else:
        with pytest.raises((ns.SimulationError, ns.ModelError), match=name):
            ns.Simulation(model)["worry"]


def test_a_missing_method_is_named_when_the_model_is_built():
    methods = {name: vars(Pantry)[name] for name in ("get_equation_max", "change_in_output_change")}
    slipped = subclass(ns.DriveTypeEquation, get_equation_rawlevel=lambda self, agent: 1, **methods)
    with pytest.raises(ns.ModelError, match="Mine must define get_equation_raw_level.*rawlevel"):
        worried(slipped)


def test_a_wrong_signature_or_a_bare_class_is_named_when_the_model_is_built():
    with pytest.raises(ns.ModelError, match=r"Mine.get_equation_max .*\(self, agent\)"):
        worried(subclass(Pantry, get_equation_max=lambda self: 20))
    with pytest.raises(ns.ModelError, match=r"Pantry\(\)"):
        worried(Pantry)


METHODS = [
    "get_equation_min",
    "get_equation_max",
    "get_equation_raw_level",
    "get_equation_level",
    "change_in_output_change",
    "calculate_equation_drive_level_change",
]


@BOTH
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bad", [None, "7", np.nan, np.inf, np.ones(7), [[1.0]], 1j], ids=repr)
def test_a_bad_return_names_the_class_the_method_and_the_agent(base, method, bad):
    sim = ns.Simulation(worried(subclass(base, **{method: lambda self, *_: bad}), shopping()), 2)
    with pytest.raises(ns.SimulationError, match=f"Mine.{method}.*agent 0"):
        sim.run(hours=1)
    assert sim.time == 0


@BOTH
def test_a_nan_for_one_agent_names_that_agent(base):
    def raw(self, agent):
        return np.where((agent.index == 2) & (agent.world == 30), np.nan, 5)

    sim = ns.Simulation(worried(subclass(base, get_equation_raw_level=raw)), 3, worlds=40)
    with pytest.raises(ns.SimulationError, match="agent 2 of world 30"):
        sim.run(hours=1)


@BOTH
def test_an_empty_range_is_an_error(base):
    sim = ns.Simulation(worried(subclass(base, get_equation_max=lambda self, agent: 2)))
    with pytest.raises(ns.SimulationError, match="Mine.*max"):
        sim.run(hours=1)


@BOTH
@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt(), StopIteration()])
def test_the_users_exception_arrives_with_its_traceback_and_the_run_can_go_on(base, error):
    def fragile(self, agent):
        if broken and np.any((agent.time > 5) & (agent.world == 1)):
            raise error
        return agent["food"]

    broken = True
    model = farm(subclass(base, get_equation_raw_level=fragile))
    stopped, steady = (ns.Simulation(model, 2, worlds=2) for _ in range(2))
    stopped.tick(67)
    with pytest.raises(type(error)) as caught:
        stopped.run(hours=10)
    assert caught.value is error
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"
    assert 67 / 60 <= stopped.time <= 5.25
    broken = False
    stopped.run(hours=12 - stopped.time)
    steady.run(hours=12)
    assert_same_future(stopped, steady, hours=3)


@BOTH
def test_a_misspelt_name_in_an_equation_gets_a_suggestion(base):
    equation = subclass(base, get_equation_raw_level=lambda self, agent: agent["fod"])
    with pytest.raises(KeyError, match="'fod'.*'food'"):
        ns.Simulation(worried(equation)).run(hours=1)


@BOTH
def test_an_agent_kept_after_the_call_stays_safe_to_read(base):
    kept = []
    equation = subclass(base, get_equation_max=lambda self, agent: kept.append(agent) or 20)
    sim = ns.Simulation(worried(equation))
    sim["worry"]
    sim["food"] = 0
    sim.run(hours=1)
    del sim, equation
    gc.collect()
    assert kept[0]["food"] == 11


@pytest.mark.parametrize(
    "holder",
    [
        lambda model: model.replace({"food.start": 11}),
        lambda model: ns.Simulation(model).fork({"food.rate": 1}),
        lambda model: ns.Simulation(model).agent(0),
    ],
    ids=["model", "fork", "agent"],
)
def test_an_equation_lives_as_long_as_what_holds_it_and_no_longer(holder):
    equation = Shelf(38)
    alive, held = weakref.ref(equation), holder(worried(equation))
    del equation
    gc.collect()
    assert (ns.Simulation(held) if isinstance(held, ns.Model) else held)["worry"] == 75
    del held
    gc.collect()
    assert alive() is None


def test_an_equation_that_holds_its_own_model_and_simulation_is_freed():
    equation = Shelf()
    equation.model = worried(equation)
    equation.sim = ns.Simulation(equation.model)
    equation.others = [equation.sim.run(hours=1), equation.sim.agent(0), equation.sim.clock]
    alive = weakref.ref(equation)
    del equation
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("equation", [Shelf(38), Larder(high=38)], ids=["plain", "dataclass"])
@pytest.mark.parametrize("means", [pickle, cloudpickle, copy], ids=lambda module: module.__name__)
def test_an_equation_survives_pickle_and_deepcopy(equation, means):
    sim = ns.Simulation(farm(equation), 2)
    sim.tick(100)
    twin = copy.deepcopy(sim) if means is copy else means.loads(means.dumps(sim))
    twins_equation = twin.model.drive_types[-1].equation
    assert twins_equation is not equation
    assert (type(twins_equation), vars(twins_equation)) == (type(equation), vars(equation))
    assert readings(twin) == readings(sim)
    assert_same_future(twin, sim, hours=5)


def test_a_class_from_a_notebook_cell_travels_to_another_process_by_cloudpickle():
    @dataclasses.dataclass
    class Local(ns.DriveTypeEquation):
        high: float

        def get_equation_max(self, agent):
            return self.high + super().get_equation_min(agent)

        def get_equation_raw_level(self, agent):
            return agent["food"]

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    child = "import pickle, sys; print(pickle.load(sys.stdin.buffer)['worry'].item())"
    sent = cloudpickle.dumps(ns.Simulation(worried(Local(44))))
    printed = subprocess.check_output([sys.executable, "-c", child], input=sent, timeout=60)
    assert printed.strip() == b"75.0"


class Reading(ns.DriveTypeEquation):
    def __init__(self, name):
        self.name = name

    def get_equation_max(self, agent):
        return 100

    def get_equation_raw_level(self, agent):
        return agent[self.name]

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return 0


def test_an_order_finds_no_fault_in_the_old_levels_of_those_whom_it_does_not_concern():
    """`first` was NaN until their lives began. A level is 100 less its raw level."""
    model = ns.Model(
        needs=[ns.Need("fun")],
        parameters={"grown": "30 + sqrt(alive - 1)"},
        drive_types=[
            ns.DriveType("first", equation=Reading("grown")),
            ns.DriveType("second", equation=Reading("first")),
        ],
        actions=[ns.Action("play", minutes=60, rates={"fun": 1}, when="second == 30")],
        life=ns.Life(begins="time >= 0.5"),
        step_minutes=30,
    )
    sim = ns.Simulation(model, 3)
    sim.step()
    assert sim.start_action("play", agent=1).tolist() == [False, True, False]
    assert sim["second"].tolist() == [30] * 3
