import copy
import dataclasses
import gc
import json
import math
import pickle
import subprocess
import sys
import weakref
from fractions import Fraction

import numpy as np
import pytest

import needsim as ns
from needsim.model.values import from_plain, to_plain


@dataclasses.dataclass
class Pantry(ns.DriveTypeEquation):
    enough: float = 20

    def get_equation_max(self, agent):
        return self.enough

    def get_equation_raw_level(self, agent):
        return agent["food"]

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return 0


def worried(equation):
    return ns.Model(
        drive_types=[ns.DriveType("worry", equation=equation)], stocks=[ns.Stock("food", start=5)]
    )


def test_fields_left_out_have_the_documented_defaults():
    linear = ns.curves.Linear()
    assert dataclasses.astuple(ns.Attribute("a")) == ("a", 0, 100, 0, None)
    assert dataclasses.astuple(ns.Stock("s")) == ("s", math.inf, 0, 0)
    assert dataclasses.astuple(ns.Decider()) == (0.2, 5, "drive", 0)
    assert ns.Need("n") == ns.Need(
        "n", decay=0, start=1, weight=1, mood_curve=linear, utility=linear, priority=0
    )
    model = ns.Model(needs=[ns.Need("n")], drive_types=[ns.DriveType("d")])
    assert (model.step_minutes, model.start_hour) == (1, 8)
    sim = ns.Simulation(model)
    sim.run(hours=1)
    assert (sim["n"][0], sim["d"][0]) == (1, 0)


def test_fields_after_the_name_are_keyword_only():
    for declared in (ns.Need, ns.DriveType, ns.Attribute, ns.Stock, ns.Action, ns.AgentType):
        with pytest.raises(TypeError):
            declared("a", 1)


def test_a_model_cannot_be_changed_through_any_of_its_parts(every_field):
    with pytest.raises(AttributeError):
        every_field.step_minutes = 1
    with pytest.raises(AttributeError):
        every_field.needs[0].decay = 1
    with pytest.raises(AttributeError):
        every_field.needs[0].utility.exponent = 1
    for table in (
        every_field.needs,
        every_field.parameters,
        every_field.curves,
        every_field.actions[0].rates,
        every_field.agent_types[0].overrides,
        every_field.needs[1].mood_curve.keys[0],
    ):
        with pytest.raises(TypeError):
            table[0] = 1


def test_a_model_does_not_follow_later_changes_to_its_arguments():
    rates, needs, points = {"fun": 1}, [ns.Need("fun")], [[0, 0], [1, 1]]
    model = ns.Model(
        needs=needs,
        actions=[ns.Action("play", rates=rates, minutes=5)],
        curves={"ramp": ns.curves.Points(points)},
    )
    before = copy.deepcopy(model.to_dict())
    rates["fun"], points[1][1] = 2, 0
    needs.clear()
    model.to_dict()["actions"]["play"]["rates"].clear()
    model.drive_names.clear()
    assert model.to_dict() == before
    assert model.drive_names == ["fun"]


def test_names_are_listed_in_their_declared_order(every_field):
    assert every_field.drive_names == ["hunger", "сон", "sleepiness", "injury", "worry"]
    assert every_field.level_names == [*every_field.drive_names, "health", "food"]
    assert every_field.action_names == ["eat"]


@pytest.mark.parametrize(
    "copied",
    [
        copy.copy,
        copy.deepcopy,
        lambda model: pickle.loads(pickle.dumps(model)),
        lambda model: ns.Model.from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False))),
    ],
)
def test_a_copy_is_equal_and_has_the_same_future(every_field, copied):
    other = copied(every_field)
    assert other == every_field
    assert hash(other) == hash(every_field)
    runs = [ns.Simulation(m, {"child": 2}).run(days=1).summary for m in (every_field, other)]
    assert runs[0].equals(runs[1])


def test_the_order_of_an_actions_effects_counts_and_that_of_parameters_does_not():
    def model(effects, parameters):
        action = ns.Action("go", on_start=effects, minutes=1)
        return ns.Model(needs=[ns.Need("a"), ns.Need("b")], actions=[action], parameters=parameters)

    first = model({"a": 1, "b": 1}, {"p": 1, "q": 2})
    assert first == model({"a": 1, "b": 1}, {"q": 2, "p": 1})
    assert first != model({"b": 1, "a": 1}, {"p": 1, "q": 2})
    assert first.actions[0].on_start == {"b": 1, "a": 1}


@pytest.mark.parametrize("half", [np.float32(0.5), np.array(0.5), Fraction(1, 2), "0.5", " .5 "])
def test_any_kind_of_number_is_kept_as_a_plain_one(half):
    decay = ns.Need("a", decay=half).decay
    assert (type(decay), decay) == (float, 0.5)


@pytest.mark.parametrize(
    "value",
    [
        0.1 + 0.2,
        -math.inf,
        math.inf,
        True,
        "a + 1",
        ns.curves.Logistic("k", 0.5),
        ns.TimeOfDay(ns.curves.Linear(), 0, "top"),
    ],
)
def test_every_value_comes_back_from_its_json_form(value):
    assert from_plain(json.loads(json.dumps(to_plain(value), allow_nan=False)), "here") == value


def test_names_are_compared_as_python_compares_them():
    model = ns.Model(needs=[ns.Need("\ufb01sh", decay="0.1 * fish"), ns.Need("cafe\u0301")])
    assert model.drive_names == ["fish", "caf\u00e9"]
    with pytest.raises(ns.ModelError, match="fish"):
        ns.Model(needs=[ns.Need("\ufb01sh"), ns.Need("fish")])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ns.Need("free time"), "did you mean 'free_time'"),
        (lambda: ns.Need("2nd"), "not a name"),
        (lambda: ns.Need("true"), "reserved"),
        (lambda: ns.Need(3), "expected a name"),
        (lambda: ns.Need("a", decay=None), "a.decay: expected a number"),
        (lambda: ns.Need("a", decay=math.nan), "a.decay: NaN"),
        (lambda: ns.Need("a", decay=10**400), "a.decay: .* too large"),
        (lambda: ns.Need("a", decay=1j), "a.decay: expected a number"),
        (lambda: ns.Need("a", decay=np.ones(3)), "a.decay: .* Simulation's overrides"),
        (lambda: ns.Need("a", decay=ns.curves.Power(2)), "a.decay: .* TimeOfDay"),
        (lambda: ns.Need("a", utility=lambda x: x), "a.utility: .* write it as text"),
        (lambda: ns.Need("a", utility=ns.curves.Linear), r"a.utility: .* Linear\(\.\.\.\)"),
        (lambda: ns.Need("a", priority="1 + 1"), "a.priority: .* fixed"),
        (lambda: ns.DriveType("a", direction="oposite"), "did you mean 'opposite'"),
        (lambda: ns.DriveType("a", equation="food"), "a.equation: expected a DriveTypeEquation"),
        (lambda: ns.Action("go", rates=[("a", 1)]), "go.rates: expected a table"),
        (lambda: ns.Action("go", rates={"a": []}), "go.rates.a: expected a number"),
        (lambda: ns.Action("go", rates={"\ufb01": 1, "fi": 2}), "go.rates: duplicate key 'fi'"),
        (lambda: ns.AgentType("t", overrides={"a.decay": None}), "t:a.decay: expected"),
        (lambda: ns.Decider(plan_depth=2.5), "decider.plan_depth: expected a whole number"),
        (lambda: ns.Decider(plan_depth=10**12), "decider.plan_depth: .* out of range"),
        (lambda: ns.Model(needs=ns.Need("a")), "needs: expected a list of Need"),
        (lambda: ns.Model(needs={ns.Need("a")}), "needs: expected a list of Need"),
        (lambda: ns.Model(needs=[ns.Stock("a")]), "needs: expected only Need"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_with_its_place(build, message):
    with pytest.raises(ns.ModelError, match=message):
        build()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"eat.until": "hungr >= 1"}, "eat.until: unknown name 'hungr'; did you mean 'hunger'"),
        ({"hunger.start": 80}, r"hunger.start: .*0\.8"),
        ({"hunger.decay": math.inf}, "hunger.decay"),
        ({"injury.start": 0}, "injury.start"),
        ({"injury.sync": None}, "injury.direction"),
        ({"worry.rate": 0}, "worry.rate"),
        ({"decider.plan_depth": -1}, "decider.plan_depth"),
        ({"middle": "middle + 1"}, "middle"),
        ({"step_minutes": 7}, "step_minutes"),
    ],
)
def test_the_cores_rules_are_checked_when_the_model_is_built(every_field, changes, message):
    with pytest.raises(ns.ModelError, match=message):
        every_field.replace(changes)


def test_a_python_equation_is_stored_as_a_word_and_handed_back():
    content = worried(Pantry()).to_dict()
    assert content["drive_types"]["worry"] == {"equation": "python"}
    model = ns.Model.from_dict(content, equations={"worry": Pantry(10)})
    assert ns.Simulation(model)["worry"][0] == 50
    with pytest.raises(ns.ModelError, match=r"worry.equation: .*equations=\{'worry'"):
        ns.Model.from_dict(content)
    with pytest.raises(ns.ModelError, match="no drive 'wory'.*did you mean 'worry'"):
        ns.Model.from_dict(content, equations={"wory": Pantry()})


def test_a_model_keeps_its_equation_alive_and_frees_it():
    equation = Pantry()
    alive = weakref.ref(equation)
    model = worried(equation).replace({"food.start": 10})
    equation.model = model
    del equation
    gc.collect()
    assert ns.Simulation(model)["worry"][0] == 50
    assert ns.Simulation(pickle.loads(pickle.dumps(model)))["worry"][0] == 50
    del model
    gc.collect()
    assert alive() is None


def test_a_field_of_a_dataclass_equation_has_a_path():
    model = worried(Pantry())
    assert ns.Simulation(model.replace({"worry.equation.enough": 10}))["worry"][0] == 50
    assert model.get("worry.equation.enough") == 20


def test_reprs_are_short_and_leave_out_the_defaults():
    assert repr(ns.Need("fun", decay=0.1)) == "Need('fun', decay=0.1)"
    assert repr(ns.example("household")) == "<Model: 4 needs, 1 stock, 4 actions, 5-minute step>"


def test_importing_needsim_loads_no_heavy_library():
    script = "import sys, needsim; needsim.example('basic'); needsim.unity; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "xarray", "matplotlib", "scipy", "yaml"} & set(loaded)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ns.Attribute("weeds", decay=1), "Attribute has no field 'decay'; choose .* rate"),
        (lambda: ns.Action("eat", duration=30), "Action has no field 'duration'; .* minutes"),
        (lambda: ns.Decider(treshold=1), "did you mean 'threshold'"),
        (lambda: ns.Model(drives=[]), "Model has no field 'drives'; .*drive_types"),
        (lambda: dataclasses.replace(ns.Need("fun"), wieght=2), "did you mean 'weight'"),
    ],
)
def test_an_unknown_keyword_is_refused_with_the_fix(build, message):
    with pytest.raises(TypeError, match=message):
        build()


def test_a_subclass_may_take_keywords_of_its_own():
    class Daily(ns.Need):
        def __init__(self, name, per_day, **fields):
            super().__init__(name, decay=per_day / 24, **fields)

    need = Daily("fun", per_day=6, weight=2)
    assert (need.decay, need.weight) == (0.25, 2)
