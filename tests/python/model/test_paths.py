import numpy as np
import pytest

import needsim as ns
from needsim.curves import Power


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("hunger.weight", 0.4, "0.2 + middle"),
        ("hunger.utility", Power(2), "x"),
        ("hunger.utility.exponent", 2, 3.5),
        ("hunger.mood_curve.midpoint", "middle", 0.6),
        ("hunger.priority", 2, -1),
        ("сон.critical", None, 0.1),
        ("sleepiness.rate.max", 20, 10),
        ("injury.direction", "opposite", "same"),
        ("worry.equation.max", 20, 30),
        ("health.max", 200, 300),
        ("food.capacity", 40, np.inf),
        ("eat.rates.hunger", 1.1, 2),
        ("eat.rates.sleepiness.curve", "x", Power(2)),
        ("eat.on_start.health", None, -5),
        ("eat.on_finish", {"health": 2}, {"hunger": 0.1}),
        ("eat.interruptible", False, True),
        ("middle", 0.4, "uniform(0.3, 0.5)"),
        ("steep.exponent", 4, 5),
        ("gentle", "sqrt(x)", Power(0.4)),
        ("child:hunger.decay", 0.12, 0.2),
        ("decider.threshold", 0.05, 0.1),
        ("decider.plan_depth", 3, 1),
        ("step_minutes", 5, 10),
        ("start_hour", 6.5, 0),
    ],
)
def test_replace_changes_one_path_and_nothing_else(every_field, path, old, new):
    changed = every_field.replace({path: new})
    assert (every_field.get(path), changed.get(path)) == (old, new)
    assert changed != every_field
    assert changed.replace({path: old}) == every_field


def test_a_replaced_number_reaches_the_simulation(every_field):
    model = every_field.replace({"hunger.start": 0.5, "hunger.utility.exponent": np.int64(3)})
    assert ns.Simulation(model).utility("hunger")[0] == pytest.approx(0.125)


def test_changes_apply_in_order_and_are_checked_together(every_field):
    model = every_field.replace(
        {"health.max": 50, "health.start": 40, "сон.utility": Power(1), "сон.utility.exponent": 7}
    )
    assert model.get("сон.utility") == Power(7)
    assert ns.Simulation(model)["health"][0] == 40


def test_an_agent_types_overrides_outlast_a_change_to_the_model(every_field):
    model = every_field.replace({"hunger.decay": 0.5, "hunger.weight": 2})
    assert (model.get("child:hunger.decay"), model.get("child:hunger.weight")) == (0.12, 2)
    assert model.replace({"child:hunger.decay": None}).get("child:hunger.decay") == 0.5


def test_the_later_of_a_types_curve_and_its_number_wins(every_field):
    def utility(model):
        return ns.Simulation(model.replace({"hunger.start": 0.5}), {"child": 1}).utility("hunger")

    inner = every_field.replace({"child:hunger.utility.exponent": 4})
    assert inner.get("child:hunger.utility") == Power(4)
    assert utility(inner) == pytest.approx(0.5**4)
    whole = inner.replace({"child:hunger.utility": Power(5)})
    assert whole.get("child:hunger.utility.exponent") == 5
    assert utility(whole) == pytest.approx(0.5**5)


def test_an_action_may_share_its_name_with_a_drive_or_a_parameter():
    model = ns.Model(
        drive_types=[ns.DriveType("sleep", rate=4)],
        actions=[ns.Action(name, rates={"sleep": -9}, minutes=60) for name in ("sleep", "nap")],
        parameters={"nap": 1},
    ).replace({"sleep.rate": 5, "sleep.rates.sleep": -10, "nap": 2, "nap.minutes": 20})
    assert (model.drive_types[0].rate, model.actions[0].rates["sleep"]) == (5, -10)
    assert (model.parameters["nap"], model.actions[1].minutes) == (2, 20)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("hungr.decay", "did you mean 'hunger'"),
        ("hunger.decai", "did you mean 'decay'"),
        ("hunger.name", "no field 'name'"),
        ("hunger.__class__", "no field '__class__'"),
        ("hunger", "names one field"),
        ("hunger.", "expected a path"),
        ("hunger.utility.exponnt", "did you mean 'exponent'"),
        ("hunger.decay.max", "has no 'max'"),
        ("middle.max", "has no 'max'"),
        ("eat.rates.hungr", "unknown level 'hungr'; did you mean 'hunger'"),
        ("eat.on_start.health.max", "has no 'max'"),
        ("chld:hunger.decay", "did you mean 'child'"),
        ("child:hunger.decai", "did you mean 'decay'"),
        ("decider.treshold", "did you mean 'threshold'"),
        (3, "expected a path"),
    ],
)
def test_an_unknown_path_is_refused_with_the_likely_one(every_field, path, message):
    with pytest.raises(ns.ModelError, match=message):
        every_field.get(path)
    with pytest.raises(ns.ModelError, match=message):
        every_field.replace({path: 1})


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("hunger.utility.exponent", [2]),
        ("hunger.decay", None),
        ("middle", None),
        ("sleepiness.rate.max", "1 +"),
        ("worry.equation.max", []),
        ("eat.rates.hunger", Power(2)),
        ("child:hunger.decay", []),
        ("child:hunger.priority", 1),
        ("child:food.rate", 1),
    ],
)
def test_a_bad_value_is_refused_under_its_whole_path(every_field, path, value):
    with pytest.raises(ns.ModelError, match=path):
        every_field.replace({path: value})
