"""`step` and `can_start`, against the orders and ticks that they stand for."""

import numpy as np
import pandas as pd
import pytest
from comparing import FAMILY, VectorizedPantry, assert_same_future, farm, readings
from engine.scenes import DRINK, HUNGER, THIRST, meal, scene

import needsim as ns

HOMES = ns.Population(pd.DataFrame({"home": np.arange(90) % 23}), household="home")
#: Each order's price depends on what earlier calls left, and on who is at it already.
MARKET = ns.Model(
    needs=[ns.Need("fun", decay="0.1 * mood + 0.01 * count(doing(ride))")],
    stocks=[ns.Stock("coins", start=12, rate=5)],
    places=[ns.Place("ring", seats=2)],
    actions=[
        ns.Action("busk", on_interrupt={"coins": 1}, rates={"fun": 0.05}, minutes=50),
        ns.Action("ride", on_start={"coins": "-coins / 4 - 1"}, rates={"fun": 1}, minutes=20),
        ns.Action("spar", place="ring", participants=2, on_interrupt={"fun": -0.1}, minutes=40),
        ns.Action("watch", when="count(doing(spar)) > 0", rates={"fun": 0.3}, minutes=30),
    ],
    life=ns.Life(ends="chance(0.05)"),
    step_minutes=10,
)
SCENARIOS = {
    "household": lambda: ns.Simulation(ns.example("household"), 4, worlds=300),
    "house": lambda: ns.Simulation(ns.example("house"), HOMES, worlds=2),
    "market": lambda: ns.Simulation(MARKET, HOMES),
    "farm": lambda: ns.Simulation(farm(), FAMILY, worlds=3),
    "python equation": lambda: ns.Simulation(farm(VectorizedPantry()), FAMILY),
}


def tick_steps(sim, steps):
    sim.tick(steps * sim.model.step_minutes)  # A real second is a game minute.


def without_contests(orders, scenario):
    """Where one action's orders bear on another's, only those for the first agent's action."""
    if scenario in ("house", "market"):
        return np.where(orders == orders.flat[0], orders, -1)
    return orders


def order_in_turn(sim, orders):
    for number, name in enumerate(sim.model.action_names):
        sim.start_action(name, orders == number)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_step_is_its_orders_and_then_a_run_to_the_boundary(scenario):
    stepped, ordered = SCENARIOS[scenario](), SCENARIOS[scenario]()
    rng = np.random.default_rng(0)
    for _ in range(60):
        orders = rng.integers(len(stepped.model.action_names), size=stepped.shape)
        orders = without_contests(orders, scenario)
        orders[rng.random(stepped.shape) < rng.choice([0.2, 0.9, 1])] = -1
        passed, steps = rng.choice([0, 0, 0.25]), int(rng.choice([1, 1, 1, 3, 40]))
        for sim in (stepped, ordered):
            tick_steps(sim, passed)
        stepped.step(orders, steps=steps)
        order_in_turn(ordered, orders)
        ordered.run(hours=(steps - passed) * ordered.model.step_minutes / 60, record=0, metrics=[])
        assert readings(stepped) == readings(ordered)
    assert_same_future(stepped, ordered, hours=2)


def test_a_step_ignores_the_clocks_speed_and_returns_nothing():
    sim = scene(meal())
    sim.clock.set_speed(ns.GameSpeed.PAUSED)
    assert sim.step(steps=30) is None
    assert sim.time == 0.5


def test_without_deciding_nobody_starts_anything_however_pressing():
    work = ns.Action("work", forced="time > 0.1", minutes=5)
    sim = scene(meal(), DRINK, work, needs=(HUNGER, THIRST), agents=2)
    sim.step(["eat", None], steps=10, decide=False)
    assert sim.action.tolist() == ["eat", "idle"]
    for steps in (1, 49):
        sim.step(steps=steps, decide=False)
        assert sim.action.tolist() == ["idle", "idle"]
    assert sim["hunger"].tolist() == [1, 0.5]
    assert sim["thirst"] == pytest.approx(0.945 - 0.6)
    sim.step()
    assert sim.action.tolist() == ["work", "work"]


@pytest.mark.parametrize("look", [False, True])
def test_a_step_under_way_keeps_its_decision(look):
    sim = scene(meal(minutes=1, on_finish={"hunger": 0.125}))
    sim.tick(0.5)
    assert not look or sim.action[0] == "eat"
    sim.step(steps=5, decide=False)
    assert sim["hunger"][0] == 0.625
    assert sim.time == pytest.approx(5 / 60)


def test_a_later_run_counts_nothing_of_the_steps_before_it():
    sim = scene(meal(preference=0), meal("snack", preference=0))
    sim.start_action("snack")
    sim.step("eat")
    result = sim.run(hours=1)
    assert result.summary.filter(like="starts_per_day").to_numpy().tolist() == [[0, 0]]
    assert result.episodes[["action", "start"]].to_numpy().tolist() == [["eat", 0]]


@pytest.mark.parametrize("passed", [0, 0.5])
@pytest.mark.parametrize("scenario", ["house", "market", "farm"])
def test_can_start_says_what_an_order_to_one_agent_would_do(scenario, passed):
    sim = SCENARIOS[scenario]()
    rng = np.random.default_rng(1)
    seen = set()
    for _ in range(6):
        sim.step(rng.integers(-1, len(sim.model.actions), size=sim.shape), steps=7)
        tick_steps(sim, passed)
        before, able = readings(sim), sim.can_start
        assert able.shape == (*sim.shape, len(sim.model.actions))
        assert not able.flags.writeable
        assert readings(sim) == before
        for agent in zip(*(rng.integers(size, size=12) for size in sim.shape), strict=True):
            for number, action in enumerate(sim.model.actions):
                if action.participants == 1:
                    seen.add(expected := sim.fork().start_action(action.name, agent)[agent])
                    assert able[agent][number] == expected
    assert seen == {False, True}


def test_can_start_needs_life_when_a_seat_and_the_costs_but_no_partner():
    sim = scene(
        meal("bathe", place="bath", when="hunger > 0.2", preference=0),
        meal("dance", participants=9, on_start={"food": "-4 * hunger"}, preference=0),
        stocks={"food": 2},
        places=[ns.Place("bath", seats=1)],
        agents=4,
    )
    sim["hunger"] = [0.1, 0.5, 0.6, 0.5]
    sim.remove_agent(3)
    assert sim.can_start.tolist() == [[False, True], [True, True], [True, False], [False, False]]
    sim.start_action("bathe", 1)
    sim["hunger", 1] = 0.1
    assert sim.can_start[:, 0].tolist() == [False, True, False, False]  # It would go on.


def test_a_simulation_without_agents_or_actions_steps():
    empty, still = scene(meal(), agents=0), scene(agents=2)
    empty.step([])
    still.step([-1, None])
    assert (empty.can_start.shape, still.can_start.shape) == ((0, 1), (2, 0))
    assert empty.time == still.time == 1 / 60


def diners(worlds=None):
    people = ns.Population(pd.DataFrame(index=["ann", "bob", "cy"]))
    model = ns.Model(needs=[HUNGER], actions=[meal(preference=0), meal("snack", preference=0)])
    return ns.Simulation(model, people, worlds=worlds)


@pytest.mark.parametrize("worlds", [None, 2])
@pytest.mark.parametrize(
    "given",
    [
        [1, -1, 0],
        (1, None, "eat"),
        ["snack", "idle", "eat"],
        np.array([1, -1, 0], dtype=np.int8),
        np.array([0, 9, -1, 9, 1])[::-2],
        np.array(["snack", "idle", "eat"]),
        pd.Series({"cy": 0, "ann": 1, "bob": -1}),
        pd.Series({"cy": "eat", "ann": "snack", "bob": "idle"}),
        pd.Series({"cy": "eat", "ann": "snack", "bob": "idle"}, dtype="category"),
        pd.Series({"cy": "eat", "ann": "snack", "bob": None}),
        pd.Series({"cy": "eat", "ann": "snack", "bob": None}, dtype="category"),
        {"ann": "snack", "cy": 0},
    ],
)
def test_orders_are_read_as_people_give_them(given, worlds):
    sim = diners(worlds)
    sim.step(given)
    assert (sim.action == ["snack", "idle", "eat"]).all()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"actions": [0, 1]}, ValueError, r"shape \(2,\) does not broadcast .* \(3,\)"),
        ({"actions": np.zeros((3, 2), int)}, ValueError, "argmax"),
        ({"actions": [[0], [0, 1]]}, ValueError, "rows of one length"),
        ({"actions": np.array([0, 2, 0])}, ValueError, "2 is no action's number; there are 2"),
        ({"actions": np.array([0, -2, 0])}, ValueError, "-2 is no action's number"),
        ({"actions": np.array([0, 2**32, 0])}, ValueError, "4294967296 is no action's number"),
        ({"actions": np.full(3, 2**64 - 1, np.uint64)}, ValueError, "is no action's number"),
        ({"actions": [0, 2**70, 0]}, ValueError, "is no action's number"),
        ({"actions": np.zeros(3)}, TypeError, r"astype\(int\)"),
        ({"actions": [1, 1.0, 0]}, TypeError, "whole numbers"),
        ({"actions": np.ones(3, bool)}, TypeError, "np.where"),
        ({"actions": [1, True, 0]}, TypeError, "booleans"),
        ({"actions": np.zeros(3, "m8[ns]")}, TypeError, "whole numbers"),
        ({"actions": {0, 1}}, TypeError, "no order"),
        ({"actions": np.ma.array([0, 0, 0], mask=[0, 1, 0])}, ValueError, "masked"),
        ({"actions": ["eat", "snak", "eat"]}, KeyError, "did you mean 'snack'"),
        ({"actions": {"dee": "eat"}}, KeyError, "dee"),
        ({"actions": {3: "eat"}}, IndexError, "does not fit"),
        ({"actions": 0, "steps": 0}, ValueError, "steps must be 1 or more"),
        ({"actions": 0, "steps": 1.0}, TypeError, "steps must be a whole number"),
        ({"actions": 0, "steps": True}, TypeError, "steps must be a whole number"),
        ({"actions": 0, "steps": 10**16}, ValueError, "at most 1e15 steps"),
        ({"actions": 0, "decide": "no"}, TypeError, "True or False"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(arguments, error, words):
    sim = diners()
    with pytest.raises(error, match=words):
        sim.step(**arguments)
    assert readings(sim) == readings(diners())


@pytest.mark.parametrize("passed", [0, 0.5])
@pytest.mark.parametrize(
    "faulty", [{"on_start": {"hunger": "sqrt(hunger - 1)"}}, {"rates": {"hunger": "sqrt(-hunger)"}}]
)
def test_a_fault_before_the_time_moves_takes_every_order_back(faulty, passed):
    def build():
        eat, bad = meal(on_start={"food": -1}, preference=0), meal("bad", preference=0, **faulty)
        sim = scene(eat, bad, stocks={"food": 9}, agents=3)
        for orders in ([0, -1, -1], [-1, 0, -1]):
            sim.step(orders, steps=4)
        sim.tick(passed)
        return sim

    sim = build()
    with pytest.raises(ns.SimulationError, match=r"bad\..*NaN for agent 1"):
        sim.step([0, 1, 0])
    assert_same_future(sim, build(), hours=1)


@pytest.mark.parametrize("steps", [10, 100])
def test_a_later_fault_stops_just_before_its_step_with_the_orders_given(steps):
    needs = [HUNGER, ns.Need("fun", decay="0.01 * sqrt(0.1 - time)")]
    sim = scene(meal(preference=0, minutes=5), needs=needs, agents=2)
    with pytest.raises(ns.SimulationError, match=r"fun\.decay"):
        sim.step([0, -1], steps=steps, decide=False)
    assert (sim.time, sim["hunger"].tolist()) == (0.1, [1, 0.5])


def test_one_who_has_just_finished_shows_the_action_but_is_not_busy():
    sim = scene(meal(preference=0, minutes=2), agents=3)
    sim.step(["eat", None, None])
    sim.step([None, "eat", None])
    assert sim.action.tolist() == ["eat", "eat", "idle"]
    assert sim.busy.tolist() == [False, True, False]
    assert not sim.busy.flags.writeable
    sim.stop_action(1)
    assert not sim.busy.any()
    assert scene(meal(), agents=0).busy.shape == (0,)


def test_in_mid_step_those_who_decided_to_start_are_busy():
    sim = scene(meal(minutes=2))
    assert not sim.busy[0]
    sim.tick(0.5)
    assert sim.busy[0]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_arrays_by_drive_hold_each_drives_own_reading(scenario):
    sim = SCENARIOS[scenario]()
    sim.step(steps=5)
    for array, reading in [(sim.satisfaction, "satisfaction"), (sim.utilities, "utility")]:
        expected = np.stack([sim[f"{name}.{reading}"] for name in sim.model.drive_names], axis=-1)
        assert np.array_equal(array, expected)
        assert (array.flags.c_contiguous, array.flags.writeable) == (True, False)


def test_a_nan_among_the_satisfactions_names_its_drive():
    equation = ns.ExpressionEquation(raw="sqrt(hunger - 0.25)", min=0, max=1)
    sim = scene(drive_types=[ns.DriveType("worry", equation=equation)], agents=2)
    sim["hunger", 1] = 0
    with pytest.raises(ns.SimulationError, match=r"worry\..*agent 1"):
        _ = sim.satisfaction
