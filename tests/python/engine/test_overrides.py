import numpy as np
import pytest
from comparing import assert_same_future, farm, readings

import needsim as ns

CHOICES = {
    "hunger.utility.exponent": [2, 0.5, 3, 1, 1.7, 4],
    "fun.mood_curve.steepness": [6, 0.1, 30],
    "fun.mood_curve.midpoint": [0.4, 0, 1],
    "hunger.decay": [0.08, 0, 0.31],
    "hunger.weight": [0.3, 0, 1],
    "hunger.critical": [0.2, 0, 0.9],
    "hunger.start": [0.1, 1],
    "appetite": [1, 0, 2.3],
    "sleepiness.rate.max": [15, 1, 0],
    "worry.equation.max": [20, 3, 7.7],
    "eat.rates.hunger": [1.1, 0, -0.1],
    "eat.on_start.food": [-1, 0, 0.3],
    "eat.preference": [1, 0, 2.5],
    "shop.minutes": [40, 1, 77],
    "play.cooldown_minutes": [200, 0],
    "play.when": [1, 0],
    "sleep.interruptible": [1, 0],
    "decider.threshold": [0.2, 0, 0.45],
    "food.rate": [0.1, 0, -0.3],
    "food.capacity": [30, 3, np.inf],
}


@pytest.mark.parametrize("path", CHOICES)
def test_a_number_gives_bit_for_bit_what_its_place_in_an_array_gives(path):
    def summary(given):
        sim = ns.Simulation(farm(), 3, worlds=len(CHOICES[path]), overrides={path: given})
        return sim.run(days=2, record=0).summary

    mixed = summary(np.array(CHOICES[path])[:, None])
    for world, number in enumerate(CHOICES[path]):
        assert summary(number).loc[world].equals(mixed.loc[world]), number


def test_an_override_gives_what_the_changed_model_gives():
    changes = {"hunger.utility": "x**3", "eat.rates.fun": 0.1, "fun.critical": 0.3}
    changes["play.until"] = "fun >= 0.9"
    assert_same_future(
        ns.Simulation(farm(), 4, overrides=changes), ns.Simulation(farm().replace(changes), 4)
    )


@pytest.mark.parametrize("shape", [(), (1,), (3,), (2, 1), (1, 3), (2, 3)])
def test_an_array_broadcasts_to_worlds_and_agents(shape):
    decay = np.random.default_rng(0).uniform(0, 0.1, shape)
    sim = ns.Simulation(ns.example("basic"), 3, worlds=2, overrides={"fun.decay": decay})
    sim.run(hours=2)
    assert sim["fun"] == pytest.approx(np.broadcast_to(1 - 2 * decay, (2, 3)))


def test_an_array_is_copied():
    decay = np.array([0.1, 0.2])
    sim = ns.Simulation(ns.example("basic"), 2, overrides={"fun.decay": decay})
    decay[:] = 0
    sim.add_agent()
    assert sim["fun.decay"][:2].tolist() == [0.1, 0.2]


def test_a_field_that_reads_a_path_sees_its_override():
    sim = ns.Simulation(ns.example("household"), 2, overrides={"fun.decay": [0.1, 0.2]})
    assert sim["sleep.rates.fun"] == pytest.approx([-0.03, -0.06])


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, [90, 45]),
        ({"play.minutes": 10}, [10, 10]),
        ({"child:play.minutes": 20}, [90, 20]),
        ({"adult:play.minutes": [20, 30]}, [20, 45]),
        ({"child:play.minutes": 20, "play.minutes": 10}, [10, 20]),
    ],
)
def test_a_simulations_override_wins_over_an_agent_types(overrides, expected):
    sim = ns.Simulation(farm(), {"adult": 1, "child": 1}, overrides=overrides)
    assert sim["play.minutes"].tolist() == expected


def test_an_array_reaches_a_newcomer_only_if_it_is_not_for_each_agent():
    overrides = {
        "hunger.decay": [0.1, 0.2],
        "fun.decay": [[0.3], [0.4]],
        "social.decay": [0.5, 0.5],
    }
    sim = ns.Simulation(ns.example("basic"), 2, worlds=2, overrides=overrides)
    sim.add_agent()
    assert [sim[path][:, 2].tolist() for path in overrides] == [[0.08] * 2, [0.3, 0.4], [0.04] * 2]


def test_a_fork_with_overrides_changes_the_future_and_not_the_past():
    sim = ns.Simulation(ns.example("basic").replace({"step_minutes": 60}), 2)
    sim.tick(90)
    what_if = sim.fork({"hunger.decay": [0, 0.2], "fun.start": 0})
    assert readings(what_if) == readings(sim)
    what_if.tick(90)
    assert what_if["hunger"] == pytest.approx([1 - 2 * 0.08, 1 - 2 * 0.08 - 0.2])
    assert sim["hunger.decay"].tolist() == [0.08, 0.08]


@pytest.mark.parametrize(
    ("path", "given", "message"),
    [
        ("hunger.decy", 1, "decay"),
        ("chld:hunger.decay", 1, "'child'"),
        ("hunger.decay", [1, 2], r"shape \(2,\).*\(2, 1\)"),
        ("hunger.decay", [], r"shape \(0,\)"),
        ("hunger.decay", [1, np.nan, 1], "NaN|nan"),
        ("hunger.decay", ["1", "2", "3"], "numbers"),
        ("hunger.decay", "hunger.decay", "itself|cycle"),
        ("hunger.start", 80, "80"),
        ("hunger.start", [0.5, 0.5, 80], "80"),
        ("hunger.weight", [1, -1, 1], "-1"),
        ("hunger.critical", "fun", "fun"),
        ("shop.minutes", [10, 0, 10], "0"),
        ("food.rate", [1, 2, 3], "agents"),
        ("child:food.rate", 1, "stock"),
        ("health.max", 10, "fixed"),
        ("step_minutes", 10, "fixed"),
        ("decider.plan_depth", 2, "fixed"),
    ],
)
def test_a_bad_override_is_refused_with_its_path(path, given, message):
    with pytest.raises(ns.ModelError, match=message) as error:
        ns.Simulation(farm(), 3, worlds=2, overrides={path: given})
    assert path.rpartition(":")[2] in str(error.value)
